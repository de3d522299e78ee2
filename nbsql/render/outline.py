"""What the macros are told of a source's columns and of a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from nbsql.render.loader import macros


class Column(NamedTuple):
    name: str
    declared: str  # the engine's name for its type
    type: str  # one of nbsql.type_names
    family: str


class Row(NamedTuple):
    """A setting, or another finding of a query in sql/settings."""

    part: str
    feature: str
    value: str
    n: float | None


@dataclass(frozen=True)
class Feature:
    """After the name come the columns of nbsql.reading_columns, in their order."""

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
    edges: Sequence[float | None] = ()
    members: list["Feature"] = field(default_factory=list)
    questions: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Outline:
    """The rows of nbsql.outline, sorted out."""

    settings: list[Row]
    features: list[Feature]
    folded: list[Feature]  # those that scoring reads: the head of each lookup, with all its edges, and any members
    label: str
    weight_column: str | None
    by: list[str]
    types: dict[str, str]
    has_zero_probabilities: bool
    rounded: bool
    classes: Sequence[str] = ()  # their keys, in the order of k
    words: dict[str, dict[str, str]] = field(default_factory=dict)  # how a column spells true and false
    digests: dict[str, str] = field(default_factory=dict)
    size: float = 0

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Outline":
        parts, edges = _by_part(rows), defaultdict(list)
        for row in parts["edge"] + parts["cut"]:
            edges[row.part, row.feature].append(row.n)
        features = {r[1]: replace(Feature(r[1], *r[6:]), edges=edges["edge", r[1]]) for r in rows if r[0] == "kind"}
        for row in parts["member"]:
            features[row.feature].members.append(features[row.value])
        for row in parts["level"]:
            grid = features[row.feature]
            grid.questions.append(macros().question(grid.members[len(grid.questions)], row))
        heads = [
            replace(f, edges=cuts) if (cuts := edges["cut", f.name]) else f for f in features.values() if f.owns_lookup
        ]
        return cls(
            settings=[row for part in macros().setting_ranges() for row in parts[part]],
            features=list(features.values()),
            folded=macros().with_members(heads),
            label=parts["label"][0].value,
            weight_column=next((row.value for row in parts["weight_column"]), None),
            by=[row.value for row in parts["by"]],
            types={row.feature: row.value for row in parts["type"]},
            has_zero_probabilities=rows[0][4],
            rounded=rows[0][5],
        ).completed(rows)

    def completed(self, rows: Sequence[tuple[Any, ...]]) -> "Outline":
        """With what nbsql.model_outline finds in the counts."""
        parts, words = _by_part(rows), dict[str, dict[str, str]]()
        for row in parts["true"] + parts["false"]:
            words.setdefault(row.feature, {})[row.part] = row.value
        classes, digests = [row.value for row in parts["class"]], {row.feature: row.value for row in parts["digest"]}
        return replace(self, classes=classes, words=words, digests=digests, size=sum(r.n or 0 for r in parts["size"]))

    @property
    def kinds(self) -> dict[str, str]:
        """Of the features that are scored."""
        return {feature.name: feature.kind for feature in self.features if feature.scored}

    @property
    def has_prior(self) -> bool:
        return any(kind["prior"] for kind in macros().kinds_of(self))


def _by_part(rows: Sequence[tuple[Any, ...]]) -> dict[str, list[Row]]:
    parts = defaultdict(list)
    for row in rows:
        parts[row[0]].append(Row(*row[:4]))
    return parts
