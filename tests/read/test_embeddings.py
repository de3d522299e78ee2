"""A list of floats is that many numbers, and one term."""

import math
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dbt_runs import dbt, macro, project, table, warehouse
from drivers import assert_same, call, dicts, execute, force_long_plan, limit_tuning, probabilities
from reference import Reference
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import nbsql

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-3"
SIZE = 5


def embedded(count, seed):
    """Rows in which some embeddings are missing, empty or have gaps. One dimension is constant, and one far from 0."""
    random, rows = np.random.default_rng(seed), []
    for i in range(count):
        y = i % 3
        e = [*(random.normal(y * 0.6, 1 + y / 2, 3)).tolist(), 2.5, 1e6 + random.normal(y, 1)]
        e = {7: None, 8: [], 9: [None, *e[1:]], 10: [e[0], math.nan, *e[2:]]}.get(i % 23, e)
        rows.append({"id": i, "e": e, "x": random.normal(y), "shop": "ab"[i % 2], "w": 0.5 + i % 4, "y": "pqr"[y]})
    return rows


def as_columns(rows):
    return [row | {f"e{d}": (row["e"] or [None] * SIZE)[d] for d in range(SIZE)} for row in rows]


TRAIN, TEST = embedded(90, 1), embedded(24, 2)
FEATURES = ["e", "x"]


def expected(**options):
    oracle = Reference(as_columns(TRAIN), "y", [], None, features=[*(f"e{d}" for d in range(SIZE)), "x"], **options)
    scores = {(row["id"], c): p for row in as_columns(TEST) for c, p in oracle.proba(row).items()}
    return pytest.approx(scores, abs=1e-9)


def load(con):
    for name, rows in {"embedded": TRAIN, "to_embed": TEST}.items():
        execute(con, f"DROP TABLE IF EXISTS {name}")
        execute(con, f"CREATE TABLE {name} (id INT, e FLOAT8[], x FLOAT8, shop TEXT, w FLOAT8, y TEXT)")
        if isinstance(con, duckdb.DuckDBPyConnection):
            con.from_arrow(pa.Table.from_pylist(rows)).insert_into(name)
        else:
            con.cursor().executemany(
                f"INSERT INTO {name} VALUES ({', '.join(['%s'] * 6)})", [[*r.values()] for r in rows]
            )
    return con


@pytest.fixture(scope="module", params=["duck", pytest.param("postgres", marks=pytest.mark.engines)])
def server(request):
    return load(request.getfixturevalue(request.param))


def scores(model, rows="to_embed"):
    return probabilities(dicts(model.predict_proba(rows, keep="id")))


