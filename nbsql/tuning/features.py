"""Features as values, and the settings rows that describe a choice of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nbsql.engines.duck import DuckDB
from nbsql.render import Outline, macros
from nbsql.tuning.arrays import as_arrow

Setting = tuple[str, str, float | None]  # part, value, n


@dataclass(frozen=True, eq=False)
class Feature:
    """Compared by identity: a Catalogue makes each feature once."""

    name: str
    kind: str
    column: str = ""
    settings: tuple[Setting, ...] = ()
    members: tuple["Feature", ...] = ()

    @cached_property
    def reads(self) -> str:
        return str(next(kind["reads"] for kind in macros().kinds() if kind["name"] == self.kind))

    @property
    def tokens(self) -> bool:
        return self.reads == "tokens"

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


class Catalogue:
    """Makes features with unique names, starting from the textbook model's, and turns choices of them into outlines."""

    def __init__(self, outline: Outline, duck: DuckDB) -> None:
        own: dict[str, list[Setting]] = {feature.name: [] for feature in outline.features}
        self._shared: list[list[Any]] = []
        for part, name, value, n in outline.settings:
            if name not in own and part != "type":
                self._shared.append([part, name, value, n])
            elif part not in ("type", "kind", "column"):
                own[name].append((part, value, n))
        self.outline, self._duck = outline, duck
        self.textbook = [Feature(f.name, f.kind, f.column, tuple(own[f.name])) for f in outline.features]
        self._made = {(f.kind, f.column, f.settings, f.members): f for f in self.textbook}
        self._names = set(outline.types)

    def option(self, name: str) -> float:
        return float(next(n for part, _, _, n in self._shared if part == name))

    def view(self, column: str, note: str, kind: str, *settings: Setting) -> Feature:
        return self._make(f"{column} ({note})", kind, column, settings, ())

    def interaction(self, members: tuple[Feature, ...], *settings: Setting) -> Feature:
        return self._make(" & ".join(member.name for member in members), "interaction", "", settings, members)

    def _make(
        self, name: str, kind: str, column: str, settings: tuple[Setting, ...], members: tuple[Feature, ...]
    ) -> Feature:
        key = (kind, column, settings, members)
        if key not in self._made:
            while name in self._names:
                name += "'"
            self._names.add(name)
            self._made[key] = Feature(name, *key)
        return self._made[key]

    def outline_of(self, choice: Choice | Sequence[Feature], priors: bool = False) -> Outline:
        """`priors` keeps those that the user fixed. The search goes by the data's own, as its rows do."""
        choice = choice if isinstance(choice, Choice) else Choice.unweighted(choice)
        weights = {member: 0.0 for feature in choice.weights for member in feature.members} | dict(choice.weights)
        rows = [row for row in self._shared if priors or row[0] not in ("prior", "priors")]
        for feature, weight in weights.items():
            rows.append(["kind", feature.name, feature.kind, None])
            rows += [["column", feature.name, feature.column, None]] if not feature.members else []
            rows += [["member", feature.name, member.name, i] for i, member in enumerate(feature.members, 1)]
            rows += [[part, feature.name, value, n] for part, value, n in feature.settings]
            rows += [["weight", feature.name, "", weight]] if weight != 1 else []
        rows += [["bias", "", key, bias] for key, bias in choice.biases.items()]
        used = {value for part, _, value, _ in rows if part in ("label", "weight_column", "by", "column")}
        rows += [["type", name, family, None] for name, family in self.outline.types.items() if name in used]
        *texts, n = zip(*rows, strict=True)
        columns = {name: np.array(own, object) for name, own in zip(("part", "feature", "value"), texts, strict=True)}
        given = as_arrow(columns | {"n": np.array(n, float)})
        return Outline.of(self._duck.figures(macros().chosen_outline(), {"nbsql_chosen": given}))
