"""Does the window stay responsive? A stall is the longest gap between the ticks of a 2 ms timer."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import piebald
from piebald import home
from tests.benchmark.common import enrolled, in_fresh_process, unseen


def responsiveness(folder):
    from tests.benchmark import filler  # It loads torch, which the process that is timed must start without.

    with enrolled("cows") as small:
        shutil.copytree(small.folder, folder / "large")
    with piebald.Catalogue(folder / "large") as catalogue:
        filler.add_rows(catalogue, 50_000, seeds=False)
    started = time.time()
    subprocess.run([sys.executable, "-c", "import os, torch, timm, kornia; os._exit(0)"], check=True)
    yield {"what": "import torch, timm, kornia", "ms": round(1000 * (time.time() - started))}
    for what, seconds in in_fresh_process(_measure, folder, time.time()).items():
        yield {"what": what, "ms": round(1000 * seconds)}
    shutil.rmtree(folder / "large")


def _measure(folder, launched):
    assert "torch" not in sys.modules
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from piebald_app.gui.application import MainWindow, prepare

    folder = Path(folder)
    home.user_settings = lambda: {"person": "Benchmark"}
    home.remember = lambda **_settings: None
    prepare(QApplication([]))
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    window.open_catalogue(folder / "large")

    def longest_stall(until, each_tick=lambda: None):
        loop, timer, ticks = (
            QEventLoop(),
            QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer),
            [time.perf_counter()],
        )

        def tick():
            ticks.append(time.perf_counter())
            each_tick()
            if until():
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        return max(later - earlier for earlier, later in zip(ticks, ticks[1:], strict=False))  # noqa: RUF007

    def idle():
        return window.workspace.is_idle

    longest_stall(lambda: window.desk and window.desk.current.animals)
    times = {"window visible, with its gallery of 50,000 photos read": time.time() - float(launched)}
    times["longest stall while the engine loads (once per start)"] = longest_stall(idle)
    workspace = window.workspace

    photos = window.desk.go("photos")
    opening = longest_stall(idle)
    bar, end = photos.tiles.verticalScrollBar(), time.time() + 5
    scrolling = longest_stall(lambda: time.time() > end, lambda: bar.setValue((bar.value() + 1500) % bar.maximum()))
    times["longest stall opening and scrolling 50,000 photos"] = max(opening, scrolling)

    window.desk.go("gallery")
    seeds = unseen("cow-faces", folder, 24, "seed")
    workspace.work("Enrolling", lambda job: piebald.enrol(workspace.catalogue, seeds, name="new", progress=job))
    times["longest stall while enrolling"] = longest_stall(idle)

    review = window.desk.go("identify")
    workspace.identify(unseen("cows", folder, 30, "query"))
    times["longest stall while identifying"] = longest_stall(idle)

    steps = []
    for _ in range(8):
        started = time.perf_counter()
        review.skip.click()
        review.repaint()
        steps.append(time.perf_counter() - started)
        assert review.panel.view.shown is not None
        longest_stall(idle)
    times["next item, evidence drawn (slowest of 8)"] = max(steps)
    window.close()
    window.wait_until_closed()
    return times
