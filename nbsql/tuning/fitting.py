"""Fits a weight to each feature and a bias to each class. Terms are arrays of [feature, class, row]."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from nbsql.render import macros
from nbsql.tuning.arrays import Array
from nbsql.tuning.features import Choice, Feature

_TOLERANCE = 5e-3


def softmax(scores: Array, k: Array) -> tuple[Array, Array]:
    """Probabilities, and each row's log loss."""
    scores = scores - scores.max(0)
    odds = np.exp(np.maximum(scores, -40))  # the floor keeps away denormal numbers, which are very slow
    total = odds.sum(0)
    return odds / total, np.log(total) - scores[k, np.arange(len(k))]


class Fit:
    """Minimises the penalised log loss of the rows whose `weight` is above zero.

    Weights stay at zero or above: leaving a row out makes a useless feature point away from the row's class, and a
    negative weight would profit from that.
    """

    def __init__(self, prior: Array, k: Array, weight: Array, views: int) -> None:
        """The more `views` of columns there are to choose from, the smaller each weight should be."""
        self.prior, self.k, self._ridge = prior, k, max(1.0, views / macros().views_per_ridge())
        weight = weight * (prior[k, np.arange(len(k))] > -1e5)  # no weight can help a class that the model lacks
        self.row_weight = (weight / weight[weight > 0].mean() if weight.any() else weight).astype("f4")
        self.features: list[Feature] = []
        self.terms: Array = np.zeros((0, *prior.shape), "f4")
        self.weights: Array = np.zeros(0)
        self.biases: Array = np.zeros(len(prior))
        self.probabilities = softmax(prior, k)[0]
        self._curvature: Array = np.zeros((0, 0))
        # With only a few rows to a class, a free bias would learn which classes the sample happened to draw.
        self._bias_penalty = 0.1 + 20 * (len(prior) / max(int(np.count_nonzero(weight)), 1)) ** 2

    def scores(self) -> Array:
        return self._scores(self.weights, self.biases)

    def log_loss(self) -> float:
        return float((softmax(self.scores(), self.k)[1] * self.row_weight).sum(dtype=float))

    def choice(self, classes: Sequence[str]) -> Choice:
        weights = dict(zip(self.features, self.weights, strict=True))
        return Choice.rounded(weights, dict(zip(classes, self.biases, strict=True)))

    def add(self, features: Sequence[Feature], terms: Sequence[Array]) -> None:
        if features:
            self.features = [*self.features, *features]
            self.terms = np.stack([*self.terms, *terms])
            self.weights = np.concatenate([self.weights, np.zeros(len(features))])

    def keep(self, kept: Array) -> None:
        if not kept.all():
            self.features = [feature for feature, keep in zip(self.features, kept, strict=True) if keep]
            self.terms, self.weights = self.terms[kept], self.weights[kept]

    def promise(self, terms: Array) -> float:
        """A score test: how many standard errors the loss would fall along a new feature."""
        centred = terms - np.einsum("kn,kn->n", terms, self.probabilities)
        slope = (centred[self.k, np.arange(len(self.k))] * self.row_weight).sum(dtype=float)
        curvature = (np.einsum("kn,kn,kn->n", centred, centred, self.probabilities) * self.row_weight).sum(dtype=float)
        return round(float((slope - 1) / np.sqrt(curvature + 1)), 3)

    def shrink(self, most: int, among: Sequence[Feature], least_gain: float = 0) -> None:
        """Drops the features that would be missed least, until at most `most` of `among` have a weight, and each of
        those lowers the summed loss by `least_gain`."""
        limited = set(among)
        while True:
            used = self.weights > 0
            counted = used & np.array([feature in limited for feature in self.features], bool)
            if counted.sum() <= (0 if least_gain else most):
                return
            gain = np.full(len(used), np.inf)
            gain[used] = self.weights[used] ** 2 / np.linalg.inv(self._curvature[np.ix_(used, used)]).diagonal() / 2
            gain[~counted] = np.inf
            excess = max(counted.sum() - most, (gain < least_gain).sum())
            if excess <= 0:
                return
            used[np.argsort(gain, kind="stable")[: (excess + 2) // 3]] = False
            self.keep(used)
            self.solve()

    def solve(self) -> None:
        """Newton's method. Each step is a non-negative least squares problem, so useless weights are exactly zero."""
        l1, l2 = np.array(list(map(self._penalties, self.features))).reshape(-1, 2).T

        def loss(weights: Array, biases: Array) -> tuple[float, Array]:
            probabilities, losses = softmax(self._scores(weights, biases), self.k)
            penalty = l1 @ weights + l2 @ weights**2 / 2 + self._bias_penalty * biases @ biases / 2
            return float((losses * self.row_weight).sum(dtype=float) + penalty), probabilities

        current, self.probabilities = loss(self.weights, self.biases)
        for _ in range(30):
            step, bias_step = self._step(l1, l2)
            for size in 0.5 ** np.arange(20):
                weights, biases = self.weights + size * step, self.biases + size * bias_step
                tried, probabilities = loss(weights, biases)
                if tried <= current:
                    break
            else:
                return
            self.weights, self.biases, self.probabilities = weights, biases, probabilities
            gain, current = current - tried, tried
            if gain < _TOLERANCE * current and (size == 1 or gain < 1e-6 * current):
                return

    def _penalties(self, feature: Feature) -> tuple[float, float]:
        """L1 and L2. A text has few features, and they need larger weights. So does a projection."""
        return (
            (0.3, 0.03) if feature.tokens else (1, 1) if feature.parts else (0.5 if feature.members else 1, self._ridge)
        )

    def _scores(self, weights: Array, biases: Array) -> Array:
        scores: Array = np.tensordot(weights.astype("f4"), self.terms, 1) + self.prior + biases.astype("f4")[:, None]
        return scores

    def _step(self, l1: Array, l2: Array) -> tuple[Array, Array]:
        slope, curvature, mixed = self._derivatives()
        expected = self.probabilities.astype(float) * self.row_weight
        observed = np.bincount(self.k, self.row_weight, len(expected))
        bias_slope = expected.sum(1) - observed + self._bias_penalty * self.biases
        inverse = np.linalg.inv(np.diag(expected.sum(1) + self._bias_penalty) - expected @ self.probabilities.T)
        step = np.zeros(len(slope))
        if self.features:
            # The biases are free, so they are solved for and eliminated. The ridge covers single precision's error.
            self._curvature = curvature + np.diag(l2 + 1e-4 * curvature.diagonal()) - mixed @ inverse @ mixed.T
            slope += l1 + l2 * self.weights - mixed @ inverse @ bias_slope
            scale = np.sqrt(curvature.diagonal() + l2)
            values, vectors = np.linalg.eigh(self._curvature / np.outer(scale, scale))
            roots = np.sqrt(np.maximum(values, 1e-9))
            root = roots[:, None] * vectors.T
            target = root @ (self.weights * scale) - vectors.T @ (slope / scale) / roots
            step = nnls(root, target, maxiter=100 * len(slope))[0] / scale - self.weights
        return step, -inverse @ (bias_slope + mixed.T @ step)

    def _derivatives(self) -> tuple[Array, Array, Array]:
        """The loss's slope and curvature in the weights, and its mixed derivatives with the biases."""
        features, classes, rows = self.terms.shape
        slope, curvature, mixed = np.zeros(features), np.zeros((features, features)), np.zeros((features, classes))
        size = max(16, 500_000 // max(features * classes, 1))  # rows that fit in the processor's cache
        for start in range(0, rows if features else 0, size):
            part = slice(start, start + size)
            terms, p, k, weight = (
                self.terms[:, :, part],
                self.probabilities[:, part],
                self.k[part],
                self.row_weight[part],
            )
            centred = terms - np.einsum("fkn,kn->fn", terms, p)[:, None]
            slope -= centred[:, k, np.arange(len(k))] @ weight
            root = np.sqrt(p * weight)
            centred *= root
            mixed += np.einsum("fkn,kn->fk", centred, root)
            flat = centred.reshape(features, -1)
            curvature += flat @ flat.T
        return slope, curvature, mixed
