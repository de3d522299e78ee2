"""The parts of trust.py that read public data. Each prints a table of Markdown."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import boosted, linear, prepared
from sklearn.metrics import log_loss, roc_auc_score

import nbsql

FEW_ROWS = 140


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Those with more than one feature, so no text sets."""
    found = ((path.stem, pd.read_parquet(path)) for path in sorted(folder.glob("*.parquet")))
    return ((name, rows) for name, rows in found if rows.shape[1] > 3)


def of_the_true_class(few: pd.DataFrame, new: pd.DataFrame) -> list[np.ndarray]:
    """The probabilities that `tune` and logistic regression give."""
    own = nbsql.tune(few, "label").predict_proba(new, keep="label").filter("label = class_label").df().probability
    x, categories, numbers = prepared(pd.concat([few, new]).drop(columns="label"))
    peer = linear(categories, numbers).fit(x[: len(few)], few.label)
    return [own.to_numpy(), peer.predict_proba(x[len(few) :])[peer.classes_ == new.label.to_numpy()[:, None]]]


def small_tables(folder: Path, seeds: int) -> None:
    print(f"\nEach cell is the mean log loss / the least probability of a true class, after {FEW_ROWS} rows.\n")
    print("| Table | Classes | `tune` | Logistic regression |\n|---|--:|---|---|")
    for name, rows in tables(folder):
        if rows.label.nunique() > 2:
            found = []
            for seed in range(seeds):
                shuffled = rows.drop(columns="is_test").sample(frac=1, random_state=seed)
                few, new = shuffled[:FEW_ROWS], shuffled[FEW_ROWS : FEW_ROWS + 200]
                found.append(of_the_true_class(few, new[new.label.isin(few.label)]))
            cells = (f"{-np.log(p).mean():.3f} / {p.min():.0e}" for p in np.concatenate(found, axis=1))
            print(f"| {name} | {rows.label.nunique()} | {' | '.join(cells)} |", flush=True)


def recalibration(folder: Path) -> None:
    print("\nTest log loss / AUC of the textbook model. A fifth of the training rows recalibrate it.\n")
    print("| Table | Before | After |\n|---|---|---|")
    for name, rows in tables(folder):
        if rows.label.nunique() == 2:
            training, test = (rows[rows.is_test == side].drop(columns="is_test") for side in (False, True))
            spare = training.sample(frac=0.2, random_state=0)
            model = nbsql.train(training.drop(spare.index), "label")
            found = (
                m.evaluate(test).select("log_loss, roc_auc").fetchall()[0] for m in (model, model.recalibrate(spare))
            )
            print(f"| {name} | {' | '.join(f'{loss:.3f} / {auc:.3f}' for loss, auc in found)} |", flush=True)


def flights(path: Path) -> pd.DataFrame:
    """What the timetable says of each flight from New York in 2013, and whether it landed over 15 minutes late."""
    rows = pd.read_csv(path).dropna(subset="arr_delay")
    dated = rows.assign(at=pd.to_datetime(rows[["year", "month", "day"]]), label=rows.arr_delay > 15)
    return dated[["at", "carrier", "origin", "dest", "sched_dep_time", "distance", "label"]]


def year_of_flights(path: Path) -> None:
    """Each model is tuned on the first quarter. It scores each later month, and only then sees its labels."""
    rows = flights(path)
    month, y = rows["at"].dt.month, rows.label
    x, categories, numbers = prepared(rows.drop(columns=["at", "label"]).assign(weekday=rows["at"].dt.day_of_week))
    frozen = updated = nbsql.tune(rows[month <= 3], "label")
    decayed = calibrated = nbsql.tune(rows[month <= 3], "label", decay_by="at", half_life=60)
    print("\nEach cell is log loss / AUC.\n")
    print("| Month | Late | Never updated | Updated | With decay | And recalibrated | Retrained trees |")
    print("|---|---|---|---|---|---|---|")
    lines = {}
    for now in range(4, 13):
        new = rows[month == now]
        models = frozen, updated, decayed, calibrated
        found = [model.evaluate(new).select("log_loss, roc_auc").fetchall()[0] for model in models]
        trees = boosted(categories, numbers).fit(x[month < now], y[month < now]).predict_proba(x[month == now])[:, 1]
        found.append((log_loss(new.label, trees), roc_auc_score(new.label, trees)))
        lines[new["at"].iloc[0].strftime("%B")] = new.label.mean(), found
        updated, calibrated, decayed = updated.update(new), decayed.recalibrate(new).update(new), decayed.update(new)
    lines["**Mean**"] = y[month > 3].mean(), np.mean([found for _, found in lines.values()], axis=0)
    for name, (rate, found) in lines.items():
        print(f"| {name} | {rate:.0%} | {' | '.join(f'{loss:.3f} / {auc:.3f}' for loss, auc in found)} |")
