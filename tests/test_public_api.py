import importlib
import re
from pathlib import Path

import piebald

PAGE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
RELEASED = """NEW_INDIVIDUAL Catalogue PiebaldError Progress Reading Result audit enrol evaluate export group identify
    identify_each info merge_catalogue redo relink train undo"""


def test_the_package_shows_what_it_has():
    assert set(RELEASED.split()) <= set(piebald.__all__) <= set(dir(piebald))
    for name in set(piebald.__all__) - {"__version__"}:
        assert f"`{name}`" in PAGE
        assert getattr(piebald, name).__doc__, name


def test_every_documented_name_is_where_the_manual_says():
    rows = re.findall(r"^\| `(piebald\.[\w.]+)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) >= 9
    for module, names in rows:
        for name in re.findall(r"`(\w+)`", names):
            assert hasattr(importlib.import_module(module), name), (module, name)
