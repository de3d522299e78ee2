"""Runs the Jinja macros in sql/ the way dbt would."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import RLock
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

from nbsql.errors import NbsqlError, nearest

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout keeps it beside, where dbt looks for it.
FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_LOCK = RLock()


class _Return(Exception):
    """How a dbt macro hands back a value that is not text."""


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _refuse(message: str) -> NoReturn:
    raise NbsqlError(message)


@cache
def _sources() -> dict[str, str]:
    pattern = re.compile(r"\{% macro (\w+)\(.*?\{%-? endmacro %\}", re.DOTALL)
    return {m[1]: m[0] for path in FOLDER.rglob("*.sql") for m in pattern.finditer(path.read_text(encoding="utf-8"))}


@cache
def _environment() -> jinja2.Environment:
    """Compiling macros takes longer than most jobs, so their bytecode is kept where Python keeps the package's own."""
    return jinja2.Environment(
        loader=jinja2.DictLoader(_sources()),
        bytecode_cache=_Bytecode(str(_PACKAGE / "__pycache__"), "%s.jinja"),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        optimized=False,
    )


class _Bytecode(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # the package may be installed read-only
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


class Macros:
    """Every macro as a method, for one dialect. Each is compiled on first use, which keeps start-up short."""

    nearest = staticmethod(nearest)

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._globals = {
            "nbsql": self,
            "adapter": SimpleNamespace(dispatch=self._dispatch),
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            "return": _return,
        }

    def _dispatch(self, name: str, _package: str) -> Callable[..., Any]:
        own = f"{self._dialect}__{name}"
        macro: Callable[..., Any] = getattr(self, own if own in _sources() else f"default__{name}")
        return macro

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _sources():
            raise AttributeError(name)
        with _LOCK:
            macro = getattr(_environment().get_template(name).make_module(self._globals), name)

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return macro(*args, **kwargs)
            except _Return as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call


_shared = cache(Macros)


def macros(dialect: str = "duckdb") -> Macros:
    return _shared(dialect)
