"""What only PostgreSQL or only Spark must do."""

import subprocess
import sys

import pytest
from drivers import SCORING, TRAINING, assert_same, dicts, train
from scenarios import BY_NAME, TEST

import nbsql

pytestmark = pytest.mark.engines


@pytest.fixture
def in_transaction(postgres, postgres_socket):
    import psycopg

    with psycopg.connect(host=postgres_socket, user="analyst", row_factory=psycopg.rows.dict_row) as con:
        yield con
        con.rollback()


def test_postgres_leaves_the_transaction_to_the_caller(in_transaction):
    con = in_transaction
    model = train(con, BY_NAME["awkward"])
    model.save("uncommitted")
    with pytest.raises(nbsql.NbsqlError):
        model.predict("no_such_table")
    assert con.execute("SELECT to_regclass('uncommitted') AS found").fetchone()["found"]
    con.rollback()
    assert con.execute("SELECT to_regclass('uncommitted') AS found").fetchone()["found"] is None


def test_postgres_scores_in_a_read_only_transaction(in_transaction):
    in_transaction.read_only = True
    rows = train(in_transaction, BY_NAME["defaults"]).predict(SCORING, ordered=True).fetchall()
    assert [row["id"] for row in rows] == [row["id"] for row in TEST]


@pytest.mark.parametrize("own", ["on", "off"])
def test_postgres_runs_without_jit_and_keeps_the_callers_setting(in_transaction, own):
    con = in_transaction
    con.execute(f"SET jit = {own}")
    model = nbsql.train("SELECT i % 2 AS y, i AS x FROM generate_series(1, 6) AS i", "y", con=con)
    assert model.predict("SELECT 1 AS x, current_setting('jit') AS jit").fetchone()["jit"] == "off"
    assert con.execute("SHOW jit").fetchone() == {"jit": own}
    assert con.execute("SHOW work_mem").fetchone() == {"work_mem": "4MB"}
    with pytest.raises(nbsql.NbsqlError, match="division by zero"):
        model.predict("SELECT 1 / (i - 1) AS x FROM generate_series(1, 2) AS i")
    con.commit()
    assert con.execute("SHOW jit").fetchone() == {"jit": own}
    assert con.execute("SHOW work_mem").fetchone() == {"work_mem": "4MB"}


def test_postgres_finds_the_edges_of_many_features_in_few_scans(in_transaction, con):
    columns = ", ".join(f"(i * {j + 1}) % 23 AS x{j}" for j in range(200))
    options = {"label": "y", "kinds": {f"x{j}": "binned" for j in range(200)}, "bins": 3}
    for each in (in_transaction, con):
        each.execute(f"CREATE TEMP TABLE many AS SELECT i % 2 AS y, {columns} FROM generate_series(1, 30) AS s(i)")
    model = nbsql.train("many", con=in_transaction, **options)
    scans = in_transaction.execute("SELECT pg_stat_get_xact_numscans('many'::regclass) AS n").fetchone()["n"]
    assert 0 < scans < 20
    assert_same(model.tables().fetchall(), dicts(nbsql.train("many", con=con, **options).tables()))


@pytest.mark.thorough
def test_postgres_scores_a_thousand_binned_features(in_transaction, con):
    columns = ", ".join(f"(i * {j + 1}) % 23 AS x{j}" for j in range(1000))
    for each in (in_transaction, con):
        each.execute(f"CREATE TEMP TABLE broad AS SELECT i, i % 2 AS y, {columns} FROM generate_series(1, 9) AS s(i)")
    options = {"label": "y", "exclude": "i", "kinds": {f"x{j}": "binned" for j in range(1000)}, "bins": 3}
    found, expected = (nbsql.train("broad", con=each, **options) for each in (in_transaction, con))
    assert_same(found.predict("broad").fetchall(), dicts(expected.predict("broad")))


def test_postgres_tunes_on_arrays_and_json(in_transaction):
    rows = """SELECT i % 4 AS y, ARRAY['tag ' || i % 2, 'own' || i] AS tags,
        jsonb_build_object('key' || i / 2 % 2, 1, 'own' || i, 2) AS bag FROM generate_series(1, 200) AS i"""
    assert nbsql.tune(rows, "y", con=in_transaction).evaluate(rows.replace("own", "new")).fetchone()["accuracy"] == 1


def test_postgres_keeps_an_enums_type_and_order(in_transaction):
    con = in_transaction
    con.execute("CREATE TYPE grade AS ENUM ('low', 'high')")
    con.execute("CREATE TABLE graded AS SELECT unnest('{high,low}'::grade[]) AS y, 1 AS x")
    nbsql.train("graded", "y", con=con).predict("graded", into="regraded")
    assert con.execute("SELECT DISTINCT prediction, pg_typeof(prediction)::text AS type FROM regraded").fetchall() == [
        {"prediction": "low", "type": "grade"}
    ]


