"""What the capture histories for MARK and for secr share: the sightings that go out, and their occasions."""

from datetime import date

from piebald.errors import PiebaldError
from piebald.exchange.clocks import clock_warnings
from piebald.exchange.formats.outgoing import Export
from piebald.study.occasions import span_of
from piebald.study.survey import Survey, survey_of
from piebald.wording import count


def dated_survey(export: Export) -> tuple[Survey, tuple[date, date]]:
    """With the first and last day of its occasions. The person is told of all that cannot be in a history."""
    confirmed, survey = export.confirmed(), survey_of(export.catalogue, export.filter)
    span = span_of(survey, export.start)
    if span is None:
        when = f"dated {export.start} or later" if export.start else "with a date"
        raise PiebaldError(
            f"{export.catalogue.folder} has no confirmed photo {when}, and a capture history needs dates."
        )
    if undated := len(survey.captures) - len(survey.dated):
        export.progress.notice(f"Left out for want of a date: {count(undated, 'photo')}.")
    if early := sum(day < span[0] for _, day in survey.dated):
        export.progress.notice(f"Left out because they are from before {span[0]}: {count(early, 'photo')}.")
    for warning in clock_warnings([(e.name or "", e.photo.taken_at, e.photo.clock_suspect) for e in confirmed]):
        export.progress.notice(warning)
    return survey, span
