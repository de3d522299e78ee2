"""Weighs and judges again with the counts of the whole source, when the search saw only a small part of it.

A column of many values says little in a sample and much in millions of rows, so the sample's weights would sell it
short. One pass counts every contender, and some folds of the sample are subtracted to serve as unseen rows.
"""

import numpy as np

from nbsql.steps.counts import Counts
from nbsql.tuning import models
from nbsql.tuning.features import Choice
from nbsql.tuning.fitting import Fit
from nbsql.tuning.judging import Outcome, best, judge, judge_textbook
from nbsql.tuning.sample import Sample
from nbsql.tuning.search import weigh

_FOLDS = (0, 1, 2)  # the first judges, as it did in the search; the rest of the sample keeps rare classes counted


def reweigh(sample: Sample, whole: Counts, contenders: Choice, textbook: Choice) -> Outcome:
    prior, terms = models.subtracted(sample, whole, contenders, _FOLDS)
    prior -= np.log(sample.stands_for)[:, None]
    pool = {feature: terms[feature] for feature, weight in contenders.weights.items() if weight}
    del terms
    rows = np.flatnonzero(np.isin(sample.fold, _FOLDS))
    held = sample.fold[rows] == _FOLDS[0]
    total = sum((pool[feature] for feature, weight in textbook.weights.items() if weight), np.zeros_like(prior))
    standing = judge_textbook(sample, rows[held], textbook, prior[:, held], total[:, held])

    fit = Fit(prior, sample.k[rows], sample.weight[rows] * ~held)
    weigh(fit, dict(pool))
    after = judge(sample, rows[held], fit.scores()[:, held])
    if best([after], standing) is None:
        return standing
    fit = Fit(prior, sample.k[rows], sample.weight[rows])
    weigh(fit, pool)
    return Outcome(fit.choice(sample.classes), standing.before, after)
