"""The time zone that a source gives for each of its columns of times. Engines keep only the instant."""

import base64
import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import nanoarrow

from nbsql.engines import Engine, Source, Table, Wanted
from nbsql.render import literal, macros
from nbsql.steps import sources
from nbsql.steps.counting import Counting
from nbsql.steps.options import reading
from nbsql.tuning.relations import Relations, table_of

_MOST_ROWS = 200_000


def localised(planned: Counting, source: object, options: Mapping[str, Any]) -> tuple[Counting, Table]:
    """The plan, with text for any column whose rows each have a zone of their own, and nbsql_zones."""
    found = _zones(planned, source, options)
    relations = Relations(planned.engine.local, {"nbsql_zones": found})
    if written := [name for (name,) in relations.rows("SELECT name FROM nbsql_zones WHERE zone = 'written'")]:
        rows = sources.as_learnt(planned.engine, source, planned.outline, options, True, written)
        planned = replace(planned, source=rows)
    return planned, found


def _zones(planned: Counting, source: object, options: Mapping[str, Any]) -> Table:
    """(name, zone), where the zone is in a frame's types, in a Parquet file's, or in offsets written as text."""
    duck, times = planned.engine.local, [name for name, family in planned.outline.types.items() if family == "time"]
    declared, cells, is_file = list[tuple[str, str]](), list[tuple[str, str]](), planned.source.is_file
    is_text = is_file and not planned.source.sql.startswith("read_parquet")
    texts = [name for name in times if planned.source.columns[name.lower()].type == "text"]
    for name in texts:
        cells += _cells(planned.engine, planned.source, name, name)
    if times and is_text:
        typed = duck.source(source, Wanted(reading(options), used=lambda name: name in times, copied_to="CSV"))
        for name in typed.as_typed.keys() & times:
            cells += _cells(duck, typed, name, typed.as_typed[name])
    elif times:
        for name, zone in (_in_parquet(planned) if is_file else _in_frame(source)).items():
            if name in times and (offset := _offset(zone)):
                cells += [(name, f"2025-{month}-15 12:00:00{offset}") for month in ("01", "07")]
            elif name in times:
                declared.append((name, zone))
    given = Relations(
        duck,
        {
            "nbsql_declared": table_of(declared, name=str, zone=str),
            "nbsql_written": table_of(cells, name=str, cell=str),
        },
    )
    if not declared and not cells:
        return given.tables["nbsql_declared"]
    known = "FROM nbsql_declared WHERE contains(zone, '/') AND zone IN (SELECT name FROM pg_timezone_names())"
    kept = f"zone <> 'written' OR {is_text} OR name IN ({macros().literals([*texts, ''])})"
    fitted = f"FROM ({macros().written_zones('nbsql_written')}) WHERE {kept}"
    return duck.table(*given.query(f"{known} UNION ALL {fitted}"))


def _cells(engine: Engine, source: Source, name: str, column: str) -> list[tuple[str, str]]:
    cell = engine.sql.identifier(column)
    query = f"SELECT trim({cell}) FROM {source.sql} AS nbsql_source WHERE {cell} IS NOT NULL LIMIT {_MOST_ROWS}"
    return [(name, text) for (text,) in engine.rows(query, source.objects)]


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
