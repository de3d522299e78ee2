"""Where the search keeps its relations: temporary tables on a cursor of its own, which vanish with it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nbsql.engines import Source, Table
from nbsql.engines.duck import DuckDB
from nbsql.render import literal

Step = Mapping[str, Any]  # see nbsql.step


class Workspace(DuckDB):
    def __init__(self, cursor: Any) -> None:
        super().__init__(cursor)
        self._large: set[str] = set()

    def make(self, relation: str, query: str) -> None:
        self.execute(f"CREATE OR REPLACE TEMP TABLE {relation} AS {query}", {})

    def run(self, step: Step, say: Callable[[str], None], survey: Callable[[], str] | None = None) -> None:
        """`survey` gives the query of a step that has none."""
        if step["title"]:
            say(step["title"])
        self.make(step["relation"], survey() if survey else step["query"])
        if step["large"]:
            self._large.add(step["relation"])

    def free(self, to_come: Sequence[Step]) -> None:
        """Drops the large relations that no later step reads."""
        for relation in sorted(self._large):
            if not any(relation in (step["query"] or "") for step in to_come):
                self.execute(f"DROP TABLE {relation}", {})
                self._large.remove(relation)

    def is_empty(self, relation: str) -> bool:
        return not self.ask(f"SELECT 1 FROM {relation} LIMIT 1")

    def fetched(self, name: str, table: Table) -> Source:
        """Rows from the source's engine, under this name."""
        self.con.register(name, table.arrow)
        return Source(name, self.described(c for c in self.columns(name, {}) if not c[0].startswith("nbsql__")))


def listed(rows: Iterable[Sequence[Any]], **types: str) -> str:
    """A query for a few rows, whose columns have these names and types."""
    cells = (", ".join("NULL" if cell is None else literal(str(cell)) for cell in row) for row in rows)
    columns = (f"CAST(cells[{i}] AS {kind}) AS {name}" for i, (name, kind) in enumerate(types.items(), 1))
    lists = ", ".join(f"[{row}]" for row in cells)
    return f"SELECT {', '.join(columns)} FROM unnest(CAST([{lists}] AS VARCHAR[][])) AS nbsql_listed(cells)"
