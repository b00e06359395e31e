import os
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import UNSET, structs
from typer import Argument, Option

from wakeline.cli.options import (
    Calibration,
    Config,
    Jobs,
    Last,
    NoCache,
    Output,
    Project,
    Scheduler,
    Since,
    Until,
)
from wakeline.cli.output import Outputs, exit_on_failed_gates
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError
from wakeline.core.masking import printable
from wakeline.core.skipped import missing_inputs
from wakeline.report.compare import render

if TYPE_CHECKING:
    from wakeline.process.comparison.result import Comparison

_FORMATS = ("text", "json", "markdown", "html")


def command(
    systems: Annotated[
        list[str] | None,
        Argument(
            metavar="NAME=PATH",
            help="Each system's logs, the baseline first. With --by or --split, just paths.",
        ),
    ] = None,
    *,
    by: Annotated[
        Literal["model", "agent"] | None, Option(help="Split one set of logs into systems, the oldest first.")
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="DATE", help="Compare the runs before this with those from it on, habits included."),
    ] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    last: Last = None,
    fail_on: Annotated[
        Literal["regression"] | None,
        Option(
            help="Exit 1 if the last system is clearly worse than the first; 2 if there are too few tasks."
        ),
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]FILE", help="Passes and failures, as CSV or JSON: one file, or one per system."
        ),
    ] = None,
    calibration: Calibration = None,
    format: Annotated[str | None, Option(metavar="|".join(_FORMATS), help="Default: text.")] = None,
    output: Output = None,
    config: Config = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Compare systems: did the process get better, and where did it get worse?

    Systems are paired on the tasks that they share, and judged only on what all their logs can show.
    Too few runs is "cannot tell", never a winner.

    ```
    wakeline compare before=runs/old after=runs/new --fail-on regression
    wakeline compare --split 2026-03-02
    wakeline compare --by model runs/ -o report.html
    ```
    """
    from wakeline.api.compare import compare

    systems = systems or []
    is_one_set = (by or split) and not any(_parted(system)[0] for system in systems)
    files = (path for _, path in map(_parted, [*systems, *(outcomes or [])]))
    outputs = Outputs(format, output, _FORMATS, reads=[*files, calibration, config])
    with progress_bar("Scoring") as progress:
        result = compare(
            (systems or None) if is_one_set else _named(systems),
            by=by,
            split=split,
            since=since,
            until=until,
            project=project,
            last=last,
            outcomes=_outcome_files(outcomes or []),
            calibration=calibration,
            config=config,
            timelines="html" in outputs.formats,
            jobs=jobs,
            cache=not no_cache,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.write(result, render, as_json=structs.replace(result, scorecards=UNSET))
    if fail_on:
        _gate(result)


def _gate(result: "Comparison") -> None:
    from wakeline.process.comparison.result import FEWEST_TASKS
    from wakeline.report.compare.wording import verdict

    contrast = result.contrasts[0]
    too_few = [f"{verdict(contrast)}. It takes scored runs of {FEWEST_TASKS} tasks in each system."]
    exit_on_failed_gates(
        [f"{verdict(contrast)}."] if result.regression else [],
        [*missing_inputs(result.skipped), *too_few * (contrast.verdict == "cannot tell")],
    )


def _parted(argument: str) -> tuple[str, str]:
    """The name and the path of `NAME=PATH`. A path that holds `=` itself has no name."""
    name, sign, path = argument.partition("=")
    if not sign or "://" in name or os.path.exists(argument):
        return "", argument
    # Not every shell expands a tilde after the equals sign.
    return name, os.path.expanduser(path)


def _named(arguments: list[str]) -> dict[str, list[str]]:
    """A name that comes again adds to its system. A bare path is its own name."""
    systems: dict[str, list[str]] = {}
    for name, path in map(_parted, arguments):
        systems.setdefault(printable(name or path), []).append(path)
    return systems


def _outcome_files(arguments: list[str]) -> str | dict[str, str] | None:
    files = dict(map(_parted, arguments))
    if len(files) < len(arguments) or ("" in files and len(files) > 1):
        raise WakelineError("Give --outcomes either once, or once for each system as NAME=FILE.")
    return files.get("") or files or None