def test_postgres_without_icu_names_a_statement_that_mends_it(in_transaction):
    con, source = in_transaction, "SELECT 'a' AS y, 'ÉTÉ ΟΔΟΣ' AS note"
    if con.execute("SELECT FROM pg_collation WHERE collprovider = 'i'").rowcount:
        pytest.skip("this server has ICU")
    con.execute('DROP COLLATION "und-x-icu" CASCADE')
    with pytest.raises(nbsql.NbsqlError, match="built without") as refusal:
        nbsql.train(source, "y", con=con, kinds={"note": "multinomial"})
    con.execute(str(refusal.value).partition("run once: ")[2])
    nbsql.train(source, "y", con=con, kinds={"note": "multinomial"}).save("lowered")
    assert {row["value"] for row in con.execute("SELECT value FROM lowered WHERE part = 'count'")} == {"été", "οδοσ"}


def test_postgres_limits_on_names_and_columns(postgres):
    columns = ", ".join(f"(i % 2) * 5 + i / 9.0 AS x{j}, 'v' || i % 2 AS c{j}" for j in range(600))
    postgres.execute(f"CREATE TEMP VIEW wide AS SELECT i % 2 AS y, {columns} FROM generate_series(1, 6) AS i")
    model = nbsql.train("wide", "y", con=postgres)
    rows = dicts(model.predict("wide", ordered=True))
    assert [(row["prediction"], row["c599"], len(row)) for row in rows] == [(1, "v1", 1203), (0, "v0", 1203)] * 3
    assert len(dicts(model.explain("wide", top=1))) == 12
    with pytest.raises(nbsql.NbsqlError, match="63 bytes"):
        model.predict("wide", prefix="é" * 30)


PAIR = "SELECT * FROM (VALUES (1, 'x', 'a'), (2, 'y', 'b')) AS v(id, f, y)"


def column(con, sql):
    return [value for row in con.execute(sql) for value in row.values()]


@pytest.mark.parametrize("tiny", ["1e-170", "1e-320"])
def test_postgres_scores_tiny_token_counts(in_transaction, tiny):
    rows = f"""SELECT * FROM (VALUES ('{{"a": 1}}'::jsonb, 'p'), ('{{"c": {tiny}}}', 'q')) AS v(x, y)"""
    model = nbsql.train(rows, "y", con=in_transaction)
    assert sorted(row["probability"] for row in model.predict(rows)) == pytest.approx([1 / 2, 4 / 7])
    assert all(verb(rows).fetchall() for verb in (model.evaluate, model.explain, model.check))


def test_postgres_leaves_a_namesake_on_the_search_path_alone(in_transaction):
    con = in_transaction
    con.execute(f"CREATE SCHEMA mine; CREATE SCHEMA theirs; CREATE TABLE theirs.scored AS {PAIR}")
    con.execute("SET LOCAL search_path = mine, theirs")
    nbsql.train(PAIR, "y", con=con).predict("theirs.scored", into="scored", keep=[])
    assert column(con, "SELECT prediction FROM mine.scored") == column(con, "SELECT y FROM theirs.scored") == ["a", "b"]


def test_postgres_keeps_what_is_built_on_a_table(in_transaction):
    con = in_transaction
    model = nbsql.train(PAIR, "y", con=con, features="f")
    model.predict(PAIR, into="ranked", keep="id")
    con.execute("""GRANT SELECT ON ranked TO PUBLIC; CREATE INDEX by_id ON ranked (id);
        COMMENT ON TABLE ranked IS 'ours'; CREATE VIEW listing AS SELECT id, prediction FROM ranked;
        ALTER TABLE ranked ADD note text DEFAULT 'new', ADD owner text; CREATE INDEX by_owner ON ranked (owner)""")
    for rows, keep, expected in ((f"{PAIR} WHERE id = 2", "id", [2, "b"]), (PAIR, ["id", "f"], [1, "a", 2, "b"])):
        model.predict(rows, into="ranked", keep=keep)
        assert column(con, "SELECT * FROM listing ORDER BY id") == expected
    facts = (
        "has_table_privilege('public', 'ranked', 'SELECT') AS a, to_regclass('by_id') <> to_regclass('by_owner') AS b"
    )
    assert column(con, f"SELECT {facts}, obj_description('ranked'::regclass)") == [True, True, "ours"]
    assert column(con, "SELECT f, note FROM ranked ORDER BY id") == ["x", "new", "y", "new"]
    with pytest.raises(nbsql.NbsqlError, match="unchanged: view listing depends on column prediction"):
        model.predict_proba(PAIR, into="ranked", keep="id")
    assert column(con, "SELECT * FROM listing ORDER BY id") == [1, "a", 2, "b"]
    assert column(con, "SELECT count(*) FROM pg_class WHERE relname LIKE 'nbsql%'") == [0]


