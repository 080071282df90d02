"""What every export format shares."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.fields import Field, is_about_places
from piebald.catalogue.files import pictures
from piebald.catalogue.places.sites import Site, sites_of
from piebald.catalogue.records import CONFIRMED, PENDING, UNUSABLE, Photo, Sighting
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.files import copy_atomically, write_atomically
from piebald.photos.crop import encode_jpeg
from piebald.photos.entry import whole_picture
from piebald.progress import Progress
from piebald.study.company import USUAL_MINUTES
from piebald.study.schedule import Schedule
from piebald.wording import count, natural_order


class UniqueNames:
    """Names made safe for a format can collide, and two animals must never become one."""

    def __init__(self, make_safe: Callable[[str], str]) -> None:
        self._make_safe = make_safe
        self._given: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._last_number: dict[str, int] = {}

    def of(self, owner: Hashable, text: str, suffix: str = "") -> str:
        if owner not in self._given:
            stem = self._make_safe(text)
            name = stem + suffix
            plain = name.casefold()
            while name.casefold() in self._taken:
                number = self._last_number[plain] = self._last_number.get(plain, 1) + 1
                name = f"{stem}_{number}{suffix}"
            self._given[owner] = name
            self._taken.add(name.casefold())
        return self._given[owner]


@dataclass(frozen=True)
class Export:
    catalogue: Catalogue
    out: Path
    locations: bool = True
    occasion_days: int = 1
    progress: Progress = field(default_factory=Progress)
    submitter: str = ""
    """The person's user name in Wildbook."""
    excel: bool = False
    """Start a CSV with a byte-order mark, without which Excel garbles accents."""
    destination: Path | None = None
    filter: Filter = EVERYTHING
    fields: Sequence[str] | None = None
    """Of each animal, to print in an ID book; None for all that have a value."""
    start: date | None = None
    """The first day of a capture history's first occasion."""
    group_by: str = ""
    """The field that divides MARK's animals into groups."""
    sessions: str = "one"
    """How secr's sessions are divided: one, year or season."""
    together_minutes: int = USUAL_MINUTES
    """In the study report, how close in time two animals at one site must be to count as together."""
    start_hour: int = 0
    occasions: str = "days"
    season_starts: tuple[tuple[int, int], ...] = ()

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.occasion_days, self.start, self.start_hour, self.occasions, self.season_starts)

    @property
    def final(self) -> Path:
        """Where `out` ends up, for messages. Writers write to `out`, which is aside, and to files beside it."""
        return self.destination or self.out

    def title(self, otherwise: str) -> str:
        """The catalogue's name is often a place's. Its folder's may also hold bytes that are no text."""
        return self.catalogue.name.encode(errors="replace").decode() if self.locations else otherwise

    def confirmed(self) -> list[Sighting]:
        """What goes out. The person is told of all that does not, and of names that somebody disputes."""
        confirmed = reading.sightings(self.catalogue, filters.sighting_ids(self.catalogue, self.filter, CONFIRMED))
        if self.filter:
            self._account_for_filter(confirmed)
        for status, why in ((PENDING, "they still wait for review"), (UNUSABLE, "they are marked unusable")):
            if number := filters.count(self.catalogue, self.filter, status):
                self.progress.notice(f"Left out because {why}: {count(number, 'photo')}.")
        in_doubt = reading.disputed_sightings(self.catalogue)
        if doubted := [each for each in confirmed if each.id in in_doubt]:
            names = ", ".join(sorted({each.name or "" for each in doubted}, key=natural_order)[:10])
            self.progress.notice(
                f"Included, although the name is disputed: {count(len(doubted), 'photo')} ({names}). "
                "Settle that on the Audit screen, or with `piebald conflicts`."
            )
        return confirmed

    def _account_for_filter(self, passed: Sequence[Sighting]) -> None:
        catalogue, wanted = self.catalogue, self.filter
        for line in sites_of(catalogue).names.account(wanted.pairs["site"]) if "site" in wanted.pairs else ():
            self.progress.notice(line)
        if not passed:
            raise PiebaldError(f"No confirmed photo passes the filter ({wanted}), so nothing was exported.")
        photos = reading.count_with_status(catalogue, CONFIRMED) - len(passed)
        animals = filters.animals_seen(catalogue) - len({each.individual_id for each in passed})
        undated = filters.count_undated(catalogue, wanted, CONFIRMED)
        self.progress.notice(
            f"Left out by the filter ({wanted}): {count(photos, 'confirmed photo')}"
            + (f", {undated:,} of them only for lack of a date" if undated else "")
            + (f", and so {count(animals, 'animal')} altogether." if animals else ".")
        )

    def shareable(self, wanted: Sequence[Field]) -> list[Field]:
        """Without locations, less those that are about places, of which the person is told."""
        withheld = [each for each in wanted if not self.locations and is_about_places(each)]
        if withheld:
            self.progress.notice(f"Left out with the locations: {', '.join(each.name for each in withheld)}.")
        return [each for each in wanted if each not in withheld]

    def tell_of_plain_metres(self, sites: Iterable[Site | None]) -> None:
        """For a format that takes only degrees."""
        if self.locations and (names := sorted({e.name for e in sites if e and e.grid and not e.position})):
            some = ", ".join(names[:8] + ["…"] * (len(names) > 8))
            self.progress.notice(
                f"No latitude and longitude go out for {count(len(names), 'site')} ({some}), given in metres with no "
                "UTM zone. Import the table of sites again with a column “zone”, such as 36N."
            )

    def tracked(self, sightings: Sequence[Sighting]) -> Iterator[Sighting]:
        return self.progress.track("Exporting", sightings, len(sightings))

    def require_empty_folder(self) -> None:
        if self.out.is_file() or (self.out.is_dir() and any(self.out.iterdir())):
            raise PiebaldError(f"{self.out} already has something in it; choose a new or empty folder.")

    def write_animal(self, sighting: Sighting, folder: Path, names: UniqueNames) -> Path:
        """The original if it shows this animal alone, else the crop."""
        whole = None if sighting.box else self.write_photo(sighting.photo, folder, names)
        if whole:
            return whole
        target = folder / names.of(sighting.crop_key, _stem(sighting.photo), ".jpg")
        write_atomically(target, pictures.read_crop(self.catalogue, sighting.crop_key).jpeg)
        return target

    def write_photo(self, photo: Photo, folder: Path, names: UniqueNames) -> Path | None:
        """None if the original is away. Without locations it is encoded anew, which leaves its GPS position behind."""
        original = pictures.original(self.catalogue, photo)
        if original is None:
            self.progress.notice(f"{photo.path} is away or replaced, so the catalogue's own crop goes in its place.")
            return None
        as_it_is = self.locations and photo.frame_ms is None
        target = folder / names.of(photo.id, _stem(photo), original.suffix if as_it_is else ".jpg")
        if as_it_is:
            copy_atomically(original, target)
        else:
            write_atomically(
                target, encode_jpeg(whole_picture(original, photo.frame_ms, max(photo.width, photo.height)))
            )
        return target


def _stem(photo: Photo) -> str:
    return Path(photo.path.replace("\\", "/")).stem
