import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

import piebald
from piebald.workflows import review
from piebald_app.cli import main
from tests.helpers import command, photos_of, rows_of, write_table

ROOT = Path(__file__).parents[2]


def test_the_public_contract(drawn, tmp_path):
    catalogue, out = tmp_path / "cat", tmp_path / "results.csv"
    assert command("--version").stdout.split() == ["piebald", piebald.__version__]
    assert command("enroll", catalogue, drawn / "known").stdout.strip() == "12 photos enrolled."
    table = write_table(tmp_path / "q.csv", "path", ["new/stranger.jpg"], ["new/gone.jpg"], ["new\\Bella.jpg"])
    run = command("identify", catalogue, table, "--root", drawn, "--out", out, "--device", "cpu")
    assert (run.returncode, run.stdout) == (0, "")
    assert "new/gone.jpg (row 3): there is no such file" in run.stderr
    rows = rows_of(out)
    assert [(row["path"], row["identity"], row["error"]) for row in rows] == [
        ("new/stranger.jpg", "new_individual", ""),
        ("new/gone.jpg", "", "there is no such file"),
        ("new\\Bella.jpg", "Bella", ""),
    ]
    assert list(rows[0])[:10] == [
        "path",
        "identity",
        "confidence",
        *(f"candidate_{n}" for n in range(1, 6)),
        "bbox",
        "error",
    ]
    info = json.loads(command("info", catalogue, "--json").stdout)
    assert [info[key] for key in ("individuals", "photos", "seeds", "missing_photos", "format_version")] == [
        4,
        12,
        12,
        0,
        3,
    ]


def test_every_other_command_does_its_job(herd_folder, drawn, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        assert main([*line.split(), *map(str, more)]) == 0
        return capsys.readouterr().out

    assert "5 photos without a name will wait" in run("import herd --preview", drawn / "new")
    assert "5 waiting for review" in run("import herd", drawn / "new")
    assert "Undid: Imported photos" in run("undo herd")
    assert len({line.split(",")[1] for line in run("group", drawn / "known").splitlines()[1:]}) == 4
    with piebald.Catalogue("herd") as herd:
        review.confirm(herd, photos_of(herd, "Bella")[:1], "Clover")
    header, worst = run("audit herd").splitlines()[:2]
    assert header.startswith("path,identity,suggested,confidence")
    assert "0.jpg,Clover,Bella," in worst
    run("undo herd")
    assert "12 sightings" in run("export herd --format archive --out a.zip")
    assert "Unpacked" in run("unpack a.zip twin")
    assert "0 photos added, 12 already there" in run("merge herd twin")
    assert "Restored" in run("restore herd", run("restore herd").split()[0])
    assert "Saved epoch" in run("train herd --epochs 2 --out m.safetensors")
    assert "Nothing was changed" in run("models use herd m.safetensors")
    assert re.search(r"(?s)before.*after.*Switched", run("models use herd m.safetensors --yes"))
    assert "DINOv2-small" in run("models back herd")
    assert "3 photos" in run("enrol farm --embedding m.safetensors", drawn / "known" / "Bella")
    Path("m.safetensors").unlink()
    assert ",Bella," in run("identify farm", drawn / "new" / "Bella.jpg")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("info nowhere", "not a Piebald catalogue"),
        ("identify nowhere q.csv", "not a Piebald catalogue"),
        ("enrol new nowhere", "does not exist"),
        ("enrol new q.csv", "No photo there has a name"),
        ("enrol herd fake.jpg", "None of the photos could be used"),
        ("identify herd fake.jpg", "None of the photos could be used"),
        ("identify herd q.csv --threshold 7", "between 0 and 1"),
        ("identify herd q.csv --out q.csv", "is the input"),
        ("identify herd q.csv --out fake.jpg", "will not write over it"),
        ("export herd --format pdf --out x", "not a format"),
        ("export herd --format mark --out x", "needs dates"),
        ("merge herd fake.jpg", "is a file"),
        ("train herd --set speed=3", "not a setting"),
        ("models import .", "holds none of the weight files"),
    ],
)
def test_bad_input_gets_one_sentence(herd_folder, tmp_path, capsys, monkeypatch, line, reason):
    monkeypatch.chdir(tmp_path)
    Path("fake.jpg").write_text("no")
    write_table("q.csv", "path", ["fake.jpg"])
    assert main(line.split()) == 1
    assert reason in capsys.readouterr().err.splitlines()[-1]
    assert not Path("new").exists()


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for name in ("app", "core", "docs", "resources"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source],
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("piebald-*.whl"))).extractall(tmp_path / "site")
    shipped = {each.name for each in (tmp_path / "site").rglob("*.*")}
    assert {
        each.name for each in source.glob("[acr]*/**/*.*") if each.suffix in (".py", ".html", ".qss", ".svg")
    } <= shipped
    run = command("demo", PYTHONPATH=str(tmp_path / "site"), QT_QPA_PLATFORM="offscreen")
    assert "synthetic" in run.stdout
    assert int(re.search(r"(\d+) of 12 right", run.stdout)[1]) >= 10
    assert Image.open(run.stdout.split("Evidence picture: ")[1].strip()).width > 1000


def test_the_readmes_python_runs(drawn, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(drawn / "known", "photos/known")
    shutil.copytree(drawn / "new", "photos/today")
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"))[1], {})
    assert "Daisy.jpg Daisy" in capsys.readouterr().out


def test_importing_piebald_is_light():
    code = (
        "import sys, piebald; piebald.Catalogue, piebald.identify; "
        "print(sorted({'torch', 'PySide6', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
