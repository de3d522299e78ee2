"""Shows the current step on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


class Display:
    """With `wanted` None, it shows only in a terminal or a notebook."""

    def __init__(self, wanted: bool | None) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._live = self._console.is_terminal or self._console.is_jupyter
        self._shown = self._live if wanted is None else wanted

    def print(self, text: str) -> None:
        if self._shown:
            self._console.print(text, soft_wrap=True)

    @contextmanager
    def steps(self) -> Iterator[Callable[[str], None]]:
        if not (self._shown and self._live):
            yield self.print
            return
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=self._console, transient=True, redirect_stdout=False) as progress:
            task = progress.add_task("Tuning")
            yield lambda step: progress.update(task, description=step, refresh=True)
