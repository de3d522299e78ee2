"""Makes a data frame into something that DuckDB can scan, as often as it needs to."""

from collections.abc import Callable
from typing import Any

from nbsql.engines.duck.arrow import Holder
from nbsql.errors import NbsqlError


def scannable(frame: Any, collect: Callable[[Any], Any]) -> Any:
    """`collect` reads a stream, which can be read only once, into memory."""
    package, kind = type(frame).__module__.partition(".")[0], type(frame).__name__
    if package == "polars" and kind in ("DataFrame", "LazyFrame"):
        import polars

        frame = frame.lazy().collect()
        check_names(frame.columns)
        # DuckDB rejects how Polars exports Null. And given the frame itself, it would need pyarrow.
        return Holder(frame.cast({polars.Null: polars.String}))
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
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
    return frame
