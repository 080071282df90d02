import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RUN = runpy.run_path(str(ROOT / "packaging" / "run.py"))


@pytest.mark.parametrize(
    ("system", "card", "build"),
    [
        ("Linux", None, "cpu"),
        ("Linux", 8.6, None),
        ("Linux", 7.5, None),
        ("Linux", 6.1, "cu126"),
        ("Linux", 3.5, "cpu"),
        ("Windows", None, None),
        ("Windows", 3.5, None),
        ("Windows", 8.6, "cu130"),
        ("Windows", 6.1, "cu126"),
        ("Windows", 12.0, "cu130"),
        ("Darwin", None, None),
    ],
)
def test_the_torch_build_suits_the_computer(system, card, build):
    assert RUN["best_torch_index"](system, card) == (build and f"https://download.pytorch.org/whl/{build}")


def test_only_an_intel_mac_is_refused():
    assert "Intel Mac" in RUN["refusal"]("Darwin", "x86_64", (3, 11))
    assert RUN["refusal"]("Darwin", "arm64", (3, 11)) == RUN["refusal"]("Linux", "x86_64", (3, 14)) == ""


@pytest.mark.parametrize("python", [(3, 10), (3, 15)])
def test_a_python_without_wheels_is_refused(python):
    assert f"needs Python 3.11 to 3.14, and this is 3.{python[1]}" in RUN["refusal"]("Linux", "x86_64", python)


def test_pypi_stands_in_for_an_index_that_cannot_be_reached(monkeypatch, tmp_path, capsys):
    script, commands = RUN["install"].__globals__, []
    monkeypatch.setitem(script, "ENVIRONMENT", tmp_path)
    monkeypatch.setitem(script, "best_torch_index", lambda *_: "https://index.invalid")
    monkeypatch.setitem(script, "succeeds", lambda *words, **_: commands.append(words) or "--index-url" not in words)
    monkeypatch.setattr(script["venv"], "create", lambda *_, **__: None)
    RUN["install"]("", None)
    assert ["--editable" in each for each in commands] == [False, True]
    assert "comes from PyPI" in capsys.readouterr().err


def test_the_wheel_holds_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(each.parent.relative_to(ROOT).parts[1:]) for each in ROOT.glob("*/piebald*/**/__init__.py")}
    assert found == {each for each in listed if not each.startswith(("piebald_app.manual", "piebald_app.resources"))}
