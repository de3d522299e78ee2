"""Weighs and judges again with the counts of the whole source, when the search saw only a small part of it.

A column of many values says little in a sample and much in millions of rows, so the sample's weights would sell it
short. One pass counts every contender, and some folds of the sample are subtracted to serve as unseen rows. Where rows
are dated, the pass stops at the latest fold instead.
"""

from dataclasses import replace

import numpy as np

from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts
from nbsql.tuning import models
from nbsql.tuning.arrays import Array, fetch
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.fitting import Fit
from nbsql.tuning.judging import Outcome, best, judge, judge_textbook
from nbsql.tuning.sample import Sample
from nbsql.tuning.search import weigh

_FOLDS = (0, 1, 2)  # the first judges, as it did in the search; the rest of the sample keeps rare classes counted


def again(
    planned: Counting, sample: Sample, candidates: Candidates, outcome: Outcome, textbook: Choice
) -> tuple[Outcome, Counts | None]:
    """The new outcome, and the counts if they are of every row."""
    [(worthwhile, clock, start)] = sample.relations.rows(macros().recounting_plan())
    # The sample cannot be subtracted from the counts of another draw.
    if not worthwhile or planned.engine.sql.differs(
        planned.source, planned.outline, planned.engine.asking(planned.source)
    ):
        return outcome, None
    found = [feature for feature, weight in (outcome.choice or textbook).weights.items() if weight]
    found += [feature for feature in candidates.singles if feature.kind == "categorical"]
    contenders = sample.catalogue.completed(Choice({**textbook.weights, **dict.fromkeys(found, 1)}))
    source, folds, held = planned.source, _FOLDS[: 1 if clock else None], sample.fold == 0
    if clock:
        source = replace(source, sql=planned.engine.sql.rows_before(source, clock, start), row_id=None)
        held = fetch(sample.duck, *sample.relations.query(macros().latest_tenth()))[0] > 0
    counts = replace(planned, source=source, outline=sample.catalogue.outline_of(contenders)).counts()
    prior, terms = models.subtracted(sample, counts, contenders, folds, counted=not clock)
    rows = np.flatnonzero(np.isin(sample.fold, folds))
    for feature in terms.keys() & candidates.exposure:
        terms[feature] *= candidates.exposure[feature][rows]
    pool = {feature: terms[feature] for feature, weight in contenders.weights.items() if weight}
    return _reweighed(
        sample, rows, held[rows], prior, pool, textbook, len(candidates.singles)
    ), None if clock else counts


def _reweighed(
    sample: Sample, rows: Array, held: Array, prior: Array, pool: dict[Feature, Array], textbook: Choice, views: int
) -> Outcome:
    prior -= np.log(sample.stands_for)[:, None]
    total = sum((pool[feature] for feature, weight in textbook.weights.items() if weight), np.zeros_like(prior))
    standing = judge_textbook(sample, rows[held], textbook, prior[:, held], total[:, held])

    fit = Fit(prior, sample.k[rows], sample.weight[rows] * ~held, views)
    weigh(fit, dict(pool))
    after = judge(sample, rows[held], fit.scores()[:, held])
    if best([after], standing) is None:
        return standing
    fit = Fit(prior, sample.k[rows], sample.weight[rows], views)
    weigh(fit, pool)
    return Outcome(fit.choice(sample.classes), standing.before, after)
