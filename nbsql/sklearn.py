"""A scikit-learn estimator over `nbsql.train`, for frames that mix categories, numbers and text."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Self

import duckdb

import nbsql
from nbsql.errors import missing_extra
from nbsql.model import Model, _unpickle
from nbsql.steps.options import plain
from nbsql.steps.storage import as_bytes

try:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ModuleNotFoundError as error:
    need = missing_extra("nbsql.sklearn needs scikit-learn and pandas", "sklearn")
    raise ModuleNotFoundError(need, name=error.name) from error

__all__ = ["NaiveBayesClassifier"]


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes with no encoding, imputing or vectorising to do first.

    The parameters are `nbsql.train`'s, and None leaves one at its default. With `tune`, `nbsql.tune` makes the model.
    The columns of an array are named x0, x1 and so on. Once fitted, `model_` is the `nbsql.Model`.
    """

    def __init__(
        self,
        *,
        kinds: Mapping[str, str] | None = None,
        alpha: float | None = None,
        prior_alpha: float | None = None,
        priors: Mapping[Any, float] | str | None = None,
        var_smoothing: float | None = None,
        ngrams: int | None = None,
        token_pattern: str | None = None,
        bins: int | None = None,
        features: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] | None = None,
        tune: bool = False,
    ) -> None:
        self.kinds = kinds
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.ngrams = ngrams
        self.token_pattern = token_pattern
        self.bins = bins
        self.features = features
        self.exclude = exclude
        self.tune = tune

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the rows into a new model, on a DuckDB connection of its own."""
        frame, labels = self._frame(X, reset=True), _labels(y)
        name = getattr(y, "name", None)
        label = _unused(name if isinstance(name, str) and name else "label", frame.columns)
        # Rows are always weighted, so that a later partial_fit may bring weights.
        weight = _unused("sample_weight", [*frame.columns, label])
        options = {name: getattr(self, name) for name in NaiveBayesClassifier._get_param_names() if name != "tune"}
        rows = _with_columns(frame, {label: labels, weight: _weights(sample_weight, labels)})
        learn = nbsql.tune if self.tune else nbsql.train
        self.model_: Model = learn(rows, label, con=duckdb.connect(), weight=weight, **options)
        self.classes_: NDArray[Any] = np.unique(labels)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Count more rows. New classes may arrive at any time; `classes` gives them their columns in advance."""
        labels = _labels(y)
        if classes is not None and len(strangers := np.setdiff1d(labels, classes)):
            raise ValueError(f"y holds {strangers.tolist()[0]!r}, which is not in classes.")
        if hasattr(self, "model_"):
            weight = str(self.model_._classifier.counts.outline.weight_column)
            added = {self.model_.label: labels, weight: _weights(sample_weight, labels)}
            self.model_ = self.model_.update(_with_columns(self._frame(X), added))
        else:
            self.fit(X, y, sample_weight)
        self.classes_ = np.union1d(self.classes_, labels if classes is None else classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        check_is_fitted(self, "model_")
        predictions = self.model_.predict(self._frame(X), keep=[]).fetchnumpy()["prediction"]
        positions, distinct = pd.factorize(np.asarray(predictions))
        return np.asarray(self.classes_[self._columns_of(distinct)[positions]])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`. A class that has no rows, or only rows of weight 0, has probability 0."""
        check_is_fitted(self, "model_")
        columns = self._columns_of(self.model_.classes)
        long = self.model_.predict_proba(self._frame(X), keep=[]).select("probability").fetchnumpy()["probability"]
        probabilities = np.zeros((len(long) // len(columns), len(self.classes_)))
        probabilities[:, columns] = np.reshape(long, (-1, len(columns)))
        return probabilities

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _columns_of(self, labels: Any) -> NDArray[np.intp]:
        columns = {_key(label): i for i, label in enumerate(self.classes_)}
        return np.array([columns[_key(label)] for label in labels], dtype=np.intp)

    def _frame(self, X: Any, reset: bool = False) -> Any:
        """X as a pandas or Polars frame, with the column names that it was fitted with."""
        if not (isinstance(X, pd.DataFrame) or (_is_polars(X) and hasattr(X, "with_columns"))):
            # NumPy would turn every cell of a list that mixes text and numbers into text.
            cells = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
            X = pd.DataFrame(cells).infer_objects()
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = list(getattr(self, "feature_names_in_", (f"x{i}" for i in range(self.n_features_in_))))
        return X.rename(dict(zip(X.columns, names, strict=True))) if _is_polars(X) else X.set_axis(names, axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickled Model would wake on DuckDB's default connection, so only its table is kept."""
        state = dict(super().__getstate__())
        if model := state.pop("model_", None):
            state["_table"] = as_bytes(model._classifier.counts)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_table" in state:
            data, label_type = state.pop("_table")
            state["model_"] = _unpickle(data, label_type, con=duckdb.connect())
        super().__setstate__(state)


def _key(label: Any) -> Any:
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else plain(label)


def _is_polars(frame: object) -> bool:
    return type(frame).__module__.partition(".")[0] == "polars"


def _labels(y: Any) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if pd.isna(labels).any():
        raise ValueError("y holds missing labels (None or NaN). Drop those rows.")
    check_classification_targets(labels)
    return labels


def _weights(sample_weight: Any, labels: NDArray[Any]) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(len(labels))
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != labels.shape:
        raise ValueError(f"sample_weight has shape {weights.shape}, and y has shape {labels.shape}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to count.")
    return np.asarray(weights)


def _unused(name: str, taken: Sequence[str]) -> str:
    while name.lower() in {each.lower() for each in taken}:
        name += "_"
    return name


def _with_columns(frame: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
    """A new frame that has the columns too, matched by position and not by index."""
    check_consistent_length(frame, *columns.values())
    if _is_polars(frame):
        import polars

        return frame.with_columns(polars.Series(name, values.tolist()) for name, values in columns.items())
    return pd.concat([frame.reset_index(drop=True), pd.DataFrame(columns)], axis=1)
