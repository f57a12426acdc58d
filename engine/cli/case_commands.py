"""The commands that read a file of cases."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..cases import curves, evaluation, linking, writing
from ..cases.batch import Batch
from ..cases.deciding import Decider
from ..files.csv_out import Dialect
from ..model import numbers
from ..model.document import CasesLink, Document
from ..model.findings import Finding, InputError
from ..model.report import Report, Table
from ..model.wording import counted


def report(document: Document, options: Namespace, dialect: Dialect | None) -> Report:
    link = _link(document, options)
    linked = linking.linked(document, link)
    decider, reader = Decider(linked.study), linked.reader
    if options.command == "decide":
        target = writing.Target(options.output, dialect, not options.raw_text)
        writing.write_decisions(reader, decider, target, bad_rows=options.bad_rows)
        counts = {"cases": reader.cases, "skipped": reader.skipped}
        table = Table("summary", "", [*counts], [[*counts.values()]], shown=False)
        found = Report(
            [f"Decided {counted(reader.cases, 'case')} into {options.output}.", table], counts
        )
    elif options.command == "sweep":
        subject, _ = linked.study.input_named(options.vary)
        found = curves.cost_sweep(
            linked.study, subject, linked.batches(), options.low, options.high
        )
    else:
        found = evaluation.report(decider, linked.batches())
        found = replace(found, data={**found.data, "skipped": reader.skipped})
        if options.recalibrate:
            raw = Batch.joined([piece.batch for piece in reader.pieces()])
            gain = evaluation.recalibration_report(decider, raw, link)[1]
            found = Report([*found.blocks, *gain.blocks], {**found.data, **gain.data}, found.notes)
    notes = [*reader.notes, *found.notes]
    if link.recalibration or (link.priors and not options.prior):
        notes.append(
            Finding("adjusted", "The problem's saved priors or recalibration were applied.")
        )
    return replace(found, notes=notes)


def _link(document: Document, options: Namespace) -> CasesLink:
    """The flags, on top of the saved mapping if the problem was saved with this very file."""
    path, saved = options.cases.absolute(), document.cases
    is_saved = saved is not None and Path(saved.path).resolve() == path.resolve()
    link = saved if saved and is_saved else CasesLink(str(path))
    names = linking.heads_of(document).score_names if options.column or options.prior else ()
    columns = dict(link.columns) | dict(
        _pair(text, "--column", "NAME=COLUMN", names) for text in options.column
    )
    return replace(
        link,
        columns=tuple(columns.items()),
        truth=link.truth if options.truth is None else options.truth,
        weight=link.weight if options.weight is None else options.weight,
        scores=options.scores or link.scores,
        sheet=options.cases_sheet or link.sheet,
        skip_bad=link.skip_bad or options.skip_bad or bool(getattr(options, "bad_rows", None)),
        priors=tuple(_prior(text, names) for text in options.prior) or link.priors,
    )


def _pair(text: str, flag: str, form: str, names: Sequence[str]) -> tuple[str, str]:
    if "=" not in text:
        raise InputError(f"{flag} is “{text}”; expected {form}.")
    # A name may itself hold an equals sign, as in ">=50K".
    name = max(
        (n for n in names if text.startswith(f"{n}=")), key=len, default=text.partition("=")[0]
    )
    return name, text[len(name) + 1 :]


def _prior(text: str, names: Sequence[str]) -> tuple[str, float, float]:
    name, values = _pair(text, "--prior", "NAME=OLD:NEW", names)
    old, _, new = values.partition(":")
    if not (numbers.is_number(old) and numbers.is_number(new)):
        raise InputError(f"--prior is “{text}”; expected NAME=OLD:NEW, such as fraud=0.5:0.01.")
    return name, numbers.parse(old), numbers.parse(new)
