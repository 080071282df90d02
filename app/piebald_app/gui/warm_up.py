"""Keeps the engine's threads from freezing the window, which shares the interpreter's lock with them."""

import ctypes
import gc
import os
import sys
from functools import cache
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import PathFinder
from pathlib import Path

from PySide6.QtCore import QObject, QTimer


def share_the_interpreter(parent: QObject) -> None:
    # Painting crosses between Qt and Python hundreds of times, and each crossing may wait one interval.
    sys.setswitchinterval(0.0003)
    # A collection in another thread could destroy widgets there, which Qt does not survive.
    gc.disable()
    timer = QTimer(parent, interval=250)
    timer.timeout.connect(_collect)
    timer.start()
    if sys.platform == "linux":
        sys.meta_path.insert(0, _TorchLoader())


class _TorchLoader(MetaPathFinder):
    """Python holds its lock while it loads a library, a second for torch's; a foreign call to the loader does not."""

    def find_spec(self, name: str, *_where: object) -> None:
        if name == "torch" and (spec := PathFinder.find_spec(name)) and spec.origin:
            for library, mode in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
                ctypes.CDLL(None).dlopen(os.fsencode(Path(spec.origin).parent / "lib" / library), os.RTLD_NOW | mode)


@cache
def import_engine() -> None:
    """Off the GUI thread, after the window is up. Torch waits until a GPU, training or a second opinion needs it."""
    for module in ("matching.matcher", "matching.evidence"):
        import_module(f"piebald.{module}")
    import_charts()
    gc.freeze()  # The libraries' million objects live for good; searching them for garbage is what takes time.


def import_charts() -> None:
    """Or the first chart would wait half a second for its library."""
    for module in ("figure", "backends.backend_agg"):
        import_module(f"matplotlib.{module}")


def _collect() -> None:
    young, middle, old = gc.get_count()
    if young > 60_000:
        gc.freeze()  # Only an import makes this many at once.
    elif young > 700:
        gc.collect(2 if old > 20 else 1 if middle > 10 else 0)
