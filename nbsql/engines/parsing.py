"""What a user's SQL names. sqlglot is slow to import, so DuckDB's modules import this one only when they need it."""

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from nbsql.engines.base import Name
from nbsql.errors import NbsqlError


def table_name(text: str, dialect: str) -> Name:
    try:
        return _name(sqlglot.parse_one(text, dialect=dialect, into=exp.Table), dialect)
    except sqlglot.errors.SqlglotError:
        return tuple(text.split("."))


def subquery(text: str, dialect: str) -> str:
    try:
        # The query ends with its last word. A semicolon or a comment may follow.
        words = [word for word in sqlglot.tokenize(text, dialect) if word.token_type != sqlglot.TokenType.SEMICOLON]
        query = text[: words[-1].end + 1].strip()
        statements = sqlglot.parse(query, dialect=dialect)
    except sqlglot.errors.SqlglotError as error:
        raise NbsqlError(f"Cannot parse the query: {str(error).splitlines()[0]}") from error
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise NbsqlError("A source query must be a single SELECT.")
    return f"({query}\n)"


def parsed(query: str, dialect: str) -> exp.Expr:
    """A query that cannot be parsed names no table, file or function."""
    try:
        return sqlglot.parse_one(query, dialect=dialect, error_level=sqlglot.ErrorLevel.IGNORE)
    except sqlglot.errors.SqlglotError:
        return exp.Null()


def tables_in(statement: exp.Expr, dialect: str) -> list[Name]:
    tables = [_name(table, dialect) for table in statement.find_all(exp.Table) if not _is_step(table, dialect)]
    return [name for name in tables if name and all(name)]


def paths_in(statement: exp.Expr) -> set[str]:
    nodes = statement.find_all(exp.Identifier, exp.Literal)
    return {node.name for node in nodes if "." in node.name and node.find_ancestor(exp.Table)}


def calls_in(statement: exp.Expr, dialect: str) -> list[tuple[str, list[str]]]:
    """The functions that follow FROM, each with the SQL of its arguments that need no row."""
    calls = []
    for table in statement.find_all(exp.Table):
        if isinstance(call := table.this, exp.Func):
            given = [a.expression if isinstance(a, exp.PropertyEQ) else a for a in call.iter_expressions()]
            name = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
            calls.append((name.lower(), [a.sql(dialect) for a in given if not a.find(exp.Column, exp.Query)]))
    return calls


def _is_step(table: exp.Table, dialect: str) -> bool:
    """Whether the name means a step of a WITH. Inside that WITH it may not, so there it counts as a table."""
    node: exp.Expr = table
    while node.parent:
        steps = node.parent.ctes if isinstance(node.parent, exp.Query) and not isinstance(node, exp.With) else []
        if any(
            _name(exp.Table(this=step.args["alias"].this.copy()), dialect) == _name(table, dialect) for step in steps
        ):
            return True
        node = node.parent
    return False


def _name(table: exp.Table, dialect: str) -> Name:
    return tuple(
        part.name for part in (normalize_identifiers(table, dialect) if dialect == "postgres" else table).parts
    )
