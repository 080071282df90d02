"""Answers that cost a pass over every photo, kept until the change feed says that they may be different."""

from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

from piebald.catalogue.storage.store import Catalogue, as_list

T = TypeVar("T")
_MOST = 16


class _Answers(dict[Hashable, tuple[int, Any, Any]]):
    """Each with the revision and the last photo that it holds for."""

    close = dict.clear


def memoize(catalogue: Catalogue, key: Hashable, tables: Collection[str], work_out: Callable[[], T]) -> T:
    """`work_out` reads only `tables`. What it returns is shared, and must not be changed."""
    if catalogue.is_deciding:  # What is rolled back must not be remembered.
        return work_out()
    answers = catalogue.services.setdefault(_Answers, _Answers())
    with catalogue.snapshot():
        now, last_photo = catalogue.revision, catalogue.value("SELECT max(id) FROM photo")
        then, photo_then, answer = answers.pop(key, (now + 1, None, None))
        written = "SELECT 1 FROM change WHERE id > ? AND +kind IN (SELECT value FROM json_each(?)) LIMIT 1"
        if then > now or photo_then != last_photo or catalogue.value(written, then, as_list(tables)):
            answer = work_out()
        for oldest in list(answers)[:-_MOST]:
            answers.pop(oldest, None)
        answers[key] = now, last_photo, answer
        return answer
