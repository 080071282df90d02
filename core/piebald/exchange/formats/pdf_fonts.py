"""Fonts for a PDF: DejaVu, which comes with matplotlib, and whichever of this computer's have the letters it lacks."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_OWN = Path(matplotlib.get_data_path(), "fonts", "ttf")
REGULAR, BOLD = _OWN / "DejaVuSans.ttf", _OWN / "DejaVuSans-Bold.ttf"
_UNWANTED = ("lastresort", "color", "emoji")
"""The first has a box for every letter; the others hold pictures."""
_FANCY = ("bold", "italic", "oblique", "light", "thin", "black", "serif", "mono")


def letters_in(font: Path) -> set[str]:
    try:
        face = FT2Font(str(font))
        return set(map(chr, face.get_charmap())) if face.scalable else set()
    except (OSError, RuntimeError, ValueError):
        return set()


def fallbacks_for(texts: Iterable[str]) -> Iterable[tuple[Path, set[str]]]:
    """This computer's fonts that have some of the letters that DejaVu lacks, plain ones first, each with its share."""
    if not (lacking := lacking_in(texts)):
        return []
    installed = [Path(each) for each in font_manager.findSystemFonts()]
    usable = [each for each in installed if not any(word in each.name.lower() for word in _UNWANTED)]
    ordered = sorted(usable, key=lambda each: (sum(word in each.name.lower() for word in _FANCY), each.name))
    return ((font, share) for font in ordered if (share := lacking & letters_in(font)))


def lacking_in(texts: Iterable[str]) -> set[str]:
    """The letters that DejaVu's regular or bold face does not have."""
    letters = {letter for text in texts for letter in text if not letter.isascii()}
    visible = {letter for letter in letters if unicodedata.category(letter) != "Cf"}
    return visible and visible - (letters_in(REGULAR) & letters_in(BOLD))
