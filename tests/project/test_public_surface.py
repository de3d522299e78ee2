"""Programs written against a release keep working: fixtures/public-surface.json holds what they may rely on.

A change may add to that file, and must never take from it.
"""

import inspect
import json
import re
import typing
from pathlib import Path

import click
import pytest
from drivers import SCORING, TRAINING, call

import nbsql
from nbsql.cli import cli
from nbsql.render import FOLDER, macros
from nbsql.render.deferred import script
from nbsql.sklearn import NaiveBayesClassifier

PINNED = Path(__file__).parents[1] / "fixtures" / "public-surface.json"
ADDED = [
    ("predict", {"score": "a", "reasons": 1}),
    ("predict_proba", {"top": 1}),
    ("predict_proba", {"wide": True}),
    ("explain", {"per": "column"}),
    ("evaluate", {"segment": "shop", "min_probability": 0.5}),
    ("importance", {"per": "column"}),
    ("thresholds", {"positive": "a"}),
    ("thresholds", {"positive": "a", "segment": "shop"}),
    ("check", {"segment": "shop", "per": "column"}),
]


def parameters(function):
    """As a call would write them. Those before the * may be passed by position, so their order counts."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) and "*" not in found:
            found.append("*")
        if parameter.kind is parameter.VAR_KEYWORD:
            found += sorted(typing.get_args(parameter.annotation)[0].__annotations__)
        elif parameter.name != "self":
            found.append(str(parameter.replace(annotation=parameter.empty)))
    return " ".join(found)


def python(_):
    found = {name: getattr(nbsql, name) for name in nbsql.__all__}
    for owner in (nbsql.Model, NaiveBayesClassifier):
        own = {name: member for name, member in vars(owner).items() if not re.match(r"_|set_\w+_request", name)}
        found |= {f"{owner.__name__}.{name}": member for name, member in own.items()}
    found["NaiveBayesClassifier"] = NaiveBayesClassifier.__init__
    return {name: parameters(it) if inspect.isfunction(it) else type(it).__name__ for name, it in found.items()}


def command_line(_):
    def written(command):
        arguments = [p.name.upper() for p in command.params if isinstance(p, click.Argument)]
        flags = [
            flag + "!" * p.required
            for p in command.params
            if isinstance(p, click.Option)
            for flag in p.opts + p.secondary_opts
        ]
        return " ".join([*arguments, *sorted(flags)])

    return {name: written(command) for name, command in cli.commands.items()}


def sql(_):
    heads = re.findall(r"MACRO (nb_\w+)\((.*)\) AS TABLE", script())
    return {name: head.replace('"', "") for name, head in heads}


def dbt(_):
    """A public macro has a file to itself. One that takes keywords takes its verb's options."""
    found = {}
    for path in sorted((FOLDER / "fronts" / "dbt").glob("*.sql")):
        text = path.read_text(encoding="utf-8")
        if heads := re.findall(rf"\{{% (macro|test) {path.stem}\((.*?)\)", text):
            listed = macros().verbs()[path.stem] if "kwargs" in text else []
            listed = [name for name in listed if name not in ("ordered", "per_class", "batch")]
            for kind, head in heads:
                found[f"{kind} {path.stem}"] = head + "".join(
                    f", {name}=" for name in sorted(listed) if kind == "macro"
                )
    return found


def columns(con):
    model = nbsql.train(TRAINING, "label", features=["colour", "size"], con=con)
    model.save("pinned")
    results = {"model": con.table("pinned"), "evaluate per_class": model.evaluate(SCORING, per_class=True)}
    results["cross_validate"] = nbsql.cross_validate(TRAINING, "label", features="colour", con=con)
    results["cross_predict"] = nbsql.cross_predict(TRAINING, "label", features="colour", keep="id", con=con)
    verbs = {verb: ([SCORING], {"keep": ["id"]}) for verb in ("predict", "predict_proba", "explain")}
    verbs |= dict.fromkeys(("evaluate", "confusion_matrix", "roc_curve", "calibration_curve", "check"), ([SCORING], {}))
    verbs |= dict.fromkeys(("importance", "tables", "scorecard", "info"), ([], {}))
    for verb, (source, options) in verbs.items():
        results[verb] = getattr(model, verb)(*source, **options)
        in_sql = con.sql(call(verb, "pinned", *source, **options))
        assert (in_sql.columns, in_sql.types) == (results[verb].columns, results[verb].types), verb
    for verb, options in ADDED:
        source, usual = verbs.get(verb, ([SCORING], {}))
        results[" ".join([verb, *options])] = getattr(model, verb)(*source, **usual, **options)
    return {
        name: ", ".join(f"{column} {kind}" for column, kind in zip(result.columns, result.types, strict=True))
        for name, result in results.items()
    }


PARTS = [python, command_line, sql, dbt, columns]


@pytest.mark.parametrize("part", PARTS)
def test_the_surface_is_the_pinned_one(part, duck):
    assert part(duck) == json.loads(PINNED.read_text(encoding="utf-8"))[part.__name__]
