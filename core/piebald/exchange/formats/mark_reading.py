"""Reads Program MARK's encounter histories of live recaptures."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from piebald.errors import PiebaldError
from piebald.exchange.formats.capture_text import check_size, text_of
from piebald.progress import Progress
from piebald.study.estimators.sample import Sample, sample_of
from piebald.wording import count

_WHOLE = re.compile(r"[-+]?[0-9]{1,9}(\.0*)?")
_RECORD = re.compile(r"^[ \t]*(/\*[^*\n]*\*/[ \t]*)?[01]{2,}[ \t]+-?[0-9][-0-9. \t]*;", re.MULTILINE)


def is_inp(path: Path) -> bool:
    """Notepad saves one as .txt."""
    return path.suffix.lower() == ".inp" or bool(_RECORD.search(text_of(path)))


def read_inp(path: Path, progress: Progress, groups: int | None = None) -> Sample:
    """Groups are pooled. A negative frequency is of animals that were not released after their last capture."""
    records = _records(path)
    groups = groups or _groups(records)
    for line, _, numbers in records:
        if len(numbers) < groups or not all(map(_WHOLE.fullmatch, numbers[:groups])):
            raise PiebaldError(f"{path}, line {line}: the history needs {count(groups, 'whole number')} after it.")
    if (columns := len(records[0][2])) > 1:
        progress.notice(
            f"{path.name}: read as {count(groups, 'group')}{', pooled' * (groups > 1)}, and "
            f"{count(columns - groups, 'unused covariate')}. If that is wrong, give their number with --groups."
        )
    frequencies = np.array([numbers[:groups] for _, _, numbers in records], float).astype(int)
    released, removed = np.maximum(frequencies, 0).sum(1), np.maximum(-frequencies, 0).sum(1)
    check_size(path, int(released.sum() + removed.sum()), len(records[0][1]))
    histories = np.array([np.frombuffer(history.encode(), np.uint8) == ord("1") for _, history, _ in records])
    seen = np.concatenate([histories.repeat(removed, 0), histories.repeat(released, 0)])
    return replace(sample_of(seen), removed=frozenset(range(removed.sum())))


def _records(path: Path) -> list[tuple[int, str, list[str]]]:
    """Each one's line, history and numbers."""
    text = re.sub(r"/\*.*?(\*/|(\Z))", lambda found: _blanked(path, found), text_of(path), flags=re.DOTALL)
    *statements, rest = text.split(";")
    records, line = [], 1
    for statement in statements:
        if words := statement.split():
            records.append((line + statement[: statement.index(words[0])].count("\n"), words[0], words[1:]))
        line += statement.count("\n")
    if rest.strip(" \t\n\x1a") or not records:
        raise PiebaldError(f"{path} is not a whole MARK file: each history needs its frequency and a semicolon.")
    for line, history, numbers in records:
        if history.strip("01"):
            raise PiebaldError(
                f"{path}, line {line}: “{history[:40]}” is not a history of ones and zeros. Dots, states and "
                "recoveries are for MARK itself."
            )
        if (len(history), len(numbers)) != (len(records[0][1]), len(records[0][2])):
            raise PiebaldError(
                f"{path}, line {line}: it has {count(len(history), 'occasion')} and {count(len(numbers), 'number')}, "
                f"but the first history has {len(records[0][1]):,} and {len(records[0][2])}. Is a semicolon missing?"
            )
    return records


def _blanked(path: Path, comment: re.Match[str]) -> str:
    if comment[2] is not None:
        raise PiebaldError(f"{path} opens a comment with /* and never closes it.")
    return " " + "\n" * comment[0].count("\n")


def _groups(records: list[tuple[int, str, list[str]]]) -> int:
    """The file does not say where frequencies end and covariates start. Only a row of one animal has covariates."""
    columns = list(zip(*(numbers for _, _, numbers in records), strict=True))
    whole = next((n for n, each in enumerate(columns) if not all(map(_WHOLE.fullmatch, each))), len(columns))
    animals = np.abs(np.array(columns[:whole], float)).cumsum(0)
    return next((n for n, each in enumerate(animals, 1) if (each == 1).all()), max(whole, 1))
