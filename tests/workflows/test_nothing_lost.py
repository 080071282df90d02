import os
import random
import shutil
import subprocess
import sys

import pytest

import piebald
from piebald.catalogue import reading
from tests.helpers import COMMAND, command, cow_photo, tiny_photo, write_table

# Imports once, then forks each job, so that many kills do not each pay for loading torch.
KILLER = """
import os, signal, sys, time
import piebald.matching.matcher, piebald.features.learned_keypoints, piebald.workflows.importing
from piebald.progress import Progress
from piebald_app.cli import main

real = Progress.advance
for line in sys.stdin:
    steps, delay = line.split()
    ready, tell = os.pipe()
    if (child := os.fork()) == 0:
        def advance(self, count=1):
            real(self, count)
            os.write(tell, b"." * bool(count))
        Progress.advance = advance
        os.dup2(2, 1)
        os._exit(main(sys.argv[1:]))
    os.close(tell)
    for _ in range(int(steps)):
        os.read(ready, 1)
    time.sleep(float(delay))
    os.kill(child, signal.SIGKILL)
    print(os.waitpid(child, 0)[1], flush=True)
"""


def summary(folder):
    with piebald.Catalogue(folder) as catalogue:
        assert catalogue.value("PRAGMA integrity_check") == "ok"
        assert not catalogue.rows("PRAGMA foreign_key_check")
        sightings = reading.sightings(catalogue)
        assert all((folder / "crops" / each.crop_key[:2] / f"{each.crop_key}.jpg").exists() for each in sightings)
        return {(each.crop_key, each.name, each.status) for each in sightings}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("job", ["enrol", "import", "identify", "merge"])
def test_a_killed_job_loses_nothing_and_goes_on(herd_folder, tmp_path, job):
    count = {"merge": 400, "identify": 24}.get(job, 32)
    rows = [
        (tiny_photo(tmp_path / "in" / f"{n}.png", n), "" if job == "import" and n < 4 else f"cow {n % 9}")
        for n in range(count)
    ]
    source = write_table(tmp_path / "in.csv", "path identity", *rows)
    if job == "merge":
        with piebald.Catalogue(tmp_path / "theirs") as theirs:
            piebald.enrol(theirs, source, study=False)
        source = tmp_path / "theirs"
    arguments = [job, herd_folder, source, *(["--queue", "--preset", "fast"] if job == "identify" else [])]
    chance, held, killed = random.Random(job), summary(herd_folder), 0
    with subprocess.Popen(
        [sys.executable, "-c", KILLER, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as killer:
        for steps in range(10):
            print(steps, chance.uniform(0, 0.06), file=killer.stdin, flush=True)
            killed += int(killer.stdout.readline()) == 9
            assert held <= (held := summary(herd_folder))
    assert killed >= 6
    assert len(held) > 12
    assert command(*arguments).returncode == 0
    assert held <= summary(herd_folder)
    assert len(summary(herd_folder)) == 12 + count


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_disk_that_fills_up_gives_one_clear_sentence(herd_folder, tmp_path):
    import resource

    before = summary(herd_folder)
    run = subprocess.run(
        [*COMMAND, "enrol", herd_folder, cow_photo(tmp_path / "Olive" / "1.jpg", 5, 0)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "disk is full" in run.stderr.splitlines()[-1]
    assert summary(herd_folder) == before


def test_moving_the_catalogue_with_its_photos_or_the_photos_alone(drawn, tmp_path):
    shutil.copytree(drawn / "known", tmp_path / "old" / "photos")
    with piebald.Catalogue(tmp_path / "old" / "catalogue") as catalogue:
        piebald.enrol(catalogue, tmp_path / "old" / "photos", study=False)
    (tmp_path / "old").rename(tmp_path / "new")
    with piebald.Catalogue(tmp_path / "new" / "catalogue") as catalogue:
        assert piebald.info(catalogue)["missing_photos"] == 0
        (tmp_path / "new" / "photos").rename(tmp_path / "elsewhere")
        (tmp_path / "elsewhere" / "Bella" / "0.jpg").rename(tmp_path / "elsewhere" / "renamed.JPG")
        assert piebald.info(catalogue)["missing_photos"] == 12
        assert piebald.identify(catalogue, drawn / "new" / "Bella.jpg")[0].identity == "Bella"
        assert piebald.relink(catalogue, tmp_path / "elsewhere").found == 12
        assert piebald.info(catalogue)["missing_photos"] == 0


def test_photos_from_a_memory_card_are_copied_in(empty, tmp_path):
    piebald.enrol(empty, tiny_photo(tmp_path / "card" / "DCIM" / "100CAM" / "1.jpg", 0), name="x", study=False)
    shutil.rmtree(tmp_path / "card")
    assert piebald.info(empty)["missing_photos"] == 0


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "a hole in the middle", "a crop lost too"])
def test_a_damaged_cache_is_rebuilt(herd_folder, drawn, damage):
    for file in list((herd_folder / "cache").iterdir()):
        data = file.read_bytes()
        file.write_bytes(
            data[: len(data) // 3] + bytes(len(data) // 3) + data[2 * (len(data) // 3) :]
            if "hole" in damage
            else b"rubbish" * 999
        )
    if damage == "deleted":
        shutil.rmtree(herd_folder / "cache")
    if "crop" in damage:
        next(herd_folder.glob("crops/*/*")).unlink()
    with piebald.Catalogue(herd_folder) as catalogue:
        assert piebald.identify(catalogue, drawn / "new" / "Clover.jpg")[0].identity == "Clover"
