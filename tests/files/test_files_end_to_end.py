"""Files and models together: the model's types drive the reading."""

import pytest
from drivers import dicts

import nbsql

CHURN = (
    "zip,paperless,total,churn\n"
    + "01234,Yes,10.5,Yes\n" * 3
    + "A1B,No, ,No\n99999,No,30,No\n01234,No,12,Yes\n99999,Yes,33,No\n"
)


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.slow
def test_a_csv_and_its_parquet_copies_score_alike(con, tmp_path):
    csv = written(tmp_path, "churn.csv", CHURN)
    typed = f"SELECT * REPLACE (TRY_CAST(trim(total) AS DOUBLE) AS total) FROM read_csv('{csv}', {{}})"
    con.sql(typed.format("all_varchar = true")).write_parquet(str(tmp_path / "text.parquet"))
    con.sql(typed.format("types = {'total': 'VARCHAR'}")).write_parquet(str(tmp_path / "sniffed.parquet"))
    assert "BOOLEAN" in map(str, con.read_parquet(str(tmp_path / "sniffed.parquet")).types)
    copies = [csv, tmp_path / "text.parquet", tmp_path / "sniffed.parquet"]
    models = [nbsql.train(copy, "churn", con=con) for copy in copies]
    assert models[0].features["total"] == "gaussian"
    assert [row["prediction"] for row in dicts(models[0].predict(csv))] == [
        "Yes",
        "Yes",
        "Yes",
        "No",
        "No",
        "Yes",
        "No",
    ]
    expected = dicts(models[0].evaluate(csv))[0]
    for model in models:
        for copy in copies:
            assert dicts(model.evaluate(copy))[0] == pytest.approx(expected)
    assert models[0].update(copies[2]).classes == ["No", "Yes"]


def test_a_postcode_stays_a_category_where_it_looks_like_a_number(con, tmp_path):
    model = nbsql.train(written(tmp_path, "churn.csv", CHURN), "churn", con=con, features="zip")
    rows = dicts(model.predict(written(tmp_path, "new.csv", " ZIP ;id\r\n99999;1\r\n01234;2\r\n")))
    assert [(row["ZIP"], row["prediction"]) for row in rows] == [("99999", "No"), ("01234", "Yes")]


def test_numeric_categories_agree_across_spellings(con, tmp_path):
    model = nbsql.train(
        written(tmp_path, "t.csv", "x,y\n1,a\n1.0,a\n2.50,b\n"), "y", con=con, kinds={"x": "categorical"}
    )
    assert {row["value"] for row in dicts(model.tables())} == {None, "1", "2.5"}


def test_a_stray_word_in_a_numeric_column_names_its_remedy(con, tmp_path):
    model = nbsql.train(written(tmp_path, "churn.csv", CHURN), "churn", con=con)
    new = written(tmp_path, "new.csv", "zip,paperless,total\n01234,Yes,lots\n")
    with pytest.raises(nbsql.NbsqlError, match="total.*lots.*missing="):
        model.predict(new)
    assert dicts(model.predict(new, missing="lots"))[0]["prediction"] == "Yes"


@pytest.mark.parametrize(("old", "new"), [(str.lower, str.upper), (str.upper, str.title)])
def test_true_and_false_in_another_case_are_the_models(con, tmp_path, old, new):
    model = nbsql.train(written(tmp_path, "t.csv", f"paid,y\n{old('true')},a\n{old('false')},b\n"), "y", con=con)
    rows = dicts(model.predict(written(tmp_path, "new.csv", new("paid\nfalse\ntrue\n"))))
    assert [row["prediction"] for row in rows] == ["b", "a"]


@pytest.mark.parametrize("odd", ["pro.", "ＰＲＯ"])
def test_a_category_that_is_nearly_another_is_warned_of(con, tmp_path, odd):
    with pytest.warns(nbsql.NbsqlWarning, match=f"differ only.*{odd}"):
        nbsql.train(written(tmp_path, "t.csv", f"plan,y\npro,a\n{odd},b\n"), "y", con=con)


def test_amounts_that_are_classes_or_categories_stay_as_spelled(con, tmp_path):
    path = written(tmp_path, "t.csv", "x,y\n" + "$1,5%\nn/a,10%\n" * 9)
    model = nbsql.train(path, "y", con=con, kinds={"x": "categorical"})
    assert model.classes == ["10%", "5%"]
    assert {row["value"] for row in dicts(model.tables())} == {None, "$1", "n/a"}
