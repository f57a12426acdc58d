"""Kinds of score, a class with its own score, and the advice given where either is in doubt."""

import math
import re
import shlex

import pytest

from tests.engine.cases.sources.pets import PETS, assert_clean_result, named, transformed

THREE = PETS | {"truths": ["cat", "dog", "rat"], "matrix": [[0, 1], [3, 0], [10, 0]]}


def lone(change, heading="p_dog"):
    return f"{heading},y\n{change(0.1)},cat\n{change(0.3)},cat\n{change(0.8)},dog\n"


def logit(p):
    return math.log(p / (1 - p))


def advised_flags(ran):
    """Returns each flag in a refusal, with its value as printed."""
    assert ran.status == 2
    return [shlex.split(flag) for flag in re.findall(r'--[a-z-]+ (?:"[^"]*"|\w+)', ran.error)]


@pytest.mark.parametrize(
    ("content", "offered"),
    [
        (lone(lambda p: round(100 * p)), ["percent"]),
        (lone(logit), ["logit"]),
        (lone(math.log), ["log", "logit"]),
        (transformed(lambda p: p / 2), ["weight"]),
        (transformed(lambda p: round(500 * p)), ["weight"]),
        (transformed(math.log), ["log"]),
        (transformed(lambda p: math.log(p) + 1), ["logit"]),
        (transformed(lambda p: math.log(p) + 1).replace("dog,cat", "a_dog,a_cat"), ["logit"]),
        ("label,score,y\ncat,90,cat\ncat,70,cat\ndog,80,dog\n", ["percent"]),
    ],
)
def test_only_the_kinds_that_fit_are_offered_and_the_first_is_right(content, offered, run):
    flags = advised_flags(run("evaluate", PETS, content, "--truth", "y"))
    kinds = [flag for flag in flags if flag[0] == "--scores"]
    assert [kind for _, kind in kinds] == offered
    assert_clean_result(run("evaluate", PETS, content, "--truth", "y", *kinds[0]))


@pytest.mark.parametrize(
    "content",
    [
        "p_dog\n" + "0.1\n" * 150 + "1.7\n",
        "p_dog\n" + "0.1\n" * 150 + "-0.2\n",
        "p_dog\n0.1\nNA\n",
        "p_dog\n250\n700\n",
        "id,note\nk1,late\n",
        "dog,y\n0.1,cat,extra\n",
    ],
)
def test_no_flag_is_offered_where_none_would_help(content, run):
    assert advised_flags(run("evaluate", PETS, content)) == []


def test_a_third_truth_is_not_taken_for_another_spelling(run):
    ran = run("evaluate", PETS, "dog,y\n0.1,cat\n0.1,dog\n0.1,fox\n", "--truth", "y")
    assert advised_flags(ran) == []


@pytest.mark.parametrize("content", [lone(str, "risk"), lone(str, "x")])
def test_advice_leaves_the_class_of_a_column_to_the_user(content, run):
    assert advised_flags(run("evaluate", PETS, content)) == [["--column", "CLASS=COLUMN"]]
    column = f"dog={content.partition(',')[0]}"
    assert_clean_result(run("evaluate", PETS, content, "--truth", "y", "--column", column))


def test_a_percent_sign_is_not_divided_twice(run):
    content = lone(lambda p: f"{100 * p:.0f}%").replace("30%", "30")
    assert_clean_result(run("evaluate", PETS, content, "--truth", "y", "--scores", "percent"))


def test_percentages_that_do_not_sum_are_named_as_such(run):
    error = run("evaluate", PETS, "cat,dog\n90,10\n70,30\n50,30\n").error
    assert "row 4: the percentages in “cat” and “dog” sum to 80; expected 100" in error


def test_weights_need_every_class(run):
    assert "a column for each" in run("evaluate", PETS, lone(str), "--scores", "weight").error


@pytest.mark.parametrize("content", ["cat,dog\n0,1.0001\n", "dog\n1.0001\n"])
def test_a_hair_above_1_is_1(content, run):
    ran = run("evaluate", PETS | {"matrix": [[0, 1], [3, 2]]}, content)
    assert (ran.json["bayes"]["expected"], "rescaled" in ran.codes) == (2, True)
    assert run("evaluate", PETS, content.replace("1.0001", "1.1")).status == 2


def test_a_heading_makes_logits_only_of_what_cannot_be_probabilities(run):
    assert_clean_result(run("evaluate", PETS, lone(logit, "logit_dog"), "--truth", "y"))
    assert_clean_result(run("evaluate", PETS, lone(math.log, "logprob_dog"), "--truth", "y"))
    ran = run("evaluate", PETS, lone(str, "logit_dog"), "--truth", "y")
    assert_clean_result(ran)
    assert "scores_assumed" in ran.codes
    regression = lone(str, "p_logit").replace("0.8", "1.8")
    assert run("evaluate", PETS, regression, "--column", "dog=p_logit").status == 2


