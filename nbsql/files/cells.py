"""For every column, the number of cells of each shape: whole number, date, word and so on."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from nbsql.files.options import Ask, ReadOptions, markers
from nbsql.render import literal

SAMPLE_ROWS = 10_000
WHOLE_NUMBER = "-?(0|[1-9][0-9]{0,14})"  # a DOUBLE holds these exactly
SPACES = "' ' || chr(9) || chr(160)"
NOT_AVAILABLE = ["na", "nan", "null"]
PLACEHOLDERS = ["n/a", "n.a.", "none", "nil", "missing", "unknown"]
TRUE = ["true", "t", "yes", "y", "1", "1.0"]
FALSE = ["false", "f", "no", "n", "0", "0.0"]
GROUPING_SPACES = "[ \u00a0\u202f]"


@dataclass(frozen=True)
class Cells:
    """The cells of one column that have one shape."""

    shape: str
    fits: bool  # they parse as a boolean, if the column must be one, or else with date_format
    count: int
    distinct: int  # approximate
    example: str


@dataclass
class Profile:
    groups: list[Cells] = field(default_factory=list)
    untidy: bool = False  # some cell needs trimming, or marks a missing value

    def having(self, shapes: Collection[str]) -> list[Cells]:
        return [group for group in self.groups if group.shape in shapes]

    def without(self, shapes: Collection[str]) -> list[Cells]:
        return [group for group in self.groups if group.shape not in shapes]


def total(groups: Iterable[Cells]) -> int:
    return sum(group.count for group in groups)


def listed(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def tidied(cell: str, options: ReadOptions) -> str:
    """SQL for a cell without the spaces around it, and NULL when it is missing."""
    # trim walks the whole string, so cheap tests come first.
    spaced = f"{cell} < '!' OR suffix({cell}, ' ') OR suffix({cell}, chr(9)) OR contains({cell}, chr(160))"
    sql = f"CASE WHEN {spaced} THEN nullif(trim({cell}, {SPACES}), '') ELSE {cell} END"
    if missing := markers(options):
        sql = f"CASE WHEN NOT list_contains([{listed(missing)}], {sql}) THEN {sql} END"
    return sql


def profile(
    ask: Ask, rows: str, cells: Sequence[str], types: Sequence[str | None], row_kind: str, options: ReadOptions
) -> tuple[list[Profile], Mapping[str, Cells]]:
    """The profile of each of `cells`, which must have these `types`, and the rows counted by the SQL `row_kind`."""
    booleans = [place for place, required in enumerate(types) if required == "boolean"]

    def count(source: str, columns: Iterable[str]) -> list[Profile]:
        return _count(ask, source, [*columns, f"coalesce({row_kind}, 'data')"], booleans, options)

    *sample, kinds = count(f"(FROM {rows} LIMIT {SAMPLE_ROWS})", cells)
    if total(kinds.groups) < SAMPLE_ROWS:
        return sample, {group.shape: group for group in kinds.groups}

    # Checking that a cell is like those in the sample is several times cheaper than finding its shape.
    checks = {place: check for place, cell in enumerate(cells) if (check := _plain(cell, sample[place], options))}
    unlike = {place: f"CASE WHEN NOT ({check}) THEN {cells[place]} END" for place, check in checks.items()}
    *found, kinds = count(rows, (unlike.get(place, cell) for place, cell in enumerate(cells)))
    surprising = [place for place in checks if found[place] != Profile()]
    scale = total(kinds.groups) / SAMPLE_ROWS
    for place in checks:
        found[place] = Profile([replace(group, count=round(group.count * scale)) for group in sample[place].groups])
    if surprising:
        again = count(rows, (cell if place in surprising else "NULL" for place, cell in enumerate(cells)))
        for place in surprising:
            found[place] = again[place]
    return found, {group.shape: group for group in kinds.groups}


def _plain(cell: str, sample: Profile, options: ReadOptions) -> str | None:
    """A test that a cell would not change the type that a well-filled column's sample points to."""
    shapes = {group.shape for group in sample.groups}
    if sample.untidy or 2 * total(sample.groups) < SAMPLE_ROWS or any(group.fits for group in sample.groups):
        return None
    if shapes == {"word"} and sample.groups[0].example >= "A":
        ends = " OR ".join(f"suffix({cell}, {space})" for space in SPACES.split(" || "))
        test = f"{cell} >= 'A' AND NOT (prefix({cell}, chr(160)) OR {ends})"
    elif shapes in ({"whole"}, {"fraction"}, {"whole", "fraction"}) and "thousands" not in options:
        decimals = f"([{options.get('decimal', '.')}][0-9]+)?" if "fraction" in shapes else ""
        test = f"regexp_full_match({cell}, '{WHOLE_NUMBER}{decimals}')"
    else:
        return None
    missing = markers(options)
    return f"{test} AND NOT list_contains([{listed(missing)}], {cell})" if missing else test


