"""Least-risk decisions inside scikit-learn, which only this module needs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import make_scorer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from engine.api import decide
from engine.core import labels
from engine.core.arrays import Floats
from engine.core.findings import InputError

__all__ = ["MinimumRiskClassifier", "cost_scorer"]


class MinimumRiskClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the action of least expected cost under `estimator`'s probabilities.

    The matrix has a row for each class, in the order of `classes_` or by its own labels, and a
    column for each action. Actions are named by `actions`, or else by the matrix's column labels.
    Without either, a square matrix's actions are the classes, and any other's are numbered.
    """

    def __init__(
        self, estimator: Any, matrix: ArrayLike, actions: Sequence[Any] | None = None
    ) -> None:
        self.estimator = estimator
        self.matrix = matrix
        self.actions = actions

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fits a copy of the estimator. Returns this classifier."""
        self.estimator_ = clone(self.estimator).fit(X, y, **fit_params)
        if not hasattr(self.estimator_, "predict_proba"):
            raise InputError(
                f"{type(self.estimator).__name__} gives no probabilities. "
                "Wrap it in CalibratedClassifierCV."
            )
        self.classes_ = self.estimator_.classes_
        self._costs = _costs_for(self.matrix, self.classes_)
        if order := labels.order_for(labels.as_labels(self.actions), _column_names(self.matrix)):
            self._costs = self._costs[:, order]
        self.actions_ = self._action_names()
        for learnt in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, learnt):
                setattr(self, learnt, getattr(self.estimator_, learnt))
        return self

    def _action_names(self) -> Any:
        classes, count = self._costs.shape
        if self.actions is not None and len(self.actions) != count:
            raise InputError(
                f"There are {len(self.actions)} actions for the matrix's {count} columns."
            )
        if self.actions is not None:
            return _as_array(self.actions)
        columns = getattr(self.matrix, "columns", ())
        if _column_names(self.matrix) or set(columns) == set(self.classes_):
            return _as_array(columns)
        if count != classes:
            return np.arange(count)
        # The columns of a square matrix are in the order of its rows.
        return self.classes_[np.argsort(_row_order(self.matrix, self.classes_))]

    def predict(self, X: Any) -> Any:
        """Returns each case's least-risk action. Of tied actions, it is the first."""
        chosen = decide(self.predict_proba(X), self._costs).actions
        return self.actions_[chosen]

    def predict_proba(self, X: Any) -> Any:
        """Returns the estimator's probabilities, by case and class."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Returns minus the mean realised cost. Accuracy would count every review as a mistake."""
        check_is_fitted(self)
        return _CostScorer(self._costs)(self, X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def cost_scorer(matrix: ArrayLike) -> Any:
    """Returns a scorer of minus the mean realised cost of the least-risk actions.

    In TunedThresholdClassifierCV, each side of the threshold gets the action that is best for the
    class predicted there.
    """
    return _CostScorer(matrix)


class _CostScorer:
    """It asks the estimator for its classes, since a test fold may lack one."""

    def __init__(self, matrix: ArrayLike) -> None:
        self._matrix = matrix

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> float:
        shares = estimator.predict_proba(X)
        return -_mean_cost(self._matrix, estimator.classes_, y, shares, sample_weight)

    def __getattr__(self, name: str) -> Any:
        """The threshold tuner takes a scorer apart, and expects the parts of make_scorer's."""
        if name.startswith("__") or name == "_matrix":
            raise AttributeError(name)
        scorer = make_scorer(_mean_cost_of_calls, greater_is_better=False, matrix=self._matrix)
        return getattr(scorer, name)


def _mean_cost_of_calls(
    y_true: Any, y_pred: Any, matrix: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    classes = np.unique(np.concatenate([np.ravel(y_true), y_pred]))
    certainties = np.asarray(y_pred)[:, None] == classes
    return _mean_cost(matrix, classes, y_true, certainties, sample_weight)


def _mean_cost(matrix: ArrayLike, classes: Any, y: Any, shares: Any, weights: Any) -> float:
    costs, is_truth = _costs_for(matrix, classes), np.ravel(y)[:, None] == np.asarray(classes)
    if not (is_known := is_truth.any(axis=1)).all():
        raise InputError(f"The estimator knows no class “{np.ravel(y)[is_known.argmin()]}”.")
    realised = costs[is_truth.argmax(axis=1), decide(shares, costs).actions]
    return float(np.average(realised, weights=weights))


def _costs_for(matrix: ArrayLike, classes: Any) -> Floats:
    """Returns the matrix with its rows in the order of the classes."""
    costs = np.asarray(matrix, dtype=float)
    if costs.ndim != 2 or len(costs) != len(classes):
        raise InputError(
            f"The matrix has the shape {costs.shape}; expected a row for each of the "
            f"{len(classes)} classes, and a column for each action."
        )
    return costs[_row_order(matrix, classes)]


def _row_order(matrix: Any, classes: Any) -> list[int]:
    rows, in_turn = labels.row_labels(matrix), list(range(len(classes)))
    if rows is None or list(matrix.index) == in_turn:
        return in_turn
    if set(matrix.index) == set(classes):
        # By value, so that the class 1.0 finds the row 1.
        return [list(matrix.index).index(each) for each in classes]
    if order := labels.order_for(labels.as_labels(classes), rows):
        return order
    raise InputError(
        f"The matrix's rows are {rows}, but the classes are {list(map(str, classes))}."
    )


def _column_names(matrix: Any) -> labels.Labels:
    """A frame made from a bare array numbers its columns, which names no action."""
    if not hasattr(matrix, "columns") or list(matrix.columns) == list(range(len(matrix.columns))):
        return None
    return labels.column_labels(matrix)


def _as_array(names: Any) -> Any:
    """Beside "Review", numpy would turn the classes 0 and 1 into text."""
    is_mixed = len({isinstance(name, str) for name in names}) > 1
    return np.array(list(names), dtype=object if is_mixed else None)
