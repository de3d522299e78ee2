"""Rows held in Python's own containers: a dict for one row, a list of such dicts, or a dict of columns."""

import json
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

from nbsql.engines.duck.frames import check_names
from nbsql.errors import NbsqlError
from nbsql.files import Wanted
from nbsql.render import identifier

_COUNTS = (int, float, Decimal, type(None))
_SINGLE = {str, int, float, bool, type(None)}


def is_records(source: object) -> bool:
    return isinstance(source, Mapping | list | tuple)


def query(records: Any, wanted: Wanted) -> tuple[str, list[list[Any]]]:
    """A SELECT of the rows, and its parameters."""
    columns = _columns(records, wanted.listed)
    if not columns:
        raise NbsqlError("The source has no columns.")
    check_names([str(name) for name in columns])
    if len(sizes := {len(cells): name for name, cells in columns.items()}) > 1:
        (one, first), (other, second), *_ = sizes.items()
        raise NbsqlError(f'Column "{first}" has {one} values, but "{second}" has {other}.')
    values = [_cells(cells, wanted.fields.get(str(name).lower(), ())) for name, cells in columns.items()]
    # A column with no value at all has no type of its own.
    lists = ["?" if any(cell is not None for cell in cells) else "CAST(? AS DOUBLE[])" for cells in values]
    named = [f"unnest({cells}) AS {identifier(str(name))}" for cells, name in zip(lists, columns, strict=True)]
    return f"SELECT {', '.join(named)}", values


def _columns(records: Any, listed: Collection[str]) -> dict[Any, list[Any]]:
    if isinstance(records, Mapping):
        if all(_is_column(cells, str(name).lower() in listed) for name, cells in records.items()):
            return {name: list(cells) for name, cells in records.items()}
        records = [records]
    for row in records:
        if not isinstance(row, Mapping):
            raise NbsqlError(f"A list that is a source holds a dict for each row, not {type(row).__name__}.")
    return {name: [row.get(name) for row in records] for name in {name: None for row in records for name in row}}


def _is_column(cells: Any, of_lists: bool) -> bool:
    """Where a model reads lists, one that is empty or holds a word or a number is the cell of a single row."""
    if not (_is_list(cells) and of_lists):
        return _is_list(cells)
    return len(cells) > 0 and not any(isinstance(cell, str | Real) and cell == cell for cell in cells)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _cells(cells: list[Any], fields: Collection[str] = ()) -> list[Any]:
    """A column's values in one type. `fields` are those that a model reads within it, in lower case.

    Dicts of numbers are maps of tokens to counts, unless fields are read. Other dicts are structs, with those fields
    and every key that any of them has. A mix of dicts, lists and other values is text.
    """
    if set(map(type, cells)) <= _SINGLE and any(cell is not None and cell == cell for cell in cells):
        return [cell if cell == cell else None for cell in cells]
    cells = [cell if isinstance(cell, Mapping) else list(cell) if _is_list(cell) else _cell(cell) for cell in cells]
    objects = [cell for cell in cells if isinstance(cell, Mapping)]
    lists = [cell for cell in cells if isinstance(cell, list)]
    present = sum(cell is not None for cell in cells)
    if {len(objects), len(lists)} - {0, present}:
        return [cell if cell is None or isinstance(cell, str) else json.dumps(cell, default=str) for cell in cells]
    if lists:
        items = iter(_cells([item for own in lists for item in own]))
        return [cell and list(islice(items, len(cell))) for cell in cells]
    if present > len(objects):
        return cells
    values = (value for own in objects for value in own.values())
    if not fields and all(not _is_nested(value) and type(_cell(value)) in _COUNTS for value in values):
        return [None if cell is None else _as_map(cell) for cell in cells]
    structs = _as_structs([cell or {} for cell in cells], fields)
    # Where every cell is missing, structs of missing fields give the column its type.
    return [None if cell is None and objects else struct for cell, struct in zip(cells, structs, strict=True)]


def _as_map(counts: Mapping[Any, Any]) -> dict[str, list[Any]]:
    return {"key": [str(key) for key in counts], "value": [_cell(count) for count in counts.values()]}


def _as_structs(objects: list[Mapping[Any, Any]], fields: Collection[str]) -> list[dict[str, Any]]:
    starts = {key: f"{key}.".lower() for own in objects for key in own}
    within = {key: [f.removeprefix(start) for f in fields if f.startswith(start)] for key, start in starts.items()}
    within |= {name: [] for name in fields if not f"{name}.".startswith(tuple(starts.values()))}
    columns = {str(key): _cells([own.get(key) for own in objects], inner) for key, inner in within.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping) or _is_list(value)


def _cell(value: Any) -> Any:
    """A single value, as DuckDB takes it. NaN and pandas' markers are missing, as they are in a frame."""
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value).__name__ == "NAType" or value != value:
        return None
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    return value.item() if getattr(value, "ndim", None) == 0 else value
