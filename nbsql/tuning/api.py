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
from nbsql.tuning.columns import Column, study
from nbsql.tuning.features import Catalogue, Choice
from nbsql.tuning.progress import Display
from nbsql.tuning.recount import reweigh
from nbsql.tuning.sample import Budget, budget, draw
from nbsql.tuning.search import Search

_FEWEST_ROWS = 10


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
        raise NbsqlError("tune chooses the settings itself. To recount a tuned model, pass settings to train.")
    if given.get("alpha") == 0:
        raise NbsqlError("tune needs an alpha above 0, because no weight can soften a probability of zero.")
    display = Display(progress)
    with display.steps() as say:
        say("Reading the source")
        planned = plan(engine, source, given, None)
        counts, story = _tuned(planned, given, int(seed or 0), say)
    for message in counts.suspicions():
        warn(message)
    display.print(story)
    return Model(Classifier(engine, counts, planned.places()), story)


def _tuned(planned: Counting, options: Mapping[str, Any], seed: int, say: Callable[[str], None]) -> tuple[Counts, str]:
    room, catalogue = budget(planned), Catalogue(planned.outline, planned.engine.local)
    if reason := _hopeless(room):
        return planned.counts(), untuned(reason)
    sample = draw(planned, catalogue, room, seed, options.get("features"))
    columns = study(planned, sample, options)
    useful = [column for column in columns if not column.dropped]
    textbook = _complete(Choice.unweighted(c.textbook for c in useful if not c.unique), catalogue, columns, False)
    candidates = propose(sample, useful, options, room.lean)
    with_prior = planned.outline.has_prior
    search = Search(sample, candidates, with_prior, say)
    for column in useful:
        if column.prose or column.textbook.tokens:
            say(f"Reading the tokens of {column.name}")
            search.read(column, options)
    outcome = search.run(textbook)

    say("Counting every row")
    counted = None
    if room.total > 2 * len(sample):
        found = [feature for feature, weight in (outcome.choice or textbook).weights.items() if weight]
        found += [feature for feature in candidates.singles if feature.kind == "categorical"]
        contenders = _complete(Choice({**textbook.weights, **dict.fromkeys(found, 1)}), catalogue, columns, with_prior)
        counted = replace(planned, outline=catalogue.outline_of(contenders)).counts()
        outcome = reweigh(sample, counted, contenders, textbook)
    choice = _complete(outcome.choice, catalogue, columns, with_prior) if outcome.choice else textbook
    outline = catalogue.outline_of(choice, priors=True)
    if counted and {f.name for f in outline.features} <= {f.name for f in counted.outline.features}:
        table = counted.derive(macros().resettled("nbsql_model", outline.settings))
    else:
        table = replace(planned, outline=outline).run()
    return Counts(table, sample.duck, outline), account(outcome, choice, columns, len(sample), room.total)


def _hopeless(room: Budget) -> str | None:
    if room.total < _FEWEST_ROWS:
        return f"there are fewer than {_FEWEST_ROWS} rows to validate on"
    if len(room.sizes) < 2:
        return "there is only one class"
    if room.rows < min(room.total, 200):
        return "there are too many classes and columns to search in memory"
    return None


def _complete(choice: Choice, catalogue: Catalogue, columns: list[Column], with_prior: bool) -> Choice:
    """A model needs a feature, and one that is not a complement if it is to use its prior. Adds one of weight 0."""
    if choice.weights and not (with_prior and all(feature.kind == "complement" for feature in choice.weights)):
        return choice
    needed = {feature.column for feature in choice.weights}
    column = min(columns, key=lambda c: (c.name not in needed, c.dropped == "ID", c.unique, c.distinct))
    spare = column.textbook
    if column.family == "text" and (column.unique or column.prose):
        # A pattern that matches nothing, so that the model does not hold every ID.
        spare = catalogue.view(column.name, "unused", "multinomial", ("token_pattern", "a^", None))
    return replace(choice, weights={**choice.weights, spare: 0.0})
