"""The memory of `piebald watch` over an hour of a 720p stream of 5 frames a second, with a cow every third minute.

The hour is stream time: each minute is sent over HTTP as soon as the watcher has stored the cow before.
"""

import io
import shutil
import statistics
import subprocess
import sys
import time
from fractions import Fraction

import av
import numpy as np
import psutil
from PIL import Image

import piebald
from piebald.catalogue import arrivals
from tests.benchmark.common import PHOTOS, rows_of
from tests.cameras.servers import encode, http_server
from tests.helpers import COMMAND

_MINUTES, _RATE, _SIZE, _WALK_SECONDS, _COWS = 60, 5, (1280, 720), 4, 20
_MINUTES_APART = 3
_NULL_PACKET = b"\x47\x1f\xff\x10" + b"\xff" * 184
"""Padding in a transport stream, which keeps the connection alive."""
_PATIENCE = 60
"""Seconds to wait for a pass that may have been missed."""


def memory(folder):
    catalogue_folder, cows = folder / "herd", _cows()
    shutil.rmtree(catalogue_folder, ignore_errors=True)
    with piebald.Catalogue(catalogue_folder) as catalogue:
        for name, path in cows:
            piebald.enrol(catalogue, path, name=name, study=False)
    megabytes, taken = [], []

    def passes():
        with piebald.Catalogue(catalogue_folder, read_only=True) as catalogue:
            return catalogue.value("SELECT count(DISTINCT encounter_id) FROM arrival JOIN sighting ON id = sighting_id")

    def answer(request):
        request.begin(Content_Type="video/mp2t")
        for minute in _send(request.wfile, cows):
            due, wanted = (
                time.monotonic() + _PATIENCE,
                min((minute + 1) // _MINUTES_APART, taken[-1] + 1 if taken else 0),
            )
            while passes() < wanted and time.monotonic() < due:
                request.wfile.write(_NULL_PACKET)
                time.sleep(0.2)
            taken.append(passes())
            megabytes.append(watcher.memory_info().rss / 1e6)
            print(f"minute {minute + 1}: {taken[-1]} passes, {megabytes[-1]:.0f} MB", file=sys.stderr)

    with http_server(answer) as (host, requests):
        watcher = psutil.Popen([*COMMAND, "watch", catalogue_folder, f"http://{host}/"], stderr=subprocess.DEVNULL)
        try:
            while len(megabytes) < _MINUTES:
                assert watcher.poll() is None and len(requests) <= 1
                time.sleep(0.1)
            seconds = sum(watcher.cpu_times()[:2])
        finally:
            watcher.terminate()
            watcher.wait()
    with piebald.Catalogue(catalogue_folder, read_only=True) as catalogue:
        stored = arrivals.bytes_used(catalogue)
    early = statistics.median(megabytes[9:12])
    yield {
        "passes": passes(),
        "MB at ten minutes": round(early),
        "MB at the hour": round(megabytes[-1]),
        "growth": megabytes[-1] / early - 1,
        "greatest growth": max(megabytes[10:]) / early - 1,
        "processor seconds": round(seconds),
        "kB a pass": round(stored / passes() / 1e3),
    }


def _cows():
    """One photo of each of the first cows that fills a long, narrow picture."""
    found = {}
    for row in rows_of(PHOTOS / "cows" / "database.csv"):
        with Image.open(path := PHOTOS / "cows" / row["path"]) as photo:
            if max(photo.size) >= 1.9 * min(photo.size):
                found.setdefault(row["identity"], path)
    return list(found.items())[:_COWS]


def _send(file, cows):
    """Yields after each minute. Only the walks are encoded anew: the empty lane is one second, sent again and again."""
    grain = np.random.default_rng(0).integers(70, 140, (45, 80, 1), np.uint8).repeat(3, axis=2)
    floor = Image.fromarray(grain).resize(_SIZE, Image.Resampling.BICUBIC)
    with av.open(file, "w", "mpegts") as sent:
        stream, empty, number = sent.add_mux_stream("h264", _RATE, width=1280, height=720), _packets([floor] * _RATE), 0
        for minute in range(_MINUTES):
            turn, is_between = divmod(minute, _MINUTES_APART)
            walk = (
                empty * _WALK_SECONDS if is_between else _packets(_walk(floor, cows[turn % len(cows)][1], 120 + minute))
            )
            for data in (*empty * 10, *walk, *empty * (50 - _WALK_SECONDS)):
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, _RATE), number, number
                sent.mux(packet)
                number += 1
            yield minute


def _walk(floor, path, top):
    cow = Image.open(path).convert("RGB")
    cow = cow.rotate(90 * (cow.height > cow.width), expand=True)
    cow = cow.resize((520, 520 * cow.height // cow.width))
    for left in np.linspace(-cow.width, floor.width, _WALK_SECONDS * _RATE):
        (picture := floor.copy()).paste(cow, (round(left), top))
        yield picture


def _packets(pictures):
    with av.open(clip := io.BytesIO(), "w", "mpegts") as container:
        encode(container, pictures, _RATE)
    clip.seek(0)
    with av.open(clip) as container:
        return [bytes(each) for each in container.demux(video=0) if each.size]
