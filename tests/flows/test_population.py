"""From a survey's confirmed sightings to an estimate and a figure for a paper, in the real window."""

import re

import piebald
from piebald_app.gui.dialogs.save_figure import SaveFigure
from piebald_app.gui.upkeep import Upkeep
from tests.study import simulating


def test_the_population_view_follows_the_filter_and_saves_a_figure(person, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "ask", lambda _self: None)  # It would describe every photo, which no estimate needs.
    with piebald.Catalogue(tmp_path / "tigers") as catalogue:
        simulating.enrol_tigers(catalogue, tmp_path / "in")
    person.open(tmp_path / "tigers")
    study = person.go("study")
    study.schedule.days.setValue(5)
    study.tabs.setCurrentIndex(study.tabs.count() - 1)
    person.settle()
    assert re.fullmatch(r"About \d+ tigers, \d+ to \d+", study.headline.text())
    assert [row[1] for row in study.table.rows if row[0] == "Abundance"] == ["M0", "Mt", "Mh"]
    person.look("population")

    study.quantity.setCurrentIndex(2)
    person.settle()
    low, high = map(float, re.fullmatch(r"About .* per 100 km², (.*) to (.*)", study.headline.text()).groups())
    assert low < 22 < high
    person.look("density")
    person.click(study.save_picture)
    dialog = person.dialog(SaveFigure)
    dialog.kind.setCurrentIndex(dialog.kind.findData("svg"))
    dialog.millimetres.setValue(127)
    person.settle()
    assert not dialog.preview.pixmap().isNull()
    person.look("save-figure", dialog)
    person.click(dialog.go)
    person.choose(tmp_path / "density")
    person.settle()
    assert 'width="360pt"' in (tmp_path / "density.svg").read_text(encoding="utf-8")

    person.workspace.set_filter(piebald.Filter(site="Camera 3"))
    person.settle()
    assert (study.headline.text(), study.table.rows) == ("No estimate of density", [])
    assert study.summary.text().startswith("Too few recaptures") and not study.save_picture.isEnabled()
    person.look("no-estimate")
