"""What every kind of problem must do. The bundled examples serve as its samples."""

import dataclasses
import math
from dataclasses import replace

import pytest

from engine import InputError
from engine.analysis import tipping
from engine.analysis.sweep import sweep
from engine.core.findings import Cell
from engine.document import editing
from engine.files import csv_export, problem_file
from engine.files.importers import table_import
from engine.files.importers.reading import Choices
from engine.kinds.registry import KINDS, kind_of, study_of
from engine.kinds.structured import edits as structured
from engine.kinds.table import edits
from engine.model.edits import edits_that_apply
from engine.reporting import sweep as sweep_report
from engine.reporting.answer import solve_report
from engine.reporting.tipping import report as tipping_report
from tests.samples import EXAMPLES, ROOT

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("*.json"))


@pytest.fixture(params=[*EXAMPLES, *FIXTURES], ids=lambda path: path.stem)
def study(request):
    return study_of(problem_file.load(request.param), {"amount": 100.0})


def test_every_kind_has_samples():
    for paths in (EXAMPLES, FIXTURES):
        assert {problem_file.load(path).kind for path in paths} == {*KINDS}


def test_saving_keeps_everything(study, tmp_path):
    problem_file.save(study.document, tmp_path / "saved.json")
    assert problem_file.load(tmp_path / "saved.json") == study.document


@pytest.mark.parametrize(
    "dialect",
    [
        csv_export.Dialect(),
        csv_export.Dialect(";", ","),
        csv_export.Dialect("\t"),
        csv_export.Dialect(",", ","),
    ],
)
def test_exported_inputs_open_as_the_same_problem(study, dialect, tmp_path):
    csv_export.save(
        csv_export.inputs_table(study.document, dialect.decimal), tmp_path / "in.csv", dialect
    )
    found = table_import.from_file(tmp_path / "in.csv", Choices())
    assert (found.document, found.notes) == (study.document, [])


def test_applying_a_what_if_gives_the_problem_that_was_explored(study):
    for cell in study.input_cells():
        subject = study.input_at(cell)
        assert study.input_named(subject.id)[0] == subject
        changes = {cell: subject.low + 0.37 * (subject.high - subject.low)}
        explored = study.at(changes)
        applied = study_of(
            study.document.edited(edits_that_apply(study, changes)), study.means
        ).valid
        assert applied.winners() == explored.winners()
        assert applied.value(applied.best()) == pytest.approx(explored.value(explored.best()))


def test_tipping_points_are_where_a_sweep_switches(study):
    found = tipping.tipping_points(study).decisions
    assert {*found.cells} == {*study.input_cells()}
    for cell, *edges in zip(found.cells, found.below, found.above, strict=True):
        subject = study.input_at(cell)
        swept = sweep(study, subject)
        for edge in edges:
            if not math.isnan(edge) and subject.low + 1e-9 < edge < subject.high - 1e-9:
                assert pytest.approx(edge) in swept.switch_points


def test_every_table_is_rectangular(study):
    subject = study.input_at(next(study.input_cells()))
    reports = [
        solve_report(study),
        tipping_report(tipping.tipping_points(study)),
        sweep_report.report(sweep(study, subject)),
    ]
    for each in (each for report in reports for each in report.tables):
        assert {len(row) for row in each.rows} == {len(each.columns)}


def test_adding_then_removing_an_entry_changes_nothing(study):
    document = study.document
    for sheet in (
        sheet for section in kind_of(document).sections(document) for sheet in section.sheets
    ):
        for axis in {sheet.row_axis, sheet.column_axis} - {None, "rules"}:
            assert editing.removed(editing.inserted(document, axis, 0), axis, [0]) == document


@pytest.mark.parametrize(
    "blank", [edits.blank(), structured.blank_labels(), structured.blank_sequence()]
)
def test_unfinished_work_can_be_saved(blank, tmp_path):
    document = replace(blank, title="Später")
    problem_file.save(document, tmp_path / "draft.json")
    assert study_of(document).errors
    assert problem_file.load(tmp_path / "draft.json") == document


def test_a_what_if_is_refused_where_the_same_value_typed_would_be(study):
    for cell in study.input_cells():
        if (role := study.input_at(cell).role) in ("probability", "weight"):
            for value in (-0.5, 1.5) if role == "probability" else (-0.5,):
                typed = study.document.edited({cell: str(value)})
                assert study_of(typed, study.means).problem is None
                with pytest.raises(InputError, match="cannot"):
                    study.at({cell: value})


def test_a_table_that_is_absent_has_no_cells(study):
    """The window may still hold a cell whose table has just gone."""
    for field in dataclasses.fields(study.document):
        if getattr(study.document, field.name) in (None, ()):
            assert not study.document.has(Cell(field.name, 0, 0))
