"""Refilling a PostgreSQL table replaces the writer's own rows, and harms no others."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import nbsql
from nbsql.engines import connect

pytestmark = pytest.mark.engines

OLD = [(1, "old"), (2, "old")]
NEW = "SELECT * FROM (VALUES (2, 'new'), (3, 'new')) AS v(id, note)"
REFILLED = [(2, "new"), (3, "new")]
RETYPED = "SELECT 2 AS id, true AS note"


@pytest.fixture(scope="module")
def database(postgres_socket):
    """A database of the analyst's, in which the clerk may create nothing, not even a temporary table."""
    import psycopg

    with psycopg.connect(host=postgres_socket, user="boss", dbname="postgres", autocommit=True) as boss:
        boss.execute("CREATE ROLE clerk LOGIN")
        boss.execute("CREATE DATABASE refills OWNER analyst")
        boss.execute("REVOKE TEMP ON DATABASE refills FROM PUBLIC")
    return {"host": postgres_socket, "dbname": "refills", "options": "-c search_path=shop -c lock_timeout=20s"}


@pytest.fixture
def login(database):
    import psycopg

    with ExitStack() as opened:
        yield lambda user: opened.enter_context(psycopg.connect(**database, user=user, autocommit=True))


@pytest.fixture
def owner(login):
    con = login("analyst")
    con.execute("""DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop; GRANT USAGE ON SCHEMA shop TO clerk;
        CREATE TABLE t (id int, note text); INSERT INTO t VALUES (1, 'old'), (2, 'old');
        GRANT SELECT, INSERT, DELETE ON t TO clerk""")
    return con


@pytest.fixture
def clerk(owner, login):
    return login("clerk")


def write(con, sql, table="t"):
    connect(con).write_table(sql, {}, table)


def rows(con, table="t"):
    return con.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()


def refused(con, sql, reason, table="t"):
    before = rows(con, table)
    with pytest.raises(nbsql.NbsqlError, match=reason):
        write(con, sql, table)
    assert rows(con, table) == before


def trigger(con, event, body):
    con.execute(f"""CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; END$$;
        CREATE TRIGGER fire {event} ON t FOR EACH ROW EXECUTE FUNCTION fire()""")


def hide_the_first_row(owner, table="t"):
    owner.execute(f"""ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY mine ON {table} USING (id > 1)""")


def all_rows(owner):
    owner.execute("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
    return rows(owner)


def with_a_snapshot(con):
    con.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    return con


def test_a_tenant_replaces_only_its_own_rows(owner, clerk):
    hide_the_first_row(owner)
    write(clerk, NEW)
    assert all_rows(owner) == [(1, "old"), *REFILLED]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [("SELECT 5 AS id", (5, None)), ("SELECT 'new' AS note, CAST(5 AS bigint) AS id", (5, "new"))],
)
def test_hidden_rows_keep_a_column_that_would_go_or_move(owner, sql, expected):
    hide_the_first_row(owner)
    write(owner, sql)
    assert all_rows(owner) == [(1, "old"), expected]


def test_hidden_rows_keep_a_column_that_would_change_type(owner):
    hide_the_first_row(owner)
    refused(owner, RETYPED, '"note" is text where the result has boolean.*hidden')
    assert all_rows(owner) == OLD


def test_delete_triggers_see_the_old_rows(owner):
    owner.execute("CREATE TABLE archive (LIKE t)")
    trigger(owner, "AFTER DELETE", "INSERT INTO archive VALUES (OLD.*); RETURN NULL")
    write(owner, "SELECT 5 AS id")
    assert (rows(owner, "archive"), owner.execute("TABLE t").fetchall()) == (OLD, [(5,)])


def test_old_rows_that_a_trigger_keeps_are_not_mixed_with_the_new(owner):
    trigger(owner, "BEFORE DELETE", "RETURN CASE WHEN OLD.id > 1 THEN OLD END")
    for sql in (NEW, RETYPED):
        refused(owner, sql, "keeps old rows")


def test_readers_neither_wait_nor_see_an_empty_table(owner, clerk):
    with_a_snapshot(clerk)
    with owner.transaction():
        write(owner, NEW)
        assert rows(clerk) == OLD
    assert (rows(clerk), rows(owner)) == (OLD, REFILLED)


def test_a_column_is_not_blanked_under_an_open_snapshot(owner, clerk, monkeypatch):
    monkeypatch.setattr("nbsql.engines.postgres.columns._PATIENCE", 0.05)
    with_a_snapshot(clerk)
    refused(owner, RETYPED, f"open transaction of process {clerk.info.backend_pid}")
    write(owner, "SELECT 'new' AS note, 5 AS id")
    assert (rows(clerk), rows(owner)) == (OLD, [(5, "new")])
    clerk.execute("COMMIT")
    write(owner, RETYPED)
    assert rows(clerk) == [(2, True)]


