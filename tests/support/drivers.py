"""One way to drive each front and engine, so that a test body can run on all of them."""

import json
import re

import duckdb
import pyarrow as pa
import pytest
from scenarios import BY_NAME, SCENARIOS, TEST, TRAIN, arrow

import nbsql
from nbsql.engines import connect
from nbsql.render import Macros, identifier, literal, macros

# A user's tables may well have the names that a query's steps could have.
TRAINING, SCORING = "counts", "priors"
FOUR_ROWS = {"y": ["a", "a", "b", "b"], "colour": ["red", "red", "blue", "red"], "size": [1.0, 2.0, 8.0, 9.0]}
each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=BY_NAME)
_MODELS = {}


def inputs():
    tuned = {f"settings_{scenario.name}": scenario.settings() for scenario in SCENARIOS if scenario.custom}
    return {TRAINING: arrow(TRAIN), SCORING: arrow(TEST)} | tuned


def options_of(scenario):
    return {"settings": f"settings_{scenario.name}"} if scenario.custom else scenario.options


def dicts(result):
    """The rows of any engine's result."""
    if hasattr(result, "collect"):
        return [row.asDict() for row in result.collect()]
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def execute(con, sql):
    if hasattr(con, "sql"):
        return con.sql(sql)
    return con.execute(sql) if hasattr(con, "execute") else connect(con).result(sql, {})


def run(con, sql):
    return dicts(execute(con, sql))


def dialect_of(con):
    return connect(con).dialect


def numbers(con, count):
    """To follow FROM: a column `i` that counts from 0."""
    series = {"postgres": f"generate_series(0, {count - 1})", "trino": f"UNNEST(sequence(0, {count - 1}))"}
    return series.get(dialect_of(con), f"range({count})") + " AS t(i)"


def dated_rows(con, where="true"):
    """A query for the same 240 rows on any engine, twenty in each month of 2025."""
    text = macros(dialect_of(con)).as_text
    month, day = (f"lpad({text(number)}, 2, '0')" for number in ("i % 12 + 1", "i * 11 % 28 + 1"))
    return f"""SELECT * FROM (
        SELECT i AS id, i % 12 + 1 AS night, CAST('2025-' || {month} || '-' || {day} AS DATE) AS paid_on,
            i * 37 % 23 AS x,
            CASE WHEN i % 5 < 2 THEN 'red' WHEN i % 12 < 3 THEN 'old' ELSE 'blue' END AS hue,
            CASE WHEN i * 37 % 23 + i % 5 * 2 + i * 13 % 7 > 19 THEN 'yes' ELSE 'no' END AS label
        FROM {numbers(con, 240)}) AS dated WHERE {where}"""


def probabilities(rows):
    found = {(row["id"], row["class_label"]): row["probability"] for row in rows}
    assert len(found) == len(rows)
    return found


def assert_scores(scenario, proba, predicted):
    assert_probabilities(scenario, proba)
    assert_predictions(scenario, predicted)


def assert_probabilities(scenario, proba):
    assert probabilities(proba) == pytest.approx(scenario.expected, abs=1e-9)


def assert_predictions(scenario, predicted):
    assert sorted(row["id"] for row in predicted) == [row["id"] for row in TEST]
    for row in predicted:
        own = {c: p for (i, c), p in scenario.expected.items() if i == row["id"]}
        best = None if None in own else min(c for c in own if own[c] > max(own.values()) * (1 - 1e-9))
        assert (row["prediction"], row["probability"]) == (best, pytest.approx(own[best], abs=1e-9))


def assert_same(actual, expected, tolerance=1e-9):
    """Equal rows, in any order."""

    def key(row):
        return [repr(round(value, 6) + 0.0 if isinstance(value, float) else value) for value in row.values()]

    assert len(actual) == len(expected) > 0
    for got, wanted in zip(sorted(actual, key=key), sorted(expected, key=key), strict=True):
        assert got == {
            k: pytest.approx(v, abs=tolerance, rel=tolerance) if isinstance(v, float) else v for k, v in wanted.items()
        }


def duckdb_with_inputs(path=":memory:"):
    con = duckdb.connect(str(path))
    for name, table in inputs().items():
        con.from_arrow(table).to_table(name)
    return con


def force_long_plan(monkeypatch):
    for dialect in ("duckdb", "postgres", "spark", "trino"):
        monkeypatch.setattr(macros(dialect), "fits_wide", lambda outline: False)


def force_wide_plan(monkeypatch):
    """For the few rows that DuckDB would score by the long one."""
    monkeypatch.setattr("nbsql.steps.scoring.FEW_TERMS", 10**9)
    monkeypatch.setattr("nbsql.engines.duck.prepared.MOST_ROWS", -1)