def _count(ask: Ask, rows: str, cells: Sequence[str], booleans: list[int], options: ReadOptions) -> list[Profile]:
    """Profile the cells in one query. The last of them is taken to be its own shape."""
    fits = "false"
    if "date_format" in options:
        date_format = literal(options["date_format"])
        parsed = f"try_strptime(cell, {date_format})"
        # strptime would read the number 1234 as a date in %Y%m%d.
        fits = f"{parsed} IS NOT NULL AND (regexp_matches(cell, '[^0-9]') OR strftime({parsed}, {date_format}) = cell)"
    if booleans:
        is_boolean = f"list_contains([{listed(TRUE + FALSE)}], lower(cell))"
        fits = f"CASE WHEN list_contains({booleans}, place) THEN {is_boolean} ELSE {fits} END"
    # Stacking the columns keeps the query the same size for any width; planning a CASE per column is slow.
    found = ask(f"""
        WITH nbsql_stacked AS (
            SELECT unnest({list(range(len(cells)))}) AS place, unnest([{", ".join(cells)}]) AS raw
            FROM {rows}
        ), nbsql_tidied AS (
            SELECT place, raw, {tidied("raw", options)} AS cell FROM nbsql_stacked WHERE raw IS NOT NULL
        )
        SELECT place,
            CASE WHEN place = {len(cells) - 1} THEN raw WHEN cell IS NOT NULL THEN {_shape(options)} END AS shape,
            coalesce({fits}, false) AS fits, count(*), approx_count_distinct(cell), min(cell),
            bool_or(cell IS DISTINCT FROM raw)
        FROM nbsql_tidied GROUP BY 1, 2, 3 ORDER BY 4 DESC, 6
    """)
    profiles = [Profile() for _ in range(len(cells))]
    for place, shape, fit, count, distinct, example, untidy in found:
        profiles[place].untidy |= untidy
        if shape:
            profiles[place].groups.append(Cells(shape, fit, count, distinct, example))
    return profiles


