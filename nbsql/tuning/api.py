"""`tune`: runs the steps of the search in order, and counts every row under the settings that they choose."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from nbsql.engines import connect
from nbsql.errors import NbsqlError, warn
from nbsql.model import Model
from nbsql.render import Outline, macros
from nbsql.steps.counting import Counting, plan
from nbsql.steps.options import TuneOptions, checked
from nbsql.steps.verbs import Classifier
from nbsql.tuning.account import account, untuned, warn_of_skipped_readings
from nbsql.tuning.progress import Display
from nbsql.tuning.survey import Survey
from nbsql.tuning.workspace import Workspace
from nbsql.tuning.zones import localised


def tune(
    source: object,
    label: str,
    *,
    con: Any = None,
    seed: int = 0,
    progress: bool | None = None,
    plain: bool = False,
    monotone: Mapping[str, Any] | None = None,
    **options: Unpack[TuneOptions],
) -> Model:
    """Search for a model that is more accurate than `train`'s, and whose probabilities are calibrated.

    It takes `train`'s options and keeps to any that are given. `seed` draws the sample and the folds. Rows that
    share a value of `split_by` stay in one fold, and `split_time` validates on the latest rows. `progress`
    shows the steps and the result on standard error: by default, only in a terminal or a notebook.

    A `plain` model has one term for each useful column, in at most `bins` bands. With `monotone={"debt": "bad"}`, more
    debt never lowers the probability of the class bad.
    """
    engine = connect(con, source)
    shaping = {"plain": plain or None, "monotone": monotone}
    given = checked(options, TuneOptions, label=label, seed=seed, con=None, progress=progress, **shaping)
    if "settings" in given:
        raise NbsqlError(macros().no_settings_to_tune())
    display = Display(progress)
    with display.steps() as say:
        say("Reading the source")
        planned, zones = localised(plan(engine, source, given, None, tuning=True), source, given)
        with planned.engine.local.con.cursor() as cursor:
            outline, story = search(planned, given, zones, Workspace(cursor), say)
        say("Counting every row")
        counts = replace(planned, outline=outline).counts()
    doubts = counts.suspicions(chosen=map(str.lower, counts.outline.types))  # `plan` has warned of mistyped columns
    for message in [*doubts, *counts.outline.cautions]:
        warn(message)
    display.print(story)
    return Model(Classifier(engine, counts, planned.places()), story)


def search(
    planned: Counting, options: Mapping[str, Any], zones: Mapping[str, str], work: Workspace, say: Callable[[str], None]
) -> tuple[Outline, str]:
    """The tuned model's outline, and an account of how it was chosen."""
    sql, survey = macros(), Survey(planned, options, work, zones)
    work.make("nbsql_given", f"WITH {sql.given(options)} FROM nbsql_given")
    work.make("nbsql_defined", f"FROM {sql.settings_table(planned.outline.settings)}")
    work.make("nbsql_lengths", survey.lengths())
    opening, rounds, closing = sql.opening_steps(), sql.round_steps(sql.grown_kinds()), sql.closing_steps()
    for position, step in enumerate(opening, 1):
        work.run(step, say, getattr(survey, step["relation"].removeprefix("nbsql_"), None))
        if step["relation"] == "nbsql_budget" and (reason := work.ask("SELECT hopeless FROM nbsql_budget")[0][0]):
            return planned.outline, untuned(reason)
        work.free(opening[position:] + rounds + closing)
    for number, (task, title) in enumerate(sql.rounds(), 1):
        _run_round(work, number, task, partial(say, title))
    for step in closing:
        work.run(step, say)
    warn_of_skipped_readings(work)
    return Outline.of(work.ask(sql.outline_query("FROM nbsql_tuned_settings"))), account(work)


def _run_round(work: Workspace, number: int, task: str, announce: Callable[[], None]) -> None:
    """It stops as soon as the round turns out to have nothing to do, and would add no rows to the history."""
    sql = macros()
    work.make("nbsql_round", f"FROM nbsql_rounds WHERE round = {number}")
    leading, *rest = sql.round_steps([task] if task in sql.grown_kinds() else [])
    work.make(leading["relation"], leading["query"])
    if number > 1 and work.is_empty("nbsql_leading_fit"):
        return
    announce()
    for step in rest:
        work.make(step["relation"], step["query"])
        if step["relation"] == "nbsql_pool" and work.is_empty("nbsql_pool"):
            return
    for relation, addition in sql.round_history().items():
        work.execute(f"INSERT INTO {relation} FROM {addition}", {})
