"""Enrol a herd from one walk past the camera."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from piebald.catalogue import names, reading, seeds
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.history import Decision
from piebald.catalogue.records import KNOWN
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.exchange.doubts import warnings_about_clocks
from piebald.matching.terms import Query, Seed
from piebald.parallel import read_ahead
from piebald.photos.close_up import Picture
from piebald.photos.entry import Clip, Entry, Loaded, by_pass, overlap_in_time, with_file_times
from piebald.photos.finding import is_clip
from piebald.progress import Progress, Within
from piebald.wording import count
from piebald.workflows import naming
from piebald.workflows.enrolling import Enroller, Enrolment, study_seeds
from piebald.workflows.loading import load_clip

NO_TAG = "-"
"""In a list of tags: this one waits for review."""


@dataclass(frozen=True)
class Walker:
    """One animal, as far as Piebald can tell."""

    passes: tuple[tuple[Loaded, ...], ...]
    """The kept frames of each."""
    known_as: str = ""
    """Her name, if she seems to be in the catalogue already."""

    @property
    def frames(self) -> list[Loaded]:
        return [frame for each in self.passes for frame in each]

    @property
    def portraits(self) -> list[Loaded]:
        """One for each pass."""
        return [_middle(each) for each in self.passes]

    @property
    def moments(self) -> str:
        """When in the clip she is best seen, as in "0:12 and 1:05"."""
        seconds = [(each.entry.frame_ms or 0) // 1000 for each in self.portraits]
        return " and ".join(f"{each // 60}:{each % 60:02}" for each in seconds)

    def apart(self) -> list["Walker"]:
        """For when her passes are not one animal after all."""
        return [Walker((each,)) for each in self.passes]


def find_walkers(
    catalogue: Catalogue, clip: Path | Entry, *, device: str | None = None, progress: Progress | None = None
) -> list[Walker]:
    """The animals of a clip, in walking order, with the passes of each together. Changes nothing."""
    progress = progress or Progress()
    entry = clip if isinstance(clip, Entry) else Entry(Path(clip), str(clip))
    if not is_clip(entry.path):
        raise PiebaldError(f"{entry.given} is not a clip.")
    engine = engine_for(catalogue, device, progress)
    try:
        frames = load_clip(replace(entry, identity=""), device, progress)
    except UnreadablePhoto as error:
        raise PiebaldError(f"{entry.given} cannot be used: {error}.") from error
    passes = [tuple(frames[place] for place in each) for each in by_pass(frames)]
    known = _known_names(engine, passes, progress)
    groups = [[place] for place in range(len(passes))]
    namesakes = [(a, b) for a, b in combinations(range(len(passes)), 2) if known[a] and known[a] == known[b]]
    for first, second in [*namesakes, *_alike(engine, passes, progress)]:
        ours, theirs = (next(group for group in groups if each in group) for each in (first, second))
        are_two = any(_in_view_together(passes[a], passes[b]) for a in ours for b in theirs)
        if ours is not theirs and not are_two and len({known[each] for each in ours + theirs} - {""}) < 2:
            groups.remove(theirs)
            ours += theirs
    walkers = [Walker(tuple(passes[p] for p in sorted(group)), max(known[p] for p in group)) for group in groups]
    offered = [each.known_as for each in walkers]
    return in_walking_order([each if offered.count(each.known_as) == 1 else Walker(each.passes) for each in walkers])


def in_walking_order(walkers: Sequence[Walker]) -> list[Walker]:
    return sorted(walkers, key=lambda each: each.frames[0].pass_number or 0)


def at_file_time(walkers: Sequence[Walker]) -> list[Walker]:
    """For a clip that holds no date: it is taken to end when its file was written."""
    path = walkers[0].frames[0].entry.path
    clip = Clip.of(with_file_times([Entry(path, str(path))])[0])

    def dated(frame: Loaded) -> Loaded:
        return replace(frame, entry=frame.entry.at(clip.at(frame.entry.frame_ms or 0).time))

    return [replace(each, passes=tuple(tuple(map(dated, frames)) for frames in each.passes)) for each in walkers]


def tags_in(text: str) -> list[str]:
    """One to a line, as a spreadsheet's column is copied; or all in one line, parted by tabs, commas or semicolons."""
    text = text.rstrip()
    parts = text.splitlines() if len(text.splitlines()) > 1 else re.split(r"[\t,;]", text)
    return ["" if (tag := part.split("\t")[0].strip()) == NO_TAG else tag for part in parts]


