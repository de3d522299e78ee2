"""JSON Lines, whose scalar values are typed by the same rules as the cells of a CSV file."""

import re
from collections.abc import Sequence
from dataclasses import replace

import duckdb

from nbsql.errors import NbsqlError
from nbsql.files.columns import Scan
from nbsql.files.options import MOST_COLUMNS, Ask, Selection, Wanted, shown
from nbsql.files.paths import File
from nbsql.render import literal, macros

TYPED = [  # what a key holds, what may be inside that, and its type; other objects stay JSON, and have fields
    ({"ARRAY"}, {"NULL", "VARCHAR"}, "VARCHAR[]"),
    ({"ARRAY"}, {"NULL", "BIGINT", "UBIGINT"}, "BIGINT[]"),
    ({"ARRAY"}, {"NULL", "BIGINT", "UBIGINT", "DOUBLE"}, "DOUBLE[]"),
    ({"OBJECT"}, {"NULL", "BIGINT", "UBIGINT"}, "MAP(VARCHAR, BIGINT)"),
    ({"OBJECT"}, {"NULL", "BIGINT", "UBIGINT", "DOUBLE"}, "MAP(VARCHAR, DOUBLE)"),
]


def read_json(ask: Ask, source: str, files: Sequence[File], wanted: Wanted) -> Selection:
    compression = files[0].compression if len({file.gzipped for file in files}) == 1 else "'auto_detect'"
    layout = "auto" if files[0].may_be_json_array else "newline_delimited"
    paths = ", ".join(file.sql for file in files)
    arguments = f"[{paths}], format = '{layout}', compression = {compression}, hive_partitioning = false"
    keys = _keys(ask, source, arguments)
    wanted.check_width(source, list(keys))
    cells = {name: f"c{place}" for place, name in enumerate(keys)}
    nested = {name for name, own in keys.items() if own[1] & {"ARRAY", "OBJECT"} or name.lower() in wanted.fields}
    declared = ", ".join(f"{literal(keys[name][0])}: '{'JSON' if name in nested else 'VARCHAR'}'" for name in keys)
    rows = f"read_json({arguments}, records = true, columns = {{{declared}}}) AS r({', '.join(cells.values())})"
    booleans = {name.lower(): "boolean" for name, (_, kinds, _) in keys.items() if kinds == {"BOOLEAN"}}
    scan, selection = Scan(ask, source, rows, replace(wanted, types={**booleans, **wanted.types})), Selection(rows)
    verdicts = scan.verdicts(list(keys), ["NULL" if name in nested else cells[name] for name in keys])

    for (name, (_, kinds, inner)), cell, found in zip(keys.items(), cells.values(), verdicts, strict=True):
        if name in nested:
            fitting = [kind for outer, allowed, kind in TYPED if kinds == outer and inner <= allowed]
            if not fitting and kinds - {"OBJECT"} and wanted.used(name):
                raise NbsqlError(f"Key {shown(name)} of {source} holds nested lists or a mix of shapes. Exclude it.")
            selection.values[name] = f"CAST({cell} AS {fitting[0]})" if fitting else cell
        else:
            selection.values[name] = scan.converted(name, cell, found)
            if wanted.copied_to == "CSV" or (wanted.copied_to and kinds == {"VARCHAR"}):
                selection.as_typed[name] = cell
    return selection


def _keys(ask: Ask, source: str, arguments: str) -> dict[str, tuple[str, set[str], set[str]]]:
    """The rows of nbsql.json_keys, by the name of their column."""
    try:
        found = ask(macros().json_keys(f"read_json_objects({arguments})", MOST_COLUMNS))
    except duckdb.InvalidInputException as error:
        if "maximum_object_size" in str(error):
            raise NbsqlError(f"{source} has a record of over 16 MB. Shorten it, or use a Parquet file.") from None
        if not (fault := re.search(r"Malformed JSON .* in (?:line|record/value) (\d+): ([^.\n]*)", str(error))):
            raise
        start = f"{source} is not valid JSON near line {fault[1]}: {fault[2]}"
        raise NbsqlError(f"{start}. Write one object on each line.") from None
    spelt = [key for key, _, _ in found]
    names = [(key or "").strip() or f"column{place}" for place, key in enumerate(spelt, 1)]
    firsts = {name.lower(): key for name, key in zip(names[::-1], spelt[::-1], strict=True)}
    twins = [[firsts[name.lower()], key] for name, key in zip(names, spelt, strict=True) if firsts[name.lower()] != key]
    for fails, message in [
        (None in spelt, "has a record that is not a JSON object. Write one object on each line"),
        ("" in spelt, "has an empty key. Give it a name"),
        (not spelt, "is empty"),
        (len(spelt) > MOST_COLUMNS, f"has over {MOST_COLUMNS:,} keys. Put token counts in an object under one key"),
        (twins, f"has both the keys {' and '.join(map(shown, twins and twins[0]))}. Spell them one way"),
    ]:
        if fails:
            raise NbsqlError(f"{source} {message}.")
    return {
        name: (key, set(kinds or ()), set(inner or ())) for name, (key, kinds, inner) in zip(names, found, strict=True)
    }
