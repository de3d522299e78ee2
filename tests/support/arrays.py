"""Frames and results in the shapes that scikit-learn takes and gives."""

import numpy as np
import pandas as pd

import nbsql


def matrix(model, rows, **options):
    return model.predict_proba(rows, **options).df()["probability"].to_numpy().reshape(len(rows), -1)


def categories(count, classes, seed):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=count)
    return pd.DataFrame(
        {f"x{j}": (random.integers(3, size=count) + y * (random.random(count) < 0.4)) % 4 for j in range(3)} | {"y": y}
    )


def categorical(con, rows, **options):
    return nbsql.train(rows, "y", con=con, kinds=dict.fromkeys(["x0", "x1", "x2"], "categorical"), **options)
