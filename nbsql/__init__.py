"""A Naive Bayes classifier that lives in the database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nbsql.errors import NbsqlError, NbsqlWarning
from nbsql.version import __version__ as __version__

if TYPE_CHECKING:
    from nbsql.model import Model, install, load, merge, train
    from nbsql.tuning import cross_predict, cross_validate, tune

__all__ = [
    "Model",
    "NbsqlError",
    "NbsqlWarning",
    "cross_predict",
    "cross_validate",
    "install",
    "load",
    "merge",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `nbsql --help` does not wait for DuckDB."""
    if name not in __all__:
        raise AttributeError(f"module 'nbsql' has no attribute '{name}'")
    searches = name in ("tune", "cross_validate", "cross_predict")
    return getattr(import_module("nbsql.tuning" if searches else "nbsql.model"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
