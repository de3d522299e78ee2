"""The structure that CONTRIBUTING.md draws."""

import ast
import graphlib
import re

import jinja2
import jinja2.meta
import tiers
from dbt_runs import ROOT

from nbsql.render.loader import macros, sources

LAYERS = ["version", "errors", "render", "files", "engines", "steps", "report", "model", "tuning", "sklearn", "cli"]
LAYERS += ["__main__"]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "nbsql").rglob("*.py")
}
TEMPLATES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "sql").rglob("*.sql")}


def imported_by(module):
    """Ours, wherever the import stands: inside a function, or only for the type checker."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, module
            found |= {own if (own := f"{node.module}.{a.name}") in MODULES else node.module for a in node.names}
    return found & set(MODULES)


def layer(module):
    """The package itself, which gathers the public names, comes just before the faces that use them."""
    return LAYERS.index(module.split(".")[1]) if "." in module else LAYERS.index("sklearn") - 0.5


def test_imports_point_one_way():
    imports = {module: imported_by(module) for module in MODULES}
    assert not [(module, other) for module in imports for other in imports[module] if layer(other) > layer(module)]
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(MODULES)  # which a circle would stop


def test_shared_macros_use_only_what_dbt_and_python_both_provide():
    environment = jinja2.Environment(extensions=["jinja2.ext.do"])
    for path, text in TEMPLATES.items():
        if path.parent.name != "dbt":
            tree = environment.parse(text)
            assert all(isinstance(node, jinja2.nodes.Macro | jinja2.nodes.Output) for node in tree.body), path
            for found in tree.find_all(jinja2.nodes.Macro):
                alone = jinja2.nodes.Template([found]).set_environment(environment)
                # jinja2 counts a name as undeclared when it is only set inside an `if`.
                own_names = {name.name for name in found.find_all(jinja2.nodes.Name) if name.ctx == "store"}
                outside = jinja2.meta.find_undeclared_variables(alone) - own_names
                assert outside <= {"nbsql", "adapter", "exceptions", "return"}, found.name


def test_macro_names_are_unique_and_reachable_from_dbt():
    names = [name for text in TEMPLATES.values() for name in re.findall(r"\{% macro (\w+)", text)]
    assert len(names) == len(set(names))
    assert not [name for name in names if name.startswith("_") or hasattr(dict, name)]


def test_every_kind_and_view_is_listed():
    for suffix, listed in {"__kind": macros().kind_names(), "__view": macros().view_names()}.items():
        assert listed == sorted(name.removesuffix(suffix) for name in sources() if name.endswith(suffix))


def test_the_tiers_name_tests_that_exist():
    text = "".join(f"{path}\n{path.read_text(encoding='utf-8')}" for path in ROOT.glob("tests/*/test_*.py"))
    pieces = [piece for name, listed in vars(tiers).items() if name.isupper() for piece in listed]
    assert [piece for piece in pieces if not all(part in text for part in piece.split("[")[0].split("::"))] == []
