"""People's answers about pairs of sightings, and what was measured between sightings."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from piebald.catalogue.decisions.decision import Decision
from piebald.catalogue.places.sites import PLACE_COLUMNS
from piebald.catalogue.storage.store import Catalogue, as_list

SAME, DIFFERENT, CANNOT_TELL = "same", "different", "cannot tell"
ANSWERS = {True: SAME, False: DIFFERENT, None: CANNOT_TELL}
_MEANING = {word: same for same, word in ANSWERS.items()}
_STILL_TRUE = "neighbours n JOIN sighting s ON s.id = n.sighting_id AND +s.crop_key = n.crop_key"
_AMONG = "IN (SELECT value FROM json_each(?))"
Only = Collection[int] | None
"""Some sightings, or all."""


class Link(NamedTuple):
    """A person's answer about two sightings."""

    first: int
    second: int
    same: bool | None
    """None: they could not tell."""
    repeats: int = 0
    """How often they have stood by it when asked again."""

    def reversed(self) -> "Link":
        return self._replace(first=self.second, second=self.first)


class BlindAnswer(NamedTuple):
    first: int
    second: int
    same: bool | None
    was_linked: bool
    """Whether the two had one name at the time."""
    who: str


class Facts(NamedTuple):
    """What linking needs of one sighting."""

    id: int
    crop_key: str
    photo_id: int
    encounter_id: int
    individual_id: int
    """0 while it waits."""
    side: str
    species: str
    is_seed: bool
    label: str | None
    """Of its group, or of the one that it was named from."""
    is_sorted: bool
    confidence: float | None


def facts(catalogue: Catalogue, only: Only = None) -> list[Facts]:
    """Of the confirmed sightings and those that wait for a person, by id."""
    columns = """s.id, crop_key, photo_id, encounter_id, ifnull(individual_id, 0), side, species, is_seed,
                 coalesce(chosen, kept, proposed), coalesce(chosen, kept) IS NOT NULL, confidence"""
    rest = f"LEFT JOIN grouped g ON g.sighting_id = s.id WHERE {_wanted(only)}"
    rows = catalogue.tuples(
        f"""SELECT {columns} FROM sighting s {rest} AND +status = 'confirmed'
            UNION ALL SELECT {columns} FROM waiting s {rest} ORDER BY 1""",
        as_list(only or ()),
    )
    return list(map(Facts._make, rows))


