"""The preview names the shape of a file of cases, and starts the job that the file is for."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from PySide6.QtWidgets import QTableView

from engine.cases.sources.source import open_source
from engine.document.cases_link import Capacity, CasesLink
from tests.engine.cases.sources.test_column_types import FIXTURES
from tests.gui.dialogs.test_previews import FRAUD

TWO_MODELS = (
    "id,is_online,is_fraud,p_lr,p_gbm\n1,1,0,.1,.05\n2,0,1,.6,.9\n3,1,0,.2,.1\n4,1,0,.1,.3\n"
)
TOKENS = "sentence_id,token,O,B-PER,I-PER,tag\n1,A,.1,.8,.1,B-PER\n1,b,.7,.1,.2,O\n2,c,.9,.1,0,O\n"
CLASSES, PREDICTED, MODELS = "A score for each class", "The predicted", "One score from each model"
LABELS, SEQUENCE = "A score for each label", "A row for each token"


@pytest.mark.parametrize(
    ("content", "shape", "names", "truth", "scores"),
    [
        (TWO_MODELS, MODELS, "fraud, not fraud", "is_fraud", "Probabilities"),
        ("y,lr,gbm\n0,.1,.2\n1,.7,.9\n0,.3,.1\n", MODELS, "1, 0", "y", "Probabilities"),
        ("churn,score\nN,.1\nN,.3\n", MODELS, "churn, not churn", "churn", "Probabilities"),
        ("y,logit_lr,logit_nn\n0,-2,-1.5\n1,1.5,3\n", MODELS, "1, 0", "y", "Logits"),
        (
            "p_fraud,is_fraud\n.1,0\n.7,1\n",
            CLASSES,
            "fraud, not fraud",
            "is_fraud",
            "Probabilities",
        ),
        ("logit_a,logit_b,y\n2.5,-1,a\n-.5,1.5,b\n", CLASSES, "a, b", "y", "Logits"),
        ("id,cat,dog,n\n1,70,30,5\n2,4,96,7\n", CLASSES, "cat, dog", "", "Percentages"),
        ("lr_a,lr_b,gb_a,gb_b\n.1,.9,.3,.7\n", CLASSES, "a, b", "", "Probabilities"),
        (
            "id,Scored Labels,Scored Probabilities\na,0,.1\nb,1,.9\n",
            CLASSES,
            "0, 1",
            "",
            "Probabilities",
        ),
        (
            "id,label,score\n1,NEG,.9\n2,POS,.8\n3,NEG,.7\n",
            PREDICTED,
            "NEG, POS",
            "",
            "Probabilities",
        ),
        ("p_a,p_b,y_a,y_b\n.9,.8,1,1\n.1,.2,0,1\n", LABELS, "a, b", "y_{}", "Probabilities"),
        ("logit_a,logit_b,a,b\n2.5,1,1,1\n-1.5,-2,0,1\n", LABELS, "a, b", "{}", "Logits"),
        ("y_true,y_pred,y_prob\n0,0,.2\n1,1,.7\n", MODELS, "1, 0", "y_true", "Probabilities"),
        ("is_ill,p_lr\n0,.2\n1,.7\n", MODELS, "ill, not ill", "is_ill", "Probabilities"),
        ("is_new,p_ill\n1,.1\n0,.7\n1,0\n", CLASSES, "ill, not ill", "", "Probabilities"),
        ("y,lr_ill,gb_ill\n0,.2,.1\n1,.7,.9\n", CLASSES, "ill, not ill", "y", "Probabilities"),
        (TOKENS, SEQUENCE, "O, B-PER, I-PER", "tag", "Probabilities"),
    ],
)
def test_a_file_opens_as_what_it_is(content, shape, names, truth, scores, user, bring):
    def answer(dialog):
        assert dialog.shape.currentText().startswith(shape)
        assert (dialog.names.text(), dialog.scores.currentText()) == (names, scores)
        assert dialog.ok.isEnabled(), dialog.fault.text()

    other = FRAUD | {"truths": ["A", "B", "C"], "matrix": [[0, 1], [1, 0], [2, 0]]}
    bring(content, answer, other)
    assert user.document.cases.truth == truth
    assert len(user.window.session.cases.loaded.batch) == content.count("\n") - 1


@pytest.mark.parametrize(("problem", "scored"), [(None, "fraud"), (FRAUD, "Fraud")])
def test_two_models_open_by_name_with_no_correction(problem, scored, user, bring):
    bring(TWO_MODELS, lambda _: None, problem)
    models = user.document.cases.models
    assert [(m.model_name, dict(m.columns)[scored]) for m in models] == [
        ("lr", "p_lr"),
        ("gbm", "p_gbm"),
    ]
    batch = user.window.session.cases.loaded.batch
    assert batch.truths.tolist() == [[1, 0, 1, 1]]
    assert batch.probabilities[0, 0].tolist() == [0.1, 0.6, 0.2, 0.1]


def test_the_class_that_models_score_is_the_one_that_they_foretell(user, bring):
    bring("y,p_lr,p_gbm\nFraud,.3,.1\nGenuine,.9,.8\nGenuine,.7,.9\n", lambda _: None, FRAUD)
    assert [dict(m.columns)["Genuine"] for m in user.document.cases.models] == ["p_lr", "p_gbm"]


def test_another_shape_can_be_chosen(user, bring, pick):
    def answer(dialog):
        pick(dialog.shape, LABELS)
        assert dialog.names.text() == "lr, gbm"
        assert dialog.use.currentText().startswith("A new problem")

    bring(TWO_MODELS, answer, FRAUD)
    assert (user.document.positions, user.document.cases.rivals) == (("lr", "gbm"), ())


def test_a_predicted_class_can_be_chosen_where_its_scores_do_not_show_it(user, bring, pick):
    def answer(dialog):
        pick(dialog.use, "The open problem")
        pick(dialog.shape, PREDICTED)
        assert "“score” for the class in “call”" in dialog.reading.text()

    bring("call,score\nFraud,0.3\nGenuine,0.9\nFraud,0.8\n", answer, FRAUD)
    shares = user.window.session.cases.loaded.batch.probabilities[0, 0]
    assert shares.tolist() == pytest.approx([0.3, 0.1, 0.8])


def test_scores_that_need_rescaling_wait_to_be_told(user, bring, pick):
    def answer(dialog):
        assert "sum to 0.5" in dialog.fault.text()
        assert not dialog.ok.isEnabled()
        pick(dialog.scores, "Weights")

    bring("p_Fraud,p_Genuine\n0.1,0.4\n0.9,0.9\n", answer, FRAUD)
    assert user.window.session.cases.loaded.batch.probabilities[0, 0].tolist() == [0.2, 0.5]


def test_next_months_file_needs_no_truths_and_keeps_the_models_and_the_limit(user, bring, tmp_path):
    bring(TWO_MODELS, lambda _: None, FRAUD)
    link = user.document.cases
    old = str(tmp_path / "old.csv")
    (tmp_path / "old.csv").write_text(TWO_MODELS)
    rivals = tuple(replace(rival, path=old) for rival in link.rivals)
    link = replace(link, path=old, rivals=rivals, capacity=Capacity("Block", "1"))
    bring("id,p_lr,p_gbm\n9,.4,.5\n", lambda _: None, replace(user.document, cases=link))
    now = user.document.cases
    assert (now.path, now.truth, now.capacity) == (str(tmp_path / "file.csv"), "", link.capacity)
    assert [model.model_name for model in now.models] == ["lr", "gbm"]


def test_columns_of_any_type_are_previewed_and_listed(user, tmp_path):
    others = {"key": [b"\xff", b"a"], "wait": [timedelta(1)] * 2, "box": [[1.5], [2.5, 3.5]]}
    times = open_source(CasesLink(str(FIXTURES / "times.parquet")))
    frame = times.head.rename(lambda at: times.columns[int(at)]).with_columns(pl.DataFrame(others))
    frame.write_parquet(path := tmp_path / "c.parquet")
    user.in_dialog(lambda dialog: user.click(dialog.ok))
    user.window.documents.open_path(path)
    user.settle()
    user.tab("each-case")
    model = user.panel.findChild(QTableView).model()
    shown = [model.index(0, at).data() for at in range(model.columnCount())]
    assert {"2024-01", "0xff", "P1D", "1970-01-01T05:30:00+05:30"} <= set(shown)


def test_opening_the_saved_file_again_changes_nothing(user, bring, tmp_path):
    bring(TWO_MODELS, lambda _: None, FRAUD)
    before = user.document

    def answer(dialog):
        assert dialog.shape.currentText().startswith(MODELS)
        user.click(dialog.ok)

    user.in_dialog(answer)
    user.window.documents.link_cases(tmp_path / "file.csv")
    user.settle()
    assert user.document == before
