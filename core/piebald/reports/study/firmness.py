"""How firm the count is: the range that the doubts leave open, and each doubt."""

from piebald.reports.study.drawing import Drawing, Look, Mark
from piebald.reports.study.view import Sheet, View, mark_of
from piebald.study.firmness import firmness
from piebald.study.survey import Survey
from piebald.wording import count, percent


class FirmnessView(View):
    title = "How firm is the count?"

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.firmness = firm = firmness(survey)
        self.has_chart = bool(firm.counted)
        single = {"Left side only": firm.left_only, "Right side only": firm.right_only, "Seen once": firm.seen_once}
        self._single = [(animal, doubt) for doubt, animals in single.items() for animal in animals]
        rows = [
            (self.name(each.animal), "May be two animals", "", percent(each.chance))
            if each.other is None
            else (self.name(each.animal), "May be a duplicate", self.name(each.other), percent(each.chance))
            for each in firm.doubts
        ]
        rows += [(self.name(animal), doubt, "", "") for animal, doubt in self._single]
        self.sheet = Sheet(("Animal", "Doubt", "May be", "Chance"), rows, self._row_mark)
        lumps = [each.animal for each in firm.doubts if each.other is None]
        twins = [animal for each in firm.doubts if each.other is not None for animal in (each.animal, each.other)]
        twins += firm.left_only + firm.right_only
        self._bars = [
            ("As named", firm.counted, list(survey.animals), "counted"),
            ("At most, if names\nhide second animals", firm.high, lumps, "that may be two"),
            ("At least, if some have\ntwo names, or two flanks", firm.low, twins, "that may be counted twice"),
            ("If each one seen once\nwere a missed match", min(firm.fewest, firm.low), firm.seen_once, "seen once"),
        ]
        self.headline = f"{firm.low:,} to {firm.high:,} animals" if firm.low < firm.high else count(firm.low, "animal")
        self.summary = self._summary()
        self.caption = (
            "The number of individuals as named, with the 95% range that doubtful links leave open, and the fewest "
            "that there would be if every individual seen in one encounter were a missed match."
        )

    def height_at(self, width: float) -> int:
        return 280

    def table(self) -> tuple[list[str], list[list[object]]]:
        counts: list[list[object]] = [["", " ".join(text.split()), "", "", number] for text, number, *_ in self._bars]
        return [*self.sheet.headings, "Count"], counts + [[*row, None] for row in self.sheet.rows]

    def draw(self, look: Look) -> Drawing:
        from matplotlib.ticker import MaxNLocator

        drawing, counted, most = Drawing(look), self.firmness.counted, self.firmness.high
        texts, numbers, *_ = zip(*self._bars, strict=True)
        labels = drawing.width_of([line for each in texts for line in each.splitlines()])
        axes = drawing.axes(labels + 18, 34, 44, max(46, look.height - 330))
        rows, sure = range(len(texts)), [min(each, counted) for each in numbers]
        axes.barh(rows, sure, 0.6, color=look.accent, label="Animals")
        doubted = [abs(counted - each) for each in numbers]
        axes.barh(rows, doubted, 0.6, sure, color=look.caution, alpha=0.45, hatch="//", label="In doubt")
        for row, number in enumerate(numbers):
            axes.text(most * 1.015, row, f"{number:,}", va="center", fontweight="bold", **drawing.words)
        axes.set(xlim=(0, most), ylim=(len(texts) - 0.5, -0.5))
        axes.set_yticks(rows, texts, **drawing.words)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        drawing.legend(axes)
        drawing.offer(axes, [(0, row) for row in rows], self._bar_mark, 20, [(most, row) for row in rows])
        return drawing

    def _summary(self) -> str:
        firm = self.firmness
        lumps = sum(each.other is None for each in firm.doubts)
        twins, once = len(firm.doubts) - lumps, len(firm.seen_once)
        left, right = len(firm.left_only), len(firm.right_only)
        facts = {
            f"{count(firm.counted, 'animal')} as named.": True,
            f"{count(lumps, 'name')} may cover two animals.": lumps,
            f"{count(twins, 'pair')} of names may be one.": twins,
            f"{once:,} seen once.": once,
            f"{left:,} known from the left only and {right:,} from the right only.": left or right,
            "No one name is in much doubt, but small doubts add up.": firm.low < firm.high
            and not (firm.doubts or (left and right)),
            "Some photos have not been compared with each other, so the range may be too narrow.": not firm.is_checked,
            "Sightings that still wait may add more.": self.survey.waiting,
        }
        return " ".join(fact for fact, holds in facts.items() if holds)

    def _bar_mark(self, row: int) -> Mark:
        animals, about = list(dict.fromkeys(self._bars[row][2])), self._bars[row][3]
        return mark_of(
            f"{count(len(animals), 'animal')} {about}", (e for a in animals for e in self.survey.by_animal[a])
        )

    def _row_mark(self, row: int) -> Mark:
        if row < len(self.firmness.doubts):
            doubt = self.firmness.doubts[row]
            other = "two animals" if doubt.other is None else self.name(doubt.other)
            return Mark(f"{self.name(doubt.animal)} may be {other}", lambda: doubt.photos, is_pair=True)
        animal, kind = self._single[row - len(self.firmness.doubts)]
        return mark_of(f"{self.name(animal)}: {kind.lower()}", self.survey.by_animal[animal])
