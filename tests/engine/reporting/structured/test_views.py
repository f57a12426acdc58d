import pytest

from engine.reporting.chart import Chart
from engine.reporting.structured import decoder_reports, output_working
from tests import samples
from tests.engine.kinds.structured.problems import labels


def example(prefix):
    return samples.study_of(samples.example(prefix)).valid


def bars_of(report):
    return {bar.name: bar.parts[0].end for bar in report.charts[0].bars}


@pytest.mark.parametrize("prefix", ["31", "32", "33", "34", "35", "36", "41", "42"])
@pytest.mark.parametrize(
    "view", [decoder_reports.compare_report, output_working.report, decoder_reports.paths_report]
)
def test_each_view_is_a_sentence_a_picture_and_then_numbers(view, prefix):
    report = view(example(prefix))
    assert report.headline.endswith(".")
    assert isinstance(report.blocks[0], Chart)
    rows = [(row, table.columns) for table in report.tables for row in table.rows]
    assert rows
    assert all(len(row) == len(columns) for row, columns in rows)


def test_compare_prices_each_goals_output_under_the_problems_own_loss():
    report = decoder_reports.compare_report(example("31"))
    assert report.headline == (
        "The goal matters: aiming at the fewest mistakes or being exactly right gives 01 (Y2), "
        "which adds 1.5 to the expected cost."
    )
    assert bars_of(report) == pytest.approx(
        {
            "Fewest mistakes: 01": 2.8,
            "Exactly right (joint MAP): 01": 2.8,
            "Least cost: 10": 1.3,
            "Best overlap (F1): 11": 2.05,
        }
    )
    assert [bar.is_best for bar in report.charts[0].bars] == [False, False, True, False]


def test_compare_never_marks_an_output_that_breaks_the_rules_as_best():
    table = decoder_reports.compare_report(example("35")).tables[0]
    assert table.rows[-1][:3] == ("Ignoring the rules", "000", 1.0)
    assert {row for row, _ in table.best} == {0, 1, 2}


def test_working_shows_each_choice_beside_the_best_other():
    assert bars_of(output_working.report(example("31"))) == pytest.approx(
        {"Y1: present": 0.65, "Y1: absent": 1.4, "Y2: absent": 0.65, "Y2: present": 1.4}
    )


def test_working_draws_the_closest_calls_of_many_labels():
    problem = samples.study(labels([0.01] * 50 + [0.49])).valid
    assert list(bars_of(output_working.report(problem)))[-2:] == ["Y50: absent", "Y50: present"]


def test_working_under_f1_draws_the_best_output_of_each_size():
    problem = samples.study(labels([0.5, 0.2], loss="f1")).valid
    assert bars_of(output_working.report(problem)) == pytest.approx(
        {"00 (none)": 0.4, "10 (Y0)": 0.4 + 0.1 * 2 / 3, "11 (Y0 and Y1)": 0.5 * 2 / 3 + 0.1}
    )


def test_working_draws_vanishing_chances_against_the_highest():
    problem = samples.study(labels([0.6] * 5000, loss="exact")).valid
    lengths = [bar.parts[0].end for bar in output_working.report(problem).charts[0].bars]
    assert lengths == pytest.approx([1, *[0.4 / 0.6] * 4])


def test_working_says_which_rule_a_typed_output_breaks():
    assert (
        "breaks the rule “Never I after O”"
        in output_working.report(example("42"), "OOIIO").headline
    )


@pytest.mark.parametrize(
    ("prefix", "headline"),
    [
        ("41", "The best path depends on the goal at 1 position: Wed."),
        ("42", "The rules turn the best path away from the likeliest symbol at 1 position: New."),
    ],
)
def test_paths_says_where_and_why_the_paths_part(prefix, headline):
    assert decoder_reports.paths_report(example(prefix)).headline == headline


def test_scores_plots_the_label_asked_for_or_else_the_one_furthest_out():
    problem = samples.study(labels([0.35, 0.65], scores=[0.35, 0.1])).valid
    assert (
        "That adds 0.3 to the expected Hamming loss"
        in decoder_reports.scores_report(problem).headline
    )
    assert decoder_reports.scores_report(problem).charts[0].x_label == "Score of Y1"
    assert decoder_reports.scores_report(problem, 0).charts[0].now == (0.35,)