def test_postgres_gives_a_plain_table_the_new_columns_in_order(in_transaction):
    model = nbsql.train(PAIR, "y", con=in_transaction, features="f")
    model.predict(PAIR, into="reshaped", keep=["id", "y"])
    model.predict_proba(f"SELECT 'k' AS id, f, y FROM ({PAIR}) AS s", into="reshaped")
    row = in_transaction.execute("SELECT * FROM reshaped").fetchone()
    assert (list(row), row["id"]) == (["id", "f", "y", "class_label", "probability"], "k")


def test_postgres_knows_that_a_partition_is_its_tables_rows(in_transaction):
    con = in_transaction
    con.execute("CREATE TABLE whole (f text) PARTITION BY LIST (f); CREATE TABLE piece PARTITION OF whole DEFAULT")
    for source, into in (("whole", "piece"), ("piece", "whole")):
        with pytest.raises(nbsql.NbsqlError, match="also an input"):
            nbsql.train(PAIR, "y", con=con, features="f").predict(source, into=into)


def test_postgres_commands_that_update_at_once_lose_no_batch(postgres, postgres_socket):
    nbsql.train(PAIR, "y", con=postgres, features="f").save("contested")
    command = [sys.executable, "-m", "nbsql", "update", "contested", "--out", "contested"]
    command += ["--db", f"postgresql://analyst@/analyst?host={postgres_socket}"]
    jobs = {label: subprocess.Popen([*command, f"SELECT 'x' AS f, '{label}' AS y"]) for label in "cde"}
    succeeded = [label for label, job in jobs.items() if job.wait() == 0]
    assert succeeded and nbsql.load("contested", con=postgres).classes == ["a", "b", *succeeded]


def test_postgres_on_the_command_line(postgres, postgres_socket, tmp_path):
    def run(*args, database="analyst"):
        url = f"postgresql://analyst:s3cr3t-word@/{database}?host={postgres_socket}"
        done = subprocess.run(
            [sys.executable, "-m", "nbsql", *args, "--db", url], capture_output=True, text=True, cwd=tmp_path
        )
        assert "s3cr3t" not in done.stdout + done.stderr and "Traceback" not in done.stderr
        return done

    assert run("train", TRAINING, "--label", "label", "--features", "size,tags", "--out", "from_cli").returncode == 0
    assert len(run("predict", "from_cli", SCORING, "--keep", "id,at").stdout.splitlines()) == len(TEST) + 1
    assert "does not exist" in run("show", "from_cli", database="absent").stderr
    assert run("show", "from_cli", database="%zz").returncode == 1


def test_patterns_that_an_engine_reads_differently_are_refused(remote):
    with pytest.raises(nbsql.NbsqlError, match="reads differently"):
        nbsql.train(
            TRAINING, "label", con=remote, features="text", kinds={"text": "presence"}, token_pattern=r"\b\w+\b"
        )


def test_tune_recounts_on_the_engine(remote):
    model = nbsql.tune(f"SELECT label, colour, size, count FROM {TRAINING}", "label", con=remote)
    (found,) = dicts(model.evaluate(TRAINING))
    assert found["accuracy"] > found["majority_accuracy"] + 0.1


@pytest.mark.thorough
def test_spark_shuffles_no_rows_and_runs_no_python(spark):
    frame = spark.table(TRAINING).cache()
    model = nbsql.train(frame, "label", features=["colour", "size", "count"], kinds={"count": "binned"}, by="flag")
    plan = model.predict(frame)._jdf.queryExecution().executedPlan().toString()
    assert "BroadcastHashJoin" in plan
    assert "Exchange hashpartitioning" not in plan and "Exchange SinglePartition" not in plan and "Python" not in plan
    assert frame.storageLevel.useMemory
    assert [table.name for table in spark.catalog.listTables() if table.isTemporary] == []
    frame.unpersist()


@pytest.mark.thorough
def test_spark_keeps_duplicate_rows_after_a_shuffle(spark):
    twice = spark.table(SCORING).union(spark.table(SCORING)).repartition(3)
    scenario = BY_NAME["multinomial"]
    rows = dicts(train(spark, scenario).predict_proba(twice, keep="id"))
    assert len(rows) == 2 * len(scenario.expected)
    assert [row["probability"] for row in rows] == pytest.approx(
        [scenario.expected[row["id"], row["class_label"]] for row in rows]
    )
