"""The fields of a struct or a JSON object are columns. Each form must give the model of the same plain columns."""

import json
import random

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from dbt_runs import dbt, macro, project, warehouse
from drivers import assert_same, call, dicts, execute, probabilities

import nbsql
from nbsql.render import literal, macros


def events(count, seed):
    pick, rows = random.Random(seed), []
    for i in range(count):
        urgent = i % 2 == 0
        device = {
            "os": pick.choice(["iOS", "it's", "é"] if urgent else ["web", "é"]),
            "ram": round(pick.gauss(4 + urgent, 1), 3),
            "screen": {"Width": pick.choice([300, 400 + 100 * urgent]), "touch": pick.random() < 0.3 + 0.4 * urgent},
            "apps": pick.sample("abcd"[urgent:], 2),
            "http.method": pick.choice(["GET", "PUT", "GET" if urgent else "PUT"]),
            "place": [round(pick.gauss(urgent, 1), 3), 0.5 + i % 5],
        }
        device = {key: value for key, value in device.items() if i < 2 or pick.random() > 0.1}
        answer = {"urgent": urgent, "team": "ab"[i % 3 == 0], "stars": 1 + i % 2}
        words = {pick.choice("pq" if urgent else "qr"): pick.randint(1, 3)}
        rows.append({"id": i, "device": None if i == 5 else device, "words": words, "answer": answer})
    return rows


def flat(value, name):
    if not isinstance(value, dict) or name == "words":
        return {name: value}
    return {k: v for key, own in value.items() for k, v in flat(own, f"{name}.{key}".lstrip(".")).items()}


ROWS = events(60, 1)
FLAT = [{name: value for name, value in flat(row, "").items() if name != "device"} for row in ROWS]
DEVICE = [name for name in FLAT[0] if name.startswith("device.")]
OPTIONS = {"label": "answer.urgent", "by": "answer.team", "features": ["device", "words"]}


def scores(model, rows):
    return probabilities(dicts(model.predict_proba(rows, keep="id")))


def of_plain_columns(**options):
    options = OPTIONS | {"features": [*DEVICE, "words"]} | options
    return nbsql.train(FLAT, **options)


def expected():
    return pytest.approx(scores(of_plain_columns(), FLAT), abs=1e-9)


def shouted(value):
    return {key.upper(): shouted(own) for key, own in value.items()} if isinstance(value, dict) else value


def load_objects(con, rows=ROWS):
    kind = "JSON" if isinstance(con, duckdb.DuckDBPyConnection) else "JSONB"
    cells = ((row["id"], *(literal(json.dumps(row[name])) for name in ("device", "words", "answer"))) for row in rows)
    execute(con, "DROP TABLE IF EXISTS objects")
    execute(con, f"CREATE TABLE objects (id INT, device {kind}, words {kind}, answer {kind})")
    execute(con, f"INSERT INTO objects VALUES {', '.join('({}, {}, {}, {})'.format(*own) for own in cells)}")
    return con


