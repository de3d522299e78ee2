"""The wide plan finds the reasons and the strongest terms that the long one does, in the same order and words."""

import pyarrow as pa
import pytest
from dbt_runs import dbt, macro, project, table, warehouse
from drivers import SCORING, TRAINING, assert_same, dicts, duckdb_with_inputs, force_long_plan, run
from scenarios import BY_NAME, Scenario

import nbsql
from nbsql.engines import connect

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
COLUMNS = ["colour", "size", "count", "day", "select"]
TEXTBOOK = {
    "textbook": {"features": [*COLUMNS, "flag", "it's a.b", 'odd "name"; --'], "kinds": {"count": "poisson"}},
    "unsmoothed": {"features": COLUMNS, "alpha": 0, "priors": {"a": 0.5, "b": 0.5, "Z": 0}},
    # Most of these groups lack a class, some have only one, and some of the rows to score belong to none.
    "grouped": {"features": ["select", "size", "count"], "by": ["shop", "colour"]},
    "grouped and unsmoothed": {"features": ["select", "size", "count"], "by": ["shop", "colour"], "alpha": 0},
}
CALLS = [
    ("predict", {"reasons": 3}),
    ("predict", {"reasons": 10, "score": "Z", "costs": {"a": {"b": 9}}, "min_probability": 0.5}),
    ("explain", {"top": 2, "per": "column"}),
    ("explain", {"top": 10, "per": "column", "positive": "Z"}),
    ("explain", {"top": 3, "positive": "b"}),
]


def tabular_model(con, name):
    """One of TEXTBOOK, or a scenario's model without its tokens."""
    if name in TEXTBOOK:
        return nbsql.train(TRAINING, "label", con=con, **TEXTBOOK[name])
    features = [feature for feature in BY_NAME[name].custom if feature.get("column") not in ("text", "post")]
    con.execute("DROP TABLE IF EXISTS without_tokens")
    con.from_arrow(Scenario(name, {}, custom=features).settings()).to_table("without_tokens")
    return nbsql.train(TRAINING, "label", settings="without_tokens", con=con)


def explain_wide(monkeypatch):
    monkeypatch.setattr("nbsql.steps.scoring.EXPLAINED_ROWS", 0)
    monkeypatch.setattr("nbsql.engines.duck.prepared.MOST_ROWS", -1)


def is_wide(result):
    return "nbsql_leading" in result.sql_query()


def assert_plans_agree(model, rows, calls, monkeypatch, **shared):
    explain_wide(monkeypatch)
    wide = [getattr(model, verb)(rows, **options, **shared) for verb, options in calls]
    force_long_plan(monkeypatch)
    for result, (verb, options) in zip(wide, calls, strict=True):
        long = getattr(model, verb)(rows, **options, **shared)
        assert is_wide(result)
        assert not is_wide(long)
        for found, expected in zip(dicts(result), dicts(long), strict=True):
            assert_same([found], [expected])


@pytest.mark.parametrize(
    "name",
    ["grouped and unsmoothed", "deep"]
    + [
        pytest.param(name, marks=pytest.mark.slow)
        for name in ("textbook", "unsmoothed", "grouped", "tuned", "folded", "shaped")
    ],
)
def test_both_plans_say_the_same(duck, name, monkeypatch):
    assert_plans_agree(tabular_model(duck, name), SCORING, CALLS, monkeypatch, keep="id")


@pytest.mark.parametrize("name", ["grouped and unsmoothed", "deep"])
def test_other_engines_say_the_same(remote, duck, name, tmp_path):
    here = tabular_model(duck, name)
    here.save(tmp_path / "model.parquet")
    there = nbsql.load(tmp_path / "model.parquet", con=remote)
    for verb, options in CALLS if connect(remote).dialect == "postgres" else CALLS[:1]:
        found, expected = (dicts(getattr(model, verb)(SCORING, keep="id", **options)) for model in (there, here))
        assert_same(found, expected)
        if connect(remote).keeps_order:
            assert [(row["id"], row.get("feature")) for row in found] == [
                (row["id"], row.get("feature")) for row in expected
            ]


def test_ties_go_by_name_and_kept_columns_may_have_any(con, monkeypatch):
    names = ["x", "value", "feature", "Yes1", "d", "block", "k"]
    rows = pa.table({"label": list("aabb")} | {name: list("ppqq") for name in names})
    model = nbsql.train(rows, "label", con=con)
    assert_plans_agree(model, rows, [CALLS[0], CALLS[2], CALLS[4]], monkeypatch, prefix="own_")
    assert dicts(model.predict(rows, reasons=3))[0]["reasons"] == ["Yes1 = p", "block = p", "d = p"]


def test_a_far_outlier_leaves_the_other_terms_their_digits(con, monkeypatch):
    rows = {"label": list("aabb"), "x": [0, 1, 2, 5], "y": [1, 2, 2, 4], "z": [3, 1, 2, 7]}
    new = pa.table({"x": [1e90, -1e7], "y": [1.5, 1e-30], "z": [2.5, None]})
    assert_plans_agree(nbsql.train(rows, "label", con=con), new, [CALLS[0], CALLS[2], CALLS[4]], monkeypatch)


def test_many_rows_take_the_wide_plan_and_keep_their_order(con):
    con.execute("SET threads = 4; SET preserve_insertion_order = false")
    con.execute("""CREATE TABLE many AS SELECT i AS id, i % 2 AS y, hash(i) % 9 + i % 2 AS a, hash(i, 1) % 5 AS b
        FROM range(300000) AS r(i) ORDER BY i""")
    model = nbsql.train("many", "y", exclude="id", con=con)
    few, many = (model.explain(source, top=1, keep="id") for source in ("FROM many LIMIT 20", "many"))
    assert [is_wide(few), is_wide(many)] == [False, True]
    found = many.to_arrow_table()
    assert found["id"].to_pylist() == [i // 2 for i in range(600_000)]
    assert set(found["feature"].to_pylist()[1::2]) == {"(other)"}


@pytest.mark.slow
@pytest.mark.parametrize("adapter", ["duckdb", pytest.param("postgres", marks=pytest.mark.engines)])
def test_dbt_says_the_same(adapter, duck, request, tmp_path):
    output, connected = warehouse(adapter, request, tmp_path)
    model, calls = tabular_model(duck, "deep"), [CALLS[0], CALLS[2]]
    model.save(tmp_path / "model.parquet")
    con = duckdb_with_inputs(output["path"]) if adapter == "duckdb" else connected()
    nbsql.load(tmp_path / "model.parquet", con=con).save("tabular")
    if adapter == "duckdb":
        con.close()
    made = {
        f"leading_{verb}": macro(verb, table("tabular"), table(SCORING), keep=["id"], **options)
        for verb, options in calls
    }
    home = project(tmp_path, output, made)
    dbt(home, "run")
    for verb, options in calls:
        assert "nbsql_leading" in (home / f"target/compiled/trial/models/leading_{verb}.sql").read_text("utf-8")
        expected = dicts(getattr(model, verb)(SCORING, keep="id", **options))
        assert_same(run(connected(), f"SELECT * FROM leading_{verb}"), expected)
