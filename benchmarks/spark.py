"""Trains and scores text and a table with nbsql and with MLlib, in one SparkSession. Prints Markdown.

python benchmarks/spark.py [--rows 1000000] [--runs 1] [--master "local-cluster[2,1,1024]"]
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import workloads
from measure import machine, median_seconds, print_table
from pyspark.ml import Pipeline
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import (
    CountVectorizer,
    IndexToString,
    OneHotEncoder,
    QuantileDiscretizer,
    RegexTokenizer,
    StringIndexer,
    VectorAssembler,
)
from pyspark.sql import SparkSession

import nbsql

BINS = 16


def mllib(rows):
    """One of its models reads one kind of feature, so a table's numbers are binned and all is one-hot encoded."""
    if "text" in rows.columns:
        steps = [
            RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
            CountVectorizer(inputCol="words", outputCol="features"),
        ]
    else:
        strings, numbers = ([name for name in rows.columns if name[0] == letter] for letter in "cx")
        codes, flags = ([f"{name}_{step}" for name in strings + numbers] for step in ("code", "flags"))
        steps = [
            StringIndexer(inputCols=strings, outputCols=codes[: len(strings)]),
            QuantileDiscretizer(inputCols=numbers, outputCols=codes[len(strings) :], numBuckets=BINS),
            OneHotEncoder(inputCols=codes, outputCols=flags, dropLast=False),
            VectorAssembler(inputCols=flags, outputCol="features"),
        ]
    return Pipeline(stages=[StringIndexer(inputCol="label", outputCol="y"), *steps, NaiveBayes(labelCol="y")]).fit(rows)


def mllib_scores(model, rows):
    names = IndexToString(inputCol="index", outputCol="prediction", labels=model.stages[0].labels)
    scored = names.transform(model.transform(rows.drop("label")).withColumnRenamed("prediction", "index"))
    return scored.select("id", "prediction", "probability")


def ours(rows):
    return nbsql.train(rows, "label", exclude="id", kinds={"text": "multinomial"} if "text" in rows.columns else None)


def our_scores(model, rows):
    return model.predict(rows, keep="id")


def beside_mllib(spark: SparkSession, name: str, path: Path, runs: int) -> Iterator[list[object]]:
    rows, times, accuracy = spark.read.parquet(str(path)), [], []
    for fit, scores in ((ours, our_scores), (mllib, mllib_scores)):
        model, sample = fit(rows), rows.where("id < 20000")  # these warm the JVM up
        scored = scores(model, sample).join(sample.select("id", "label"), "id")
        accuracy.append(scored.where("prediction = label").count() / 20000)

        def write(scores=scores, model=model):
            scores(model, rows).write.parquet(str(workloads.FOLDER / "spark.scored.parquet"), mode="overwrite")

        times.append([median_seconds(fit, runs, rows), median_seconds(write, runs)])
    for step, own, other, note in zip(
        ("train", "predict"), *times, ("", "{:.3f}, {:.3f}".format(*accuracy)), strict=True
    ):
        yield [name, step, f"{own:.1f} s", f"{other:.1f} s", f"{other / own:.1f}", note]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--master", default="local[*]")
    given = parser.parse_args()
    loads = {"documents": workloads.text(given.rows), "rows": workloads.table(given.rows, 2)}
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_SCALA_VERSION="2.13")
    config = {"spark.master": given.master, "spark.driver.host": "127.0.0.1", "spark.driver.memory": "4g"}
    config |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.config(map=config).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    print(f"{machine()}, Spark {spark.version}")
    print_table(
        ["Workload", "Step", "nbsql", "MLlib", "Times faster", "Accuracy of each"],
        (
            row
            for name, path in loads.items()
            for row in beside_mllib(spark, f"{given.rows:,} {name}", path, given.runs)
        ),
    )
    spark.stop()


if __name__ == "__main__":
    main()
