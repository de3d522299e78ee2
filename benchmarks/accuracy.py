"""Test accuracy and log loss of textbook and tuned nbsql, beside other classifiers, as Markdown.

    python benchmarks/accuracy.py FOLDER [NAME ...]

Each Parquet file in the folder holds features, `label` and a boolean `is_test`. One whose only feature is a string is
a text set, and any other a table. Every model sees only the rows where `is_test` is false.
It needs the packages of peers.txt.
"""

import argparse
import sys
import time
import unicodedata
import warnings
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import regex
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC

import nbsql

SINGLE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
TOKEN = regex.compile(rf"(?V1)[{SINGLE}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{SINGLE}]]+")

Result = tuple[float, float, float]  # accuracy, log loss (NaN without probabilities), seconds to fit


def ours(fit: Callable[..., nbsql.Model], path: Path, **options: object) -> Result:
    rows = duckdb.read_parquet(str(path))
    start = time.perf_counter()
    model = fit(rows.filter("NOT is_test"), "label", exclude="is_test", **options)
    seconds = time.perf_counter() - start
    return *model.evaluate(rows.filter("is_test")).select("accuracy, log_loss").fetchall()[0], seconds


def peer(model, x: pd.DataFrame | pd.Series, y: np.ndarray, test: np.ndarray) -> Result:
    start = time.perf_counter()
    model.fit(x[~test], y[~test])
    seconds, loss = time.perf_counter() - start, np.nan
    if hasattr(model, "predict_proba"):
        of_truth = (model.predict_proba(x[test]) * (model.classes_ == y[test, None])).sum(1)
        loss = -np.log(np.maximum(of_truth, 1e-15)).mean()
    return np.mean(np.ravel(model.predict(x[test])) == y[test]), loss, seconds


def without_keys(x: pd.DataFrame) -> pd.DataFrame:
    """A peer would take text that differs in every row for a category, which nobody would ask of it."""
    return x.drop(columns=[name for name in x.select_dtypes(exclude="number") if x[name].is_unique])


def prepared(x: pd.DataFrame) -> tuple[pd.DataFrame, list[str], list[str]]:
    """For scikit-learn, with the names of its categories and its numbers."""
    x = without_keys(x)
    numbers = list(x.select_dtypes("number"))
    categories = [name for name in x if name not in numbers]
    x = x.astype(dict.fromkeys(numbers, float) | dict.fromkeys(categories, str)).fillna(dict.fromkeys(categories, ""))
    return x, categories, numbers


def linear(categories: list[str], numbers: list[str]) -> Pipeline:
    scaled = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories),
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
    )
    return make_pipeline(scaled, LogisticRegression(max_iter=1000))


def boosted(categories: list[str], numbers: list[str]) -> Pipeline:
    coded = make_column_transformer(
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=250), categories),
        ("passthrough", numbers),
    )
    is_category = np.arange(len(categories) + len(numbers)) < len(categories)
    trees = HistGradientBoostingClassifier(l2_regularization=1, early_stopping=False, categorical_features=is_category)
    return make_pipeline(coded, trees)


def other_peers(categories: list[str]) -> dict[str, object]:
    """Each makes its default model. The last would leave a core idle."""
    from catboost import CatBoostClassifier
    from interpret.glassbox import ExplainableBoostingClassifier
    from khiops.sklearn import KhiopsClassifier

    return {
        "CatBoost": CatBoostClassifier(cat_features=categories, silent=True, allow_writing_files=False),
        "Khiops": KhiopsClassifier(),
        "Explainable boosting": ExplainableBoostingClassifier(n_jobs=-1),
    }


def table_results(path: Path, x: pd.DataFrame, y: np.ndarray, test: np.ndarray) -> dict[str, Result]:
    x, categories, numbers = prepared(x)
    return {
        "`train`": ours(nbsql.train, path),
        "`tune`": ours(nbsql.tune, path, progress=False),
        "Logistic regression": peer(linear(categories, numbers), x, y, test),
        "Boosted trees": peer(boosted(categories, numbers), x, y, test),
        **{name: peer(model, x, y, test) for name, model in other_peers(categories).items()},
    }


def tokens(text: str) -> list[str]:
    return TOKEN.findall(unicodedata.normalize("NFC", text).lower())


def text_results(path: Path, x: pd.Series, y: np.ndarray, test: np.ndarray) -> dict[str, Result]:
    weights = TfidfVectorizer(tokenizer=tokens, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)
    return {
        "`train`, multinomial": ours(nbsql.train, path, kinds={x.name: "multinomial"}),
        "`tune`": ours(nbsql.tune, path, progress=False),
        "Linear SVM": peer(make_pipeline(weights, LinearSVC(random_state=0)), x.fillna(""), y, test),
    }


def cell(result: Result) -> str:
    accuracy, loss, seconds = result
    return f"{accuracy:.3f} / {'-' if np.isnan(loss) else f'{loss:.3f}'} / {seconds:.1f}"


def markdown(title: str, sets: dict[str, dict[str, Result]]) -> str:
    models = list(next(iter(sets.values())))
    means = {model: tuple(np.mean([results[model] for results in sets.values()], 0)) for model in models}
    rows = [[title, *models], ["---"] * (len(models) + 1)]
    rows += [[name, *map(cell, results.values())] for name, results in (sets | {"**Mean**": means}).items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the files to run, without .parquet (default: all)")
    arguments = parser.parse_args()
    paths = [p for p in sorted(arguments.folder.glob("*.parquet")) if p.stem in (arguments.names or [p.stem])]
    if not paths:
        parser.error(f"there is no such Parquet file in {arguments.folder}")
    warnings.simplefilter("ignore", nbsql.NbsqlWarning)
    tables, texts = {}, {}
    for path in paths:
        x = pd.read_parquet(path)
        test, y = x.pop("is_test").to_numpy(bool), pd.factorize(x.pop("label"), sort=True)[0]
        if x.shape[1] == 1 and pd.api.types.is_string_dtype(x.dtypes.iloc[0]):
            texts[path.stem] = text_results(path, x.iloc[:, 0], y, test)
        else:
            tables[path.stem] = table_results(path, x, y, test)
        print(path.stem, *map(cell, (tables | texts)[path.stem].values()), sep=" | ", file=sys.stderr)
    print("Each cell is test accuracy / log loss / seconds to fit.")
    for title, sets in (("Table", tables), ("Text", texts)):
        if sets:
            print(f"\n{markdown(title, sets)}")


if __name__ == "__main__":
    main()