def correlated(count, seed, classes=4, size=30):
    """Classes that differ little, beside noise that all the dimensions share. A Gaussian for each is misled by it."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    centres, mixing, y = (
        fixed.normal(0, 0.4, (classes, size)),
        fixed.normal(0, 2, (3, size)),
        np.arange(count) % classes,
    )
    x = centres[y] + random.normal(size=(count, 3)) @ mixing + random.normal(0, 0.7, (count, size))
    return (
        x,
        y,
        pa.table({"id": np.arange(count), "e": pa.array([*x.astype("f4")], pa.list_(pa.float32(), size)), "y": y}),
    )


@pytest.mark.parametrize("options", [{}, {"weight": "w", "by": ["shop"]}], ids=["plain", "grouped"])
def test_each_dimension_has_a_gaussian(server, options, monkeypatch):
    model = nbsql.train("embedded", "y", con=server, features=FEATURES, **options)
    assert model.features == {"e": "gaussian", "x": "gaussian"}
    assert scores(model) == expected(**options)
    assert scores(model, TEST) == expected(**options)
    assert_same(
        dicts(execute(server, model.to_sql("to_embed", keep="id"))), dicts(model.predict("to_embed", keep="id"))
    )
    force_long_plan(monkeypatch)
    assert scores(model) == expected(**options)


def test_it_equals_scikit_learn(con):
    x, y, rows = correlated(200, 1)
    found = nbsql.train(rows, "y", exclude="id", var_smoothing=0, con=con).predict(rows).fetchnumpy()["probability"]
    x = x.astype("f4").astype(float)
    assert found == pytest.approx(GaussianNB(var_smoothing=0).fit(x, y).predict_proba(x).max(1), abs=1e-9)


def test_it_updates_and_forgets_exactly(server):
    first, rest = "SELECT * FROM embedded WHERE id < 40", "SELECT * FROM embedded WHERE id >= 40"
    part = nbsql.train(first, "y", con=server, features=FEATURES)
    assert scores(part.update(rest)) == expected()
    assert scores(part.update(rest).forget(rest)) == pytest.approx(scores(part), abs=1e-7)


def test_it_is_one_term(server):
    model = nbsql.train("embedded", "y", con=server, features=FEATURES)
    proba = scores(model)
    for per in ("feature", "column"):
        terms = dicts(model.explain("SELECT * FROM to_embed WHERE id = 2", per=per))
        assert sorted(term["feature"] for term in terms) == ["(prior)", "e", "x"]
        odds = proba[2, terms[0]["prediction"]] / proba[2, terms[0]["versus"]]
        assert sum(term["contribution"] for term in terms) == pytest.approx(math.log(odds))
        information = {row["feature"]: row["information"] for row in dicts(model.importance(per=per))}
        assert information.keys() == {"e", "x"} and information["x"] < information["e"] <= math.log(3) + 1e-9
    reasons = [row["reasons"] for row in dicts(model.predict("to_embed", reasons=9))]
    assert {reason.partition(" ")[0] for own in reasons for reason in own} == {"e", "x"} and max(map(len, reasons)) == 2
    assert {line["term"] for line in dicts(model.scorecard())} == {"(base)", "e", "x"}
    assert [row["feature"] for row in dicts(model.check("to_embed"))] == ["e", "x"]
    assert dicts(model.info())[0]["features"] == 2


def test_its_scorecard_can_be_added_up_by_hand(con):
    model, row = nbsql.train(TRAIN, "y", features="e", con=con), TEST[0]
    points = dict.fromkeys("pqr", 0)
    for line in dicts(model.scorecard()):
        gap = row["e"][int(line["value"]) - 1] - line["centre"] if line["term"] == "e" else None
        points[line["class_label"]] += line["points"] + (line["slope"] * gap + line["curve"] * gap**2 if gap else 0)
    total = sum(map(math.exp, points.values()))
    assert scores(model, row) == pytest.approx({(0, c): math.exp(p) / total for c, p in points.items()})


def test_another_length_is_an_error_that_names_the_column(server):
    short = "SELECT id, e[1:4] AS e, x, y FROM embedded WHERE id = 1"
    model = nbsql.train("embedded", "y", con=server, features=FEATURES)
    with pytest.raises(Exception, match='Column "e" is an embedding of 5 numbers, but holds a list of 4'):
        dicts(model.predict(short))
    with pytest.raises(nbsql.NbsqlError, match='Column "e" is an embedding of . numbers, but holds a list of'):
        nbsql.train(f"SELECT id, e, x, y FROM embedded UNION ALL {short}", "y", con=server)


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("[i / 2 FOR i IN range(4097)]", {}, '"e" has lists of 4097 numbers, and an embedding may have at most 4096'),
        ("NULL::FLOAT[]", {}, '"e" is an embedding, but has no list'),
        ("[0.5]", {"kinds": {"e": "binned"}}, '"e" is DECIMAL.* and cannot be binned'),
        ('[0.5] AS e, 1 AS "e[1]", 2', {"exclude": "e_1"}, r'"e\[1\]" has the name of a dimension'),
    ],
)
def test_what_is_refused(con, column, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.train(f"FROM (SELECT {column} AS e, range AS y FROM range(2))", "y", con=con, **options)


def test_lists_of_integers_are_tokens_unless_given_a_kind_and_floats_may_be_tokens(con):
    rows = [{"whole": [1, 2 + i % 5], "e": [0.5, i % 3 / 2], "y": i % 2} for i in range(20)]
    assert nbsql.train(rows, "y", con=con).features == {"e": "gaussian", "whole": "multinomial"}
    swapped = nbsql.train(rows, "y", con=con, kinds={"whole": "gaussian", "e": "multinomial"})
    swapped.update(rows).save("swapped")
    counted = con.sql("SELECT DISTINCT feature, value FROM swapped WHERE part IN ('count', 'moments')").fetchall()
    assert set(counted) == {("e", "0.0"), ("e", "0.5"), ("e", "1.0"), ("whole[1]", ""), ("whole[2]", "")}


def test_one_row_a_file_and_text_are_read_alike(con, tmp_path):
    model = nbsql.train(TRAIN, "y", features="e", con=con)
    [(wanted,)] = model.predict(TEST[:1]).select("probability").fetchall()
    (tmp_path / "rows.jsonl").write_text(f'{{"e": {TEST[0]["e"]}}}')
    (tmp_path / "rows.csv").write_text(f'id,e\n1,"{TEST[0]["e"]}"\n')
    for rows in ({"e": np.array(TEST[0]["e"])}, {"e": [TEST[0]["e"]]}, tmp_path / "rows.jsonl", tmp_path / "rows.csv"):
        assert model.predict(rows).select("probability").fetchall() == [(pytest.approx(wanted),)]


def test_a_csv_file_and_a_frame_of_lists_give_the_same_model(con, tmp_path):
    x, y, rows = correlated(40, 1)
    frame = pd.DataFrame({"e": [list(own) for own in x.astype("f4")], "y": y})
    frame.assign(e=x.astype("f4").tolist()).to_csv(tmp_path / "rows.csv", index=False)
    wanted = pytest.approx(scores(nbsql.train(rows, "y", features="e", con=con), rows))
    for source in (frame, tmp_path / "rows.csv"):
        assert scores(nbsql.train(source, "y", con=con), rows) == wanted


@pytest.mark.slow
def test_tune_projects_it_and_stays_exact(con):
    (x, y, train), (new_x, new_y, test) = correlated(300, 1), correlated(1000, 2)
    model = nbsql.tune(train, "y", exclude="id", con=con)
    assert model.features["e (projected)"] == "projection"
    accuracy = dicts(model.evaluate(test))[0]["accuracy"]
    assert accuracy > LogisticRegression(max_iter=999).fit(x, y).score(new_x, new_y) - 0.02
    assert accuracy > GaussianNB().fit(x, y).score(new_x, new_y) + 0.2
    assert dicts(model.info())[0]["validated_accuracy"] == pytest.approx(accuracy, abs=0.05)
    few = test.slice(0, 20)
    assert scores(model.update(test).forget(test), few) == pytest.approx(scores(model, few), abs=1e-8)
    assert {term["feature"] for term in dicts(model.explain(few))} == {"(prior)", "e"}


@pytest.mark.slow
def test_tune_has_room_for_many_classes_and_for_more_dimensions_than_it_projects(con, monkeypatch):
    limit_tuning(monkeypatch, projected=66)
    (x, y, train), (new_x, new_y, test) = (correlated(count, count, 22, 70) for count in (2600, 1000))
    model = nbsql.tune(train, "y", exclude="id", con=con)
    model.save("tuned")
    directions, dimensions = con.sql("""SELECT count(DISTINCT value), count(DISTINCT feature) FROM tuned
        WHERE part = 'loading'""").fetchall()[0]
    assert directions >= 21 and dimensions == 66
    peer = LogisticRegression(max_iter=999).fit(x, y).score(new_x, new_y)
    assert dicts(model.evaluate(test))[0]["accuracy"] > peer - 0.02


@pytest.mark.slow
def test_tune_copes_with_too_few_rows_and_with_noise(con):
    assert scores(nbsql.tune(TRAIN[:6], "y", features="e", con=con), TEST) == pytest.approx(
        scores(nbsql.train(TRAIN[:6], "y", features="e", con=con), TEST)
    )
    random = np.random.default_rng(0)
    noise = [{"id": i, "e": random.normal(size=8).tolist(), "y": i % 2} for i in range(400)]
    nbsql.tune(noise[:300], "y", features="e", con=con).save("of_noise")
    assert dicts(nbsql.load("of_noise", con=con).evaluate(noise[300:]))[0]["log_loss"] < math.log(2) + 0.03


def test_a_plain_model_refuses_it(con):
    with pytest.raises(nbsql.NbsqlError, match='cannot read the embedding "e"'):
        nbsql.tune(TRAIN, "y", plain=True, con=con)


@pytest.mark.slow
def test_tune_gives_the_same_model_on_each_engine_and_reports_on_it(server, con, tmp_path):
    own, local = (nbsql.tune("embedded", "y", features=FEATURES, con=each) for each in (server, load(con)))
    assert any(name.startswith("e") for name in own.features)
    assert scores(own) == pytest.approx(scores(local), abs=1e-6)
    own.report("to_embed", tmp_path / "report.html")
    assert "dimension 1" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["embedded", "projected"])
def test_a_stored_one_scores_as_it_did(name, con):
    path = str(FIXTURES / f"{name}.model.parquet")
    found = nbsql.load(path, con=con).predict_proba(str(FIXTURES / "embedded.rows.parquet"), keep="id")
    assert_same(dicts(found), dicts(con.read_parquet(path.replace(".model.", ".scores."))))


@pytest.mark.parametrize("damage", ["n = 6 WHERE part = 'dimension' AND n = 5", "n = NULL WHERE part = 'type'"])
def test_a_damaged_one_is_refused(con, damage):
    nbsql.train(TRAIN, "y", features="e", con=con).save("damaged")
    con.execute(f"UPDATE damaged SET {damage}")
    with pytest.raises(nbsql.NbsqlError, match="damaged"):
        nbsql.load("damaged", con=con)


@pytest.mark.slow
@pytest.mark.old_duckdb
@pytest.mark.parametrize("options", [{}, {"weight": "w", "by": ["shop"]}], ids=["plain", "grouped"])
def test_the_sql_macros_agree(installed, options):
    con = load(installed)
    con.execute(f"CREATE TABLE m AS {call('train', 'embedded', 'y', features=FEATURES, **options)}")
    assert probabilities(dicts(con.sql(call("predict_proba", "m", "to_embed", keep="id")))) == expected(**options)
    model = nbsql.load("m", con=con)
    [(compiled,)] = con.sql(call("compile", "m", "to_embed", keep="id")).fetchall()
    assert_same(dicts(con.sql(compiled)), dicts(model.predict("to_embed", keep="id")))
    assert_same(
        dicts(con.sql(call("explain", "m", "to_embed", keep="id"))), dicts(model.explain("to_embed", keep="id"))
    )
    assert_same(dicts(con.sql(call("check", "m", "to_embed"))), dicts(model.check("to_embed")), 1e-7)
    con.execute("CREATE VIEW short AS SELECT * REPLACE (e[1:4] AS e) FROM to_embed")
    with pytest.raises(duckdb.Error, match='Column "e" is an embedding of 5 numbers, but holds a list of 4'):
        con.sql(call("predict", "m", "short")).fetchall()


@pytest.mark.thorough
def test_nb_tune_agrees(installed):
    con = load(installed)
    con.execute(f"CREATE TABLE m AS {call('tune', 'embedded', 'y', features=FEATURES)}")
    own = nbsql.tune("embedded", "y", features=FEATURES, con=con)
    assert scores(nbsql.load("m", con=con)) == pytest.approx(scores(own), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("adapter", ["duckdb", pytest.param("postgres", marks=pytest.mark.engines)])
def test_dbt_agrees(adapter, request, tmp_path):
    output, connected = warehouse(adapter, request, tmp_path)
    load(connected())
    models = {
        "of_embeddings": macro("train", table("embedded"), label="y", features=FEATURES),
        "by_embeddings": macro("predict_proba", "ref('of_embeddings')", table("to_embed"), keep="id"),
    }
    home = project(tmp_path, output, models)
    dbt(home, "run", "--empty")
    dbt(home, "run")
    assert probabilities(dicts(execute(connected(), "SELECT * FROM by_embeddings"))) == expected()


@pytest.mark.engines
@pytest.mark.parametrize(("name", "cell"), [("spark", "array(0.5e0, 1e0)"), ("trino", "ARRAY[0.5e0, 1e0]")])
def test_other_engines_say_that_they_cannot(name, cell, request):
    with pytest.raises(nbsql.NbsqlError, match='"e" is an embedding, which only DuckDB and PostgreSQL can read'):
        nbsql.train(f"SELECT {cell} AS e, 'a' AS y", "y", con=request.getfixturevalue(name))


def test_a_list_as_the_label_names_the_way(con):
    with pytest.raises(nbsql.NbsqlError, match="several labels a row.*name the column of tags in by"):
        nbsql.train([{"tags": ["a", "b"], "x": 1}], "tags", con=con)
