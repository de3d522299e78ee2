"""The search: weigh the views of columns, add interactions and grids in rounds, and let unseen rows pick one."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from nbsql.render import macros
from nbsql.tuning import models, terms, texts
from nbsql.tuning.arrays import Array
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.fitting import Fit
from nbsql.tuning.grids import Grower
from nbsql.tuning.interactions import Shortlist
from nbsql.tuning.judging import Outcome, Verdict, best, judge, judge_textbook
from nbsql.tuning.projections import Projector
from nbsql.tuning.sample import FOLDS, MOST_TERMS, Sample

SMALL = 2500  # up to this many rows, every fold takes a turn as the judge
SMALL_ROUNDS, LARGE_ROUNDS = (3.0, 2.0, 1.5), (2.0, 2.0, 2.0)  # the promise that an interaction needs in each round
SHORTLISTED, ADDED = 60, 20
GRID_ROUNDS, GRIDS = 7, 4  # and the grids that each of those rounds tries
_WORTH_A_JOIN = 1.5  # the summed log loss that an interaction or a grid must save
_WORTH_A_ROW = 1e-8  # the share of the log loss that a way to read a text must save, for each row that it adds
_AT_ONCE = 300  # features in a fit, whose cost goes as their square


class Search:
    """Runs the same steps on several parts of the sample side by side, so that they share each query."""

    def __init__(
        self, sample: Sample, candidates: Candidates, with_prior: bool, seed: int, say: Callable[[str], None]
    ) -> None:
        self.sample, self.candidates, self.with_prior, self.say = sample, candidates, with_prior, say
        self.seed, self.projector = seed, Projector(sample, candidates)
        self.texts: dict[Feature, Array] = {}
        size = (len(candidates.singles) + 3 * ADDED) * len(sample.classes) * len(sample)
        self.small = len(sample) <= SMALL and FOLDS * size <= MOST_TERMS
        self.folds = np.unique(sample.fold).tolist() if self.small else [0]
        self.everything = np.ones(len(sample), bool)
        self.held = np.flatnonzero(np.isin(sample.fold, self.folds))
        self.parts = [sample.fold != fold for fold in self.folds] + [self.everything] * self.small
        self.verdicts: list[Verdict] = []
        self.choices: list[Choice] = []
        self.scores: list[Array] = []  # of the held rows, in each round

    def read(self, column: str) -> None:
        """Keeps the few features of a token column that work best together."""
        scored, ways = texts.score(self.sample, column, self.candidates.texts[column])
        (fit,) = self._fits([self.everything])
        fit.add(list(scored), list(scored.values()))
        fit.solve()
        fit.shrink(min((way.room for way in ways), default=0), fit.features)
        for way in sorted(ways, key=lambda way: -way.size)[:-1]:
            rest = copy(fit)
            rest.keep(np.array([feature not in way.features for feature in fit.features], bool))
            rest.solve()
            if rest.weights.any() and rest.log_loss() < fit.log_loss() * (1 + _WORTH_A_ROW * way.size):
                fit = rest
        # Text that says nothing alone is left out, rather than tried again beside the other columns.
        self.texts |= {feature: scored[feature].copy() for feature in fit.choice(self.sample.classes).weights}

    def run(self, textbook: Choice) -> Outcome:
        self.say("Validating the textbook model")
        totals = models.out_of_fold(self.sample, textbook, self.folds)
        standing = judge_textbook(self.sample, self.held, textbook, *totals)

        self.say("Weighing features")
        fits = self._with_interactions(self._weighed(self.parts, [*self.candidates.singles, *self.texts], True))
        if len(self.candidates.asked) > 1:
            self._add_grids(fits)
        del fits

        if self.small:
            self._blend()
        winner = best(self.verdicts, standing)
        if winner is None:
            return standing
        choice = self.choices[winner]
        if not self.small:
            self.say("Weighing the chosen features")
            chosen = [feature for feature in choice.weights if not feature.parts]
            (fit,) = self._weighed([self.everything], chosen, len(chosen) < len(choice.weights))
            fit.shrink(len(fit.features), [feature for feature in fit.features if feature.members], _WORTH_A_JOIN)
            choice = fit.choice(self.sample.classes)
        return Outcome(self.projector.merged(choice), standing.before, self.verdicts[winner])

    def _with_interactions(self, fits: list[Fit]) -> list[Fit]:
        """The fits as they were in the best round."""
        self._record(fits)
        leading, shortlists = (
            list(map(copy, fits)),
            [Shortlist(self.candidates, fit, self.sample.group) for fit in fits],
        )
        for number, needed in enumerate(SMALL_ROUNDS if self.small else LARGE_ROUNDS, 1):
            self.say(f"Trying interactions, round {number}")
            self._extend(fits, shortlists, needed)
            if self._record(fits):
                leading = list(map(copy, fits))
            elif number > 1 and self._stalled():
                break
        return leading

    def _add_grids(self, fits: list[Fit]) -> None:
        grower = Grower(self.sample, self.candidates, self.seed)
        for done in range(GRID_ROUNDS):
            if self.verdicts[-1].log_loss < 2e-3 or done > 1 and self._stalled():
                return
            self.say(f"Growing grids, round {done + 1}")
            numbers = range(done * GRIDS + 1, (done + 1) * GRIDS, 2)
            wanted = [(i, grid) for i, fit in enumerate(fits) for n in numbers for grid in grower.pair(fit, n)]
            found = dict(terms.score(self.sample, self.candidates, [(grid, self.parts[i]) for i, grid in wanted]))
            for i, fit in enumerate(fits):
                fit.keep(fit.weights > 0)
                weigh(fit, {grid: found.pop(j) for j, (part, grid) in enumerate(wanted) if part == i})
            self._record(fits)

    def _record(self, fits: Sequence[Fit]) -> bool:
        """Judges a round, and says whether it is the best so far."""
        scores = np.empty_like(fits[0].prior)
        for fold, fit in zip(self.folds, fits, strict=False):
            scores[:, self.sample.fold == fold] = fit.scores()[:, self.sample.fold == fold]
        self.scores.append(scores[:, self.held])
        self.verdicts.append(judge(self.sample, self.held, self.scores[-1]))
        self.choices.append(fits[-1].choice(self.sample.classes))
        return all(self.verdicts[-1].tempered < earlier.tempered for earlier in self.verdicts[:-1])

    def _blend(self) -> None:
        """A few rows cannot tell which of two close rounds is better, so their weights are averaged."""
        losses = np.array([verdict.tempered for verdict in self.verdicts]) + 1e-6
        shares = np.exp(5 * (1 - losses / losses.min()))
        shares[shares < 0.05] = 0
        shares /= shares.sum()
        self.verdicts = [judge(self.sample, self.held, np.tensordot(shares, np.array(self.scores), 1))]
        self.choices = [Choice.blended(self.choices, shares.tolist())]

    def _stalled(self) -> bool:
        """Whether the last two rounds gained next to nothing."""
        losses = [verdict.tempered for verdict in self.verdicts]
        return min(losses[-2:]) > 0.998 * min(losses[:-2])

    def _fits(self, parts: Sequence[Array]) -> list[Fit]:
        sample = self.sample
        priors = terms.priors(sample, parts)
        if not self.with_prior:  # the model will not add the prior, which would have made up for the way we drew
            flat = -np.log(sample.stands_for, dtype="f4")[:, None]
            priors = [np.where(prior > terms.ABSENT / 2, flat, prior) for prior in priors]
        return [
            Fit(prior, sample.k, sample.weight * part, len(self.candidates.singles))
            for prior, part in zip(priors, parts, strict=True)
        ]

    def _weighed(self, parts: Sequence[Array], features: Sequence[Feature], projected: bool) -> list[Fit]:
        counted = [feature for feature in features if feature not in self.texts]
        pools = [{feature: self.texts[feature] for feature in features if feature in self.texts} for _ in parts]
        requests = [(feature, part) for part in parts for feature in counted]
        for i, scored in terms.score(self.sample, self.candidates, requests):
            pools[i // len(counted)][requests[i][0]] = scored
        fits = self._fits(parts)
        for fit, part in zip(fits, parts, strict=True):
            weigh(fit, self.projector.scored(part) if projected else {})
        if self.small and fits[0].features:
            self._record(fits)  # on a few rows of many numbers, any more weights would fit the noise
        for fit in fits:
            weigh(fit, pools.pop(0))
        return fits

    def _extend(self, fits: list[Fit], shortlists: list[Shortlist], needed: float) -> None:
        make, smoothing = self.sample.catalogue.interaction, self.candidates.smoothing
        wanted = [(i, make(members, *smoothing)) for i, s in enumerate(shortlists) for members in s.next(SHORTLISTED)]
        found: list[list[tuple[float, Feature, Array]]] = [[] for _ in fits]
        for position, scored in terms.score(self.sample, self.candidates, [(f, self.parts[i]) for i, f in wanted]):
            i, feature = wanted[position]
            if (promise := fits[i].promise(scored)) > needed:
                found[i] = sorted([*found[i], (promise, feature, scored)], key=lambda entry: -entry[0])[:ADDED]
        for fit, new in zip(fits, found, strict=True):
            if new:
                fit.keep((fit.weights > 0) | np.array([not feature.members for feature in fit.features], bool))
                fit.add([feature for _, feature, _ in new], [scored for _, _, scored in new])
                fit.solve()
                _keep_wide(fit)


def weigh(fit: Fit, pool: dict[Feature, Array]) -> None:
    """Fits all of the pool, or if it is too large, its most promising features a batch at a time. Empties the pool."""
    for _ in range(3):
        features = list(pool)
        if len(fit.features) + len(features) > _AT_ONCE:
            fit.keep(fit.weights > 0)
            features = sorted(features, key=lambda feature: -fit.promise(pool[feature]))[: _AT_ONCE // 2]
        fit.add(features, [pool.pop(feature) for feature in features])
        fit.solve()
        if not pool:
            break
    pool.clear()
    _keep_wide(fit)


def _keep_wide(fit: Fit) -> None:
    """Stays within the limits of the wide plan, unless the classes are so many that too little would be left."""
    limits = macros().wide_limits()
    fit.shrink(limits["joins"], [feature for feature in fit.features if feature.reads != "number"])
    most = limits["terms"] // len(fit.prior) - 1
    if most >= 50:
        fit.shrink(most, fit.features)
