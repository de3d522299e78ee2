"""The group of commands, and how a function becomes one of them."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from nbsql.cli.flags import DB
from nbsql.cli.printing import emit
from nbsql.render import nearest


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0].replace("_", "-")
        if name not in self.commands:
            raise click.UsageError(f'There is no command "{args[0]}".{nearest(name, self.commands)}')
        return super().resolve_command(ctx, [name, *args[1:]])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, invoke_without_command=True)
@click.version_option(package_name="nbsql", message="%(version)s")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """A Naive Bayes classifier that lives in the database.

    \b
    Example:
      nbsql train churn.parquet --label churned --exclude id --out churn.model.parquet
      nbsql predict churn.model.parquet new.parquet --out scored.parquet
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def command(
    example: str, parameters: Sequence[click.Parameter] = (), name: str = "", summary: str = "", progress: bool = True
) -> Callable[[Callable[..., Any]], None]:
    """Adds a function as a command, by default under its own name and docstring.

    With the flags of a database, it is passed the connection, and what it returns is printed.
    """

    def add(run: Callable[..., Any]) -> None:
        called = (name or run.__name__).replace("_", "-")
        text = f"{summary or inspect.getdoc(run)}\n\n\b\nExample:\n  nbsql {called} {example}"
        callback = partial(emit, run, progress) if DB in parameters else run
        cli.add_command(click.Command(called, callback=callback, params=list(parameters), help=text))

    return add
