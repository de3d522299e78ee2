"""The steps of `tune`, in order."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from nbsql.engines import Table, connect
from nbsql.errors import NbsqlError, warn
from nbsql.model import Model
from nbsql.render import macros
from nbsql.steps.counting import Counting, plan
from nbsql.steps.counts import Counts
from nbsql.steps.options import TuneOptions, checked
from nbsql.steps.verbs import Classifier
from nbsql.tuning import recount
from nbsql.tuning.account import account, untuned
from nbsql.tuning.candidates import propose
from nbsql.tuning.features import Choice
from nbsql.tuning.judging import reported
from nbsql.tuning.progress import Display
from nbsql.tuning.sample import budget, draw
from nbsql.tuning.search import Search
from nbsql.tuning.zones import localised


def tune(
    source: object,
    label: str,
    *,
    con: Any = None,
    seed: int = 0,
    progress: bool | None = None,
    **options: Unpack[TuneOptions],
) -> Model:
    """Search for a model that is more accurate than `train`'s, and whose probabilities are calibrated.

    It takes `train`'s options and keeps to any that are given. `seed` draws the sample and the folds. Rows that
    share a value of `split_by` stay in one fold, and `split_time` validates on the latest rows. `progress`
    shows the steps and the result on standard error: by default, only in a terminal or a notebook.
    """
    engine = connect(con, source)
    given = checked(options, TuneOptions, label=label, seed=seed, con=None, progress=progress)
    if "settings" in given:
        raise NbsqlError(macros().no_settings_to_tune())
    display = Display(progress)
    with display.steps() as say:
        say("Reading the source")
        planned = plan(engine, source, given, None, tuning=True)
        counts, story = _tuned(*localised(planned, source, given), given, say)
    doubts = counts.suspicions(chosen=map(str.lower, counts.outline.types))  # `plan` has warned of mistyped columns
    for message in [*doubts, *(row.value for row in counts.outline.settings if row.part == "caution")]:
        warn(message)
    display.print(story)
    return Model(Classifier(engine, counts, planned.places()), story)


def _tuned(
    planned: Counting, zones: Table, options: Mapping[str, Any], say: Callable[[str], None]
) -> tuple[Counts, str]:
    room, seed = budget(planned, options), int(options.get("seed", 0))
    if room.hopeless:
        return planned.counts(), untuned(room.hopeless)
    sample = draw(planned, room, seed, options)
    catalogue, candidates = sample.catalogue, propose(planned, sample, zones)
    textbook = catalogue.completed(Choice.unweighted(candidates.textbook))
    search = Search(sample, candidates, planned.outline.has_prior, seed, say)
    for column in candidates.texts:
        say(f"Reading the tokens of {column}")
        search.read(column)
    outcome = search.run(textbook)

    say("Counting every row")
    outcome, counted = recount.again(planned, sample, candidates, outcome, textbook)
    outcome, notes = reported(sample, outcome)
    choice = catalogue.completed(outcome.choice) if outcome.choice else textbook
    outline = catalogue.final_outline(choice, notes + candidates.cautions)
    if counted and {f.name for f in outline.features} <= {f.name for f in counted.outline.features}:
        table = counted.derive(macros().resettled("nbsql_model", outline.settings))
    else:
        table = replace(planned, outline=outline).run()
    return Counts(table, sample.duck, outline), account(outcome, choice, candidates.columns, len(sample), room.total)
