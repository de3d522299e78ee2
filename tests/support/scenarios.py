"""Seeded tables and options that every front and engine must score alike."""

import datetime
import decimal
import random
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
from reference import Reference

WORDS = ["Red", "green", "BLUE", "a", "x9", "naïve", "café", "café", "ΟΔΟΣ", "οδος"]
WORDS += ["İstanbul", "straße", "猫好き", "犬だ"]
WORDS += ["カタカナー", "ภาษาไทย", "हिन्दी", "भाषा", "don't", "back\\slash", "under_score", "3.14"]
WORDS += ["²½", "🙂", "𞓐𞓑", "𱍐", "한국어", "${x}", "100%"]
SYMBOLS = ["c++", "C#", "abc++", "page#top", "❤️you", "😡", "ខ្មែរx", "ລາວ", "မြန်မာ", "a\u00a0b", "£5?", "…"]
AWKWARD = [
    "it's",
    'say "hi"',
    "a\\b",
    "a|b",
    "x'); DROP TABLE t; --",
    "{{ 7 * 7 }}",
    "${y}",
    "%s",
    "",
    " ",
    "NULL",
    "«é»\n",
]
TYPES = {
    "tags": pa.list_(pa.string()),
    "bag": pa.map_(pa.string(), pa.float64()),
    "price": pa.decimal128(8, 2),
    "at": pa.timestamp("us"),
    "instant": pa.timestamp("us", tz="UTC"),
}


