"""The Model, and the functions that make one."""

from nbsql.model.making import install, load, merge, train
from nbsql.model.model import Model, _unpickle

# A stored pickle calls _unpickle by its name: here if 1.0.0 wrote it, and otherwise in nbsql.model.model.
__all__ = ["Model", "_unpickle", "install", "load", "merge", "train"]
