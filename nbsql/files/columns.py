"""The type of a column, decided from its profile, and the SQL that converts its cells."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from nbsql.errors import NbsqlError, warn
from nbsql.files.cells import FALSE, GROUPING_SPACES, NOT_AVAILABLE, TRUE, Cells, Profile, listed, tidied, total
from nbsql.files.options import Ask, ReadOptions, Wanted, markers, shown, spell
from nbsql.render import literal, macros

WHOLE = {"whole", "long"}
NUMBERS = WHOLE | {"fraction", "point or thousands", "signed", "huge", "exponent"}
ALMOST_NUMBERS = {"foreign number", "measure"}
TIMES = {"date", "timestamp", "zoned", "local date", "short date"}
ABSENT = {"not available"}

_ORDERS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d", "%y %m %d"]
_WORDED = ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"]
DAYS = [order.replace(" ", mark) for order in _ORDERS for mark in "/-."]
DAYS += [form.replace("%b", month) for form in _WORDED for month in ("%b", "%B")] + ["%d-%b-%y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


class Doubt(NbsqlError):
    """A column that cannot be typed with confidence. Unless it is used, it passes through as text."""


@dataclass(frozen=True)
class Column:
    name: str
    title: str  # how a message about it starts
    cell: str  # SQL for the tidied text
    profile: Profile
    options: ReadOptions
    required: str | None


@dataclass(frozen=True)
class Scan:
    """A file's columns, as SQL over `rows`."""

    ask: Ask
    source: str  # the file, for messages
    rows: str
    wanted: Wanted
    values: dict[str, str] = field(default_factory=dict)
    as_typed: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, cell: str, profile: Profile, required: str | None) -> None:
        """Adds a column of text cells, converted to the `required` type or to the one that they seem to have."""
        options, used = self.wanted.options, self.wanted.used(name)
        text = tidied(cell, options) if profile.untidy else cell
        column = Column(name, f"Column {shown(name)} of {self.source}", text, profile, options, required)
        convert = {"number": _number, "time": _time, "boolean": _boolean}.get(required or _apparent_type(profile, used))
        try:
            self.values[name] = convert(self, column) if convert else text
        except Doubt as doubt:
            if used:
                raise NbsqlError(str(doubt)) from None
            self.values[name] = text


def _apparent_type(profile: Profile, used: bool) -> str:
    """What most cells are. A few strays do not make a column text: they are reported."""
    present = profile.without(ABSENT | {"placeholder", "infinite"})
    dated = total(group for group in present if group.fits or group.shape in TIMES)
    if 2 * dated > total(present):
        return "time"
    shapes = {group.shape for group in present}
    if "padded" in shapes and (not shapes & {"fraction", "foreign number"} or shapes <= NUMBERS | {"padded"}):
        return "text"
    # Identifiers, which a DOUBLE would round or respell: 20 digits, +4930123456, 12E345.
    if "huge" in shapes and "fraction" not in shapes:
        return "text"
    if not used and not shapes <= WHOLE and shapes & {"long", "huge", "signed", "exponent"}:
        return "text"
    numeric, words = profile.having(NUMBERS | ALMOST_NUMBERS), profile.without(NUMBERS | ALMOST_NUMBERS | ABSENT)
    if _are_levels(profile) or _are_codes(profile):
        return "text"
    # One word, however common, is a marker of missing values among numbers that vary.
    lone_word = sum(group.distinct for group in words) == 1 and sum(group.distinct for group in numeric) > 2
    return "number" if 2 * total(numeric) > total(present) or lone_word else "text"


def _are_levels(profile: Profile) -> bool:
    """Whether a few values repeat throughout, as 2, 4, "more" or "36 months", "60 months" do."""
    rows, distinct = total(profile.groups), sum(group.distinct for group in profile.groups)
    worded = total(profile.having({"word", "measure"}))
    return distinct <= 12 and rows >= 5 * distinct and 20 * worded >= rows


def _are_codes(profile: Profile) -> bool:
    """Whether the words among the numbers are too many and varied to be slips, as in ticket numbers."""
    words = profile.having({"word"})
    return sum(group.distinct for group in words) >= 20 and 10 * total(words) >= total(profile.groups)


