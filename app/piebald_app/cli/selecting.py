"""The options that choose sightings, and cut them into occasions."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any

import piebald
from piebald.exchange.formats.options import SCHEDULE, Option, parse_day
from piebald.study.schedule import Schedule
from piebald_app.cli import options as shared


def add_filter(parser: shared.Parser) -> None:
    day = _checked(parse_day)
    parser.add_argument("--from", metavar="DATE", dest="since", type=day, help="only photos of this day or later")
    parser.add_argument("--to", metavar="DATE", dest="until", type=day, help="only photos of this day or earlier")
    parser.add_argument(
        "--where",
        metavar="FIELD=VALUE",
        action="append",
        type=shared.assignment,
        default=[],
        help="only this site, side, species, sex, name or other field; a number or date may be a range, as in 300..450",
    )
    parser.add_argument("--words", metavar="TEXT", default="", help="only what has all these words, in any order")


def filter_of(options: shared.Options) -> "piebald.Filter":
    return piebald.Filter(options.since, options.until, fields=tuple(options.where), words=options.words)


def add_occasions(parser: shared.Parser) -> None:
    add_options(parser, SCHEDULE)


def schedule_of(options: shared.Options) -> Schedule:
    return Schedule(*(getattr(options, each.name) for each in SCHEDULE))


def add_options(parser: shared.Parser, declared: Iterable[Option]) -> dict[str, argparse.Action]:
    return {
        each.name: parser.add_argument(
            each.flag,
            dest=each.name,
            metavar=each.metavar,
            action="append" if each.repeats else "store",
            type=_checked(each.parse),
            choices=each.choices,
            default=each.default,
            help=each.help,
        )
        for each in declared
    }


def _checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parsed(text: str) -> Any:
        try:
            return parse(text)
        except piebald.PiebaldError as error:
            raise argparse.ArgumentTypeError(str(error).removesuffix(".")) from error

    return parsed
