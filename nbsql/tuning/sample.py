"""The bounded, seeded sample that the search runs on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbsql.engines import Source, Table
from nbsql.engines.duck import DuckDB
from nbsql.render import Outline, identifier
from nbsql.steps.counting import Counting
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, batches, fetch
from nbsql.tuning.features import Catalogue, Feature

FOLDS = 5
MOST_ROWS = 50_000
MOST_TERMS = 64_000_000  # candidates x classes x rows, at four bytes each
MOST_CHARACTERS = 10_000_000
ROWS_PER_CLASS = 20  # a sample that cannot have this many makes do with fewer candidates
_LONG = 20  # characters, from which a column is probably text


@dataclass(frozen=True)
class Budget:
    """How much of a source the search can hold."""

    sizes: dict[str, float]  # rows in each class
    rows: int
    lean: bool  # two views of each number, and no interactions

    @property
    def total(self) -> int:
        return int(sum(self.sizes.values()))


def budget(planned: Counting) -> Budget:
    engine, outline, objects = planned.engine, planned.outline, planned.source.objects
    source = planned.source
    sizes = dict(sorted(engine.rows(engine.sql.class_sizes(source, outline), objects)))
    families = {feature.column: outline.types[feature.column] for feature in outline.features}
    worded = [name for name, family in families.items() if family in ("text", "list", "map")]
    lengths = [
        length
        for names in batches(worded, 1000)
        for length in engine.rows(engine.sql.mean_lengths(source, outline, names), objects)[0]
        if length and length > _LONG
    ]
    numbers = sum(family in ("number", "time") for family in families.values())
    fewest = len(families) + numbers + 15 * bool(lengths) + 4 * len(lengths)
    most = fewest + 3 * numbers + (60 if len(families) > 1 else 0)
    room = MOST_TERMS // max(len(sizes), 1)
    lean = room // most < min(sum(sizes.values()), max(5000, ROWS_PER_CLASS * len(sizes)))
    rows = min(MOST_ROWS, room // (fewest if lean else most), max(200, MOST_CHARACTERS // (sum(lengths) or 1)))
    return Budget(sizes, int(rows), lean)


@dataclass(frozen=True)
class Sample:
    """Rows in the local engine. The arrays have an entry for each."""

    duck: DuckDB
    source: Source
    catalogue: Catalogue
    total: int  # rows in the source
    classes: list[str]
    k: Array
    group: Array
    fold: Array
    weight: Array
    stands_for: Array  # by class: less than 1 for a rare class, of which more rows were drawn

    def __len__(self) -> int:
        return len(self.k)

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    def rows(self, outline: Outline, folds: Sequence[int] = range(FOLDS)) -> Source:
        """An outline's columns in some folds. They are copied, or DuckDB would carry every column along."""
        names = ", ".join([*map(identifier, outline.types), "nbsql__position", "nbsql__fold"])
        sql = f"SELECT {names} FROM {self.source.sql} WHERE nbsql__fold IN ({', '.join(map(str, folds))})"
        return replace(_as_source(self.duck, self.duck.table(sql, self.source.objects)), row_id=self.source.row_id)

    def values(self, features: Sequence[Feature]) -> dict[Feature, Array]:
        """What each feature sees in each row, as nbsql.sample_values gives it."""
        found: dict[Feature, Array] = {}
        for batch in batches(sorted(features, key=lambda feature: feature.name), 100):
            outline = self.catalogue.outline_of(batch)
            source = self.rows(outline)
            sql = self.duck.sql.sample_values(Job(source, outline, ordered=True))
            found.update(zip(batch, fetch(self.duck, sql, source.objects), strict=True))
        return found


def draw(planned: Counting, catalogue: Catalogue, room: Budget, seed: int, features: object = None) -> Sample:
    engine, outline, duck = planned.engine, planned.outline, planned.engine.local
    share, shares = _shares(room)
    sql = engine.sql.drawn_rows(planned.source, outline, share, shares, seed)
    drawn = _as_source(duck, engine.table(sql, planned.source.objects))
    # The folds that a seed gives depend on this order.
    given = [outline.label, outline.weight_column, *outline.by, *duck.sql.listed(features), *planned.source.columns]
    names = [drawn.columns[n].name for n in dict.fromkeys(str(n).lower() for n in given if n) if n in drawn.columns]
    dealt = _as_source(duck, duck.table(duck.sql.dealt_rows(drawn, outline, names, FOLDS, seed), drawn.objects))
    source = replace(dealt, row_id="nbsql_source.nbsql__position")
    k, group, fold, weight = fetch(duck, duck.sql.sample_outline(source, outline), source.objects)
    keys = duck.rows(f"SELECT DISTINCT nbsql__class_key FROM {source.sql} ORDER BY 1", source.objects)
    classes = [key for (key,) in keys]
    stands_for = np.array([share / shares.get(key, share) for key in classes])
    return Sample(
        duck, source, catalogue, room.total, classes, k.astype("i4"), group.astype("i4"), fold, weight, stands_for
    )


def _shares(room: Budget) -> tuple[float, dict[str, float]]:
    """The share of rows to draw, and a larger one for each class that would otherwise be too thin to learn from."""
    if room.total <= room.rows:
        return 1, {}
    enough = room.rows / len(room.sizes) / 5
    rarest = sorted(room.sizes, key=room.sizes.__getitem__)[:50]
    rare = {key: room.sizes[key] for key in rarest if room.sizes[key] * room.rows / room.total < enough}
    share = (room.rows - sum(min(size, enough) for size in rare.values())) / (room.total - sum(rare.values()))
    return share, {key: min(1, enough / size) for key, size in rare.items()}


def _as_source(duck: DuckDB, table: Table) -> Source:
    select, objects = duck.supply("nbsql_sample", table)
    columns = [column for column in duck.columns(f"({select})", objects) if not column[0].startswith("nbsql__")]
    return Source(f"({select})", duck.described(columns), objects)
