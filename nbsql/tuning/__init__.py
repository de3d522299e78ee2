"""The search for a more accurate model. SQL counts and scores the candidates; NumPy ranks and weighs them."""

from nbsql.tuning.api import tune

__all__ = ["tune"]
