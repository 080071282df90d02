import pytest

from piebald.catalogue import findings
from piebald.reports.study.drawing import Look
from piebald.reports.study.population import PopulationView
from piebald.study.survey import survey_of
from piebald.workflows import review
from piebald.workflows.estimating import estimate
from tests.helpers import id_of, photos_of

DAYS = {"Ann": "123", "Bo": "24", "Cy": "135", "Di": "25", "Ed": "34", "Fay": "1", "Gus": "4", "Hal": "5", "Ida": "2"}


def test_a_likely_duplicate_lowers_the_estimate_and_is_the_question_to_ask(enrol_rows):
    catalogue = enrol_rows("identity date", *((name, f"2025-03-0{day}") for name in DAYS for day in DAYS[name]))
    (sure,) = estimate(catalogue).values()
    named = sure.answer.quoted.main
    assert (sure.doubt.estimate, sure.doubt.levers) == (named, [])

    fay, gus = ((photos_of(catalogue, name)[0], id_of(catalogue, name)) for name in ("Fay", "Gus"))
    findings.save(catalogue, [findings.Finding(findings.DUPLICATE, 0.6, *fay, *gus)], 16, 16)
    (doubted,) = estimate(catalogue).values()
    assert doubted.answer.quoted.main == named
    assert doubted.doubt.estimate.low < named.low and doubted.doubt.estimate.value < named.value
    (lever,) = doubted.doubt.levers
    view = PopulationView(survey_of(catalogue), doubted)
    assert view.question(lever).startswith(("Are Fay and Gus one animal?", "Are Gus and Fay one animal?"))
    assert "Allowing for doubtful matches" in view.summary and "refitted to 200" in view.method
    assert any(mark.title.startswith("With doubtful matches") for mark, _, _ in view.draw(Look()).marks())

    review.confirm(catalogue, [gus[0]], "Fay")
    (settled,) = estimate(catalogue).values()
    assert settled.answer.quoted.main.value == pytest.approx(lever.otherwise.value)
    assert "takes the identifications as correct" in PopulationView(survey_of(catalogue), settled).method