def test_an_indexed_column_changes_type_only_for_values_that_need_it(owner):
    owner.execute("CREATE INDEX ON t (id)")
    for number, kind in ((7, "integer"), (2**40, "bigint")):
        write(owner, f"SELECT CAST({number} AS bigint) AS id, 'new' AS note")
        assert owner.execute("SELECT id, pg_typeof(id)::text FROM t").fetchall() == [(number, kind)]


def test_a_writer_needs_only_select_insert_and_delete(owner, clerk):
    write(clerk, "SELECT CAST(5 AS bigint) AS id")
    assert rows(owner) == [(5, None)]
    refused(clerk, RETYPED, '"note" is text where the result has boolean, and only its owner')
    refused(clerk, "SELECT 1 AS id, 2 AS more", 'no column "more", and only its owner')
    owner.execute("REVOKE DELETE ON t FROM clerk")
    refused(clerk, NEW, "needs the SELECT, INSERT and DELETE privileges")


def test_such_a_writer_updates_a_model(owner, clerk):
    nbsql.train("SELECT 'x' AS f, note AS y FROM t", "y", con=owner).save("m")
    owner.execute("GRANT SELECT, INSERT, DELETE ON m TO clerk")
    nbsql.load("m", con=clerk).update("SELECT 'x' AS f, 'new' AS y").save("m")
    assert nbsql.load("m", con=owner).classes == ["new", "old"]


@pytest.mark.parametrize("emptied", [False, True])
def test_of_two_writers_at_once_the_later_wins(owner, clerk, emptied):
    if emptied:
        owner.execute("TRUNCATE t")
    with ThreadPoolExecutor(1) as pool:
        with owner.transaction():
            write(owner, "SELECT 9 AS id, 'first' AS note")
            second = pool.submit(write, clerk, NEW)
            while not second.done() and not owner.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount:
                time.sleep(0.01)
        second.result()
    assert rows(owner) == REFILLED


@pytest.mark.parametrize("user", ["analyst", "clerk"])
@pytest.mark.parametrize("emptied", [False, True])
def test_a_writer_whose_snapshot_misses_another_is_stopped(owner, login, user, emptied):
    if emptied:
        owner.execute("TRUNCATE t")
    late = with_a_snapshot(login(user))
    write(owner, NEW)
    refused(late, "SELECT 9 AS id, 'late' AS note", "[Aa]nother job")
    late.execute("COMMIT")
    assert rows(owner) == REFILLED


def test_an_emptied_table_is_refilled_in_a_repeatable_read(owner):
    owner.execute("DELETE FROM t")
    write(with_a_snapshot(owner), NEW)
    assert rows(owner) == REFILLED


ACTIONS = ["NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"]


def refer(owner, action):
    owner.execute(f"""ALTER TABLE t ADD PRIMARY KEY (id);
        CREATE TABLE orders (item int REFERENCES t ON DELETE {action}, amount int); INSERT INTO orders VALUES (2, 7)""")


@pytest.mark.parametrize("action", ACTIONS)
def test_a_referenced_table_is_refilled_while_its_keys_stay(owner, action):
    refer(owner, action)
    write(owner, NEW)
    assert rows(owner) == REFILLED
    write(owner, "SELECT 'more' AS extra, CAST(2 AS bigint) AS id")
    assert rows(owner) == [(2, None, "more")]
    refused(owner, "SELECT 3 AS id", "rows of orders refer to rows that would go")
    refused(owner, RETYPED, "must be emptied, but rows of orders refer")
    refused(owner, "SELECT 2 AS id FROM generate_series(1, 2)", "repeats a value of its key|duplicate key")
    assert rows(owner, "orders") == [(2, 7)]


def test_a_cascade_into_a_table_that_the_writer_cannot_read(owner, clerk):
    refer(owner, "CASCADE")
    refused(clerk, NEW, "rows of orders refer.*needs the UPDATE privilege")
    owner.execute("GRANT UPDATE ON t TO clerk")
    refused(clerk, "SELECT 3 AS id", "rows of orders refer")
    write(clerk, NEW)
    assert (rows(owner), rows(owner, "orders")) == (REFILLED, [(2, 7)])


def test_a_cascade_is_refused_where_it_cannot_be_seen(owner, login):
    refer(owner, "CASCADE")
    boss = login("boss")
    boss.execute("SET track_counts = off")
    refused(boss, "SELECT 3 AS id", "track_counts")
    assert rows(owner, "orders") == [(2, 7)]


def test_a_second_key_does_not_cascade_on_update(owner):
    refer(owner, "CASCADE")
    owner.execute("""UPDATE t SET note = id; ALTER TABLE t ADD UNIQUE (note);
        CREATE TABLE tags (note text REFERENCES t (note) ON UPDATE CASCADE, n int); INSERT INTO tags VALUES ('2', 7)""")
    refused(owner, "SELECT 2 AS id, 'other' AS note", "rows of tags refer")
    write(owner, "SELECT 2 AS id")
    assert (rows(owner), rows(owner, "tags")) == ([(2, "2")], [("2", 7)])


