"""Features as values, and the settings rows that describe a choice of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nbsql.render import Outline, macros
from nbsql.tuning.relations import Relations, settings_table, table_of

Setting = tuple[str, str, float | None]  # part, value, n


@dataclass(frozen=True, eq=False)
class Feature:
    """Compared by identity: a Catalogue makes each feature once."""

    name: str
    kind: str
    column: str = ""
    settings: tuple[Setting, ...] = ()
    members: tuple["Feature", ...] = ()
    parts: tuple[
        "Feature", ...
    ] = ()  # of a projection: the features, one for each number, that stand for it in a model

    @cached_property
    def reads(self) -> str:
        return str(next(kind["reads"] for kind in macros().kinds() if kind["name"] == self.kind))

    @property
    def tokens(self) -> bool:
        return self.reads == "tokens"

    @property
    def joint(self) -> bool:
        return self.kind == "interaction"

    @property
    def columns(self) -> set[str]:
        return {own.column for own in self.members or self.parts or (self,)}

    def own(self, part: str) -> list[Setting]:
        return [setting for setting in self.settings if setting[0] == part]

    def number(self, part: str, default: float) -> float:
        return next((n for own, _, n in self.settings if own == part and n is not None), default)


@dataclass(frozen=True)
class Choice:
    """Weighted features, and a bias for each class key."""

    weights: Mapping[Feature, float]
    biases: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def unweighted(cls, features: Iterable[Feature]) -> "Choice":
        return cls(dict.fromkeys(features, 1.0))

    @classmethod
    def rounded(cls, weights: Mapping[Feature, float], biases: Mapping[str, float]) -> "Choice":
        """So that the noise in float sums seldom reaches the settings."""
        kept = {feature: float(f"{weight:.4g}") for feature, weight in weights.items() if weight > 0}
        return cls(kept, {key: round(float(bias), 4) for key, bias in biases.items()})

    @classmethod
    def blended(cls, choices: Sequence["Choice"], shares: Sequence[float]) -> "Choice":
        weights, biases = defaultdict[Feature, float](float), defaultdict[str, float](float)
        for choice, share in zip(choices, shares, strict=True):
            for feature, weight in choice.weights.items():
                weights[feature] += share * weight
            for key, bias in choice.biases.items():
                biases[key] += share * bias
        return cls.rounded(weights, biases)


def as_settings(rows: Iterable[Mapping[str, Any]]) -> tuple[Setting, ...]:
    return tuple((own["part"], own["value"], own["n"]) for own in rows)


class Catalogue:
    """Holds each feature once, under its own name, and turns choices of them into outlines."""

    def __init__(self, outline: Outline, relations: Relations) -> None:
        self.outline = outline
        # The search goes by the data's own priors, as its rows do.
        self._searching = relations.defining(row for row in outline.settings if row.part not in ("prior", "priors"))
        self._final = relations
        self._made: dict[tuple[str, str, tuple[Setting, ...], tuple[Feature, ...]], Feature] = {}
        self._names = set(outline.types)
        self.spares: dict[Feature, float] = {}  # with their ranks

    def option(self, name: str) -> float:
        return float(next(row.n or 0 for row in self.outline.settings if row[:2] == (name, "")))

    def offered(self, name: str, column: str, kind: str, settings: Iterable[Mapping[str, Any]]) -> Feature:
        """A candidate from sql/tune."""
        key = (kind, column, as_settings(settings), ())
        self._names.add(name)
        return self._made.setdefault(key, Feature(name, *key))

    def interaction(self, members: tuple[Feature, ...], *settings: Setting) -> Feature:
        key, name = ("interaction", "", settings, members), " & ".join(member.name for member in members)
        if key not in self._made:
            self._made[key] = Feature(self._free(name), *key)
            self._names.add(self._made[key].name)
        return self._made[key]

    def grid(self, name: str, members: tuple[Feature, ...], *settings: Setting) -> Feature:
        """Grids and projections may share names, so long as no model has two that do."""
        return Feature(self._free(name), "grid", "", settings, members)

    def projection(self, settings: Mapping[str, tuple[Setting, ...]]) -> Feature:
        parts = (Feature(self._free(f"{name} (projected)"), "projection", name, own) for name, own in settings.items())
        return Feature("", "projection", parts=tuple(parts))

    def _free(self, name: str) -> str:
        while name in self._names:
            name += "'"
        return name

    def completed(self, choice: Choice) -> Choice:
        """With a spare feature of weight 0, if a model of it would need one."""
        names = {feature.name for feature in self._outline(choice, self._searching, self.spares).features}
        members = {member for feature in choice.weights for member in feature.members}
        added = {spare: 0.0 for spare in self.spares if spare.name in names and spare not in members}
        return replace(choice, weights={**added, **choice.weights})

    def outline_of(self, choice: Choice | Sequence[Feature]) -> Outline:
        return self._outline(choice if isinstance(choice, Choice) else Choice.unweighted(choice), self._searching, {})

    def final_outline(self, choice: Choice, notes: Sequence[Sequence[Any]]) -> Outline:
        """With any priors that the user fixed, and more rows of settings."""
        return self._outline(choice, self._final, {}, notes)

    def _outline(
        self, choice: Choice, relations: Relations, spares: Mapping[Feature, float], notes: Sequence[Sequence[Any]] = ()
    ) -> Outline:
        weights = {part: weight for f, weight in choice.weights.items() for part in f.parts or (f,)}
        members = [member for feature in weights for member in feature.members]
        offered = [
            (f.name, f.column, f.kind, spares.get(f), *setting)
            for f in dict.fromkeys([*weights, *members, *spares])
            for setting in [("", "", None), *f.settings, *(("member", m.name, i) for i, m in enumerate(f.members, 1))]
        ]
        columns = {"feature": str, "column_name": str, "kind": str, "spare": float}
        given = relations.having(
            nbsql_offered=table_of(offered, **columns, part=str, value=str, n=float),
            nbsql_weights=table_of(((f.name, w) for f, w in weights.items()), feature=str, weight=float),
            nbsql_extras=settings_table([*(("bias", "", key, bias) for key, bias in choice.biases.items()), *notes]),
        )
        return Outline.of(given.rows(macros().chosen_outline()))