def _number(scan: Scan, column: Column) -> str:
    profile, options = column.profile, column.options
    if strays := profile.without(NUMBERS | ABSENT | {"padded", "infinite"}):
        raise _stray(column, strays, "numbers", _number_remedy(column, strays[0]))
    if (unsure := profile.having({"point or thousands"})) and not profile.having({"fraction"}):
        raise Doubt(
            f"{column.title} has numbers like {shown(unsure[0].example)}, where the point may mark decimals or "
            f"thousands. Pass {spell('decimal', '.')} or {spell('thousands', '.')}."
        )
    sql = _present(column)
    if options.get("thousands") == " ":
        sql = f"regexp_replace({sql}, {literal(GROUPING_SPACES)}, '', 'g')"
    elif "thousands" in options:
        sql = f"replace({sql}, {literal(options['thousands'])}, '')"
    if options.get("decimal") == ",":
        sql = f"replace({sql}, ',', '.')"
    if profile.having(WHOLE) and not profile.without(WHOLE | ABSENT):
        return f"CAST({sql} AS BIGINT)"
    return _code(scan, column, sql) if column.name.lower() in scan.wanted.codes else f"CAST({sql} AS DOUBLE)"


def _code(scan: Scan, column: Column, number: str) -> str:
    """Numbers that name things. Where a DOUBLE would make two of them one, as with 1.1 and 1.10, they stay text."""
    cells = f"(SELECT DISTINCT {_present(column)} AS cell, {number} AS number FROM {scan.rows})"
    if column.profile.having({"huge"}) and not column.profile.without(WHOLE | ABSENT | {"huge"}):
        [(fits,)] = scan.ask(f"SELECT bool_and(length(ltrim(number, '-')) <= 38) FROM {cells}")
        if fits:
            return f"CAST({number} AS DECIMAL(38, 0))"
    spelling = macros().spelling("number")
    clashes = scan.ask(f"""SELECT arg_min(cell, {spelling}), arg_max(cell, {spelling}) FROM {cells}
        WHERE isfinite(CAST(number AS DOUBLE))
        GROUP BY CAST(number AS DOUBLE) HAVING count(DISTINCT {spelling}) > 1 ORDER BY 1 LIMIT 1""")
    if clashes:
        start = f"{column.title} has both {' and '.join(map(shown, clashes[0]))}"
        if not column.required:
            warn(f"{start}, so it is read as text. If they are one value, spell them alike.")
            return _present(column)
        warn(
            f"{start}, which count as one because the model learnt numbers. To keep them apart, train on this file too."
        )
    return f"CAST({number} AS DOUBLE)"


def _number_remedy(column: Column, stray: Cells) -> str:
    if stray.shape == "measure":
        return "Remove the unit from the cells"
    if stray.shape in TIMES and column.required:
        return "If the model learnt a spreadsheet's serial dates, train it again on dates"
    if stray.shape != "foreign number":
        return _missing_remedy(column, stray)
    text = re.sub(GROUPING_SPACES, " ", stray.example)
    notations = [
        " and ".join(spell(name, mark) for name, mark in [("thousands", group), ("decimal", point)] if mark in text)
        for group, point in (",.", ".,", " ,", " .", "'.")
        if re.fullmatch(rf"[-+]?([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+)([{point}][0-9]+)?", text)
    ]
    return "Pass " + ", or ".join(dict.fromkeys(notations)) if notations else "Write numbers like -1234.5"


def _time(scan: Scan, column: Column) -> str:
    present, sql = column.profile.without(ABSENT), _present(column)
    shapes = {group.shape for group in present}
    date_format = column.options.get("date_format")
    if date_format and present and all(group.fits for group in present):
        parsed = f"strptime({sql}, {literal(date_format)})"
        if "%z" in date_format.lower():
            return f"timezone('UTC', {parsed})"
        return f"CAST({parsed} AS {'TIMESTAMP' if re.search('%-?[HIMSTXc]', date_format) else 'DATE'})"
    if shapes <= {"date", "timestamp"}:
        return f"CAST({sql} AS {'DATE' if shapes == {'date'} else 'TIMESTAMP'})"
    if shapes == {"zoned"}:
        return f"timezone('UTC', CAST({sql} AS TIMESTAMPTZ))"
    if date_format:
        strays = [group for group in present if not group.fits]
        raise _stray(column, strays, f"dates like {shown(date_format)}", _time_remedy(column, strays[0]))
    if shapes in ({"local date"}, {"short date"}):
        return _local_time(scan, column, present[0].example)
    usual = next((group.shape for group in present if group.shape in TIMES), None)
    strays = [group for group in present if group.shape != usual]
    raise _stray(column, strays, "dates of one format", _time_remedy(column, strays[0]))


