"""When something goes wrong, earlier files and tables stay whole, and the command shows no traceback."""

import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest
from drivers import dicts

import nbsql
from nbsql.engines.duck import DuckDB

ENDLESS = "SELECT i % 7 AS x FROM range(100000000000) t(i)"


@pytest.fixture
def folder(tmp_path, con):
    nbsql.train("SELECT i % 2 AS y, i % 7 AS x FROM range(99) t(i)", "y", con=con).save(tmp_path / "m.parquet")
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path


def hear_ctrl_c():
    """A test run started in the background ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(folder, *args, preexec_fn=hear_ctrl_c):
    command, pipe = [sys.executable, "-m", "nbsql", *args], subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True, preexec_fn=preexec_fn)


def one_line(process, status):
    error = process.communicate(timeout=120)[1]
    assert (process.returncode, len(error.strip().splitlines())) == (status, 1), error
    return error


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_stopped_during_a_write(folder, stop):
    process = start(folder, "predict", "m.parquet", ENDLESS, "--unordered", "--threads", "1", "--out", "out.csv")
    try:
        while not any(path.stat().st_size for path in folder.glob(".nbsql-*")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        process.send_signal(stop)
        if stop != signal.SIGKILL:
            assert "Interrupted" in one_line(process, 130)
            assert not list(folder.glob(".nbsql-*"))
    finally:
        process.kill()
        process.wait()
    assert (visible(folder), (folder / "out.csv").read_text()) == (["m.parquet", "out.csv"], "earlier")


@pytest.mark.slow
def test_ctrl_c_in_a_long_query_leaves_the_connection_usable():
    """Repeated, since it is chance which of DuckDB's threads takes the scan."""
    script = f"""import os, signal, threading, duckdb, nbsql
nbsql.train("SELECT 1 AS y, 1 AS x", "y")
for _ in range(10):
    try:
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        nbsql.train("SELECT x AS y, x FROM ({ENDLESS})", "y")
    except KeyboardInterrupt:
        print(duckdb.sql("SELECT 42").fetchall())"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120, preexec_fn=hear_ctrl_c)
    assert done.stdout == b"[(42,)]\n" * 10


def test_an_error_late_in_a_fetched_result_keeps_its_words(con):
    late = "SELECT if(i < 3000000, i, error('nbsql: Too far.')) FROM range(3000001) t(i)"
    with pytest.raises(nbsql.NbsqlError, match=r"^Too far\.$"):
        DuckDB(con).table(late, {})


def test_no_room_to_write(folder):
    def limit():  # a write past the limit fails as it does on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process = start(folder, "predict", "m.parquet", f"{ENDLESS} LIMIT 100000", "--out", "out.csv", preexec_fn=limit)
    assert 'Cannot write "out.csv"' in one_line(process, 1)
    assert (len(list(folder.iterdir())), (folder / "out.csv").read_text()) == (2, "earlier")


def test_a_locked_or_read_only_database(folder):
    with duckdb.connect(str(folder / "w.duckdb")) as con:
        con.execute("CREATE TABLE t AS SELECT 3 AS x")
        assert "lock" in one_line(start(folder, "predict", "m.parquet", "t", "--db", "w.duckdb"), 1)
    with duckdb.connect(str(folder / "w.duckdb"), read_only=True) as con:
        model = nbsql.load(folder / "m.parquet", con=con)
        assert len(model.predict("t").fetchall()) == 1
        with pytest.raises(nbsql.NbsqlError, match="read-only"):
            model.save("t")
        assert con.table("t").fetchall() == [(3,)]


def test_a_model_does_not_replace_its_training_data(con, tmp_path):
    con.sql("SELECT 1 AS y, 2 AS x").write_parquet(str(tmp_path / "t.parquet"))
    (tmp_path / "link.parquet").symlink_to("t.parquet")
    for source in (tmp_path / "t.parquet", f"SELECT * FROM '{tmp_path}/*.parquet'"):
        with pytest.raises(nbsql.NbsqlError, match="also an input"):
            nbsql.train(source, "y", con=con).save(tmp_path / "link.parquet")


@pytest.mark.parametrize("given", [True, False], ids=["own connection", "default connection"])
def test_threads_share_a_model(con, folder, given):
    model = nbsql.load(folder / "m.parquet", con=con if given else None)
    con.execute("CREATE TEMP TABLE t AS SELECT i AS id, i % 7 AS x FROM range(5000) r(i)")

    def score(start):
        rows = "t" if given and start == 0 else pa.table({"id": range(start, start + 5000), "x": [1] * 5000})
        return [row["id"] for row in dicts(model.predict(rows))]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(score, range(12))) == [list(range(start, start + 5000)) for start in range(12)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("SELECT * REPLACE (if(part = 'format', 99, n) AS n) FROM m", "format 99.*Upgrade"),
        ("SELECT * REPLACE (if(part = 'count', -n, n) AS n) FROM m", 'negative.*"c"'),
        ("SELECT * REPLACE (if(part = 'class', 'nan'::DOUBLE, n) AS n) FROM m", "negative, zero or missing"),
        ("SELECT * REPLACE (-m2 - 1 AS m2) FROM m", "negative"),
        (
            "SELECT * REPLACE (if(part = 'kind', 'x); DROP TABLE t', value) AS value) FROM m",
            "do not describe a feature",
        ),
        ("SELECT * REPLACE (if(part = 'type', '{{ 1/0 }}', value) AS value) FROM m", "unknown or out of range"),
        ("SELECT * REPLACE (if(part = 'ngrams', 1e9, n) AS n) FROM m", "out of range"),
        (
            "FROM m UNION ALL SELECT * REPLACE ('reading' AS part, 'x FROM y)' AS value) FROM m WHERE part = 'kind'",
            "do not describe",
        ),
        ("FROM m UNION ALL SELECT * REPLACE ('surprise' AS part) FROM m WHERE part = 'format'", '"surprise"'),
        ("FROM m WHERE part <> 'alpha'", "settings are missing"),
        ("FROM m WHERE NOT (part = 'class' AND value = 'a')", "does not define"),
        ("FROM m WHERE part <> 'format'", "not an nbsql model"),
        ("SELECT * EXCLUDE (m2) FROM m", "not an nbsql model"),
    ],
)
def test_a_damaged_model_is_refused(con, damage, message):
    rows = "FROM (VALUES ('a', 'p', 1, ['t']), ('b', 'q', 2, ['u'])) t(y, c, x, l)"
    nbsql.train(rows, "y", con=con).save("m")
    con.execute(f"CREATE TABLE damaged AS {damage}")
    with pytest.raises(nbsql.NbsqlError, match=f'Cannot load "damaged".*{message}'):
        nbsql.load("damaged", con=con)


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_model_file_is_refused(con, folder, kept):
    whole = (folder / "m.parquet").read_bytes()
    (folder / "m.parquet").write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(nbsql.NbsqlError, match="Cannot load"):
        nbsql.load(folder / "m.parquet", con=con)
