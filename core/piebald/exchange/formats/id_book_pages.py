"""The ID book's pages: three animals to an A4 sheet, within margins that also fit US Letter. Lengths are in mm."""

import io
import logging
from collections.abc import Sequence

from fpdf import FPDF

from piebald.exchange.formats import pdf_fonts

_MARGIN, _TOP, _GAP = 14, 20, 4
_PER_PAGE, _ANIMAL_HEIGHT = 3, 86
_LINE, _MOST_LINES = 4.2, 4
_NAME_POINTS = (15, 12, 9, 7, 5)
_INK, _QUIET, _RULE = 0, 95, 190
_FAMILY = "dejavu"


class Book(FPDF):
    def __init__(self, title: str, texts: Sequence[str]) -> None:
        """`texts` is all that will be printed, so that fonts can be found for it."""
        super().__init__(format="A4")
        logging.getLogger("fontTools").setLevel(logging.ERROR)  # It remarks on every table that it passes over.
        self.cut_short: list[str] = []
        self.unprintable = pdf_fonts.lacking_in([title, *texts])
        self._animals = 0
        self.add_font(_FAMILY, "", pdf_fonts.REGULAR)
        self.add_font(_FAMILY, "B", pdf_fonts.BOLD)
        self._add_fallbacks([title, *texts])
        self._heading = self._printable(title)
        self.set_title(title)
        self.set_creator("Piebald")
        self.set_margins(_MARGIN, _TOP)
        self.set_auto_page_break(False)
        self.c_margin = 0
        self.alias_nb_pages("")  # Or a name that holds "{nb}" would become the number of pages.
        if not all(text.isascii() for text in texts):
            self.set_text_shaping(True)  # Arabic joins and runs leftwards; Indic scripts reorder.

    def header(self) -> None:
        self._pen(8, _QUIET)
        self.set_xy(_MARGIN, 11)
        self.cell(self.epw - 12, _LINE, self._lines(self._heading, self.epw - 12)[0])
        self.cell(12, _LINE, str(self.page_no()), align="R")

    def add_animal(self, name: str, facts: Sequence[str], pictures: Sequence[tuple[str, bytes | None]]) -> None:
        place, self._animals = self._animals % _PER_PAGE, self._animals + 1
        if place == 0:
            self.add_page()
        top = _TOP + place * _ANIMAL_HEIGHT
        self.set_draw_color(_RULE)
        self.line(_MARGIN, top - 2, _MARGIN + self.epw, top - 2)
        self.set_xy(_MARGIN, top)
        self.start_section(name)
        self._write_name(self._printable(name))
        self._pen(9, _INK)
        lines = self._lines(self._printable("  ·  ".join(facts)), self.epw) if facts else []
        if len(lines) > _MOST_LINES:
            self.cut_short.append(name)
            lines[_MOST_LINES - 1 :] = [f"{lines[_MOST_LINES - 1][:-2]}…"]
        for number, line in enumerate(lines):
            self.set_xy(_MARGIN, top + 8 + number * _LINE)
            self.cell(self.epw, _LINE, line)
        start, width = top + 9 + len(lines) * _LINE, (self.epw - _GAP) / 2
        for number, (caption, jpeg) in enumerate(pictures):
            self._draw(jpeg, caption, _MARGIN + number * (width + _GAP), start, width, top + _ANIMAL_HEIGHT - 8 - start)

    def _write_name(self, name: str) -> None:
        """Whole, however small that makes it."""
        for points in _NAME_POINTS:
            self._pen(points, _INK, "B")
            if len(lines := self._lines(name, self.epw)) * points <= _NAME_POINTS[0] + 3:
                break
        self.multi_cell(self.epw, 7.5 / len(lines), name, align="L")

    def _draw(self, jpeg: bytes | None, caption: str, x: float, y: float, width: float, height: float) -> None:
        self._pen(8, _QUIET)
        if jpeg:
            self.image(io.BytesIO(jpeg), x, y, width, height, keep_aspect_ratio=True)
            self.set_xy(x, y + height + 0.5)
        else:
            self.rect(x, y, width, height)
            self.set_xy(x, y + (height - _LINE) / 2)
        self.cell(width, _LINE, caption, align="C")

    def _pen(self, points: float, grey: int, style: str = "") -> None:
        self.set_font(_FAMILY, style, points)
        self.set_text_color(grey)

    def _lines(self, text: str, width: float) -> list[str]:
        lines = self.multi_cell(width, _LINE, text, align="L", dry_run=True, output="LINES")
        assert isinstance(lines, list)
        return lines

    def _printable(self, text: str) -> str:
        plain = "".join(" " if letter < " " or letter == "\x7f" else letter for letter in text)
        return "".join(f"[U+{ord(letter):04X}]" if letter in self.unprintable else letter for letter in plain)

    def _add_fallbacks(self, texts: Sequence[str]) -> None:
        families: list[str] = []
        for font, letters in pdf_fonts.fallbacks_for(texts):
            if letters & self.unprintable:
                try:
                    self.add_font(family := f"other{len(families)}", "", font)
                except Exception:  # Any installed file may be damaged, or of a kind that cannot be embedded.
                    logging.getLogger(__name__).info("The font %s cannot be used.", font, exc_info=True)
                    continue
                families.append(family)
                self.unprintable -= letters
            if not self.unprintable:
                break
        self.set_fallback_fonts(families, exact_match=False)
