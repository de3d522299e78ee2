"""Accuracy on sentence embeddings beside logistic regression, and the cost of a million beside GaussianNB.

    python benchmarks/embeddings.py accuracy FOLDER
    python benchmarks/embeddings.py speed

The folder is that of accuracy.py. Its texts are embedded by all-MiniLM-L6-v2, which needs the packages of peers.txt.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import alone, cost, machine, print_table

ENCODER = "Xenova/all-MiniLM-L6-v2"
TEXTS = ("banking77", "trec")
FEW, DRAWS = 10, 3  # rows a class, and how many times they are drawn
ROWS, DIMENSIONS, CLASSES = 1_000_000, 384, 10


def embedded(texts: list[str]):
    """The mean of each text's token vectors, at a length of 1."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json")).compile()
    encoder = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    vectors = []
    for text in texts:
        tokens = tokenizer.encode(text)
        ids = np.array([tokens.ids[: sum(tokens.attention_mask)]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(encoder.run(None, inputs)[0][0].mean(0))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def contest(train, test) -> list[float]:
    """The accuracy of train, tune and logistic regression, and the seconds that the last two took."""
    import numpy as np
    from sklearn.linear_model import LogisticRegressionCV

    import nbsql

    start = time.perf_counter()
    tuned = nbsql.tune(train, "label", progress=False)
    middle = time.perf_counter()
    peer = LogisticRegressionCV(Cs=[0.1, 1, 10, 100, 1000], max_iter=1000).fit(np.stack(train.embedding), train.label)
    end = time.perf_counter()
    ours = [model.evaluate(test).select("accuracy").fetchall()[0][0] for model in (nbsql.train(train, "label"), tuned)]
    return [*ours, peer.score(np.stack(test.embedding), test.label), middle - start, end - middle]


def accuracies(folder: Path) -> Iterator[list[str]]:
    import pandas as pd

    def cells(name: str, results: list[list[float]]) -> list[str]:
        *shares, tuning, fitting = map(statistics.mean, zip(*results, strict=True))
        means.append([*shares, tuning, fitting])
        return [name, *(f"{share:.3f}" for share in shares), f"{tuning:.0f} s", f"{fitting:.0f} s"]

    means: list[list[float]] = []
    for name in TEXTS:
        rows = pd.read_parquet(folder / f"{name}.parquet")
        rows["embedding"] = list(embedded(rows.pop("text").tolist()))
        is_test = rows.pop("is_test")
        train, test = rows[~is_test], rows[is_test]
        yield cells(name, [contest(train, test)])
        draws = (train.groupby("label").sample(FEW, random_state=seed) for seed in range(DRAWS))
        yield cells(f"{name}, {FEW} rows a class", [contest(few, test) for few in draws])
    yield cells("**Mean**", means[:])


def write_rows(path: str) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random, size = np.random.default_rng(0), 100_000
    centres, writer = random.normal(0, 0.1, (CLASSES, DIMENSIONS)), None
    for start in range(0, ROWS, size):
        labels = random.integers(CLASSES, size=size)
        numbers = (centres[labels] + random.normal(size=(size, DIMENSIONS))).astype("float32")
        lists = pa.ListArray.from_arrays(np.arange(size + 1) * DIMENSIONS, numbers.ravel())
        table = pa.table({"id": np.arange(start, start + size), "label": labels, "embedding": lists})
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def with_nbsql(path: str, scores: bool) -> Callable[[], object]:
    import nbsql

    def work() -> None:
        model = nbsql.train(path, "label", exclude="id")
        if scores:
            model.predict(path, keep="id", into=f"{path}.scored.parquet")

    return work


def with_sklearn(path: str, scores: bool) -> Callable[[], object]:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from sklearn.naive_bayes import GaussianNB

    def work() -> None:
        rows = pq.read_table(path)
        x = rows["embedding"].combine_chunks().flatten().to_numpy().reshape(-1, DIMENSIONS)
        model = GaussianNB().fit(x, rows["label"].to_numpy())
        if scores:
            odds = model.predict_proba(x)
            scored = {"id": rows["id"], "prediction": model.classes_[odds.argmax(1)], "probability": odds.max(1)}
            pq.write_table(pa.table(scored), f"{path}.scored.parquet")

    return work


def costs() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/rows.parquet"
        alone(write_rows, path)
        for name, scores in {"Train": False, "Train and score": True}.items():
            yield [name, cost(with_nbsql, path, scores), cost(with_sklearn, path, scores)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("folder", type=Path, nargs="?")
    arguments = parser.parse_args()
    print(machine())
    if arguments.what == "speed":
        print_table(["", "nbsql", "scikit-learn"], costs())
    else:
        head = ["Rows", "`train`", "`tune`", "Logistic regression", "Time to tune", "Time to fit it"]
        print_table(head, accuracies(arguments.folder))


if __name__ == "__main__":
    main()