def test_probabilities_go_before_the_logits_beside_them(run):
    content = "logit_cat,logit_dog,p_cat,p_dog,y\n5,-1,.9,.1,cat\n4,0,.7,.3,cat\n0,9,.2,.8,dog\n"
    assert_clean_result(run("evaluate", PETS, content, "--truth", "y"))


@pytest.mark.parametrize("headings", ["label,score", "Klasse,Wert", "predicted class,confidence"])
def test_a_class_with_its_own_score_under_any_headings(headings, run):
    content = f"id,{headings},actual\nk1,cat,0.9,cat\nk2,cat,0.7,cat\nk3,dog,0.8,dog\n"
    assert_clean_result(run("evaluate", PETS, content, "--truth", "actual"))
    assert run("evaluate", PETS, content).json["bayes"]["expected"] == pytest.approx(0.4)
    assert "not for more" in run("evaluate", THREE, content).error


@pytest.mark.parametrize("names", [("0", "1"), ("1", "0")])
def test_a_score_that_is_high_just_where_one_class_is_predicted_is_that_classs(names, run):
    cat, dog = names
    rows = f"{cat},0.1,{cat}\n{cat},0.3,{cat}\n{dog},0.8,{dog}\n"
    content = f"Scored Labels,Scored Probabilities,y\n{rows}"
    assert_clean_result(run("evaluate", named(cat, dog), content, "--truth", "y"))


@pytest.mark.parametrize(
    "content",
    [
        "is_dog,score\n0,0.9\n1,0.7\n0,0.6\n",
        "smoker,score\n0,0.9\n1,0.7\n0,0.6\n",
        "label,score\n0,0.9\n1,0.3\n0,0.2\n1,0.8\n",
    ],
)
def test_an_outcome_or_a_feature_is_not_a_predicted_class(content, run):
    ran = run("evaluate", named("0", "1"), content)
    assert advised_flags(ran) == [["--column", "CLASS=COLUMN"]]


def test_a_high_threshold_is_a_question_with_both_answers(run):
    content = "label,score\n" + "cat,0.6\n" * 6 + "dog,0.9\n" * 6
    flags = [flag for flag, _ in advised_flags(run("evaluate", PETS, content))]
    assert flags == ["--predicted", "--confidence", "--column"]
    own = run("evaluate", PETS, content, "--predicted", "label", "--confidence", "score")
    of_dog = run("evaluate", PETS, content, "--column", "dog=score")
    expected = [ran.json["bayes"]["expected"] for ran in (own, of_dog)]
    assert expected == pytest.approx([(0.6 + 0.1) / 2, (0.4 + 0.1) / 2])


def test_a_few_low_scores_of_a_predicted_class_are_a_question_too(run):
    content = "label,score\n" + "cat,0.9\ndog,0.8\n" * 2 + "dog,0.4\n"
    assert ["--predicted", "COLUMN"] in advised_flags(run("evaluate", PETS, content))
    ran = run("evaluate", PETS, content, "--predicted", "label", "--confidence", "score")
    assert ran.json["bayes"]["expected"] == pytest.approx((0.3 * 2 + 0.2 * 2 + 0.6) / 5)


@pytest.mark.parametrize("flags", [(), ("--skip-bad",)])
def test_a_file_sorted_by_one_classs_score_is_found_out(flags, run):
    content = "label,score\n" + "dog,0.9\ncat,0.9\n" * 300 + "cat,0.1\n"
    assert "less than a half" in run("evaluate", PETS, content, *flags).error


def test_predicted_classes_under_other_names_ask_for_those(run):
    content = "label,score\nLABEL_0,0.9\nLABEL_0,0.7\nLABEL_1,0.8\n"
    assert advised_flags(run("evaluate", PETS, content)) == [["--truth-value", "NAME=VALUE"]]
    ran = run("evaluate", PETS, content, "--truth-value", "dog=LABEL_1")
    assert ran.json["bayes"]["expected"] == pytest.approx(0.4)


@pytest.mark.parametrize(("row", "cases"), [("Total,-0.75", 3), ("Mean,-0.25", 3), ("Total,2", 4)])
def test_a_last_row_that_sums_up_the_others_is_no_case(row, cases, run):
    content = f"word,logit_dog\na,-2.25\nb,1.5\nc,0\n{row}\n\n"
    assert ("sums up the rows" in run("evaluate", PETS, content).error) == (cases == 3)
    assert run("evaluate", PETS, content, "--skip-bad").json["cases"] == cases


def test_two_models_beside_a_yes_or_no_are_compared_once_yes_is_explained(run):
    content = "is_dog,p_lr,p_gbm\n0,0.1,0.1\n0,0.3,0.2\n1,0.8,0.9\n"
    ran = run("compare", PETS, content, "--truth", "is_dog")
    assert advised_flags(ran) == [["--truth-value", "NAME=VALUE"]]
    models = run("compare", PETS, content, "--truth", "is_dog", "--truth-value", "dog=1").json[
        "models"
    ]
    assert (models["lr"]["realised"], models["gbm"]["realised"]) == pytest.approx((1 / 3, 0))
