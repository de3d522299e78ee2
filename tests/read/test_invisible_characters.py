"""Invisible characters do not cut a word, and stay where a script or an emoji needs them."""

import sys
import unicodedata

import duckdb
import pyarrow as pa
import pytest
from dbt_runs import dbt, project
from drivers import assert_same, dicts
from reference import IGNORABLE, words

import nbsql

SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
# Each text, and what is left of it.
CLEANED = {
    "BO\u00adNUS": "bonus",
    "\ufeffw\u200bi\u200cn\u200dn\u2060e\u2062r\u200b": "winner",
    "f\u200b\u200d\u00ad\u200cr\u034fe\u180ee\ufe0f": "free",
    "\u202aca\U000e0041sh\u202c": "cash",
    "при\u200dз": "приз",
    "δώ\u200cρο": "δώρο",
    "פר\u200fס": "פרס",
    "상\u200b금": "상금",
    "10\u200b00": "1000",
    "cafe\u200b\u0301": "café",
    "E\u034f\u0301TE\u0301": "été",
    "جا\u200bيزة": "جايزة",
    "इना\u00adम": "इनाम",
    "نامه\u200f\u200cها": "نامه\u200cها",
    "c\u200b++": "c++",
    "🎁\u200b🎁": "🎁🎁",
}
KEPT = [
    "می\u200cخواهم",
    "क्\u200dष",
    "ශ්\u200dරී",
    "ᠬᠠᠷ\u180eᠠ",
    "ไป\u200bมา",
    "ខ្ញុំ\u200bទៅ",
    "ຂ້ອຍ\u200bໄປ",
    "sim\u200bက\u200bcard",
    "👩🏽\u200d💻",
    "❤\ufe0f\u200d🔥",
    "1\ufe0f\u20e3",
    SCOTLAND,
]
TEXTS = CLEANED | {text: text for text in KEPT}
CASES = "SELECT * FROM (VALUES {}) AS v(y, t)".format(", ".join(f"({y}, '{text}')" for y, text in enumerate(TEXTS)))
WHOLE = "[^ ]+"
SPAM = "SELECT * FROM (VALUES ('spam', 'bonus café'), ('ham', 'agenda'), ('ham', 'notes')) AS v(y, t)"
DISGUISED = "SELECT 'Bo\u00adn\u200dus cafe\u2060\u0301' AS t"


def train(source, con, **options):
    return nbsql.train(source, "y", con=con, kinds={"t": "multinomial"}, **options)


def counted(rows):
    """The tokens that a model's rows hold for each class."""
    found = {}
    for row in rows:
        if row["feature"] == "t" and row["n"]:
            found.setdefault(int(row["class_label"]), set()).add(row["value"])
    return found


def assert_is_spam(result):
    """Each of the two words has 2/6 in spam and 1/6 in ham, and the priors are 1 to 2."""
    [row] = dicts(result)
    assert (row["prediction"], row["probability"]) == ("spam", pytest.approx(2 / 3))


def test_only_the_needed_ones_are_kept(engine):
    found = counted(dicts(train(CASES, engine, token_pattern=WHOLE).tables()))
    assert found == {y: {left} for y, left in enumerate(TEXTS.values())}


@pytest.mark.parametrize("pattern", [None, "(?symbols)"])
def test_the_words_are_those_of_what_is_left(engine, pattern):
    found = counted(dicts(train(CASES, engine, token_pattern=pattern).tables()))
    assert found == {y: set(tokens) for y, left in enumerate(TEXTS.values()) if (tokens := words(left, pattern))}


def test_the_reference_keeps_the_same_ones():
    assert [words(text, WHOLE) for text in TEXTS] == [[left] for left in TEXTS.values()]


def test_one_that_is_kept_ends_a_token(con):
    model = train(pa.table({"y": [0, 1], "t": ["ខ្ញុំ\u200bទៅ", "می\u200cخواهم"]}), con)
    assert counted(dicts(model.tables())) == {0: {"ខ្ញុំ", "ទៅ"}, 1: {"می", "خواهم"}}


def test_no_ignorable_character_cuts_a_word_and_no_other_is_dropped(con):
    points = [chr(code) for code in range(128, sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]
    points = [c for c in points if IGNORABLE.match(c) or unicodedata.category(c) not in ("Cn", "Co")]
    rows = pa.table({"y": [int(bool(IGNORABLE.match(c))) for c in points], "t": [f"bo{c}nus" for c in points]})
    found = counted(dicts(train(rows, con, token_pattern=WHOLE).tables()))
    assert found[1] == {"bonus"} and "bonus" not in found[0]


def test_a_disguised_word_scores_as_the_plain_one(engine):
    model = train(SPAM, engine)
    assert_is_spam(model.predict(DISGUISED))
    assert dicts(model.predict(DISGUISED, reasons=2))[0]["reasons"] == ['t has "bonus"', 't has "café"']


def test_an_export_drops_them(con):
    con.execute(f"CREATE TABLE disguised AS {DISGUISED}")
    assert_is_spam(con.sql(train(SPAM, con).to_sql("disguised")))


@pytest.mark.slow
def test_the_sql_macros_drop_them(installed):
    installed.execute(f"CREATE TABLE cases AS {CASES}; CREATE TABLE disguised AS {DISGUISED}")
    for pattern, option in [(None, ""), (WHOLE, f", token_pattern := '{WHOLE}'")]:
        trained = installed.sql(f"FROM nb_train('cases', 'y', kinds := MAP {{'t': 'multinomial'}}{option})")
        train("cases", installed, token_pattern=pattern).save("from_python")
        assert_same(dicts(trained), dicts(installed.table("from_python")))
    train(SPAM, installed).save("spam")
    installed.execute("SET VARIABLE q = (FROM nb_compile('spam', 'disguised'))")
    for query in ["nb_predict('spam', 'disguised')", "query(getvariable('q'))"]:
        assert_is_spam(installed.sql(f"FROM {query}"))
    explained = dicts(installed.sql("FROM nb_explain('spam', 'disguised')"))
    assert {"bonus", "café"} <= {row["value"] for row in explained}


@pytest.mark.thorough
def test_dbt_drops_them(tmp_path):
    database = str(tmp_path / "warehouse.duckdb")
    models = {
        "mail": SPAM,
        "disguised": DISGUISED,
        "spam": "{{ nbsql.train(ref('mail'), label='y', kinds={'t': 'multinomial'}) }}",
        "scored": "{{ nbsql.predict(ref('spam'), ref('disguised')) }}",
    }
    dbt(project(tmp_path, {"type": "duckdb", "path": database}, models), "run")
    with duckdb.connect(database) as con:
        assert_is_spam(con.table("scored"))


def test_lists_and_categories_keep_them(con):
    word = "bo\u00adnus"
    model = nbsql.train(pa.table({"y": [1], "items": [[word]], "category": [word]}), "y", con=con)
    assert {row["value"] for row in dicts(model.tables())} - {None} == {word}
