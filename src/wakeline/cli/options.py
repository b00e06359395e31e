"""Options that mean the same in every command."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.core.masking import one_line

_MOST_SPELLED = 2
Output = Annotated[
    list[Path] | None,
    Option("--output", "-o", metavar="FILE", help="Write here; the ending selects the format. Repeatable."),
]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="Settings, instead of the nearest wakeline.toml or pyproject.toml."),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="Worker processes. Default: one per core."),
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
Outcomes = Annotated[
    Path | None, Option(metavar="FILE", help="Which runs passed: a CSV or JSON file, by task, run or path.")
]
Calibration = Annotated[
    Path | None, Option(metavar="FILE", help="A file from `wakeline calibrate`, instead of the shipped one.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://127.0.0.1:8786.")
]
Logs = Annotated[
    list[str] | None,
    Argument(
        metavar="[PATH]...", help="Logs, folders or URLs; `-` is standard input. Default: your own logs."
    ),
]
_WHICH = "Which runs"
Since = Annotated[
    str | None,
    Option(metavar="WHEN", help="Active since, such as 12h, 7d or 2026-03-01.", rich_help_panel=_WHICH),
]
Until = Annotated[
    str | None, Option(metavar="WHEN", help="Begun by then. A day counts whole.", rich_help_panel=_WHICH)
]
Project = Annotated[
    str | None, Option(metavar="FOLDER", help="A folder or its name.", rich_help_panel=_WHICH)
]
Last = Annotated[int | None, Option(min=1, metavar="N", help="The latest N runs.", rich_help_panel=_WHICH)]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Where days start, such as UTC. Default: local.")
]


def split_commas(values: Iterable[str] | None) -> list[str]:
    """A repeatable option's values, where `--x a,b` means `--x a --x b`."""
    return [name for value in values or () for part in value.split(",") if (name := part.strip())]


def spelled(paths: Sequence[str] | None) -> str:
    """The paths as a suggested command ends with them."""
    if not paths or paths[_MOST_SPELLED:]:
        return " PATH…" * bool(paths)
    return " " + one_line(shlex.join(paths))
