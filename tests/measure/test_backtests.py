"""gap and period, against models that were trained on the rows whose labels were known."""

import pandas as pd
import pytest
from drivers import assert_same, call, dated_rows, dicts

import nbsql

FEATURES = {"features": ["x", "hue"]}
DECAY = {"decay_by": "paid_on", "half_life": 45}
MONTHLY = {"split_time": "paid_on", "period": "month", "gap": 45}
BACKTESTS = [
    MONTHLY,
    MONTHLY | DECAY,
    {"split_time": "paid_on", "period": "Quarter"},
    {"split_time": "paid_on", "folds": 3, "gap": 20},
    {"split_time": "night", "folds": 3, "gap": 2},
]


def named(options):
    return "-".join(map(str, options.values()))


@pytest.mark.parametrize("options", BACKTESTS, ids=named)
def test_a_fold_is_scored_by_the_labels_that_were_known_before_it(options, con):
    rows = con.sql(dated_rows(con)).df()
    scored = nbsql.cross_predict(rows, "label", **FEATURES, **options).df()
    measured = nbsql.cross_validate(rows, "label", **FEATURES, **options).df().set_index("fold")
    time, gap = rows[options["split_time"]], options.get("gap", 0)
    known_at = time + (gap if time.name == "night" else pd.Timedelta(days=gap))
    starts = time.dt.to_period(options["period"][0].upper()).dt.start_time if "period" in options else time
    assert ("period_start" in measured) == ("period" in options)
    for fold, own in rows.groupby(scored.fold):
        start = starts[own.index].min()
        counted = rows[(known_at <= start) & (time < start)]
        assert (fold in measured.index) == (len(counted) > 0) == scored.prediction[own.index].notna().all()
        if len(counted):
            model = nbsql.train(counted, "label", **FEATURES, **{name: options.get(name) for name in DECAY})
            assert scored.probability[own.index].to_numpy() == pytest.approx(model.predict(own).df().probability)
            assert measured.log_loss[fold] == pytest.approx(model.evaluate(own).df().log_loss[0])
            assert "period" not in options or (measured.period_start[fold] == starts[own.index]).all()


def test_folds_that_decay_equal_retraining(con):
    rows = con.sql(dated_rows(con)).df()
    scored = nbsql.cross_predict(rows, "label", folds="night", **FEATURES, **DECAY).df()
    for night in (1, 12):
        model = nbsql.train(rows[rows.night != night], "label", **FEATURES, **DECAY)
        expected = model.predict(rows[rows.night == night]).df().probability
        assert scored.probability[rows.night == night].to_numpy() == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("options", BACKTESTS, ids=named)
def test_the_sql_macros_agree(options, duck):
    duck.execute(f"CREATE OR REPLACE TABLE to_backtest AS {dated_rows(duck)}")
    for verb in ("cross_validate", "cross_predict"):
        expected = getattr(nbsql, verb)("to_backtest", "label", con=duck, **FEATURES, **options)
        assert_same(dicts(duck.execute(call(verb, "to_backtest", "label", **FEATURES, **options))), dicts(expected))


@pytest.mark.engines
def test_other_engines_agree(remote, con):
    options = FEATURES | MONTHLY | DECAY
    assert_same(*(dicts(nbsql.cross_validate(dated_rows(c), "label", con=c, **options)) for c in (remote, con)))


def test_a_gap_or_a_period_that_leaves_nothing_to_count_is_refused(con):
    for verb in (nbsql.cross_validate, nbsql.tune):
        with pytest.raises(nbsql.NbsqlError, match="gap"):
            verb(dated_rows(con), "label", con=con, split_time="paid_on", gap=400, **FEATURES)
        with pytest.raises(nbsql.NbsqlError, match="period"):
            verb(dated_rows(con), "label", con=con, split_time="paid_on", period="year", **FEATURES)
