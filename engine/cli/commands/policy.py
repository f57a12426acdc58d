"""`minrisk policy`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.cases.policy import case_files
from engine.cases.shipping.shipment import DIALECTS, prepare_shipment
from engine.cli import case_flags
from engine.core.findings import InputError
from engine.document.document import Document
from engine.files import disk
from engine.reporting.cases import policy_code
from engine.reporting.report import Report

_LANGUAGES = {".sql": "sql", ".py": "python"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, help=case_flags.CASES_HELP)
    parser.add_argument(
        "--as",
        dest="language",
        choices=[*_LANGUAGES.values()],
        help="by default, as the output's name ends",
    )
    parser.add_argument("--dialect", choices=DIALECTS, help="of SQL; by default sqlite")
    case_flags.add_case_flags(parser)


def run(document: Document, options: Namespace) -> Report:
    language = options.language or _LANGUAGES.get(options.output.suffix.lower())
    if language is None:
        raise InputError("Give --as sql or --as python, or an output that ends in .sql or .py.")
    if language == "python" and options.dialect:
        raise InputError("--dialect is for SQL, not for Python.")
    dialect = (options.dialect or "sqlite") if language == "sql" else None
    cases = case_files.open_cases(document, options.cases, case_flags.options_of(document, options))
    found = policy_code.report_code(
        prepare_shipment(cases.study, cases.predictions), document.title, dialect
    )
    disk.write_bytes(options.output, found.code.encode())
    form = f"SQL for {DIALECTS[dialect]}" if dialect else "Python"
    headline = f"Wrote the policy to {disk.name_of(options.output)}, as {form}."
    return Report(found.blocks, found.data, [*found.notes, *cases.predictions.notes], headline)
