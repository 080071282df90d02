"""Add and update animals from a list without photos, and see first what that would do."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.fields import ANIMAL_FIELDS, Field
from piebald.catalogue.files import outputs
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.names import AmbiguousName, Directory, births_merged_away, spelling
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.source import HerdList, Listed, ReadOptions
from piebald.exchange.tables.herd_list import read_herd_list
from piebald.progress import Progress
from piebald.wording import count, natural_order

NEW, UPDATED, UNCHANGED, SKIPPED = "new", "updated", "unchanged", "skipped"
_MOTHER, _OTHER_NAMES = "mother_id", "other_names"
_NAMES_SHOWN = 12


@dataclass
class Step:
    """What becomes of one row."""

    row: Listed
    name: str
    """Hers in the catalogue."""
    animal: Individual | None = None
    """None if she is new."""
    changes: dict[Field, tuple[str, str]] = field(default_factory=dict)
    """Before and after."""
    problem: str = ""

    @property
    def outcome(self) -> str:
        return SKIPPED if self.problem else NEW if self.animal is None else UPDATED if self.changes else UNCHANGED

    def __str__(self) -> str:
        changes = (
            f"{each.label}: {f'{before} → ' * bool(before)}{after}" for each, (before, after) in self.changes.items()
        )
        return self.problem or " ".join("; ".join(changes).split())


@dataclass
class Plan:
    source: HerdList
    steps: list[Step] = field(default_factory=list)
    new_fields: list[Field] = field(default_factory=list)
    new_mothers: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    without_photos: list[str] = field(default_factory=list)
    """Who is in the catalogue afterwards, is not retired, and has no photo."""
    mothers_taken: dict[str, str] = field(default_factory=dict)
    """The name in the catalogue, by what the list calls her."""

    def account(self) -> list[str]:
        """How the list was understood, and what is left out."""
        new = {each.name: f" (a new field: {each.type})" for each in self.new_fields}
        return [
            *self.warnings,
            *(f"Row {each.row.row} is skipped: {each.problem}." for each in self.steps if each.problem),
            *(
                f"{what.replace('_', ' ')}: the column “{heading}”{new.get(what, '')}"
                for what, heading in self.source.columns.items()
            ),
        ]

    def replaced(self) -> list[str]:
        """The values that the list writes over, which may be newer than its own."""
        lost = [
            f"{step.name}'s {each.label} ({before} → {after})"
            for step in self.steps
            for each, (before, after) in step.changes.items()
            if before and not each.separator
        ]
        return [f"The list replaces {_some(lost)}."] if lost else []

    def __str__(self) -> str:
        outcomes = Counter(each.outcome for each in self.steps)
        rest = [f"{outcomes[each]:,} {each}" for each in (UPDATED, UNCHANGED, SKIPPED) if outcomes[each]]
        said = ", ".join([count(outcomes[NEW] + len(self.new_mothers), "new animal"), *rest]) + "."
        if waiting := self.without_photos:
            said += f" {len(waiting):,} still need{'s' * (len(waiting) == 1)} photos: {_some(waiting)}."
        return said


def preview(catalogue: Catalogue | None, table: str | os.PathLike[str], how: ReadOptions | None = None) -> Plan:
    known = fields.own_fields(catalogue) if catalogue else []
    return _plan(catalogue, read_herd_list(Path(table).expanduser(), how or ReadOptions(), known), overwrite=True)


def import_herd_list(
    catalogue: Catalogue,
    table: str | os.PathLike[str],
    how: ReadOptions | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Adds and updates by tag, as one undo step. A blank cell changes nothing, and an animal that it lacks stays."""
    with decide(catalogue, "import", f"Imported the list {Path(table).name}") as decision:
        plan = preview(catalogue, table, how)
        _carry_out(decision, plan)
    outputs.note_imported(catalogue, [plan.source.path])
    for line in plan.account() + plan.replaced():
        (progress or Progress()).notice(line)
    return plan


def fill_in(decision: Decision, source: HerdList, progress: Progress) -> None:
    """What a table of photos says of the animals that it enrolled. Only blanks are filled."""
    known = Directory(decision.catalogue)
    rows = [replace(e, tag=found[0].name) for e in source.rows if len(found := known.candidates(e.tag)) == 1]
    plan = _plan(decision.catalogue, replace(source, rows=rows), overwrite=False)
    _carry_out(decision, plan)
    for line in plan.warnings:
        progress.notice(line)