def rows(count, seed):
    pick = random.Random(seed)
    made = []
    for i in range(count):
        y = pick.choice([0, 0, 1, 1, 2])

        def some(choices, most, y=y):
            return [
                choices[(pick.randrange(len(choices) // 2) + 5 * y) % len(choices)]
                for _ in range(pick.randint(0, most))
            ]

        at = datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=pick.randrange(3000) + 900 * y)
        row = {
            "colour": pick.choice(["red", "blue", "é", unicodedata.normalize("NFD", "é"), f"only{y}", f"new{seed}"]),
            "flag": pick.random() < 0.3 + 0.2 * y,
            "size": pick.choice([pick.gauss(y, 1)] * 9 + [float("nan"), float("inf")]),
            "count": pick.randrange(4) + y,
            "code": pick.choice([1.0, 2.5, 1e-7, 1e22, 1e7, -0.0, 0.0001, float(y)]),
            "price": decimal.Decimal(pick.randrange(3) + y) / 2,
            "day": at.date(),
            "at": at,
            "instant": at.replace(tzinfo=datetime.UTC),
            "text": pick.choice([", ", " ", "\n"]).join(some(WORDS, 7)),
            "plain": " ".join(some(["the", "Cat,", "sat", "on-the", "mat.", "dog's", "", "B2", "it", "is"], 9)),
            "tags": some(["New York", "x", "y", "Y", "猫", "a|b", "z", "w"], 4),
            "bag": {token: pick.choice([0.0, 1.0, 2.0, 0.5]) for token in some(list("abcdefgh"), 4)},
            "shop": pick.choice(["north", "so|uth", f"new{seed}"]),
            "w": pick.choice([0.0, 0.1, 1.0, 2.5]),
            'odd "name"; --': pick.choice(AWKWARD),
            "it's a.b": pick.gauss(y, 2),
            "select": pick.choice(AWKWARD[y:]),
            "label": ["b", "Z", "a"][y],
            "number": [10, 2, -1][y],
            "verdict": y == 1,
            "odd label": AWKWARD[y + 2],
        }
        made.append({"id": i} | {name: None if pick.random() < 0.1 else value for name, value in row.items()})
        made[-1]["post"] = made[-1]["plain"] and " ".join(
            [SYMBOLS[(i % 5 + 4 * y) % 12], row["plain"], row["text"] * (i % 2)]
        )
    return made


def arrow(made):
    return pa.table({name: pa.array([row[name] for row in made], TYPES.get(name)) for name in made[0]})


TRAIN, TEST = rows(90, 1), rows(14, 2)
TEST += [dict.fromkeys(TEST[0]) | {"id": 100}, TEST[0] | {"id": 101}]


@dataclass
class Scenario:
    name: str
    options: dict
    label: str = "label"
    custom: list = field(default_factory=list)  # features as `tune` makes them

    @cached_property
    def expected(self):
        """{(id, class): probability}; a row of an unknown group has one entry, of None."""
        oracle = Reference(TRAIN, self.label, self.custom, BIAS if self.custom else None, **self.options)
        return {(row["id"], c): p for row in TEST for c, p in (oracle.proba(row) or {None: None}).items()}

    def settings(self):
        """The settings of a model with the custom features."""
        made = [("format", "", "", 1), ("label", "", "label", None), ("alpha", "", "", 1), ("prior_alpha", "", "", 0)]
        made += [("var_smoothing", "", "", 1e-9), *(("bias", "", c, n) for c, n in BIAS.items())]
        types = {"label": "text", "colour": "text", "size": "number", "text": "text", "at": "time", "select": "text"}
        types |= {"count": "number", "post": "text", "instant": "time"}
        needed = {"label", *(feature.get("column") for feature in self.custom)}
        made += [("type", column, kind, None) for column, kind in types.items() if column in needed]
        for feature in self.custom:
            for part, value in feature.items():
                if part == "edges":
                    made += [("edge", feature["name"], "", edge) for edge in value]
                elif part == "members":
                    made += [("member", feature["name"], member["name"], i + 1) for i, member in enumerate(value)]
                elif part == "levels":
                    made += [("level", feature["name"], level, i + 1) for i, level in enumerate(value)]
                elif part == "loadings":
                    made += [("loading", feature["name"], direction, n) for direction, n in value.items()]
                elif part == "bands":
                    made += [("band", feature["name"], band, None) for band in value]
                elif part == "adjustments":
                    made += [("adjustment", feature["name"], f"{c}|{band}", n) for (c, band), n in value.items()]
                elif part == "overrides":
                    made += [("override", feature["name"], rf"\N|{c}|count|{b}", n) for (c, b), n in value.items()]
                elif part != "name":
                    made.append((part, feature["name"], *((value, None) if isinstance(value, str) else ("", value))))
        columns = dict(zip(["part", "feature", "value", "n"], map(list, zip(*made, strict=True)), strict=True))
        nothing = pa.nulls(len(made), pa.float64())
        return pa.table(
            columns
            | {
                "group_key": [""] * len(made),
                "class_label": pa.nulls(len(made), pa.string()),
                "mean": nothing,
                "m2": nothing,
            }
        )


def of_kind(kind, *columns, **options):
    return {"features": list(columns), "kinds": dict.fromkeys(columns, kind)} | options


BIAS = {"a": 0.3, "b": -0.2}
COARSE = {"name": "size (3 bins)", "kind": "binned", "column": "size", "edges": [0, 1], "missing": 1, "weight": 0}
COLOUR = {"name": "colour", "kind": "categorical", "column": "colour", "missing": 1, "weight": 0.7, "alpha": 0.5}
ODD = {"name": "select", "kind": "categorical", "column": "select", "weight": 0}
TUNED = [
    COARSE,
    COLOUR,
    ODD,
    {"name": "size (fine)", "kind": "binned", "column": "size", "edges": [i / 5 for i in range(-6, 11)], "weight": 0.4},
    {"name": "size", "kind": "gaussian", "column": "size", "var_smoothing": 0.5, "weight": 0.2},
    {"name": "at (weekday)", "kind": "categorical", "column": "at", "reading": "weekday"},
    {"name": "at (month)", "kind": "categorical", "column": "at", "reading": "month", "missing": 1},
    {"name": "pair", "kind": "interaction", "members": [COARSE, COLOUR], "weight": 0.6},
    {"name": "triple", "kind": "interaction", "members": [ODD, COARSE, COLOUR], "weight": 0.9},
    {"name": "words", "kind": "multinomial", "column": "text", "amount": "unit", "focus": 1, "alpha": 0.1, "ngrams": 2},
    {
        "name": "letters",
        "kind": "complement",
        "column": "text",
        "reading": "characters",
        "shortest": 3,
        "ngrams": 4,
        "amount": "unit",
    },
]
# Views that the scorecard folds: those of each column read it alike.
VIEWS = [
    COARSE | {"weight": 0.3},
    {"name": "size (a)", "kind": "binned", "column": "size", "edges": [-0.5, 1, 1.7], "missing": 1, "weight": 0.5},
    {"name": "size (b)", "kind": "binned", "column": "size", "edges": [-9, 0.4, 1.7, 9], "missing": 1, "alpha": 0},
    {"name": "size (narrow)", "kind": "gaussian", "column": "size", "var_smoothing": 0.01, "weight": 0.6},
    {"name": "size (wide)", "kind": "gaussian", "column": "size", "var_smoothing": 1, "weight": 0.3},
    {"name": "at (narrow)", "kind": "gaussian", "column": "at", "weight": 0.2},
    {"name": "at (wide)", "kind": "gaussian", "column": "at", "var_smoothing": 2},
    COLOUR,
    COLOUR | {"name": "colour (smooth)", "alpha": 9, "weight": 0.4},
    {"name": "words (a)", "kind": "multinomial", "column": "text", "amount": "unit", "focus": 1, "alpha": 0.1},
    {"name": "words (b)", "kind": "complement", "column": "text", "amount": "unit", "weight": 0.5},
    {"name": "words (c)", "kind": "bernoulli", "column": "text", "weight": 0.2},
    {"name": "words (d)", "kind": "bernoulli", "column": "text", "alpha": 3, "weight": 0.4},
    {"name": "pair", "kind": "interaction", "members": [COARSE, COLOUR], "weight": 0.6},
]
COUNTS = {"name": "count (4 bins)", "kind": "binned", "column": "count", "edges": [0.5, 2.5, 3.5], "weight": 0.2}
HOUR = {"name": "hour", "kind": "categorical", "column": "instant", "reading": "hour", "zone": "America/New_York"}
POSTS = {"kind": "multinomial", "column": "post", "token_pattern": "(?symbols)", "weight": 0.3}
# What only format 2 can hold.
DEEP = [
    COARSE,
    COLOUR,
    ODD,
    COUNTS,
    HOUR,
    {"name": "grid 1", "kind": "grid", "members": [COARSE, COLOUR, COARSE, COUNTS, ODD], "alpha": 0.2, "weight": 0.7}
    | {"levels": ["1", "é", "-1", "1", "a|b"]},
    {
        "name": "grid 2",
        "kind": "grid",
        "members": [COLOUR, HOUR, COARSE, ODD],
        "levels": ["(missing)", "3", "0", "it's"],
    },
    {"name": "size (clipped)", "kind": "gaussian", "column": "size", "edges": [-0.5, 2], "weight": 0.4},
    {"name": "size (p)", "kind": "projection", "column": "size", "edges": [-0.5, 2], "loadings": {"1": 0.8, "2": -0.3}},
    {"name": "count (p)", "kind": "projection", "column": "count", "loadings": {"1": 0.2, "2": 0.5}},
    {"name": "at (p)", "kind": "projection", "column": "at", "loadings": {"2": 1e-7}},
    POSTS | {"name": "symbols"},
    POSTS | {"name": "ends", "reading": "ends", "ngrams": 2, "amount": "unit"},
]
# What only format 3 can hold.
SHAPED = [
    {"name": "size", "kind": "binned", "column": "size", "edges": [-1, -0.5, 0, 0.3, 1.3, 1.7, 2], "missing": 1}
    | {"monotone": "Z", "weight": 0.8},
    {"name": "count", "kind": "binned", "column": "count", "edges": [1, 2, 3], "monotone": "a"},
    {"name": "colour", "kind": "categorical", "column": "colour", "bands": ["red", "only0", "(other)"], "weight": 0.7}
    | {"adjustments": {("a", "only0"): 0.4, ("b", "red"): -0.2}, "overrides": {("Z", "(other)"): 1.5}},
    {"name": "select", "kind": "categorical", "column": "select", "bands": ["%s", "${y}", ""]},
    {"name": "text", "kind": "presence", "column": "text", "bands": ["red", "café", "猫", "x9"], "weight": 0.5}
    | {"overrides": {("a", "café"): -1, ("b", "café"): 0.25}},
]
MIXED = ["colour", "flag", "size", "count", "price", "day", "instant", "tags", "bag", "text"]
SCENARIOS = [
    Scenario("defaults", {"features": MIXED[:-1]}),
    Scenario(
        "categorical",
        of_kind("categorical", "count", "code", "price", "at", "day", "instant", alpha=0.5, prior_alpha=2),
        "number",
    ),
    Scenario("binned", of_kind("binned", "size", "count", "at", bins=12, priors="uniform"), "verdict"),
    Scenario("poisson", {"features": ["count", "size"], "kinds": {"count": "poisson"}, "alpha": 0.5, "weight": "w"}),
    Scenario("multinomial", of_kind("multinomial", "text", "plain", "tags", ngrams=2)),
    Scenario("presence", of_kind("presence", "text", "tags", "bag", priors={"a": 0.5, "b": 0.5, "Z": 0})),
    Scenario("bernoulli", of_kind("bernoulli", "text", "plain", "bag", weight="w")),
    Scenario("complement", of_kind("complement", "text", "bag", token_pattern="[a-zé]{2,}")),
    Scenario(
        "unsmoothed",
        {
            "features": ["colour", "size", "plain", "tags", "bag"],
            "alpha": 0,
            "kinds": {"plain": "bernoulli", "tags": "complement"},
        },
    ),
    Scenario(
        "weighted",
        {"features": MIXED, "kinds": {"text": "multinomial", "count": "binned"}, "weight": "w", "var_smoothing": 0.01},
    ),
    Scenario("grouped", {"features": ["colour", "size", "tags"], "by": ["shop", "flag"], "var_smoothing": 0.01}),
    Scenario("awkward", {"features": ['odd "name"; --', "it's a.b", "select"]}, "odd label"),
    Scenario("tuned", {}, custom=TUNED),
    Scenario("folded", {}, custom=VIEWS),
    Scenario("deep", {}, custom=DEEP),
    Scenario("shaped", {}, custom=SHAPED),
]
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
CORE = {"weighted", "unsmoothed", "grouped", "awkward", "deep", "shaped"}
