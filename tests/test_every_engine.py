"""One body of tests for DuckDB, PostgreSQL and Spark."""

import math

import pytest
from fronts import SCORING, TRAINING, assert_same, assert_scores, dicts, force_long_plan, probabilities, run, train
from scenarios import BY_NAME, SCENARIOS, TEST

import nbsql
from nbsql.model import printed

each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=BY_NAME)
MODELS = {}


def trained(con, name):
    if (id(con), name) not in MODELS:
        MODELS[id(con), name] = train(con, BY_NAME[name])
    return MODELS[id(con), name]


def scores(model):
    return dicts(model.predict_proba(SCORING, keep="id")), dicts(model.predict(SCORING, keep="id"))


@each_scenario
def test_scores_equal_the_reference(engine, scenario):
    assert_scores(scenario, *scores(trained(engine, scenario.name)))


@each_scenario
def test_the_general_plan_agrees(engine, scenario, monkeypatch):
    force_long_plan(monkeypatch)
    proba = dicts(trained(engine, scenario.name).predict_proba(SCORING, keep="id"))
    assert probabilities(proba) == pytest.approx(scenario.expected, abs=1e-9)


@each_scenario
def test_the_sums_for_many_rows_agree(duck, scenario, monkeypatch):
    monkeypatch.setattr("nbsql.steps.scoring.Scoring._rows", lambda self: 10**9)
    assert_scores(scenario, *scores(trained(duck, scenario.name)))


def test_counting_columns_in_bundles_agrees(con):
    columns = ", ".join(f"nullif('v' || hash(i, {size}) % {size}, 'v1') AS c{size}" for size in (2, 3, 7, 40, 3000))
    con.execute(f"CREATE TABLE t AS SELECT {columns}, i % 3 AS y, i % 2 AS g, i % 5 AS w FROM range(1000000) r(i)")
    for source, name in (("t", "bundled"), ("FROM t", "plain")):
        nbsql.train(source, "y", con=con, by="g", weight="w").save(name)
    assert "nbsql_combinations" in printed.train(con, "t", "y", {})
    assert_same(dicts(con.table("bundled")), dicts(con.table("plain")))


@each_scenario
def test_every_engine_writes_the_same_model_table(remote, duck, scenario, tmp_path):
    def stored(con, name):
        trained(con, scenario.name).save(tmp_path / name)
        return dicts(duck.read_parquet(str(tmp_path / name)))

    assert_same(stored(remote, "own.parquet"), stored(duck, "duck.parquet"))


@pytest.mark.parametrize("name", ["categorical", "binned", "awkward"])
def test_models_move_between_engines(remote, duck, name, tmp_path):
    trained(duck, name).save(tmp_path / "model.parquet")
    nbsql.load(tmp_path / "model.parquet", con=remote).save(f"moved_{name}")
    assert_scores(BY_NAME[name], *scores(nbsql.load(f"moved_{name}", con=remote)))


@pytest.mark.parametrize("name", ["weighted", "tuned"])
def test_update_forget_and_merge(engine, name):
    scenario, whole = BY_NAME[name], trained(engine, name)
    early, late = (f"SELECT * FROM {TRAINING} WHERE id {side} 40" for side in ("<", ">="))
    shard = nbsql.train(early, scenario.label, con=engine, settings=whole)
    for model in (shard.update(late), nbsql.merge(whole.forget(early), shard)):
        assert probabilities(dicts(model.predict_proba(SCORING, keep="id"))) == pytest.approx(
            scenario.expected, abs=1e-9
        )


