import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import engine
from engine.sklearn import MinimumRiskClassifier, cost_scorer

X, CODES = make_classification(400, 5, weights=[0.8], flip_y=0.1, random_state=0)
Y = np.array(["ok", "fraud"])[CODES]
COSTS = {"ok": {"pass": 0, "review": 1, "block": 5}, "fraud": {"pass": 9, "review": 1, "block": 0}}
MATRIX = pd.DataFrame(COSTS).T


def slowly(model, cases):
    def best(shares):
        by_class = dict(zip(model.classes_, shares, strict=True))
        return min(COSTS["ok"], key=lambda a: sum(p * COSTS[c][a] for c, p in by_class.items()))

    return [*map(best, model.predict_proba(cases))]


def cost(truths, actions):
    return np.mean([COSTS[truth][action] for truth, action in zip(truths, actions, strict=True)])


@pytest.mark.parametrize(
    ("matrix", "actions"),
    [
        (MATRIX, None),
        (MATRIX, ["block", "pass", "review"]),
        ([[9, 1, 0], [0, 1, 5]], ["pass", "review", "block"]),
    ],
)
def test_a_pipeline_predicts_the_least_risk_action(matrix, actions):
    classifier = MinimumRiskClassifier(LogisticRegression(), matrix, actions)
    model = pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), classifier).fit(X, Y)))
    assert model.predict(X).tolist() == slowly(model, X)
    assert set(model.predict(X)) == {"pass", "review", "block"}
    assert model.score(X, Y) == pytest.approx(-cost(Y, slowly(model, X)))


@pytest.mark.parametrize(
    ("truths", "matrix"),
    [
        (CODES, [[0, 1], [9, 0]]),
        (CODES, pd.DataFrame([[9, 0], [0, 1]], index=[1, 0], columns=[0, 1])),
        (CODES * 1.0, pd.DataFrame([[0, 9], [1, 0]], index=[1, 0], columns=[1, 0])),
        (Y, pd.DataFrame([[0, 1], [9, 0]], index=["ok", "fraud"])),
    ],
)
def test_a_square_matrix_predicts_classes(truths, matrix):
    model = MinimumRiskClassifier(LogisticRegression(), matrix).fit(X, truths)
    is_rare = LogisticRegression().fit(X, CODES).predict_proba(X)[:, 1] > 0.1
    assert ((model.predict(X) == truths[CODES.argmax()]) == is_rare).all()


def test_a_grid_search_goes_by_realised_cost():
    train, test, weightings = np.arange(300), np.arange(300, 400), [None, "balanced"]
    search = GridSearchCV(
        LogisticRegression(),
        {"class_weight": weightings},
        scoring=cost_scorer(MATRIX),
        cv=[(train, test)],
    )
    pickle.loads(pickle.dumps(search)).fit(X, Y)
    scores = search.fit(X, Y).cv_results_["mean_test_score"]
    for weighting, score in zip(weightings, scores, strict=True):
        model = LogisticRegression(class_weight=weighting).fit(X[train], Y[train])
        assert score == pytest.approx(-cost(Y[test], slowly(model, X[test])))


def test_a_fold_may_lack_a_class():
    model, is_ok = LogisticRegression().fit(X, Y), Y == "ok"
    score = cost_scorer(MATRIX)(model, X[is_ok], Y[is_ok])
    assert score == pytest.approx(-cost(Y[is_ok], slowly(model, X[is_ok])))


@pytest.mark.parametrize("truths", [Y, CODES, CODES + 1.0])
def test_the_threshold_tuner_finds_the_cheapest_threshold(truths):
    matrix = pd.DataFrame([[0, 1], [9, 0]], index=truths[[CODES.argmin(), CODES.argmax()]])
    model = LogisticRegression().fit(X, truths)
    tuner = TunedThresholdClassifierCV(model, scoring=cost_scorer(matrix), cv="prefit", refit=False)
    is_wrong = tuner.fit(X, truths).predict(X) != truths
    assert -tuner.best_score_ == pytest.approx(np.mean(is_wrong * np.where(CODES, 9, 1)))
    assert -tuner.best_score_ < np.mean((model.predict(X) != truths) * np.where(CODES, 9, 1))


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (MinimumRiskClassifier(LinearSVC(), MATRIX), "gives no probabilities"),
        (MinimumRiskClassifier(LogisticRegression(), np.eye(3)), "each of the 2 classes"),
        (MinimumRiskClassifier(LogisticRegression(), MATRIX, ["a"]), "3 columns"),
        (MinimumRiskClassifier(LogisticRegression(), MATRIX.set_axis(["a", "b"])), "rows are"),
    ],
)
def test_a_mismatch_is_found_when_fitting(classifier, message):
    with pytest.raises(engine.InputError, match=message):
        classifier.fit(X, Y)


