"""What the capture histories for MARK and for secr share: the sightings that go out, and their occasions."""

import json

from piebald.errors import PiebaldError
from piebald.exchange.clocks import clock_warnings
from piebald.exchange.formats.outgoing import Export
from piebald.study.mixing import mixing
from piebald.study.occasions import Span, day_of, span_of
from piebald.study.survey import Survey, survey_of
from piebald.wording import count


def dated_survey(export: Export) -> tuple[Survey, Span]:
    """With the first and last day of its occasions. The person is told of all that cannot be in a history."""
    schedule = export.schedule
    if export.sessions != "season":
        schedule.refuse_unused_seasons()
    confirmed, survey = export.confirmed(), survey_of(export.catalogue, export.filter)
    span = span_of(survey, schedule.start, schedule.hour)
    if span is None:
        when = f"dated {schedule.start} or later" if schedule.start else "with a date"
        raise PiebaldError(
            f"{export.catalogue.folder} has no confirmed photo {when}, and a capture history needs dates."
        )
    if undated := len(survey.captures) - len(survey.dated):
        export.progress.notice(f"Left out for want of a date: {count(undated, 'photo')}.")
    if early := sum(day_of(each.at, schedule.hour) < span[0] for each in survey.captures if each.at):
        hour = f" at {schedule.hour:02}:00" * bool(schedule.hour)
        export.progress.notice(f"Left out because they are from before {span[0]}{hour}: {count(early, 'photo')}.")
    clocks = clock_warnings([(e.name or "", e.photo.taken_at, e.photo.clock_suspect) for e in confirmed])
    for warning in (*clocks, *mixing(survey)):
        export.progress.notice(warning)
    return survey, span


def in_r(*values: str | float) -> str:
    """One value, or a vector, as R spells it."""
    spelt = [json.dumps(each, ensure_ascii=False) if isinstance(each, str) else f"{each:g}" for each in values]
    return spelt[0] if len(spelt) == 1 else f"c({', '.join(spelt)})"
