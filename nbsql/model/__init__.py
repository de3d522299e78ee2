"""The Model, and the functions that make one."""

from nbsql.model.making import install, load, merge, train
from nbsql.model.model import Model, _unpickle
from nbsql.model.validating import cross_predict, cross_validate

# Pickles made by 1.0.0 name nbsql.model._unpickle.
__all__ = ["Model", "_unpickle", "cross_predict", "cross_validate", "install", "load", "merge", "train"]
