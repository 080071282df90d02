"""Set Piebald up in a private environment, and run it.

python packaging/run.py [--torch-index URL] demo | test | check | benchmark | fit | bundle | ANY PIEBALD ARGUMENTS

This file must start on an old Python too, to say that it is too old.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = Path(os.environ.get("PIEBALD_VENV") or ROOT / ".venv").absolute()
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
"""ONNX Runtime has no wheel for a newer one yet."""
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CUDA_INDEX = "https://download.pytorch.org/whl/cu130"
CUDA_FROM = 7.5
"""The compute capability of the oldest cards that CUDA 13 runs on: GTX 16xx and RTX 20xx."""
LEGACY_CUDA_INDEX = "https://download.pytorch.org/whl/cu126"
LEGACY_CUDA_FROM = 5.0
"""That index ends at PyTorch 2.14, so it is only for cards that nothing newer runs on."""
QT_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libglib-2.0.so.0": "libglib2.0-0",
}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(*command: object, **options: Any) -> bool:
    return subprocess.call([str(part) for part in command], **options) == 0


def nvidia_card() -> float | None:
    """Its compute capability, or None without a card. A driver too old to say is also too old for CUDA 12."""
    if not shutil.which("nvidia-smi"):
        return None
    ask = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return max(float(each) for each in subprocess.check_output(ask, text=True).split())
    except (OSError, subprocess.CalledProcessError, ValueError):
        return None


def best_torch_index(system: str, card: float | None) -> str | None:
    """None for PyPI, whose build has CUDA on Linux, MPS on a Mac, and neither on Windows."""
    if system not in ("Linux", "Windows"):
        return None
    if card is None or card < LEGACY_CUDA_FROM:
        return CPU_INDEX if system == "Linux" else None
    if card < CUDA_FROM:
        return LEGACY_CUDA_INDEX
    return CUDA_INDEX if system == "Windows" else None


def refusal(system: str, machine: str, python: tuple[int, int]) -> str:
    if not OLDEST_PYTHON <= python <= NEWEST_PYTHON:
        oldest, newest, this = ("{}.{}".format(*each) for each in (OLDEST_PYTHON, NEWEST_PYTHON, python))
        why = ", for which some of its libraries have no wheels yet" if python > NEWEST_PYTHON else ""
        return f"Piebald needs Python {oldest} to {newest}, and this is {this}{why}."
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "Piebald cannot be installed on an Intel Mac: PyTorch has made no build for one since 2.2. "
            "If this Mac has an Apple chip, run this with a Python built for it."
        )
    return ""


def install_torch(index: str, *options: str, env: dict[str, str] | None = None) -> bool:
    pip = (PYTHON, "-m", "pip", "install", *options, "--index-url", index)
    return succeeds(*pip, "torch", "torchvision", stdout=sys.stderr, env=env)


def install(extra: str, torch_index: str | None) -> None:
    """Does nothing if this pyproject.toml is installed already."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + str(ROOT).encode()).hexdigest()
    stamp = ENVIRONMENT / "piebald-installed.txt"
    lines = stamp.read_text().splitlines() if stamp.exists() and PYTHON.exists() else []
    have = lines[1:] if lines[:1] == [wanted] else []
    needed = ["piebald", extra or "piebald", torch_index or "piebald"]
    if set(needed) <= set(have):
        return
    if not lines:
        card = nvidia_card()
        size = "about 0.7 GB (2 GB on disk)" if card is None else "about 3.5 GB (7 GB on disk)"
        say(f"Setting Piebald up in {ENVIRONMENT}. This downloads {size}, and 190 MB of model weights on first use.")
        try:
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        except (subprocess.CalledProcessError, OSError, SystemExit) as error:
            sys.exit(
                f"{ENVIRONMENT} could not be made ({error}). On Debian or Ubuntu: sudo apt-get install python3-venv"
            )
        best = None if torch_index else best_torch_index(platform.system(), card)
        # From that index alone: pip's other sources could pair its torch with a torchvision built for another.
        alone = {**os.environ, "PIP_CONFIG_FILE": os.devnull}
        if best and not install_torch(best, "--isolated", "--retries", "1", "--timeout", "10", env=alone):
            say(f"{best} cannot be reached, so PyTorch comes from PyPI: about 3.5 GB on Linux, CPU-only on Windows.")
    pip = (PYTHON, "-m", "pip", "install")
    if torch_index and torch_index not in have:
        replace = ["--force-reinstall"] if lines else []
        if not install_torch(torch_index, *replace):
            sys.exit(f"PyTorch could not be installed from {torch_index}.")
    if not succeeds(*pip, "--editable", f"{ROOT}[{extra}]" if extra else ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's reason is above. Run the same command again to go on.")
    stamp.write_text("\n".join([wanted, *sorted({*have, *needed})]))


def missing_system_packages() -> list[str]:
    missing = []
    for library, package in QT_LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing + ([] if any(Path("/usr/share/fonts").rglob("*.[ot]tf")) else ["fonts-dejavu-core"])


def provide_qt_libraries() -> None:
    missing = missing_system_packages() if platform.system() == "Linux" else []
    if not missing:
        return
    if shutil.which("apt-get"):
        as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
        if not as_root or (shutil.which("sudo") and succeeds(*as_root, "true", stderr=subprocess.DEVNULL)):
            say(f"Installing system libraries for the window: {' '.join(missing)}")
            apt = (*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq")
            succeeds(*apt, "update", stdout=sys.stderr)
            if succeeds(*apt, "install", "-y", "--no-install-recommends", *missing, stdout=sys.stderr):
                return
    say(
        "The window needs system libraries that are missing. "
        f"On Debian or Ubuntu:\n  sudo apt-get install {' '.join(missing)}"
    )


def provide_test_weights() -> None:
    helper = ROOT.parent / "shared" / "tools" / "keypoint-weights"
    if helper.exists() and not succeeds(PYTHON, helper, stdout=sys.stderr):
        sys.exit(f"{helper} failed.")


def main(arguments: list[str]) -> int:
    if reason := refusal(platform.system(), platform.machine(), sys.version_info[:2]):
        sys.exit(reason)
    arguments = [
        part for each in arguments for part in (each.split("=", 1) if each.startswith("--torch-index=") else [each])
    ]
    torch_index = None
    if "--torch-index" in arguments:
        place = arguments.index("--torch-index")
        if place + 1 == len(arguments):
            sys.exit(f"--torch-index needs an address, such as {CPU_INDEX}.")
        torch_index = arguments[place + 1]
        del arguments[place : place + 2]
    action, rest = "".join(arguments[:1]), arguments[1:]
    install(
        {"test": "test", "check": "test", "benchmark": "test", "fit": "test", "bundle": "bundle"}.get(action, ""),
        torch_index,
    )
    if action in ("", "open", "demo", "test", "benchmark", "bundle"):
        provide_qt_libraries()
    if action == "test":
        provide_test_weights()
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # Or each process's idle threads spin on the other's core.
        return subprocess.call([str(PYTHON), "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *rest], cwd=ROOT)
    if action == "check":
        checks = ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]
        return sum(not succeeds(SCRIPTS / tool, *words, cwd=ROOT) for tool, *words in checks)
    if action == "benchmark":
        return subprocess.call([str(PYTHON), "-m", "tests.benchmark", *rest], cwd=ROOT)
    if action == "fit":
        return subprocess.call([str(PYTHON), "-m", "tests.fitting", *rest], cwd=ROOT)
    if action == "bundle":
        return subprocess.call([str(PYTHON), str(ROOT / "packaging" / "bundle.py"), *rest], cwd=ROOT)
    command = [str(PYTHON), "-P", "-m", "piebald_app", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # So that signals reach Piebald itself.
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
