import os
import shutil
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings

if sys.platform == "linux" and not os.environ.get("PIEBALD_SCREENSHOTS"):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

import piebald
from piebald.features import weights
from piebald.photos.synthetic import draw_cow
from tests.photo_sets import PHOTOS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

HERD = ("Bella", "Clover", "Daisy", "Hazel")


@pytest.fixture(scope="session", autouse=True)
def weights_home(tmp_path_factory):
    """Tests never touch the person's own settings. Weights already on this computer are reused."""
    found = [weights.find(each) for each in weights.KNOWN.values()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIEBALD_HOME", str(tmp_path_factory.mktemp("home")))
        for path in filter(None, found):
            with suppress(piebald.PiebaldError):
                weights.import_folder(path)
        yield


@pytest.fixture(scope="session")
def photo_sets():
    if not PHOTOS.is_dir():
        pytest.skip(f"the real photos are not in {PHOTOS}")
    return PHOTOS


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """known/NAME/{0,1,2}.jpg, and new/NAME.jpg for each of them and for a stranger."""
    folder = tmp_path_factory.mktemp("drawn")
    (folder / "new").mkdir()
    for coat, name in enumerate(HERD):
        (folder / "known" / name).mkdir(parents=True)
        for shot in range(3):
            draw_cow(coat, shot).save(folder / "known" / name / f"{shot}.jpg", quality=92)
        draw_cow(coat, 50).save(folder / "new" / f"{name}.jpg", quality=92)
    draw_cow(8, 50).save(folder / "new" / "stranger.jpg", quality=92)
    return folder


@pytest.fixture(scope="session")
def studied_herd(drawn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studied") / "herd"
    with piebald.Catalogue(folder, person="Tester") as catalogue:
        piebald.enrol(catalogue, drawn / "known")
    return folder


@pytest.fixture
def herd_folder(studied_herd, tmp_path):
    return shutil.copytree(studied_herd, tmp_path / "herd")


@pytest.fixture
def herd(herd_folder):
    with piebald.Catalogue(herd_folder, person="Tester") as catalogue:
        yield catalogue


@pytest.fixture
def empty(tmp_path):
    with piebald.Catalogue(tmp_path / "empty", person="Tester") as catalogue:
        yield catalogue


class Listener(piebald.Progress):
    def __init__(self):
        super().__init__()
        self.notices = []

    def notice(self, message):
        self.notices.append(message)


@pytest.fixture
def listener():
    return Listener()
