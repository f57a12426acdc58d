"""Least-risk decisions inside scikit-learn, which only this module needs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from engine.api import decide
from engine.core import labels
from engine.core.arrays import Floats, Integers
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
        if get_config()["enable_metadata_routing"]:
            fit_params = process_routing(self, "fit", **fit_params).estimator.fit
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
        count = self._costs.shape[1]
        if self.actions is None:
            names = _actions_of(self.matrix, self.classes_)
            return np.arange(count) if names is None else names
        if len(self.actions) != count:
            raise InputError(
                f"There are {len(self.actions)} actions for the matrix's {count} columns."
            )
        return _as_array(self.actions)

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
        chosen = decide(self.predict_proba(X), self._costs).actions
        return -_mean_cost(self._costs, self.classes_, y, chosen, sample_weight)

    def get_metadata_routing(self) -> Any:
        """Returns the routes by which metadata, such as weights, reach the estimator's fit."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=to_fit)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def cost_scorer(matrix: ArrayLike, *, response_method: str | None = None) -> Any:
    """Returns a scorer of minus the mean realised cost.

    A model with a rule of its own, such as a threshold, is scored by its `predict`. Any other is
    scored by the least-risk actions under its `predict_proba`. `response_method` fixes which.
    """
    if response_method not in (None, "predict", "predict_proba"):
        raise InputError(
            f"The response method is “{response_method}”; expected predict or predict_proba."
        )
    return _CostScorer(matrix, response_method)


class _CostScorer:
    """It asks the estimator for its classes, since a test fold may lack one."""

    def __init__(self, matrix: ArrayLike, response_method: str | None) -> None:
        self._matrix, self._method = matrix, response_method
        self._of_classes = make_scorer(_mean_cost_of_calls, greater_is_better=False, matrix=matrix)

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = estimator.classes_
        costs = _costs_for(self._matrix, classes)
        uses_predict = self._method == "predict" if self._method else _has_own_rule(estimator, X)
        if uses_predict:
            own_actions = getattr(_deciding_step(estimator), "actions_", None)
            chosen = _columns_for(estimator.predict(X), self._matrix, classes, own_actions)
        else:
            chosen = decide(estimator.predict_proba(X), costs).actions
        return -_mean_cost(costs, classes, y, chosen, sample_weight)

    def set_score_request(self, **requests: Any) -> Self:
        """Asks for routed metadata, as in `sample_weight=True`. Returns this scorer."""
        self._of_classes.set_score_request(**requests)
        return self

    def __getattr__(self, name: str) -> Any:
        """Routers and the threshold tuner take a scorer apart, and expect make_scorer's parts."""
        if name.startswith("__") or name == "_of_classes":
            raise AttributeError(name)
        return getattr(self._of_classes, name)


def _deciding_step(model: Any) -> Any:
    """Returns the classifier whose `predict` a pipeline, a search or a frozen model passes on."""
    if isinstance(model, FrozenEstimator):
        return _deciding_step(model.estimator)
    if isinstance(model, Pipeline):
        return _deciding_step(model[-1])
    return _deciding_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def _has_own_rule(model: Any, X: Any) -> bool:
    """Returns whether `predict` is meant as something other than the most probable class."""
    step = _deciding_step(model)
    if any(hasattr(step, name) for name in ("threshold", "best_threshold_", "actions_")):
        return True
    if not hasattr(model, "predict_proba"):
        return True
    # Some of scikit-learn's own, such as SVC, stray from their probabilities by accident.
    if not hasattr(step, "predict") or step.predict.__module__.startswith("sklearn."):
        return False
    shares = np.asarray(model.predict_proba(X))
    is_predicted = _matches(model.predict(X), model.classes_)
    return bool(((shares * is_predicted).sum(axis=1) < shares.max(axis=1)).any())


def _columns_for(predicted: Any, matrix: Any, classes: Any, own_actions: Any = None) -> Integers:
    """Returns the matrix's column for each prediction: one of `own_actions`, or else a class.

    A class that names no action stands for the action that is best if it is true.
    """
    costs, actions = _costs_for(matrix, classes), _actions_of(matrix, classes)
    offered = {*np.ravel(predicted), *(() if own_actions is None else own_actions)}
    if actions is not None and offered <= set(actions):
        return np.asarray(_matches(predicted, actions).argmax(axis=1))
    if own_actions is not None and len(own_actions) == costs.shape[1] and not _column_names(matrix):
        return np.asarray(_matches(predicted, own_actions).argmax(axis=1))
    if not offered <= set(classes):
        raise InputError(
            f"The model predicts {sorted(map(str, offered))}; expected its classes, or the "
            "matrix's actions."
        )
    return decide(_matches(predicted, classes), costs).actions


def _mean_cost_of_calls(
    y_true: Any, y_pred: Any, matrix: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    classes = np.unique(np.concatenate([np.ravel(y_true), y_pred]))
    chosen = _columns_for(y_pred, matrix, classes)
    return _mean_cost(_costs_for(matrix, classes), classes, y_true, chosen, sample_weight)


def _mean_cost(costs: Floats, classes: Any, y: Any, chosen: Integers, weights: Any) -> float:
    is_truth = _matches(y, classes)
    if not (is_known := is_truth.any(axis=1)).all():
        raise InputError(f"The estimator knows no class “{np.ravel(y)[is_known.argmin()]}”.")
    return float(np.average(costs[is_truth.argmax(axis=1), chosen], weights=weights))


def _matches(values: Any, names: Any) -> Any:
    """Returns, by value and name, whether the two are equal."""
    return np.ravel(values)[:, None] == np.asarray(names)


def _actions_of(matrix: Any, classes: Any) -> Any:
    """Returns the names of the matrix's columns, or None if they are only numbered."""
    columns = getattr(matrix, "columns", ())
    if _column_names(matrix) or set(columns) == set(classes):
        return _as_array(columns)
    if np.shape(matrix)[1] != len(classes):
        return None
    # The columns of a square matrix are in the order of its rows.
    return np.asarray(classes)[np.argsort(_row_order(matrix, classes))]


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
