"""Scores on rows that a model has not seen, and the rule that chooses between models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from nbsql.render import macros
from nbsql.tuning.arrays import Array
from nbsql.tuning.features import Choice
from nbsql.tuning.fitting import softmax
from nbsql.tuning.sample import Sample

_WORST_LOSS = -np.log(np.finfo(float).eps)  # as in Model.evaluate
_CLEARLY: float = macros().clearly()


@dataclass(frozen=True)
class Verdict:
    right: Array
    shares: Array  # of the rows' total weight
    log_loss: float

    @property
    def accuracy(self) -> float:
        return float(self.shares @ self.right)

    def beats(self, other: "Verdict") -> bool:
        """A lower log loss, without a clearly lower accuracy."""
        error = np.linalg.norm(self.shares * (self.right != other.right))
        return bool(self.log_loss < other.log_loss and self.accuracy >= other.accuracy - _CLEARLY * error - 1e-12)


@dataclass(frozen=True)
class Outcome:
    """`choice` is None where the textbook model stood."""

    choice: Choice | None
    before: Verdict
    after: Verdict


def judge(sample: Sample, rows: Array, scores: Array) -> Verdict:
    """`scores` are those of `rows`, under the sample's priors. Rare classes are put back in their true proportion."""
    k, scores = sample.k[rows], scores + np.log(sample.stands_for)[:, None]
    shares = sample.weight[rows] * sample.stands_for[k]
    shares /= shares.sum()
    return Verdict(scores.argmax(0) == k, shares, float(shares @ np.minimum(softmax(scores, k)[1], _WORST_LOSS)))


def judge_textbook(sample: Sample, rows: Array, textbook: Choice, prior: Array, total: Array) -> Outcome:
    """The textbook model, whose terms add up to `total`, or the same with one weight on them all if that is better.

    That cures its overconfidence even where there are too many weak features to weigh one by one.
    """
    before = judge(sample, rows, prior + total)
    found = minimize_scalar(lambda x: judge(sample, rows, prior + np.exp(x) * total).log_loss, bounds=(-10, 0))
    weight = float(f"{np.exp(found.x):.2g}")
    after = judge(sample, rows, prior + weight * total)
    # The weight was fitted to the rows that judge it, so it must gain more than chance would give it.
    if not after.beats(before) or (before.log_loss - after.log_loss) * len(rows) < 2:
        return Outcome(None, before, before)
    return Outcome(Choice({feature: own * weight for feature, own in textbook.weights.items()}), before, after)


def best(verdicts: Sequence[Verdict], standing: Outcome) -> int | None:
    """The position of the best verdict that beats the textbook's and the standing one. Of near equals, the first."""
    better = [i for i, v in enumerate(verdicts) if v.beats(standing.before) and v.log_loss < standing.after.log_loss]
    return min(better, key=lambda i: round(verdicts[i].log_loss, 5), default=None)
