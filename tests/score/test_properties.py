"""Seeded property tests on small random tables."""

import duckdb
import pyarrow as pa
import pytest
from drivers import dicts, probabilities
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TOKEN_KINDS, Reference

import nbsql

SCHEMA = pa.schema(
    {"y": pa.int64(), "c": pa.string(), "x": pa.float64(), "t": pa.string(), "w": pa.int64(), "id": pa.int64()}
)
ROW = st.fixed_dictionaries(
    {
        "y": st.sampled_from([2, 10, -1]),
        "c": st.sampled_from([None, "a", "b", ""]),
        "x": st.sampled_from([None, float("nan"), 0.0, 0.1, 1.5, -7.0, 40.0]),
        "t": st.none() | st.text("pq猫 ,", max_size=6),
        "w": st.integers(1, 3),
    }
)
ROWS = st.lists(ROW, min_size=1, max_size=12).map(lambda rows: [row | {"id": i} for i, row in enumerate(rows)])
OPTIONS = st.fixed_dictionaries(
    {
        "features": st.just(["c", "x", "t"]),
        "kinds": st.fixed_dictionaries(
            {"t": st.sampled_from(TOKEN_KINDS), "x": st.sampled_from(["gaussian", "binned", "categorical"])}
        ),
        "alpha": st.sampled_from([0, 0.5, 1]),
        "ngrams": st.integers(1, 3),
        "var_smoothing": st.just(0.01),
    }
)
CON = duckdb.connect()


def table(rows):
    return pa.Table.from_pylist(rows, SCHEMA)


def scores(model, rows):
    return probabilities(dicts(model.predict_proba(table(rows))))


@given(ROWS, ROWS, OPTIONS)
@pytest.mark.slow
def test_probabilities_equal_the_reference_and_sum_to_one(train, test, options):
    found = scores(nbsql.train(table(train), "y", con=CON, **options), test)
    oracle = Reference(train, "y", **options)
    assert found == pytest.approx({(row["id"], c): p for row in test for c, p in oracle.proba(row).items()}, abs=1e-9)
    assert sum(found.values()) == pytest.approx(len(test))


@given(ROWS, OPTIONS, st.randoms(use_true_random=False))
@pytest.mark.thorough
def test_order_does_not_matter_and_a_weight_is_a_repeat(rows, options, random):
    repeated = [row for row in rows for _ in range(row["w"])]
    random.shuffle(repeated)
    shuffled = table(repeated).select(random.sample(SCHEMA.names, len(SCHEMA)))
    weighted = nbsql.train(table(rows), "y", con=CON, weight="w", **options)
    assert scores(nbsql.train(shuffled, "y", con=CON, **options), rows) == pytest.approx(
        scores(weighted, rows), abs=1e-9
    )


@given(ROWS, ROWS, OPTIONS)
@pytest.mark.thorough
def test_updating_and_forgetting_equal_retraining(first, second, options):
    whole = nbsql.train(table(first + second), "y", con=CON, weight="w", **options)
    part = nbsql.train(table(first), "y", con=CON, settings=whole)
    assert scores(part.update(table(second)), second) == pytest.approx(scores(whole, second), abs=1e-9)
    assert scores(whole.forget(table(second)), second) == pytest.approx(scores(part, second), abs=1e-9)


PIECES = [
    "'",
    '"',
    "\\",
    ";",
    "--",
    "/*",
    "{{",
    "}}",
    "{%",
    "$1",
    "?",
    "%",
    ".",
    " ",
    "\n",
    "«",
    "»",
    "|",
    "`",
    "é",
    "x",
    "*",
    ")",
]
AWKWARD = st.lists(st.sampled_from([*PIECES, "error('ran')", "{{ 1/0 }}"]), min_size=1, max_size=5).map("".join)


@settings(max_examples=5)  # each takes seconds
@given(st.lists(AWKWARD, min_size=7, max_size=7, unique=True))
@pytest.mark.slow
def test_names_and_values_are_data(duck, texts):
    label, category, number, group, yes, no, value = texts
    rows = pa.table({label: [yes, no], category: [value, value + "\0"], number: [0.0, 9.0], group: [value, value]})
    nbsql.train(rows, label, con=duck, by=group, kinds={number: "binned"}, priors={yes: 0.5, no: 0.5}).save(
        "awkward_model"
    )
    model = nbsql.load("awkward_model", con=duck)
    duck.register("awkward_rows", rows)
    duck.execute("SET VARIABLE q = (FROM nb_compile('awkward_model', 'awkward_rows', ordered := true))")
    for result in (
        model.predict(rows),
        duck.sql(model.to_sql("awkward_rows")),
        duck.sql("FROM query(getvariable('q'))"),
    ):
        assert {(row[label], row["prediction"]) for row in dicts(result)} == {(yes, yes), (no, no)}
