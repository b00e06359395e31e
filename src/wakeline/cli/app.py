"""The `wakeline` command: finds the subcommand's module, and turns errors into exit code 2."""

import errno
import gc
import os
import re
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from wakeline.cli.output import warn
from wakeline.cli.overview import COMMANDS, overview
from wakeline.core.errors import WakelineError, describe

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, which would drop the first in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option in given:
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and given.count(option) > 1 and not ctx.resilient_parsing:
                raise WakelineError(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


def _root(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(overview(), end="")
        raise typer.Exit(2)


def build_app(only: str | None = None) -> typer.Typer:
    """The whole command line, or just the subcommand `only`, which starts sooner."""
    app = typer.Typer(
        name="wakeline",
        callback=_root,
        invoke_without_command=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only in COMMANDS else COMMANDS:
        module = import_module(f"wakeline.cli.{name}")
        app.command(name, cls=_Command, short_help=COMMANDS[name])(module.command)
    return app


def run() -> None:
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="wakeline")
    except WakelineError as error:
        # An indented line is one of the message's own; any other break is in a name that it quotes.
        warn(*re.split(r"\n(?=  )", f"wakeline: {error}"))
        sys.exit(2)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            warn(f"wakeline: Cannot write {error.filename or 'a temporary file'}: {describe(error)}.")
            sys.exit(2)
        if os.environ.get("WAKELINE_DEBUG"):
            raise
        # Exit 1 would read as a failed gate.
        warn(f"wakeline: internal error: {error!r:.300}. This is a bug; WAKELINE_DEBUG=1 shows where.")
        sys.exit(2)
    finally:
        gc.freeze()  # the process is ending, and need not look for garbage on its way out
