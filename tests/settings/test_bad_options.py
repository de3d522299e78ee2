"""One table of bad options. Every front must refuse each, in the same words."""

import json

import duckdb
import pytest
from dbt_runs import dbt, macro, outcomes, project, table
from drivers import call

import nbsql
from nbsql.cli import main

ROWS = "FROM (VALUES ('a', 'red', -1), ('b', 'blue', 2)) AS v(y, colour, size)"
COMPLEMENT = {"features": ["colour"], "kinds": {"colour": "complement"}}
BAD = [
    ("train", {"label": "yy"}, 'There is no column "yy" (named as label). Did you mean "y"?'),
    ("train", {"exclude": ["color"]}, 'Did you mean "colour"?'),
    ("train", {"exclude": ["colour", "size"]}, "No feature columns are left"),
    ("train", {"features": ["y"]}, "named as both label and a feature"),
    ("train", {"by": ["y"]}, "named as both label and by"),
    ("train", {"kinds": {"size": "gausian"}}, 'Did you mean "gaussian"?'),
    ("train", {"kinds": {"size": "bernoulli"}}, 'Column "size" is INTEGER and cannot be bernoulli'),
    ("train", {"kinds": {"size": "binned"}, "exclude": ["size"]}, 'kinds names "size", which is not a feature'),
    ("train", {"alpha": -1}, "alpha must be a number of 0 or more, not -1."),
    ("train", {"alpha": "many"}, "alpha must be a number of 0 or more, not many."),
    ("train", {"prior_alpha": True}, "prior_alpha must be a number of 0 or more, not true."),
    ("train", {"var_smoothing": [1]}, "var_smoothing must be a number"),
    ("train", {"ngrams": 9}, "ngrams must be a whole number from 1 to 8, not 9."),
    ("train", {"bins": 1001}, "bins must be a whole number from 2 to 1000, not 1001."),
    ("train", {"bins": 2.5}, "bins must be a whole number from 2 to 1000, not 2.5."),
    ("train", {"weight": "size"}, 'The weight column "size" holds a negative number.'),
    ("train", {"priors": "equal"}, 'priors must be "uniform" or a mapping'),
    ("train", {"priors": {"a": True, "b": False}}, 'priors must be "uniform" or a mapping'),
    ("train", {"priors": {"a": 0.5, "b": 0.6}}, "priors must add up to 1, not 1.1."),
    ("train", {"settings": "model", "exclude": ["size"]}, "The model given as settings has"),
    ("train", {"settings": "binned", "bins": 3}, "has 2 bins in its finest feature, whatever bins says"),
    ("train", {"settings": "binned", "features": ["size", "colour"]}, 'settings has no feature "colour"'),
    ("train", {"settings": "model", "bins": 3}, "bins would have no effect"),
    ("train", {"bins": 3}, "bins would have no effect"),
    ("train", {"ngrams": 2}, "ngrams would have no effect"),
    ("train", {"token_pattern": "[a-z]+"}, "token_pattern would have no effect"),
    ("train", {"priors": "uniform"} | COMPLEMENT, "priors would have no effect"),
    ("train", {"batch": "color"}, 'There is no column "color" (named as batch). Did you mean "colour"?'),
    ("train", {"decay_by": "size"}, "decay_by and half_life go together"),
    ("train", {"decay_by": "size", "half_life": 0}, "half_life must be a number above 0, not 0."),
    ("train", {"decay_by": "sise", "half_life": 9}, 'no column "sise" (named as decay_by). Did you mean "size"?'),
    ("cross_validate", {"gap": 9}, "gap needs split_time"),
    ("cross_validate", {"split_time": "size", "gap": -1}, "gap must be a number of 0 or more, not -1."),
    ("cross_validate", {"split_time": "size", "period": "month"}, 'period needs dates or times, but "size" holds'),
    ("cross_validate", {"split_time": "size", "period": "moon"}, 'period must be "day", "week", "month", "quarter"'),
    ("check", {"per": "row"}, 'per must be "feature" or "column", not row.'),
    ("check", {"segment": "color"}, 'There is no column "color" (named as segment). Did you mean "colour"?'),
    ("cross_validate", {"folds": "color"}, 'There is no column "color" (named as folds). Did you mean "colour"?'),
    ("cross_validate", {"split_by": "color"}, 'There is no column "color" (named as split_by). Did you mean "colour"?'),
    ("cross_validate", {"folds": "colour", "seed": 1}, "leaves nothing for seed to decide"),
    ("tune", {"split_time": "sise"}, 'There is no column "sise" (named as split_time). Did you mean "size"?'),
    ("tune", {"monotone": {"sise": "a"}}, 'There is no column "sise" (named in monotone). Did you mean "size"?'),
    ("tune", {"monotone": {"size": "c"}}, 'monotone names the class "c", which no row has.'),
    ("tune", {"monotone": {"size": "a"}, "exclude": ["size"]}, 'monotone names "size", which is not a feature.'),
    ("tune", {"monotone": {"size": "a"}, "kinds": {"size": "gaussian"}}, "A monotone column is binned"),
    ("tune", {"monotone": {"colour": "a"}}, 'monotone needs numbers or times, but "colour" is VARCHAR.'),
    ("tune", {"plain": True, "kinds": {"size": "gaussian"}}, 'so "size" cannot be gaussian'),
    ("predict", {"keep": ["y", "color"]}, 'There is no column "color" (named in keep). Did you mean "colour"?'),
    ("evaluate", {"segment": "color"}, 'There is no column "color" (named as segment). Did you mean "colour"?'),
    ("evaluate", {"per_class": "false"}, "per_class must be true or false, not false."),
    ("evaluate", {"per_class": True, "positive": "a"}, "threshold and positive go together"),
    ("confusion_matrix", {"positive": "a"}, "threshold and positive go together"),
    ("importance", {"per": "column", "top": 3}, "top limits the values"),
    ("predict", {"priors": {"a": 1}}, 'priors gives no probability for class "b".'),
    ("predict", {"priors": {"a": 0.5, "c": 0.5}}, 'priors names "c", which is not a class of the model.'),
    ("predict", {"threshold": 0.5}, "threshold and positive go together"),
    ("predict", {"threshold": 2, "positive": "a"}, "threshold must be a number from 0 to 1, not 2."),
    ("predict", {"threshold": 0.5, "positive": "a", "costs": {"a": {"b": 2}}}, "Give costs or threshold, not both."),
    ("predict", {"costs": {"c": {"a": 1}}}, 'costs names "c", which is not a class of the model.'),
    ("predict", {"costs": {"a": {"b": True}}}, "costs must be a mapping"),
    ("roc_curve", {"positive": "A"}, 'positive names "A", which is not a class of the model. Did you mean "a"?'),
    ("explain", {"top": 0}, "top must be a whole number of 1 or more, not 0."),
    ("explain", {"per": "row"}, 'per must be "feature" or "column", not row.'),
    ("explain", {"positive": "c"}, 'positive names "c", which is not a class of the model.'),
    ("predict", {"score": "A"}, 'score names "A", which is not a class of the model. Did you mean "a"?'),
    ("predict", {"reasons": 0}, "reasons must be a whole number from 1 to 1000, not 0."),
    ("predict_proba", {"top": 0}, "top must be a whole number of 1 or more, not 0."),
    ("evaluate", {"min_probability": 80}, "min_probability must be a number from 0 to 1, not 80."),
    ("importance", {"per": "columns"}, 'per must be "feature" or "column", not columns.'),
    ("importance", {"top": -1}, "top must be a whole number of 0 or more, not -1."),
    ("calibration_curve", {"bins": 0}, "bins must be a whole number from 1 to"),
]
COUNTING = ("train", "tune", "cross_validate")
each = pytest.mark.parametrize(("verb", "options", "message"), BAD, ids=[f"{verb} {own}" for verb, own, _ in BAD])