def waiting_count(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT count(*) FROM waiting")


def one_frame_of_each_pass(catalogue: Catalogue) -> list[int]:
    """But for those that a camera was sure of, about which nobody is asked."""
    return catalogue.column(
        """SELECT min(s.id) FROM stretch t CROSS JOIN sighting s ON s.id = t.sighting_id
           WHERE status = 'confirmed' OR EXISTS (SELECT 1 FROM waiting w WHERE w.id = s.id) GROUP BY encounter_id"""
    )


def times_and_places(catalogue: Catalogue, only: Only = None) -> list[tuple[Any, ...]]:
    """Sighting, time, offset from UTC and the `Place`, where there is a place and a clock that nobody doubts."""
    return catalogue.tuples(
        f"""SELECT s.id, taken_at, utc_offset, {PLACE_COLUMNS} FROM sighting s CROSS JOIN photo p ON p.id = s.photo_id
            WHERE {_wanted(only)} AND taken_at IS NOT NULL AND NOT clock_suspect
                AND (site_id IS NOT NULL OR latitude IS NOT NULL OR location != '')""",
        as_list(only or ()),
    )


def known_apart(catalogue: Catalogue) -> list[tuple[int, int]]:
    """A name ruled out for a photo, or two names checked to be two animals; each by one sighting of the animal."""
    one_of = "(SELECT min(id) FROM sighting WHERE individual_id = {})".format
    return catalogue.tuples(
        f"""SELECT * FROM (SELECT sighting_id a, {one_of("r.individual_id")} b FROM rejection r
            UNION SELECT {one_of("c.individual_id")}, {one_of("c.other_individual_id")} FROM checked c)
            WHERE a IS NOT NULL AND b IS NOT NULL"""
    )


def answers(catalogue: Catalogue) -> list[Link]:
    """Oldest first."""
    rows = catalogue.tuples("SELECT sighting_id, other_sighting_id, answer, repeats FROM link ORDER BY id")
    return [Link(first, second, _MEANING[word], repeats) for first, second, word, repeats in rows]


def record(decision: Decision, first: int, second: int, same: bool | None) -> None:
    """In place of any earlier answer about these two."""
    earlier = [
        decision.require("link", each)
        for pair in ((first, second), (second, first))
        for each in decision.ids("link", sighting_id=pair[0], other_sighting_id=pair[1])
    ]
    repeats = max((each["repeats"] + 1 for each in earlier), default=0)
    agreeing = next((each for each in earlier if each["answer"] == ANSWERS[same]), None)
    for each in earlier:
        if each is not agreeing:
            decision.delete("link", each["id"])
    if agreeing:
        decision.update("link", agreeing["id"], repeats=repeats)
    else:
        decision.insert("link", **_pair(decision, first, second), answer=ANSWERS[same], repeats=repeats)


def overrule(decision: Decision, moved: Collection[int], left: Collection[int], joined: Collection[int]) -> None:
    """A person has `moved` some photos away from those `left`, to those `joined`. Answers to the contrary go."""
    for others, word in ((left, SAME), (joined, DIFFERENT)):
        for ends in ((moved, others), (others, moved)):
            sql = f"SELECT id FROM link WHERE answer = ? AND sighting_id {_AMONG} AND +other_sighting_id {_AMONG}"
            for each in decision.catalogue.column(sql, word, *map(as_list, ends)):
                decision.delete("link", each)


def blind_answers(catalogue: Catalogue) -> list[BlindAnswer]:
    rows = catalogue.tuples(
        "SELECT sighting_id, other_sighting_id, answer, was_linked, who FROM blind_answer ORDER BY id"
    )
    return [BlindAnswer(first, second, _MEANING[word], bool(linked), who) for first, second, word, linked, who in rows]


def record_blind(decision: Decision, said: BlindAnswer) -> None:
    values = {"who": said.who, "answer": ANSWERS[said.same], "was_linked": int(said.was_linked)}
    decision.insert("blind_answer", **_pair(decision, said.first, said.second), **values)


def save_neighbours(catalogue: Catalogue, rows: Iterable[Sequence[Any]]) -> None:
    """Each is a sighting, its crop's key, and then as `neighbours` gives them."""
    with catalogue.transaction() as db:
        db.executemany("INSERT OR REPLACE INTO neighbours VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)


def neighbours(catalogue: Catalogue, only: Only = None) -> list[tuple[Any, ...]]:
    """Of sightings whose box is as it was then: id, `among`, `is_quick`, and the others and their measures as bytes."""
    sql = f"SELECT s.id, among, is_quick, others, measures FROM {_STILL_TRUE} WHERE {_wanted(only)}"
    return catalogue.tuples(sql, as_list(only or ()))


def neighbours_version(catalogue: Catalogue) -> tuple[int, int]:
    """It changes whenever `neighbours` would."""
    return catalogue.tuples(f"SELECT count(*), total(n.id) FROM {_STILL_TRUE}")[0]


def _wanted(only: Only) -> str:
    """A condition on `s`, whose one value is the list."""
    return "?1 IS NOT NULL" if only is None else "s.id IN (SELECT value FROM json_each(?1))"


def _pair(decision: Decision, first: int, second: int) -> dict[str, int]:
    ordered = sorted((first, second), key=lambda each: decision.require("sighting", each)["crop_key"])
    return dict(zip(("sighting_id", "other_sighting_id"), ordered, strict=True))
