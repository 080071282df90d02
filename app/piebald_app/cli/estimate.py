"""`piebald estimate`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import piebald
from piebald.exchange.formats.options import OPTIONS
from piebald.study.schedule import Schedule
from piebald_app.cli import options as shared
from piebald_app.cli import selecting
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.study.estimators.estimate import Estimate
    from piebald.study.population import Population

_MOST_OCCASIONS_PRINTED = 20


def add_to(commands: shared.Commands) -> None:
    summary = "estimate how many animals there are, how many survive, or how densely they live"
    parser = shared.command(commands, "estimate", summary, run, catalogue=False)
    parser.add_argument("source", metavar="SOURCE", type=Path, help="a catalogue, a MARK .inp, or secr's capture file")
    parser.add_argument(
        "--quantity", choices=("abundance", "survival", "density"), default="abundance", help="(default: abundance)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON; density is per hectare")
    parser.add_argument("--traps", metavar="FILE", type=Path, help="secr's trap file, for its capture file")
    parser.add_argument(
        "--buffer", metavar="METRES", type=float, help="for density: how far from a site (default: about 4 times sigma)"
    )
    parser.add_argument(
        "--detector-type",
        choices=("proximity", "multi"),
        default="proximity",
        help="for density: cameras, or traps that hold an animal for the occasion (default: proximity)",
    )
    parser.add_argument(
        "--intervals", metavar="T,T,…", type=_numbers, default=(), help="for a file: the times between its occasions"
    )
    parser.add_argument(
        "--groups", metavar="N", type=int, help="for a MARK file: how many numbers after a history are frequencies"
    )
    selecting.add_filter(parser)
    selecting.add_occasions(parser)
    selecting.add_options(parser, [each for each in OPTIONS if each.name == "sessions"])


def _numbers(text: str) -> list[float]:
    try:
        return [float(each) for each in text.replace(",", " ").split()]
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"“{text}” is not a list of numbers such as 1,1,2.5") from error


def run(options: shared.Options, progress: TerminalProgress) -> None:
    if options.quantity != "density" and (options.buffer is not None or options.detector_type != "proximity"):
        progress.notice(f"--buffer and --detector-type do nothing for {options.quantity}; add --quantity density.")
    found = _estimated(options, progress)
    named = {name: f"Session {name}: " * (len(found) > 1) for name in found}
    refusals = [f"{options.source}: {named[name]}{each.refusal}" for name, each in found.items() if not each.answer]
    is_empty = len(refusals) == len(found)
    for each in refusals[: -1 if is_empty else None]:
        progress.notice(each)
    if is_empty:
        raise piebald.PiebaldError(refusals[-1])
    if options.json:
        progress.say(json.dumps(_as_json(found), indent=2, ensure_ascii=False))
    else:
        progress.say("\n\n".join(named[name] + _as_text(each) for name, each in found.items() if each.answer))


def _estimated(options: shared.Options, progress: TerminalProgress) -> "dict[str, Population]":
    from piebald.workflows.estimating import Request, estimate, estimate_file

    source, request = options.source, Request(options.quantity, options.detector_type, options.buffer)
    wanted, schedule = selecting.filter_of(options), selecting.schedule_of(options)
    if source.is_dir() or shared.is_catalogue(source):
        if options.traps or options.intervals or options.groups is not None:
            raise piebald.PiebaldError(f"--traps, --intervals and --groups are for files, and {source} is a folder.")
        with piebald.Catalogue(source, read_only=True) as catalogue:
            return estimate(
                catalogue, request, filter=wanted, schedule=schedule, sessions=options.sessions, progress=progress
            )
    if source.exists() and (wanted or schedule != Schedule() or options.sessions != "one"):
        raise piebald.PiebaldError(f"Filters and occasions are for a catalogue; {source} has its occasions already.")
    return estimate_file(
        source, request, traps=options.traps, intervals=options.intervals, groups=options.groups, progress=progress
    )


def _as_text(population: "Population") -> str:
    from piebald.reports.study import population_words as words

    assert population.answer
    rows: list[tuple[str, ...]] = [("", "Model", "Estimate", "From", "To", "")]
    every = [each for fit in population.answer.fits for each in fit.estimates]
    overall = [each for each in every if each.occasion is None]
    overall.sort(key=lambda each: each.quantity != population.request.quantity)
    by_occasion = [each for each in every if each.occasion is not None]
    is_long = len({each.occasion for each in by_occasion}) > _MOST_OCCASIONS_PRINTED
    for each in overall if is_long else overall + by_occasion:
        name = each.quantity + ("" if each.occasion is None else f", occasion {each.occasion + 1}")
        rows.append((name, each.model, *words.tabled(population, each), words.unit_of(population, each.quantity)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    table += ["--json also has the figures for each occasion."] * is_long
    tests = [f"Test of {name}: {test}" for name, test in population.answer.tests.items()]
    return "\n".join([f"{words.headline(population)}.", *words.explanation(population), "", *table, *tests])


def _as_json(found: "dict[str, Population]") -> dict[str, list[dict[str, Any]]]:
    from piebald.reports.study import population_words as words

    said: dict[str, list[dict[str, Any]]] = {"estimates": [], "details": [], "with_doubt": [], "summaries": []}
    for name, population in found.items():
        answer, session = population.answer, {"session": name} if len(found) > 1 else {}
        summary: dict[str, Any] = {"headline": words.headline(population), "notes": words.explanation(population)}
        if answer:
            every = [*(each for fit in answer.fits for each in fit.estimates), words.yearly(population)]
            for each in filter(None, every):
                is_main = each.quantity in (population.request.quantity, "recapture") and each.occasion is None
                said["estimates" if is_main else "details"].append(_row(each) | session)
            if population.doubt and population.doubt.estimate:
                said["with_doubt"].append(_row(population.doubt.estimate) | session)
            tests = {name: test._asdict() for name, test in answer.tests.items()}
            summary |= {"model": answer.quoted.main.model, "tests": tests}
        said["summaries"].append(summary | session)
    return said


def _row(estimate: "Estimate") -> dict[str, Any]:
    numbers = {name: float(f"{getattr(estimate, name):.7g}") for name in ("value", "low", "high")}
    when = {} if estimate.occasion is None else {"occasion": estimate.occasion + 1}
    return {"quantity": estimate.quantity, "model": estimate.model, **numbers, **when}
