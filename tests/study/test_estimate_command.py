import json
import re
from pathlib import Path

import numpy as np
import pytest

import piebald
from piebald_app.cli import main
from tests.study import simulating

CAPTURES = Path(__file__).parents[3] / "shared" / "captures"
published = pytest.mark.skipif(not CAPTURES.is_dir(), reason=f"The published captures are not in {CAPTURES}")
HARES = CAPTURES / "hareCH6capt.txt", "--traps", CAPTURES / "hareCH6trap.txt"


@pytest.fixture
def estimate(capsys):
    def run(*arguments, part="estimates"):
        status = main(["estimate", *map(str, arguments), "--json"])
        out, error = capsys.readouterr()
        if status:
            assert not out and "unexpected" not in error
            return error
        rows = json.loads(out)[part]
        return {(e["model"], e["quantity"]): (e["value"], e["low"], e["high"]) for e in rows if "occasion" not in e}

    return run


@published
def test_dippers_survive_as_published_and_are_not_a_closed_population(estimate):
    found = estimate(CAPTURES / "dipper.inp", "--quantity", "survival")
    assert list(found) == [("CJS", "survival"), ("CJS", "recapture")]
    for (value, low, high), wanted in zip(found.values(), ((0.5602, 0.0251), (0.9026, 0.0286)), strict=True):
        error = value * (1 - value) * np.log(high / (1 - high) / low * (1 - low)) / (2 * 1.96)
        assert (value, error) == pytest.approx(wanted, abs=6e-5)
    assert "plainly came or went" in estimate(CAPTURES / "dipper.inp")


@published
def test_hares_are_as_dense_as_published(estimate):
    asked = *HARES, "--quantity", "density", "--buffer", 250, "--detector-type"
    assert estimate(*asked, "multi") == {("SECR", "density"): pytest.approx((1.466, 1.136, 1.891), abs=6e-4)}
    assert [e[0] for e in estimate(*asked, "multi", part="details").values()] == pytest.approx([0.0616, 68.35], 1e-3)
    assert estimate(*asked, "proximity")["SECR", "density"][0] == pytest.approx(1.654, abs=5e-4)
    counted = estimate(*HARES)
    assert (round(counted["M0", "abundance"][0]), round(counted["Mh", "abundance"][0], 1)) == (75, 79.8)


@published
def test_only_mh_covers_the_cottontails_in_the_pen(estimate):
    found = estimate(CAPTURES / "edwardsandeberhardt.inp")
    assert [model for (model, _), (_, low, high) in found.items() if low <= 135 <= high] == ["Mh"]


def test_a_mark_file_reads_the_same_however_it_is_laid_out(estimate, tmp_path):
    file, each = tmp_path / "a.INP", ["110"] * 6 + ["101"] * 3 + ["010"] * 4
    file.write_text("110 6;\n101 3;\n010 4;\n")
    plain = estimate(file)
    for text, *flags in (
        ("/* two; groups\n */ 110\t2 4 ; 101\r\n 3 0;\r\n\r\n010 0 4;\r\n000 1 1;",),
        ("".join(f"/* Zoë */ {history} {n % 2} {1 - n % 2} {40 + n} 1.5;\n" for n, history in enumerate(each)),),
        ("110 6 20;\n101 3 31;\n010 4 7;\n", "--groups", 1),
    ):
        for encoding in ("utf-8-sig", "utf-16", "cp1252"):
            file.write_bytes(text.encode(encoding))
            assert estimate(file, *flags) == plain
    assert estimate(file.rename(tmp_path / "a.inp.txt"), *flags) == plain
    file.write_text("1100 9;\n1011 3;\n0110 4;\n1111 4;\n1000 9;")
    yearly, twice = (estimate(file, "--quantity", "survival", *more) for more in ((), ("--intervals", "2,2,2")))
    assert twice["CJS", "survival"][0] ** 2 == pytest.approx(yearly["CJS", "survival"][0], abs=1e-4)


def test_secr_files_read_the_same_however_they_are_saved(estimate, tmp_path):
    chance, sites = np.random.default_rng(0), simulating.grid(4, 100.5)
    sample = simulating.spatial(chance, sites, 2, 0.3, 70, chance.choice([0, 1, 1], (16, 6)))

    def saved(separator, top="# ", usage="{}", decimal="."):
        rows = [("s", f"0{animal}", at + 1, f"T{site}", "female") for animal, at, site in sample.detections]
        traps = [
            (f"T{n}", *(str(e).replace(".", decimal) for e in xy), usage.format("".join(map(str, used))))
            for n, (xy, used) in enumerate(zip(sites.tolist(), sample.effort, strict=True))
        ]
        for name, heading, body in (("c.txt", "Session ID Occasion Trap", rows), ("t.txt", "Trap X Y Usage", traps)):
            lines = (separator.join(map(str, row)) for row in (heading.split(), *body))
            (tmp_path / name).write_text(top + "\n\n".join(lines))
        return estimate(tmp_path / "c.txt", "--traps", tmp_path / "t.txt", "--quantity", "density")

    plain = saved(" ")
    assert plain["SECR", "density"][1] < 2 < plain["SECR", "density"][2]
    assert saved("\t", usage="{} / forest") == saved(",", "Hares\n") == saved(";", "", decimal=",") == plain
    saved(",", "")
    for file in tmp_path / "c.txt", tmp_path / "t.txt":  # As R's write.csv saves them.
        file.write_text("".join(f'"{n or ""}",{line}\n' for n, line in enumerate(file.read_text().split())))
    assert estimate(tmp_path / "c.txt", "--traps", tmp_path / "t.txt", "--quantity", "density") == plain


