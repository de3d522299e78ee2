"""The report's charts: drawn with Altair and rendered to SVG here, so that the page needs no script.

A user's text reaches Vega only as data, never as a field's name or in an expression. Axes run over positions and look
their names up, so two names that look alike once shortened stay apart.
"""

import math
from collections.abc import Mapping
from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup

from nbsql.report import wording
from nbsql.report.findings import Findings
from nbsql.report.mistakes import Mistake
from nbsql.report.rows import Record

BLUE, ORANGE, INK, GREY, FAINT = "#2563a8", "#d2691e", "#1c2733", "#5c6975", "#c3ccd5"
PALETTE = [BLUE, ORANGE, "#2a9178", "#8a5fb5", "#c2456b", "#8c7a1c"]
SIDE = 320
FEW_CLASSES = 6

_TEXT = {"labelColor": GREY, "titleColor": GREY, "labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
_THEME = {
    "font": "Arial, Liberation Sans, Helvetica, sans-serif",
    "background": None,
    "aria": False,
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": "#e9edf1", "domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 10},
    "legend": _TEXT | {"labelLimit": 260, "fillColor": "white", "padding": 6, "offset": 8, "symbolStrokeWidth": 3},
    "text": {"fontSize": 12, "color": INK},
}


def confusion(found: Findings) -> Markup:
    names = [wording.shown(name, 30) for name in found.drawn]
    places = {name: i for i, name in enumerate(found.drawn)}
    few = len(names) <= FEW_CLASSES
    cells = [
        {
            "row": places[cell["actual"]],
            "column": places.get(cell["prediction"], len(names)),
            "fill": BLUE if cell["actual"] == cell["prediction"] else ORANGE,
            # The root keeps a small share of mistakes visible beside the diagonal.
            "strength": math.sqrt(cell["share"]),
            "ink": "white" if cell["share"] > 0.5 else INK,
            "text": wording.amount(cell["n"]) if few else wording.compact(cell["n"]) if cell["n"] else "",
        }
        for cell in found.confusion
    ]
    step = max(300 // len(names), 56) if few else min(max(560 // len(names), 28), 44)
    level = few and max(map(len, names)) * 7 <= step
    across = _names(
        title="Predicted", orient="top", labelAngle=0 if level else -45, labelAlign="center" if level else "left"
    )
    grid = _chart().encode(x=alt.X("column:O", axis=across), y=alt.Y("row:O", axis=_names(title="Actual")))
    chart = alt.layer(
        grid.mark_rect(fill="#f5f7f9", stroke="white", strokeWidth=2),
        grid.mark_rect(stroke="white", strokeWidth=2).encode(
            fill=alt.Fill("fill:N", scale=None), fillOpacity=alt.FillOpacity("strength:Q", scale=None)
        ),
        grid.mark_text(fontSize=15 if len(names) <= 3 else 12 if few else 11).encode(
            text="text:N", color=alt.Color("ink:N", scale=None)
        ),
    ).properties(width=alt.Step(step), height=alt.Step(min(step, 96)))
    return _svg(chart, cells, [*names, "(any other)"])


def roc(found: Findings) -> Markup:
    """A colour for each of a few classes. Of many, only the best and the worst are named."""
    curves = list(dict.fromkeys(point["class_label"] for point in found.roc))
    areas = {row["class_label"]: row["roc_auc"] for row in found.per_class}
    ranked = sorted(curves, key=lambda name: -(areas.get(name) or 0))
    named = ranked if len(ranked) <= FEW_CLASSES else [ranked[0], ranked[-1]]
    points = [
        {"x": point["x"], "y": point["y"], "order": i, "curve": [*named, *curves].index(point["class_label"])}
        for i, point in enumerate(found.roc)
    ]
    legend = alt.Legend(title=None, orient="bottom-right", labelExpr="names[datum.value]") if len(curves) > 1 else None
    lines = _square("False alarms among the other rows", "Rows of the class that are caught")
    lines = lines.encode(detail="curve:N", order="order:Q")
    colours = alt.Scale(domain=list(range(len(named))), range=PALETTE[: len(named)])
    chart = alt.layer(
        _diagonal(),
        lines.transform_filter(f"datum.curve >= {len(named)}").mark_line(color=FAINT, strokeWidth=1),
        lines.transform_filter(f"datum.curve < {len(named)}")
        .mark_line(strokeWidth=2.5, strokeJoin="round")
        .encode(color=alt.Color("curve:N", scale=colours, legend=legend)),
    )
    return _svg(chart, points, [f"{wording.shown(name, 26)} ({wording.score(areas.get(name))})" for name in named])


def calibration(found: Findings) -> Markup:
    base = _square("Probability that the model gave", "How often it came true")
    sizes = alt.Size("n:Q", scale=alt.Scale(range=[25, 320]), legend=None)
    dots = base.mark_circle(color=BLUE, opacity=1, stroke="white").encode(size=sizes)
    return _svg(alt.layer(_diagonal(), base.mark_line(color=BLUE, strokeWidth=2), dots), found.calibration)


def information(features: list[Record]) -> Markup:
    bits = [row["information"] / math.log(2) for row in features]
    bars = [{"row": i, "bits": value, "text": wording.score(value)} for i, value in enumerate(bits)]
    base = _chart().encode(x=alt.X("bits:Q", axis=None), y=alt.Y("row:O", axis=_names(title=None)))
    chart = alt.layer(
        base.mark_bar(color=BLUE, height=15, cornerRadiusEnd=2),
        base.mark_text(align="left", dx=6).encode(text="text:N"),
    ).properties(width=230, height=alt.Step(25))
    return _svg(chart, bars, [wording.shown(row["feature"], 32) for row in features])


def waterfall(mistake: Mistake, kinds: Mapping[str, str]) -> Markup:
    """Each term starts where the last one ended. An infinite term is drawn long enough to outweigh all the others."""
    values = [term["contribution"] for term in mistake.terms]
    endless = 1 + 1.5 * sum(abs(value) for value in values if math.isfinite(value))
    bars: list[Record] = []
    position = 0.0
    for value in values:
        end = position + (value if math.isfinite(value) else math.copysign(endless, value))
        bars.append(_bar(len(bars), position, end, value, ORANGE if value > 0 else BLUE))
        position = end
    bars.append(_bar(len(bars), 0, position, sum(values), INK))
    base = _chart().encode(y=alt.Y("row:O", axis=_names(title=None, minExtent=190)))
    chart = alt.layer(
        _chart([{"start": 0}])
        .mark_rule(color=FAINT)
        .encode(x=alt.X("start:Q", axis=None, scale=alt.Scale(nice=False))),
        base.mark_bar(height=14).encode(x="start:Q", x2="end:Q", color=alt.Color("colour:N", scale=None)),
        base.mark_text(align="left", dx=5).encode(x="right:Q", text="text:N"),
    ).properties(width=270, height=alt.Step(22))
    return _svg(chart, bars, [*(wording.shown(wording.term(term, kinds), 44) for term in mistake.terms), "Total"])


def _bar(row: int, start: float, end: float, value: float, colour: str) -> Record:
    size = "∞" if math.isinf(value) else f"{abs(value):.2f}" if abs(value) < 100 else wording.amount(abs(value))
    text = "0" if size == "0.00" else ("−" if value < 0 else "+") + size
    return {"row": row, "start": start, "end": end, "right": max(start, end), "colour": colour, "text": text}


def _chart(values: list[Record] | None = None) -> Any:
    return alt.Chart(alt.InlineData(values=values) if values else alt.NamedData(name="rows"))


def _names(**options: Any) -> alt.Axis:
    return alt.Axis(labelExpr="names[datum.value]", labelColor=INK, labelLimit=300, **options)


def _square(across: str, up: str) -> Any:
    scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(format="%", tickCount=5, labelPadding=11, labelFlush=False)
    return (
        _chart()
        .encode(x=alt.X("x:Q", title=across, scale=scale, axis=axis), y=alt.Y("y:Q", title=up, scale=scale, axis=axis))
        .properties(width=SIDE + 40, height=SIDE)
    )


def _diagonal() -> Any:
    ends = _chart([{"x": 0, "y": 0}, {"x": 1, "y": 1}])
    return ends.mark_line(color="#9aa6b2", strokeDash=[4, 4], strokeWidth=1).encode(x="x:Q", y="y:Q")


def _svg(chart: Any, rows: list[Record], names: list[str] | None = None) -> Markup:
    """Rows and style join the finished spec: Altair would check every row, and its themes are global."""
    spec = chart.to_dict(validate=False)
    spec["datasets"] = spec.get("datasets", {}) | {"rows": rows}
    spec |= {"config": _THEME, "params": [{"name": "names", "value": names or []}]}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
