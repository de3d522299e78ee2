"""Shows the current step on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from nbsql.errors import is_watched, printable


class Display:
    """With `wanted` None, it shows only in a terminal or a notebook. Anywhere but a terminal, it is plain lines."""

    def __init__(self, wanted: bool | None) -> None:
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._shown = is_watched(sys.stderr) if wanted is None else wanted

    def print(self, text: str) -> None:
        if self._shown:
            print(printable(text), file=sys.stderr, flush=True)

    @contextmanager
    def steps(self) -> Iterator[Callable[[str], None]]:
        if not (self._shown and self._live):
            yield self.print
            return
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            task = progress.add_task("Tuning")
            yield lambda step: progress.update(task, description=printable(step), refresh=True)