@pytest.mark.parametrize("name", ["weighted", "tuned", "grouped", "unsmoothed"])
def test_contributions_sum_to_the_log_odds(engine, name):
    expected, sums = BY_NAME[name].expected, {}
    for row in dicts(trained(engine, name).explain(SCORING, keep="id")):
        key = row["id"], row["prediction"], row["versus"]
        sums[key] = sums.get(key, 0) + (row["contribution"] or 0)
    assert len(sums) == len(TEST)
    for (i, prediction, versus), total in sums.items():
        if versus is not None:
            ranked = sorted((p for (j, _), p in expected.items() if j == i), reverse=True)
            assert [expected[i, prediction], expected[i, versus]] == pytest.approx(ranked[:2])
            assert math.exp(-total) == pytest.approx(ranked[1] / ranked[0], rel=1e-8, abs=1e-200)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("evaluate", {}),
        ("evaluate", {"per_class": True, "costs": {"a": {"b": 9}}}),
        ("confusion_matrix", {"priors": "uniform"}),
        ("roc_curve", {}),
        ("calibration_curve", {}),
        ("check", {}),
        ("explain", {"top": 2, "keep": "id"}),
    ],
)
def test_measures_agree(remote, duck, verb, options):
    own, expected = (dicts(getattr(trained(con, "weighted"), verb)(SCORING, **options)) for con in (remote, duck))
    assert_same(own, expected, 1e-7)


def test_listings_and_validation_agree(remote, duck):
    def listings(con):
        model = trained(con, "defaults")
        folds = nbsql.cross_validate(
            f"SELECT *, id % 3 AS part FROM {TRAINING}", "label", con=con, folds="part", features=["size", "tags"]
        )
        return dicts(model.tables()), dicts(model.importance()), dicts(folds)

    for own, expected in zip(listings(remote), listings(duck), strict=True):
        assert_same(own, expected)


@pytest.mark.parametrize("name", ["weighted", "tuned", "grouped", "awkward", "categorical", "unsmoothed"])
def test_exported_queries_run(engine, name, tmp_path):
    """Exported from a connection that cannot see the table, so from the model's types alone."""
    model = trained(engine, name)
    model.save(tmp_path / "model.parquet")
    query = nbsql.load(tmp_path / "model.parquet").to_sql(SCORING, dialect=model._classifier.engine.dialect)
    rows = run(engine, query)
    assert list(rows[0]) == [*TEST[0], "prediction", "probability"]
    assert_same([{k: row[k] for k in ("id", "prediction", "probability")} for row in rows], scores(model)[1])


def test_into_replaces_a_table_only_on_success(engine):
    model = trained(engine, "awkward")
    for _ in range(2):
        assert model.predict(SCORING, keep="id", into="scored") is None
    failing = f"SELECT *, CAST(colour AS INT) AS broken FROM {SCORING}"
    with pytest.raises(nbsql.NbsqlError):
        model.predict(failing, keep="broken", into="scored")
    assert len(run(engine, "SELECT * FROM scored")) == len(TEST)
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(SCORING, into=SCORING)


def test_mistakes_are_errors(engine):
    with pytest.raises(nbsql.NbsqlError, match=r'^The weight column "minus" holds a negative number\.$'):
        nbsql.train(f"SELECT label, colour, -w AS minus FROM {TRAINING}", "label", weight="minus", con=engine)
    with pytest.raises(nbsql.NbsqlError, match="not an nbsql model"):
        nbsql.load(TRAINING, con=engine)
    with pytest.raises(nbsql.NbsqlError, match="no_such_table"):
        nbsql.train("no_such_table", "label", con=engine)


def test_extremes_neither_overflow_nor_underflow(engine):
    rows = (
        "SELECT * FROM (VALUES ('a', 1000000001), ('a', 1000000003), ('b', 1000000005), ('b', 1000000009)) AS t(y, x)"
    )
    model = nbsql.train(rows, "y", con=engine)
    far = "SELECT * FROM (VALUES (1, 1e300), (2, 1000000002e0), (3, 0e0)) AS t(id, x)"
    found = {row["id"]: (row["prediction"], row["probability"]) for row in dicts(model.predict(far))}
    near = 1 / (1 + math.exp(-25 / 8) / 2)
    assert found == {1: ("b", 1), 2: ("a", pytest.approx(near)), 3: ("b", 1)}


