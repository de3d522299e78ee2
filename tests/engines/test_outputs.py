"""Writing a result or a model loses nothing: no input, no other job's batch, and no cell as it was typed."""

import csv
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
from drivers import dialect_of, execute, run

import nbsql
from nbsql.engines import connect, deliver, destination

ROWS = "SELECT * FROM (VALUES ('x', 'a'), ('y', 'b')) AS v(f, y)"


def batch(label):
    return f"SELECT 'x' AS f, '{label}' AS y"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def catalog(con):
    con.execute(f"""CREATE TABLE t AS {ROWS}; CREATE SCHEMA s; CREATE TABLE s.t AS {ROWS}; CREATE VIEW s.v AS FROM t;
        ATTACH ':memory:' AS other; CREATE TABLE other.t AS {ROWS}; CREATE MACRO hidden() AS TABLE FROM memory.main.t;
        COPY t TO 't.csv'""")
    return con


@pytest.mark.parametrize(
    ("source", "into"),
    [
        ("t", "memory.main.t"),
        ("memory.t", '"T"'),
        ("memory.main.t", "main.t"),
        ("other.t", "other.main.t"),
        ("s.v", "memory.s.t"),
        ("FROM hidden()", "t"),
        ("FROM query_table('t')", "memory.t"),
        ("FROM memory.main.t WHERE f = 'z' UNION ALL FROM 't.csv'", "t"),
    ],
)
def test_an_input_is_known_under_any_name(catalog, source, into):
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        nbsql.train(ROWS, "y", con=catalog).predict(source, into=into, keep=[])
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        nbsql.train(source, "y", con=catalog).save(into)


@pytest.mark.parametrize(
    "source",
    [
        "FROM read_csv(getvariable('path'))",
        "FROM read_csv(['t' || '.csv'], header = true)",
        "FROM wrapped()",
        "FROM opened(name := 't.' || 'csv')",
        "FROM query($$FROM 't.csv'$$)",
        "FROM query_table('on_file')",
        "FROM built('', name := 't')",
        "FROM nested('T')",
        "FROM built('./')",
    ],
)
def test_an_input_file_is_known_however_its_path_is_made(catalog, source):
    catalog.execute("""SET VARIABLE path = 't.csv'; CREATE VIEW on_file AS FROM 't.csv';
        CREATE MACRO wrapped() AS TABLE FROM on_file; CREATE MACRO opened(name) AS TABLE FROM read_csv(name);
        CREATE MACRO built(folder, name := 't') AS TABLE FROM read_csv(folder || name || '.csv');
        CREATE MACRO nested(name) AS TABLE FROM built('./', name := lower(name))""")
    model = nbsql.train(ROWS, "y", con=catalog)
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(source, into="t.csv", keep=[])
    model.predict(source, into="other.csv", keep=[])
    assert [row[0] for row in cells("other.csv")] == ["prediction", "a", "b"]


def test_a_namesake_is_not_an_input(catalog):
    model = nbsql.train(ROWS, "y", con=catalog)
    catalog.execute("CREATE SCHEMA public")
    for source, into in (("t", "public.t"), ("s.v", "t"), ("s.t", "other.t")):
        model.predict(source, into=into)
        assert "prediction" in catalog.table(into).columns
    catalog.execute("USE memory.s")
    model.predict("t", into="main.t")
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict("s.t", into="t")


def test_a_resolved_name_is_guarded_and_written_alike(catalog):
    engine = connect(catalog)
    table = destination(engine, "s.t")
    with pytest.raises(nbsql.NbsqlError, match='"s.t" is also an input'):
        deliver(engine, "SELECT 7", {}, table, None, frozenset([table.place]))
    deliver(engine, "SELECT 7", {}, table, None, frozenset())
    assert catalog.table("s.t").fetchall() == [(7,)]


def test_a_file_url_is_its_file(catalog, tmp_path):
    model, url = nbsql.train(ROWS, "y", con=catalog), (tmp_path / "t.csv").as_uri()
    for source, into in (("t.csv", url), (url, "t.csv")):
        with pytest.raises(nbsql.NbsqlError, match="also an input"):
            model.predict(source, into=into)


