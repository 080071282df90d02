"""How firm the count is: the range that the doubts leave open, and each doubt."""

from piebald.catalogue.findings import strength
from piebald.reports.study.drawing import Drawing, Look, Mark
from piebald.reports.study.view import Sheet, View, mark_of
from piebald.study.firmness import firmness
from piebald.study.survey import Survey
from piebald.wording import count


class FirmnessView(View):
    title = "How firm is the count?"

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.firmness = firm = firmness(survey)
        self.has_chart = bool(firm.counted)
        pairs = [(each.individual_id, each.other_individual_id) for each in survey.duplicates]
        doubts = {"Left side only": firm.left_only, "Right side only": firm.right_only, "Seen once": firm.seen_once}
        self._single = [(animal, doubt) for doubt, animals in doubts.items() for animal in animals]
        rows = [
            (self.name(one), "Likely duplicate", self.name(other), f"{strength(finding.confidence)} evidence")
            for (one, other), finding in zip(pairs, survey.duplicates, strict=True)
        ]
        rows += [(self.name(animal), doubt, "", "") for animal, doubt in self._single]
        self.sheet = Sheet(("Animal", "Doubt", "May be", "How sure"), rows, self._row_mark)
        if_merged = (
            "If each likely duplicate\nis one animal" if survey.is_audited else "Duplicates not checked:\nrun the audit"
        )
        self._bars = [
            ("As named", firm.counted, list(survey.animals)),
            (if_merged, firm.without_duplicates, [a for each in pairs for a in each]),
            (
                "and if lefts and rights\npair up where they can",
                firm.with_flanks_paired,
                firm.left_only + firm.right_only,
            ),
            ("and if each one seen once\nis a missed match", firm.fewest, firm.seen_once),
        ]
        self.summary = self._summary()

    def paper(self) -> Look:
        return Look(height=280)

    def table(self) -> tuple[list[str], list[list[object]]]:
        counts: list[list[object]] = [["", " ".join(text.split()), "", "", number] for text, number, _ in self._bars]
        return [*self.sheet.headings, "Count"], counts + [[*row, None] for row in self.sheet.rows]

    def draw(self, look: Look) -> Drawing:
        from matplotlib.ticker import MaxNLocator

        drawing, counted = Drawing(look), self.firmness.counted
        axes = drawing.axes(190, 34, 50, max(46, look.height - 330))
        texts, numbers, _ = zip(*self._bars, strict=True)
        rows = range(len(texts))
        axes.barh(rows, numbers, 0.6, color=look.accent, label="Animals")
        doubted = [counted - each for each in numbers]
        axes.barh(rows, doubted, 0.6, numbers, color=look.caution, alpha=0.45, label="Names that would go")
        for row, number in enumerate(numbers):
            axes.text(counted * 1.015, row, f"{number:,}", va="center", fontweight="bold", **drawing.words)
        axes.set(xlim=(0, counted), ylim=(len(texts) - 0.5, -0.5))
        axes.set_yticks(rows, texts, **drawing.words)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        drawing.legend(axes)
        drawing.offer(axes, [(0, row) for row in rows], self._bar_mark, 20, [(counted, row) for row in rows])
        return drawing

    def _summary(self) -> str:
        firm, survey = self.firmness, self.survey
        least = firm.with_flanks_paired
        said = f"{least:,} to {firm.counted:,} animals" if least < firm.counted else count(firm.counted, "animal")
        if firm.fewest < least:
            said += f", or as few as {firm.fewest:,} if all those seen once are missed matches"
        said += (
            f". {len(firm.seen_once):,} seen once; {len(firm.left_only):,} known from the left only and "
            f"{len(firm.right_only):,} from the right only; "
        )
        said += (
            f"{count(len(survey.duplicates), 'likely duplicate')}."
            if survey.is_audited
            else ("duplicates are not known until the audit has been run.")
        )
        return said + " Sightings that still wait may add more." * bool(survey.waiting)

    def _bar_mark(self, row: int) -> Mark:
        animals = list(dict.fromkeys(self._bars[row][2]))
        about = ("counted", "with a likely duplicate", "known from one side only", "seen once")[row]
        return mark_of(
            f"{count(len(animals), 'animal')} {about}", (e for a in animals for e in self.survey.by_animal[a])
        )

    def _row_mark(self, row: int) -> Mark:
        if row < len(self.survey.duplicates):
            pair = self.survey.duplicates[row]
            title = f"{self.name(pair.individual_id)} may be {self.name(pair.other_individual_id)}"
            return Mark(title, lambda: (pair.sighting_id, pair.other_id), is_pair=True)
        animal, doubt = self._single[row - len(self.survey.duplicates)]
        return mark_of(f"{self.name(animal)}: {doubt.lower()}", self.survey.by_animal[animal])
