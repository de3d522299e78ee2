"""One standalone scoring query, with the model written into it."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sqlglot
from sqlglot import exp

from nbsql.engines import Engine, Source, Table, Wanted, is_query, names, names_file
from nbsql.errors import NbsqlError, nearest
from nbsql.render import Macros, identifier, macros
from nbsql.steps.counts import Counts
from nbsql.steps.scoring import Job
from nbsql.steps.verbs import Classifier

RUN = ("duckdb", "postgres", "spark")
TRANSLATED = ("snowflake", "bigquery", "trino")
_NUMBERS = ("DOUBLE", "FLOAT")


def to_sql(model: Classifier, source: str, dialect: str | None, options: Mapping[str, Any]) -> str:
    dialect, counts = str(dialect or model.engine.dialect).lower().replace("postgresql", "postgres"), model.counts
    if dialect not in RUN + TRANSLATED:
        raise NbsqlError(
            f'There is no dialect "{dialect}".{nearest(dialect, RUN + TRANSLATED)} Use {", ".join(RUN + TRANSLATED)}.'
        )
    if not isinstance(source, str) or (names_file(source) and dialect != "duckdb"):
        raise NbsqlError("to_sql takes the name of a table or view, or a SELECT.")
    translated = dialect in TRANSLATED
    sql, outline = macros("default" if translated else dialect), counts.outline
    wide = sql.fits_wide(outline)
    if translated and (not wide or any(feature.reads == "tokens" for feature in outline.features)):
        raise NbsqlError(
            f"This model cannot be translated to {dialect}: token features and very wide models need "
            "functions that differ too much between engines. Use duckdb, postgres or spark."
        )
    counts.choices("predict", options)
    made = counts.relations("nbsql_labels", plan=macros().plan_tables(outline, wide))
    # Left to itself, DuckDB would plan a copy of the values for each join.
    tables = sql.ctes({name: _values(counts, table, sql, dialect) for name, table in made.items()}, dialect == "duckdb")
    job = Job(_source(model.engine, source, dialect), outline, tables, wide=wide, hopeful=sql.vectorised())
    job = replace(job, keep=options.get("keep"), prefix=options.get("prefix", ""))
    return _translate(job, source, dialect) if translated else str(sql.predict_query(job))


def _source(engine: Engine, source: str, dialect: str) -> Source:
    """The table's real columns where the model's connection has it; otherwise the model's types stand in."""
    name = "nbsql_translated_source" if dialect in TRANSLATED else None
    try:
        found = engine.near(source).source(source, Wanted())
    except NbsqlError:
        if names_file(source):
            raise
        return Source(name or names.relation(source, dialect), {})
    own = found.sql if dialect == engine.dialect else None
    return Source(name or own or names.relation(source, dialect), found.columns)


def _values(counts: Counts, table: Table, sql: Macros, dialect: str) -> str:
    select, objects = counts.duck.supply("nbsql_table", table)
    columns = counts.duck.columns(f"({select})", objects)
    listed = ", ".join(f"CAST({identifier(name)} AS VARCHAR)" for name, _ in columns)
    rows = counts.duck.rows(f"SELECT {listed} FROM ({select}) ORDER BY ALL", objects)
    if dialect in TRANSLATED and not table.label_type:
        # Not every target can normalise Unicode, so a category is listed in both forms.
        rows = list(dict.fromkeys(rows + [tuple(c and unicodedata.normalize("NFD", c) for c in row) for row in rows]))
    lines = [
        f"({', '.join(_constant(cell, kind, sql, dialect) for cell, (_, kind) in zip(row, columns, strict=True))})"
        for row in rows or [tuple("" if kind == "VARCHAR" else "0" for _, kind in columns)]
    ]
    body = ",\n        ".join(lines)
    empty = "" if rows else " WHERE 1 = 0"
    return (
        f"SELECT * FROM (VALUES\n        {body}\n    ) AS nbsql_values({', '.join(name for name, _ in columns)}){empty}"
    )


def _constant(cell: str, kind: str, sql: Macros, dialect: str) -> str:
    if kind in _NUMBERS:
        return str(sql.real(cell))
    if kind in ("SMALLINT", "BIGINT") or kind.startswith("DECIMAL") or (dialect == "duckdb" and kind.endswith("INT")):
        return f"CAST({cell} AS {kind})"
    if kind == "BOOLEAN" or kind.endswith(("INT", "INTEGER")):
        return cell
    if kind == "DATE" or kind.startswith("TIMESTAMP"):
        zoned, plain = ("TIMESTAMP", "TIMESTAMP_NTZ") if dialect == "spark" else ("TIMESTAMPTZ", "TIMESTAMP")
        return f"CAST({sql.literal(cell)} AS {kind if kind == 'DATE' else zoned if 'ZONE' in kind else plain})"
    return str(sql.literal(cell))


def _translate(job: Job, source: str, dialect: str) -> str:
    tree = sqlglot.parse_one(macros("default").predict_query(job), dialect="duckdb")
    # Where the input's columns are unknown, they are all those that the query did not add.
    starred = job.keep is None and not job.source.columns
    added = ", ".join(sorted({a.alias for a in tree.find_all(exp.Alias) if a.alias.startswith("nbsql__")}))
    if starred and dialect != "trino":
        tree.expressions[0].replace(sqlglot.parse_one(f"SELECT r.* EXCLUDE ({added})", dialect="duckdb").expressions[0])
    for test in list(tree.find_all(exp.EQ)):  # as in _values, for the category that a grid asks about
        if (
            test.expression.is_string
            and (other := unicodedata.normalize("NFD", test.expression.name)) != test.expression.name
        ):
            test.replace(test.this.isin(test.expression, other))
    if unknown := tree.find(exp.Anonymous):
        raise NbsqlError(f"This model cannot be translated to {dialect}: it needs the function {unknown.name}.")
    try:
        inner = exp.Subquery(this=sqlglot.parse_one(source, dialect=dialect)) if is_query(source) else None
        query_or_table = inner or exp.to_table(source, dialect=dialect)
        for table in list(tree.find_all(exp.Table)):
            if table.name == "nbsql_translated_source":
                table.replace(exp.alias_(query_or_table, "nbsql_source", table=True))
        if dialect == "snowflake":  # which upper-cases the names that were created without quotes
            for name in tree.find_all(exp.Identifier):
                if (
                    name.quoted
                    and name.name.isidentifier()
                    and name.name.isascii()
                    and not name.find_ancestor(exp.Table)
                ):
                    name.set("this", name.name.upper())
        query = tree.sql(dialect=dialect, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError as error:
        raise NbsqlError(f"Cannot translate to {dialect}: {str(error).splitlines()[0]}") from error
    if starred and dialect == "trino":  # which has no SELECT * EXCEPT
        excluding = f"exclude_columns(input => TABLE(nbsql_scored), columns => DESCRIPTOR({added}))"
        return f"WITH nbsql_scored AS (\n{query}\n)\nSELECT * FROM TABLE({excluding})"
    return query
