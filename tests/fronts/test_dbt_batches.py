"""Batches in dbt: two nights of an incremental model, and the verbs that must keep them."""

import duckdb
import pytest
from dbt_runs import dbt, macro, outcomes, postgres_output, project

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dbt batches")]
INCREMENTAL = "{{ config(materialized='incremental', unique_key='batch', incremental_strategy='delete+insert') }}"
# Each incremental model's rows of (night, x, y), on the first run and on the second.
NIGHTS = {
    "grown": ("(1, 1, 'a'), (1, 1, 'a'), (2, 2, 'a')", "(2, 4, 'b'), (3, 5, 'a'), (3, 6, 'b')"),
    "decayed": ("(1, 1, 'a'), (2, 2, 'b'), (2, 2, 'b')", "(2, 2, 'b'), (3, 5, 'a')"),
    "unlabelled": ("(1, 1, 'a'), (2, 2, 'a')", "(2, 2, CAST(NULL AS VARCHAR))"),
    "respelt": ("('2025-03-01', 1, 'a'), ('2025-03-02', 1, 'a')", "(TIMESTAMP '2025-03-02', 1, 'b')"),
    "retyped": ("(1, 1, 1), (2, 1, 1)", "('02', 1, 2.0)"),
    "widened_label": ("(1, 1, 1), (2, 1, 2)", "(2, 1, 2.5)"),
    "widened_batch": ("(1, 1, 1), (2, 1, 2)", "(2.4, 1, 2)"),
}
VERBS = {
    "forgotten": macro("forget", "ref('grown')", "ref('grown_rows')", where="x < 3 OR x = 5"),
    "added": macro("update_model", "ref('grown')", "ref('grown_rows')"),
    "replaced": macro("update_model", "ref('added')", "ref('grown_rows')", batch="night", where="x = 6"),
    "plain": macro("train", "ref('grown_rows')", "'y'", "settings=ref('grown')"),
    "merged": macro("merge", "ref('plain')", "ref('plain')", "ref('grown')"),
    "population": "{{ config(materialized='view') }}"
    "SELECT i % 2 AS y, CAST(i AS VARCHAR) AS c, i AS x FROM generate_series(1, 999) AS r(i) "
    "ORDER BY random() LIMIT 50",
    "drawn": macro("train", "ref('population')", "'y'"),
    "folds": macro("cross_validate", "ref('population')", "'y'"),
}


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.engines)])
def built(request, tmp_path_factory):
    """A connection after both runs, and what the second said of each model that failed."""
    folder, models = tmp_path_factory.mktemp("dbt"), dict(VERBS)
    for name, (first, second) in NIGHTS.items():
        rows = f"{{% if var('night') == 1 %}}{first}{{% else %}}{second}{{% endif %}}"
        models[f"{name}_rows"] = f"SELECT * FROM (VALUES {rows}) AS v(night, x, y)"
        own = "settings=this if is_incremental() else none"
        options = {"batch": "night", "kinds": {"x": "binned"}, "bins": 8}
        options |= {"decay_by": "night", "half_life": 1} if name == "decayed" else {}
        models[name] = INCREMENTAL + macro("train", f"ref('{name}_rows')", "'y'", own, **options)
    output = {"type": "duckdb", "path": str(folder / "warehouse.duckdb"), "schema": "nights"}
    if request.param == "postgres":
        output = postgres_output(request.getfixturevalue("postgres_socket"), "nights")
    home = project(folder, output, models)
    dbt(home, "run", "--vars", "night: 1", "--exclude", *VERBS)
    dbt(home, "run", "--vars", "night: 2", succeeds=False)
    results = outcomes(home).values()
    failed = {r["unique_id"].rpartition(".")[2]: r["message"] for r in results if r["status"] != "success"}
    return duckdb.connect(output["path"]) if request.param == "duckdb" else request.getfixturevalue("postgres"), failed


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("grown", {(1, "a"): 2, (2, "b"): 1, (3, "a"): 1, (3, "b"): 1}),
        ("decayed", {(1, "a"): 0.25, (2, "b"): 0.5, (3, "a"): 1}),
        ("unlabelled", {(1, "a"): 1}),
        ("respelt", {("2025-03-01", "a"): 1, ("2025-03-02", "b"): 1}),
        ("retyped", {(1, 1): 1, (2, 2): 1}),
        ("forgotten", {(1, "a"): 2, (2, "b"): 1, (3, "b"): 1}),
        ("added", {(1, "a"): 2, (2, "b"): 2, (3, "a"): 2, (3, "b"): 2}),
        ("replaced", {(1, "a"): 2, (2, "b"): 2, (3, "b"): 1}),
        ("merged", {(None, "a"): 2, (None, "b"): 4, (1, "a"): 2, (2, "b"): 1, (3, "a"): 1, (3, "b"): 1}),
    ],
)
def test_each_batch_has_its_rows(built, model, expected):
    con, failed = built
    assert model not in failed, failed[model]
    found = con.execute(f"SELECT batch, class_label, n FROM nights.{model} WHERE part = 'class'").fetchall()
    assert len(found) == len(expected) and {row[:2]: row[2] for row in found} == expected


def test_a_value_that_the_table_would_round_is_refused(built):
    _, failed = built
    assert "The class 2.5 does not fit" in failed["widened_label"] and "--full-refresh" in failed["widened_label"]
    assert "The batch 2.4 does not fit" in failed["widened_batch"]


def test_a_random_view_is_counted_once_and_not_cross_validated(built):
    con, failed = built
    totals = """SELECT sum(CASE part WHEN 'count' THEN CAST(value AS INT) END), sum(n * mean) FROM nights.drawn
        WHERE part IN ('count', 'moments')"""
    [(categories, numbers)] = con.execute(totals).fetchall()
    assert categories == pytest.approx(numbers) and "Store it in a table" in failed["folds"]