def split(verb, options):
    """The tables that a call names, its label if it has one, and its other options."""
    others = {name: value for name, value in options.items() if name != "label"}
    if verb in COUNTING:
        return ["rows"], [options.get("label", "y")], others
    return ["model"] if verb == "importance" else ["model", "rows"], [], others


def fill(con):
    con.execute(f"CREATE TABLE rows AS {ROWS}")
    nbsql.train("rows", "y", con=con).save("model")
    nbsql.train("rows", "y", con=con, features="size", kinds={"size": "binned"}).save("binned")


@pytest.fixture(scope="module")
def warehouse(with_macros):
    with duckdb.connect(str(with_macros())) as con:
        fill(con)
        yield con


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("options") / "warehouse.duckdb")
    with duckdb.connect(path) as con:
        fill(con)
    return path


@pytest.fixture(scope="module")
def dbt_messages(database, tmp_path_factory):
    """What one run says of a dbt model for each row of the table."""
    models = {}
    for i, (verb, options, _) in enumerate(BAD):
        tables, label, others = split(verb, options)
        settings = [f"settings={table(others.pop('settings'))}"] if "settings" in others else []
        models[f"bad_{i}"] = macro(verb, *map(table, tables), *map(repr, label), *settings, **others)
    home = project(tmp_path_factory.mktemp("dbt"), {"type": "duckdb", "path": database}, models)
    dbt(home, "run", succeeds=False)
    return {int(name.rpartition("_")[2]): result["message"] for name, result in outcomes(home).items()}