def test_every_engine_resolves_names_and_views(engine):
    full = {"duckdb": "memory.main", "postgres": "analyst.public", "spark": "spark_catalog.default"}
    full = full.get(dialect_of(engine)) or f"memory.{engine.schema}"
    model = nbsql.train(ROWS, "y", con=engine)
    model.predict(ROWS, into="guarded", prefix="old_")
    execute(engine, "CREATE VIEW guarding AS SELECT * FROM guarded")
    cases = [("guarded", f"{full}.guarded"), (f"{full}.GUARDED", "guarded"), ("SELECT f FROM guarding", "guarded")]
    cases += [(engine.table("guarded").select("f"), "guarded")] if hasattr(engine, "table") else []
    cases += [("WITH guarded AS (SELECT * FROM guarded) SELECT * FROM guarded", "guarded")]
    for source, into in cases:
        with pytest.raises(nbsql.NbsqlError, match="also an input"):
            model.predict(source, into=into, keep=[])
    model.predict(f"WITH guarded AS ({ROWS}) SELECT * FROM guarded", into="guarded", prefix="old_")


def test_a_temporary_namesake_is_kept_and_pointed_out(engine):
    if dialect_of(engine) == "trino":
        pytest.skip("Trino has no temporary tables")
    execute(engine, "CREATE TEMPORARY VIEW shaded AS SELECT 7 AS mine")
    with pytest.warns(nbsql.NbsqlWarning, match="temporary table or view hides it"):
        nbsql.train(ROWS, "y", con=engine).predict(ROWS, into="shaded")
    assert run(engine, "SELECT * FROM shaded") == [{"mine": 7}]
    execute(engine, "DROP VIEW shaded")
    assert len(run(engine, "SELECT prediction FROM shaded")) == 2


@pytest.mark.parametrize("where", ["nightly", "nightly.parquet"])
@pytest.mark.slow
def test_a_save_does_not_undo_another_jobs_update(engine, where):
    nbsql.train(ROWS, "y", con=engine).save(where)
    first, second = (nbsql.load(where, con=engine) for _ in range(2))
    for label in "cd":  # a job may save as it goes
        first = first.update(batch(label))
        first.save(where)
    for late in (second.update(batch("e")), nbsql.merge(nbsql.train(ROWS, "y", con=engine), second)):
        with pytest.raises(nbsql.NbsqlError, match="has changed since it was loaded"):
            late.save(where)
    assert nbsql.load(where, con=engine).classes == list("abcd")
    second.save(where)  # putting an unchanged model back is deliberate
    assert nbsql.load(where, con=engine).classes == list("ab")


