"""Makes a data frame into something that DuckDB can scan, as often as it needs to."""

from collections.abc import Callable, Mapping
from typing import Any

from nbsql.engines.duck.arrow import Holder
from nbsql.errors import NbsqlError
from nbsql.files import Wanted


def scannable(frame: Any, collect: Callable[[Any], Any]) -> Any:
    """`collect` reads a stream, which can be read only once, into memory."""
    package, kind = type(frame).__module__.partition(".")[0], type(frame).__name__
    if package == "polars" and kind in ("DataFrame", "LazyFrame"):
        import polars

        frame = frame.lazy().collect()
        check_names(frame.columns)
        # DuckDB rejects how Polars exports Null. And given the frame itself, it would need pyarrow.
        return Holder(frame.cast({polars.Null: polars.String}))
    if _is_pandas(frame):
        check_names([str(name) for name in frame.columns])
        return _with_plain_types(frame)
    if package == "pyarrow" and kind in ("Table", "RecordBatch"):
        check_names(frame.column_names)
    if package == "pyarrow" and hasattr(frame, "take"):
        return frame
    if not hasattr(frame, "__arrow_c_stream__") or kind == "Series":
        sources = "a path, a table's name, a query, a DuckDB relation, a data frame, a dict or a list of dicts"
        raise NbsqlError(f"A source is {sources}, not {kind}.")
    return collect(frame)


def categories(frame: Any) -> frozenset[str]:
    """The columns that a frame declares to be categories. DuckDB sees only their values, which may be numbers."""
    if hasattr(frame, "iloc"):
        named = frame.dtypes.items()
        return frozenset(str(name) for name, kind in named if kind.name.startswith(("category", "dictionary<")))
    if type(frame).__module__.startswith("pyarrow") and hasattr(frame, "schema"):
        return frozenset(field.name for field in frame.schema if hasattr(field.type, "index_type"))
    return frozenset()


def nested_columns(frame: Any, wanted: Wanted) -> dict[str, list[Any]]:
    """A pandas frame's columns of dicts. DuckDB would type them by a sample, and make text of any whose keys vary."""
    names = [name for name, kind in frame.dtypes.items() if kind.name == "object"] if _is_pandas(frame) else []
    chosen = (name for name in names if isinstance(_first(frame[name]), Mapping) or str(name).lower() in wanted.fields)
    return {str(name): frame[name].tolist() for name in chosen}


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc") and hasattr(frame, "columns")


def _first(column: Any) -> Any:
    """The first cell that is not a marker of a missing one, or a float."""
    return next((cell for cell in column if type(cell).__name__ not in ("NoneType", "NAType", "float")), None)


def check_names(names: list[str]) -> None:
    """DuckDB would rename a second copy of the label, which would then pass for a feature."""
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise NbsqlError(f'Two columns are named "{name}", ignoring case. Rename one.')
        seen.add(name.lower())


def _with_plain_types(frame: Any) -> Any:
    """DuckDB cannot read pandas' intervals (from `pd.cut`) and periods, so they become text.

    Nor can it read every category that is not text, and it rounds integers where some are missing.
    """
    for name, kind in frame.dtypes.items():
        categorical = kind.name == "category"
        if (kind.categories.dtype if categorical else kind).name.startswith(("interval", "period")):
            frame = frame.copy(deep=False)
            # Converting the cells would write (0, 5] as (0.0, 5.0] in just those frames that miss a value.
            frame[name] = frame[name].cat.rename_categories(str) if categorical else frame[name].astype("string")
        elif categorical and kind.categories.dtype.kind in "iufbM":
            frame = frame.copy(deep=False)
            values = kind.categories.to_series()
            values = values.convert_dtypes() if values.dtype.kind in "iub" else values
            frame[name] = values.array.take(frame[name].cat.codes.to_numpy(), allow_fill=True)
        elif kind.name == "object" and (numbers := _as_numbers(frame[name])) is not None:
            frame = frame.copy(deep=False)
            frame[name] = numbers
    return frame


def _as_numbers(column: Any) -> Any:
    """A column of Python's numbers, or of lists of them, in one type. None for any other.

    DuckDB would type it by a sample, and so round the fractions that are not in that. NumPy's floats would be text.
    """
    import numpy
    from pandas.api.types import infer_dtype

    if isinstance(first := _first(column), str):
        return None
    if infer_dtype(column) == "mixed-integer-float":
        return column.astype(float)
    if not isinstance(first, list | tuple) or any(isinstance(item, str) for item in first):
        return None
    if infer_dtype(column.explode()) not in ("floating", "mixed-integer-float"):
        return None
    return column.map(lambda cell: numpy.array(cell, float), na_action="ignore")
