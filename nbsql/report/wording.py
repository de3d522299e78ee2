"""Numbers and names as a reader sees them. Each function is a filter of the templates."""

import math
import re

from nbsql.report.rows import Record

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")


def shown(text: str | None, longest: int = 300) -> str:
    """On one line, and cut to length. Escaping is left to the template."""
    if text is None:
        return "(missing)"
    text = " ".join(_UNPRINTABLE.sub(" ", text).split()) or "(blank)"
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def percent(share: float | None) -> str:
    """Never rounded to all or to none, which would claim too much."""
    if share is None:
        return "–"
    if 0.9995 <= share < 1 - 1e-12:
        return ">99.9%"
    return "<0.1%" if 1e-12 < share < 0.0005 else f"{share:.1%}"


def confidence(probability: float) -> str:
    return "over 99.9%" if probability >= 0.9995 else f"{probability:.1%}"


def score(value: float | None) -> str:
    return "–" if value is None else f"{abs(value):.3f}"


def amount(value: float) -> str:
    """A count, a sum of weights or a mean: whole when large, and otherwise to three digits."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def compact(n: float) -> str:
    """A count that fits a small cell."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if n >= 0.9995 * size:
            return f"{n / size:.{1 if n < 9.95 * size else 0}f}{suffix}"
    return amount(n) if n >= 1 else f"{n:.1g}"


def times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio < 10 else f"{ratio:,.0f}×"


def signed(log_odds: float) -> str:
    size = abs(log_odds)
    text = "∞" if math.isinf(size) else f"{size:.2f}" if size < 100 else amount(size)
    return "0" if text == "0.00" else ("−" if log_odds < 0 else "+") + text


def exact(value: float) -> str:
    """To seven digits, or whole."""
    return f"{value:{'.0f' if 1e7 <= abs(value) < 1e15 else '.7g'}}".replace("-", "−")


def coefficient(value: float) -> str:
    return f"{value:+.3g}".replace("-", "−") if value else "0"


def band_name(row: Record) -> str:
    """A band of the scorecard. The spaces in a run of characters are part of it."""
    if row["reading"] == "base":
        return "Every row"
    return shown(row["band"].replace(" ", "␣") if row["reading"].endswith("characters") else row["band"], 600)


def group_name(key: str) -> str:
    """Undoes nbsql.group_part."""
    parts = (
        None if part == r"\N" else re.sub(r"\\(.)", lambda m: m[1].replace("p", "|"), part) for part in key.split("|")
    )
    return " | ".join(map(shown, parts))


def term(row: Record) -> str:
    """A row of `explain`."""
    feature, value = row["feature"], row["value"]
    if feature in ("(prior)", "(other)"):
        return "Base rate" if feature == "(prior)" else "Everything else"
    return shown(feature) if value == "(tokens)" else f"{shown(feature)}: {shown(value, 120)}"
