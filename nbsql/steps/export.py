"""One standalone scoring query, with the model written into it."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import sqlglot

from nbsql.engines import Engine, Source, Table, Wanted, is_query, names, names_file
from nbsql.engines.constants import TRINO_LENGTH, Constants
from nbsql.engines.duck import unprintable
from nbsql.errors import NbsqlError, warn
from nbsql.render import Outline, macros, nearest
from nbsql.steps.counts import Counts
from nbsql.steps.scoring import Job
from nbsql.steps.verbs import Classifier

RUN = ("duckdb", "postgres", "spark", "trino")
UNRUN = ("snowflake", "bigquery")
BIGQUERY_BYTES = 1024 * 1024
SNOWFLAKE_ROWS = 200_000
_INNER = ("nbsql__copy", "nbsql__every_")  # columns that never reach the result


def to_sql(model: Classifier, source: str, dialect: str | None, options: Mapping[str, Any]) -> str:
    dialect, counts = str(dialect or model.engine.dialect).lower().replace("postgresql", "postgres"), model.counts
    if dialect not in RUN + UNRUN:
        raise NbsqlError(
            f'There is no dialect "{dialect}".{nearest(dialect, RUN + UNRUN)} Use {", ".join(RUN + UNRUN)}.'
        )
    if not isinstance(source, str) or (names_file(source) and dialect != "duckdb"):
        raise NbsqlError("to_sql takes the name of a table or view, or a SELECT.")
    sql, outline = macros(dialect), counts.outline
    wide = counts.allows(sql.fits_wide)
    if dialect in UNRUN and (not wide or any(feature.reads == "tokens" for feature in outline.features)):
        raise NbsqlError(
            f"This model cannot be translated to {dialect}: token features and very wide models need "
            f"functions that differ too much between engines. Use {', '.join(RUN)}."
        )
    counts.choices("predict", options)
    made = counts.relations("nbsql_labels", plan=macros().plan_tables(outline, wide))
    # Left to itself, DuckDB would plan a copy of the values for each join.
    tables = sql.ctes({name: _values(counts, table, dialect) for name, table in made.items()}, dialect == "duckdb")
    outline = _asking_both_forms(outline) if dialect == "snowflake" else outline
    job = Job(_source(model.engine, source, dialect), outline, tables, wide=wide, try_without_coalesce=sql.vectorised())
    job = replace(job, keep=options.get("keep"), prefix=options.get("prefix", ""))
    query = str(sql.predict_query(job))
    if job.keep is None and not job.source.columns:
        query = str(sql.all_but(query, _added_columns(job, dialect)))
    _check_length(query, dialect)
    return query


def _source(engine: Engine, source: str, dialect: str) -> Source:
    """The table's real columns where the model's connection has it; otherwise the model's types stand in."""
    try:
        found = engine.near(source).source(source, Wanted())
    except NbsqlError:
        if names_file(source):
            raise
        return Source(_relation(source, dialect), {})
    if found.is_file and found.objects:
        raise unprintable(source)
    return Source(found.sql if dialect == engine.dialect else _relation(source, dialect), found.columns)


def _relation(source: str, dialect: str) -> str:
    if dialect in RUN or is_query(source):
        return names.relation(source, dialect)
    try:  # a name keeps its quotes or lack of them, and a BigQuery project's may hold dashes
        return sqlglot.parse_one(source, dialect=dialect, into=sqlglot.exp.Table).sql(dialect, comments=False)
    except sqlglot.errors.SqlglotError:
        return names.quoted((source,), dialect)


def _added_columns(job: Job, dialect: str) -> list[str]:
    """Those that the query adds to the source's on the way to its result."""
    bare = replace(job, tables="", source=Source("nbsql_rows", {}))
    words = sqlglot.tokenize(macros(dialect).predict_query(bare), dialect)
    aliases = {name.text for word, name in pairwise(words) if word.token_type == sqlglot.TokenType.ALIAS}
    return sorted(name for name in aliases if name.startswith("nbsql__") and not name.startswith(_INNER))


def _values(counts: Counts, table: Table, dialect: str) -> str:
    constants = Constants.of(counts.duck, table, sort=True)
    if dialect == "snowflake":
        if not table.label_type:
            constants = replace(constants, rows=[own for row in constants.rows for own in product(*map(_forms, row))])
        if len(constants.rows) > SNOWFLAKE_ROWS:
            raise NbsqlError(
                f"This model needs {len(constants.rows):,} rows of VALUES, and Snowflake allows {SNOWFLAKE_ROWS:,}. "
                "Exclude the columns that have the most values."
            )
    return constants.select(dialect)


def _forms(text: str) -> list[str]:
    """Composed and decomposed, for an engine that cannot normalise Unicode."""
    return list(dict.fromkeys([text, unicodedata.normalize("NFD", text)]))


def _asking_both_forms(outline: Outline) -> Outline:
    """A category can be in only one form, so the two questions share a bit."""
    folded = [
        replace(feature, questions=[q | {"level": form} for q in feature.questions for form in _forms(q["level"])])
        for feature in outline.folded
    ]
    return replace(outline, folded=folded)


def _check_length(query: str, dialect: str) -> None:
    if dialect == "bigquery" and (size := len(query.encode())) > BIGQUERY_BYTES:
        raise NbsqlError(
            f"This query has {size:,} bytes, and BigQuery allows 1 MB. Exclude the columns that have the most values."
        )
    if dialect == "trino" and len(query) > TRINO_LENGTH:
        warn(
            f"This query has {len(query):,} characters, and Trino allows {TRINO_LENGTH:,} unless query.max-length is "
            "raised. With a Trino connection as con, predict has no such limit."
        )
