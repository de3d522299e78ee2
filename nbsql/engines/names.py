"""Whether a user's text is a file, a query or a table's name, which is quoted so that it can never run as SQL."""

import os
import re

from nbsql.engines.base import Name
from nbsql.files import is_path
from nbsql.render import macros

_PART = r'(?:\w+|"(?:[^"]|"")+"|`(?:[^`]|``)+`)'
_COMMENT = r"--[^\n]*\n|/\*.*?\*/"
_QUERY = re.compile(rf"(?>[\s(]|{_COMMENT})*(select\*?|from|with)(?>{_COMMENT})*\s", re.IGNORECASE | re.DOTALL)


def is_query(text: str) -> bool:
    """Whether it starts with a query's first word, after any comments and brackets."""
    return bool(_QUERY.match(text)) and not os.path.exists(text)


def names_file(target: object) -> bool:
    return isinstance(target, os.PathLike) or (isinstance(target, str) and not is_query(target) and is_path(target))


def table_name(text: str, dialect: str) -> Name:
    """`schema.table`, with quotes where needed. Anything else is taken as one name, spaces and all."""
    if not re.fullmatch(rf"{_PART}(\.{_PART}){{0,2}}", text):
        return (text,)
    if dialect == "duckdb" and '"' not in text:
        return tuple(text.split("."))
    from nbsql.engines import parsing

    return parsing.table_name(text, dialect)


def quoted(name: Name, dialect: str) -> str:
    return ".".join(macros(dialect).identifier(part) for part in name)


def relation(text: str, dialect: str) -> str:
    """A table's name or a user's query, ready to follow FROM."""
    if not is_query(text):
        return quoted(table_name(text, dialect), dialect)
    from nbsql.engines import parsing

    return parsing.subquery(text, dialect)
