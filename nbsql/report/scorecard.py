"""The model's own points: all of them if a person could read them all, and otherwise the strongest."""

from itertools import groupby
from typing import NamedTuple

from nbsql.render import macros
from nbsql.report.rows import Record, Rows

LONGEST_BAR = 10  # points
MOST = {
    "plain_lines": 50_000,
    "whole_lines": 1000,
    "whole_bands": 50,  # of one term
    "groups": 3,
    "classes": 4,  # which is also how many fit side by side
    "terms": 12,
    "bands": 20,
    "characters": 600,  # in the names of one term's bands
    "pooled": 20,  # values that are named
    "weighed_lines": 20_000,  # of one side, among which its strongest bands are sought
}


class Term(NamedTuple):
    name: str
    bands: list[Record]  # the rows of nbsql.report_scorecard, with their `lines` by class
    all_bands: int
    toward: str | None  # the class whose odds never fall as the number rises
    is_time: bool


class Group(NamedTuple):
    key: str
    terms: list[Term]  # the base, if it is shown, and then the strongest first
    all_terms: int
    classes: list[str]
    all_classes: int


class Scorecard:
    classes_across = MOST["classes"]

    def __init__(self, rows: Rows, positive: str | None) -> None:
        self._classes, self._types = rows.classes, rows.outline.types
        query = macros().report_scorecard(0 if positive is None else rows.classes.index(positive) + 1, MOST)
        bands = rows.fetch("FROM nbsql_result", rows.model.counts.derive(query).arrow)
        lines = [line for band in bands for line in band["lines"]]
        for band in bands:
            band["lines"] = {rows.classes[line["k"] - 1]: line for line in band["lines"]}
        self.groups = [self._group(key, list(own)) for key, own in groupby(bands, lambda band: band["group_key"])]
        self.is_whole = all(band["is_whole"] for band in bands)
        self.all_groups = max((band["all_groups"] for band in bands), default=0)
        self.overrides = sum(line["overridden"] for line in lines)
        self.has_curves = any(band["reading"] == "curve" for band in bands)
        straight = (line["points"] for band in bands if band["reading"] != "curve" for line in band["lines"].values())
        self.reach = min(max(map(abs, straight), default=0), LONGEST_BAR) or 1  # the points of a full bar

    def _group(self, key: str, bands: list[Record]) -> Group:
        terms = [self._term(name, list(own)) for name, own in groupby(bands, lambda band: band["term"])]
        classes = [name for name in self._classes if name in bands[0]["lines"]]
        return Group(key, terms, bands[0]["all_terms"], classes, bands[0]["all_classes"])

    def _term(self, name: str, bands: list[Record]) -> Term:
        toward = next((self._classes[band["subject"] - 1] for band in bands if band["subject"]), None)
        return Term(name, bands, bands[0]["all_bands"], toward, self._types.get(name) == "time")