def _shape(options: ReadOptions) -> str:
    def matches(pattern: str) -> str:
        return f"regexp_full_match(cell, {literal(pattern)})"

    point = re.escape(options.get("decimal", "."))
    digits = "(0|[1-9][0-9]*)"
    whole = WHOLE_NUMBER
    if "thousands" in options:
        mark = GROUPING_SPACES if options["thousands"] == " " else re.escape(options["thousands"])
        digits = f"(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}({mark}[0-9]{{2,3}})*{mark}[0-9]{{3}})"
        whole = f"-?(0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}({mark}[0-9]{{2,3}}){{0,3}}{mark}[0-9]{{3}})"
    # Where semicolons separate cells, a point often separates thousands.
    unsure = options.get("delimiter") == ";" and not {"decimal", "thousands"} & set(options)
    day = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    moment = rf"{day}[ T][0-9]{{2}}:[0-9]{{2}}(:[0-9]{{2}}(\.[0-9]+)?)?"
    clock = r"([ T][0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?( ?[AaPp][Mm])?)?"
    month = "(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
    small, year = "[0-9]{1,2}", "[12][0-9]{3}"
    dates = f"{small}[-/.]{small}[-/.]{year}|{year}[-/.]{small}[-/.]{small}|{small}[- ]{month}[- ]{year}"
    # Spelled out because classes such as \pL take milliseconds to compile.
    amount = r"[-+−(]?[.,]?[0-9０-９]([0-9０-９.．,'’\x{a0}\x{202f}]| [0-9]{3})*[-)]?"
    currency, letter = "[$¢£¥₠-₿]", "[a-zA-Zа-яµ/²³]"
    unit = (
        f"{GROUPING_SPACES}?([%‰℃元円]|°[CF]?|{currency})|{GROUPING_SPACES}{letter}{{1,8}}[.]?|{letter}{{2,4}}|[a-zK-M]"
    )
    special = "|".join(map(re.escape, NOT_AVAILABLE + PLACEHOLDERS))
    valid = "TRY_CAST(cell AS TIMESTAMP) IS NOT NULL"
    shapes = [
        (matches(whole), "whole"),
        (matches(r"-?[1-9][0-9]{0,2}\.[0-9]{3}") if unsure else "false", "point or thousands"),
        (matches(f"[-+]?({digits}{point}[0-9]*|{point}[0-9]+)([eE][-+]?[0-9]{{1,3}})?"), "fraction"),
        (matches("-?[1-9][0-9]*") + " AND TRY_CAST(cell AS BIGINT) IS NOT NULL", "long"),
        (matches(rf"\+{digits}"), "signed"),
        (matches(f"-?{digits}"), "huge"),
        (matches(f"[-+]?{digits}[eE][-+]?[0-9]{{1,3}}"), "exponent"),
        (matches(f"[-+]?0[0-9]+({point}[0-9]*)?"), "padded"),
        ("strlen(cell) > 48", "word"),
        (f"{matches(day)} AND {valid}", "date"),
        (f"{matches(moment)} AND {valid}", "timestamp"),
        (matches(f"{moment}(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?| UTC)") + f" AND {valid}", "zoned"),
        (matches(f"({dates}){clock}"), "local date"),
        (matches(f"({small}/{small}/|{small}-{small}-|{small}-{month}-)[0-9]{{2}}{clock}"), "short date"),
        (matches("(?i)[-+]inf(inity)?"), "infinite"),
        (matches(r"[-?.*–—]+|#[A-Z/0]+[!?]?|#+|\\N|<NA>"), "placeholder"),
        (matches(r"[0-9]+(st|nd|rd|th)|[0-9]+(\.[0-9]+)*\.[0-9]{1,2}(\.[0-9]+)+|([0-9]+\.){2,}[0-9]{1,2}"), "word"),
        (matches(amount), "foreign number"),
        (matches(f"-?{currency}{GROUPING_SPACES}?{amount}|{amount}({unit})"), "measure"),
    ]
    return f"""CASE WHEN cell >= 'A' AND cell < '[' OR cell >= 'a' AND cell < '{{' THEN CASE
            WHEN strlen(cell) <= 8 AND {matches(f"(?i){special}|inf(inity)?")}
            THEN CASE WHEN list_contains([{listed(NOT_AVAILABLE)}], lower(cell)) THEN 'not available'
                WHEN lower(cell) LIKE 'inf%' THEN 'infinite' ELSE 'placeholder' END
            WHEN strlen(cell) > 48 OR NOT contains(cell, ' ') THEN 'word'
            WHEN {matches(f"{month} {small},? {year}{clock}")} THEN 'local date'
            WHEN {matches(f"(USD|EUR|GBP|CHF) {amount}")} THEN 'measure' ELSE 'word' END
        {" ".join(f"WHEN {test} THEN '{shape}'" for test, shape in shapes)} ELSE 'word' END"""
