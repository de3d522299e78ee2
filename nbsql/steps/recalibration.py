"""Fits a model's scores to labelled rows (see sql/measure/recalibration.sql)."""

from collections.abc import Mapping
from typing import Any

from nbsql.render import macros
from nbsql.steps.counts import Counts
from nbsql.steps.scoring import Scoring
from nbsql.steps.sources import as_learnt
from nbsql.steps.supply import over
from nbsql.steps.verbs import Classifier


def recalibrated(model: Classifier, rows: object, options: Mapping[str, Any]) -> tuple[Counts, frozenset[str]]:
    """The new counts, and the places that were read."""
    sql, duck, engine = macros(), model.counts.duck, model.engine.near(rows)
    counts = Counts(model.counts.derive(sql.to_calibrate("nbsql_model")), duck)
    source = as_learnt(engine, rows, counts.outline, options, labelled=True)
    job = Scoring(engine, counts, source).job("recalibrate", {})
    scores, objects = engine.sql.labelled_scores_query(job), job.objects
    if engine is not engine.local:  # only DuckDB can run the recursion, so the scores come to it
        scores, objects = over(duck, "FROM nbsql_fetched", nbsql_fetched=engine.table(scores, objects))
    state = engine.local.rows(sql.fitted_calibration(scores, sql.class_numbers(counts.outline)), objects)
    query = sql.recalibrated(f"({sql.uncalibrated('nbsql_model')})", sql.calibration_table(state), counts.batch)
    return Counts(model.counts.derive(query), duck), engine.places(source)
