"""The flags that every command takes."""

import argparse
from pathlib import Path

from engine.files.csv_export import Dialect
from engine.files.importers.reading import SHAPE_TITLES, Choices

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
DECIMALS = {"point": ".", "comma": ","}


def add_table_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group("reading FILE")
    flags.add_argument("--objective", choices=("cost", "payoff"), default="")
    flags.add_argument(
        "--shape", choices=SHAPE_TITLES, default="", help="of a table whose headings do not show it"
    )
    flags.add_argument(
        "--truths",
        default="",
        metavar="WHERE",
        help="rows or columns; in a list of pairings, the heading of the truths",
    )
    flags.add_argument("--worth", default="", metavar="W", help="of one unit of the second outcome")
    flags.add_argument("--sheet", default="", help="the sheet of a workbook")
    flags.add_argument("--input-decimal", choices=DECIMALS, help="a table's decimal mark")
    flags.add_argument(
        "--unnamed", action="store_true", help="the table is numbers only: number its names"
    )
    flags.add_argument(
        "--encoding",
        default="",
        metavar="NAME",
        help="of a table or file of cases that is not Unicode, such as cp1250",
    )


def add_output_flags(command: argparse.ArgumentParser, needs_file: bool) -> None:
    flags = command.add_argument_group("output")
    flags.add_argument("--format", choices=("text", "csv", "json"), default="text")
    flags.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        required=needs_file,
        help="a file, or - for standard output",
    )
    flags.add_argument("--table", metavar="NAME", help="which table --format csv writes")
    flags.add_argument("--separator", choices=SEPARATORS, help="of CSV output")
    flags.add_argument("--decimal", choices=DECIMALS, help="of CSV output")


def choices_of(options: argparse.Namespace) -> Choices:
    """Returns what the flags say about reading FILE."""
    return Choices(
        truths=options.truths,
        shape=options.shape,
        worth=options.worth,
        objective=options.objective,
        decimal=DECIMALS.get(options.input_decimal, ""),
        sheet=options.sheet,
        encoding=options.encoding,
        is_unnamed=options.unnamed,
        is_for_cases=bool(getattr(options, "cases", None)),
    )


def dialect_of(options: argparse.Namespace) -> Dialect:
    """Returns what the flags say about writing CSV."""
    decimal = DECIMALS.get(options.decimal, ".")
    usual_separator = ";" if decimal == "," else ","
    return Dialect(SEPARATORS.get(options.separator, usual_separator), decimal)
