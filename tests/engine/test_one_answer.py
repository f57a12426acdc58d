"""Every command, the API and every export must name the same decision and figures."""

import csv
import io
import re
from random import Random

import openpyxl
import pytest

import engine
from engine.cases.column_means import study_with_columns
from engine.core.findings import Cell
from engine.document import editing
from engine.files import problem_file
from tests import samples


@pytest.fixture(params=[*samples.EXAMPLES, *range(16)], ids=lambda p: getattr(p, "stem", p))
def path(request, tmp_path):
    if not isinstance(request.param, int):
        return request.param
    path = tmp_path / "random.json"
    problem_file.save(samples.document(samples.rich_table(Random(request.param))), path)
    return path


def recommendation(report):
    """The first move and its value, from what `solve` prints as JSON."""
    return report["best"][0], report["strategy"]["value"] if "strategy" in report else report[
        "expected"
    ]


def test_solve_says_the_same_in_every_form(path, minrisk):
    report = minrisk("solve", path).json
    decision, value = recommendation(report)
    assert engine.report(path) == report
    first = next(csv.DictReader(io.StringIO(minrisk("solve", path, form="csv").out)))
    assert decision in first.values()
    figures = [float(cell) for cell in first.values() if re.fullmatch(r"-?[\d.]+(e-?\d+)?", cell)]
    assert pytest.approx(value) in figures
    paragraphs = minrisk("solve", path, form="text").out.split("\n\n")
    assert any(
        paragraph.startswith((f"Choose {decision}", f"Run {decision}"))
        for paragraph in paragraphs[:2]
    )


def test_every_sweep_passes_through_the_decision(path, minrisk):
    decision, _ = recommendation(engine.report(path))
    study = study_with_columns(problem_file.load(path))
    one_per_field = {cell.whole: study.input_at(cell) for cell in study.input_cells()}
    for subject in one_per_field.values():
        swept = minrisk("sweep", path, "--vary", subject.id).json
        margin = 1e-6 * (subject.high - subject.low)
        for segment in swept["segments"]:
            if segment["from"] + margin < subject.value < segment["to"] - margin:
                assert segment["best"][0] == decision, subject.id


def test_a_scenario_of_the_same_inputs_has_the_same_answer(path, minrisk, tmp_path):
    problem_file.save(editing.kept(problem_file.load(path), "Now"), tmp_path / "kept.json")
    found = minrisk("scenarios", "kept.json").json["scenarios"]["Now"]
    assert (found["best"][0], found["expected"]) == recommendation(engine.report(path))


@pytest.mark.parametrize("flags", [[], ["--with-test"], ["--without-test"]])
def test_the_tests_are_in_unless_left_out_on_purpose(flags, minrisk):
    (path,) = (path for path in samples.EXAMPLES if path.name.startswith("23"))
    best = ["Drill" if flags == ["--without-test"] else "Seismic test"]
    assert minrisk("solve", path, *flags).json["best"] == best
    (scenario,) = minrisk("scenarios", path, *flags).json["scenarios"].values()
    assert scenario["best"] == best
    segments = minrisk("sweep", path, "--vary", "p:Dry", *flags).json["segments"]
    here = next(segment for segment in segments if segment["from"] < 0.5 < segment["to"])
    assert here["best"] == best
    dry = minrisk("tipping", path, *flags).json["inputs"]["p:Dry"]
    assert dry["above"] == pytest.approx(here["to"])
    regions = minrisk("map", path, "--x", "p:Dry", "--y", "p:Wet", *flags).json["regions"]
    assert regions[best[0]] > 0
    assert ("Seismic test" in regions) == (flags != ["--without-test"])


def test_exported_inputs_give_the_same_answer(path, minrisk):
    minrisk("solve", path, "--table", "inputs", "-o", "inputs.csv", form="csv")
    found = minrisk("solve", "inputs.csv").json
    decision, value = recommendation(engine.report(path))
    assert recommendation(found) == (decision, pytest.approx(value))


