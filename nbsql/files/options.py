"""The options that describe a file, and how messages spell them."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, cast

from nbsql.errors import NbsqlError
from nbsql.render import macros, nearest

Ask = Callable[[str], list[tuple[Any, ...]]]  # gives the rows of a DuckDB query

LONGEST_LINE = 16_000_000  # bytes
MOST_COLUMNS = 10_000  # DuckDB takes about 100 KB for each, used or not


class ReadOptions(TypedDict, total=False):
    """What a file cannot say about itself."""

    encoding: str
    names: Sequence[str]
    missing: str | Sequence[str]
    delimiter: str
    quote: str
    skip: int
    decimal: str
    thousands: str
    date_format: str
    sheet: str


@dataclass(frozen=True)
class Wanted:
    """How to read a file. Columns go by their lower-cased names."""

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, str] = field(default_factory=dict)  # a model's; others are inferred
    used: Callable[[str], bool] = lambda name: True
    codes: Collection[str] = ()  # labels, groups and categories, in which two values must not become one number
    spelt: Collection[str] = ()  # those that the user calls categorical
    listed: Collection[str] = ()  # the columns that hold a list in each row
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)  # those that a model reads within a column
    is_boolean: Callable[[str, str], bool] = lambda name, cell: False  # whether a true or false so spelled is no text
    copied_to: str | None = None  # CSV or JSON, if the rows will be written out in that format

    def needs(self, name: str) -> bool:
        """Whether a column must be understood. Any other is text, unless it is plainly something else."""
        return self.used(name) and name.lower() not in self.spelt

    def check_width(self, source: str, names: Sequence[str]) -> None:
        """Refuses too many columns before a query on them can run out of memory."""
        limit = macros().limits()["features"]
        # Labels and groups are among the codes. The other two that may be no features are a weight and a split's time.
        features = sum(self.used(name) and name.lower() not in self.codes for name in names if name) - 2
        if len(names) > MOST_COLUMNS:
            fault = f"has over {MOST_COLUMNS:,} columns, and the limit is {limit} features"
            raise NbsqlError(f"{source} {fault}. Save fewer, or convert it to Parquet and choose some with features.")
        if features > limit:
            remedy = "Choose some with features or exclude"
            raise NbsqlError(f"{source} has {len(names):,} columns, more than the limit of {limit} features. {remedy}.")


@dataclass(frozen=True)
class Selection:
    """SQL over `rows` for each column, and for the cells of some as they were typed."""

    rows: str
    values: dict[str, str] = field(default_factory=dict)
    as_typed: dict[str, str] = field(default_factory=dict)


# For each option: a pattern for its value, that in words, and the formats that it applies to.
RULES = {
    "encoding": (".+", 'the name of an encoding, such as "windows-1252"', "CSV JSON"),
    "names": (None, "a list of column names", "CSV workbook"),
    "missing": ("(?s).*", "a string or a list of strings", "CSV JSON workbook"),
    "delimiter": (r"[^\r\n\0]|\\t", "one character", "CSV"),
    "quote": (r"[^\r\n\0]?", 'one character, or "" for none', "CSV"),
    "skip": (None, "a number of lines, 0 or more", "CSV workbook"),
    "decimal": ("[.,]", '"." or ","', "CSV workbook"),
    "thousands": ("[,. ']", "a comma, a point, a space or an apostrophe", "CSV workbook"),
    "date_format": (".*%.*", 'a format such as "%d/%m/%Y"', "CSV JSON workbook"),
    "sheet": (".+", "the name of a sheet", "workbook"),
}


def shown(value: object) -> str:
    """A name or a cell as a message quotes it: on one line, and short."""
    if isinstance(value, str) and len(value) > 60:
        value = value[:57] + "..."
    return json.dumps(value, ensure_ascii=False, default=repr)


def spell(option: str, value: object) -> str:
    """An option as both Python and command-line users would look for it."""
    return f"{option}={shown(value)} (--{option.replace('_', '-')})"


def checked(options: ReadOptions, file_format: str) -> ReadOptions:
    """The options that were given, refused unless they are well formed and suit the format. `missing` is a list."""
    given = cast(ReadOptions, {option: value for option, value in options.items() if value is not None})
    for option, value in given.items():
        if option not in RULES:
            raise NbsqlError(f"There is no option {shown(option)}.{nearest(option, RULES)}")
        pattern, expected, formats = RULES[option]
        texts = isinstance(value, Sequence) and all(isinstance(item, str) for item in value)
        others = {"names": texts and value, "missing": texts, "skip": type(value) is int and value >= 0}
        if file_format not in formats:
            raise NbsqlError(f"{spell(option, value)} does not apply to {file_format} files. Leave it out.")
        if not (pattern and re.fullmatch(pattern, value) if isinstance(value, str) else others.get(option)):
            raise NbsqlError(f"{spell(option, value)} must be {expected}.")
    if (missing := given.get("missing")) is not None:
        given["missing"] = [marker.strip() for marker in ([missing] if isinstance(missing, str) else missing)]
    if given.get("delimiter") == r"\t":  # what a shell makes of '\t'
        given["delimiter"] = "\t"
    if given.get("thousands") == ".":
        given.setdefault("decimal", ",")
    if given.get("thousands") == given.get("decimal", "."):
        raise NbsqlError(f"{spell('thousands', given['thousands'])} is also the decimal mark. Pass another decimal.")
    if given.get("delimiter") == given.get("quote", '"'):
        raise NbsqlError(f"{spell('delimiter', given['delimiter'])} is also the quote. Pass another delimiter.")
    return given
