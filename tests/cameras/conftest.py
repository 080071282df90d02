import pytest

from tests.cameras.farm import Farm


@pytest.fixture
def farm(empty, tmp_path):
    return Farm(empty, tmp_path / "originals")