SQUARE = [[0, 1], [9, 0]]
WEIGHTS = np.random.default_rng(0).integers(1, 9, len(Y)) * np.where(CODES, 5, 1)
SPLIT = [(np.arange(300), np.arange(300, 400))]


def cost_of_calls(calls, weights=None):
    return np.average(np.array(SQUARE)[CODES, calls], weights=weights)


class Cautious(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.8).astype(int)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(make_pipeline(model), {}, cv=SPLIT),
        lambda model: FrozenEstimator(make_pipeline(model).fit(X, CODES)),
    ],
)
def test_a_model_with_a_rule_of_its_own_is_scored_by_its_predictions(wrap):
    plain = LogisticRegression()
    models = [FixedThresholdClassifier(plain, threshold=at) for at in (0.01, 0.5, 0.99)]
    models += [TunedThresholdClassifierCV(plain, cv=2, thresholds=9), Cautious(), LinearSVC()]
    for model in (*models, MinimumRiskClassifier(plain, [[0, 5], [1, 0]])):
        fitted = wrap(model).fit(X, CODES)
        score = cost_scorer(SQUARE)(fitted, X, CODES)
        assert score == pytest.approx(-cost_of_calls(fitted.predict(X)))


def test_a_predicted_class_gets_the_action_that_is_best_for_it():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.3).fit(X, CODES)
    score = cost_scorer([[0, 0.5, 1], [9, 0.5, 0]])(model, X, CODES)
    assert score == pytest.approx(-cost_of_calls(model.predict(X)))


@pytest.mark.parametrize("matrix", [MATRIX.iloc[:, ::-1], [[9, 1, 0], [0, 1, 5]]])
def test_actions_chosen_under_one_matrix_are_priced_by_another(matrix):
    model = MinimumRiskClassifier(LogisticRegression(), MATRIX * [1, 2, 1]).fit(X, Y)
    assert cost_scorer(matrix)(model, X, Y) == pytest.approx(-cost(Y, model.predict(X)))
    with pytest.raises(engine.InputError, match="matrix's actions"):
        cost_scorer(MATRIX.set_axis([*"abc"], axis=1))(model, X, Y)


def test_the_response_method_can_be_fixed():
    model = Cautious().fit(X, CODES)
    score = cost_scorer(SQUARE, response_method="predict_proba")(model, X, CODES)
    assert score == pytest.approx(-cost_of_calls((model.predict_proba(X)[:, 1] > 0.1) * 1))
    model = LogisticRegression().fit(X, CODES)
    score = cost_scorer(SQUARE, response_method="predict")(model, X, CODES)
    assert score == pytest.approx(-cost_of_calls(model.predict(X)))


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_routed_weights_reach_the_fit_and_the_score(is_wrapped):
    ((train, test),) = SPLIT
    by_hand = LogisticRegression().fit(X[train], Y[train], sample_weight=WEIGHTS[train])
    costs = [COSTS[y][action] for y, action in zip(Y[test], slowly(by_hand, X[test]), strict=True)]
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        scorer = pickle.loads(
            pickle.dumps(cost_scorer(MATRIX).set_score_request(sample_weight=True))
        )
        if is_wrapped:
            model = MinimumRiskClassifier(model, MATRIX).set_score_request(sample_weight=True)
        for scoring in (scorer, {"score": scorer}, *[None] * is_wrapped):
            found = cross_validate(
                model, X, Y, cv=SPLIT, scoring=scoring, params={"sample_weight": WEIGHTS}
            )
            assert -found["test_score"][0] == pytest.approx(np.average(costs, None, WEIGHTS[test]))


def test_routed_weights_reach_the_threshold_tuner():
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False).fit(X, CODES)
        scorer = cost_scorer(SQUARE).set_score_request(sample_weight=True)
        tuner = TunedThresholdClassifierCV(model, scoring=scorer, cv="prefit", refit=False)
        tuner.fit(X, CODES, sample_weight=WEIGHTS)
    assert -tuner.best_score_ == pytest.approx(cost_of_calls(tuner.predict(X), WEIGHTS))
