"""The keyword options that several functions share, and their checking."""

import datetime
import decimal
import numbers
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, cast

from nbsql.engines import Target
from nbsql.errors import NbsqlError, nearest
from nbsql.files import ReadOptions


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


class Output(TypedDict, total=False):
    into: Target | None
    spreadsheet: bool


class SourceOutput(ReadOptions, Output, total=False):
    pass


class ScoreOptions(SourceOutput, total=False):
    priors: Mapping[Any, float] | str | None


class RowOptions(ScoreOptions, total=False):
    keep: str | Sequence[str] | None
    prefix: str
    ordered: bool


_NAME_LISTS = ("features", "exclude", "by", "keep")
_NAMES = ("weight", "token_pattern", "prefix")
_CLASS_KEYED = ("priors", "costs")


def checked(options: Mapping[str, Any], allowed: type, *others: str) -> dict[str, Any]:
    """The options that were given, in plain Python types. `others` are the function's own parameters."""
    known = [*allowed.__annotations__, *others]
    given = {}
    for name, value in options.items():
        if name not in known:
            raise NbsqlError(f'There is no option "{name}".{nearest(name, known)}')
        if value is None:
            continue
        if name in _NAME_LISTS:
            value = list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else [value]
            for item in value:
                text(name, item)
        elif name in _NAMES:
            text(name, value)
        elif name == "kinds" and isinstance(value, Mapping):
            value = {text(name, column): text(name, kind) for column, kind in value.items()}
        elif name in _CLASS_KEYED or isinstance(value, numbers.Number):
            value = plain(value)
        given[name] = value
    return given


def text(option: str, value: object) -> str:
    if not isinstance(value, str):
        raise NbsqlError(f"{option} takes names as text, not {value!r}.")
    return value


def plain(value: Any) -> Any:
    """Classes and numbers as the macros expect them: no NumPy scalars or decimals, and text in NFC."""
    if isinstance(value, Mapping):
        return {plain_class(key): plain(item) for key, item in value.items()}
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, decimal.Decimal):
        return float(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def plain_class(value: Any) -> Any:
    """A decimal keeps its digits, since they may be all that tells two classes apart."""
    return format(value, "f") if isinstance(value, decimal.Decimal) else plain(value)


def reading(options: Mapping[str, Any]) -> ReadOptions:
    return cast(ReadOptions, {name: options[name] for name in ReadOptions.__annotations__ if name in options})
