"""What a user's SQL names. sqlglot is slow to import, so DuckDB's modules import this one only when they need it."""

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from nbsql.engines.base import Name
from nbsql.errors import NbsqlError

Arguments = dict[int | str, str]  # the SQL of each, by its position or its name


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


def calls_in(statement: exp.Expr, dialect: str) -> list[tuple[str, Arguments]]:
    """The functions that follow FROM, each with its arguments that need no row."""
    calls = []
    for name, call in _calls(statement):
        arguments: Arguments = {}
        for position, argument in enumerate(call.iter_expressions()):
            is_named = isinstance(argument, exp.PropertyEQ | exp.Kwarg)
            value = argument.expression if is_named else argument
            if not value.find(exp.Column, exp.Query):
                arguments[argument.name.lower() if is_named else position] = value.sql(dialect)
        calls.append((name, arguments))
    return calls


def applied(definition: str, parameters: list[str], arguments: Arguments, dialect: str) -> str:
    """A macro's query, with its arguments in the calls that follow FROM. In a path, an unknown one may be any text."""
    statement, positions = parsed(definition, dialect), {name.lower(): i for i, name in enumerate(parameters)}
    for function, call in _calls(statement):
        unknown = "'*'" if function.startswith("read_") or function.endswith("_scan") else None
        for column in [column for column in call.find_all(exp.Column) if column.name.lower() in positions]:
            name = column.name.lower()
            if value := arguments.get(name, arguments.get(positions[name], unknown)):
                column.replace(exp.paren(sqlglot.parse_one(value, dialect=dialect)))
    return statement.sql(dialect, unsupported_level=sqlglot.ErrorLevel.IGNORE)


def _calls(statement: exp.Expr) -> list[tuple[str, exp.Func]]:
    calls = [table.this for table in statement.find_all(exp.Table) if isinstance(table.this, exp.Func)]
    return [((call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower(), call) for call in calls]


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
