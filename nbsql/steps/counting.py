"""From a source and options to the query that counts it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nbsql.engines import Engine, Source, Table, Wanted
from nbsql.errors import NbsqlError, OutOfMemory, warn
from nbsql.files import ReadOptions
from nbsql.render import macros
from nbsql.steps.counts import over
from nbsql.steps.options import reading, text

Spec = dict[str, Any]

_MANY_ROWS = 1_000_000
_MOST_SCANS = 64
_WIDE = 100  # features, up to which it is not their number that fills the memory


@dataclass(frozen=True)
class Counting:
    engine: Engine
    source: Source
    spec: Spec
    rows: int = 0

    def sql(self, batch: str | None = None) -> str:
        source = self.engine.describe(self.source)
        return str(self.engine.sql.count(source, self.spec, batch, self._sizes(source)))

    def _sizes(self, source: dict[str, Any]) -> dict[str, int]:
        """For nbsql.bundles, which pays on many rows of a Parquet file or a table: the sources with row ids."""
        features = [feature for feature in self.spec["features"] if macros().counted_raw(feature)]
        if not (source["row_id"] and self.rows >= _MANY_ROWS and 0 < len(features) <= _MOST_SCANS):
            return {}
        sizes = self.engine.rows(macros().sampled_sizes(source, self.spec, features), self.source.objects)[0]
        return {feature["name"]: size or _MANY_ROWS for feature, size in zip(features, sizes, strict=True)}

    def places(self) -> frozenset[str]:
        return self.engine.places(self.source)

    def run(self, batch: str | None = None) -> Table:
        try:
            return self.engine.table(self.sql(batch), self.source.objects)
        except OutOfMemory as error:
            if len(self.spec["features"]) <= _WIDE or self.source.random or "interaction" in self.spec["kinds"]:
                raise
            try:
                return self._in_halves(batch)
            except NbsqlError as again:  # such as the transaction that the first failure ended
                raise error from again

    def _in_halves(self, batch: str | None) -> Table:
        """DuckDB cannot spill the buffers that each column's expressions take, but it can count fewer at a time."""
        features, duck = self.spec["features"], self.engine.local
        halves = features[: len(features) // 2], features[len(features) // 2 :]
        first, second = (replace(self, spec=self.spec | {"features": half}).run(batch) for half in halves)
        joined = macros().side_by_side("nbsql_first", "nbsql_second", batch)
        return duck.table(*over(duck, joined, nbsql_first=first, nbsql_second=second))


def as_learnt(spec: Spec, options: ReadOptions, with_label: bool) -> Wanted:
    """Read a file with the types that a model learnt."""
    unused = () if with_label else (spec["label"], spec["weight_column"])
    families = {name.lower(): family for name, family in spec["types"].items() if name not in unused}
    types = {name: family for name, family in families.items() if family not in ("list", "map")}
    keyed = [spec["label"], *spec["by"], *(f["column"] for f in spec["features"] if f["kind"] == "categorical")]
    codes = {name.lower() for name in keyed} & set(types)
    return Wanted(options, types, lambda name: name.lower() in families, codes)


def as_asked(label: str, options: Mapping[str, Any]) -> Wanted:
    """Read a file with the types that the training options imply."""
    kinds = options["kinds"] if isinstance(options.get("kinds"), dict) else {}
    tokens = macros().token_kinds()
    types = {name.lower(): "text" for name, kind in kinds.items() if kind in tokens}
    roles = {name.lower() for name in (label, options.get("weight", ""), *options.get("by", ()))}
    chosen = {name.lower() for name in options.get("features", ())}
    excluded = {name.lower() for name in options.get("exclude", ())}

    def used(name: str) -> bool:
        return name.lower() in roles or (name.lower() not in excluded and (not chosen or name.lower() in chosen))

    categories = [name for name, kind in kinds.items() if kind.lower() == "categorical"]
    codes = {name.lower() for name in (label, *options.get("by", ()), *categories)}
    return Wanted(reading(options), types, used, codes)


def open_source(
    engine: Engine, source: object, label: str, options: Mapping[str, Any], base: Spec | None, folds: object = None
) -> Source:
    text("label", label)
    wanted = as_learnt(base, reading(options), True) if base else as_asked(label, options)
    if isinstance(folds, str):
        wanted = replace(wanted, codes={*wanted.codes, folds.lower()})
    if base:
        return engine.source(source, wanted)
    try:
        return engine.source(source, wanted)
    except NbsqlError:
        # Categories that are all numbers are read as numbers, so that 1 and 1.0 agree. Others stay as they are spelled.
        kinds = options["kinds"] if isinstance(options.get("kinds"), dict) else {}
        categories = {name.lower(): "text" for name, kind in kinds.items() if kind == "categorical"}
        if not categories:
            raise
        return engine.source(source, replace(wanted, types={**wanted.types, **categories}))


def plan(engine: Engine, source: Source, label: str, options: Mapping[str, Any], base: Spec | None) -> Counting:
    """Settle the settings, refuse hopeless input, and find the bin edges. `base` is the spec of a model to reuse."""
    sql, described = engine.sql, engine.describe(source)
    settings = sql.define(described, label, options, base and base["settings"])
    spec = sql.read_settings(settings) | {"words": base["words"] if base else {}}
    if "token_pattern" in options and (caution := sql.pattern_warning(options["token_pattern"])):
        warn(caution)
    census = engine.rows(sql.census(described, spec), source.objects)[0]
    if skipped := sql.check_census(spec, *census, may_be_empty=base is not None):
        warn(skipped)
    if "binned" in spec["kinds"] and base is None:
        spec = sql.read_settings(
            settings + engine.rows(sql.find_edges(described, spec, options.get("bins")), source.objects)
        )
    return Counting(engine, source, spec, census[0])
