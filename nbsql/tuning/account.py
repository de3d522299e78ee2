"""The few lines that say what tuning did."""

from collections import Counter
from collections.abc import Sequence

from nbsql.errors import warn
from nbsql.render import macros
from nbsql.tuning.workspace import Workspace

_SHOWN = 8
_NOUNS = {"categorical": "category", "binned": "binned number", "gaussian": "Gaussian", "tokens": "token feature"}
_NOUNS |= {"interaction": "interaction", "grid": "grid", "projection": "projection"}


def untuned(reason: str) -> str:
    return f"Not tuned, because {reason}: this is the textbook model."


def account(work: Workspace) -> str:
    [(searched, total, winner, roc_auc, *scores)] = work.ask(
        """SELECT searched, total, contender, round(COLUMNS(* EXCLUDE (searched, total, contender)), 4)
        FROM (
            SELECT s.rows AS searched, total, contender, roc_auc, majority_accuracy, textbook_accuracy, accuracy,
                textbook_log_loss, log_loss
            FROM nbsql_scheme AS s, nbsql_budget, nbsql_validated
        )"""  # rounded as the model stores them, so that its summary shows the same digits
    )
    kinds = Counter(dict(work.ask(macros().chosen_kinds("nbsql_chosen"))))
    chosen = ", ".join(_counted(n, _NOUNS.get(kind, f"{kind} feature")) for kind, n in kinds.most_common())
    columns = work.ask(
        """SELECT column_name, is_prose, dropped, column_name IN (SELECT column_name FROM nbsql_chosen) IS TRUE
        FROM nbsql_sorted_columns ORDER BY column_name"""
    )
    lines = {
        "chose": "the textbook model, since nothing beat it" if winner == "textbook" else chosen or "the priors alone",
        "as text": _some([name for name, is_prose, _, is_used in columns if is_prose and is_used]),
        "dropped": _some([f"{name} ({why or 'no gain'})" for name, _, why, is_used in columns if not is_used]),
        "accuracy": "{:.3f} majority, {:.3f} textbook, {:.3f} tuned".format(*scores[:3]),
        "log loss": "{:.3f} textbook, {:.3f} tuned".format(*scores[3:]),
        "ROC AUC": "" if roc_auc is None else f"{roc_auc:.3f} tuned",
    }
    head = f"Tuned on {searched:,} rows" + ("" if searched == total else f" out of {total:,}")
    return "\n".join([head, *(f"  {name:<12}{text}" for name, text in lines.items() if text)])


def warn_of_skipped_readings(work: Workspace) -> None:
    skipped = """SELECT column_name, string_agg(note, ' or ' ORDER BY place) FROM nbsql_text_readings
        WHERE NOT fits_memory GROUP BY column_name ORDER BY column_name"""
    for column, readings in work.ask(skipped):
        warn(f'Did not try "{column}" as {readings}, which needs more memory than {work.memory()[1]}')


def _counted(n: int, noun: str) -> str:
    return f"{n} {noun if n == 1 else 'categories' if noun == 'category' else f'{noun}s'}"


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
