"""Has sql/tune sort out the columns and propose views of them, and reads those views into arrays."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nbsql.engines import Table
from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.tuning.arrays import Array, numbered
from nbsql.tuning.cells import in_batches
from nbsql.tuning.features import Feature, Setting
from nbsql.tuning.relations import Relations, table_of
from nbsql.tuning.sample import Sample


class Column(NamedTuple):
    name: str
    prose: bool
    dropped: str | None  # why it is of no use, if it is not


@dataclass
class Candidates:
    columns: list[Column] = field(default_factory=list)
    textbook: list[Feature] = field(default_factory=list)
    singles: list[Feature] = field(default_factory=list)
    # What interactions are made of: coarse views, and fine ones. An interaction draws on one of the lists.
    members: tuple[list[Feature], list[Feature]] = field(default_factory=lambda: ([], []))
    asked: list[Feature] = field(default_factory=list)  # what grids are made of
    values: dict[Feature, Array] = field(default_factory=dict)  # numbers, or codes from 0
    exposure: dict[Feature, Array] = field(default_factory=dict)  # what a grid's terms are multiplied by in each row
    cautions: list[tuple[Any, ...]] = field(default_factory=list)  # as rows of settings
    smoothing: tuple[Setting, ...] = ()
    texts: dict[str, Relations] = field(default_factory=dict)  # for each column of tokens, with its nbsql_ways

    def levels(self, feature: Feature) -> int:
        return int(self.values[feature].max()) + 1


def propose(planned: Counting, sample: Sample, zones: Table) -> Candidates:
    sql, catalogue = macros(), sample.catalogue
    found = Candidates(smoothing=sample.smoothing())
    for cells in in_batches(sample.relations.having(nbsql_zones=zones), planned.outline, sample.source, len(sample)):
        relations = _studied(planned, cells)
        found.cautions += relations.rows(f"FROM ({sql.cautions()}) ORDER BY value")
        found.columns += map(Column._make, relations.rows("SELECT name, prose, dropped FROM nbsql_verdicts ORDER BY 1"))
        for *described, single, coarse, fine, asked, textbook, spare in relations.rows(
            f"FROM ({sql.views()}) ORDER BY 1"
        ):
            feature = catalogue.offered(*described)
            lists = found.singles, *found.members, found.asked, found.textbook
            for wanted, features in zip((single, coarse, fine, asked, textbook), lists, strict=True):
                features += [feature] * wanted
            catalogue.spares |= {} if spare is None else {feature: spare}
        ways = sample.relations.having(nbsql_verdicts=relations.tables["nbsql_verdicts"])
        ways = ways.keeping("nbsql_ways", sql.text_readings())
        found.texts |= {name: ways for (name,) in ways.rows("SELECT DISTINCT column_name FROM nbsql_ways ORDER BY 1")}
    read = sample.values(list(dict.fromkeys([*found.singles, *found.members[0], *found.members[1], *found.asked])))
    found.values = {f: values if f.reads == "number" else numbered(values)[1] for f, values in read.items()}
    return found


def _studied(planned: Counting, relations: Relations) -> Relations:
    """With nbsql_verdicts."""
    sql, engine, outline = macros(), planned.engine, planned.outline
    relations = relations.keeping("nbsql_studied", sql.studied())
    suspects = [name for (name,) in relations.rows("SELECT name FROM nbsql_studied WHERE suspect")]
    query = engine.sql.values_per_row(planned.source, outline, suspects)
    ratios = zip(suspects, engine.rows(query, planned.source.objects)[0] if suspects else (), strict=True)
    return relations.having(nbsql_ratios=table_of(ratios, name=str, ratio=float)).keeping(
        "nbsql_verdicts", sql.verdicts()
    )
