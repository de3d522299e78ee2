"""The bounded, seeded sample that the search runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbsql.engines import Source, Table
from nbsql.engines.duck import DuckDB
from nbsql.render import Column, Outline, identifier, macros
from nbsql.steps.counting import Counting
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, batches, fetch
from nbsql.tuning.cells import in_batches
from nbsql.tuning.features import Catalogue, Feature, Setting, as_settings
from nbsql.tuning.relations import Relations, table_of

FOLDS: int = macros().tune_folds()
MOST_ROWS = 50_000
MOST_TERMS = 64_000_000  # candidates x classes x rows, at four bytes each


@dataclass(frozen=True)
class Budget:
    """How much of a source the search can hold: see nbsql.budget."""

    relations: Relations
    total: int
    hopeless: str | None


def budget(planned: Counting, options: Mapping[str, Any]) -> Budget:
    engine, outline, source = planned.engine, planned.outline, planned.source
    sizes = engine.rows(engine.sql.class_sizes(source, outline), source.objects)
    lengths = dict.fromkeys((feature.column for feature in outline.features), 0.0)
    for names in batches([name for name in lengths if _has_length(source.columns[name.lower()])], 1000):
        [found] = engine.rows(engine.sql.mean_lengths(source, outline, names), source.objects)
        lengths.update(zip(names, (length or 0 for length in found), strict=True))
    rows = ((name, outline.types[name], length) for name, length in lengths.items())
    relations = Relations(engine.local).defining(outline.settings)
    relations = relations.having(
        nbsql_sizes=table_of(sizes, class_key=str, n=float),
        nbsql_lengths=table_of(rows, column_name=str, family=str, length=float),
        nbsql_given=engine.local.table(f"WITH {macros().given(options)} FROM nbsql_given", {}),
    )
    for name in ("nbsql_shares", "nbsql_budget"):
        relations = relations.keeping(name, f"WITH {macros().budget(MOST_ROWS, MOST_TERMS)} FROM {name}")
    return Budget(relations, *relations.rows("SELECT total, hopeless FROM nbsql_budget")[0])


def _has_length(column: Column) -> bool:
    return (
        column.family in ("text", "list", "map")
        or column.family == "number"
        and bool(macros().long_digits(column.declared))
    )


@dataclass(frozen=True)
class Sample:
    """Rows in the local engine. The arrays have an entry for each."""

    duck: DuckDB
    source: Source
    catalogue: Catalogue
    relations: Relations  # the budget's, nbsql_sample and nbsql_scheme
    classes: list[str]
    k: Array
    group: Array
    fold: Array
    weight: Array
    stands_for: Array  # by class: less than 1 for a rare class, of which more rows were drawn
    apart: bool  # as in nbsql.scheme

    def __len__(self) -> int:
        return len(self.k)

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    def smoothing(self, share: float = 1) -> tuple[Setting, ...]:
        return as_settings(self.relations.rows(f"SELECT {macros().row_smoothing(share)}")[0][0])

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

    def keys(self, features: Sequence[Feature], codes: Mapping[Feature, Array]) -> list[list[str]]:
        """The value, as a model spells it, that each of a feature's codes stands for."""
        firsts = [np.unique(codes[feature], return_index=True)[1].tolist() for feature in features]
        wanted = ", ".join(map(str, {row for rows in firsts for row in rows}))
        source = replace(self.source, sql=f"(FROM {self.source.sql} WHERE nbsql__position IN ({wanted}))")
        sql = self.duck.sql.sample_cells(Job(source, self.catalogue.outline_of(features), ordered=True))
        found = {(name, row): value for name, row, value, _ in self.duck.rows(sql, source.objects)}
        return [[found[feature.name, row] for row in rows] for feature, rows in zip(features, firsts, strict=True)]


def draw(planned: Counting, room: Budget, seed: int, options: Mapping[str, Any]) -> Sample:
    duck, sql, shuffled = planned.engine.local, macros(), _shuffled(planned, room, seed, options)
    batched = in_batches(room.relations, planned.outline, _numbered(duck, shuffled), len(shuffled.arrow))
    traits = {f"nbsql_traits_{i}": duck.table(*own.query(sql.traits())) for i, own in enumerate(batched)}
    dealing = room.relations.having(nbsql_shuffled=shuffled, **traits)
    dealing = dealing.keeping("nbsql_traits", " UNION ALL ".join(f"FROM {name}" for name in traits))
    dealing = dealing.keeping("nbsql_sample", sql.dealt("nbsql_shuffled", seed))
    source = _numbered(duck, duck.table(*dealing.query(sql.dealt_rows())))
    relations = room.relations.having(nbsql_sample=dealing.tables["nbsql_sample"]).keeping("nbsql_scheme", sql.scheme())
    k, group, fold, weight = fetch(duck, *relations.query("SELECT k, g, fold, weight FROM nbsql_sample ORDER BY row"))
    found = relations.rows(
        "SELECT DISTINCT k, class_key, stands_for FROM nbsql_sample JOIN nbsql_shares USING (class_key)"
    )
    _, keys, stands_for = zip(*sorted(found), strict=True)
    catalogue, [(apart,)] = Catalogue(planned.outline, relations), relations.rows("SELECT apart FROM nbsql_scheme")
    return Sample(duck, source, catalogue, relations, list(keys), k, group, fold, weight, np.array(stands_for), apart)


def _shuffled(planned: Counting, room: Budget, seed: int, options: Mapping[str, Any]) -> Table:
    engine, outline, duck = planned.engine, planned.outline, planned.engine.local
    shares = room.relations.rows("SELECT class_key, share, usual FROM nbsql_shares ORDER BY 1")
    rare = {key: share for key, share, usual in shares if share != usual}
    sql = engine.sql.drawn_rows(planned.source, outline, shares[0][2], rare, seed, options)
    drawn = _as_source(duck, engine.table(sql, planned.source.objects))
    # The folds that a seed gives depend on this order.
    features = duck.sql.listed(options.get("features"))
    given = [outline.label, outline.weight_column, *outline.by, *features, *planned.source.columns]
    names = [drawn.columns[n].name for n in dict.fromkeys(str(n).lower() for n in given if n) if n in drawn.columns]
    return duck.table(duck.sql.shuffled_rows(drawn, outline, names, seed), drawn.objects)


def _numbered(duck: DuckDB, table: Table) -> Source:
    return replace(_as_source(duck, table), row_id="nbsql_source.nbsql__position")


def _as_source(duck: DuckDB, table: Table) -> Source:
    select, objects = duck.supply("nbsql_drawn", table)
    columns = [column for column in duck.columns(f"({select})", objects) if not column[0].startswith("nbsql__")]
    return Source(f"({select})", duck.described(columns), objects)
