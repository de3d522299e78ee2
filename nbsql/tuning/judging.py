"""Scores on rows that a model has not seen, and the rule that chooses between models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from nbsql.engines import Table
from nbsql.render import macros
from nbsql.tuning.arrays import Array, as_arrow
from nbsql.tuning.features import Choice
from nbsql.tuning.fitting import softmax
from nbsql.tuning.sample import Sample

_WORST_LOSS = -np.log(np.finfo(float).eps)  # as in Model.evaluate
_CLEARLY: float = macros().clearly()


@dataclass(frozen=True)
class Verdict:
    rows: Array
    right: Array
    losses: Array
    shares: Array  # of the rows' total weight

    @property
    def accuracy(self) -> float:
        return float(self.shares @ self.right)

    @property
    def log_loss(self) -> float:
        return float(self.shares @ self.losses)

    @property
    def tempered(self) -> float:
        """The log loss by which rounds are compared: see nbsql.harshest_loss."""
        return float(self.shares @ np.minimum(self.losses, macros().harshest_loss()))

    def among(self, kept: Array) -> "Verdict":
        return Verdict(
            self.rows[kept], self.right[kept], self.losses[kept], self.shares[kept] / self.shares[kept].sum()
        )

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
    return Verdict(rows, scores.argmax(0) == k, np.minimum(softmax(scores, k)[1], _WORST_LOSS), shares)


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
    return min(better, key=lambda i: round(verdicts[i].tempered, 5), default=None)


def reported(sample: Sample, outcome: Outcome) -> tuple[Outcome, list[tuple[Any, ...]]]:
    """The outcome on the rows that speak for the model (see nbsql.reported), and the settings that record it."""
    sql, after = macros(), outcome.after
    judged = {
        "fold": sample.fold[after.rows],
        "share": after.shares,
        "hit": after.right.astype("i4"),
        "loss": after.losses,
    }
    relations = sample.relations.having(nbsql_judged=Table(as_arrow(judged)))
    relations = relations.keeping("nbsql_verdict", sql.reported("nbsql_judged"))
    kept = (judged["fold"] == 0) | (not relations.rows("SELECT latest FROM nbsql_verdict")[0][0])
    narrowed = Outcome(outcome.choice, outcome.before.among(kept), after.among(kept))
    return narrowed, relations.rows(sql.validation_rows("nbsql_verdict"))
