"""The real photos, which are not part of the repository."""

import os
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
PHOTOS = Path(os.environ.get("PIEBALD_PHOTOS") or SHARED / "photos")
