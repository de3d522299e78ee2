"""Grows grids: a few yes-or-no questions, each chosen to best tell apart the rows that a fit gets wrong."""

import numpy as np
from scipy import sparse

from nbsql.render import macros
from nbsql.tuning.arrays import Array, numbered
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Feature
from nbsql.tuning.fitting import Fit
from nbsql.tuning.sample import Sample

_QUESTIONS: int = macros().most_questions()
_LEVELS = 18  # of a category, only its commonest values are asked about
_MOST_VIEWS = 40  # that one question is chosen from
_MOST_TARGETS = 8  # more classes than this are mixed down at random
_FEWEST_ROWS = 4  # in a cell that has a say in the next question


class Grower:
    def __init__(self, sample: Sample, candidates: Candidates, seed: int) -> None:
        self._sample, self._candidates, self._random = sample, candidates, np.random.default_rng(seed)
        self._views = candidates.asked
        self._ordered = np.array([view.reads == "bin" for view in self._views], bool)
        self._codes = np.empty((len(self._views), len(sample)), "i1")
        self._levels: list[list[str]] = []
        for view, codes, keys in zip(
            self._views, self._codes, sample.keys(self._views, candidates.values), strict=True
        ):
            values = candidates.values[view]
            order = np.arange(len(keys)) if view.reads == "bin" else np.argsort(-np.bincount(values), kind="stable")
            codes[:] = np.minimum(np.argsort(order), _LEVELS - 1)[values]
            self._levels.append([keys[i] for i in order[: _LEVELS - 1]])
        self._smoothing = sample.smoothing(1 / len(sample.classes))

    def pair(self, fit: Fit, number: int) -> list[Feature]:
        """Two grids, from opposite halves of the fit's rows, so that each can be weighed on the other half."""
        sample, classes = self._sample, len(fit.prior)
        truth = np.arange(classes)[:, None] == fit.k
        targets = (truth - fit.probabilities / 2).T[:, : 1 if classes == 2 else None]
        weights = fit.row_weight * (1.2 - (truth * fit.probabilities).sum(0))
        lots = sample.fold if sample.apart else np.arange(len(sample))
        drawn = self._random.permutation(numbered(lots[weights > 0])[0])
        side, grids = np.isin(lots, drawn[::2]), []
        for i, half in enumerate((side & (weights > 0), ~side & (weights > 0))):
            mixed = targets
            if classes > _MOST_TARGETS:
                mixed = targets @ self._random.normal(size=(classes, _MOST_TARGETS)) / np.sqrt(_MOST_TARGETS)
            if half.any() and len(questions := self._questions(np.flatnonzero(half), mixed, weights)) > 1:
                grids.append(self._grid(f"grid {number + i}", questions))
                # The questions saw these labels, so leaving one row out would not be enough.
                self._candidates.exposure[grids[-1]] = np.where(half, 0, 1 + (weights > 0)).astype("f4")
        return grids

    def _questions(self, rows: Array, targets: Array, weights: Array) -> list[tuple[int, int]]:
        """Each is a view and a level, and lowers the weighted squared error of the cells' means the most."""
        centred = targets[rows] - np.average(targets[rows], 0, weights[rows])
        sums = np.column_stack([centred * weights[rows, None], weights[rows]]).astype("f4")
        cell, found = np.zeros(len(rows), "i4"), list[tuple[int, int]]()
        offered = min(max((len(self._views) + 1) // 2, 2), _MOST_VIEWS)
        while len(found) < _QUESTIONS and len(rows):
            views = self._random.permutation(len(self._views))[:offered]
            places = (cell[:, None] * len(views) + np.arange(len(views))) * _LEVELS + self._codes[views][:, rows].T
            layout = np.ones(places.size, "f4"), places.ravel(), np.arange(0, places.size + 1, len(views))
            size = (int(cell.max()) + 1) * len(views) * _LEVELS
            yes = (sparse.csc_matrix(layout, shape=(size, len(rows))) @ sums).reshape(
                -1, len(views), _LEVELS, sums.shape[1]
            )
            whole = yes.sum(2, keepdims=True)
            for level in range(1, _LEVELS):
                yes[:, :, level] += yes[:, :, level - 1] * self._ordered[views, None]
            gains = (_explained(yes) + _explained(whole - yes) - _explained(whole)).sum(0)[:, :-1].round(3)
            place, level = divmod(int(gains.argmax()), _LEVELS - 1)
            if gains[place, level] <= 0:
                break
            found.append((int(views[place]), level))
            cell = 2 * cell + self._answers(*found[-1])[rows]
            crowded = np.bincount(cell)[cell] >= _FEWEST_ROWS
            rows, sums, cell = rows[crowded], sums[crowded], numbered(cell[crowded])[1]
        return found

    def _answers(self, view: int, level: int) -> Array:
        answers: Array = self._codes[view] <= level if self._ordered[view] else self._codes[view] == level
        return answers

    def _grid(self, name: str, questions: list[tuple[int, int]]) -> Feature:
        questions = sorted(questions)
        levels = [("level", self._levels[view][level], i) for i, (view, level) in enumerate(questions, 1)]
        grid = self._sample.catalogue.grid(
            name, tuple(self._views[view] for view, _ in questions), *levels, *self._smoothing
        )
        cells = sum(self._answers(*question).astype("i4") << i for i, question in enumerate(questions))
        self._candidates.values[grid] = numbered(np.asarray(cells))[1]
        return grid


def _explained(sums: Array) -> Array:
    squares: Array = np.einsum("...k,...k->...", sums[..., :-1], sums[..., :-1]) / (np.abs(sums[..., -1]) + 1)
    return squares
