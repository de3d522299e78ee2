"""Results on standard output: a table on a terminal, CSV in a pipe."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from nbsql.cli.session import session
from nbsql.errors import printable

SHOWN_ROWS = 40


def emit(run: Callable[..., str | None], progress: bool, /, **options: Any) -> None:
    """Call `run(con, **options)`, and once the connection is closed show the text that it gave or the rows it wrote."""
    with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
        scratch, terminal = None, sys.stdout.isatty()
        with session(options, folder, progress) as con:
            if "spreadsheet" in options and options["out"] is None and not options.get("sql"):  # rows, to be shown
                options["out"] = scratch = os.path.join(folder, "rows.parquet" if terminal else "rows.csv")
                options["spreadsheet"] = False if terminal else options["spreadsheet"]
            text = run(con, **options)
        if text is not None:
            text = f"{text};" if options.get("sql") else text
            # A query's values are escaped in its own dialect. A column's name cannot be, so a pipe gets it as it is.
            print(printable(text) if terminal else text)
        elif scratch and terminal:
            _print_table(scratch)
        elif scratch:
            with open(scratch, encoding="utf-8", newline="") as rows:
                shutil.copyfileobj(rows, sys.stdout)


def _print_table(path: str) -> None:
    import duckdb
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    with duckdb.connect() as con:
        relation = con.read_parquet(path)
        total = relation.shape[0]
        names, kinds = relation.columns, [str(kind) for kind in relation.types]
        rows = relation.limit(SHOWN_ROWS).project("CAST(COLUMNS(*) AS VARCHAR)").fetchall()
    cells = [[_cell(value, kind) for value, kind in zip(row, kinds, strict=True)] for row in rows]
    names = [_cell(name, "") for name in names]
    console = Console()
    # The new columns come last, so where the terminal is too narrow it is those just before them that give way.
    widths = [min(max(map(len, column)), 40) + 3 for column in zip(names, *cells, strict=True)]
    shown = list(range(len(names)))
    while sum(widths[i] for i in shown) > console.width and len(shown) > 3 and total > 1:
        del shown[max(len(shown) - 6, 1 if len(shown) < 5 else 0)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=total != 1)
    if total == 1:
        for name, cell in zip(names, cells[0], strict=True):
            table.add_row(Text(name, style="bold"), Text(cell))
    else:
        for i in shown:
            numeric = "INT" in kinds[i] or kinds[i].startswith(("DOUBLE", "FLOAT", "DECIMAL"))
            table.add_column(Text(names[i]), justify="right" if numeric else "left", max_width=40, no_wrap=True)
        for row in cells:
            table.add_row(*(Text(row[i]) for i in shown))
    console.print(table)
    if total > len(rows) or len(shown) < len(names):
        note = f"{len(rows)} of {total:,} rows, {len(shown)} of {len(names)} columns. Use --out or a pipe for all."
        console.print(Text(note, style="dim"))


def _cell(value: str | None, kind: str) -> str:
    if value is not None and kind in ("DOUBLE", "FLOAT"):
        number = float(value)
        return f"{number:.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:.4g}"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", value or "")  # data must not send the terminal commands