@pytest.mark.parametrize("tiny", ["1e-170", "1e-320"])
def test_tiny_numbers_weights_and_probabilities_do_not_underflow(engine, duck, tiny):
    def results(con):
        cast = "CAST('{}' AS DOUBLE PRECISION)" if hasattr(con, "pgconn") else "CAST('{}' AS DOUBLE)"
        small, light = cast.format(tiny), cast.format("1e-300")
        cells = f"('a', -1, 0, 1), ('a', 1, {small}, 1), ('a', 0, 0, {light}), ('b', 36, 0, 1), ('b', 38, 1, 1)"
        model = nbsql.train(
            f"SELECT * FROM (VALUES {cells}) AS t(y, x, z, w)", "y", con=con, weight="w", var_smoothing=0
        )
        cells = f"('a', {small}, NULL, 1e-30), ('b', 37, {small}, 1), ('a', 18, {small}, {light}), ('b', 36, 1, 1)"
        rows = f"SELECT * FROM (VALUES {cells}) AS t(y, x, z, w)"
        found = [model.predict(rows, keep="y", costs={"b": {"b": 1e-40}}), model.explain(rows, keep="y")]
        return [dicts(result) for result in (*found, model.evaluate(rows), model.check(rows))]

    predicted, explained, [metrics], checked = results(engine)
    assert [row["prediction"] for row in predicted] == [row["y"] for row in predicted]
    assert (len(explained), metrics["accuracy"]) == (12, 1)
    assert_same(checked, results(duck)[3])


def test_times_held_as_text_keep_their_offset_or_are_refused(engine):
    hours = ", ".join(f"('{y}', TIMESTAMP_NTZ '2024-01-01 {h}:00:00')" for y, h in ("a7", "a8", ("b", 12), ("b", 13)))
    hours = hours if hasattr(engine, "catalog") else hours.replace("_NTZ", "")
    model = nbsql.train(f"SELECT * FROM (VALUES {hours}) AS v(y, t)", "y", con=engine)
    model.save("hours")
    sources = {"'2024-01-01 07:30:00-05:00'": "b", "'2024-01-01T07:30:00Z'": "a", "'2024-01-01 12:30'": "b"}
    for cell, expected in (sources | {"'13/02/24'": None, "20240101": None}).items():
        scorers = [lambda: model.predict(f"SELECT {cell} AS t")]  # noqa: B023
        if hasattr(engine, "from_arrow"):
            scorers += [lambda: engine.sql(f"WITH s AS (SELECT {cell} AS t) FROM nb_predict('hours', 's')")]  # noqa: B023
        for score in scorers:
            if expected:
                assert dicts(score())[0]["prediction"] == expected
            else:
                with pytest.raises(Exception, match="must hold times like|learnt it as time"):
                    dicts(score())


def test_a_wide_model_is_compiled_only_for_enough_rows(con):
    columns = ", ".join(f"hash(i, {j}) % 9 + i % 2 AS x{j}" for j in range(80))
    con.execute(f"CREATE TABLE wide AS SELECT i AS id, i % 2 AS y, {columns} FROM range(50000) r(i)")
    model = nbsql.train("wide", "y", con=con, exclude="id")
    few, many = (model.predict(source, keep="id") for source in ("FROM wide LIMIT 20", "wide"))
    assert ["nbsql_constants" in result.sql_query() for result in (few, many)] == [False, True]
    assert_same(dicts(few), dicts(many.limit(20)))


def test_a_features_bins_do_not_depend_on_how_many_are_beside_it(con):
    columns = ", ".join(f"nullif((i * {j + 1}) % 23, 5) AS x{j}" for j in range(70))
    con.execute(f"CREATE TABLE wide AS SELECT i % 2 AS y, i % 3 AS w, {columns} FROM range(60) r(i)")

    def tables(names):
        kinds = dict.fromkeys(names, "binned")
        rows = dicts(nbsql.train("wide", "y", con=con, features=names, kinds=kinds, weight="w", bins=4).tables())
        return [row for row in rows if row["feature"] in ("x0", "x69")]

    assert_same(tables([f"x{j}" for j in range(70)]), tables(["x0", "x69"]))
