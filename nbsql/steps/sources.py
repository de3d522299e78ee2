"""Opens a source with the types that its options, or a model, call for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from nbsql.engines import Engine, Source, Wanted
from nbsql.engines.output import text_format
from nbsql.render import Outline, macros
from nbsql.steps.options import named, reading


def as_learnt(
    engine: Engine,
    source: object,
    outline: Outline,
    options: Mapping[str, Any],
    labelled: bool,
    written: Iterable[str] = (),
) -> Source:
    """`written` are more columns that must stay text: times, to keep their offsets from UTC, or a model's batches."""
    unused = () if labelled else (outline.label, outline.weight_column, macros().unscored_time(outline))
    families = {name.lower(): family for name, family in outline.types.items() if name not in unused}
    types = {name: family for name, family in families.items() if family not in ("list", "embedding", "map")}
    types |= {name.lower(): "text" for name in [*written, *(f.column for f in outline.features if f.zone == "written")]}
    keys = ("split_by", "segment", "batch", "recorded_batch")
    keyed = [outline.label, *outline.by, *(f.column for f in outline.features if f.reads == "category")]
    codes = {name.lower() for name in keyed} & set(types) | named(options, "fold_column", *keys)
    needed = {*families, *named(options, "split_time", "decay_by", *keys)}
    words = {name.lower(): [*own.values()] for name, own in outline.words.items() if name.lower() in families}

    def is_boolean(name: str, cell: str) -> bool:
        """A spreadsheet saves true as TRUE."""
        known = words.get(name.lower(), [])
        return cell not in known and cell.lower() in map(str.lower, known)

    wanted = Wanted(
        reading(options),
        types,
        lambda name: name.lower() in needed,
        codes,
        listed=families.keys() - types,
        fields=_by_holder(families),
        is_boolean=is_boolean,
        copied_to=text_format(options.get("into")),
    )
    return _with_fields(engine, engine.source(source, wanted), options, outline)


def as_asked(engine: Engine, source: object, options: Mapping[str, Any]) -> Source:
    reads = {kind["name"]: kind["reads"] for kind in macros().kinds()}
    kinds = options["kinds"] if isinstance(options.get("kinds"), dict) else {}
    given = {str(name).lower(): reads.get(str(kind).lower()) for name, kind in kinds.items()}
    texts = {name: "text" for name in given if given[name] == "tokens"}
    categories = {name for name in given if given[name] == "category"}
    roles, chosen, excluded = (
        named(options, "label", "weight", "by", "split_by", "split_time", "decay_by", "batch"),
        named(options, "features"),
        named(options, "exclude", "fold_column"),
    )

    def used(name: str) -> bool:
        return name.lower() in roles or (name.lower() not in excluded and (not chosen or name.lower() in chosen))

    codes = named(options, "label", "by", "fold_column", "split_by", "batch")
    wanted = Wanted(reading(options), texts, used, codes | categories, categories)
    return _with_fields(engine, engine.source(source, wanted), options, None)


def _by_holder(names: Iterable[str]) -> dict[str, list[str]]:
    """Each name with a dot may be that of a field: a.b.c is b.c within a, or c within a.b."""
    fields = defaultdict(list)
    for name in names:
        for dot in re.finditer("[.]", name):
            fields[name[: dot.start()]].append(name[dot.end() :])
    return dict(fields)


def _with_fields(engine: Engine, source: Source, options: Mapping[str, Any], learnt: Outline | None) -> Source:
    return replace(source, fields=engine.sql.found_fields(source, options, engine.asking(source), learnt))
