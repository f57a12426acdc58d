"""`minrisk report`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from engine.core.findings import Finding, InputError
from engine.document.document import Document
from engine.files import disk
from engine.reporting.memo import topics
from engine.reporting.memo.contents import workbook_of
from engine.reporting.report import Report

_MEMO_SUFFIXES = (".pdf", ".html", ".htm")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--one-page", action="store_true", help="write the one-page memo")


def run(document: Document, options: Namespace) -> Report:
    output, suffix = options.output, options.output.suffix.lower()
    if suffix not in (*_MEMO_SUFFIXES, ".xlsx"):
        raise InputError(
            f"The memo is written as .pdf or .html, and its tables as .xlsx; found “{output.name}”."
        )
    if suffix == ".xlsx" and options.one_page:
        raise InputError("--one-page is for a .pdf or .html memo; a workbook has every table.")
    contents = topics.contents_of_document(document)
    notes = []
    if suffix == ".xlsx":
        disk.write_bytes(output, workbook_of(contents, document.memo))
    else:
        choices = replace(document.memo, one_page=options.one_page or document.memo.one_page)
        if warning := options.save_memo(topics.memo_of(contents, choices), output):
            notes.append(Finding("missing_font", warning))
    headline = contents.recommendation.headline
    data = {"output": str(output), "recommendation": headline}
    return Report([headline, f"Wrote {output}."], data, notes)
