"""Scores rows of the sample with real models, through the same SQL that predicts.

Terms add up, so features are scored a batch at a time, which bounds the width and the size of each query.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nbsql.engines import Source
from nbsql.render import Outline
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts
from nbsql.steps.folds import FOLD, held_out
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, batches, fetch
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.sample import FOLDS, Sample
from nbsql.tuning.terms import ABSENT, levelled

_TERMS_PER_QUERY = 5_000_000


def out_of_fold(sample: Sample, choice: Choice, folds: Sequence[int]) -> tuple[Array, Array]:
    """The prior and the summed terms of the rows in these folds, each by the model of every other fold."""
    duck, sums = sample.duck, list[Array]()
    for batch, outline in _batches(sample, choice, folds):
        if len(folds) == 1:
            others = sample.rows(outline, [fold for fold in range(FOLDS) if fold not in folds])
            counts, group = Counting(duck, others, outline).counts(), None
        else:
            counts, group = held_out(Counting(duck, sample.rows(outline), outline), FOLD)
        prior, total = _terms(sample, counts, sample.rows(outline, folds), folds, dict.fromkeys(batch, 1), group)
        sums = [sums[0], sums[1] + total] if sums else [prior, total]
    return sums[0], sums[1]


def subtracted(
    sample: Sample, whole: Counts, choice: Choice, folds: Sequence[int], counted: bool
) -> tuple[Array, dict[Feature, Array]]:
    """The prior and each feature's terms for the rows in these folds, by `whole`, less them if they were `counted`."""
    duck, priors, terms = sample.duck, list[Array](), dict[Feature, Array]()
    # The priors keep these rows, among which rare classes have more than their share.
    forget = duck.sql.forget_query("nbsql_kept", "(SELECT * FROM nbsql_held WHERE part <> 'class')", strict=False)
    for batch, outline in _batches(sample, choice, folds):
        rows, kept = sample.rows(outline, folds), whole.derive(duck.sql.resettled("nbsql_model", outline.settings))
        rest = (
            whole.derive(forget, nbsql_kept=kept, nbsql_held=Counting(duck, rows, outline).run()) if counted else kept
        )
        places = {feature: i for i, feature in enumerate(batch, 1)}
        prior, *scored = _terms(sample, Counts(rest, duck, outline), rows, folds, places, None)
        priors = priors or [prior.copy()]
        terms.update(zip(batch, scored, strict=True))
    return priors[0], terms


def _batches(sample: Sample, choice: Choice, folds: Sequence[int]) -> Iterator[tuple[Sequence[Feature], Outline]]:
    """Complements go last, so that the first batch has a prior if the model does."""
    features = sorted(choice.weights, key=lambda feature: feature.kind == "complement")
    size = _TERMS_PER_QUERY / (len(sample.classes) * len(sample) * len(folds) / FOLDS)
    for batch in batches(features, min(size, 100)):
        yield batch, sample.catalogue.outline_of(Choice({feature: choice.weights[feature] for feature in batch}))


def _terms(
    sample: Sample, counts: Counts, source: Source, folds: Sequence[int], places: dict[Feature, int], group: str | None
) -> Array:
    """The prior, and then the sum of the features in each place."""
    duck, width = sample.duck, max(places.values()) + 1
    plan = duck.sql.long_tables(duck.sql.block_shape(counts.outline))
    job = Job(source, counts.outline, group=group).using(
        duck, counts.relations("nbsql_labels", plan=plan, folded=False)
    )
    named = {"": 0} | {part.name: place for f, place in places.items() for part in f.parts or (f,)}
    classes = len(sample.classes)
    place, row, k, term = fetch(
        duck,
        duck.sql.feature_terms(job, width),
        job.objects,
        nbsql_places={"lookup": np.array(list(named), object), "place": np.array(list(named.values()), "i4")},
        nbsql_columns={"class_key": np.array(sample.classes, object), "column_k": np.arange(classes, dtype="i4")},
    )
    positions = np.cumsum(np.isin(sample.fold, folds)) - 1
    terms = np.zeros((width, classes, positions[-1] + 1), "f4")
    terms[0] = ABSENT
    terms[place, k, positions[row]] = term
    # A class that the row's group lacks has no terms, and must not look like the best.
    terms[1:] += np.where(terms[0] == ABSENT, terms[1:].min(1, keepdims=True), 0)
    return levelled(terms)
