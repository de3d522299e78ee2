"""Test AUC and size of plain models, beside the additive explainable boosting machine, as Markdown.

    python benchmarks/plain.py FOLDER [NAME ...]

The folder is that of accuracy.py. Only tables of two classes are used. It needs the packages of peers.txt.
"""

import argparse
import time
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from accuracy import without_keys
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.metrics import roc_auc_score

import nbsql

Result = tuple[float, float, float]  # AUC, bands, seconds to fit


def ours(path: Path, plain: bool) -> Result:
    rows = duckdb.read_parquet(str(path))
    start = time.perf_counter()
    model = nbsql.tune(rows.filter("NOT is_test"), "label", exclude="is_test", plain=plain, progress=False)
    seconds = time.perf_counter() - start
    [(auc,)] = model.evaluate(rows.filter("is_test")).select("roc_auc").fetchall()
    [(bands,)] = model.scorecard().filter("term <> '(base)'").aggregate("count(DISTINCT (term, band))").fetchall()
    return auc, bands, seconds


def boosted(x: pd.DataFrame, y: np.ndarray, test: np.ndarray) -> Result:
    start = time.perf_counter()
    model = ExplainableBoostingClassifier(interactions=0, n_jobs=-1).fit(x[~test], y[~test])
    seconds = time.perf_counter() - start
    bands = sum(np.count_nonzero(weights) for weights in model.bin_weights_)
    return roc_auc_score(y[test], model.predict_proba(x[test])[:, 1]), bands, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the files to run, without .parquet (default: all)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = {}
    for path in sorted(arguments.folder.glob("*.parquet")):
        x = pd.read_parquet(path)
        test, y = x.pop("is_test").to_numpy(bool), pd.factorize(x.pop("label"), sort=True)[0]
        if path.stem in (arguments.names or [path.stem]) and y.max() == 1 and x.shape[1] > 1:
            tables[path.stem] = [ours(path, plain=True), boosted(without_keys(x), y, test), ours(path, plain=False)]
    print("Each cell is test AUC / bands / seconds to fit.\n")
    print("| Table | `tune(plain=True)` | Explainable boosting, additive | `tune` |\n|---|---|---|---|")
    for name, results in (tables | {"**Mean**": np.mean([*tables.values()], 0)}).items():
        cells = (f"{auc:.3f} / {bands:,.0f} / {seconds:.1f}" for auc, bands, seconds in results)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
