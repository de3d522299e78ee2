"""Candidates for a column of tokens: each way to read it, under each way to smooth it, scored out of fold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nbsql.engines import Table
from nbsql.errors import warn
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, as_arrow, fetch, numbered
from nbsql.tuning.features import Feature
from nbsql.tuning.relations import Relations
from nbsql.tuning.sample import FOLDS, Sample
from nbsql.tuning.terms import levelled

Estimator = tuple[str, float, bool]  # kind, alpha and focus


class Way(NamedTuple):
    """The candidates that read a column alike."""

    features: list[Feature]
    room: int  # how many such features a model of the whole source can hold
    size: float  # the rows that each has in that model


def score(sample: Sample, column: str, ways: Relations) -> tuple[dict[Feature, Array], list[Way]]:
    """Each candidate's terms, and the ways that they belong to."""
    sql, catalogue = sample.duck.sql, sample.catalogue
    scored, tried = dict[Feature, Array](), list[Way]()
    for name, way in _affordable(sample, column, ways).items():
        tokens = _Tokens(sample, sql.sample_tokens(Job(sample.source, catalogue.outline_of([way]), ordered=True)))
        held = f"WITH nbsql_held AS (SELECT {sql.literal(name)} AS way, * FROM nbsql_amounts)"
        views = ways.having(nbsql_amounts=tokens.table()).rows(f"{held} FROM ({sql.text_views()}) ORDER BY 1")
        features = {catalogue.offered(*view[:4]): (view[2], *view[5:7]) for view in views}
        if features:
            tried.append(Way(list(features), *views[0][7:9]))
            scored.update(zip(features, tokens.out_of_fold(list(features.values())), strict=True))
    return scored, tried


def _affordable(sample: Sample, column: str, ways: Relations) -> dict[str, Feature]:
    sql, (limit, named) = sample.duck.sql, sample.duck.memory()
    found = ways.rows(f"""SELECT feature, column_name, kind, settings, note, memory > {limit} FROM nbsql_ways
        WHERE column_name = {sql.literal(column)} ORDER BY place""")
    if skipped := [note for *_, note, too_much in found if too_much]:
        warn(f'Did not try "{column}" as {" or ".join(skipped)}, which needs more memory than {named}')
    return {way[0]: sample.catalogue.offered(*way) for *way, _, too_much in found if not too_much}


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

    def table(self) -> Table:
        seen = self.amounts.tocoo()
        return Table(as_arrow({"row": seen.row, "token": seen.col, "amount": seen.data}))

    def out_of_fold(self, estimators: Sequence[Estimator]) -> Array:
        kinds, alphas, focused = (np.repeat(own, self.sample.groups) for own in zip(*estimators, strict=True))
        features, groups = np.divmod(np.arange(len(kinds), dtype="i4"), self.sample.groups)
        each = {"feature": features, "group_key": groups, "kind": kinds.astype(object), "alpha": alphas}
        each["focus"] = focused.astype("i4")
        sample, sql = self.sample, self.sample.duck.sql.token_terms(kinds.tolist())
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
                nbsql_estimators=each,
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