def _plan(catalogue: Catalogue | None, source: HerdList, *, overwrite: bool) -> Plan:
    everyone = reading.individuals(catalogue) if catalogue else []
    own, known = (reading.details(catalogue), fields.own_fields(catalogue)) if catalogue else ({}, [])
    names = {each.id: each.name for each in everyone}
    plan = Plan(source, warnings=list(source.warnings))
    columns = {each.name: fields.called(known, each.name) or each for each in source.fields}
    plan.new_fields = [each for each in columns.values() if not each.id and each.name not in ANIMAL_FIELDS]
    directory = Directory(catalogue)
    merged_away = births_merged_away(catalogue) if catalogue else set()
    plan.steps = _matched(source.rows, everyone, directory, merged_away, plan.warnings)
    family = _Family(plan, everyone, directory)
    for step in (each for each in plan.steps if not each.problem):
        values = dict(step.row.values)
        is_known = step.row.tag in directory or _one_name(step.row.tag) == _one_name(step.name)
        aliases = [step.row.tag * (not is_known), step.row.name, values.pop(_OTHER_NAMES, "")]
        values[_OTHER_NAMES] = fields.joined(["", *aliases], ", ", frozenset({step.name}))
        for name, text in values.items():
            each = columns.get(name) or ANIMAL_FIELDS[name]
            is_held = step.animal and each not in plan.new_fields
            before = (
                animals.shown(each, step.animal, own.get(step.animal.id, {}), names) if step.animal and is_held else ""
            )
            if not text or (before and not overwrite):
                continue
            try:
                after = family.mother_of(step, text) if name == _MOTHER else each.stored(text)
            except PiebaldError as error:
                plan.warnings.append(f"{source.path.name}, row {step.row.row}: {error} It is left out.")
                continue
            after = each.merged(before, after) if each.separator else after
            if after != before and not (name == "sex" and fields.plain_sex(before) == after):
                step.changes[each] = before, after
    if plan.new_mothers:
        plan.warnings.append(
            f"These mothers have no row and are not in the catalogue, so they are added: {_some(plan.new_mothers)}. "
            "Retire those that are gone."
        )
    retired = {step.name for step in plan.steps if ANIMAL_FIELDS["retired_on"] in step.changes}
    waiting = [each.name for each in everyone if not each.sightings and not each.retired_on]
    waiting += [step.name for step in plan.steps if step.outcome == NEW] + plan.new_mothers
    plan.without_photos = sorted(set(waiting) - retired, key=natural_order)
    return plan


def _matched(
    rows: list[Listed],
    everyone: list[Individual],
    directory: Directory,
    merged_away: set[tuple[str, str]],
    warnings: list[str],
) -> list[Step]:
    """By tag; else she may have been renamed or merged, or enrolled under her name before her tag was known."""
    tags = {each.tag for each in rows if not each.problem}
    by_name = {each.name: each for each in everyone}
    claimed = {match.name for tag in tags for match in directory.candidates(tag)}
    unclaimed = {_one_name(each.name): each for each in everyone if each.name not in claimed}
    called = _only_owners((_one_name(each.name), each.tag) for each in rows if not each.problem)
    spelt: dict[str, str] = {}
    near = {_loosely(each.name): each.name for each in everyone}
    steps, first = [], dict[str, Listed]()
    for row in rows:
        steps.append(step := Step(row, row.tag, by_name.get(row.tag), problem=row.problem))
        if row.problem:
            continue
        if not step.animal and row.tag not in first:
            try:
                match = directory.find(row.tag)
            except AmbiguousName as error:
                step.problem = str(error).removesuffix(".")
                continue
            if match:
                step.animal = by_name[match.name]
            elif _one_name(row.name) in called:
                step.animal = unclaimed.get(_one_name(row.name))
            born_on = step.animal and _one_name(step.animal.name) != _one_name(row.tag) and step.animal.born_on
            is_reused = born_on and row.values.get("born_on", born_on) != born_on
            if is_reused and (_one_name(row.tag), row.values["born_on"]) in merged_away:
                step.row = replace(row, values={**row.values, "born_on": ""})
            elif step.animal and is_reused:
                warnings.append(
                    f"Row {row.row}: {row.tag} has another birth date than the catalogue's {step.animal.name}, "
                    "so she is taken for a new animal; merge them if they are one."
                )
                step.animal = None
            if step.animal:
                step.name = step.animal.name
            elif spelt.setdefault(_one_name(row.tag), row.tag) != row.tag:
                step.name = spelt[_one_name(row.tag)]
            elif (twin := near.setdefault(_loosely(row.tag), row.tag)) != row.tag:
                warnings.append(
                    f"“{row.tag}” and “{twin}” are taken for different animals; merge them if they are one."
                )
        if step.name != row.tag and step.name in tags:
            step.problem = f"{row.tag} is another name of {step.name}, who has a row of her own"
        elif (earlier := first.setdefault(row.tag, first.setdefault(step.name, row))) is not row:
            step.problem = f"{step.name} is already in row {earlier.row}"
        elif step.name != row.tag:
            warnings.append(f"Row {row.row}: {row.tag} is taken for the catalogue's {step.name}.")
    return steps


