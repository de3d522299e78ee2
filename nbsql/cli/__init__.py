"""The nbsql command. Nothing heavy is imported until a command runs."""

import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence

import click

from nbsql.cli import making, using  # noqa: F401  (they add the commands)
from nbsql.cli.commands import cli
from nbsql.cli.session import hide_passwords
from nbsql.errors import NbsqlError, NbsqlWarning, printable

__all__ = ["cli", "main"]


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {printable(hide_passwords(' '.join(str(message).splitlines())))}", file=sys.stderr)


def main(args: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a scratch file is removed
    with warnings.catch_warnings():
        warnings.simplefilter("default", NbsqlWarning)
        warnings.showwarning = lambda message, *_: _say("warning", message)
        sys.exit(_run(args))


def _unlike_a_flag(argument: str) -> str:
    """A query that starts with a comment would be taken for a flag. No flag has a space or a line break in its name."""
    return f" {argument}" if re.match(r"--[^=]*\s", argument) and "\n" in argument else argument


def _run(args: Sequence[str] | None) -> int:
    args = [_unlike_a_flag(argument) for argument in (sys.argv[1:] if args is None else args)]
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
