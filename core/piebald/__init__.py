"""Piebald tells individual animals apart in photos. Names load on first use, so importing this is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from piebald.version import VERSION as __version__

if TYPE_CHECKING:
    from piebald.catalogue.history import redo, undo
    from piebald.catalogue.search.filters import Filter
    from piebald.catalogue.storage.store import Catalogue
    from piebald.errors import PiebaldError
    from piebald.exchange.source import Reading, ReadOptions
    from piebald.metrics import NEW_INDIVIDUAL
    from piebald.progress import Progress
    from piebald.workflows.auditing import audit
    from piebald.workflows.comparing import Compared, compare
    from piebald.workflows.enrolling import enrol
    from piebald.workflows.evaluating import evaluate
    from piebald.workflows.exporting import export
    from piebald.workflows.grouping import group
    from piebald.workflows.identifying import Result, identify, identify_each
    from piebald.workflows.merging import merge_catalogue
    from piebald.workflows.training import train
    from piebald.workflows.upkeep import info, relink

__all__ = [
    "NEW_INDIVIDUAL", "Catalogue", "Compared", "Filter", "PiebaldError", "Progress", "ReadOptions", "Reading", "Result",
    "__version__", "audit", "compare", "enrol", "evaluate", "export", "group", "identify", "identify_each", "info",
    "merge_catalogue", "redo", "relink", "train", "undo",
]  # fmt: skip

_HOMES = {
    "catalogue.search.filters": ("Filter",),
    "catalogue.history": ("redo", "undo"),
    "catalogue.storage.store": ("Catalogue",),
    "errors": ("PiebaldError",),
    "exchange.source": ("ReadOptions", "Reading"),
    "metrics": ("NEW_INDIVIDUAL",),
    "progress": ("Progress",),
    "workflows.auditing": ("audit",),
    "workflows.comparing": ("Compared", "compare"),
    "workflows.enrolling": ("enrol",),
    "workflows.evaluating": ("evaluate",),
    "workflows.exporting": ("export",),
    "workflows.grouping": ("group",),
    "workflows.identifying": ("Result", "identify", "identify_each"),
    "workflows.merging": ("merge_catalogue",),
    "workflows.training": ("train",),
    "workflows.upkeep": ("info", "relink"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"piebald.{module}"), name)
    raise AttributeError(f"module 'piebald' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