@pytest.mark.parametrize(
    ("name", "text", "traps", "why"),
    [
        ("a.inp", "", None, "not a whole MARK file"),
        ("a.inp", "101 1;\n110 1", None, "not a whole MARK file"),
        ("a.inp", "101 1;\n110 1\n011 1;", None, "line 2.*semicolon"),
        ("a.inp", "/* a\nb */\n101 1;\n1.1 1;", None, "line 4.*ones and zeros"),
        ("a.inp", "101 1; /* 110 1;", None, "never closes"),
        ("a.inp", "101;", None, "line 1.*whole number"),
        ("a.inp", "101 999999999;", None, "limits"),
        ("a.inp", "100 5;\n010 5;", None, "Too few recaptures"),
        ("a.txt", "path,identity\na.jpg,Ann", None, "neither"),
        ("a.txt", "s a 1 A\ns a 0 A", None, "line 2"),
        ("a.txt", "s a NA A\ns a 2 A", None, "line 1"),
        ("a.txt", "Session,ID,Trap,Occasion\ns,a,7,1", None, "line 1.*in that order"),
        ("a.txt", "ID,Session,Occasion,Trap\na,s,1,7", None, "line 1.*in that order"),
        ("a.txt", "s a 2 A", "A 0 0 45\nB 9 9 30", "not in use on occasion 2"),
        ("a.txt", "s a 999999999 A", None, "limits"),
        ("a.txt", "s NONE 5 0", None, "No animal"),
        ("a.txt", "s a 1 B", "A 0 0", "no detector “B”"),
        ("a.txt", "s a 2 A", "A 0 0 101", "not in use on occasion 2"),
        ("a.txt", "s a 1 A", "A 0 0 101\nB 9 9 11", "t.txt, line 2"),
        ("a.txt", "s a 1 A", "A 36.1 1.2\nB 36.2 1.3", "degrees"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(estimate, tmp_path, name, text, traps, why):
    (tmp_path / name).write_text(text)
    (tmp_path / "t.txt").write_text(traps or "")
    said = estimate(tmp_path / name, *(["--traps", tmp_path / "t.txt"] if traps else []))
    assert re.search(why, said) and str(tmp_path) in said


def test_a_catalogue_gives_what_its_own_exports_give(estimate, empty, tmp_path):
    tigers = simulating.enrol_tigers(empty, tmp_path / "in")
    for format, name in (("mark", "t.inp"), ("secr", "t.txt")):
        piebald.export(tigers, format, tmp_path / name, occasion_days=4)
    secr = tmp_path / "t.txt", "--traps", tmp_path / "t-traps.txt"
    for quantity, file in (("abundance", [tmp_path / "t.inp"]), ("survival", [tmp_path / "t.inp"]), ("density", secr)):
        direct = estimate(tigers.folder, "--quantity", quantity, "--occasion-days", 4)
        assert estimate(*file, "--quantity", quantity) == {k: pytest.approx(v, rel=2e-3) for k, v in direct.items()}
    assert "Too few recaptures" in estimate(tigers.folder, "--to", "2025-03-05")
    assert "occasions are days" in estimate(tigers.folder, "--season-starts", "04-01")
    assert "for a catalogue" in estimate(tmp_path / "t.inp", "--occasion-days", 4)


def test_mixed_species_and_sides_give_no_number_until_they_are_filtered(estimate, enrol_rows):
    rows = [(f"T{n}", f"2025-03-0{day}", "tiger", "left") for n in range(4) for day in (1, 2, 3)]
    rows += [("L", "2025-03-01", "leopard", "left"), ("R", "2025-03-01", "tiger", "right")]
    folder = enrol_rows("identity date species side", *rows).folder
    assert "2 species" in estimate(folder)
    assert "only from the left" in estimate(folder, "--where", "species=tiger")
    assert estimate(folder, "--where", "species=tiger", "--where", "side=left")["M0", "abundance"][0] == 4


@published
def test_a_buffer_in_kilometres_gives_no_density(estimate):
    assert "0.25 m is far too narrow" in estimate(*HARES, "--quantity", "density", "--buffer", 0.25)


@pytest.mark.parametrize(("occasions", "rows_by_occasion"), [(20, 20), (21, 0)])
def test_the_printed_table_leads_with_every_models_abundance(occasions, rows_by_occasion, tmp_path, capsys):
    seen = np.random.default_rng(0).random((30, occasions)) < 0.15
    file = tmp_path / "a.inp"
    file.write_text("".join(f"{''.join(map(str, each.astype(int)))} 1;\n" for each in seen))
    assert main(["estimate", str(file), "--buffer", "500"]) == 0
    out, error = capsys.readouterr()
    leading = [each.split()[:2] for each in out.split("\n\n")[1].splitlines()[1:4]]
    assert leading == [["abundance", model] for model in ("M0", "Mt", "Mh")]
    assert out.count(", occasion ") == rows_by_occasion and ("--json" in out) == (not rows_by_occasion)
    assert "add --quantity density" in error
