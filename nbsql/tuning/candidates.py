"""Has sql/tune sort out the columns and propose views of them, and reads those views into arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nbsql.render import Outline, macros
from nbsql.steps.counting import Counting
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import Array, batches, numbered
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
    values: dict[Feature, Array] = field(default_factory=dict)  # numbers, or codes from 0
    smoothing: tuple[Setting, ...] = ()
    texts: dict[str, Relations] = field(default_factory=dict)  # for each column of tokens, with its nbsql_ways

    def levels(self, feature: Feature) -> int:
        return int(self.values[feature].max()) + 1


def propose(planned: Counting, sample: Sample) -> Candidates:
    sql, catalogue = macros(), sample.catalogue
    [(smoothing,)] = sample.relations.rows(f"SELECT {sql.row_smoothing()}")
    found = Candidates(smoothing=tuple((own["part"], own["value"], own["n"]) for own in smoothing))
    # A batch of columns at a time, since a row for each cell takes memory.
    for batch in batches(planned.outline.features, min(100, 2_000_000 / len(sample))):
        relations = _studied(planned, sample, [feature.name for feature in batch])
        found.columns += map(Column._make, relations.rows("SELECT name, prose, dropped FROM nbsql_verdicts ORDER BY 1"))
        for *described, single, coarse, fine, textbook, spare in relations.rows(f"FROM ({sql.views()}) ORDER BY 1"):
            feature = catalogue.offered(*described)
            lists = found.singles, *found.members, found.textbook
            for wanted, features in zip((single, coarse, fine, textbook), lists, strict=True):
                features += [feature] * wanted
            catalogue.spares |= {} if spare is None else {feature: spare}
        ways = sample.relations.having(nbsql_verdicts=relations.tables["nbsql_verdicts"])
        ways = ways.keeping("nbsql_ways", sql.text_readings())
        found.texts |= {name: ways for (name,) in ways.rows("SELECT DISTINCT column_name FROM nbsql_ways ORDER BY 1")}
    read = sample.values(list(dict.fromkeys([*found.singles, *found.members[0], *found.members[1]])))
    found.values = {f: values if f.reads == "number" else numbered(values)[1] for f, values in read.items()}
    return found


def _studied(planned: Counting, sample: Sample, names: Sequence[str]) -> Relations:
    """With nbsql_cells and nbsql_verdicts for these columns."""
    sql, engine, outline = macros(), planned.engine, planned.outline
    relations = sample.relations.defining(r for r in outline.settings if r.part == "type" or r.feature in ("", *names))
    unbinned = Outline.of(
        relations.rows(f"WITH {sql.readings('(' + sql.unbinned('nbsql_defined') + ')')} {sql.outline()}")
    )
    own = [feature for feature in unbinned.features if feature.reads != "tokens"]
    job = Job(sample.source, replace(unbinned, features=own), ordered=True)
    relations = relations.having(nbsql_cells=sample.duck.table(sql.sample_cells(job), sample.source.objects))
    relations = relations.keeping("nbsql_studied", sql.studied())
    suspects = [name for (name,) in relations.rows("SELECT name FROM nbsql_studied WHERE suspect")]
    query = engine.sql.values_per_row(planned.source, outline, suspects)
    ratios = zip(suspects, engine.rows(query, planned.source.objects)[0] if suspects else (), strict=True)
    return relations.having(nbsql_ratios=table_of(ratios, name=str, ratio=float)).keeping(
        "nbsql_verdicts", sql.verdicts()
    )
