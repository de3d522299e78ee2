"""Candidates for a column of tokens: each way to read it, under each way to smooth it, scored out of fold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from nbsql.errors import warn
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, fetch, numbered
from nbsql.tuning.columns import Column
from nbsql.tuning.features import Feature, Setting
from nbsql.tuning.sample import FOLDS, Sample
from nbsql.tuning.terms import levelled

MOST_FEATURES = 4
_MOST_CELLS = 6_000_000  # rows of the model table, for one column
_IN_HAND = 2048  # the rows that DuckDB works on at a time
_BYTES_PER_CHARACTER = {"1 to 2 words": 35, "character 4-grams": 110}  # measured peaks, and a little more

# Kind, alpha in units of a token's mean amount, and focus.
Estimator = tuple[str, float, bool]
_ESTIMATORS: list[Estimator] = [
    ("multinomial", 0.01, True),
    ("multinomial", 0.1, True),
    ("multinomial", 1, True),
    ("multinomial", 0.1, False),
    ("complement", 1, False),
]
_UNIT: Setting = ("amount", "unit", None)


def score(sample: Sample, column: Column, options: Mapping[str, Any]) -> tuple[dict[Feature, Array], int]:
    """Each candidate's terms, and how many of them a model of the whole source has room for."""
    scored: dict[Feature, Array] = {}
    room = MOST_FEATURES
    view, estimators = sample.catalogue.view, _estimators(column)
    for reading, settings in _affordable(sample, column, _readings(column, options)).items():
        outline = sample.catalogue.outline_of([Feature("tokens", estimators[0][0], column.name, settings)])
        tokens = _Tokens(sample, sample.duck.sql.sample_tokens(Job(sample.source, outline, ordered=True)))
        fitting = int(_MOST_CELLS / tokens.expected_cells())
        if scored and fitting < 2:  # pairs of words, above all, never stop being new
            continue
        room = max(1, min(room, fitting))
        features: dict[Feature, Estimator] = {}
        for kind, share, focus in estimators if tokens.amounts.nnz else ():
            alpha = options.get("alpha", float(f"{share * tokens.mean_amount:.2g}"))
            notes = [reading, *["complement"] * (kind == "complement"), *["focused"] * focus, f"alpha {alpha:g}"]
            own: list[Setting] = [] if "alpha" in options else [("alpha", "", alpha)]
            own += [("focus", "", 1)] if focus else []
            features[view(column.name, ", ".join(notes), kind, *settings, *own)] = kind, alpha, focus
        if features:
            scored.update(zip(features, tokens.out_of_fold(list(features.values())), strict=True))
    return scored, room


def _estimators(column: Column) -> list[Estimator]:
    kind = column.textbook.kind
    if not column.fixed:
        return _ESTIMATORS
    if kind in ("multinomial", "presence"):
        return [(kind, alpha, focus) for own, alpha, focus in _ESTIMATORS if own == "multinomial"]
    return [(kind, alpha, False) for alpha in (0.01, 0.1, 1)]


def _readings(column: Column, options: Mapping[str, Any]) -> dict[str, tuple[Setting, ...]]:
    shared: tuple[Setting, ...] = () if column.textbook.kind == "bernoulli" else (_UNIT,)
    if "token_pattern" in options:
        shared += (("token_pattern", options["token_pattern"], None),)
    if column.family != "text":
        runs: Setting = ("ngrams", "", options.get("ngrams", 1))
        counted = {"counts": (runs,)} if column.textbook.kind in ("multinomial", "complement") else {}
        return {"items": (*shared, runs), **counted}
    lengths = [int(options["ngrams"])] if "ngrams" in options else [1, 2]
    readings = {"words" if n == 1 else f"1 to {n} words": (*shared, ("ngrams", "", n)) for n in lengths}
    if "ngrams" not in options and "token_pattern" not in options:
        characters: tuple[Setting, ...] = (("reading", "characters", None), ("ngrams", "", 4), ("shortest", "", 4))
        readings["character 4-grams"] = shared + characters
    return readings


