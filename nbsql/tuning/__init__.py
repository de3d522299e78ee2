"""Runs the search of sql/tune, a step at a time: to make a model, or within the folds of a cross-validation."""

from nbsql.tuning.api import tune
from nbsql.tuning.validating import cross_predict, cross_validate

__all__ = ["cross_predict", "cross_validate", "tune"]
