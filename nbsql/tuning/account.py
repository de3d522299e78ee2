"""The few lines that say what tuning did."""

from collections import Counter
from collections.abc import Sequence

from nbsql.tuning.candidates import Column
from nbsql.tuning.features import Choice
from nbsql.tuning.judging import Outcome

_SHOWN = 8
_NOUNS = {"categorical": "category", "binned": "binned number", "gaussian": "Gaussian", "interaction": "interaction"}
_NOUNS |= {"grid": "grid", "projection": "projection"}


def untuned(reason: str) -> str:
    return f"Not tuned, because {reason}: this is the textbook model."


def account(outcome: Outcome, choice: Choice, columns: Sequence[Column], searched: int, total: int) -> str:
    scored = [feature for feature, weight in choice.weights.items() if weight]
    used = {column for feature in scored for column in feature.columns}
    kinds = Counter(
        "token feature" if feature.tokens else _NOUNS.get(feature.kind, f"{feature.kind} feature") for feature in scored
    )
    chosen = ", ".join(f"{n} {noun if n == 1 else _plural(noun)}" for noun, n in kinds.most_common())
    before, after = outcome.before, outcome.after
    lines = {
        "chose": (chosen or "the priors alone") if outcome.choice else "the textbook model, since nothing beat it",
        "as text": _some([column.name for column in columns if column.prose and column.name in used]),
        "dropped": _some([f"{c.name} ({c.dropped or 'no gain'})" for c in columns if c.name not in used]),
        "accuracy": f"{before.accuracy:.3f} textbook, {after.accuracy:.3f} tuned",
        "log loss": f"{before.log_loss:.3f} textbook, {after.log_loss:.3f} tuned",
    }
    head = f"Tuned on {searched:,} rows" + ("" if searched == total else f" out of {total:,}")
    return "\n".join([head, *(f"  {name:<12}{text}" for name, text in lines.items() if text)])


def _plural(noun: str) -> str:
    return "categories" if noun == "category" else f"{noun}s"


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