def source_of(form, con, folder):
    if form == "objects":
        load_objects(con)
    elif form == "structs":
        words = pa.array([row["words"] for row in ROWS], pa.map_(pa.string(), pa.int64()))
        con.from_arrow(pa.Table.from_pylist(ROWS).set_column(2, "words", words)).to_table("structs")
    elif form == "file":
        (folder / "events.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return {"file": str(folder / "events.jsonl"), "dicts": ROWS, "frame": pd.DataFrame(ROWS)}.get(form, form)


@pytest.fixture(params=["structs", "objects", "file", "dicts", "frame"])
def source(request, con, tmp_path):
    return source_of(request.param, con, tmp_path)


@pytest.mark.old_duckdb
def test_fields_serve_as_label_group_and_features(source, con):
    model = nbsql.train(source, con=con, **OPTIONS)
    assert model.features == of_plain_columns().features and list(model.classes) == [False, True]
    assert scores(model, source) == expected()
    assert scores(of_plain_columns(con=con), source) == expected()
    assert scores(model.update(source).forget(source), FLAT) == expected()


def test_a_holders_name_means_all_its_fields(source, con):
    def features(**options):
        return set(nbsql.train(source, "ANSWER.stars", con=con, **options).features)

    assert features(exclude=["Device", "id"]) == {"words", "answer.urgent", "answer.team"}
    assert features(features=["answer", "device.screen"], exclude="answer.team") == {
        "answer.urgent",
        "device.screen.Width",
        "device.screen.touch",
    }
    assert list(nbsql.train(source, "answer.stars", features="words", con=con).classes) == [1, 2]


def test_an_object_of_numbers_is_opened_if_a_field_is_named(source, con):
    model = nbsql.train(source, "answer.urgent", exclude=["id", "device", "answer", "words.p"], con=con)
    assert model.features == {"words.q": "gaussian", "words.r": "gaussian"}
    columns = [{"id": row["id"], **{f"words.{key}": row["words"].get(key) for key in "qr"}} for row in ROWS]
    assert scores(model, source) == pytest.approx(scores(model, columns))


def test_mistakes_are_named(source, con):
    with pytest.raises(nbsql.NbsqlError, match='no column "device.ox".*Did you mean "device.os"'):
        nbsql.train(source, "answer.urgent", features="device.ox", con=con)
    with pytest.raises(nbsql.NbsqlError, match='"answer" is .* cannot serve as label. Name one of its fields'):
        nbsql.train(ROWS, "answer", con=con)


def test_fields_can_be_kept_and_split_by(source, con):
    model, plain = nbsql.train(source, con=con, **OPTIONS), of_plain_columns()
    for verb, options in {"predict": {"keep": ["device.os"]}, "evaluate": {"segment": "answer.team"}}.items():
        assert_same(dicts(getattr(model, verb)(source, **options)), dicts(getattr(plain, verb)(FLAT, **options)))
    options = {"label": "answer.urgent", "features": "device.ram", "split_by": "answer.team", "folds": 2}
    assert_same(dicts(nbsql.cross_validate(source, con=con, **options)), dicts(nbsql.cross_validate(FLAT, **options)))
    assert model.predict(source).columns == ["id", "device", "words", "answer", "prediction", "probability"]


@pytest.mark.parametrize("device", [None, {}, {"ram": 5.5}, {"os": "web", "screen": {"touch": True}}])
def test_one_row_may_lack_any_field(device, con, tmp_path):
    model = of_plain_columns(by=None, features=DEVICE, con=con)
    plain = dict.fromkeys(DEVICE) | flat(device or {}, "device") | {"id": 0}
    row = {"id": 0, "device": device}
    (tmp_path / "row.jsonl").write_text(json.dumps(row))
    for rows in (row, pd.DataFrame([row]), tmp_path / "row.jsonl"):
        assert scores(model, rows) == pytest.approx(scores(model, plain))


def test_a_rare_fraction_in_a_frame_of_objects_is_not_rounded(con):
    numbers = [0.4 if i == 1 else i % 2 for i in range(3000)]
    frame = pd.DataFrame({"y": 0, "x": pd.Series(numbers, dtype=object), "o": [{"x": x, "s": "a"} for x in numbers]})
    frame["e"] = [[x, 1] for x in numbers]
    with pytest.warns(nbsql.NbsqlWarning, match="one class"):
        model = nbsql.train(frame, "y", con=con)
    means = {row["feature"]: row["mean"] for row in dicts(model.tables()) if row["mean"]}
    assert means == dict.fromkeys(["x", "o.x", "e[1]"], pytest.approx(sum(numbers) / 3000))


def test_dicts_of_mixed_shapes_are_text_and_lists_of_them_are_refused(con):
    rows = [{"y": i % 2, "raw": {"a": "x"} if i % 2 else "none", "items": [{"n": i, "s": "x"}, {}]} for i in range(4)]
    assert nbsql.train(rows, "y", exclude="items", con=con).features == {"raw": "categorical"}
    for items in (rows, [row | {"items": [{"n": 1}]} for row in rows]):
        with pytest.raises(nbsql.NbsqlError, match='"items" is .* cannot be a feature'):
            nbsql.train(items, "y", con=con)


def test_a_struct_of_numbers_serves_where_a_model_learnt_tokens(con):
    model = nbsql.train(ROWS, "answer.urgent", features="words", con=con)
    assert scores(model, pa.Table.from_pylist(ROWS)) == pytest.approx(scores(model, ROWS))


def test_awkward_names_and_types_of_fields(con):
    rows = """SELECT i % 2 AS y, {'a "b", c': i, 'it''s': 'x'::ENUM('x', 'y), z'), 'd': 1.5::DECIMAL(4, 1)} AS s,
        json_object('a/b~', i % 3 || 'x', '$ ''"', i, 'day', DATE '2024-01-01' + i::INT) AS j FROM range(9) AS t(i)"""
    model = nbsql.train(rows, "y", con=con)
    numbers = dict.fromkeys(['s.a "b", c', "s.d", "j.$ '\"", "j.day"], "gaussian")
    assert model.features == numbers | dict.fromkeys(["s.it's", "j.a/b~"], "categorical")
    assert {row["missing"] for row in dicts(model.check(rows))} == {0}


@pytest.mark.parametrize(
    ("declared", "members"),
    [
        (
            "struct<a b:decimal(9,2),c:map<string,struct<d:int>>>",
            ["a b", "decimal(9,2)", "c", "map<string,struct<d:int>>"],
        ),
        (
            'row("a ""b" timestamp(3) with time zone, c row(d integer))',
            ['a "b', "timestamp(3) with time zone", "c", "row(d integer)"],
        ),
    ],
)
def test_each_engines_spelling_of_a_struct(declared, members):
    assert [part for member in macros().struct_members(declared) for part in member] == members


def test_a_model_that_read_json_as_text_still_does(con):
    rows = "SELECT json_object('a', 'x' || i % 2) AS j, i % 2 AS y FROM range(6) AS t(i)"
    model = nbsql.train(rows, "y", kinds={"j": "categorical"}, con=con)
    again = nbsql.train(rows, "y", settings=model.update(rows), con=con)
    assert again.features == {"j": "categorical"} and dicts(again.evaluate(rows))[0]["accuracy"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("form", ["structs", "objects"])
def test_tuning_and_the_report_see_them(form, con, tmp_path):
    source = source_of(form, con, tmp_path)
    model = nbsql.tune(source, "answer.urgent", features="device", con=con)
    assert scores(model, source) == pytest.approx(scores(nbsql.tune(FLAT, "answer.urgent", features=DEVICE), FLAT))
    model.report(source, tmp_path / "report.html")
    assert "device.os" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.old_duckdb
@pytest.mark.parametrize("form", ["structs", "objects", "file"])
def test_the_sql_macros_agree(form, installed, tmp_path):
    con, options = installed, {name: OPTIONS[name] for name in ("by", "features")}
    source = source_of(form, con, tmp_path)
    con.execute(f"CREATE TABLE own AS {call('train', source, 'answer.urgent', **options)}")
    con.execute(f"CREATE TABLE again AS {call('train', source, 'answer.urgent', settings='own', **options)}")
    of_plain_columns(con=con).save("pythons")
    wanted = dicts(con.sql(call("predict", "pythons", source, keep="id")))
    assert_same(wanted, dicts(of_plain_columns().predict(FLAT, keep="id")))
    [(compiled,)] = con.sql(call("compile", "again", source, keep="id")).fetchall()
    assert_same(dicts(con.sql(f"SELECT * REPLACE (prediction::BOOLEAN AS prediction) FROM ({compiled})")), wanted)


@pytest.mark.slow
def test_the_sql_macros_keep_and_split_by_a_structs_field(installed, tmp_path):
    source, model = source_of("structs", installed, tmp_path), of_plain_columns(con=installed)
    model.save("m")
    for verb, options in {"predict": {"keep": ["device.os", "id"]}, "evaluate": {"segment": "answer.team"}}.items():
        assert_same(
            dicts(installed.sql(call(verb, "m", source, **options))), dicts(getattr(model, verb)(FLAT, **options))
        )


@pytest.mark.slow
@pytest.mark.old_duckdb
@pytest.mark.parametrize("name", ["installed", pytest.param("postgres", marks=pytest.mark.engines)])
def test_keys_match_in_any_letter_case(name, request):
    rows = [row | {own: shouted(row[own]) for own in ("device", "answer") if row["id"] % 2} for row in ROWS]
    con = load_objects(request.getfixturevalue(name), rows)
    model = of_plain_columns(con=con)
    assert scores(model, "objects") == expected()
    if name == "installed":
        model.save("m")
        assert probabilities(dicts(con.sql(call("predict_proba", "m", "objects", keep="id")))) == expected()


@pytest.mark.slow
@pytest.mark.old_duckdb
@pytest.mark.parametrize("name", ["installed", pytest.param("postgres", marks=pytest.mark.engines)])
def test_a_key_in_the_models_letter_case_is_read_even_if_it_holds_null(name, request):
    rows = [row | {"device": {"OS": "web"} | (row["device"] or {}) | {"os": None}} for row in ROWS]
    wanted = pytest.approx(scores(of_plain_columns(), [row | {"device.os": None} for row in FLAT]), abs=1e-9)
    con = load_objects(request.getfixturevalue(name), rows)
    model = of_plain_columns(con=con)
    assert scores(model, "objects") == wanted
    if name == "installed":
        model.save("m")
        assert probabilities(dicts(con.sql(call("predict_proba", "m", "objects", keep="id")))) == wanted


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_a_column_with_a_fields_name_is_read_in_its_place(installed, order):
    columns = ["{'y': i % 2, 'x': i} AS s", 'i % 3 AS "s.y"'][::order]
    installed.execute(f"CREATE TABLE twice AS SELECT {', '.join(columns)} FROM range(9) AS t(i)")
    installed.execute(f"CREATE TABLE m AS {call('train', 'twice', 's.y')}")
    for model in (nbsql.load("m", con=installed), nbsql.train("twice", "s.y", con=installed)):
        assert model.features == {"s.x": "gaussian"} and list(model.classes) == [0, 1, 2]


@pytest.mark.engines
def test_postgres_reads_jsonb_and_composite_types(postgres):
    model = nbsql.train("objects", con=load_objects(postgres), **OPTIONS)
    assert scores(model, "objects") == expected()
    tuned = nbsql.tune("objects", "answer.urgent", features="device", con=postgres)
    assert scores(tuned, "objects") == pytest.approx(scores(nbsql.tune(FLAT, "answer.urgent", features=DEVICE), FLAT))
    postgres.execute("CREATE TYPE spot AS (north FLOAT8, east INT)")
    rows = "SELECT CAST((i / 2.0, i % 3) AS spot) AS spot, i > 4 AS y FROM generate_series(0, 9) AS i"
    model = nbsql.train(rows, "y", con=postgres)
    assert model.features == {"spot.east": "gaussian", "spot.north": "gaussian"}
    assert dicts(model.evaluate(rows))[0]["accuracy"] == 1


@pytest.mark.engines
@pytest.mark.parametrize(
    ("name", "struct"),
    [
        ("spark", "named_struct('Os', os, 'more', named_struct('ram', ram, 'y', y))"),
        ("trino", "CAST(ROW(os, ROW(ram, y)) AS ROW(os VARCHAR, more ROW(ram INT, y VARCHAR)))"),
    ],
)
def test_spark_and_trino_read_structs(name, struct, request):
    values = "(VALUES (0, 'a', 1, 'p'), (1, 'a', 3, 'p'), (2, 'b', 4, 'q'), (3, 'a', 7, 'q')) AS v(id, os, ram, y)"
    rows = f"SELECT id, {struct} AS d FROM {values}"
    model = nbsql.train(rows, "d.more.y", features="d", con=request.getfixturevalue(name))
    plain = nbsql.train(f"FROM {values}", "y", exclude="id")
    assert scores(model, rows) == pytest.approx(scores(plain, f"FROM {values}"))


@pytest.mark.slow
@pytest.mark.parametrize("adapter", ["duckdb", pytest.param("postgres", marks=pytest.mark.engines)])
def test_dbt_agrees(adapter, request, tmp_path):
    output, connected = warehouse(adapter, request, tmp_path)
    load_objects(connected())
    models = {
        "events": "SELECT * FROM objects",
        "of_fields": macro("train", "ref('events')", **OPTIONS),
        "by_fields": macro("predict_proba", "ref('of_fields')", "ref('events')", keep="id"),
    }
    home = project(tmp_path, output, models)
    dbt(home, "run", "--empty")
    dbt(home, "run")
    assert probabilities(dicts(execute(connected(), "SELECT * FROM by_fields"))) == expected()


@pytest.mark.parametrize("name", [0, "self"])
def test_a_frames_dicts_come_back_as_they_were(name):
    cells = [{"os": "ios"}, {"os": "web"}, None] * 4
    frame = pd.DataFrame({name: cells, "y": [0, 1, 1] * 4})
    model = nbsql.train(frame, "y")
    assert list(model.features) == [f"{name}.os"]
    assert [row[0] for row in model.predict(frame).fetchall()] == cells
    assert frame[name].tolist() == cells
