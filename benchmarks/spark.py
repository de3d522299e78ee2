"""Trains on text with nbsql and with MLlib, in one SparkSession. Prints Markdown.

python benchmarks/spark.py [--documents 1000000] [--runs 3] [--master "local-cluster[2,1,1024]"]
"""

import argparse
import os
import statistics
import sys
import time

import workloads
from measure import machine, print_table
from pyspark.ml import Pipeline
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import CountVectorizer, IndexToString, RegexTokenizer, StringIndexer
from pyspark.sql import SparkSession

import nbsql


def mllib(rows):
    steps = [
        StringIndexer(inputCol="label", outputCol="y"),
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        CountVectorizer(inputCol="words", outputCol="features"),
        NaiveBayes(labelCol="y"),
    ]
    return Pipeline(stages=steps).fit(rows)


def ours(rows):
    return nbsql.train(rows, "label", exclude="id", kinds={"text": "multinomial"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--master", default="local[*]")
    given = parser.parse_args()
    path = workloads.text(given.documents)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_SCALA_VERSION="2.13")
    config = {"spark.master": given.master, "spark.driver.host": "127.0.0.1", "spark.driver.memory": "4g"}
    config |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.config(map=config).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    rows = spark.read.parquet(str(path))
    times, models = {ours: [], mllib: []}, {}
    for _ in range(given.runs + 1):  # the first round warms the JVM up
        for fit, own in times.items():
            start = time.perf_counter()
            models[fit] = fit(rows)
            own.append(time.perf_counter() - start)

    sample = rows.where("id < 10000")
    names = IndexToString(inputCol="prediction", outputCol="theirs", labels=models[mllib].stages[0].labels)
    theirs = names.transform(models[mllib].transform(sample)).select("id", "theirs")
    differing = models[ours].predict(sample, keep="id").join(theirs, "id").where("prediction <> theirs").count()
    own, other = (statistics.median(seconds[1:]) for seconds in times.values())
    print(f"{machine()}, Spark {spark.version}")
    print_table(
        ["Master", "nbsql", "MLlib", "Times faster", "Predictions that differ in 10,000"],
        [[f"`{given.master}`", f"{own:.1f} s", f"{other:.1f} s", f"{other / own:.1f}", differing]],
    )
    spark.stop()


if __name__ == "__main__":
    main()
