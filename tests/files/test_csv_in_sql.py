"""The SQL macros read a CSV path as Python does, or name the column that they would not."""

import duckdb
import pytest
from drivers import call, dicts

import nbsql


@pytest.fixture(scope="module")
def sql():
    with duckdb.connect() as connection:
        nbsql.install(connection)
        yield connection


def sheet(cell, delimiter=";"):
    return f"x{delimiter}y\n" + "".join(f"{cell(i)}{delimiter}{'ab'[i > 14]}\n" for i in range(1, 29))


MISREAD = {
    "markers": (lambda i: "n/a" if i == 7 else i + 0.5, 'numbers.*"n/a"'),
    "NA": (lambda i: "NA" if i == 7 else i, 'numbers.*"NA"'),
    "decimal commas": (lambda i: f"{i},5", "numbers"),
    "currency": (lambda i: f"${i}.50", "numbers"),
    "thousands points": (lambda i: f"{i}.500", "thousands"),
    "dates with markers": (lambda i: "?" if i == 7 else f"2024-02-{i:02}", "dates"),
    "either order": (lambda i: f"01/{i % 12 + 1:02}/2024", "order"),
    "two-digit years": (lambda i: f"{i:02}-02-24", "order"),
}


@pytest.mark.parametrize(("cell", "expected"), MISREAD.values(), ids=MISREAD)
def test_a_column_that_would_be_misread_is_named(sql, write, cell, expected):
    with pytest.raises(duckdb.Error, match=f'nbsql: Column "x".*{expected}'):
        sql.execute("FROM nb_train(?, 'y')", [write(sheet(cell))]).fetchall()


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        (lambda i: f"{i:05}", {}),
        (lambda i: [2, 4, "more"][i % 3], {}),
        (lambda i: f"{i:02}/02/2024", {}),
        (lambda i: f"${i % 3}", {"kinds": {"x": "categorical"}}),
        (MISREAD["markers"][0], {"kinds": {"x": "gaussian"}}),
    ],
)
def test_others_are_read_as_python_does(sql, write, cell, options):
    path = write(sheet(cell))
    sql.execute(f"CREATE OR REPLACE TABLE m AS {call('train', path, 'y', **options)}")
    found = [row["probability"] for row in dicts(sql.sql(f"FROM nb_predict('m', '{path}')"))]
    expected = nbsql.train(path, "y", con=sql, **options).predict(path)
    assert found == pytest.approx([row["probability"] for row in dicts(expected)])


def test_scoring_is_guarded_too(sql, write):
    sql.execute(f"CREATE OR REPLACE TABLE m AS FROM nb_train('{write(sheet(float))}', 'y')")
    for fault in ("decimal commas", "thousands points"):
        with pytest.raises(duckdb.Error, match='nbsql: Column "x"'):
            sql.sql(f"FROM nb_predict('m', '{write(sheet(MISREAD[fault][0]), fault + '.csv')}')").fetchall()


def test_a_column_that_is_not_used_is_not_judged(sql, write):
    path = write("x;z;y\n1,5;p;5%\n2,5;q;9%\n" + "3,5;q;9%\n" * 20)
    assert sql.sql(f"SELECT sum(n) FROM nb_train('{path}', 'y', exclude := 'x') WHERE part = 'class'").fetchall() == [
        (22,)
    ]


def test_totals_do_not_become_a_class(sql, write):
    with pytest.raises(duckdb.Error, match="row of totals"):
        sql.execute("FROM nb_train(?, 'y')", [write("y,x\na,1\nb,2\na,4\nTotal,7\n")]).fetchall()
