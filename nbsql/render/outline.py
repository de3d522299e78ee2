"""What the macros are told of a source's columns and of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from nbsql.render.loader import macros


class Column(NamedTuple):
    name: str
    declared: str  # the engine's name for its type, in capitals
    spelt: str  # the same as the engine spells it
    type: str  # one of nbsql.type_names
    family: str
    path: tuple[str, ...]  # with `pointer`, for nbsql.cell
    pointer: str | None


class Row(NamedTuple):
    """A setting, or another finding of a query in sql/settings."""

    part: str
    feature: str
    value: str
    n: float | None


@dataclass(frozen=True)
class Feature:
    """A row of nbsql_readings (see sql/settings/features.sql), with the settings that come as lists."""

    name: str
    i: int
    kind: str
    reads: str
    column: str  # None for one with members
    scored: bool
    owns_lookup: bool
    shares_lookup: bool
    focus: bool
    missing: bool
    reading: str | None
    token_pattern: str | None
    shortest: int
    ngrams: int
    amount: str
    absences: bool
    sloped: bool
    curved: bool
    lowest: float | None
    low: float | None
    high: float | None
    zone: str | None
    dimension: int | None
    edges: Sequence[float]
    members: list["Feature"]
    questions: list[dict[str, Any]]

    @classmethod
    def of(cls, found: Mapping[str, Any]) -> "Feature":
        own: dict[str, Any] = {name: found[name] for name in cls.__match_args__}
        own["members"] = [cls.of(member) for member in found["members"]]
        return cls(**own)


@dataclass(frozen=True)
class Outline:
    """What nbsql.outline_of makes of the rows of nbsql.outline, with types."""

    settings: list[Row]
    features: list[Feature]
    folded: list[Feature]
    embedded: list[Feature]
    label: str
    weight_column: str | None
    decay: dict[str, Any] | None  # its column, half_life and newest
    by: list[str]
    types: dict[str, str]
    dimensions: dict[str, int]  # of each embedding
    has_zero_probabilities: bool
    rounded: bool
    classes: Sequence[str]  # their keys, in the order of k
    words: dict[str, dict[str, str]]  # how a column spells true and false
    digests: dict[str, str]
    size: float  # about how many rows its lookups have, or more

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Outline":
        found = macros().outline_of(_named(rows))
        found["settings"] = [Row(*(row[name] for name in Row._fields)) for row in found["settings"]]
        listed = ("features", "folded", "embedded")
        return cls(**found | {name: [Feature.of(each) for each in found[name]] for name in listed})

    def completed(self, rows: Sequence[tuple[Any, ...]]) -> "Outline":
        """With what nbsql.model_outline finds in the counts."""
        return replace(self, **macros().outline_of_counts(_named(rows)))

    @property
    def kinds(self) -> dict[str, str]:
        """Of the features that are scored. An embedding's dimensions go by one name."""
        return {f.name.removesuffix(f"[{f.dimension}]"): f.kind for f in self.features if f.scored}

    @property
    def cautions(self) -> list[str]:
        """Tuning's reasons to doubt the model's score."""
        return [row.value for row in self.settings if row.part == "caution"]


def _named(rows: Sequence[tuple[Any, ...]]) -> list[dict[str, Any]]:
    """A row that is no setting may have only the first four columns."""
    names = macros().outline_columns()
    return [dict(zip(names, row, strict=False)) for row in rows]