def enrol_walk(
    catalogue: Catalogue,
    walkers: Sequence[Walker],
    tags: Sequence[str],
    *,
    copy: bool | None = None,
    study: bool = True,
    device: str | None = None,
    progress: Progress | None = None,
) -> Enrolment:
    """A tag for each walker; one whose tag is empty waits for review. One undo step."""
    progress = progress or Progress()
    check_tags(catalogue, walkers, tags)
    decision = Decision(catalogue, "enrol", f"Enrolled animals from {walkers[0].frames[0].entry.path.name}")
    resolved = naming.resolve(
        catalogue, [w.frames[0].entry.named(t.strip()) for w, t in zip(walkers, tags, strict=True)]
    )
    resolved.record_in(decision)
    for remark in resolved.remarks:
        progress.notice(remark)
    enroller = Enroller(decision, progress, copy)
    with decision.running():
        for walker, said in progress.track("Enrolling", zip(walkers, resolved.entries, strict=True), len(walkers)):
            enroller.add([replace(each, entry=each.entry.named(said.identity, said.doubt)) for each in walker.frames])
    for warning in warnings_about_clocks(enroller.entries):
        progress.notice(warning)
    if study:
        study_seeds(catalogue, device=device, progress=progress)
    return enroller.report


def check_tags(catalogue: Catalogue, walkers: Sequence[Walker], tags: Sequence[str]) -> None:
    """Raises PiebaldError if they cannot be these walkers' tags."""
    if len(tags) != len(walkers) or not walkers:
        raise PiebaldError(
            f"{count(len(walkers), 'animal')} walked past, at {', '.join(each.moments for each in walkers)}, "
            f"but {count(len(tags), 'tag is', 'tags are')} given. Give {NO_TAG} for one that you do not know."
        )
    tagged: dict[str, list[Walker]] = {}
    for walker, tag in zip(walkers, tags, strict=True):
        if tag.strip():
            match = names.find(catalogue, name := clean_name(tag))
            namesakes = tagged.setdefault(match.name if match else name, [])
            for other in namesakes:
                if any(_in_view_together(a, b) for a in walker.passes for b in other.passes):
                    raise PiebaldError(
                        f"The animals at {other.moments} and {walker.moments} were in view at the same time, "
                        f"so they cannot both be {name}."
                    )
            namesakes.append(walker)


def _known_names(engine: Engine, passes: Sequence[Sequence[Loaded]], progress: Progress) -> list[str]:
    if not seeds.has_any(engine.catalogue):
        return [""] * len(passes)
    matcher = engine.learn(progress)

    def name_of(frames: Sequence[Loaded]) -> str:
        answer = matcher.identify_together([_query(engine, each) for each in frames])[0]
        is_sure = answer.verdict == KNOWN and answer.confidence >= matcher.threshold()
        return reading.individual(engine.catalogue, answer.matches[0].individual).name if is_sure else ""

    return list(progress.track("Looking for animals already enrolled", read_ahead(name_of, passes), len(passes)))


def _alike(engine: Engine, passes: Sequence[Sequence[Loaded]], progress: Progress) -> list[tuple[int, int]]:
    """Pairs of passes, by place, that are each surely the other when all the rest are taken for a catalogue."""
    from piebald.matching.matcher import Matcher

    if len(passes) < 2:
        return []
    queries = [_query(engine, _middle(each)) for each in passes]
    matcher = Matcher(engine.describer, [Seed(n, each.key, n, n, each.side) for n, each in enumerate(queries, 1)])
    matcher.sync(Within(progress), settle=True)

    def twin_of(place: int, *but: int) -> int | None:
        beside = (n for n, each in enumerate(passes) if _in_view_together(each, passes[place]))
        barred = {n + 1 for n in (place, *but, *beside)}
        answer = matcher.identify(replace(queries[place], ruled_out=frozenset(barred)))
        return answer.matches[0].individual - 1 if answer.verdict == KNOWN else None

    places = range(len(passes))
    twins = list(progress.track("Looking for animals that came twice", read_ahead(twin_of, places), len(passes)))
    chosen = [(place, twin) for place, twin in enumerate(twins) if twin is not None and twins[twin] is not None]
    # Of three passes of one animal, two choose each other, and the third is surely both of them.
    return [(place, twin) for place, twin in chosen if twins[twin] == place or twins[twin] == twin_of(place, twin)]


def _query(engine: Engine, frame: Loaded) -> Query:
    return Query(engine.describer.lend(Picture.of(frame)), frame.entry.side, frame.entry.species)


def _middle(frames: Sequence[Loaded]) -> Loaded:
    return frames[len(frames) // 2]


def _in_view_together(first: Sequence[Loaded], second: Sequence[Loaded]) -> bool:
    return overlap_in_time(first[0].entry, second[0].entry)
