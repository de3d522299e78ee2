"""Turns the macros in sql/ into query text. Nothing here runs a query."""

from nbsql.render.loader import FOLDER, Macros, macros
from nbsql.render.quoting import identifier, literal

__all__ = ["FOLDER", "Macros", "identifier", "literal", "macros"]