@each
def test_python(warehouse, verb, options, message):
    tables, label, others = split(verb, options)
    with pytest.raises(nbsql.NbsqlError) as refused:
        if verb in COUNTING:
            getattr(nbsql, verb)(*tables, *label, con=warehouse, **others)
        else:
            getattr(nbsql.load("model", con=warehouse), verb)(*tables[1:], **others)
    assert message in str(refused.value)


@each
def test_command_line(database, capsys, monkeypatch, verb, options, message):
    monkeypatch.setattr("signal.signal", lambda *args: None)
    tables, label, others = split(verb, options)
    flags = [f"--label={name}" for name in label] + [f"--kind={c}={k}" for c, k in others.pop("kinds", {}).items()]
    for name, value in others.items():
        written = ",".join(value) if name in ("features", "exclude", "by", "keep") else value
        flags.append(f"--{name.replace('_', '-')}={written if isinstance(written, str) else json.dumps(written)}")
    flags = [flag.replace("--per-class=true", "--per-class") for flag in flags]
    with pytest.raises(SystemExit) as stopped:
        main([verb, *tables, *flags, "--db", database])
    # A value that does not have its flag's type never gets as far as the shared checks.
    expected = {1: message, 2: f"'--{next(iter(options)).replace('_', '-')}'"}
    assert expected[stopped.value.code] in capsys.readouterr().err


@pytest.mark.slow
@each
def test_sql(warehouse, verb, options, message):
    tables, label, others = split(verb, options)
    with pytest.raises(duckdb.Error, match="nbsql: ") as refused:
        warehouse.execute(call(verb, *tables, *label, **others)).fetchall()
    assert message in str(refused.value)


@pytest.mark.thorough
@pytest.mark.xdist_group("dbt options")
@each
def test_dbt(dbt_messages, verb, options, message):
    assert message in dbt_messages[BAD.index((verb, options, message))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alhpa": 1}, 'Did you mean "alpha"'),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"alpha": "1"}, "alpha must be"),
        ({"encoding": "utf-8"}, "files only"),
        ({"kinds": {"colour": "gaussian"}}, '"colour" must hold numbers, but holds "red"'),
        ({"kinds": {"colour": "presence"}, "token_pattern": "("}, "missing"),
        ({"priors": {"a": 0.5, "B": 0.5}}, 'no probability for class "b"'),
    ],
)
def test_more_mistakes_in_python(warehouse, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.train("rows", "y", con=warehouse, **options)
