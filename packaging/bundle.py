"""Build the desktop bundle for this system into dist/. Run it through `python packaging/run.py bundle`."""

import shutil
import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
ICON = ROOT / "resources" / "piebald.svg"


def draw_icons(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(1024, 1024))
    reader.read().save(str(folder / "piebald.png"))
    for suffix in ("ico", "icns"):
        Image.open(folder / "piebald.png").save(folder / f"piebald.{suffix}")


def main() -> None:
    import PyInstaller.__main__

    draw_icons(ROOT / "build")
    PyInstaller.__main__.run(
        [str(HERE / "piebald.spec"), "--noconfirm", f"--distpath={ROOT / 'dist'}", f"--workpath={ROOT / 'build'}"]
    )
    if sys.platform == "linux":
        for file in (ICON, HERE / "piebald.desktop", HERE / "add-to-menu.sh"):
            shutil.copy(file, ROOT / "dist" / "Piebald")
    print(f"The bundle is in {ROOT / 'dist'}.")


if __name__ == "__main__":
    main()
