"""Scores rows of the sample with real models, through the same SQL that predicts."""

from collections.abc import Sequence

import numpy as np

from nbsql import validation
from nbsql.counting import Counting
from nbsql.counts import Counts
from nbsql.engines import Source
from nbsql.tuning.arrays import Array, fetch
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.sample import Sample
from nbsql.tuning.terms import ABSENT, levelled


def out_of_fold(sample: Sample, choice: Choice, folds: Sequence[int]) -> Array:
    """The scores of the rows in these folds, each by the model of every other fold."""
    sql, spec = sample.duck.sql, sample.catalogue.spec_of(choice)
    fold = {"sql": "nbsql_source.nbsql__fold", "type": "integer", "wanted": "number"}
    if len(folds) == 1:
        others = sample.in_folds([other for other in np.unique(sample.fold) if other not in folds])
        counts, group = Counts(Counting(sample.duck, others, spec).run(), sample.duck), None
    else:
        counts = validation.held_out(Counting(sample.duck, sample.source, spec), fold)
        group = sql.fold_group(sql.key(fold), sql.group_key(sample.described, spec))
    places = {feature.name: 1 for feature in choice.weights}
    scores: Array = _terms(sample, counts, sample.in_folds(folds), places, group).sum(0)
    return scores[:, np.isin(sample.fold, folds)]


def feature_terms(sample: Sample, counts: Counts, features: Sequence[Feature], folds: Sequence[int]) -> Array:
    """The prior and then each feature's terms, for the rows in these folds."""
    places = {feature.name: i for i, feature in enumerate(features, 1)}
    terms = np.zeros((len(features) + 1, len(sample.classes), len(sample)), "f4")
    for fold in folds:  # one at a time, since the query holds several times as much as its answer
        rows = sample.fold == fold
        terms[:, :, rows] = _terms(sample, counts, sample.in_folds([fold]), places, None)[:, :, rows]
    return terms.compress(np.isin(sample.fold, folds), 2)


def _terms(sample: Sample, counts: Counts, source: Source, places: dict[str, int], group: str | None) -> Array:
    duck, objects, selects = sample.duck, dict(source.objects), {}
    for name, table in counts.scoring(compiled=False).items():
        selects[name], named = duck.supply(name, table)
        objects.update(named)
    places = {"": 0} | places
    job = {"source": duck.describe(source), "spec": counts.spec, "tables": duck.sql.ctes(selects), "group": group}
    place, row, k, term = fetch(
        duck,
        duck.sql.feature_terms(job),
        objects,
        nbsql_places={"feature": np.array(list(places), object), "place": np.array(list(places.values()), "i4")},
        nbsql_columns={"class_key": np.array(sample.classes, object)}
        | {"column_k": np.arange(len(sample.classes), dtype="i4")},
    )
    terms = np.zeros((max(1, *places.values()) + 1, len(sample.classes), len(sample)), "f4")
    terms[0] = ABSENT
    terms[place, k, row] = term
    # A class that the row's group lacks has no terms, and must not look like the best.
    terms[1:] += np.where(terms[0] == ABSENT, terms[1:].min(1, keepdims=True), 0)
    return levelled(terms)
