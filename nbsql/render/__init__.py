"""Turns the macros in sql/ into query text. Nothing here reads a user's data."""

from nbsql.render.loader import FOLDER, Macros, macros, nearest
from nbsql.render.outline import Column, Feature, Outline, Row
from nbsql.render.quoting import identifier, literal

__all__ = ["FOLDER", "Column", "Feature", "Macros", "Outline", "Row", "identifier", "literal", "macros", "nearest"]
