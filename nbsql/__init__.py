"""A Naive Bayes classifier that lives in the database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nbsql.errors import NbsqlError, NbsqlWarning

if TYPE_CHECKING:
    from nbsql.api import load, merge, train
    from nbsql.model import Model
    from nbsql.script import install
    from nbsql.tuning import tune
    from nbsql.validation import cross_validate

__version__ = "1.0.0"
__all__ = ["Model", "NbsqlError", "NbsqlWarning", "cross_validate", "install", "load", "merge", "train", "tune"]

# Imported on first use, so that `nbsql --help` does not wait for DuckDB.
_HOMES = {
    "Model": "model",
    "cross_validate": "validation",
    "install": "script",
    "load": "api",
    "merge": "api",
    "train": "api",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nbsql' has no attribute '{name}'")
    return getattr(import_module(f"nbsql.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
