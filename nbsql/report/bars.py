"""The charts that have the user's names beside them. They are laid out in HTML, where a long name can wrap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nbsql.report import wording
from nbsql.report.evidence import Effect
from nbsql.report.rows import Record


@dataclass(frozen=True)
class Bar:
    name: str
    text: str
    colour: str
    left: float  # percentages of the track
    width: float


def information(columns: list[Record]) -> list[Bar]:
    return _placed([(wording.shown(r["feature"]), wording.percent(r["share"]), "blue", 0, r["share"]) for r in columns])


def effect(found: Effect) -> list[Bar]:
    """The track spans at least 1, so that a faint effect looks it."""
    return _placed([_signed(wording.shown(point["value"]), point["y"], 0, point["y"]) for point in found.points], 1)


def waterfall(terms: list[Record]) -> list[Bar]:
    """Each term starts where the last one ended. An infinite term is drawn long enough to outweigh all the others."""
    values = [term["contribution"] for term in terms]
    endless = 1 + 1.5 * sum(abs(value) for value in values if math.isfinite(value))
    spans, position = [], 0.0
    for term, value in zip(terms, values, strict=True):
        end = position + (value if math.isfinite(value) else math.copysign(endless, value))
        spans.append(_signed(wording.term(term), value, position, end))
        position = end
    return _placed([*spans, ("Total", wording.signed(sum(values)), "ink", 0, position)])


def from_middle(points: float, reach: float) -> Bar:
    """On a track that runs from -reach to reach."""
    width = 50 * min(abs(points) / reach, 1)
    name, text, colour, *_ = _signed("", points, 0, points)
    return Bar(name, text, colour, 50 if points > 0 else 50 - width, width)


def _signed(name: str, value: float, start: float, end: float) -> tuple[str, str, str, float, float]:
    return name, wording.signed(value), "orange" if value > 0 else "blue", start, end


def _placed(spans: Sequence[tuple[str, str, str, float, float]], least: float = 1e-9) -> list[Bar]:
    ends = [0, *(end for span in spans for end in span[3:])]
    low, scale = min(ends), 100 / max(max(ends) - min(ends), least)
    return [
        Bar(name, text, colour, (min(a, b) - low) * scale, abs(b - a) * scale) for name, text, colour, a, b in spans
    ]
