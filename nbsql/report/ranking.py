"""How well the model ranks one class: all from one run of `thresholds`."""

from dataclasses import dataclass

from nbsql.report.rows import Record, Rows

TOPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
QUANTILES = 12
GRID = 300

# Each threshold's own rows, beside the totals down to it.
_STEPS = """(
    SELECT *, n_flagged - lag(n_flagged, 1, 0) OVER w AS n, share_flagged - lag(share_flagged, 1, 0) OVER w AS share,
        recall - lag(recall, 1, 0) OVER w AS found,
        precision * n_flagged - lag(precision * n_flagged, 1, 0) OVER w AS hits
    FROM nbsql_result WINDOW w AS (ORDER BY threshold DESC)
)"""


@dataclass(frozen=True)
class Ranking:
    prevalence: float
    average_precision: float
    tops: list[Record]  # for each of TOPS: top, threshold, precision, recall, lift
    points: list[Record]  # share_flagged, precision, recall
    calibration: list[Record]  # x, y, n, in bins that hold equally many rows

    @property
    def headline(self) -> Record:
        """The smallest of the usual lists that has room for every case."""
        return next(row for row in self.tops if row["top"] >= max(self.prevalence, 0.05) or row is self.tops[-1])


def ranking(rows: Rows, positive: str) -> Ranking | None:
    """None if the rows are all in the class, or none is."""
    cuts = rows.held("FROM nbsql_result", rows.apply("thresholds", positive=positive))
    [whole] = rows.fetch(f"SELECT sum(hits) / sum(n) AS share, sum(found * precision) AS area FROM {_STEPS}", cuts)
    if not 0 < (whole["share"] or 0) < 1 - 1e-12:
        return None
    # A list that ends among equal scores takes its share of them.
    tops = f"""
        SELECT top, threshold, held AS recall, held / top AS lift, held / top * {whole["share"]!r} AS precision
        FROM (
            SELECT top, max(threshold) AS threshold,
                arg_max(recall - found * (share_flagged - top) / share, threshold) AS held
            FROM {_STEPS} JOIN unnest(CAST({list(TOPS)} AS DOUBLE[])) AS t(top) ON share_flagged >= top - 1e-12
            GROUP BY top
        ) ORDER BY top
    """
    points = f"""
        SELECT share_flagged, precision, recall FROM nbsql_result
        QUALIFY threshold = min(threshold) OVER (PARTITION BY ceil(recall * {GRID}), ceil(share_flagged * {GRID}))
        ORDER BY threshold DESC
    """
    calibration = f"""
        SELECT sum(n * threshold) / sum(n) AS x, greatest(sum(hits), 0) / sum(n) AS y, sum(n) AS n
        FROM {_STEPS} GROUP BY floor((share_flagged - share / 2) * {QUANTILES}) ORDER BY x
    """
    return Ranking(whole["share"], whole["area"], *(rows.fetch(sql, cuts) for sql in (tops, points, calibration)))
