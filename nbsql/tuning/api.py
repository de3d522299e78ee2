"""The steps of `tune`, in order."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from nbsql.engines import connect
from nbsql.errors import NbsqlError, warn
from nbsql.model import Model
from nbsql.render import macros
from nbsql.steps.counting import Counting, plan
from nbsql.steps.counts import Counts
from nbsql.steps.options import TrainOptions, checked
from nbsql.steps.verbs import Classifier
from nbsql.tuning.account import account, untuned
from nbsql.tuning.candidates import propose
from nbsql.tuning.features import Choice
from nbsql.tuning.judging import Verdict
from nbsql.tuning.progress import Display
from nbsql.tuning.recount import reweigh
from nbsql.tuning.relations import table_of
from nbsql.tuning.sample import Sample, budget, draw
from nbsql.tuning.search import Search


def tune(
    source: object,
    label: str,
    *,
    con: Any = None,
    seed: int = 0,
    progress: bool | None = None,
    **options: Unpack[TrainOptions],
) -> Model:
    """Search for a model that is more accurate than `train`'s, and whose probabilities are calibrated.

    It takes `train`'s options and keeps to any that are given. `seed` draws the sample and the folds. `progress`
    shows the steps and the result on standard error: by default, only in a terminal or a notebook.
    """
    engine = connect(con, source)
    given = checked(options, TrainOptions, label=label, seed=seed, con=None, progress=None)
    if "settings" in given:
        raise NbsqlError(macros().no_settings_to_tune())
    display = Display(progress)
    with display.steps() as say:
        say("Reading the source")
        planned = plan(engine, source, given, None, tuning=True)
        counts, story = _tuned(planned, given, int(seed or 0), say)
    for message in counts.suspicions():
        warn(message)
    display.print(story)
    return Model(Classifier(engine, counts, planned.places()), story)


def _tuned(planned: Counting, options: Mapping[str, Any], seed: int, say: Callable[[str], None]) -> tuple[Counts, str]:
    room = budget(planned, options)
    if room.hopeless:
        return planned.counts(), untuned(room.hopeless)
    sample = draw(planned, room, seed, options.get("features"))
    catalogue, candidates = sample.catalogue, propose(planned, sample)
    textbook = catalogue.completed(Choice.unweighted(candidates.textbook))
    search = Search(sample, candidates, planned.outline.has_prior, say)
    for column in candidates.texts:
        say(f"Reading the tokens of {column}")
        search.read(column)
    outcome = search.run(textbook)

    say("Counting every row")
    counted = None
    if room.total > 2 * len(sample):
        found = [feature for feature, weight in (outcome.choice or textbook).weights.items() if weight]
        found += [feature for feature in candidates.singles if feature.kind == "categorical"]
        contenders = catalogue.completed(Choice({**textbook.weights, **dict.fromkeys(found, 1)}))
        counted = replace(planned, outline=catalogue.outline_of(contenders)).counts()
        outcome = reweigh(sample, counted, contenders, textbook)
    choice = catalogue.completed(outcome.choice) if outcome.choice else textbook
    outline = catalogue.final_outline(choice, _notes(sample, outcome.after))
    if counted and {f.name for f in outline.features} <= {f.name for f in counted.outline.features}:
        table = counted.derive(macros().resettled("nbsql_model", outline.settings))
    else:
        table = replace(planned, outline=outline).run()
    return Counts(table, sample.duck, outline), account(outcome, choice, candidates.columns, len(sample), room.total)


def _notes(sample: Sample, verdict: Verdict) -> list[tuple[Any, ...]]:
    figures = [(len(verdict.right), len(sample), verdict.accuracy, verdict.log_loss)]
    table = table_of(figures, held=int, searched=int, accuracy=float, log_loss=float)
    return sample.relations.having(nbsql_verdict=table).rows(macros().validation_rows("nbsql_verdict"))
