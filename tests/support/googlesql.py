"""Google's reference engine for GoogleSQL, BigQuery's language, in a third party's build: the package zetasql."""

from functools import cache

from drivers import dicts

TYPES = {
    "BIGINT": "INT64",
    "BOOLEAN": "BOOL",
    "DATE": "DATE",
    "DECIMAL(8,2)": "NUMERIC",
    "DOUBLE": "FLOAT64",
    "TIME": "TIME",
    "TIMESTAMP": "DATETIME",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
    "VARCHAR": "STRING",
}


def escaped(text):
    return "".join(f"\\U{ord(character):08x}" for character in text)


def as_googlesql(rows):
    """A query of a DuckDB relation's rows, less its lists and maps."""
    types = {name: TYPES[str(own)] for name, own in zip(rows.columns, rows.types, strict=True) if str(own) in TYPES}
    selects = []
    for row in dicts(rows.select("COLUMNS(*)::VARCHAR")):
        texts = {name: "NULL" if row[name] is None else f"'{escaped(row[name])}'" for name in types}
        selects.append(", ".join(f"CAST({texts[name]} AS {own}) AS `{escaped(name)}`" for name, own in types.items()))
    return " UNION ALL ".join(f"SELECT {cells}" for cells in selects)


@cache
def builder():
    from zetasql import api, types

    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    catalog = api.CatalogBuilder("empty").with_builtin_functions(functions).build()
    options = types.AnalyzerOptions(language_options=language, default_timezone="UTC")
    return api.PreparedQuery.builder().set_analyzer_options(options).set_catalog(catalog)


def on_googlesql(query, table, rows):
    """The result of a query that reads a DuckDB relation's `rows` as `table`."""
    with builder().set_sql(f"WITH {table} AS ({as_googlesql(rows)}) SELECT * FROM ({query})").prepare() as prepared:
        names = [column.name for column in prepared.columns]
        found = prepared.execute().content.table_data.row
    return [{name: value_of(cell) for name, cell in zip(names, row.cell, strict=True)} for row in found]


def value_of(cell):
    return next((value for _, value in cell.to_proto().ListFields()), None)
