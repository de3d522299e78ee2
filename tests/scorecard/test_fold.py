"""The views of a column share one lookup. The scenario `folded` checks that they still give the right scores."""

import re

from drivers import SCORING, dicts, trained

from nbsql.render import macros


def scorecard(duck):
    trained(duck, "folded").save("folded")
    return duck.sql(f"WITH {macros().scorecard_steps('folded')} FROM nbsql_scorecard")


def test_bins_become_one_set_and_curves_one_curve(duck):
    rows = dicts(scorecard(duck).filter("lookup LIKE 'size%' AND k = 1"))
    assert {(row["part"], row["feature"]) for row in rows} == {("count", "size (a)"), ("moments", "size (narrow)")}
    assert [row["part"] for row in rows].count("moments") == 1
    # The three views' edges are -9, -0.5, 0, 0.4, 1, 1.7 and 9. Bin -1 is for a missing value.
    assert {row["value"] for row in rows} == {None, *map(str, range(-1, 8))}


def test_a_query_joins_once_for_each_way_of_reading_a_column(duck):
    joined = re.findall(r"JOIN nbsql_lookups AS \w+ ON \w+\.lookup = '(.*?)'", trained(duck, "folded").to_sql(SCORING))
    assert sorted(joined) == ["colour (smooth)", "pair", "size (a)", "words (a)", "words (c)"]
