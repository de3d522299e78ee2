"""Rows held in Python's own containers: a dict for one row, a list of such dicts, or a dict of columns."""

from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from nbsql.engines.duck.frames import check_names
from nbsql.errors import NbsqlError
from nbsql.files import Wanted
from nbsql.render import identifier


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
    needed = [name for name in (*wanted.types, *wanted.listed) if "." in name]
    values = [_cells(cells, _within(str(name), needed)) for name, cells in columns.items()]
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


def _cells(cells: list[Any], fields: Collection[str]) -> list[Any]:
    """Dicts of numbers are maps of tokens to counts, unless a model reads `fields` of them.

    Other dicts are structs, with those fields and every key that any of them has.
    """
    objects = [cell for cell in cells if isinstance(cell, Mapping)]
    values = (_cell(value) for own in objects for value in own.values())
    are_counts = all(value is None or type(value) in (int, float, Decimal) for value in values)
    if (are_counts and not fields) or any(not isinstance(cell, Mapping) and _cell(cell) is not None for cell in cells):
        return [_cell(cell) for cell in cells]
    keys = {key: _within(str(key), fields) for own in objects for key in own}
    held = tuple(f"{key}.".lower() for key in keys)
    keys |= {name: [] for name in fields if not f"{name}.".startswith(held)}
    columns = {
        str(key): _cells([cell.get(key) if isinstance(cell, Mapping) else None for cell in cells], inner)
        for key, inner in keys.items()
    }
    return [{key: column[row] for key, column in columns.items()} for row in range(len(cells))]


def _within(holder: str, names: Iterable[str]) -> list[str]:
    """Those of the lower-cased `names` that are fields of `holder`, less its name."""
    start = f"{holder}.".lower()
    return [name.removeprefix(start) for name in names if name.startswith(start)]


def _cell(value: Any) -> Any:
    """As DuckDB takes it. NaN and pandas' markers are missing, as they are in the frame that they came from."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, Mapping):
        return {"key": [str(key) for key in value], "value": [_cell(item) for item in value.values()]}
    if _is_list(value):
        return [_cell(item) for item in value]
    if type(value).__name__ == "NAType" or value != value:
        return None
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    return value.item() if getattr(value, "ndim", None) == 0 else value
