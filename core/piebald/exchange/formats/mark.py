"""Program MARK's encounter histories: a history, a frequency for each group, and a semicolon."""

import re
from typing import Any

from piebald.catalogue import fields, reading
from piebald.errors import PiebaldError
from piebald.exchange.formats.capture_history import dated_survey, in_r
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.options import SCHEDULE_OPTIONS
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.files import write_atomically
from piebald.study.effort import worked
from piebald.study.occasions import Occasions, histories, occasions_over
from piebald.study.survey import Survey
from piebald.wording import count, natural_order

_LONGEST_LINE = 240
"""Characters, by MARK's manual. RMark reads any length, and needs each record on one line."""


def write_mark(export: Export) -> int:
    survey, span = dated_survey(export)
    found = histories(survey, occasions := occasions_over(survey, export.schedule, span))
    export.progress.notice(f"{occasions}.")
    if idle := len(occasions) - len(worked(survey, occasions)):
        export.progress.notice(
            f"No camera ran on {count(idle, 'occasion')}, where every animal has 0; fix the capture probability at 0 "
            "there, or make the occasions seasons."
        )
    values = _values(export, survey) if export.group_by else dict.fromkeys(survey.animals, "")
    spelt = {values[animal].casefold(): values[animal] for animal in found.seen}
    groups = sorted(spelt, key=lambda each: (not each, natural_order(each)))
    lines = []
    if export.group_by:
        labels = [f"{number} = {spelt[each] or 'not known'}" for number, each in enumerate(groups, 1)]
        export.progress.notice(f"{count(len(groups), 'group')} by {export.group_by}: {', '.join(labels)}.")
        lines += [f"/* Group {_comment(each)[:200]} */" for each in labels]
    comments = UniqueNames(_comment)
    for animal, (name, *_) in survey.animals.items():
        if animal in found.seen:
            frequencies = " ".join(str(int(each == values[animal].casefold())) for each in groups)
            lines.append(f"/* {comments.of(animal, name)} */ {found.of(animal)} {frequencies};")
    if max(len(each.encode()) for each in lines) > _LONGEST_LINE:
        export.progress.notice(
            f"MARK itself reads lines of at most {_LONGEST_LINE} characters; make the occasions longer, or use RMark."
        )
    write_atomically(export.out, "".join(f"{line}\n" for line in lines).encode())
    export.progress.notice(_call_in_r(export, occasions, [spelt[each] or "not known" for each in groups]))
    return sum(len(each) for hers in found.seen.values() for each in hers.values())


def _call_in_r(export: Export, occasions: Occasions, groups: list[str]) -> str:
    name = export.final.name
    if ".inp" not in name:
        return f"RMark reads only a file whose name ends in .inp, so rename {name} for it."
    grouped = f", group.df = data.frame(group = {in_r(*groups)})" * (len(groups) > 1)
    years = [round(each / 365.25, 3) for each in occasions.intervals] if occasions.unit != "days" else []
    timed = f"; for survival by the year, time.intervals = {in_r(*years)}" if years else ""
    return f"In R: convert.inp({in_r(name)}{grouped}){timed}"


def _comment(text: str) -> str:
    return re.sub(r"\*/|/\*|[*;]|[^\S ]", "_", text)


def _values(export: Export, survey: Survey) -> dict[int, str]:
    """Each animal's value of the field that makes the groups."""
    known = fields.all_fields(export.catalogue)
    field = fields.called(known, export.group_by.strip().casefold())
    if field is None:
        names = ", ".join(each.heading for each in known)
        raise PiebaldError(f"There is no field called “{export.group_by}” to group by; choose among {names}.")
    if not export.locations and fields.is_about_places(field):
        raise PiebaldError(f"Groups by {field.name} would name places, and locations are to be left out.")
    if field.id:
        details = reading.details(export.catalogue)
        return {animal: details.get(animal, {}).get(field.name, "") for animal in survey.animals}
    if field.name in ("sex", "species"):
        return {key: fields.plain_sex(e.sex) if field.name == "sex" else e.species for key, e in survey.animals.items()}
    values: dict[int, Any] = {
        each.id: getattr(each, field.name) or "" for each in reading.individuals(export.catalogue)
    }
    names_by_id = reading.names_by_id(export.catalogue)
    return {key: names_by_id.get(each, "") for key, each in values.items()} if field.type == fields.ANIMAL else values


FORMAT = Format(
    "mark",
    "Capture histories for MARK",
    ".inp",
    write_mark,
    options=(*SCHEDULE_OPTIONS, "group_by"),
    is_for_studies=True,
)
