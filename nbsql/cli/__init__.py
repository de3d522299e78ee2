"""The nbsql command. Nothing heavy is imported until a command runs."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from nbsql.cli import making, using
from nbsql.cli.session import hide_passwords
from nbsql.errors import NbsqlError, NbsqlWarning, nearest


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0].replace("_", "-")
        if name not in self.commands:
            raise click.UsageError(f'There is no command "{args[0]}".{nearest(name, self.commands)}')
        return super().resolve_command(ctx, [name, *args[1:]])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, commands=[*making.COMMANDS, *using.COMMANDS], invoke_without_command=True)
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


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {hide_passwords(' '.join(str(message).splitlines()))}", file=sys.stderr)


def main(args: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a scratch file is removed
    with warnings.catch_warnings():
        warnings.simplefilter("default", NbsqlWarning)
        warnings.showwarning = lambda message, *_: _say("warning", message)
        sys.exit(_run(args))


def _run(args: Sequence[str] | None) -> int:
    try:
        status = cli.main(args, prog_name="nbsql", standalone_mode=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        _say("error", "Interrupted.")
        return 130
    except click.ClickException as error:
        _say("error", error.format_message())
        return error.exit_code
    except BrokenPipeError:  # as in `nbsql predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (NbsqlError, OSError, MemoryError) as error:
        _say("error", str(error) or "Out of memory.")
        return 1
    return int(status or 0)
