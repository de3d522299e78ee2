"""A small file, and the reader without a model."""

import pytest

from nbsql import files
from nbsql.engines.duck import DuckDB
from nbsql.errors import NbsqlError

CLEAN = "id,city,amount,churn\n1,Zürich,1234.5,yes\n2,Köln,20.25,no\n3,Paris,-3.5,no\n"
ROWS = [
    {"id": 1, "city": "Zürich", "amount": 1234.5, "churn": "yes"},
    {"id": 2, "city": "Köln", "amount": 20.25, "churn": "no"},
    {"id": 3, "city": "Paris", "amount": -3.5, "churn": "no"},
]
HEADER, BODY = CLEAN.split("\n", 1)


def read(con, path, wanted):
    """The SELECT comes first. It can run only while the rest of the result is kept."""
    return files.read(DuckDB(con).ask_aside, path, wanted)


def records(con, sql):
    relation = con.sql(sql)
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def refusal(action, *args, **options):
    with pytest.raises(NbsqlError) as caught:
        action(*args, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def typed(values):
    return [(type(value), value) for value in values]
