"""scikit-learn at its best: Arrow's dictionary codes go straight into CategoricalNB, with no encoder."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB


def _read(path: Path, skipped: str) -> pa.Table:
    fields = [field for field in pq.read_schema(path) if field.name != skipped]
    coded = [field.name for field in fields if field.type == pa.string() and field.name != "text"]
    return pq.read_table(path, columns=[field.name for field in fields], read_dictionary=coded)


def _matrix(columns: list[np.ndarray]) -> np.ndarray:
    return np.array(columns).T  # column by column in memory, as the estimators read it


def fit(table: pa.Table, ngrams: int = 1) -> dict:
    label = table["label"].combine_chunks()
    y, fitted = label.indices.to_numpy(), {"classes": label.dictionary}
    if "text" in table.column_names:
        words = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, ngrams))
        return fitted | {"words": words, "text": MultinomialNB().fit(words.fit_transform(table["text"].to_pylist()), y)}
    numbers = [field.name for field in table.schema if field.type == pa.float64()]
    coded = {name: table[name].combine_chunks() for name in table.column_names if name not in {"label", *numbers}}
    return fitted | {
        "values": {name: column.dictionary for name, column in coded.items()},
        "categorical": CategoricalNB().fit(_matrix([c.indices.to_numpy() for c in coded.values()]), y),
        "numbers": numbers,
        "gaussian": GaussianNB().fit(_matrix([table[name].to_numpy() for name in numbers]), y),
    }


def train(path: Path, model: Path, ngrams: int = 1):
    def work():
        with model.open("wb") as file:
            pickle.dump(fit(_read(path, "id"), ngrams), file, pickle.HIGHEST_PROTOCOL)

    return work


def _codes(column: pa.ChunkedArray, known: pa.Array) -> np.ndarray:
    return np.concatenate([pc.index_in(part.dictionary, known).take(part.indices).to_numpy() for part in column.chunks])


def scored(fitted: dict, table: pa.Table) -> pa.Table:
    if "text" in fitted:
        scores = fitted["text"].predict_joint_log_proba(fitted["words"].transform(table["text"].to_pylist()))
    else:
        codes = _matrix([_codes(table[name], known) for name, known in fitted["values"].items()])
        numbers = _matrix([table[name].to_numpy() for name in fitted["numbers"]])
        scores = fitted["categorical"].predict_joint_log_proba(codes) - fitted["categorical"].class_log_prior_
        scores += fitted["gaussian"].predict_joint_log_proba(numbers)
    shares = softmax(scores, axis=1)
    prediction = pa.DictionaryArray.from_arrays(shares.argmax(1), fitted["classes"])
    return pa.table({"id": table["id"], "prediction": prediction, "probability": shares.max(1)})


def predict(path: Path, model: Path, out: Path):
    def work():
        with model.open("rb") as file:
            pq.write_table(scored(pickle.load(file), _read(path, "label")), out)

    return work
