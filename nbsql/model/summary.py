"""What a Model prints, and what it shows in a notebook."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape

from nbsql.errors import printable
from nbsql.render import macros
from nbsql.steps.counts import Counts

_SHOWN = 12


def as_text(counts: Counts, account: str) -> str:
    head, lines = _summary(counts)
    return printable("\n".join([head, *(f"  {name:<12}{text}" for name, text in lines), *filter(None, [account])]))


def as_html(counts: Counts, account: str) -> str:
    head, lines = _summary(counts)
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(text)}</td></tr>" for name, text in lines)
    chosen = f"<details><summary>What tuning chose</summary><pre>{escape(account)}</pre></details>" if account else ""
    # The classes keep Jupyter from reading the text between two dollar signs as mathematics.
    table = f"<table><caption {left}>{escape(head)}</caption>{rows}</table>"
    return printable(f'<div class="tex2jax_ignore mathjax_ignore">{table}{chosen}</div>')


def _summary(counts: Counts) -> tuple[str, list[tuple[str, str]]]:
    outline = counts.outline
    sizes = dict(counts.rows("SELECT value, sum(n) FROM nbsql_model WHERE part = 'class' GROUP BY value"))
    total = sum(sizes.values())
    kinds = defaultdict(list)
    for name, kind in outline.kinds.items():
        kinds[kind].append(name)
    lines = {"classes": _some([f"{key} ({sizes[key] / total:.1%})" for key in outline.classes])}
    lines |= {kind: _some(names) for kind, names in kinds.items()}
    if outline.by:
        lines["by"] = (
            f"{', '.join(outline.by)} ({len(counts.relations('nbsql_groups')['nbsql_groups'].arrow):,} groups)"
        )
    if counts.batch:
        [(batches,)] = counts.rows("SELECT count(DISTINCT batch) FROM nbsql_model")
        column = macros().recorded_batch(outline)
        lines["batches"] = f"{batches:,}, by {column}" if column else f"{batches:,}"
    smoothing = sorted(row for row in outline.settings if row[0] in ("alpha", "prior_alpha") and not row[1])
    lines["settings"] = ", ".join(f"{part} {n:g}" for part, _, _, n in smoothing)
    notes = {row.part: row for row in outline.settings if not row.feature}
    if outline.decay:
        unit = " days" if macros().decays_by_time(outline) else ""
        lines["decay"] = f"by {outline.decay['column']}, with a half-life of {outline.decay['half_life']:g}{unit}"
    if "scale" in notes:
        lines["calibrated"] = f"scores scaled by {notes['scale'].n:.3g}"
    columns = {feature.name: feature.column for feature in outline.features}
    if directed := [f"{columns[row.feature]} toward {row.value}" for row in outline.settings if row.part == "monotone"]:
        lines["monotone"] = _some(directed)
    if overrides := Counter(row.feature for row in outline.settings if row.part == "override"):
        named = (f"{n} of {columns.get(name) or name or '(base)'}" for name, n in overrides.items())
        lines["overridden"] = f"{overrides.total()} of the scorecard's lines: {_some([*named])}"
    if "validated_accuracy" in notes and "validated_log_loss" in notes:
        accuracy, loss = notes["validated_accuracy"], notes["validated_log_loss"]
        majority = notes["majority_accuracy"].n if "majority_accuracy" in notes else max(sizes.values()) / total
        ranking = f"ROC AUC {notes['validated_roc_auc'].n:.3f}, " if "validated_roc_auc" in notes else ""
        how = loss.value + (", before overrides" if overrides else "")
        lines["validated"] = (
            f"accuracy {accuracy.n:.3f} (majority {majority:.3f}), {ranking}log loss {loss.n:.3f} ({how})"
        )
    cautions = [("caution", message) for message in outline.cautions]
    rows = f"{total:,.0f}" if total == round(total) else f"{total:,.6g}"
    head = f'Naive Bayes model of "{outline.label}", from {rows} rows ({len(counts.table.arrow):,} rows in its table)'
    return head, [*lines.items(), *cautions]


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
