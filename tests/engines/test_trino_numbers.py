"""Trino's `number` type, which has no fixed scale. The tests' server is older, so marked text stands in for it."""

from decimal import Decimal

import duckdb
import pytest

import nbsql
from nbsql.engines.trino import Trino
from nbsql.files import Wanted

pytestmark = pytest.mark.engines

MARKED = "varchar(77)"


class WithNumbers:
    """A connection or cursor that gives a marked column as the client gives a `number`."""

    def __init__(self, real):
        self._real = real

    def __getattr__(self, name):
        return getattr(self._real, name)

    def cursor(self):
        return WithNumbers(self._real.cursor())

    @property
    def description(self):
        return [c._replace(type_code=c.type_code.replace(MARKED, "number")) for c in self._real.description]

    def __iter__(self):
        marked = [column.type_code == MARKED for column in self._real.description]
        for row in self._real:
            yield [Decimal(cell) if mark and cell else cell for cell, mark in zip(row, marked, strict=True)]


def numbers(name, *texts):
    cells = ", ".join(f"'{text}'" for text in texts)
    return f"SELECT CAST(cell AS {MARKED}) AS {name} FROM (VALUES {cells}, NULL) AS v(cell)"


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["0.00012345", "1E+60", "-Infinity"], float),
        (["12345678901234567890.123456789", "1E+3", "-1E-7"], Decimal),
        (["0." + "123456789" * 5, "7"], str),
        (["12345678901234567890.1", "NaN"], str),
    ],
)
def test_a_number_reaches_a_file_unrounded(trino, tmp_path, texts, kind):
    path = str(tmp_path / "out.parquet")
    Trino(WithNumbers(trino)).write_file(numbers("x", *texts), {}, path, None)
    assert {cell for (cell,) in duckdb.read_parquet(path).fetchall()} == {*map(kind, texts), None}


def test_a_list_of_numbers_is_not_rounded(trino, tmp_path):
    path = str(tmp_path / "out.parquet")
    Trino(WithNumbers(trino)).write_file(f"SELECT ARRAY[CAST('0.00012345' AS {MARKED})] AS x", {}, path, None)
    assert duckdb.read_parquet(path).fetchall() == [(["0.00012345"],)]


def test_a_number_is_a_numeric_feature(trino):
    source = Trino(WithNumbers(trino)).source(numbers("x", "1.5"), Wanted(used=lambda name: True))
    assert source.columns["x"].type == "number"


def test_a_label_that_no_type_holds_is_refused(trino):
    with pytest.raises(nbsql.NbsqlError, match="more than 38 digits"):
        Trino(WithNumbers(trino)).table(numbers("class_label", "1" * 40), {})
