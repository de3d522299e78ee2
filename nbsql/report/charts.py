"""The report's curves: Vega-Lite charts that are rendered to SVG here, so that the page needs no script.

No text of the user's reaches Vega. Their names are in the page, beside the curve.
"""

import json
from collections.abc import Sequence
from importlib.resources import files

from markupsafe import Markup

from nbsql.report.evidence import Effect
from nbsql.report.findings import Findings, Ranking
from nbsql.report.rows import Record

PALETTE = ["#2563a8", "#d2691e", "#2a9178", "#8a5fb5", "#c2456b", "#8c7a1c"]
FEW_CLASSES = 6
STRONGEST = 10  # log odds, beyond which a curve is drawn flat
_ACROSS = {"labelFlush": False, "labelOverlap": "greedy"}


def named_curves(found: Findings) -> list[Record]:
    """The rows of `per_class` whose ROC curves get a colour. Of many, those are the best and the worst."""
    curves = {point["class_label"] for point in found.roc}
    ranked = sorted((row for row in found.per_class if row["class_label"] in curves), key=lambda row: -row["roc_auc"])
    return ranked if len(ranked) <= FEW_CLASSES else [ranked[0], ranked[-1]]


def roc(found: Findings) -> Markup:
    named = [row["class_label"] for row in named_curves(found)]
    return _svg(_square("False alarms among the other rows", "Rows of the class that are caught"), found.roc, named)


def precision_recall(ranked: Ranking) -> Markup:
    points = [{"x": point["recall"], "y": point["precision"]} for point in ranked.points]
    chart = _square("Cases caught (recall)", "Flagged rows that are cases (precision)")
    chance = [(0.0, ranked.prevalence), (1.0, ranked.prevalence)]
    return _svg(chart, [points[0] | {"x": 0}, *points], guide=chance, stepped=True)


def gains(ranked: Ranking) -> Markup:
    points = [{"x": point["share_flagged"], "y": point["recall"]} for point in ranked.points]
    return _svg(_square("Rows flagged, highest score first", "Cases caught"), [{"x": 0, "y": 0}, *points])


def calibration(found: Findings) -> Markup:
    """A rare class's bins crowd near zero, so its axes end at the highest and go by square roots."""
    top = min(1.1 * max(max(point["x"], point["y"]) for point in found.calibration), 1) if found.rare else 1
    kind, largest = ("sqrt", 70) if found.rare else ("linear", 320)
    chart = _square("Probability that the model gave", "How often it came true", top, kind)
    size = {"field": "n", "type": "quantitative", "scale": {"range": [25, largest]}, "legend": None}
    dots = {"mark": {"type": "circle", "color": PALETTE[0], "opacity": 1, "stroke": "white"}}
    return _svg(chart, found.calibration, guide=[(0, 0), (top, top)], over=dots | {"encoding": {"size": size}})


def effect(found: Effect, classes: list[str]) -> Markup:
    timed = found.shape == "time"
    points = [
        point | {"x": point["x"] * (1000 if timed else 1), "y": max(min(point["y"], STRONGEST), -STRONGEST)}
        for point in found.points
    ]
    axis = _ACROSS | {"tickCount": 4, "labelSeparation": 8}
    across = _channel("x", None, {"zero": False, "nice": False}, axis | {"format": ".10~g"})
    if timed:
        across |= {"type": "temporal", "scale": {"type": "utc", "nice": False}, "axis": axis}
    up = _channel("y", None, {}, {"tickCount": 4, "format": "+~f"})
    colour = {"field": "colour", "type": "nominal", "scale": None}
    dots = {"mark": {"type": "circle", "size": 18, "opacity": 1}, "encoding": {"color": colour}}
    level = [(pick(point["x"] for point in points), 0) for pick in (min, max)]
    return _svg({"encoding": {"x": across, "y": up}, "width": 260, "height": 140}, points, classes, level, dots)


def _channel(field: str, title: str | None, scale: Record, axis: Record) -> Record:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _square(across: str, up: str, top: float = 1, kind: str = "linear") -> Record:
    scale = {"domain": [0, top], "type": kind, "nice": False}
    axis = _ACROSS | {"format": "~%", "tickCount": 5, "labelPadding": 11}
    encoding = {"x": _channel("x", across, scale, axis), "y": _channel("y", up, scale, axis)}
    return {"encoding": encoding, "width": 320, "height": 300}


def _svg(
    chart: Record,
    points: list[Record],
    named: Sequence[str] = (),
    guide: Sequence[tuple[float, float]] = ((0, 0), (1, 1)),
    over: Record | None = None,
    stepped: bool = False,
) -> Markup:
    """A line for each class_label among the points, in colour if it is `named`, above a dashed `guide`."""
    import vl_convert

    labels = [point.get("class_label", "") for point in points]
    curves = {label: i for i, label in enumerate(dict.fromkeys(labels))}
    colours = dict(zip(named or [""], PALETTE, strict=False))
    rows = [
        {"x": point["x"], "y": point["y"], "n": point.get("n"), "order": i, "curve": curves[label]}
        | {"named": label in colours, "colour": colours.get(label)}
        for i, (point, label) in enumerate(zip(points, labels, strict=True))
    ]
    spec = json.loads((files("nbsql.report") / "templates" / "curves.vl.json").read_bytes()) | chart
    spec["layer"][-1]["mark"] |= {"interpolate": "step-before"} if stepped else {}
    spec["layer"] += [over] if over else []
    spec["datasets"] = {"rows": rows, "guide": [{"x": x, "y": y} for x, y in guide]}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
