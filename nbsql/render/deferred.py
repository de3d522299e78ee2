"""Renders a macro before its arguments are known, into a DuckDB expression that will finish the job.

A Hole stands for a value that SQL will supply. Where a template loops over one or tests one, the loop or the test is
written out as SQL too. That is how nb_compile and Python get the same query from the same templates.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from typing import Any, NoReturn

from jinja2 import Template, nodes
from jinja2.visitor import NodeTransformer

from nbsql.render.loader import ENVIRONMENT, Macros, macros, sources
from nbsql.render.quoting import literal

_HOLE = re.compile("«([^»]*)»")
_QUOTING: dict[str, Callable[[str], str]] = {
    "literal": lambda sql: macros().runtime_literal(sql),
    "identifier": lambda sql: macros().runtime_identifier(sql),
    "real": lambda sql: f"printf('%.17e', {sql})",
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


def _pick(test: Hole, then: object, otherwise: object) -> Hole:
    choice = "CASE WHEN {} THEN {} ELSE {} END"
    return Hole(*(choice.format(test._test, form(then), form(otherwise)) for form in (_sql, _test)))


def _each(names: "count[int]", items: Hole, caller: Callable[[Hole, dict[str, Hole]], str]) -> str:
    item, i = (f"nbsql__{next(names)}" for _ in range(2))
    loop = {"index": i, "index0": f"({i} - 1)", "first": f"({i} = 1)", "last": f"({i} = len({items._sql}))"}
    body = _sql(caller(Hole(item), {name: Hole(sql) for name, sql in loop.items()}))
    return f"«coalesce(list_aggregate(list_transform({items._sql}, lambda {item}, {i}: {body}), 'string_agg', ''), '')»"


def _filtered(name: str, items: Hole, *given: Any) -> Hole:
    sql = items._sql
    if name == "selectattr":
        condition = f"{given[0]} {'=' if given[1] == 'eq' else '<>'} {_sql(given[2])}" if given[1:] else given[0]
        return Hole(f"list_filter({sql}, lambda nbsql__s: nbsql__s.{condition})")
    return Hole(f"len({sql})") if name == "length" else Hole(sql, f"len({sql}) > 0")


def _call(name: str, *arguments: Any) -> nodes.Call:
    return nodes.Call(nodes.Name(name, "load"), list(arguments), [], None, None)


class _Deferring(NodeTransformer):
    """Gives each loop, test and filter a second form, which is taken if it meets a hole."""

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
                sides = enumerate((node.body, node.else_))
                later = [
                    nodes.CallBlock(_call("when", node.test, nodes.Const(i)), [], [], own) for i, own in sides if own
                ]
                return nodes.If(_call("is_hole", node.test), later, [], [node])
            case nodes.CondExpr():
                return self._either(node, node.test, _call("pick", node.test, node.expr1, node.expr2))
            case nodes.Or():
                return self._either(node, node.left, _call("pick", node.left, node.left, node.right))
            case nodes.And():
                return self._either(node, node.left, _call("pick", node.left, node.right, nodes.Const(False)))
            case nodes.Not():
                return self._either(node, node.node, _call("pick", node.node, nodes.Const(False), nodes.Const(True)))
            case nodes.Filter(name="selectattr" | "list" | "length"):
                return self._either(node, node.node, _call("filtered", nodes.Const(node.name), node.node, *node.args))
        return node

    def _either(self, now: nodes.Expr, operand: Any, later: nodes.Expr) -> nodes.Expr:
        return nodes.CondExpr(_call("is_hole", operand), later, now)


class Deferred(Macros):
    def __init__(self) -> None:
        super().__init__("duckdb")
        self._once = cache(self._compiled)
        self._globals |= {
            "is_hole": lambda value: isinstance(value, Hole),
            "each": partial(_each, count()),
            "when": lambda test, negated, caller: str(_pick(test, *(("", caller()) if negated else (caller(), "")))),
            "pick": _pick,
            "filtered": _filtered,
        }

    def _template(self, name: str) -> Template:
        tree = _Deferring().visit(ENVIRONMENT.parse(sources()[name]))
        return ENVIRONMENT.from_string(tree.set_lineno(1).set_environment(ENVIRONMENT))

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
