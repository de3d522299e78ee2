"""Carries columns between NumPy and DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import nanoarrow
import numpy as np
from numpy.typing import NDArray

from nbsql.engines import Objects
from nbsql.engines.duck import DuckDB

Array = NDArray[Any]
T = TypeVar("T")

_DTYPES = {"i": "i4", "l": "i8", "L": "u8", "f": "f4", "g": "f8"}


def fetch(duck: DuckDB, sql: str, objects: Objects | None = None, **tables: Mapping[str, Array]) -> list[Array]:
    """The columns of a query, none of which may hold NULL. The query can name `tables`."""
    supplied = {name: as_arrow(columns) for name, columns in tables.items()}
    result = duck.table(sql, {**(objects or {}), **supplied}).arrow
    return [_as_numpy(result.child(i)) for i in range(result.n_children)]


def as_arrow(columns: Mapping[str, Array]) -> Any:
    children = {name: _as_child(values) for name, values in columns.items()}
    schema = nanoarrow.struct({name: child.schema for name, child in children.items()})
    length = len(next(iter(columns.values())))
    return nanoarrow.Array(nanoarrow.c_array_from_buffers(schema, length, [None], children=children.values()))


def _as_child(values: Array) -> Any:
    if values.dtype == object:
        return nanoarrow.c_array(values.tolist(), nanoarrow.string())
    if not len(values):  # which nanoarrow cannot take from a buffer
        return nanoarrow.c_array([], getattr(nanoarrow, values.dtype.name)())
    return nanoarrow.c_array(np.ascontiguousarray(values))


def _as_numpy(column: Any) -> Array:
    dtype = _DTYPES[nanoarrow.c_schema(column.schema).format]
    chunks = [
        np.frombuffer(chunk.buffer(1), dtype)[chunk.offset : chunk.offset + len(chunk)]
        for chunk in column.iter_chunks()
        if len(chunk)
    ]
    return np.concatenate(chunks) if chunks else np.empty(0, dtype)


def stacked(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def batches(items: Sequence[T], size: float) -> Iterator[Sequence[T]]:
    step = max(1, int(size))
    for start in range(0, len(items), step):
        yield items[start : start + step]


def numbered(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and the place of each value among them."""
    if values.dtype.kind == "i" and len(values) and values.min() >= 0 and values.max() < 8 * len(values):
        present = np.bincount(values) > 0  # several times faster than sorting
        return np.flatnonzero(present), (np.cumsum(present, dtype="i4") - 1)[values]
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, places.astype("i4")
