"""The options that describe a file, and how messages spell them."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from nbsql.errors import NbsqlError, nearest

Ask = Callable[[str], list[tuple[Any, ...]]]  # gives the rows of a DuckDB query


class ReadOptions(TypedDict, total=False):
    """What a text file cannot say about itself."""

    encoding: str
    names: Sequence[str]
    missing: str | Sequence[str]
    delimiter: str
    quote: str
    skip: int
    decimal: str
    thousands: str
    date_format: str


@dataclass(frozen=True)
class Wanted:
    """How to read a file. Columns go by their lower-cased names."""

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, str] = field(default_factory=dict)  # number, text, boolean or time; others are inferred
    used: Callable[[str], bool] = lambda name: True  # a doubtful column is refused if used, and is otherwise text
    codes: Collection[str] = ()  # labels, groups and categories, in which two values must not become one number
    listed: Collection[str] = ()  # the columns that hold a list in each row
    copied_to: str | None = None  # CSV or JSON, if the rows will be written out in that format


APPLICABLE = {
    "Parquet": set(),
    "JSON": {"encoding", "missing", "date_format"},
    "CSV": set(ReadOptions.__annotations__),
}


def shown(value: object) -> str:
    """A name or a cell as a message quotes it: on one line, and short."""
    if isinstance(value, str) and len(value) > 60:
        value = value[:57] + "..."
    return json.dumps(value, ensure_ascii=False, default=repr)


def spell(option: str, value: object) -> str:
    """An option as both Python and command-line users would look for it."""
    return f"{option}={shown(value)} (--{option.replace('_', '-')})"


def markers(options: ReadOptions) -> list[str]:
    missing = options.get("missing", [])
    return [marker.strip() for marker in ([missing] if isinstance(missing, str) else missing)]


def checked(options: ReadOptions, file_format: str) -> ReadOptions:
    """The options that were given, refused unless they are well formed and suit the format."""
    given = options.copy()
    for option, value in options.items():
        if option not in APPLICABLE["CSV"]:
            raise NbsqlError(f"There is no option {shown(option)}.{nearest(option, APPLICABLE['CSV'])}")
        if value is None:
            del given[option]  # type: ignore[misc]
        elif option not in APPLICABLE[file_format]:
            raise NbsqlError(f"{spell(option, value)} does not apply to {file_format} files. Leave it out.")
        elif expected := _expected(option, value):
            raise NbsqlError(f"{spell(option, value)} must be {expected}.")
    if given.get("delimiter") == r"\t":  # what a shell makes of '\t'
        given["delimiter"] = "\t"
    if given.get("thousands") == ".":
        given.setdefault("decimal", ",")
    if given.get("thousands") == given.get("decimal", "."):
        raise NbsqlError(f"{spell('thousands', given['thousands'])} is also the decimal mark. Pass another decimal.")
    if given.get("delimiter") == given.get("quote", '"'):
        raise NbsqlError(f"{spell('delimiter', given['delimiter'])} is also the quote. Pass another delimiter.")
    return given


def _expected(option: str, value: object) -> str | None:
    """What the value should have been, or None when it is fine."""
    text = isinstance(value, str) and value != ""
    character = isinstance(value, str) and len(value) == 1 and value not in "\r\n\0"
    texts = isinstance(value, Sequence) and all(isinstance(item, str) for item in value)
    fine, expected = {
        "encoding": (text, 'the name of an encoding, such as "windows-1252"'),
        "names": (texts and bool(value) and not text, "a list of column names"),
        "missing": (texts, "a string or a list of strings"),
        "delimiter": (character or value == r"\t", "one character"),
        "quote": (character or value == "", 'one character, or "" for none'),
        "skip": (type(value) is int and value >= 0, "a number of lines, 0 or more"),
        "decimal": (value in (".", ","), '"." or ","'),
        "thousands": (value in (",", ".", " ", "'"), "a comma, a point, a space or an apostrophe"),
        "date_format": (text and "%" in str(value), 'a format such as "%d/%m/%Y"'),
    }[option]
    return None if fine else expected