class _Family:
    """Finds the mothers that a list names, and keeps anyone from being her own ancestor."""

    def __init__(self, plan: Plan, everyone: list[Individual], directory: Directory) -> None:
        steps, names = [each for each in plan.steps if not each.problem], {each.id: each.name for each in everyone}
        self._plan, self._directory = plan, directory
        self._by_tag = {name: name for name in names.values()} | {each.row.tag: each.name for each in steps}
        self._by_alias = defaultdict(set)
        for animal in everyone:
            for alias in fields.items_of(animal.other_names, ", "):
                self._by_alias[alias].add(animal.name)
        for step in steps:
            self._by_alias[step.row.name].add(step.name)
        self._by_spelling = defaultdict(set)
        for text, name in self._by_tag.items():
            self._by_spelling[_loosely(text)].add(name)
        for text, owners in self._by_alias.items():
            self._by_spelling[_loosely(text)] |= owners if text else set()
        self._mothers = {each.name: names[each.mother_id] for each in everyone if each.mother_id}

    def mother_of(self, step: Step, text: str) -> str:
        candidates = [self._by_tag[text]] if text in self._by_tag else sorted(self._by_alias[text] - {step.name})
        if not candidates:
            known = {each.name for each in self._directory.candidates(text)} or self._by_spelling[_loosely(text)]
            if len(candidates := sorted(known - {step.name})) == 1:
                self._plan.warnings.append(f"Row {step.row.row}: the mother “{text}” is taken for {candidates[0]}.")
        if len(candidates) > 1:
            raise PiebaldError(f"The mother “{text}” could be {' or '.join(candidates)}.")
        mother = candidates[0] if candidates else text
        ancestor: str | None = mother
        while ancestor and ancestor != step.name:
            ancestor = self._mothers.get(ancestor)
        if ancestor:
            raise PiebaldError(f"The mother “{text}” would make {step.name} her own ancestor.")
        if not candidates:
            self._plan.new_mothers.append(self._by_tag.setdefault(text, text))
            self._by_spelling[_loosely(text)].add(text)
        elif mother != text:
            self._plan.mothers_taken[text] = mother
        self._mothers[step.name] = mother
        return mother


def _carry_out(decision: Decision, plan: Plan) -> None:
    made = {each: animals.define(decision, each.name, each.type, each.choices) for each in plan.new_fields}
    for name in [*(each.name for each in plan.steps if each.outcome == NEW), *plan.new_mothers]:
        decision.insert("individual", name=name)
    ids = {name: animal_id for animal_id, name in reading.names_by_id(decision.catalogue).items()}
    taken = {each.row.tag: each.name for each in plan.steps if each.changes and each.row.tag != each.name}
    for given, name in (taken | plan.mothers_taken).items():
        decision.took(given, "individual", ids[name])
    for step in plan.steps:
        for each, (_, after) in step.changes.items():
            value = ids[after] if each.name == _MOTHER else after
            animals.set_value(decision, ids[step.name], made.get(each, each), value)


def _only_owners(pairs: Iterable[tuple[str, str]]) -> Mapping[str, str]:
    """Without the keys that several share."""
    owners = defaultdict(set)
    for key, owner in pairs:
        owners[key].add(owner)
    return {key: min(each) for key, each in owners.items() if key and len(each) == 1}


def _one_name(name: str) -> str:
    return spelling("individual", name)


def _loosely(tag: str) -> str:
    """Excel drops leading zeros, and people vary case and spaces."""
    return "".join(tag.casefold().split()).lstrip("0")


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
