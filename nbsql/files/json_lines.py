"""JSON Lines, whose scalar values are typed by the same rules as the cells of a CSV file."""

import re
from collections.abc import Sequence

import duckdb

from nbsql.errors import NbsqlError
from nbsql.files.cells import profile
from nbsql.files.columns import Scan
from nbsql.files.decoding import not_encoded_as, without_bom
from nbsql.files.options import Ask, Wanted, shown
from nbsql.files.paths import File
from nbsql.render import literal

MAX_KEYS = 10_000
NUMERIC = {"BIGINT", "UBIGINT", "DOUBLE"}
NESTED = {"ARRAY", "OBJECT"}


def read_json(ask: Ask, source: str, files: Sequence[File], wanted: Wanted) -> Scan:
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

    cells = [f"c{place}" for place in range(len(names))]
    declared = ", ".join(f"{literal(key)}: '{'JSON' if kinds & NESTED else 'VARCHAR'}'" for key, kinds in held.items())
    rows = f"read_json({arguments}, records = true, columns = {{{declared}}}) AS nbsql_records({', '.join(cells)})"
    keys = list(zip(names, cells, held.values(), strict=True))
    types = [wanted.types.get(name.lower(), "boolean" if kinds == {"BOOLEAN"} else None) for name, _, kinds in keys]
    scalars = ["NULL" if kinds & NESTED else cell for _, cell, kinds in keys]
    profiles, _ = profile(ask, rows, scalars, types, "CAST(NULL AS VARCHAR)", wanted.options)

    scan = Scan(ask, source, rows, wanted)
    for (name, cell, kinds), required, found in zip(keys, types, profiles, strict=True):
        if kinds & NESTED:
            tokens = _tokens(ask, rows, cell, kinds) if required in (None, "text") else None
            if tokens is None and wanted.used(name):
                raise NbsqlError(
                    f"Key {shown(name)} of {source} holds nested values that are not {_expected(required)}. "
                    "Flatten it, or leave it out with exclude (--exclude)."
                )
            scan.values[name] = tokens or cell
        else:
            scan.add(name, cell, found, required)
            if wanted.copied_to == "CSV" or (wanted.copied_to and kinds == {"VARCHAR"}):
                scan.as_typed[name] = cell
    return scan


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
