"""Frames, relations, views and connections as people have them."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from drivers import SCORING, assert_same, assert_scores, call, dicts, duckdb_with_inputs, train
from scenarios import BY_NAME

import nbsql
from nbsql.engines import Wanted, connect
from nbsql.engines.duck import OLD
from nbsql.model import printed

LONG = ["longer than twelve bytes", "and so held apart by Polars"]


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, lambda rows: pl.DataFrame(rows).to_arrow().to_reader()])
def test_long_text_and_columns_of_nothing(con, make):
    model = nbsql.train(make({"y": ["a", "b"], "x": LONG, "k": ["u", "v"]}), "y", con=con)
    rows = model.predict(make({"x": LONG, "k": [None, None], "other": [None, None]})).fetchall()
    assert rows == [(x, None, None, y, pytest.approx(2 / 3)) for x, y in zip(LONG, "ab", strict=True)]


def test_pandas_intervals_and_periods_are_categories(con):
    frame = pd.DataFrame({"y": ["a", "b", "b"], "band": pd.cut([1, 9, 99], [0, 5, 10])})
    frame["month"] = pd.PeriodIndex(["2024-01", "2024-02", None], freq="M")
    listed = nbsql.train(frame, "y", con=con).tables().filter("feature <> '(prior)'").select("value").fetchall()
    assert {value for (value,) in listed} == {"(0, 5]", "(5, 10]", "2024-01", "2024-02"}


def test_a_second_copy_of_a_column_and_a_duration_are_refused(con):
    frame = pd.DataFrame({"y": ["a", "b"], "wait": pd.to_timedelta([1, 2], unit="D")})
    for twice in (frame[["y", "y"]], pa.table([["a"], ["a"]], names=["y", "Y"])):
        with pytest.raises(nbsql.NbsqlError, match="Two columns are named"):
            nbsql.train(twice, "y", con=con)
    with pytest.raises(nbsql.NbsqlError, match='"wait" is INTERVAL'):
        nbsql.train(frame, "y", con=con)


def test_pandas_row_numbers_in_parquet_are_no_feature(duck, tmp_path):
    path = str(tmp_path / "shuffled.parquet")
    pd.DataFrame({"x": list("abab"), "y": [0, 0, 1, 1]}).iloc[[2, 0, 3, 1]].to_parquet(path)
    assert "__index_level_0__" in duck.read_parquet(path).columns
    assert nbsql.train(path, "y", con=duck).features == {"x": "categorical"}
    assert duck.sql(call("train", path, "y")).filter("part = 'kind'").select("feature").fetchall() == [("x",)]


def test_what_a_relation_or_a_view_reads_is_not_overwritten(con, tmp_path):
    path = str(tmp_path / "in.parquet")
    con.execute(f"CREATE TABLE t AS FROM (VALUES ('a', 'p'), ('b', 'q')) v(x, y); COPY t TO '{path}'")
    con.execute(f"CREATE VIEW near AS FROM t UNION ALL FROM '{path}'; CREATE VIEW far AS FROM near")
    model = nbsql.train("t", "y", con=con)
    sources = [(con.read_parquet(path), path), (con.table("t").filter("x = 'a'"), "t"), ("far", "t"), ("far", path)]
    for source, into in sources:
        with pytest.raises(nbsql.NbsqlError, match="is also an input"):
            model.predict(source, into=into, keep=[])
    assert con.table("t").columns == con.read_parquet(path).columns == ["x", "y"]


def test_folds_do_not_depend_on_a_querys_order(con):
    con.execute("CREATE TABLE t AS SELECT hash(i) % 2 AS y, hash(i, 1) % 50 AS u, i FROM range(400) r(i)")
    found = [
        dicts(nbsql.cross_validate(f"FROM t ORDER BY i {way}", "y", con=con, features="u", kinds={"u": "categorical"}))
        for way in ("ASC", "DESC")
    ]
    assert_same(*found)
    assert [fold["n"] for fold in found[0]] == [80] * 5


@pytest.mark.parametrize(
    "query",
    [
        "-- last week's rows, from a/b.csv\n{}",
        "/* one */ /* two\nlines */\n({})",
        "\n  --x\n{}; -- the end",
        "(({}));",
    ],
)
def test_a_query_may_have_comments(con, query):
    assert nbsql.train(query.format("SELECT i % 2 AS y, ';' AS x FROM range(4) r(i)"), "y", con=con).classes == [0, 1]


@pytest.mark.slow
def test_too_many_columns_are_refused_before_they_are_planned(with_macros):
    with duckdb.connect(str(with_macros()), config={"memory_limit": "300MB", "temp_directory": ""}) as con:
        con.execute(f"CREATE TABLE wide (y INT, {', '.join(f'x{i} INT' for i in range(11_000))})")
        with pytest.raises(nbsql.NbsqlError, match="11000 features are more than the limit of 5000"):
            nbsql.train("wide", "y", con=con)
        with pytest.raises(duckdb.Error, match="nbsql: .*the limit of 5000"):
            con.execute(call("train", "wide", "y"))
        con.execute("INSERT INTO wide (y, x10999) VALUES (1, 2)")
        assert list(nbsql.train("wide", "y", con=con, features="X10999").features) == ["x10999"]


@pytest.mark.parametrize(("source", "numbered"), [("t", True), ("own", False), ("drawn", False)])
def test_a_source_is_opened_in_one_call_and_traced_on_demand(con, monkeypatch, source, numbered):
    con.execute("CREATE TABLE t AS SELECT 1 AS x; CREATE TABLE own AS SELECT 'a' AS rowid")
    con.execute("CREATE VIEW drawn AS FROM t USING SAMPLE 1")
    engine, calls = connect(con), []
    run = engine._run
    monkeypatch.setattr(engine, "_run", lambda sql, *rest: calls.append(sql) or run(sql, *rest))
    opened = engine.source(source, Wanted())
    assert len(calls) == 1 + OLD and bool(opened.row_id) == numbered
    assert list(opened.columns) == con.table(source).columns
    assert opened.files == frozenset()
    calls.clear()
    assert (opened.files, calls) == (frozenset(), [])


def test_a_frame_knows_its_size(con):
    rows, engine = {"x": [1, 2, 3]}, connect(con)
    frames = [pd.DataFrame(rows), pl.LazyFrame(rows), pa.table(rows), pa.table(rows).to_reader()]
    assert [engine.source(frame, Wanted()).size for frame in frames] == [3] * 4
    assert [engine.source(query, Wanted()).size for query in ("SELECT 1", con.sql("SELECT 1"))] == [None, None]


@pytest.mark.slow
def test_a_columns_collation_changes_nothing(installed):
    con = installed
    for name, kind in (("plain", "VARCHAR"), ("loose", "VARCHAR COLLATE NOCASE")):
        con.execute(f"CREATE TABLE {name} (x {kind}, y {kind})")
        con.execute(f"INSERT INTO {name} VALUES ('A', 'p'), ('a', 'q'), ('a', 'P'), ('b', 'q'), ('a', 'q')")
    model = nbsql.train("plain", "y", con=con)
    model.save("m")
    nbsql.train("loose", "y", con=con).save("same")
    for query in ("FROM same", printed.train(con, "loose", "y", {}), call("train", "loose", "y")):
        assert_same(dicts(con.sql(query)), dicts(con.table("m")))
        con.execute(f"CREATE OR REPLACE TABLE stored AS {query}")
        assert con.sql("FROM duckdb_tables() WHERE table_name = 'stored' AND sql ILIKE '%collate%'").fetchall() == []
    con.execute(f"SET VARIABLE q = ({call('compile', 'm', 'loose')})")
    queries = [call("predict", "m", "loose"), "FROM query(getvariable('q'))", model.to_sql("loose")]
    for result in (model.predict("loose"), *map(con.sql, queries)):
        assert_same(dicts(result), dicts(model.predict("plain")))


@pytest.mark.parametrize(
    "setting",
    ["default_order = 'desc'", "default_collation = 'nocase'", "produce_arrow_string_view = true"],
)
def test_settings_that_would_change_results_are_refused(con, setting, tmp_path):
    con.execute(f"SET GLOBAL {setting}")
    (tmp_path / "rows.csv").write_text("z,x,y\na,1,u\nb,2,v\n")
    for source in ("SELECT 1 AS y, 2 AS x", tmp_path / "rows.csv"):
        with pytest.raises(nbsql.NbsqlError, match=setting.split()[0]):
            nbsql.train(source, "y", con=con)


@pytest.mark.parametrize("name", ["binned", "weighted", "grouped"])
def test_other_settings_change_nothing(name):
    with duckdb_with_inputs() as con:
        con.execute("SET default_null_order = 'nulls_first'; SET integer_division = true")
        con.execute("SET preserve_insertion_order = false; SET ieee_floating_point_ops = false")
        model = train(con, BY_NAME[name])
        assert_scores(BY_NAME[name], dicts(model.predict_proba(SCORING)), dicts(model.predict(SCORING)))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (pd.Categorical(["lo", "hi"], categories=["lo", "hi"]), pd.Categorical(["lo", "hi"])),
        (["hi", "lo"], pd.Categorical(["hi", "lo"], categories=["lo", "hi"])),
        (pd.array([0.1, 0.2], "float32"), [0.1, 0.2]),
    ],
)
@pytest.mark.slow
def test_a_batch_with_another_label_type_keeps_the_classes(con, first, later):
    model = nbsql.train(pd.DataFrame({"x": ["a", "b"], "y": first}), "y", con=con)
    batch = pd.DataFrame({"x": ["a", "b"], "y": later})
    assert model.update(batch).classes == model.update(batch).forget(batch).classes == model.classes
    assert model.update(batch).predict("SELECT 'a' AS x").fetchall() == [("a", model.classes[0], pytest.approx(0.75))]


def test_codes_that_lost_their_zeros_and_empty_text_are_pointed_out(con):
    with pytest.warns(nbsql.NbsqlWarning, match='"zip" holds empty text'):
        model = nbsql.train(pa.table({"y": list("abb"), "zip": ["01234", "56789", ""]}), "y", con=con)
    with pytest.warns(nbsql.NbsqlWarning, match='"zip" holds "1234"'):
        model.predict(pa.table({"zip": [1234, 56789, 56789]}))
    with pytest.warns(nbsql.NbsqlWarning, match='leading zeros, such as "01234" and "1234"'):
        model.update(pa.table({"y": ["a"], "zip": [1234]}))


def test_check_counts_unknown_groups(con):
    model = nbsql.train(pa.table({"y": ["a", "b"], "x": [1, 2], "g": [1, 1]}), "y", by="g", con=con)
    with pytest.warns(nbsql.NbsqlWarning, match="2 rows belong to groups"):
        model.check(pa.table({"x": [1, 2, 3], "g": [1, 7, 7]}))


def test_text_that_is_no_number_is_named(con):
    rows = pa.table({"y": ["a", "b"], "total": ["1.5", "3,650"]})
    with pytest.raises(nbsql.NbsqlError, match='"total" must hold numbers, but holds "3,650"'):
        nbsql.train(rows, "y", con=con, kinds={"total": "gaussian"})
    with pytest.warns(nbsql.NbsqlWarning, match="numbers held as text"):
        nbsql.train("SELECT i % 2 AS y, CAST(i / 7 AS VARCHAR) AS total FROM range(30) r(i)", "y", con=con)


@pytest.mark.parametrize("kind", ["BIGINT", "UTINYINT", "DECIMAL(9,3)"])
def test_an_exported_query_keeps_the_labels_type(con, kind):
    con.execute(f"CREATE TABLE t AS SELECT i AS x, CAST(i % 3 AS {kind}) AS y FROM range(9) r(i)")
    assert con.sql(nbsql.train("t", "y", con=con).to_sql("t")).types[2] == duckdb.sqltype(kind)


@pytest.mark.parametrize("into", ["written", "written.parquet"])
def test_what_is_written_from_a_frame_is_what_would_be_returned(con, tmp_path, monkeypatch, into):
    monkeypatch.chdir(tmp_path)
    frame = pa.table({"x": list("aabb"), "size": [1.0, 2.0, 4.0, 7.0], "y": list("ppqq")})
    model = nbsql.train(frame, "y", con=con)
    calls = [(method, [frame]) for method in (model.predict, model.explain, model.evaluate, model.check)]
    for method, arguments in [*calls, (model.tables, []), (model.importance, [])]:
        method(*arguments, into=into)
        assert_same(dicts(con.sql(f"FROM '{into}'")), dicts(method(*arguments)))