def train(con, scenario):
    return nbsql.train(TRAINING, scenario.label, con=con, **options_of(scenario))


def trained(con, name):
    if (id(con), name) not in _MODELS:
        _MODELS[id(con), name] = train(con, BY_NAME[name])
    return _MODELS[id(con), name]


def scores(model):
    return dicts(model.predict_proba(SCORING, keep="id")), dicts(model.predict(SCORING, keep="id"))


def predictions(model, rows, **options):
    return [row["prediction"] for row in dicts(model.predict(rows, **options))]


def sql_value(value):
    if isinstance(value, dict):
        return "MAP {" + ", ".join(f"{sql_value(key)}: {sql_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(sql_value, value))}]"
    return literal(value) if isinstance(value, str) else repr(value)


def call(name, *args, **options):
    """A call of a SQL macro."""
    named = [f"{option} := {sql_value(value)}" for option, value in options.items()]
    return f"FROM nb_{name}({', '.join([*map(sql_value, args), *named])})"


def altered(name, old, new, **arguments):
    """The body of a SQL macro for these arguments, with a piece of its text replaced."""
    given = dict.fromkeys(macros().verbs()[name], "NULL") | {"prefix": "''", "ordered": "true"}
    query = getattr(macros(), f"nb_{name}")(given | {option: sql_value(value) for option, value in arguments.items()})
    assert old in query
    return query.replace(old, new)


def limit_tuning(monkeypatch, **limits):
    """Python's search, and any macro that is rendered from now on, run under other limits."""
    own = Macros("duckdb")
    changed = macros().tune_limits() | limits
    own.tune_limits = lambda: changed
    for steps in ("tune_limits", "opening_steps", "round_steps", "closing_steps"):
        monkeypatch.setattr(macros(), steps, getattr(own, steps))


def python_rows(table):
    """An Arrow table's rows, with each map as a dict."""
    maps = {field.name for field in table.schema if pa.types.is_map(field.type)}
    return [
        {name: dict(value) if name in maps and value is not None else value for name, value in row.items()}
        for row in table.to_pylist()
    ]


def load_postgres(con, name, table):
    def own_type(kind):
        if pa.types.is_timestamp(kind):
            return "timestamptz" if kind.tz else "timestamp"
        names = {
            "int64": "bigint",
            "double": "float8",
            "string": "text",
            "bool": "boolean",
            "date32": "date",
            "list": "text[]",
        }
        return (names | {"decimal128": "numeric(8, 2)", "map": "jsonb"})[
            str(kind).split("<")[0].split("[")[0].split("(")[0]
        ]

    con.execute(f"CREATE TABLE {name} ({', '.join(f'{identifier(f.name)} {own_type(f.type)}' for f in table.schema)})")
    with con.cursor().copy(f"COPY {name} FROM STDIN") as copy:
        for row in python_rows(table):
            copy.write_row([json.dumps(value) if isinstance(value, dict) else value for value in row.values()])


def load_trino(con, name, table):
    """By way of JSON. An instant is given in a zone of its own, which is neither UTC nor the session's."""
    types = {"int64": "BIGINT", "double": "DOUBLE", "string": "VARCHAR", "bool": "BOOLEAN", "date32": "DATE"}
    types |= {"list": "ARRAY(VARCHAR)", "map": "MAP(VARCHAR, DOUBLE)", "decimal128": "DECIMAL(8, 2)"}
    cells = []
    for i, field in enumerate(table.schema):
        cell, kind = f"r[{i + 1}]", re.match(r"\w+", str(field.type))[0]
        if kind == "timestamp":
            cell = f"CAST(CAST({cell} AS VARCHAR) AS TIMESTAMP(6){' WITH TIME ZONE' if field.type.tz else ''})"
            cell = f"{cell} AT TIME ZONE 'America/Lima'" if field.type.tz else cell
        else:
            cell = f"CAST({f'CAST({cell} AS VARCHAR)' if kind == 'date32' else cell} AS {types[kind]})"
        cells.append(f"{cell} AS {identifier(field.name)}")
    rows = [[json.dumps(v) if isinstance(v, float) else v for v in row.values()] for row in python_rows(table)]
    listed = f"CAST(json_parse({literal(json.dumps(rows, default=str))}) AS ARRAY(ARRAY(JSON)))"
    execute(con, f"CREATE TABLE {name} AS SELECT {', '.join(cells)} FROM UNNEST({listed}) AS t(r)")


def spark_frame(spark, table):
    from pyspark.sql.pandas.types import from_arrow_schema

    return spark.createDataFrame(table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))
