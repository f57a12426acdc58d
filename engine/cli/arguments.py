"""The commands and their flags."""

import argparse
import re
from pathlib import Path

from .. import __version__
from ..files import disk
from ..files.problem_file import SCORE_TYPES
from ..model import numbers
from ..model.findings import InputError

COMMANDS = {
    "solve": "find the action of least expected cost",
    "sweep": "find where the decision changes as one input moves",
    "tipping": "find the nearest change on each side of every input",
    "map": "find the best action over two inputs",
    "scenarios": "compare the decisions of the saved scenarios",
    "decide": "decide every case in a file",
    "evaluate": "compare expected and realised cost over a file of cases",
}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
DECIMALS = {"point": ".", "comma": ","}
_CASE_FLAGS = ("column", "scores", "truth", "weight", "cases_sheet", "skip_bad", "prior")
_INPUT = "p:TRUTH, cost:TRUTH:ACTION, fp:LABEL, fn:LABEL or var:NAME"


def number(text: str) -> float:
    return numbers.parse(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="minrisk",
        usage="minrisk [FILE]\n       minrisk COMMAND FILE [options]",
        description="Decisions of least expected cost. Without a command, the window opens.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"MinRisk {__version__}")
    group = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="minrisk")
    each = {
        n: group.add_parser(n, help=h, description=h, allow_abbrev=False)
        for n, h in COMMANDS.items()
    }
    for name, command in each.items():
        # Lets -1e3 and -1/2 be values, as -5 already is.
        command._negative_number_matcher = re.compile(r"-[\d.]")
        command.add_argument(
            "file", type=Path, help="a problem file, or a CSV, TSV, xlsx or ods table"
        )
        if name in ("decide", "evaluate"):
            command.add_argument("cases", type=Path, help="CSV, TSV, gzipped CSV, Parquet or xlsx")
    each["solve"].add_argument(
        "--action",
        action="extend",
        nargs="+",
        default=[],
        metavar="OUTPUT",
        help="also price these",
    )
    sweep, plane = each["sweep"], each["map"]
    sweep.add_argument("--vary", required=True, metavar="INPUT", help=_INPUT)
    sweep.add_argument("--from", dest="low", type=number, metavar="X")
    sweep.add_argument("--to", dest="high", type=number, metavar="Y")
    sweep.add_argument("--absorb", metavar="TRUTH", help="the probability that takes up the change")
    sweep.add_argument("--cases", type=Path, help="sweep a cost over this file of cases")
    for axis in "xy":
        plane.add_argument(f"--{axis}", required=True, metavar="INPUT", help=_INPUT)
        plane.add_argument(f"--{axis}-range", nargs=2, type=number, metavar=("LO", "HI"))
    for command in (sweep, plane, each["tipping"], each["scenarios"]):
        command.add_argument(
            "--with-test", action="store_true", help='add "Test first" as an option'
        )
    for command in (sweep, plane, each["tipping"]):
        command.add_argument(
            "--plot", type=Path, metavar="FILE", help="write the chart as PNG or SVG"
        )
    for command in (sweep, each["decide"], each["evaluate"]):
        _add_case_flags(command)
    each["decide"].add_argument(
        "--bad-rows", type=Path, metavar="FILE", help="skip bad rows, and write them here"
    )
    each["decide"].add_argument(
        "--raw-text",
        action="store_true",
        help="do not put ' before text that a spreadsheet would run",
    )
    each["evaluate"].add_argument(
        "--recalibrate",
        action="store_true",
        help="also fit temperature and bias on half the rows, and test on the rest",
    )
    for name, command in each.items():
        _add_table_flags(command)
        _add_output_flags(command, name == "decide")
    return top


def require_consistent(options: argparse.Namespace) -> None:
    """Refuses flags that would be ignored, and outputs that would overwrite another file named."""
    given = {name: value for name, value in vars(options).items() if value}
    if options.command == "sweep":
        has_cases = "cases" in given
        if ignored := given.keys() & (("absorb", "with_test") if has_cases else _CASE_FLAGS):
            reason = "has no meaning with" if has_cases else "needs"
            raise InputError(f"--{min(ignored).replace('_', '-')} {reason} --cases.")
    outputs: list[Path] = [given[name] for name in ("output", "plot", "bad_rows") if name in given]
    for output in outputs:
        disk.require_distinct(output, options.file, given.get("cases", options.file))
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise InputError(f"{outputs[-1]} is named for two outputs; give each its own file.")


def _add_table_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group("reading FILE")
    flags.add_argument("--objective", choices=("cost", "payoff"), default="")
    flags.add_argument(
        "--truths", choices=("rows", "columns"), default="", help="where a table has its truths"
    )
    flags.add_argument("--sheet", default="", help="the sheet of a workbook")
    flags.add_argument("--input-decimal", choices=DECIMALS, help="a table's decimal mark")


def _add_case_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group("reading the cases")
    flags.add_argument("--column", action="append", default=[], metavar="NAME=COLUMN")
    flags.add_argument("--scores", choices=SCORE_TYPES, help="what the columns hold")
    flags.add_argument("--truth", metavar="COLUMN", help="for labels, a pattern such as true_{}")
    flags.add_argument("--weight", metavar="COLUMN")
    flags.add_argument("--cases-sheet", metavar="SHEET")
    flags.add_argument("--skip-bad", action="store_true", help="count and leave out bad rows")
    flags.add_argument(
        "--prior", action="append", default=[], metavar="NAME=OLD:NEW", help="shift to new priors"
    )


def _add_output_flags(command: argparse.ArgumentParser, needs_file: bool) -> None:
    flags = command.add_argument_group("output")
    flags.add_argument("--format", choices=("text", "csv", "json"), default="text")
    flags.add_argument("-o", "--output", type=Path, metavar="FILE", required=needs_file)
    flags.add_argument("--table", metavar="NAME", help="which table --format csv writes")
    flags.add_argument("--separator", choices=SEPARATORS, help="of CSV output")
    flags.add_argument("--decimal", choices=DECIMALS, help="of CSV output")
