"""The keyword options that several functions share. Their values are checked in sql/settings."""

import datetime
import decimal
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, cast

from nbsql.engines import Target
from nbsql.errors import NbsqlError
from nbsql.files import ReadOptions
from nbsql.render import nearest


class TrainOptions(ReadOptions, total=False):
    features: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    kinds: Mapping[str, str] | None
    alpha: float | None
    prior_alpha: float | None
    priors: Mapping[Any, float] | str | None
    var_smoothing: float | None
    ngrams: int | None
    token_pattern: str | None
    bins: int | None
    weight: str | None
    by: str | Sequence[str] | None
    settings: Any
    decay_by: str | None
    half_life: float | None


class TuneOptions(TrainOptions, total=False):
    split_by: str | None
    split_time: str | None
    gap: float | None
    period: str | None


class Output(TypedDict, total=False):
    into: Target | None
    spreadsheet: bool | None


class ValidationOptions(TuneOptions, Output, total=False):
    pass


class SourceOutput(ReadOptions, Output, total=False):
    pass


class ScoreOptions(SourceOutput, total=False):
    priors: Mapping[Any, float] | str | None


class Returning(TypedDict, total=False):
    keep: str | Sequence[str] | None
    prefix: str
    ordered: bool


class RowOptions(ScoreOptions, Returning, total=False):
    pass


class CrossPredictOptions(ValidationOptions, Returning, total=False):
    pass


def checked(options: Mapping[str, Any], allowed: type, **own: Any) -> dict[str, Any]:
    """The options that were given, in plain Python types, with the function's `own` parameters."""
    known = [*allowed.__annotations__, *own]
    for name in options:
        if name not in known:
            raise NbsqlError(f'There is no option "{name}".{nearest(name, known)}')
    given = {name: value for name, value in {**options, **own}.items() if value is not None}
    for name, value in given.items():
        if name in ("features", "exclude", "by", "keep") and isinstance(value, Mapping):
            given[name] = plain(value.keys())
        elif name == "monotone" and isinstance(value, Mapping):
            given[name] = {plain(column): plain_class(label) for column, label in value.items()}
        elif name not in ReadOptions.__annotations__:
            given[name] = plain_class(value) if name in ("positive", "score") else plain(value)
    for name in ("spreadsheet", "progress"):  # the switches that only Python has
        if given.get(name, False) not in (False, True):
            raise NbsqlError(f"{name} must be true or false, not {given[name]}.")
    return given


def plain(value: Any) -> Any:
    """Values as the macros expect them: lists and dicts, with no enums, NumPy scalars or decimals."""
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, Mapping):
        return {plain_class(key): plain(item) for key, item in value.items()}
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, decimal.Decimal):
        return float(value)
    if getattr(value, "ndim", None) == 0:
        return value.item()
    return [plain(item) for item in value] if isinstance(value, Iterable) else value


def plain_class(value: Any) -> Any:
    """A decimal keeps its digits, since they may be all that tells two classes apart. A midnight is its day."""
    value = format(value, "f") if isinstance(value, decimal.Decimal) else plain(value)
    return value.date() if isinstance(value, datetime.datetime) and value.time() == datetime.time() else value


def named(options: Mapping[str, Any], *names: str) -> set[str]:
    """The columns that these options name, in lower case."""
    values = [options.get(name, []) for name in names]
    return {str(item).lower() for value in values for item in (value if isinstance(value, list | dict) else [value])}


def reading(options: Mapping[str, Any]) -> ReadOptions:
    return cast(ReadOptions, {name: options[name] for name in ReadOptions.__annotations__ if name in options})
