"""Weighs and judges again with the counts of the whole source, when the search saw only a small part of it.

A column of many values says little in a sample and much in millions of rows, so the sample's weights would sell it
short. One pass counts every contender, and some folds of the sample are subtracted to serve as unseen rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbsql.counting import Counting
from nbsql.counts import Counts
from nbsql.render import macros
from nbsql.tuning import models
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.fitting import Fit
from nbsql.tuning.judging import Outcome, judge
from nbsql.tuning.sample import Sample
from nbsql.tuning.search import weigh

_FOLDS = (0, 1, 2)  # the first judges, as it did in the search; the rest of the sample keeps rare classes counted


def count(planned: Counting, sample: Sample, contenders: Choice) -> Counts:
    return Counts(replace(planned, spec=sample.catalogue.spec_of(contenders)).run(), sample.duck)


def reweigh(sample: Sample, counts: Counts, features: Sequence[Feature], textbook: Choice) -> Outcome:
    gone = Counting(sample.duck, sample.in_folds(_FOLDS), counts.spec).run()
    # The priors keep these rows, among which rare classes have more than their share.
    rest = macros().forget_query("nbsql_model", "(SELECT * FROM nbsql_held WHERE part <> 'class')")
    scored = models.feature_terms(sample, Counts(counts.derive(rest, nbsql_held=gone), sample.duck), features, _FOLDS)
    prior, pool = (
        scored[0] - np.log(sample.stands_for, dtype="f4")[:, None],
        dict(zip(features, scored[1:], strict=True)),
    )
    rows = np.flatnonzero(np.isin(sample.fold, _FOLDS))
    held = sample.fold[rows] == _FOLDS[0]
    plain = sum((pool[feature] for feature, weight in textbook.weights.items() if weight), prior)
    before = judge(sample, rows[held], plain[:, held])

    trial = Fit(prior, sample.k[rows], sample.weight[rows] * ~held)
    weigh(trial, dict(pool))
    after = judge(sample, rows[held], trial.scores()[:, held])
    if not after.beats(before):
        return Outcome(None, before, before)
    del trial
    final = Fit(prior, sample.k[rows], sample.weight[rows])
    weigh(final, pool)
    return Outcome(final.choice(sample.classes), before, after)