def _affordable(
    sample: Sample, column: Column, readings: dict[str, tuple[Setting, ...]]
) -> dict[str, tuple[Setting, ...]]:
    """The first reading, and the others that fit. DuckDB cannot spill the tokens of the rows that it has in hand."""
    sql = sample.duck.sql.mean_lengths(sample.source, sample.catalogue.outline, [column.name])
    characters = (sample.duck.rows(sql, sample.source.objects)[0][0] or 0) * min(sample.total, _IN_HAND)
    limit, named = sample.duck.memory()
    skipped = [reading for reading in list(readings)[1:] if characters * _BYTES_PER_CHARACTER.get(reading, 0) > limit]
    if skipped:
        warn(f'Did not try "{column.name}" as {" or ".join(skipped)}, which needs more memory than {named}')
    return {reading: readings[reading] for reading in readings if reading not in skipped}


class _Tokens:
    """The amount of each token in each row. The same word is another token in another group."""

    def __init__(self, sample: Sample, sql: str) -> None:
        row, token, amount = fetch(sample.duck, sql, sample.source.objects)
        self.sample, self.present = sample, np.bincount(row, minlength=len(sample)) > 0
        row, token, amount = row[amount > 0], token[amount > 0], amount[amount > 0]
        distinct, token = numbered(token)
        if sample.groups > 1:
            distinct, token = numbered(token.astype("i8") * sample.groups + sample.group[row])
        self.amounts = sparse.csr_matrix((amount, (row, token)), shape=(len(sample), len(distinct)))
        self.mean_amount = float((amount * sample.weight[row]).mean()) if len(row) else 0

    def expected_cells(self) -> float:
        """The pairs of token and class in the whole source, by Heaps' law: they grow as a power of the rows."""
        sample, seen = self.sample, self.amounts.tocoo()
        cells = seen.col.astype("i8") * len(sample.classes) + sample.k[seen.row]
        most, every = (len(numbered(part)[0]) + 1 for part in (cells[sample.fold[seen.row] > 0], cells))
        power = np.log(every / most) / np.log(FOLDS / (FOLDS - 1))
        return float(every * (sample.total / len(sample)) ** min(power, 1))

    def out_of_fold(self, estimators: list[Estimator]) -> Array:
        sample, sql = self.sample, self.sample.duck.sql.token_terms(estimators)
        terms = np.zeros((len(estimators), len(sample.classes), len(sample)), "f4")
        for fold in range(FOLDS):
            held, counted = np.flatnonzero(sample.fold == fold), np.flatnonzero(sample.fold != fold)
            amounts, seen = self.amounts[held], self.amounts[counted].tocoo()
            rows = counted[seen.row]
            feature, *answer = fetch(
                sample.duck,
                sql,
                nbsql_seen={"group_key": sample.group[rows], "token": seen.col.astype("i4"), "k": sample.k[rows]}
                | {"amount": seen.data * sample.weight[rows]},
                nbsql_documents={"group_key": sample.group[counted], "k": sample.k[counted]}
                | {"weight": (sample.weight * self.present)[counted]},
                nbsql_wanted={"token": numbered(amounts.indices)[0]},
            )
            for i in range(len(estimators)):
                terms[i][:, held] = self._sums(held, amounts, *(column[feature == i] for column in answer)).T
        return levelled(terms)

    def _sums(
        self, rows: Array, amounts: Any, group: Array, token: Array, k: Array, term: Array, factor: Array
    ) -> Array:
        """Adds up the looked-up terms of each row's tokens."""
        sample, known = self.sample, token >= 0
        floors = np.zeros((2, sample.groups, len(sample.classes)))
        floors[-1 - token[~known], group[~known], k[~known]] = term[~known]
        per_token, per_document = floors[:, sample.group[rows]]
        factors = np.zeros(amounts.shape[1])
        factors[token[known]] = factor[known]
        shape = amounts.shape[1], len(sample.classes)
        lifts = sparse.csr_matrix(
            ((factor * (term - floors[0, group, k]))[known], (token[known], k[known])), shape=shape
        )
        sums: Array = (amounts @ lifts).toarray() + (amounts @ factors)[:, None] * per_token
        sums += self.present[rows, None] * per_document
        return sums
