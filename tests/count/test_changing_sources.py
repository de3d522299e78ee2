"""A source that gives other rows at each scan is counted from one draw, or refused."""

import pytest
from drivers import call, dialect_of, dicts, execute, numbers, run

import nbsql

KINDS = {"t": "multinomial"}
DRAWS = {
    "uuid": {"duckdb": "ORDER BY uuid() LIMIT 100", "postgres": "ORDER BY gen_random_uuid() LIMIT 100"}
    | dict.fromkeys(["spark", "trino"], "ORDER BY uuid() LIMIT 100"),
    "random": dict.fromkeys(["duckdb", "postgres", "spark", "trino"], "WHERE random() < 0.1"),
    "sample": {"duckdb": "USING SAMPLE 100", "spark": "TABLESAMPLE (10 PERCENT)"}
    | dict.fromkeys(["postgres", "trino"], "TABLESAMPLE BERNOULLI (10)"),
}


@pytest.fixture(scope="module")
def population(engine):
    """Each row shows its own number three ways: as a category, as a word and as a measurement."""
    text = "STRING" if dialect_of(engine) == "spark" else "VARCHAR"
    columns = f"i % 2 AS y, CAST(i AS {text}) AS c, 'w' || CAST(i AS {text}) AS t, i AS x, 2 AS w"
    execute(engine, f"CREATE TABLE population AS SELECT {columns} FROM {numbers(engine, 1000)}")
    yield engine
    execute(engine, "DROP TABLE population")


def drawn(con, how):
    return f"SELECT * FROM population {DRAWS[how][dialect_of(con)]}"


def assert_one_draw(rows):
    categories, words = (
        {int(r["value"].lstrip("w")) for r in rows if r["feature"] == name and r["part"] == "count"} for name in "ct"
    )
    total = sum(row["n"] * row["mean"] for row in rows if row["part"] == "moments")
    assert categories == words and total == pytest.approx(2 * sum(categories)) and 50 < len(words) < 150


@pytest.mark.parametrize("how", DRAWS)
def test_every_part_counts_the_same_rows(population, how, con, tmp_path):
    if dialect_of(population) == "trino":  # which cannot store a CTE
        with pytest.raises(nbsql.NbsqlError, match="Store it in a table"):
            nbsql.train(drawn(population, how), "y", con=population, kinds=KINDS, weight="w")
        return
    nbsql.train(drawn(population, how), "y", con=population, kinds=KINDS, weight="w").save(tmp_path / "m.parquet")
    assert_one_draw(dicts(con.read_parquet(str(tmp_path / "m.parquet"))))


def test_folds_need_the_same_rows_each_time(population):
    with pytest.raises(nbsql.NbsqlError, match="Store it in a table"):
        nbsql.cross_validate(drawn(population, "uuid"), "y", con=population, features="x")


@pytest.mark.parametrize("engine", ["duck"], indirect=True)
class TestOnDuckDB:
    @pytest.mark.slow
    @pytest.mark.parametrize("source", ["drawn", "DRAWN view", "numbered"])
    def test_the_macros_count_one_draw(self, population, source):
        own = "SELECT rowid, *" if source == "numbered" else "SELECT *"
        execute(population, f'CREATE OR REPLACE VIEW "{source}" AS {own} FROM population ORDER BY uuid() LIMIT 100')
        assert_one_draw(run(population, call("train", source, "y", features=list("ctx"), kinds=KINDS, weight="w")))

    @pytest.mark.parametrize("how", DRAWS)
    def test_a_relation_of_another_connection(self, population, how, con):
        nbsql.train(population.sql(drawn(population, how)), "y", con=con, kinds=KINDS, weight="w").save("m")
        assert_one_draw(dicts(con.table("m")))

    def test_a_function_of_the_users_own(self, population, con):
        draws = iter(range(10**9))
        con.create_function("coin", lambda: next(draws) % 11 == 0, [], "BOOLEAN", side_effects=True)
        con.register("population", population.table("population").df())
        nbsql.train("FROM population WHERE coin()", "y", con=con, kinds=KINDS, weight="w").save("m")
        assert_one_draw(dicts(con.table("m")))

    @pytest.mark.parametrize("end", ["WHERE c <> 'random (pilot)'", "USING SAMPLE 500 (reservoir, 1)", "LIMIT 500"])
    def test_a_query_that_only_looks_random_is_validated(self, population, end):
        assert len(nbsql.cross_validate(f"FROM population {end}", "y", con=population, features="x")) == 5

    def test_the_report_refuses_a_random_source(self, population, tmp_path):
        model = nbsql.train("population", "y", con=population, features="x")
        with pytest.raises(nbsql.NbsqlError, match="Store it in a table"):
            model.report(drawn(population, "sample"), tmp_path / "report.html")


@pytest.mark.engines
def test_spark_scans_an_unordered_limit_once(spark):
    """On one machine such a limit happens to be steady, so only the plan can show it."""
    from nbsql.model import printed

    query = printed.train(spark, "SELECT id % 2 AS y, id AS x FROM range(1000) LIMIT 10", "y", {})
    [row] = run(spark, f"EXPLAIN {query}")
    assert row["plan"].count("Range (0, 1000") == 1


def test_a_pivot_that_finds_its_own_columns_is_a_source(con, tmp_path):
    """DuckDB 1.5 crashes when it is asked for the plan of one."""
    con.execute("CREATE TABLE long AS SELECT i // 2 AS id, 'k' || i % 2 AS k, i, id % 2 AS y FROM range(40) AS r(i)")
    pivot = "FROM (PIVOT long ON k USING sum(i))"
    model = nbsql.train(pivot, "y", con=con, exclude="id")
    model.predict(pivot, into=tmp_path / "scored.parquet")
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(pivot, into="long")
    assert list(model.features) == ["k0", "k1"] and con.read_parquet(str(tmp_path / "scored.parquet")).shape == (20, 6)
