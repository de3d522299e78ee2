"""Splits a finished query that Trino has refused. dbt knows in advance, and stages as it renders."""

from collections.abc import Callable
from itertools import accumulate

import sqlglot
from sqlglot import TokenType

_NESTING = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}


def stepped(query: str, store: Callable[[str], str]) -> str:
    """With each CTE that multiplies the source's scans read from the table that `store` makes of a SELECT."""
    for name in ("nbsql_shown_values", "nbsql_rivals", "nbsql_outcomes"):
        tokens = sqlglot.tokenize(query, "trino")
        depths = accumulate(_NESTING.get(token.token_type, 0) for token in tokens)
        outer = [token for token, depth in zip(tokens, depths, strict=True) if depth == 0]
        for first, word, last in zip(outer, outer[1:], outer[2:], strict=False):
            if (first.text, word.text, last.text) == (name, "AS", ")"):
                table = store(f"{query[: last.end + 1]} SELECT * FROM {name}")
                query = f"{query[: word.end + 1]} (SELECT * FROM {table}){query[last.end + 1 :]}"
    return query
