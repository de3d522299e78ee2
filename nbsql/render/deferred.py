"""Renders a macro before its arguments are known, into a DuckDB expression that will finish the job.

A Hole stands for a value that SQL will supply. Where a template loops over one or tests one, the loop or the test is
written out as SQL too. That is how nb_compile and Python get the same query from the same templates.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from nbsql.render.loader import ENVIRONMENT, Macros, environment, macros, sources
from nbsql.render.quoting import literal

_HOLE = re.compile("«([^»]*)»")
_NO_CONTEXT = ENVIRONMENT.from_string("").new_context()
_QUOTING: dict[str, Callable[[str], str]] = {
    "literal": lambda sql: macros().runtime_literal(sql),
    "identifier": lambda sql: macros().runtime_identifier(sql),
    "real": lambda sql: f"printf('%.17e', {sql})",
    "spelt_once": lambda sql: sql,
}


class Hole:
    """A template may test one that is a boolean, or that has come through the filter `list`."""

    def __init__(self, sql: str, test: str | None = None) -> None:
        self._sql, self._test = sql, test or sql

    def __repr__(self) -> str:
        return f"«{self._sql}»"

    def __getitem__(self, key: str | int) -> "Hole":
        return Hole(f'{self._sql}."{key}"' if isinstance(key, str) else f"{self._sql}[{key}]")

    def __eq__(self, other: object) -> "Hole":  # type: ignore[override]
        return Hole(f"({self._sql} = {_sql(other)})")

    def __hash__(self) -> int:
        return hash(self._sql)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self} is not known yet.")

    __iter__ = __bool__


def _sql(value: object) -> str:
    """SQL for a hole, or for any other value as text, with its holes filled."""
    if isinstance(value, Hole):
        return value._sql
    text = str(value)
    holes = list(dict.fromkeys(_HOLE.findall(text)))
    if not holes or _HOLE.fullmatch(text):
        return holes[0] if holes else literal(text)
    pieces = enumerate(_HOLE.split(text))
    form = (f"{{{holes.index(p)}}}" if i % 2 else p.replace("{", "{{").replace("}", "}}") for i, p in pieces)
    return f"format({literal(''.join(form))}, {', '.join(holes)})"


def _test(value: object) -> str:
    return value._test if isinstance(value, Hole) else str(bool(value))


def _may_be(value: object, truth: bool) -> bool:
    return isinstance(value, Hole) or bool(value) == truth


def _pick(test: object, then: object, otherwise: object) -> object:
    if not isinstance(test, Hole):
        return then if test else otherwise
    sides = [(form(then), form(otherwise)) for form in (_sql, _test)]
    return Hole(*(yes if yes == no else f"CASE WHEN {test._test} THEN {yes} ELSE {no} END" for yes, no in sides))


def _when(test: object, truth: bool, caller: Callable[[], str]) -> str:
    text = caller() if _may_be(test, truth) else ""
    return str(_pick(test, text, "") if truth else _pick(test, "", text))


def _each(names: "count[int]", items: Hole, caller: Callable[[Hole, dict[str, Hole]], str]) -> str:
    item, i = (f"nbsql__{next(names)}" for _ in range(2))
    loop = {"index": i, "index0": f"({i} - 1)", "first": f"({i} = 1)", "last": f"({i} = len({items._sql}))"}
    body = _sql(caller(Hole(item), {name: Hole(sql) for name, sql in loop.items()}))
    return f"«coalesce(list_aggregate(list_transform({items._sql}, lambda {item}, {i}: {body}), 'string_agg', ''), '')»"


def _filtered(name: str, items: object, *given: Any) -> object:
    if not isinstance(items, Hole):
        return ENVIRONMENT.call_filter(name, items, given, context=_NO_CONTEXT)
    sql = items._sql
    if name == "selectattr":
        condition = f"{given[0]} {'=' if given[1] == 'eq' else '<>'} {_sql(given[2])}" if given[1:] else given[0]
        return Hole(f"list_filter({sql}, lambda nbsql__s: nbsql__s.{condition})")
    return Hole(f"len({sql})") if name == "length" else Hole(sql, f"len({sql}) > 0")


def _call(name: str, *arguments: Any) -> nodes.Call:
    return nodes.Call(nodes.Name(name, "load"), list(arguments), [], None, None)


def _if(test: nodes.Expr, truth: bool, value: nodes.Expr | None) -> nodes.CondExpr:
    """The value, which is worked out only if the test may come out that way."""
    return nodes.CondExpr(_call("may_be", test, nodes.Const(truth)), value or nodes.Const(""), None)


class _Deferring(NodeTransformer):
    """Rewrites each loop, test and filter so that it can take a hole too."""

    def visit(self, node: Any) -> Any:
        if isinstance(node, nodes.If) and node.elif_:
            first, *others = node.elif_
            node.elif_, node.else_ = [], [nodes.If(first.test, first.body, others, node.else_)]
        match node := self.generic_visit(node):
            case nodes.For(target=nodes.Name(name=name), test=None):
                parameters = [nodes.Name(name, "param"), nodes.Name("loop", "param")]
                later = [nodes.CallBlock(_call("each", node.iter), parameters, [], node.body)]
                return nodes.If(_call("is_hole", node.iter), later, [], [node])
            case nodes.If():
                sides = {True: node.body, False: node.else_}.items()
                later = [
                    nodes.CallBlock(_call("when", node.test, nodes.Const(t)), [], [], own) for t, own in sides if own
                ]
                # What a call block sets is lost when it ends.
                sets = node.find(nodes.Assign) or node.find(nodes.AssignBlock)
                return nodes.If(_call("is_hole", node.test), later, [], [node]) if sets else later
            case nodes.CondExpr():
                return _call("pick", node.test, _if(node.test, True, node.expr1), _if(node.test, False, node.expr2))
            case nodes.Or():
                return _call("either", node.left, _if(node.left, False, node.right))
            case nodes.And():
                return _call("both", node.left, _if(node.left, True, node.right))
            case nodes.Not():
                return _call("pick", node.node, nodes.Const(False), nodes.Const(True))
            case nodes.Filter(name="selectattr" | "list" | "length"):
                return _call("filtered", nodes.Const(node.name), node.node, *node.args)
        return node


class _Compiler(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(_Deferring().visit(node).set_lineno(1).set_environment(self.environment), frame)


class Deferred(Macros):
    def __init__(self) -> None:
        super().__init__("duckdb")
        self._environment = environment(Path(__file__).read_text(encoding="utf-8"))
        self._environment.code_generator_class = _Compiler
        self._once = cache(self._compiled)
        self._globals |= {
            "is_hole": lambda value: isinstance(value, Hole),
            "each": partial(_each, count()),
            "when": _when,
            "may_be": _may_be,
            "pick": _pick,
            "either": lambda left, right: _pick(left, left, right),
            "both": lambda left, right: _pick(left, right, False if isinstance(left, Hole) else left),
            "filtered": _filtered,
        }

    def _template(self, name: str) -> Template:
        return self._environment.get_template(name)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        plain = getattr(macros(), name)

        def call(*args: Any, **kwargs: Any) -> Any:
            if "«" not in repr((args, kwargs)):
                return plain(*args, **kwargs)
            if name in _QUOTING:
                return Hole(_QUOTING[name](_sql(*args)))
            own = f"deferred__{name}"
            return self._once(own if own in sources() else name)(*args, **kwargs)

        return call


@cache
def script() -> str:
    """The DuckDB macros that plain SQL calls."""
    return str(macros().duckdb_script(_sql(Deferred().compiled_query(Hole("nbsql_job")))))
