"""What a report says of a model's accuracy. sql/engines/duckdb_report*.sql give the columns of each list of records."""

import warnings
from typing import Any

from nbsql.errors import NbsqlWarning, warn
from nbsql.render import macros
from nbsql.report.evidence import Evidence, confident_mistakes
from nbsql.report.measures import Measures
from nbsql.report.outcomes import scored, scoring_job
from nbsql.report.rows import Record, Rows
from nbsql.report.scorecard import Scorecard
from nbsql.steps.scoring import Job

DRAWN_CLASSES = 24
LISTED_CLASSES = 100
RARE = 0.2  # below this share of the rows, accuracy says little about a class


class Ranking:
    """How well the model ranks one class, of which `ranked` is from _totals."""

    def __init__(self, measures: Measures, ranked: Record) -> None:
        sql, self.prevalence = macros(), ranked["cases"] / ranked["rows"]
        self.average_precision = measures.fetch(sql.report_average_precision(ranked))[0]["average_precision"]
        self.tops = measures.fetch(sql.report_tops(ranked))
        self.points = measures.fetch(sql.report_ranking_points(ranked))
        # The smallest of the usual lists that has room for every case.
        self.headline = next((row for row in self.tops if row["top"] >= max(self.prevalence, 0.05)), self.tops[-1])


class Findings:
    """The page's templates see each attribute by its name. `per_class` has the classes that occur or are predicted."""

    def __init__(self, rows: Rows, job: Job, asked: Any, cautions: list[str]) -> None:
        """`asked` is the option `positive`."""
        sql, outline = macros(), rows.outline
        self.label, self.kinds, self.by, self.classes = outline.label, outline.kinds, outline.by, rows.classes
        self.file_name, self.cautions = rows.file_name, cautions
        # Rows count by the model's weight column if the source has it.
        self.weight = outline.weight_column if outline.weight_column and rows.has(outline.weight_column) else None

        with scored(rows, job) as outcomes:
            measures = Measures(rows, outcomes)
            seen = measures.fetch(sql.report_classes())
            sizes = {row["class_label"]: row["n"] for row in seen}
            k = _focus(rows, asked, sizes)
            self.positive = positive = None if k is None else rows.classes[k - 1]
            self.drawn = [row["class_label"] for row in _most_missed(seen, DRAWN_CLASSES)]  # in the charts
            named = self.drawn if positive is None else [positive]
            curved, grid = [i for i, name in enumerate(rows.classes, 1) if name in named], sql.report_grid(len(named))
            ranked = None if k is None else _totals(k, rows.classes[k - 1], sizes)
            measures.sort(curved, grid, ranked)
            self.mistakes = confident_mistakes(rows, outcomes)

        [self.metrics] = measures.fetch(sql.report_metrics(k))
        self.per_class = _most_missed(measures.fetch(sql.report_per_class()), LISTED_CLASSES)
        self.seen_classes = len(seen)
        cells = measures.fetch(sql.report_confusion(self.drawn))
        self.confusion = [cell for cell in cells if cell["drawn"]]
        self.mix_ups = [cell for cell in cells if not cell["drawn"]]
        self.roc = measures.fetch(sql.report_roc(curved, grid))
        self.ranking = Ranking(measures, ranked) if ranked else None
        self.rare = self.ranking is not None and self.ranking.prevalence < RARE
        calibration = sql.report_quantile_calibration(ranked) if self.rare else sql.report_calibration(k)
        self.calibration = measures.fetch(calibration)

        described = [name for name in rows.classes if name in self.drawn or len(rows.classes) <= DRAWN_CLASSES]
        commonest = sorted(described, key=lambda name: -sizes.get(name, 0))
        self.evidence = Evidence(rows, commonest, positive, self.rare)
        self.scorecard = Scorecard(rows, positive)


def gather(rows: Rows, positive: Any) -> Findings:
    # Only what is wrong with all the rows is heard, and not the same again of a sample.
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", NbsqlWarning)
        job = scoring_job(rows, looking=True)
    cautions = list(dict.fromkeys(str(each.message) for each in heard if each.category is NbsqlWarning))
    if rows.opened.is_file and rows.opened.files & rows.model.trained_on:
        cautions.append("The model was trained on rows of this file, so it will probably do worse on new rows.")
    for message in cautions:
        warn(message)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NbsqlWarning)
        return Findings(rows, job, positive, rows.outline.cautions + cautions)


def _focus(rows: Rows, positive: Any, sizes: dict[str, float]) -> int | None:
    """The k of the class that was asked for. Of two it is otherwise the second, unless the first is rare."""
    if positive is not None:
        choices, _ = rows.model.counts.choices("roc_curve", {"positive": positive})
        return int(macros().chosen(choices)["positive"])
    if len(rows.classes) != 2:
        return None
    return 1 if 0 < sizes.get(rows.classes[0], 0) < RARE * sum(sizes.values()) else 2


def _totals(k: int, name: str, sizes: dict[str, float]) -> Record | None:
    """A class's k, its cases and all the rows. None if the rows are all in the class, or none is."""
    cases, rows = sizes.get(name, 0), sum(sizes.values())
    return {"k": k, "cases": cases, "rows": rows} if 0 < cases < (1 - 1e-12) * rows else None


def _most_missed(per_class: list[Record], limit: int) -> list[Record]:
    """The classes with the most rows predicted wrongly, in their own order."""
    ranked = sorted(range(len(per_class)), key=lambda i: -round(per_class[i]["n"] * (1 - per_class[i]["recall"]), 6))
    return [per_class[i] for i in sorted(ranked[:limit])]
