"""An animal's story as a table, one event to a row."""

from collections.abc import Mapping, Sequence
from datetime import time

from piebald.study import story
from piebald.study.story import Event
from piebald.wording import natural_order
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.words import Words

_NAMES_SHOWN = 6


class StoryTable(Table):
    def __init__(self, words: Words) -> None:
        super().__init__({"When": 140, "Where": 110, "Photos": 56, "What": 200})
        self.verticalHeader().setDefaultSectionSize(24)
        self.setAccessibleName("This animal's story")
        self.events: Sequence[Event] = ()
        self._words = words

    def show_story(self, events: Sequence[Event], names: Mapping[int, str]) -> None:
        self.events = events
        self.setColumnHidden(1, not any(each.site for each in events))
        self.set_rows(
            [(_when(each), each.site, str(len(each.sighting_ids) or ""), self._what(each, names)) for each in events],
            ["text" if each.kind == story.SEEN else "accent" for each in events],
        )

    def _what(self, event: Event, names: Mapping[int, str]) -> str:
        others = sorted((names[each] for each in event.others), key=natural_order)
        more = len(others) - _NAMES_SHOWN
        whom = ", ".join(others[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)
        return {
            story.BORN: f"Born to {whom}" if whom else "Born",
            story.GAVE_BIRTH: f"Gave birth to {whom}",
            story.RETIRED: self._words.retired,
            story.SEEN: f"Seen with {whom}" if whom else "Seen",
        }[event.kind]


def _when(event: Event) -> str:
    at = event.at
    return "No date" if at is None else f"{at:%d %b %Y}" + f", {at:%H:%M}" * (at.time() != time())