@pytest.mark.parametrize("handed_over", [lambda model: model, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.slow
def test_two_updates_of_one_loaded_model_do_not_both_save(handed_over):
    nbsql.train(ROWS, "y").save("m.parquet")
    base = nbsql.load("m.parquet")
    first, second = (handed_over(base).update(batch("c")) for _ in range(2))
    later = first.update(batch("d"))
    for model in (first, first, later):
        model.save("m.parquet")
        with pytest.raises(nbsql.NbsqlError, match="has changed since it was loaded"):
            second.save("m.parquet")
    base.save("m.parquet")
    second.save("m.parquet")
    assert nbsql.load("m.parquet").classes == list("abc")


@pytest.mark.slow
def test_commands_that_update_at_once_lose_no_batch():
    nbsql.train(ROWS, "y").save("m.parquet")
    command = [sys.executable, "-m", "nbsql", "update", "m.parquet", "--out", "m.parquet"]
    jobs = {label: subprocess.Popen([*command, batch(label)], stderr=subprocess.PIPE, text=True) for label in "cdef"}
    errors = {label: job.communicate()[1] for label, job in jobs.items()}
    succeeded = [label for label, job in jobs.items() if job.returncode == 0]
    assert succeeded and nbsql.load("m.parquet").classes == ["a", "b", *succeeded]
    assert all("try again" in errors[label] for label in jobs if label not in succeeded)


def test_threads_that_update_a_table_at_once_lose_no_batch(con):
    nbsql.train(ROWS, "y", con=con).save("m")

    def update(label):
        try:
            nbsql.load("m", con=con.cursor()).update(batch(label)).save("m")
        except nbsql.NbsqlError:
            return []
        return [label]

    with ThreadPoolExecutor(3) as pool:
        succeeded = sum(pool.map(update, "cde"), [])
    assert succeeded and nbsql.load("m", con=con).classes == ["a", "b", *succeeded]


TYPED = [
    ["version", "price", "size", "seen", "day", "note", "f"],
    ["1.10", "-12.50", "NA", "2026-03-01 10:00:00+02:00", "13/02/2026", " padded ", "x"],
    ["1.1", "3e2", "4", "2026-03-01T11:00:00Z", "14/02/2026", "=1+1", " y"],
]


def cells(path, delimiter=","):
    with open(path, newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture
def typed(con):
    with open("new.csv", "w", newline="") as file:
        csv.writer(file).writerows(TYPED)
    rows = pd.DataFrame({"f": ["x", "y"] * 2, "price": [-9.0, 200, -15, 400], "y": ["a", "b"] * 2})
    return nbsql.train(rows, "y", con=con)


def test_cells_come_out_of_a_csv_as_they_went_in(typed):
    typed.predict("new.csv", into="out.csv", spreadsheet=False)
    assert [row[:-1] for row in cells("out.csv")] == [
        [*row, y] for row, y in zip(TYPED, ["prediction", *"ab"], strict=True)
    ]
    for verb in (typed.predict_proba, typed.explain):
        verb("new.csv", into="out.tsv", keep=["size", "VERSION"])
        assert cells("out.tsv", "\t")[1][:2] == ["NA", "1.10"]
    typed.save("m.parquet")
    piped = subprocess.run([sys.executable, "-m", "nbsql", "predict", "m.parquet", "new.csv"], capture_output=True)
    assert piped.stdout.decode().splitlines()[1].startswith(",".join(TYPED[1]))


def test_other_results_keep_their_types(typed):
    typed.predict("new.csv", into="out.parquet", keep=["price", "size"])
    for result in (typed.predict("new.csv", keep=["price", "size"]), duckdb.read_parquet("out.parquet")):
        assert [row[:2] for row in result.fetchall()] == [(-12.5, None), (300, 4)]


def test_a_spreadsheet_gets_negative_numbers_and_no_formula(typed):
    typed.predict("new.csv", into="out.csv", keep=["price", "note"], spreadsheet=True)
    assert [row[:2] for row in cells("out.csv")[1:]] == [["-12.50", " padded "], ["3e2", "'=1+1"]]


def test_json_strings_stay_strings(typed):
    record = {"version": "1.10", "count": 3, "price": 2.5, "f": "x"}
    with open("new.jsonl", "w") as file:
        json.dump(record, file)
    typed.predict("new.jsonl", into="out.jsonl")
    with open("out.jsonl") as file:
        assert json.load(file).items() >= record.items()


FORMULAS = ["=1+1", " =A1", "+cmd|' /C calc'!A0", "-SUM(A1)", "@SUM(A1)", "+Sheet2!A1"]
HARMLESS = ["+44 20 7946 0000", "-", "@handle", "-5 points"]


@pytest.mark.parametrize(
    ("asked", "guarded"), [(None, FORMULAS), (True, FORMULAS + HARMLESS), (False, [])], ids=["default", "all", "none"]
)
def test_a_spreadsheet_runs_no_text(model, tmp_path, asked, guarded):
    notes, path = [*FORMULAS, *HARMLESS, "a (b)"], str(tmp_path / "out.tsv")
    model.predict([{"=note": note, "colour": "red", "size": -1} for note in notes], into=path, spreadsheet=asked)
    header, *rows = cells(path, "\t")
    assert [row[0] for row in rows] == ["'" * (note in guarded) + note for note in notes]
    assert (header[0], rows[0][2]) == ("'" * bool(guarded) + "=note", "-1")


def test_spreadsheet_is_never_ignored(model, tmp_path):
    for options in ({"spreadsheet": "no", "into": tmp_path / "a.csv"}, {"spreadsheet": True, "into": "table"}):
        with pytest.raises(nbsql.NbsqlError, match="spreadsheet (must be true or false|applies to CSV)"):
            model.tables(**options)


@pytest.mark.parametrize("engine", ["duck", pytest.param("postgres", marks=pytest.mark.engines)], indirect=True)
def test_a_model_is_saved_back_to_the_schema_that_it_came_from(engine):
    rows = "SELECT 'a' AS y, 1 AS x"
    path = "'mine,ours'" if dialect_of(engine) == "duckdb" else "mine, ours"
    engine.execute(f"CREATE SCHEMA mine; CREATE SCHEMA ours; SET search_path = {path}")
    try:
        nbsql.train(rows, "y", con=engine).save("ours.nightly")
        nbsql.load("nightly", con=engine).update(rows).save("nightly")
        assert run(engine, "SELECT n FROM ours.nightly WHERE part = 'class'") == [{"n": 2}]
        assert not run(engine, "SELECT * FROM information_schema.tables WHERE table_schema = 'mine'")
    finally:
        engine.execute("RESET search_path; DROP SCHEMA mine CASCADE; DROP SCHEMA ours CASCADE")
