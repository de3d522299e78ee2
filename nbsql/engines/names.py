"""Table names and users' queries, parsed by sqlglot so that a name can never run as SQL."""

import re
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from nbsql.engines.output import file_places
from nbsql.errors import NbsqlError
from nbsql.render import macros

_PART = r'(?:\w+|"(?:[^"]|"")+"|`(?:[^`]|``)+`)'


def table_name(text: str, dialect: str) -> str:
    """`schema.table`, with quotes where needed. Anything else is taken as one name, spaces and all."""
    parts = [text]
    if re.fullmatch(rf"{_PART}(\.{_PART}){{0,2}}", text):
        try:
            table = sqlglot.parse_one(text, dialect=dialect, into=exp.Table)
            parts = [
                part.name for part in (normalize_identifiers(table, dialect) if dialect == "postgres" else table).parts
            ]
        except sqlglot.errors.SqlglotError:
            parts = text.split(".")
    return ".".join(macros(dialect).identifier(part) for part in parts)


def place(name: str) -> str:
    """How a quoted table name is compared with an output's."""
    return "table " + name.lower().removeprefix('"main".').removeprefix('"public".').removeprefix("`default`.")


def relation(text: str, dialect: str) -> tuple[str, frozenset[str]]:
    from nbsql.engines import is_query

    if not is_query(text):
        name = table_name(text, dialect)
        return name, frozenset([place(name)])
    query = text.strip().rstrip(";")
    try:
        statements = sqlglot.parse(query, dialect=dialect)
    except sqlglot.errors.SqlglotError as error:
        raise NbsqlError(f"Cannot parse the query: {str(error).splitlines()[0]}") from error
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise NbsqlError("A source query must be a single SELECT.")
    return f"({query}\n)", _places(statements[0], dialect)


def read_by(query: str, dialect: str) -> frozenset[str]:
    """The tables and files in a query that the engine itself wrote out. None are known if it cannot be parsed."""
    try:
        return _places(sqlglot.parse_one(query, dialect=dialect, error_level=sqlglot.ErrorLevel.IGNORE), dialect)
    except sqlglot.errors.SqlglotError:
        return frozenset()


def draws_at_random(query: str) -> bool:
    return bool(re.search(r"\b(using\s+sample|tablesample|random\s*\()", query, re.IGNORECASE))


def _places(statement: Any, dialect: str) -> frozenset[str]:
    quote = macros(dialect).identifier
    places = {place(".".join(quote(part.name) for part in table.parts)) for table in statement.find_all(exp.Table)}
    for node in statement.find_all(exp.Identifier, exp.Literal):
        if "." in node.name and node.find_ancestor(exp.Table):
            places |= file_places(node.name)
    return frozenset(places)
