"""What the model relies on. This comes from its counts alone, not from the rows being measured."""

from dataclasses import dataclass

from nbsql.report.rows import Record, Rows, among

FEATURES = 12
VALUES = 5
AVERAGES = 5
FAINTEST = 0.1  # a smaller log ratio tells a reader nothing


@dataclass(frozen=True)
class Evidence:
    features: list[Record]  # feature, information
    telling: dict[str, list[Record]]  # for each class: feature, value, log_ratio
    averages: dict[str, dict[str, float]]  # for the most informative numbers, each class's mean


def evidence(rows: Rows, classes: list[str]) -> Evidence:
    """A grouped model has a ranking for each group. Summing them favours what tells in many groups."""
    ranked = rows.fetch(
        f"""
        SELECT CAST(class_label AS VARCHAR) AS class_label, feature, value, avg(information) AS information,
            avg(log_ratio) AS log_ratio,
            row_number() OVER (PARTITION BY class_label
                ORDER BY round(sum(coalesce(log_ratio, information)), 9) DESC, feature, value) AS place
        FROM nbsql_result
        WHERE class_label IS NULL OR {among("class_label", classes)}
        GROUP BY nbsql_result.class_label, feature, value
        QUALIFY place <= CASE WHEN nbsql_result.class_label IS NULL THEN {FEATURES} ELSE {VALUES} END
        ORDER BY place
        """,
        rows.model.inspect("importance", {"top": VALUES}),
    )
    features = [row for row in ranked if row["class_label"] is None]
    telling = [row for row in ranked if (row["log_ratio"] or 0) >= FAINTEST]
    values = {name: [row for row in telling if row["class_label"] == name] for name in classes}
    averages = _averages(rows, [row["feature"] for row in features], classes)
    return Evidence(features, {name: found for name, found in values.items() if found}, averages)


def _averages(rows: Rows, ranked: list[str], classes: list[str]) -> dict[str, dict[str, float]]:
    """A number has no telling values, so its class means speak for it. A mean of epoch time would not."""
    numbers = {
        feature.name
        for feature in rows.outline.features
        if feature.reads == "number" and rows.outline.types[feature.column] != "time"
    }
    shown = [name for name in ranked if name in numbers][:AVERAGES]
    if not shown:
        return {}
    found = rows.fetch(
        f"""
        SELECT CAST(class_label AS VARCHAR) AS class_label, feature, sum(n * mean) / sum(n) AS mean
        FROM nbsql_result
        WHERE n > 0 AND {among("feature", shown)} AND {among("class_label", classes)}
        GROUP BY ALL
        """,
        rows.model.inspect("tables", {}),
    )
    means = {(row["feature"], row["class_label"]): row["mean"] for row in found}
    return {feature: {name: means[feature, name] for name in classes if (feature, name) in means} for feature in shown}
