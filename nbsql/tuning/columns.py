"""What each column is: a number, a category, free text, or nothing to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbsql.steps.counting import Counting
from nbsql.steps.options import named
from nbsql.tuning.arrays import Array
from nbsql.tuning.features import Feature
from nbsql.tuning.sample import Sample

FEW_VALUES = 64


@dataclass
class Column:
    textbook: Feature
    family: str
    fixed: bool  # the user gave its kind
    values: Array | None = None  # a number for each row, or a category's hash
    present: int = 0
    distinct: int = 0
    prose: bool = False
    unique: bool = False  # as a category or number it could only memorise rows

    @property
    def name(self) -> str:
        return self.textbook.column

    @property
    def gappy(self) -> bool:
        return self.values is not None and self.present < len(self.values)

    @property
    def whole(self) -> bool:
        numbers = self.family == "number" and self.values is not None and self.values.dtype.kind == "f"
        return numbers and self.values is not None and not np.any(np.nan_to_num(self.values) % 1)

    @property
    def dropped(self) -> str | None:
        """Why the column is of no use, if it is not."""
        if self.values is not None and self.distinct + self.gappy < 2:
            return "constant"
        return "ID" if self.unique and not self.prose else None


def study(planned: Counting, sample: Sample, options: Mapping[str, Any]) -> list[Column]:
    kinds, chosen = named(options, "kinds"), named(options, "features")
    outline, textbook = planned.outline, sample.catalogue.textbook
    columns = [Column(f, outline.types[f.column], f.column.lower() in kinds) for f in textbook]
    as_numbers = {
        f: sample.catalogue.view(f.column, "number", "gaussian") if f.kind == "binned" else f
        for f in textbook
        if not f.tokens
    }
    values = sample.values(list(as_numbers.values()))
    for column in columns:
        if column.textbook.tokens:
            continue
        column.values = seen = values[as_numbers[column.textbook]]
        seen = seen[~np.isnan(seen) if seen.dtype.kind == "f" else seen != 0]
        column.present, column.distinct = len(seen), len(np.unique(seen))
        if column.fixed:
            continue
        if column.family == "text" and column.distinct > min(max(FEW_VALUES, len(seen) / 10), len(seen) / 2, 500):
            sql = sample.duck.sql.is_prose(sample.source, outline, column.name)
            column.prose = sample.duck.rows(sql, sample.source.objects)[0][0]
            column.unique = column.distinct > max(0.9 * len(seen), 0 if column.prose else 20)
        elif column.whole:
            column.unique = column.distinct == len(seen) >= 50
        if column.name.lower() in chosen and not column.prose:
            column.unique = False
    whole = len(sample) == sample.total
    _confirm([c for c in columns if c.unique and not c.prose and (c.family == "number" or not whole)], planned)
    return columns


def _confirm(suspects: list[Column], planned: Counting) -> None:
    """An integer is an ID only if it runs with few gaps, and a string only if it rarely repeats in the whole source."""
    if not suspects:
        return
    engine, names = planned.engine, [column.name for column in suspects]
    sql = engine.sql.values_per_row(planned.source, planned.outline, names)
    for column, ratio in zip(suspects, engine.rows(sql, planned.source.objects)[0], strict=True):
        column.unique = 0.999 < ratio < 2 if column.family == "number" else ratio > 0.5
