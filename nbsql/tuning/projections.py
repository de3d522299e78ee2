"""Finds the directions of linear discriminants over the numbers. sql/kinds/projection.sql scores them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from nbsql.tuning.arrays import Array, fetch, stacked
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Choice, Feature
from nbsql.tuning.sample import FOLDS, Sample
from nbsql.tuning.terms import levelled

_SHRINKAGES = (0.01, 0.5)
_MOST_NUMBERS, _MOST_DIRECTIONS, _MOST_GROUPS = 1000, 16, 20


class Projector:
    def __init__(self, sample: Sample, candidates: Candidates) -> None:
        self._sample = sample
        clipped = {f.column: f for f in candidates.singles if f.kind == "gaussian" and f.own("edge")}
        usable = [view for view in clipped.values() if np.nanstd(candidates.values[view]) > 1e-40]
        self._views = usable[:_MOST_NUMBERS] if sample.groups <= _MOST_GROUPS else []
        self._loadings: dict[Feature, Array] = {}
        x = np.array([candidates.values[view] for view in self._views]).reshape(-1, len(sample)).T
        self._present = ~np.isnan(x)
        self._scale = np.nanstd(x, 0)
        self._x = np.nan_to_num((x - np.nanmean(x, 0)) / self._scale)
        self._slot = sample.group * len(sample.classes) + sample.k

    def scored(self, counted: Array) -> dict[Feature, Array]:
        """Projections for these rows. Their terms are from directions and means that lack each row's fold."""
        sample = self._sample
        if len(self._views) < 2:
            return {}
        held = [sample.fold == fold for fold in range(FOLDS) if (counted & (sample.fold != fold)).any()]
        whole, *others = (self._fitted(rows) for rows in [counted, *(counted & ~rows for rows in held)])
        found = {}
        for i, loadings in enumerate(whole[0]):
            terms = np.zeros((len(sample.classes), len(sample)), "f4")
            for rows, (points, slope) in zip(
                held, self._lines([(own[i], *means) for own, *means in others]), strict=True
            ):
                for g in range(sample.groups):
                    own = rows & (sample.group == g)
                    terms[:, own] = points[g] @ self._present[own].T + slope[g] @ self._x[own].T
            found[self._feature(loadings)] = levelled(terms)
        return found

    def merged(self, choice: Choice) -> Choice:
        """With its projections as one, of weight 1, so that each number is counted once."""
        own = [self._loadings[f] * np.sqrt(weight) for f, weight in choice.weights.items() if f.parts]
        rest = {feature: weight for feature, weight in choice.weights.items() if not feature.parts}
        return replace(choice, weights=rest | {self._feature(np.hstack(own)): 1.0}) if own else choice

    def _fitted(self, rows: Array) -> tuple[list[Array], Array, Array]:
        """The loadings [number, direction] for each shrinkage, and each group's means: by class, and overall."""
        sample, x, slot = self._sample, self._x[rows], self._slot[rows]
        weight, shape = sample.weight[rows], (sample.groups, len(sample.classes), len(self._views))
        adding = sparse.csr_matrix((weight, (slot, np.arange(len(slot)))), shape=(shape[0] * shape[1], len(slot)))
        sums, sizes = (adding @ x).reshape(shape), (adding @ self._present[rows]).reshape(shape)
        overall = sums.sum(1, keepdims=True) / np.maximum(sizes.sum(1, keepdims=True), 1e-300)
        means = np.where(sizes > 0, sums / np.maximum(sizes, 1e-300), overall)
        spread = (x - means.reshape(-1, shape[2])[slot]) * self._present[rows] * np.sqrt(weight / weight.sum())[:, None]
        within, loadings = spread.T @ spread, []
        for shrinkage in _SHRINKAGES:
            ridge = shrinkage * max(within.trace() / len(within), 1e-3) * np.eye(len(within))
            root = linalg.cholesky((1 - shrinkage) * within + ridge, lower=True)
            gaps = linalg.solve_triangular(root, (means - overall).reshape(-1, shape[2]).T, lower=True)
            axes = linalg.svd(gaps, full_matrices=False)[0][:, : min(shape[0] * (shape[1] - 1), _MOST_DIRECTIONS)]
            axes *= np.where(axes.sum(0) < 0, -1, 1)
            loadings.append(linalg.solve_triangular(root.T, axes))
        return loadings, means, np.broadcast_to(overall, shape)

    def _lines(self, fits: Sequence[tuple[Array, ...]]) -> Array:
        """For each of (loadings, means, overall means), the points and the slopes [group, class, number]."""
        moments, settings, shape = [], [], fits[0][1].shape
        for i, (loadings, means, overall) in enumerate(fits):
            group, k, number = np.indices(shape, "i4").reshape(3, -1)
            moments.append({"group_key": group, "feature": number + i * shape[2], "k": k})
            moments[-1] |= {"mean": means.ravel(), "overall_mean": overall.ravel()}
            number, direction = np.indices(loadings.shape, "i4").reshape(2, -1)
            settings.append(
                {"feature": number + i * shape[2], "value": direction * len(fits) + i, "n": loadings.ravel()}
            )
        duck = self._sample.duck
        sql = duck.sql.projection_lines()
        group, feature, k, *lines = fetch(duck, sql, nbsql_means=stacked(moments), nbsql_directions=stacked(settings))
        found = np.zeros((len(fits), 2, *shape))
        found[feature // shape[2], :, group, k, feature % shape[2]] = np.column_stack(lines)
        return found

    def _feature(self, loadings: Array) -> Feature:
        parts = {}
        for view, own in zip(self._views, loadings / self._scale[:, None], strict=True):
            rows = [("loading", str(i), float(f"{loading:.5g}")) for i, loading in enumerate(own, 1)]
            parts[view.column] = (*view.own("edge"), *rows)
        made = self._sample.catalogue.projection(parts)
        self._loadings[made] = loadings
        return made
