# PyInstaller recipe for all three systems. Only the Linux build has been run; Windows and macOS are untested.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parent
sys.path.insert(0, str(ROOT / "core"))
from piebald.version import VERSION

# The public API and the commands import their parts late, where PyInstaller cannot see it.
own_modules = [
    ".".join(file.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__")
    for top in ("core", "app")
    for file in (ROOT / top).glob("piebald*/**/*.py")
]
own_data = [
    (str(file), str(file.parent.relative_to(ROOT / "core")))
    for kind in ("html", "json")
    for file in (ROOT / "core").glob(f"piebald/**/*.{kind}")
]
analysis = Analysis(
    [str(ROOT / "app" / "piebald_app" / "__main__.py")],
    pathex=[str(ROOT / "core"), str(ROOT / "app")],
    binaries=collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd", "*.dll", "*.dylib"]),
    datas=[
        (str(ROOT / "docs"), "piebald_app/manual"),
        (str(ROOT / "resources" / "*.*"), "piebald_app/resources"),
        *own_data,
        *copy_metadata("kornia"),
        *copy_metadata("timm"),
        *copy_metadata("torchvision"),
    ],
    hiddenimports=[
        *own_modules,
        *collect_submodules("apprise"),
        "PySide6.QtSvg",
        *(f"matplotlib.backends.backend_{kind}" for kind in ("agg", "pdf", "svg")),
    ],
    excludes=["tkinter", "pytest", "hypothesis", "mypy", "triton", "IPython", "frictionless"],
    # These read their own source files when imported; apprise finds its services among them.
    module_collection_mode={"apprise": "py", "kornia": "pyz+py", "timm": "pyz+py"},
)
archive = PYZ(analysis.pure)
icon = {"win32": "piebald.ico", "darwin": "piebald.icns"}.get(sys.platform)


def program(name, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon and str(ROOT / "build" / icon))


# Windows and macOS need a second program that opens the window without a terminal.
programs = [program("piebald", True)] if sys.platform == "linux" else [program("piebald", True), program("Piebald window", False)]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="Piebald")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Piebald.app",
        icon=str(ROOT / "build" / icon),
        version=VERSION,
        info_plist={"CFBundleExecutable": "Piebald window", "NSHighResolutionCapable": True, "LSBackgroundOnly": False},
    )