def test_the_memo_and_the_workbook_lead_with_the_same_answer(path, minrisk, tmp_path):
    document = problem_file.load(path)
    command = ["evaluate", path, document.cases.path] if document.cases else ["solve", path]
    paragraphs = minrisk(*command, form="text").out.split("\n\n")
    headline = paragraphs[1 if document.title else 0].split(". ")[0]
    assert minrisk("report", path, "-o", "all.xlsx").status == 0
    first_sheet = openpyxl.load_workbook(tmp_path / "all.xlsx").worksheets[0]
    assert any(headline in str(cell) for row in first_sheet.values for cell in row)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("has_effects", [False, True])
def test_a_file_of_one_case_is_decided_as_that_case_is(seed, has_effects, minrisk, tmp_path):
    random = Random(seed)
    problem = samples.table(random)
    if has_effects:
        # Some effects cancel their costs exactly.
        effects = [[c * random.choice([0, 10, -10, 3]) for c in row] for row in problem["matrix"]]
        problem["effects"] = {"name": "QALYs", "matrix": effects, "worth": 0.1}
    rows = [problem["truths"], [repr(float(share)) for share in problem["probabilities"]]]
    (tmp_path / "one.csv").write_text("\n".join(map(",".join, rows)))
    report = minrisk("solve", problem).json
    assert minrisk("decide", problem, "one.csv", "-o", "out.csv").status == 0
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["decision"] == report["best"][0]
    expected = minrisk("evaluate", problem, "one.csv").json["bayes"]["expected"]
    scale = float(max(abs(cost) for costs in problem["matrix"] for cost in costs))
    assert expected == pytest.approx(report["expected"], abs=1e-12 * scale)


def shuffled_and_renamed(document, random):
    for axis in ("truths", "actions"):
        count = document.length(axis)
        document = document.rearranged(axis, random.sample(range(count), count))
        names = getattr(document, axis)
        document = document.edited({Cell(axis, at): f"new {n}" for at, n in enumerate(names)})
    return document


def by_old_name(figures):
    return {name.removeprefix("new "): value for name, value in figures.items()}


@pytest.mark.parametrize("seed", range(40))
def test_renaming_and_reordering_change_no_result(seed):
    random = Random(seed)
    document = samples.document(samples.rich_table(random))
    before = engine.report(problem_file.to_json(document))
    after = engine.report(problem_file.to_json(shuffled_and_renamed(document, random)))
    assert by_old_name(after["actions"]) == pytest.approx(before["actions"])
    assert by_old_name(after["strategy"]["first"]) == pytest.approx(before["strategy"]["first"])
    assert {name.removeprefix("new ") for name in after["best"]} == set(before["best"])
    assert after["evpi"] == pytest.approx(before["evpi"])


@pytest.mark.parametrize("seed", range(4))
def test_renaming_and_reordering_keep_a_calibration_and_its_columns(seed, minrisk, tmp_path):
    random = Random(seed)
    lines = ["A,B,C,truth"]
    for _ in range(200):
        weights = [random.random() for _ in "ABC"]
        truth = random.choices("ABC", [5 * weights[0], weights[1], 2 * weights[2]])[0]
        lines.append(",".join([*(repr(weight / sum(weights)) for weight in weights), truth]))
    (tmp_path / "c.csv").write_text("\n".join(lines))
    flags = "--truth", "truth", "--recalibrate", "--save", "fitted.json"
    uncalibrated = minrisk("evaluate", samples.THREE_CLASSES, "c.csv", *flags).json
    before = minrisk("evaluate", "fitted.json", "c.csv").json
    edited = shuffled_and_renamed(problem_file.load(tmp_path / "fitted.json"), random)
    problem_file.save(edited, tmp_path / "edited.json")
    after = minrisk("evaluate", "edited.json", "c.csv").json
    assert before["log_loss"] < uncalibrated["log_loss"]
    assert after["bayes"]["realised"] == pytest.approx(before["bayes"]["realised"])
    assert by_old_name(after["bayes"]["counts"]) == before["bayes"]["counts"]
