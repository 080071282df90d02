import runpy
from pathlib import Path

import pytest

RUN = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "run.py"))


@pytest.mark.parametrize(
    ("system", "card", "build"),
    [
        ("Linux", None, "cpu"),
        ("Linux", 8.6, None),
        ("Windows", None, None),
        ("Windows", 6.1, "cu126"),
        ("Windows", 12.0, "cu130"),
        ("Darwin", None, None),
    ],
)
def test_the_torch_build_suits_the_computer(system, card, build):
    assert RUN["best_torch_index"](system, card) == (build and f"https://download.pytorch.org/whl/{build}")


def test_only_an_intel_mac_is_refused():
    assert "Intel Mac" in RUN["refusal"]("Darwin", "x86_64")
    assert RUN["refusal"]("Darwin", "arm64") == RUN["refusal"]("Linux", "x86_64") == ""


def test_pypi_stands_in_for_an_index_that_cannot_be_reached(monkeypatch, tmp_path, capsys):
    script, commands = RUN["install"].__globals__, []
    monkeypatch.setitem(script, "ENVIRONMENT", tmp_path)
    monkeypatch.setitem(script, "best_torch_index", lambda *_: "https://index.invalid")
    monkeypatch.setitem(script, "succeeds", lambda *words, **_: commands.append(words) or "--index-url" not in words)
    monkeypatch.setattr(script["venv"], "create", lambda *_, **__: None)
    RUN["install"]("", None)
    assert ["--editable" in each for each in commands] == [False, True]
    assert "comes from PyPI" in capsys.readouterr().err
