"""JSON Lines, whose scalar values are typed by the same rules as the cells of a CSV file."""

import re
from collections.abc import Sequence

import duckdb

from nbsql.errors import NbsqlError
from nbsql.files.cells import profile, tidied
from nbsql.files.columns import Column, Scan, converted
from nbsql.files.decoding import not_encoded_as, without_bom
from nbsql.files.options import Ask, Wanted, shown
from nbsql.files.paths import File
from nbsql.render import literal

MAX_KEYS = 10_000
NUMERIC = {"BIGINT", "UBIGINT", "DOUBLE"}


def read_json(ask: Ask, source: str, files: Sequence[File], wanted: Wanted) -> Scan:
    options, types, used = wanted.options, wanted.types, wanted.used
    compression = files[0].compression if len({file.gzipped for file in files}) == 1 else "'auto_detect'"
    layout = "auto" if files[0].name.lower().removesuffix(".gz").endswith(".json") else "newline_delimited"
    paths = ", ".join(without_bom(file).sql for file in files)
    arguments = f"[{paths}], format = '{layout}', compression = {compression}, hive_partitioning = false"
    held = _keys(ask, source, files[0], arguments)
    names = [key.strip() or f"column{place}" for place, key in enumerate(held, 1)]
    spellings: dict[str, str] = {}
    for key, name in zip(held, names, strict=True):
        if (other := spellings.setdefault(name.lower(), key)) != key:
            raise NbsqlError(f"{source} has both the keys {shown(other)} and {shown(key)}. Spell them one way.")

    declared = ", ".join(
        f"{literal(key)}: '{'JSON' if kinds & {'ARRAY', 'OBJECT'} else 'VARCHAR'}'" for key, kinds in held.items()
    )
    cells = [f"c{place}" for place in range(len(names))]
    rows = f"read_json({arguments}, records = true, columns = {{{declared}}}) AS nbsql_records({', '.join(cells)})"
    nested = [bool(kinds & {"ARRAY", "OBJECT"}) for kinds in held.values()]
    required = [
        types.get(name.lower(), "boolean" if kinds == {"BOOLEAN"} else None)
        for name, kinds in zip(names, held.values(), strict=True)
    ]
    scalars = ["NULL" if is_nested else cell for cell, is_nested in zip(cells, nested, strict=True)]
    booleans = [place for place, each in enumerate(required) if each == "boolean"]
    profiles, _ = profile(ask, rows, scalars, booleans, "CAST(NULL AS VARCHAR)", options)

    values, as_typed = {}, {}
    for place, (name, cell, kinds) in enumerate(zip(names, cells, held.values(), strict=True)):
        if nested[place]:
            sql = _tokens(ask, rows, cell, kinds) if required[place] in (None, "text") else None
            if sql is None and used(name):
                raise NbsqlError(
                    f"Key {shown(name)} of {source} holds nested values that are not {_expected(required[place])}. "
                    "Flatten it, or leave it out with exclude (--exclude)."
                )
        else:
            text = tidied(cell, options) if profiles[place].untidy else cell
            code = name.lower() in wanted.codes
            sql = converted(
                ask, rows, Column(name, source, text, profiles[place], options, used(name), required[place], code)
            )
            if wanted.copied_to == "CSV" or (wanted.copied_to and kinds == {"VARCHAR"}):
                as_typed[name] = cell
        values[name] = sql or cell
    return Scan(rows, values, as_typed)


def _expected(required: str | None) -> str:
    return "all lists of strings or all maps of token to count" if required in (None, "text") else f"a {required}"


def _keys(ask: Ask, source: str, first: File, arguments: str) -> dict[str, set[str]]:
    """The JSON types under each key, in all rows. DuckDB's own detection samples, and guesses at dates."""
    try:
        found = ask(f"""
            SELECT key, list(DISTINCT kind) FROM (
                SELECT unnest(keys) AS key, unnest(kinds) AS kind, generate_subscripts(keys, 1) AS place FROM (
                    SELECT CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json) ELSE [NULL] END AS keys,
                        json_type(json, '$.*') AS kinds
                    FROM read_json_objects({arguments})
                )
            )
            GROUP BY key ORDER BY max(place), key LIMIT {MAX_KEYS + 1}
        """)
    except duckdb.InvalidInputException as error:
        fault = re.search(
            r'Malformed JSON in file "(.*)", at byte \d+ in (line|record/value) (\d+): ([^.\n]*)', str(error)
        )
        if not fault:
            raise
        if re.search("UTF-|utf-", fault[4]):
            raise not_encoded_as("utf-8", first, fault[3]) from None
        raise NbsqlError(
            f"{source} is not valid JSON near line {fault[3]}: {fault[4]}. Write one object on each line."
        ) from None
    held = {key: set(kinds) - {"NULL"} for key, kinds in found}
    if None in held:
        raise NbsqlError(f"{source} has a record that is not a JSON object. Write one object on each line.")
    if "" in held:
        raise NbsqlError(f"{source} has an empty key. Give it a name.")
    if not held:
        raise NbsqlError(f"{source} is empty.")
    if len(held) > MAX_KEYS:
        raise NbsqlError(f"{source} has over {MAX_KEYS:,} keys. Put token counts in an object under one key.")
    return held


def _tokens(ask: Ask, rows: str, cell: str, kinds: set[str]) -> str | None:
    """SQL for a list of strings or a map of token to count, if every value is one."""
    if len(kinds) > 1:
        return None
    path = "$[*]" if kinds == {"ARRAY"} else "$.*"
    found = ask(f"SELECT DISTINCT unnest(json_type({cell}, '{path}')) FROM {rows}")
    inner = {kind for (kind,) in found} - {"NULL"}
    if kinds == {"ARRAY"}:
        return f"CAST({cell} AS VARCHAR[])" if inner <= {"VARCHAR"} else None
    return f"CAST({cell} AS MAP(VARCHAR, {'DOUBLE' if 'DOUBLE' in inner else 'BIGINT'}))" if inner <= NUMERIC else None
