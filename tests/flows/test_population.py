"""The Population view in the real window."""

import piebald
from piebald.catalogue import findings
from tests.helpers import id_of, photos_of, tiny_photo, write_table

DAYS = {"Ann": "123", "Bo": "24", "Cy": "135", "Di": "25", "Ed": "34", "Fay": "1", "Gus": "4", "Hal": "5", "Ida": "2"}


def test_the_estimate_follows_the_filter_and_offers_the_question_that_narrows_it(no_models, person, tmp_path):
    seen = [(name, f"2025-03-0{day}", "tiger") for name in DAYS for day in DAYS[name]]
    rows = [(tiny_photo(tmp_path / "in" / f"{n}.jpg", n), *each) for n, each in enumerate(seen)]
    with piebald.Catalogue(tmp_path / "tigers") as catalogue:
        piebald.enrol(catalogue, write_table(tmp_path / "t.csv", "path identity date species", *rows), study=False)
        fay, gus = ((photos_of(catalogue, name)[0], id_of(catalogue, name)) for name in ("Fay", "Gus"))
        findings.save(catalogue, [findings.Finding(findings.DUPLICATE, 0.6, *fay, *gus)], 16, 16)
    person.open(tmp_path / "tigers")
    study = person.go("study")
    study.tabs.setCurrentIndex(study.tabs.count() - 1)
    person.until(lambda: study.answer.isVisible() and not study.fitter.is_working)
    person.settle()
    assert study.headline.text().startswith("About 10 tigers, 9 to ")
    assert "Allowing for doubtful matches" in study.summary.text() and "one animal?" in study.questions.text()
    person.look("population")

    person.workspace.set_filter(piebald.Filter(words="Ann"))
    person.until(lambda: study.headline.text() == "No estimate of abundance")
    assert study.summary.text().startswith("Too few recaptures") and not study.answer.isVisible()
    person.workspace.set_filter(piebald.Filter())
    person.until(study.answer.isVisible)
    asked = []
    study.wants_questions.connect(asked.extend)
    person.click(study.answer)
    assert [set(each) for each in asked] == [{fay[0], gus[0]}]
