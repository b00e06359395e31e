"""The `wakeline` command: finds the subcommand's module, and turns errors into exit code 2."""

import errno
import gc
import os
import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from wakeline.cli.output import warn
from wakeline.core.errors import WakelineError, describe
from wakeline.core.version import VERSION

_PROCESS, _CODE, _PRODUCTION = "How did the agent work?", "What did it write?", "Does it still behave?"
# Each name is a module of this package with a function `command`; the value is its panel in --help.
COMMANDS = {
    "score": _PROCESS,
    "habits": _PROCESS,
    "cost": _PROCESS,
    "show": _PROCESS,
    "guard": _PROCESS,
    "compare": _PROCESS,
    "convert": _PROCESS,
    "label": _PROCESS,
    "calibrate": _PROCESS,
    "evaluate": _PROCESS,
    "forget": _PROCESS,
    "audit": _CODE,
    "review": _CODE,
    "volume": _CODE,
    "monitor": _PRODUCTION,
    "probe": _PRODUCTION,
    "serve": _PRODUCTION,
    "explain": "Reference",
}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Our models form few cycles, so frequent collections only cost time.
_OBJECTS_PER_COLLECTION = 100_000


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, which would drop the first in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option in given:
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and given.count(option) > 1 and not ctx.resilient_parsing:
                raise WakelineError(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"wakeline {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How an AI agent worked, what it wrote, and whether it still behaves in production.

    Start with `wakeline score`, which finds your own agent logs.
    """


def build_app(only: str | None = None) -> typer.Typer:
    """The whole command line, or just the subcommand `only`, which starts sooner."""
    app = typer.Typer(
        name="wakeline",
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only in COMMANDS else COMMANDS:
        module = import_module(f"wakeline.cli.{name}")
        app.command(name, cls=_Command, rich_help_panel=COMMANDS[name])(module.command)
    return app


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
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
