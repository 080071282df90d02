"""`piebald roll-call`."""

import argparse
import json
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.workflows.rolls import Register


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "roll-call", "say who was seen on a day, and who was not", run)
    parser.add_argument("--day", "--date", type=_day, help="such as 2025-03-31, or yesterday (default: today)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")
    parser.add_argument("--out", metavar="FILE", type=Path, help="a .csv, .tsv, .xlsx or .json file")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.catalogue.files import outputs
    from piebald.workflows import rolls

    shared.check_out(options)
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        register = rolls.register(catalogue, options.day)
    out = options.out if options.out and str(options.out) != "-" else None
    if options.json or (out and out.suffix.lower() == ".json"):
        text = json.dumps(_as_json(register), indent=2, ensure_ascii=False)
        if out is None:
            return progress.say(text)
        with outputs.staged(out, progress=progress) as output:
            output.path.write_text(f"{text}\n", encoding="utf-8")
    elif options.csv or options.out:
        progress.table(out, rolls.HEADER, register.rows())
    else:
        return progress.say(_as_text(register))
    for alarm in register.alarms:
        progress.notice(alarm)


def _as_json(register: "Register") -> dict[str, Any]:
    from piebald.workflows import rolls

    rows = (dict(zip(rolls.HEADER, row, strict=True)) for row in register.rows())
    return {
        "day": register.days[-1].isoformat(),
        "alarms": register.alarms,
        **{each.replace(" ", "_"): [line.animal.name for line in register.having(each)] for each in rolls.STATUSES},
        "animals": [
            {name: value or None for name, value in row.items() if name not in ("day", "alarm")} for row in rows
        ],
    }


def _as_text(register: "Register") -> str:
    from piebald.workflows import roll_words, rolls

    day = register.days[-1]
    lines = [f"Roll call for {day}: {roll_words.summary(register.lines)}", *(f"ALARM: {e}" for e in register.alarms)]
    width = max((len(each.animal.name) for each in register.lines), default=0)
    for status in rolls.STATUSES:
        if having := register.having(status):
            lines += ["", f"{roll_words.HEADINGS[status]} ({len(having):,})"]
            lines += (f"  {each.animal.name:{width}}  {', '.join(roll_words.last_seen(each))}" for each in having)
    return "\n".join(lines)


def _day(text: str) -> date:
    named = {"today": date.today(), "yesterday": date.today() - timedelta(days=1)}
    try:
        return named.get(text.lower()) or date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a day such as 2025-03-31, or yesterday") from None