def _local_time(scan: Scan, column: Column, example: str) -> str:
    """Dates such as 13/02/2024, which are read when exactly one order of day and month fits them all."""
    sql = _present(column)
    # Python picks the candidates because its %Y, unlike DuckDB's, insists on four digits.
    forms = {day: day + clock for day in DAYS for clock in CLOCKS if _parses(example, day + clock)}
    if any("%b" in day for day in forms):  # May is both a short and a full name
        forms = dict([next(iter(forms.items()))])
    formats = {
        day: listed(dict.fromkeys(form + clock for form in (day, day.replace("%b", "%B")) for clock in CLOCKS))
        for day in forms
    }
    misfits = [f"min({sql}) FILTER (try_strptime({sql}, [{each}]) IS NULL)" for each in formats.values()]
    timing = f"bool_or(contains({sql}, ':'))"
    [(timed, *failed)] = scan.ask(f"SELECT {', '.join([timing, *misfits])} FROM {scan.rows}")
    fitting = [day for day, misfit in zip(forms, failed, strict=True) if misfit is None]
    if len(fitting) == 1:
        return f"CAST(strptime({sql}, [{formats[fitting[0]]}]) AS {'TIMESTAMP' if timed else 'DATE'})"
    start = f"{column.title} has dates"
    if fitting:
        choices = " or ".join(spell("date_format", forms[day]) for day in fitting)
        raise Doubt(f"{start} like {shown(example)}, whose parts could be in either order. Pass {choices}.")
    examples = " and ".join(map(shown, dict.fromkeys([example, *failed])))
    raise Doubt(
        f"{start} that fit no one format, such as {examples}. Correct them, or pass their format, as in "
        f"{spell('date_format', '%d/%m/%Y')}.{_as_categories(column)}"
    )


def _parses(text: str, date_format: str) -> bool:
    try:
        datetime.strptime(text, date_format)
    except ValueError:
        return False
    return True


def _time_remedy(column: Column, stray: Cells) -> str:
    if stray.shape in ("placeholder", "word") and not re.search("[0-9]", stray.example):
        return _missing_remedy(column, stray)
    return f"Write every date like 2024-12-31, or pass their format, as in {spell('date_format', '%d/%m/%Y')}"


def _boolean(_scan: Scan, column: Column) -> str:
    if strays := [group for group in column.profile.without(ABSENT) if not group.fits]:
        raise _stray(column, strays, "true or false", _missing_remedy(column, strays[0]))
    cell = f"lower({column.cell})"
    true, false = (f"list_contains([{listed(spellings)}], {cell})" for spellings in (TRUE, FALSE))
    return f"CASE WHEN {true} THEN true WHEN {false} THEN false END"


def _present(column: Column) -> str:
    """SQL for the cell, with NA, NaN and null as NULL."""
    if not column.profile.having(ABSENT):
        return column.cell
    return f"CASE WHEN NOT list_contains([{listed(NOT_AVAILABLE)}], lower({column.cell})) THEN {column.cell} END"


def _missing_remedy(column: Column, stray: Cells) -> str:
    known = markers(column.options)
    remedy = (
        f"If that marks a missing value, pass {spell('missing', [*known, stray.example] if known else stray.example)}"
    )
    if stray.count > 1 or re.search("[0-9]", stray.example) or stray.shape == "placeholder":
        return remedy
    if "names" in column.options:
        return remedy + f"; if it is the file's own header, pass {spell('skip', 1)}"
    return remedy + "; if it is in a row of units, headings or notes, delete that row"


def _stray(column: Column, strays: list[Cells], expected: str, remedy: str) -> Doubt:
    count = total(strays)
    return Doubt(
        f"{column.title} {'must' if column.required else 'seems to'} hold {expected}, "
        f"but {f'{count:,} cells do not, such as' if count > 1 else 'one cell is'} {shown(strays[0].example)}. "
        f"{remedy}.{_as_categories(column)}"
    )


def _as_categories(column: Column) -> str:
    if column.required:
        return ""
    return f' To read the column as text, pass kinds={{{shown(column.name)}: "categorical"}} (--kind).'
