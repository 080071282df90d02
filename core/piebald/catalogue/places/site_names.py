"""A site is known by all its names: its own in any case, those that it had, and those that people also use."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def folded(name: str) -> str:
    """A folder and a table seldom spell a place quite alike."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


class SiteNames:
    def __init__(self, sites: Iterable[tuple[str, str]]) -> None:
        """From each site's name, and its other names, one to a line."""
        self._own: dict[str, str] = {}
        self._other: defaultdict[str, list[str]] = defaultdict(list)
        for name, others in sites:
            self._own.setdefault(folded(name), name)
            for other in dict.fromkeys(map(folded, others.splitlines())):
                self._other[other].append(name)

    def add(self, name: str) -> str:
        """Returns the spelling that came first."""
        return self._own.setdefault(folded(name), name)

    def candidates(self, name: str) -> list[str]:
        """The sites that could be meant. One's own name comes before another's former one."""
        key = folded(name)
        return [self._own[key]] if key in self._own else self._other.get(key, [])

    def meant(self, name: str) -> str:
        """Empty if no site has this name, or two do."""
        found = self.candidates(name)
        return found[0] if len(found) == 1 else ""

    def doubt(self, name: str) -> str:
        found = self.candidates(name)
        return f"“{name}” could be the site {' or '.join(found)}" if len(found) > 1 else ""

    def account(self, names: Iterable[str]) -> list[str]:
        """A sentence for each of these that is taken for a site of another name, or could be either of two."""
        said = []
        for name in dict.fromkeys(names):
            if doubt := self.doubt(name):
                said.append(f"{doubt}, so it stays apart; merge it with the right one on the Sites screen.")
            elif (site := self.meant(name)) and site != name.strip():
                how = "spelt otherwise" if folded(site) == folded(name) else "by another or a former name"
                said.append(f"“{name}” is the site {site}, {how}.")
        return said
