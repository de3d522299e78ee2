"""Seeded tables with something for tuning to find."""

import numpy as np
import pandas as pd


def shop(rows, seed=0):
    """The label is an XOR of two columns, pushed by a number that is there twice, a word and the weekday."""
    rng = np.random.default_rng(seed)
    a, b, happy = rng.integers(0, 2, (3, rows))
    x = rng.normal(size=rows)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    odds = 4 * (a ^ b) + 1.5 * x + 2.5 * happy + 2.5 * (day.day_of_week >= 5) - 4
    filler = rng.choice([p + q for p in ("ba", "ko", "mi", "su", "te") for q in "lmnprs"], (rows, 3))
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "code": [f"C-{n:x}" for n in rng.integers(0, 2**40, rows)],
            "a": np.array(["left", "right"])[a],
            "b": b == 1,
            "x": x,
            "twin": np.where(rng.random(rows) < 0.1, np.nan, 2 * x),
            "day": day,
            "note": [" ".join([*words, "great" if h else "awful"]) for words, h in zip(filler, happy, strict=True)],
            "same": "always",
            "label": np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    )


def simple(rows, seed=0):
    """Three classes, and two columns that say the same thing."""
    rng = np.random.default_rng(seed)
    label = rng.integers(0, 3, rows)
    x = label + rng.normal(size=rows)
    colour = np.array(["red", "green", "blue"])[np.where(rng.random(rows) < 0.4, label, rng.integers(0, 3, rows))]
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=rows) / 10, "colour": colour, "label": label})


ODD = """SELECT i % 2 AS "it's ""a"" b", ['p|q', 'r\\', NULL][i // 2 % 3 + 1] AS "x; DROP",
    NULL::INT AS nothing, NULL::VARCHAR AS blank, []::VARCHAR[] AS empty,
    1e9 + i % 7 AS "class_label (4 bins)", (i % 5)::DECIMAL(4, 1) AS class_label,
    ['t' || i % 5, 't' || i % 11] AS tags, MAP {'k' || i % 3: i % 4} AS counted,
    md5(i::VARCHAR)::UUID AS key,
    if(i = 3, 'inf'::DOUBLE, i % 9) AS k, (TIMESTAMP '2024-01-01' + to_hours(i))::TIMESTAMPTZ AS "group",
    (CASE WHEN i = 0 THEN 'lone' WHEN i % 5 = 0 THEN 'tag'
        WHEN (i % 2 = 0) = (i // 2 % 3 = 0) THEN 'z' ELSE 'a'
    END)::ENUM('z', 'tag', 'lone', 'a') AS "the label"
FROM range(300) t(i)"""
