"""Shortlists pairs and triples of views, by how much a fit's mistakes gather in their cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import prod

import numpy as np
from scipy import sparse

from nbsql.tuning.arrays import Array, batches
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Feature
from nbsql.tuning.fitting import Fit

Members = tuple[Feature, ...]

MOST_VIEWS, MOST_CELLS = 64, 5000
KEPT_PAIRS, TRIPLES = 300, 400
_WORK = 4e8  # pairs x rows x classes


class Shortlist:
    def __init__(self, candidates: Candidates, fit: Fit, group: Array) -> None:
        self._fit, self._values = fit, candidates.values
        self._group = group if group.max() < 20 else np.zeros_like(group)  # many groups would leave the cells empty
        strength: dict[str, float] = defaultdict(float)
        for feature, weight, terms in zip(fit.features, fit.weights, fit.terms, strict=True):
            strength[feature.column] += weight * float(terms.std(0).mean()) if weight else 0
        most = int(np.clip(np.sqrt(_WORK / fit.prior.size), 8, MOST_VIEWS))
        self._views = [
            sorted(views, key=lambda f: -round(strength[f.column], 4))[:most] for views in candidates.members
        ]
        self._levels = {view: candidates.levels(view) for views in self._views for view in views}
        self._pairs = list(dict.fromkeys(_ordered(pair) for views in self._views for pair in combinations(views, 2)))
        self._first = True

    def next(self, size: int) -> list[Members]:
        """The most promising that the fit does not have. Triples come from the second call on."""
        have = {feature.members for feature in self._fit.features}
        triples = [] if self._first else list(islice(self._triples(have), TRIPLES))
        tried = [pair for pair in self._pairs if pair not in have] + triples
        ranked = [tried[i] for i in np.argsort(-self._evidence(tried).round(2), kind="stable")]
        self._pairs, self._first = [members for members in ranked if len(members) == 2][:KEPT_PAIRS], False
        return ranked[:size]

    def _triples(self, have: set[Members]) -> Iterator[Members]:
        fit, known = self._fit, set(have)
        heaviest = [fit.features[i].members for i in np.argsort(-fit.weights.round(4), kind="stable")]
        for pair in [members for members in heaviest if len(members) == 2] + self._pairs:
            for views in self._views:
                for view in views if pair[0] in views and pair[1] in views else ():
                    triple = _ordered((*pair, view))
                    if view not in pair and triple not in known and self._cells(triple) <= MOST_CELLS:
                        known.add(triple)
                        yield triple

    def _cells(self, members: Members) -> int:
        return prod(self._levels[member] for member in members)

    def _evidence(self, tried: Sequence[Members]) -> Array:
        """How far the residuals of different rows in one cell agree, in standard errors."""
        fit, rows = self._fit, np.flatnonzero(self._fit.row_weight)
        residuals = -fit.probabilities[:, rows].T
        residuals[np.arange(len(rows)), fit.k[rows]] += 1
        residuals = residuals[:, : 1 if len(fit.prior) == 2 else None] * fit.row_weight[rows, None]
        both = np.ascontiguousarray(np.hstack([residuals, residuals**2]))
        codes, group = {view: self._values[view][rows] for view in self._levels}, self._group[rows]
        groups, found = int(self._group.max()) + 1, [np.zeros(0)]
        largest = groups * max(map(self._cells, tried), default=1) * both.shape[1]
        for batch in batches(tried, min(500_000 / len(rows), 8_000_000 / largest)):
            starts = np.cumsum([0, *(groups * self._cells(members) for members in batch)])
            cells = np.empty((len(batch), len(rows)), "i4")
            for i, members in enumerate(batch):
                cell = group
                for member in members:
                    cell = cell * self._levels[member] + codes[member]
                cells[i] = cell + starts[i]
            layout = np.ones(cells.size, "f4"), cells.T.ravel(), np.arange(0, cells.size + 1, len(batch))
            sums, squares = np.hsplit(sparse.csc_matrix(layout, shape=(starts[-1], len(rows))) @ both, 2)
            agreement = np.add.reduceat(((sums**2 - squares) / (squares + 1)).sum(1), starts[:-1])
            variance = np.add.reduceat(((squares / (squares + 1)) ** 2).sum(1), starts[:-1])
            found.append(agreement / np.sqrt(2 * variance + 1))
        return np.concatenate(found)


def _ordered(members: Sequence[Feature]) -> Members:
    return tuple(sorted(members, key=lambda member: member.name))
