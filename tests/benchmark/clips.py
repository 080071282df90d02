"""Passes in a made-up lane with real cows, and in real clips."""

import csv
import subprocess
import sys
import time
from collections import Counter, defaultdict
from itertools import islice

import av
import numpy as np
from PIL import Image, ImageDraw

import piebald
from piebald.photos import video
from piebald.photos.box import Box
from piebald.photos.entry import Entry, by_pass
from piebald.workflows import walks
from piebald.workflows.loading import load_clip
from tests.benchmark.common import PHOTOS, RESULTS, enrolled, rows_of
from tests.photo_sets import SHARED

_ENTERS_AT_PX, _MIDDLE_PX, _PX_A_MS, _HALT_MS, _COW_PX = 260, 640, 0.21, 5000, 520
"""The made-up lane's, to work out who was where."""
_OVERLAPS_FROM = 0.3


def lane(folder):
    """Day two, against a catalogue enrolled from photos, and one enrolled from day one's clip."""
    first, second = _lane_clip("database"), _lane_clip("answers")
    with piebald.Catalogue(folder / "walk") as catalogue:
        walkers = walks.find_walkers(catalogue, first)
        seen = [[(f.entry.frame_ms, f.entry.box) for f in frames] for each in walkers for frames in each.passes]
        tags = [_who(first, [(f.entry.frame_ms, f.entry.box) for f in each.passes[0]]) for each in walkers]
        walks.enrol_walk(catalogue, walkers, [tag if tags.index(tag) == n else "" for n, tag in enumerate(tags)])
        yield {"clip": "day one", **_found(first, seen), "enrolled cows named rightly": "", "wrongly known": ""}
        herd = {row["identity"] for row in rows_of(first.with_suffix(".csv"))}
        yield {"clip": "day two, from day one's clip", **_named(catalogue, second, herd)}
    with enrolled("cows") as catalogue:
        herd = {row["identity"] for row in rows_of(PHOTOS / "cows" / "database.csv")}
        yield {"clip": "day two, from photos", **_named(catalogue, second, herd)}


def stills(folder):
    """`identify --detect` on frames of day two, for each cow that is three quarters in view."""
    clip, outcomes = _lane_clip("answers"), Counter()
    with enrolled("cows") as catalogue:
        for ms in range(6000, 90_000, 2300):
            (frame := video.frame_at(clip, ms)).save(path := folder / f"{ms}.jpg", quality=92)
            whole = Box(0, 0, *frame.size)
            boxes = [_inside(clip, ms, e.bbox or whole) for e in piebald.identify(catalogue, path, detect=True)]
            for name, in_view in _inside(clip, ms, whole).items():
                if in_view > 0.75:
                    own = [each for each in boxes if each[name] > _OVERLAPS_FROM / 2]
                    is_shared = any(sum(share > _OVERLAPS_FROM for share in each.values()) > 1 for each in own)
                    is_cut = len(own) > 1 and max(each[name] for each in own) < 0.8 * in_view
                    outcomes["shared" if is_shared else "cut" if is_cut else "alone" if own else "missed"] += 1
    yield {each: outcomes[each] for each in ("alone", "cut", "shared", "missed")}


def speed(folder):
    """`identify` on the first 40 s of day two, filmed anew so that nothing of it is cached; and on its empty lane."""
    frames = list(islice(video.frames(_lane_clip("answers")), 600))
    noise, floor = np.random.default_rng(), frames[0].pixels()
    grains = [(floor + noise.normal(0, 2, (*floor.shape[:2], 1))).clip(0, 255).astype(np.uint8) for _ in range(7)]
    films = {"busy": (each.pixels() for each in frames), "empty": (grains[n % 7] for n in range(900))}
    with enrolled("cows") as catalogue:
        piebald.identify(catalogue, PHOTOS / "cows" / rows_of(PHOTOS / "cows" / "queries.csv")[0]["path"])
        for name, pictures in films.items():
            seconds = _film(folder / f"{name}.mp4", pictures)
            wall, cpu = time.perf_counter(), time.process_time()
            results = piebald.identify(catalogue, folder / f"{name}.mp4")
            yield {
                "lane": name,
                "passes": len({each.pass_number for each in results} - {None}),
                "time against its length": (time.perf_counter() - wall) / seconds,
                "CPU time against its length": (time.process_time() - cpu) / seconds,
            }


