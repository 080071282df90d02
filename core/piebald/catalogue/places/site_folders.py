"""The folders of photos that have no site. One level of them may name the sites, which only a person can say."""

from collections import defaultdict
from pathlib import PureWindowsPath

from piebald.catalogue.storage.store import Catalogue

Level = dict[str, list[int]]
"""Each folder's name, with the ids of the photos under it."""


def levels(catalogue: Catalogue) -> list[Level]:
    """From the last folder that they all share, down. Copies in the catalogue have lost their folders."""
    folders = defaultdict(list)
    for photo_id, path in catalogue.rows("SELECT id, path FROM photo WHERE site_id IS NULL AND location = ''"):
        folders[path[: max(path.rfind("/"), path.rfind("\\"), 0)]].append(photo_id)
    own = PureWindowsPath(catalogue.folder / "photos")  # It reads both slashes.
    by_depth: defaultdict[int, Level] = defaultdict(dict)
    for folder, photo_ids in folders.items():
        path = PureWindowsPath(folder)
        for depth, name in enumerate(() if path.is_relative_to(own) else path.parts[1:]):
            by_depth[depth].setdefault(name, []).extend(photo_ids)
    found = [by_depth[depth] for depth in sorted(by_depth)]
    first_fork = next((depth for depth, level in enumerate(found) if len(level) > 1), len(found) - 1)
    return found[max(first_fork - 1, 0) :]
