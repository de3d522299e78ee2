"""The nbsql command, run in this process."""

import csv
import io
import re
import shutil
import sys
from pathlib import Path

import duckdb
import pytest

from nbsql.cli import cli, main

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *args: None)
    shutil.copy(DATA / "penguins.csv", "p.csv")

    def call(line, *more, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *more])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return err if status else out

    call("train p.csv --label species --kind year=categorical --out m.parquet")
    return call


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_train_and_predict(run):
    assert "from 344 rows" in run("show m.parquet")
    rows = table(run("predict m.parquet p.csv"))
    assert [row["species"] for row in rows] == [row["species"] for row in table(Path("p.csv").read_text())]
    accuracy = sum(row["species"] == row["prediction"] for row in rows) / 344
    assert (
        float(table(run("evaluate m.parquet p.csv"))[0]["accuracy"])
        == pytest.approx(accuracy)
        == pytest.approx(0.98, abs=0.015)
    )
    forced = table(run("predict m.parquet p.csv --keep sex,year --prefix nb_ --priors Adelie=0,Gentoo=1,Chinstrap=0"))
    assert (list(forced[0]), {row["nb_prediction"] for row in forced}) == (
        ["sex", "year", "nb_prediction", "nb_probability"],
        {"Gentoo"},
    )


@pytest.mark.parametrize(
    "line",
    [
        "predict m.parquet p.csv",
        "predict-proba m.parquet p.csv --priors uniform",
        "predict m.parquet p.csv --score Gentoo --reasons 2 --min-probability 0.99",
        "predict-proba m.parquet p.csv --wide",
        "thresholds m.parquet p.csv --positive Adelie",
        "evaluate m.parquet p.csv --segment sex --min-probability 0.9",
        "importance m.parquet --per column",
        "explain m.parquet p.csv --top 2",
        "evaluate m.parquet p.csv --per-class",
        'confusion-matrix m.parquet p.csv --costs {"Adelie":{"Gentoo":3}}',
        "calibration-curve m.parquet p.csv --bins 3",
        "check m.parquet p.csv",
        "importance m.parquet --top 1",
        "tables m.parquet",
    ],
)
@pytest.mark.slow
def test_printed_sql_gives_the_commands_result(run, con, line):
    run(f"{line} --out rows.parquet")
    printed, written = con.sql(run(f"{line} --sql")).df(), con.read_parquet("rows.parquet").df()
    assert len(written) > 0
    assert printed.round(6).astype(str).equals(written.round(6).astype(str))


def test_keeping_a_model_current(run, con):
    assert "from 688 rows" in run("update m.parquet p.csv --out m2.parquet")
    assert "from 1,032 rows" in run("merge m.parquet m2.parquet --out m2.parquet")
    assert "from 688 rows" in run("forget m2.parquet p.csv --out m2.parquet")
    for line, rows in [
        ("train p.csv --label species", 344),
        ("update m2.parquet p.csv", 1032),
        ("forget m2.parquet p.csv", 344),
    ]:
        assert con.sql(run(f"{line} --sql")).filter("part = 'class'").sum("n").fetchall() == [(rows,)]
    assert len(table(run("cross-validate p.csv --label species --folds 3"))) == 3


@pytest.mark.slow
def test_a_database_file(run):
    with duckdb.connect("w.duckdb") as con:
        con.execute("CREATE TABLE birds AS FROM 'p.csv'")
    run("train birds --label species --db w.duckdb --out model --threads 1 --memory-limit 500MB")
    run("predict model birds --db w.duckdb --out scored")
    run("install w.duckdb")
    exported = run("export model birds --db w.duckdb")
    with duckdb.connect("w.duckdb") as con:
        for other in ("FROM nb_predict('model', 'birds')", exported):
            differing = (
                f"SELECT * EXCLUDE (probability) FROM ({other}) EXCEPT ALL SELECT * EXCLUDE (probability) FROM scored"
            )
            assert con.sql(other).shape == (344, 10) and con.sql(differing).fetchall() == []


def test_a_terminal_gets_a_table_without_control_characters(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    text = run("predict m.parquet", "SELECT '[bold]\x1b[2J' AS note, * FROM 'p.csv'", "--keep", "note")
    assert "\x1b[2J" not in text
    assert re.search(r"\[bold\] \[2J +Adelie +0\.99", text) and "40 of 344 rows" in text


def test_spreadsheet_cells_stay_text(run):
    source = "SELECT unnest(['=1+1', '+a', '-b', '@c', 'fine']) AS \"=note\", -1 AS n, * FROM (FROM 'p.csv' LIMIT 1)"
    rows = table(run("predict m.parquet", source, "--spreadsheet"))
    assert [(row["'=note"], row["n"]) for row in rows] == [
        (note, "-1") for note in ("'=1+1", "'+a", "'-b", "'@c", "fine")
    ]


def test_a_pipe_gets_no_formula_unless_it_asks(run):
    source = "-- two notes\nSELECT unnest(['=1+1', '+a']) AS note, * FROM (FROM 'p.csv' LIMIT 1)"
    for flags, expected in (([], ["'=1+1", "+a"]), (["--no-spreadsheet"], ["=1+1", "+a"])):
        assert [row["note"] for row in table(run("predict m.parquet", source, *flags))] == expected


def test_a_printed_query_sends_a_terminal_no_escape_codes(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b" not in run("train --label y --sql", 'SELECT 1 AS y, 2 AS "\x1b[2J"')


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", 'Did you mean "train"'),
        ("train p.csv --lable species", "--label"),
        ("train p.csv --label specie", 'Did you mean "species"'),
        ("train p.csv --label species --kind year", "COLUMN=KIND"),
        ("train p.csv --label species --out m.csv", "end .* in .parquet"),
        ("train birds --label species --db nowhere.duckdb", "no database"),
        ("train p.csv --label species --memory-limit lots", "Cannot open"),
        ("predict p.csv m.parquet", "not an nbsql model"),
        ("predict m.parquet p.csv --out scored", "needs --db"),
        ("predict m.parquet p.csv --out scored.xlsx", "Cannot tell the format"),
        ("predict m.parquet p.csv --out no/such/folder.csv", "does not exist"),
        ("predict m.parquet p.csv --out ./p.csv", "also an input"),
        ("predict m.parquet *.csv --out p.csv", "also an input"),
        ("predict m.parquet p.csv --out m.parquet", "also an input"),
    ],
)
def test_an_error_is_one_line(run, line, message):
    error = run(line, status=2 if line.startswith("trian") or "--lable" in line or "--kind" in line else 1)
    assert re.fullmatch(f"error: .*{message}.*\n", error)


def test_every_command_has_an_example_and_is_documented(run):
    manual = (DATA.parent / "docs" / "cli.md").read_text(encoding="utf-8")
    for name, command in cli.commands.items():
        assert f"Example:\n    nbsql {name}" in run(f"{name} --help")
        assert f"`{name}" in manual
        for flag in (
            flag
            for parameter in command.params
            for flag in [*parameter.opts, *parameter.secondary_opts]
            if flag.startswith("--")
        ):
            assert f"`{flag}" in manual
