"""The report's curves: drawn with Altair and rendered to SVG here, so that the page needs no script.

No text of the user's reaches Vega. Their names are in the page, beside the curve.
"""

from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup

from nbsql.report.evidence import Effect
from nbsql.report.findings import Findings
from nbsql.report.ranking import Ranking
from nbsql.report.rows import Record

BLUE, ORANGE, GREY, FAINT = "#2563a8", "#d2691e", "#5c6975", "#c3ccd5"
PALETTE = [BLUE, ORANGE, "#2a9178", "#8a5fb5", "#c2456b", "#8c7a1c"]
SIDE = 300
FEW_CLASSES = 6
STRONGEST = 10  # log odds, beyond which a curve is drawn flat

_TEXT = {"labelColor": GREY, "titleColor": GREY, "labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
_THEME = {
    "font": "Arial, Liberation Sans, Helvetica, sans-serif",
    "background": None,
    "aria": False,
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": "#e9edf1", "domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 10},
}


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
    return _svg(chart, [points[0] | {"x": 0}, *points], guide=chance, interpolate="step-before")


def gains(ranked: Ranking) -> Markup:
    points = [{"x": point["share_flagged"], "y": point["recall"]} for point in ranked.points]
    return _svg(_square("Rows flagged, highest score first", "Cases caught"), [{"x": 0, "y": 0}, *points])


def calibration(found: Findings) -> Markup:
    """A rare class's bins crowd near zero, so its axes end at the highest and go by square roots."""
    top = min(1.1 * max(max(point["x"], point["y"]) for point in found.calibration), 1) if found.rare else 1
    chart = _square(
        "Probability that the model gave", "How often it came true", top, "sqrt" if found.rare else "linear"
    )
    sizes = alt.Size("n:Q", scale=alt.Scale(range=[25, 70 if found.rare else 320]), legend=None)
    dots = chart.mark_circle(color=BLUE, opacity=1, stroke="white").encode(size=sizes)
    return _svg(chart, found.calibration, guide=[(0, 0), (top, top)], over=dots)


def effect(found: Effect, classes: list[str]) -> Markup:
    timed = found.shape == "time"
    points = [
        point | {"x": point["x"] * (1000 if timed else 1), "y": max(min(point["y"], STRONGEST), -STRONGEST)}
        for point in found.points
    ]
    scale = alt.Scale(type="utc" if timed else "linear", zero=alt.Undefined if timed else False, nice=False)
    digits = alt.Undefined if timed else ".10~g"
    axis = alt.Axis(tickCount=4, format=digits, labelFlush=False, labelOverlap="greedy", labelSeparation=8)
    across = alt.X("x:T" if timed else "x:Q", title=None, scale=scale, axis=axis)
    up = alt.Y("y:Q", title=None, axis=alt.Axis(tickCount=4, format="+~f"))
    chart = _chart().encode(x=across, y=up).properties(width=260, height=140)
    dots = chart.mark_circle(size=18, opacity=1).encode(color=alt.Color("colour:N", scale=None))
    return _svg(chart, points, classes, [(pick(point["x"] for point in points), 0) for pick in (min, max)], dots)


def _chart() -> Any:
    return alt.Chart(alt.NamedData(name="rows"))


def _square(across: str, up: str, top: float = 1, kind: Any = "linear") -> Any:
    scale = alt.Scale(domain=[0, top], type=kind, nice=False)
    axis = alt.Axis(format="~%", tickCount=5, labelPadding=11, labelFlush=False, labelOverlap="greedy")
    return (
        _chart()
        .encode(x=alt.X("x:Q", title=across, scale=scale, axis=axis), y=alt.Y("y:Q", title=up, scale=scale, axis=axis))
        .properties(width=SIDE + 20, height=SIDE)
    )


def _svg(
    chart: Any,
    points: list[Record],
    named: list[str] | None = None,
    guide: list[tuple[float, float]] | None = None,
    over: Any = None,
    **style: Any,
) -> Markup:
    """A line for each class_label among the points, in colour if it is `named`, above a dashed `guide`.

    Rows and style join the finished spec: Altair would check every row, and its themes are global.
    """
    curves = {name: i for i, name in enumerate(dict.fromkeys(point.get("class_label") for point in points))}
    colours: dict[str | None, str] = dict(zip(named, PALETTE, strict=False)) if named else {None: BLUE}
    rows = [
        {"x": point["x"], "y": point["y"], "n": point.get("n"), "order": i, "curve": curves[name]}
        | {"colour": colours.get(name, FAINT)}
        for i, point in enumerate(points)
        for name in [point.get("class_label")]
    ]
    lines = chart.encode(detail="curve:N", order="order:Q", color=alt.Color("colour:N", scale=None))
    layers = [
        chart.properties(data=alt.NamedData(name="guide")).mark_line(color="#9aa6b2", strokeDash=[4, 4], strokeWidth=1),
        lines.transform_filter(f"datum.colour == '{FAINT}'").mark_line(strokeWidth=1),
        lines.transform_filter(f"datum.colour != '{FAINT}'").mark_line(strokeWidth=2.2, strokeJoin="round", **style),
    ]
    spec = alt.layer(*layers, *([] if over is None else [over])).to_dict(validate=False)
    datasets = {"rows": rows, "guide": [{"x": x, "y": y} for x, y in guide or [(0, 0), (1, 1)]]}
    return Markup(vl_convert.vegalite_to_svg(spec | {"datasets": datasets, "config": _THEME}, allowed_base_urls=[]))
