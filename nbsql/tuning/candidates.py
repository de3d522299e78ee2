"""The views of each column that the search may choose from. Text has its own, in texts.py."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbsql.tuning.arrays import Array, batches, fetch, numbered, stacked
from nbsql.tuning.columns import FEW_VALUES, Column
from nbsql.tuning.features import Feature, Setting
from nbsql.tuning.sample import Sample

BINS, FINE_BINS, FINE_ROWS = (4, 16), 64, 2000
MEMBER_BINS = (4, 12)
VAR_SMOOTHING = {"bell curve": 0.01, "wide bell curve": 1.0}
DATE_PARTS = ("month", "weekday", "hour")


@dataclass
class Candidates:
    singles: list[Feature] = field(default_factory=list)
    # What interactions are made of: coarse views, and fine ones. An interaction draws on one of the lists.
    members: tuple[list[Feature], list[Feature]] = field(default_factory=lambda: ([], []))
    values: dict[Feature, Array] = field(default_factory=dict)  # numbers, or codes from 0
    smoothing: tuple[Setting, ...] = ()

    def levels(self, feature: Feature) -> int:
        return int(self.values[feature].max()) + 1


def propose(sample: Sample, columns: Sequence[Column], options: Mapping[str, Any], lean: bool) -> Candidates:
    # Smoothing is worth one row, whatever the scale of the weights.
    typical = float(f"{sample.weight.mean():.2g}")
    found = Candidates(smoothing=() if "alpha" in options or typical == 1 else (("alpha", "", typical),))
    numbers = [column for column in columns if column.textbook.reads in ("number", "bin")]
    categories = [view for column in columns for view in _categories(sample, column, found.smoothing, lean)]
    found.singles += categories
    for members in found.members:
        members += categories
    _add_bins(found, sample, [c for c in numbers if not c.fixed or c.textbook.kind == "binned"], options, lean)

    discrete = list(dict.fromkeys([*found.singles, *found.members[0], *found.members[1]]))
    found.values = {feature: numbered(values)[1] for feature, values in sample.values(discrete).items()}
    found.singles = [feature for feature in found.singles if found.levels(feature) > 1]
    for members in found.members:
        members[:] = [feature for feature in members if 1 < found.levels(feature) <= FEW_VALUES and not lean]
    for column in numbers:
        for feature in _curves(sample, column, "var_smoothing" in options, lean):
            assert column.values is not None
            found.singles.append(feature)
            found.values[feature] = column.values
    return found


def _missing(column: Column) -> tuple[Setting, ...]:
    return (("missing", "", 1),) if column.gappy else ()


def _categories(sample: Sample, column: Column, smoothing: tuple[Setting, ...], lean: bool) -> list[Feature]:
    view, settings = sample.catalogue.view, _missing(column) + smoothing
    if column.textbook.kind == "categorical":
        note = "or missing" if column.gappy else "category"
        return [] if column.unique else [view(column.name, note, "categorical", *settings)]
    if column.fixed or lean:
        return []
    if column.family == "time":
        return [view(column.name, part, "categorical", ("reading", part, None), *settings) for part in DATE_PARTS]
    if column.whole and FINE_BINS < column.distinct <= column.present / 10:  # perhaps a code, such as a postcode
        return [view(column.name, "category", "categorical", *settings)]
    return []


def _curves(sample: Sample, column: Column, fixed_smoothing: bool, lean: bool) -> list[Feature]:
    if column.textbook.reads != "number" or column.distinct < (2 if column.fixed else 3):
        return []
    if fixed_smoothing or column.textbook.kind != "gaussian":
        return [column.textbook]
    return [
        sample.catalogue.view(column.name, note, "gaussian", ("var_smoothing", "", share))
        for note, share in list(VAR_SMOOTHING.items())[: 1 if lean else None]
    ]


def _add_bins(
    found: Candidates, sample: Sample, columns: Sequence[Column], options: Mapping[str, Any], lean: bool
) -> None:
    alone = [BINS[-1]] if lean else [*BINS, *([FINE_BINS] if len(sample) > FINE_ROWS else [])]
    joined = [] if lean else list(MEMBER_BINS)
    if "bins" in options:
        alone, joined = [int(options["bins"])], [int(options["bins"])] * 2
    sizes = sorted({*alone, *joined})
    stride = max(1, len(sample) // max(2000, 400_000 // max(len(columns), 1)))  # a few thousand rows place edges well
    for batch in batches(columns, 500_000 * stride / len(sample)):
        numbers = [np.asarray(column.values)[::stride] for column in batch]
        given = [{"number": np.full(len(x), i, "i4"), "x": x} for i, x in enumerate(numbers)]
        number, bins, edge = fetch(sample.duck, sample.duck.sql.candidate_edges(sizes), nbsql_numbers=stacked(given))
        for i, column in enumerate(batch):
            views = {}
            for size in sizes:
                edges = [("edge", "", x) for x in np.unique(edge[(number == i) & (bins == size)]).tolist()]
                note = f"{len(edges) + 1} bins" if edges else "missing or not"
                settings = (*edges, *_missing(column), *found.smoothing)
                views[size] = sample.catalogue.view(column.name, note, "binned", *settings)
            found.singles += dict.fromkeys(views[size] for size in alone)
            for members, size in zip(found.members, joined, strict=False):
                members.append(views[size])
