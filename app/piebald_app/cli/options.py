"""Options that several commands share."""

import argparse
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from piebald.errors import PiebaldError, writing_to
from piebald.matching.presets import PRESET_NAMES

if TYPE_CHECKING:
    from piebald.exchange.source import ReadOptions

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Parser = argparse.ArgumentParser
Options = argparse.Namespace


def command(
    commands: Commands, name: str, summary: str, run: Callable[..., int | None], *, catalogue: bool = True, **more: Any
) -> Parser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", **more)
    parser.set_defaults(run=run)
    if catalogue:
        parser.add_argument("catalogue", metavar="CAT", type=Path, help="the catalogue's folder")
    return parser


def add_source(parser: Parser, what: str = "a photo, clip, folder or table", *, several: bool = True) -> None:
    parser.add_argument("source", metavar="SOURCE", type=Path, nargs="+" if several else None, help=what)
    parser.add_argument(
        "--root", metavar="DIR", type=Path, help="where a table's relative paths start (default: its own folder)"
    )
    parser.add_argument(
        "--column",
        metavar="FIELD=HEADING",
        action="append",
        type=assignment,
        default=[],
        help="which column holds a field",
    )
    parser.add_argument("--day-first", action="store_const", const=True, help="01/02/2025 is 1 February")
    parser.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="01/02/2025 is 2 January"
    )
    parser.add_argument("--file-times", action="store_true", help="date clips that hold no date by their files' times")


def add_detect(parser: Parser) -> None:
    parser.add_argument(
        "--detect",
        metavar="MODEL",
        nargs="?",
        const=True,
        default=False,
        help="give a row to every animal in a photo, not only the main one; with MODEL, use that Hugging Face detector",
    )
    parser.add_argument(
        "--detector", metavar="MODEL", dest="detect", help="the same as --detect MODEL, such as facebook/detr-resnet-50"
    )


def add_copy(parser: Parser) -> None:
    parser.add_argument(
        "--copy",
        action=argparse.BooleanOptionalAction,
        help="copy the photos into the catalogue (default: only from a memory card)",
    )


def add_device(parser: Parser) -> None:
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best there is)")


def add_preset(parser: Parser, default: str | None) -> None:
    parser.add_argument("--preset", choices=PRESET_NAMES, default=default, help="how much work each photo gets")


def add_out(parser: Parser) -> None:
    parser.add_argument("--out", metavar="FILE", type=Path, help="a .csv, .tsv or .xlsx file (default: print CSV)")


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"“{text}” needs an = in it")
    return key, value


def reading(options: Options, *, folder_names: bool = True) -> "ReadOptions":
    from piebald.exchange.source import ReadOptions

    return ReadOptions(
        options.root, options.day_first, dict(options.column), folder_names, file_times=options.file_times
    )


def check_out(options: Options) -> None:
    """Before the work, not after it."""
    from piebald.catalogue.files import outputs
    from piebald.catalogue.storage.store import Catalogue

    out: Path | None = options.out
    if out is None or str(out) == "-":
        return
    if any(out.resolve() == source.resolve() for source in getattr(options, "source", [])):
        raise PiebaldError(f"{out} is the input; choose another file for the results.")
    with (
        Catalogue(options.catalogue, read_only=True) if is_catalogue(options.catalogue) else nullcontext() as catalogue
    ):
        outputs.check(out, catalogue)
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)


def is_catalogue(path: Path | None) -> bool:
    from piebald.catalogue.storage.store import DATABASE

    return path is not None and ((path / DATABASE).is_file() or (path.name == DATABASE and path.is_file()))
