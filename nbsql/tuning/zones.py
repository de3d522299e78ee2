"""The time zone that a source gives for each of its columns of times. Engines keep only the instant."""

import base64
import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import nanoarrow

from nbsql.engines import Engine, Source, Wanted
from nbsql.render import literal, macros
from nbsql.steps import sources
from nbsql.steps.counting import Counting
from nbsql.steps.options import reading
from nbsql.steps.supply import over
from nbsql.tuning.workspace import listed

_MOST_ROWS = 200_000


def localised(planned: Counting, source: object, options: Mapping[str, Any]) -> tuple[Counting, dict[str, str]]:
    """The plan, with text for any column whose rows each have a zone of their own, and each column's zone."""
    zones = _zones(planned, source, options)
    if written := [name for name, zone in zones.items() if zone == "written"]:
        rows = sources.as_learnt(planned.engine, source, planned.outline, options, True, written)
        planned = replace(planned, source=rows)
    return planned, zones


def _zones(planned: Counting, source: object, options: Mapping[str, Any]) -> dict[str, str]:
    """A zone is in a frame's types, in a Parquet file's, or in offsets written as text."""
    duck, times = planned.engine.local, [name for name, family in planned.outline.types.items() if family == "time"]
    is_file, zones = planned.source.is_file, dict[str, str]()
    for name in times:
        column = planned.engine.sql.model_column(planned.source, planned.outline, name)
        if column["type"] == "text":
            zones |= _as_written(planned.engine, planned.source, name, column["sql"])
    if times and is_file and not planned.source.sql.startswith("read_parquet"):
        typed = duck.source(source, Wanted(reading(options), used=lambda name: name in times, copied_to="CSV"))
        for name in typed.as_typed.keys() & times:
            zones |= _as_written(duck, typed, name, typed.as_typed[name])
    elif times:
        declared = _in_parquet(planned) if is_file else _in_frame(source)
        rows = [(name, zone, _offset(zone)) for name, zone in declared.items() if name in times]
        if rows:
            zones |= duck.ask(macros().declared_zones(listed(rows, name="TEXT", zone="TEXT", utc_offset="TEXT")))
    return zones


def _as_written(engine: Engine, source: Source, name: str, cell: str) -> dict[str, str]:
    query = f"SELECT trim({cell}) AS cell FROM {source.sql} AS nbsql_source WHERE {cell} IS NOT NULL LIMIT {_MOST_ROWS}"
    fitting = macros().written_zones(f"(SELECT {literal(name)} AS name, cell FROM nbsql_written)")
    return dict(engine.local.rows(*over(engine.local, fitting, nbsql_written=engine.table(query, source.objects))))


def _offset(zone: str) -> str | None:
    try:
        return datetime.datetime.strptime(zone.removeprefix("UTC"), "%z").strftime("%z")
    except ValueError:
        return None


def _in_frame(frame: Any) -> dict[str, str]:
    if hasattr(frame, "iloc"):
        found = {name: getattr(getattr(kind, "pyarrow_dtype", kind), "tz", None) for name, kind in frame.dtypes.items()}
    elif hasattr(frame, "collect_schema"):
        found = {name: getattr(kind, "time_zone", None) for name, kind in frame.collect_schema().items()}
    else:
        schema = frame.schema if type(frame).__module__.startswith("pyarrow") else ()
        found = {field.name: getattr(field.type, "tz", None) for field in schema}
    return {str(name): str(zone) for name, zone in found.items() if zone}


def _in_parquet(planned: Counting) -> dict[str, str]:
    """Writers that go through Arrow store its schema in the file."""
    duck, source = planned.engine.local, planned.source
    if "filename" in source.columns:  # which hides DuckDB's own
        return {}
    [(path,)] = duck.rows(f"SELECT filename FROM {source.sql} LIMIT 1", {})
    found = duck.rows(f"SELECT value FROM parquet_kv_metadata({literal(path)}) WHERE key = 'ARROW:schema'", {})
    fields = [f for (text,) in found for f in nanoarrow.ArrayStream.from_readable(base64.b64decode(text)).schema.fields]
    return {field.name: field.timezone for field in fields if field.type == nanoarrow.Type.TIMESTAMP and field.timezone}
