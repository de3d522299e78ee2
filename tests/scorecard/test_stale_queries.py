"""A stored query follows new counts, and stops when what was written into it no longer holds."""

import math
import random

import pytest
from drivers import assert_same, call, dicts, run

import nbsql
from nbsql.model import printed
from nbsql.render import macros

ROWS = """SELECT * FROM (VALUES ('x', 'p', -2, 'Yes', 'one two', 'ax'), ('x', 'p', -1, 'Yes', 'two', 'ax'),
    ('y', 'q', 3, 'No', 'six', 'bx')) AS v(aa, bb, n, flag, doc, y)"""
BINNED = {"features": "n", "kinds": {"n": "binned"}}
TOKENS = {"features": "doc", "kinds": {"doc": "multinomial"}}


def changed(**columns):
    kept = {name: columns.get(name, name) for name in ("aa", "bb", "n", "flag", "doc", "y")}
    return f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in kept.items())} FROM ({ROWS}) AS s"


# Each pair has names of equal length, and edges of equal size.
CHANGES = {
    "feature": ({"features": "aa"}, ROWS, {"features": "bb"}),
    "edges": (BINNED, changed(n="-n"), BINNED),
    "classes": ({"features": "aa"}, changed(y="replace(y, 'bx', 'bz')"), {"features": "aa"}),
    "pattern": (TOKENS | {"token_pattern": "[a-n]+"}, ROWS, TOKENS | {"token_pattern": "[o-z]+"}),
    "zero prior": ({"features": "aa"}, ROWS, {"features": "aa", "priors": {"ax": 0, "bx": 1}}),
    "booleans": ({"features": "flag"}, changed(flag="left(flag, 1)"), {"features": "flag"}),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.slow
def test_compiled_and_printed_queries_stop(duck, change):
    before, rows, after = CHANGES[change]
    duck.execute(f"CREATE OR REPLACE TABLE today AS {changed(flag='CAST(flag AS BOOLEAN)')}")
    nbsql.train(ROWS, "y", con=duck, **before).save("kept")
    opened = printed.model(duck, "kept")
    queries = [duck.sql(call("compile", "kept", "today")).fetchall()[0][0]]
    queries += [verb("today") for verb in (opened.predict, opened.explain, opened.evaluate)]
    if change != "classes":  # which these read when they run
        queries += [opened.check("today")]
        queries += [printed.recount(duck, verb, "kept", "FROM today LIMIT 1", {}) for verb in ("update", "forget")]
    assert all(run(duck, query) for query in queries)
    nbsql.train(rows, "y", con=duck, **after).save("kept")
    for query in queries:
        with pytest.raises(Exception, match="The model has changed"):
            run(duck, query)


def test_a_printed_query_follows_counts_and_smoothing_on_every_engine(engine):
    nbsql.train(ROWS, "y", con=engine, **BINNED).save("kept")
    query = printed.model(engine, "kept").predict(ROWS)
    grown = nbsql.train(ROWS, "y", con=engine, settings="kept", alpha=3).update(changed(y="'bx'"))
    grown.save("kept")
    assert_same(run(engine, query), dicts(grown.predict(ROWS)))
    nbsql.train(changed(n="-n"), "y", con=engine, **BINNED).save("kept")
    with pytest.raises(Exception, match="The model has changed"):
        run(engine, query)


def test_every_engine_spells_a_double_exactly(engine):
    draw = random.Random(0)
    numbers = [
        0.1,
        1.0,
        -1.0,
        2.0**60,
        1e100,
        1e-200,
        *(draw.gauss(0, 1) * 10 ** draw.randint(-30, 30) for _ in range(50)),
    ]
    numbers += [math.nextafter(x, 0) for x in numbers]
    sql = macros(nbsql.engines.connect(engine).dialect)
    values = ", ".join(f"({i}, {sql.real(x)})" for i, x in enumerate(numbers))
    found = run(engine, f"SELECT {sql.exact_text('x')} AS spelled FROM (VALUES {values}) AS v(i, x) ORDER BY i")
    parts = [[int(part) for part in row["spelled"].split("p")] for row in found]
    assert [math.ldexp(digits, power - 55) for digits, power in parts] == numbers
    assert [power for _, power in parts] == [math.floor(math.log2(abs(x)) + 0.318) for x in numbers]