def test_a_table_that_refers_to_itself_spares_hidden_rows(owner):
    owner.execute("ALTER TABLE t ADD PRIMARY KEY (id), ADD parent int REFERENCES t ON DELETE CASCADE")
    for _ in range(2):
        write(owner, "SELECT * FROM (VALUES (1, 'new', 2), (2, 'new', NULL)) AS v(id, note, parent)")
    hide_the_first_row(owner)
    refused(owner, NEW, "that the writer cannot see")
    assert all_rows(owner) == [(1, "new", 2), (2, "new", None)]


@pytest.mark.parametrize("action", ["NO ACTION", "CASCADE"])
def test_partitions_are_refilled_together_or_alone(owner, action):
    owner.execute("""DROP TABLE t; CREATE TABLE t (id int, note text) PARTITION BY LIST (id);
        CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1, 'old'), (2, 'old')""")
    write(owner, "SELECT 'alone' AS note, 2 AS id", "rest")
    assert rows(owner) == [(1, "old"), (2, "alone")]
    refer(owner, action)
    for table in ("t", "rest"):
        refused(owner, "SELECT 3 AS id", "rows of orders refer", table)
    write(owner, NEW)
    assert (rows(owner), rows(owner, "orders")) == (REFILLED, [(2, 7)])


def test_a_table_that_inherits_keeps_its_rows_and_values(owner):
    owner.execute("CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (9, 'kept')")
    write(owner, "SELECT 5 AS id")
    assert rows(owner) == [(5, None), (9, "kept")]
    refused(owner, RETYPED, "a table that inherits")
    trigger(owner, "BEFORE INSERT", "INSERT INTO heir VALUES (NEW.*); RETURN NULL")
    refused(owner, NEW, "sends new rows to tables that inherit")


@pytest.mark.parametrize(
    ("declared", "given", "following"),
    [
        ("serial", 40, 41),
        ("int GENERATED ALWAYS AS IDENTITY", 40, 41),
        ("int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1)", -40, -41),
    ],
)
def test_a_sequence_catches_up_and_never_goes_back(owner, declared, given, following):
    owner.execute(f"CREATE TABLE counted (id {declared}, note text)")
    for number in (given, given // 2):
        write(owner, f"SELECT {number} AS id, 'new' AS note", "counted")
    assert owner.execute("INSERT INTO counted DEFAULT VALUES RETURNING id").fetchone() == (following,)


def test_a_writer_who_cannot_move_a_sequence_does_not_outrun_it(owner, clerk):
    owner.execute("ALTER TABLE t ALTER id SET NOT NULL, ALTER id ADD GENERATED ALWAYS AS IDENTITY (START 3)")
    write(clerk, "SELECT 2 AS id, 'new' AS note")
    assert rows(owner) == [(2, "new")]
    refused(clerk, NEW, "GRANT UPDATE ON SEQUENCE t_id_seq")


def test_a_published_table_without_a_key_says_what_it_needs(owner):
    with owner.transaction(force_rollback=True):
        owner.execute("CREATE PUBLICATION everything FOR TABLE t")
        refused(owner, NEW, "set REPLICA IDENTITY")


@pytest.fixture
def functions(owner):
    owner.execute("""CREATE FUNCTION inlined() RETURNS SETOF t STABLE LANGUAGE sql AS 'TABLE t';
        CREATE FUNCTION "Built"() RETURNS SETOF t LANGUAGE plpgsql AS $$BEGIN RETURN QUERY EXECUTE 'TABLE t'; END$$;
        CREATE VIEW wrapped AS SELECT * FROM "Built"(); CREATE TABLE other (n int)""")


@pytest.mark.parametrize(
    "source",
    ["(SELECT * FROM inlined())", '(SELECT * FROM "Built"())', "wrapped", "(SELECT table_to_xml('t', true, true, ''))"],
)
@pytest.mark.parametrize("earlier", ["SELECT 1", "TABLE t; TABLE other"])
def test_a_table_that_a_function_reads_is_found(owner, functions, source, earlier):
    with owner.transaction():
        owner.execute(earlier)  # a lock that the transaction already holds tells nothing
        assert connect(owner).tables_read(source, {}) == {'table "shop"."t"'}


def test_a_table_that_a_function_reads_is_not_overwritten(owner, functions):
    model = nbsql.train("wrapped", "note", con=owner)
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.save("t")
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict("wrapped", into="t")
    assert rows(owner) == OLD


def test_looking_for_a_functions_tables_leaves_no_trace_and_survives_its_errors(owner):
    owner.execute("""CREATE TABLE calls (n int); CREATE FUNCTION peek(n int) RETURNS int LANGUAGE sql
        AS 'INSERT INTO calls VALUES (n); SELECT max(id) / n FROM t'""")
    for divisor in (1, 0):
        assert connect(owner).tables_read(f"(SELECT peek({divisor}))", {}) == {'table "shop"."t"'}
    assert owner.execute("TABLE calls").fetchall() == []