def real(folder):
    """Also writes each clip's kept frames, with their boxes, to look at."""
    for path in sorted((PHOTOS / "clips").glob("*.m[po][4v]")):
        frames = load_clip(Entry(path, path.name, identity="main"), None, piebald.Progress())
        passes = [[frames[place].entry for place in each] for each in by_pass(frames)]
        _contact_sheet(path, passes).save(folder / f"{path.stem}.png")
        main = next(each for each in passes if each[0].identity)
        (start, end), boxes = main[0].stretch.pass_ms, path.with_name(f"{path.stem}-boxes.csv")
        yield {
            "clip": path.name,
            "passes": len(passes),
            "main pass's frames": len(main),
            "its share of the clip": (end - start) / video.span_ms(path)[1],
            "its flanks": " ".join(sorted({each.side for each in main})).strip(),
            "against published boxes": _against(path, boxes, passes) if boxes.exists() else "",
        }


def _lane_clip(table):
    path = RESULTS / "lane-clips" / f"{table}.mp4"
    if not path.with_suffix(".csv").exists():
        tool = [sys.executable, SHARED / "tools" / "lane-clip"]
        subprocess.run([*tool, PHOTOS / "cows" / f"{table}.csv", path, "--animals", "40"], check=True)
    return path


def _who(clip, frames):
    """The cow that all these times and boxes are on, and on no other; "" if there is none."""
    names = {tuple(n for n, share in _inside(clip, *each).items() if share > _OVERLAPS_FROM) for each in frames}
    return min(names)[0] if len(names) == len(min(names)) == 1 else ""


def _inside(clip, ms, box):
    """The share of each cow's length that is in the box then."""
    rows = rows_of(clip.with_suffix(".csv"))
    halt = int(rows[len(rows) // 2]["first_ms"]) + (_MIDDLE_PX - _ENTERS_AT_PX) / _PX_A_MS

    def walked(ms):
        return _PX_A_MS * (ms - np.clip(ms - halt, 0, _HALT_MS))

    lefts = {row["identity"]: walked(ms) - walked(int(row["first_ms"])) for row in rows}
    return {name: (min(x + _COW_PX, box.x + box.width) - max(x, box.x)) / _COW_PX for name, x in lefts.items()}


def _found(clip, passes):
    found = {_who(clip, each) for each in passes} - {""}
    total = len(rows_of(clip.with_suffix(".csv")))
    return {"cows with a pass": f"{len(found)} of {total}", "extra passes": len(passes) - len(found)}


def _named(catalogue, clip, herd):
    results = defaultdict(list)
    for each in piebald.identify(catalogue, clip):
        results[each.pass_number].append(each)
    passes = [[(each.frame_ms, each.bbox) for each in rows] for rows in results.values()]
    answers = [(_who(clip, frames), rows[0]) for frames, rows in zip(passes, results.values(), strict=True)]
    present = herd & {row["identity"] for row in rows_of(clip.with_suffix(".csv"))}
    right = {name for name, said in answers if said.identity == name}
    wrong = sum(said.verdict == "known" and said.identity != name for name, said in answers)
    return _found(clip, passes) | {
        "enrolled cows named rightly": f"{len(right)} of {len(present)}",
        "wrongly known": f"{wrong} of {len(answers)}",
    }


def _film(path, pictures):
    with av.open(str(path), "w") as clip:
        clip.metadata["comment"] = str(time.time())
        stream = clip.add_stream("mpeg4", rate=15, width=1280, height=720, bit_rate=4_000_000)
        count = 0
        for pixels in pictures:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            count += 1
        clip.mux(stream.encode())
    return count / 15


def _against(path, table, passes):
    published = defaultdict(list)
    with open(table, newline="", encoding="utf-8-sig") as file:
        for name, *box, frame, _width, _height in csv.reader(file):
            published[video.time_of_frame(path, int(frame[5:10]) - 1)].append((name, Box(*map(float, box))))

    def fish(entry):
        overlap, name = max(
            ((entry.box.overlap(box), name) for name, box in published[entry.frame_ms]), default=(0, "")
        )
        return name if overlap >= _OVERLAPS_FROM else ""

    shown = [Counter(filter(None, map(fish, each))) for each in passes]
    found = {each.most_common(1)[0][0] for each in shown if each}
    everyone = {name for boxes in published.values() for name, _ in boxes}
    mixed, astray = sum(len(each) > 1 for each in shown), sum(not each for each in shown)
    return f"{len(found)} of {len(everyone)} found; {mixed} passes mix two; {astray} are on no published box"


def _contact_sheet(path, passes):
    sheet = Image.new("RGB", (240 * max(map(len, passes)), 160 * len(passes)))
    for down, entries in enumerate(passes):
        for across, entry in enumerate(entries):
            image = video.frame_at(path, entry.frame_ms)
            box = entry.box or Box(0, 0, *image.size)
            corners = box.x, box.y, box.x + box.width, box.y + box.height
            ImageDraw.Draw(image).rectangle(corners, outline="yellow", width=image.width // 120)
            image.thumbnail((240, 160))
            sheet.paste(image, (240 * across, 160 * down))
    return sheet
