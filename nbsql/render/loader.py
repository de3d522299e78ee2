"""Runs the Jinja macros in sql/ the way dbt would."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import duckdb
import jinja2

from nbsql.errors import NbsqlError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout keeps it beside, where dbt looks for it.
FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


class _Return(Exception):
    """How a dbt macro hands back a value that is not text."""


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _refuse(message: str) -> NoReturn:
    raise NbsqlError(message)


@cache
def sources() -> dict[str, str]:
    """Each macro's text."""
    pattern = re.compile(r"\{% macro (\w+)\(.*?\{%-? endmacro %\}", re.DOTALL)
    return {m[1]: m[0] for path in FOLDER.rglob("*.sql") for m in pattern.finditer(path.read_text(encoding="utf-8"))}


class _Cache(jinja2.FileSystemBytecodeCache):
    def __init__(self, compiler: str) -> None:
        super().__init__(pattern="nbsql-%s.cache")
        self._compiler = compiler

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        """By its text, so that two releases on one machine do not replace each other's."""
        return self.get_source_checksum(self._compiler + sources()[name])

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # a full disk is no reason to stop
            super().dump_bytecode(bucket)


def environment(compiler: str = "") -> jinja2.Environment:
    """`compiler` is the text of any code that will change how the macros are compiled."""
    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: sources()[name]),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        optimized=False,
    )
    # Compiling the macros takes longer than a small job. Jinja keeps them in the user's temporary folder.
    with suppress(OSError, RuntimeError):  # there may be none that is private
        made.bytecode_cache = _Cache(compiler)
    return made


ENVIRONMENT = environment()


def nearest(name: object, candidates: Iterable[str], likeness: float = 0.3) -> str:
    """A sentence that suggests the closest candidate, or nothing. The SQL macros need this in SQL, so it is there."""
    name, *others = (str(text).encode(errors="replace").decode() for text in (name, *candidates))  # as paths may need
    if not others:
        return ""
    with duckdb.connect(config={"threads": 1}) as scratch:
        return str(scratch.execute(macros().suggestion_query(name, others, likeness)).fetchall()[0][0])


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

    def _dispatch(self, name: str, _package: str) -> Any:
        own = f"{self._dialect}__{name}"
        return getattr(self, own if own in sources() else f"default__{name}")

    def _template(self, name: str) -> jinja2.Template:
        return ENVIRONMENT.get_template(name)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in sources():
            raise AttributeError(name)
        found = self._compiled(name)
        setattr(self, name, found)
        return found

    def _compiled(self, name: str) -> Callable[..., Any]:
        macro = getattr(self._template(name).make_module(self._globals), name)

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return macro(*args, **kwargs)
            except _Return as returned:
                return returned.args[0]

        return call if macro.arguments else cache(call)  # with no arguments, it is a constant


_shared = cache(Macros)


def macros(dialect: str = "duckdb") -> Macros:
    return _shared(dialect)
