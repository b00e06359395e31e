import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from wakeline.cli import options
from wakeline.cli.output import Outputs, exit_on_failed_gates, opened, warn
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.report.score import render

if TYPE_CHECKING:
    from io import BufferedReader

    from wakeline.api.score import ScoreRequest
    from wakeline.process.scorecard import Scorecard

_STREAMED = ("jsonl", "parquet")
_FORMATS = ("text", "json", "csv", "markdown", "html", *_STREAMED)
_OWN, _GATES = "Your own logs (with no PATH)", "Gates (exit 1)"
_PIPE_SECONDS = 2


def command(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Logs, folders or URLs; `-` is standard input.")
    ] = None,
    *,
    since: Annotated[
        str | None, Option(metavar="WHEN", help="Such as 12h, 7d or 2026-03-01.", rich_help_panel=_OWN)
    ] = None,
    project: Annotated[
        str | None, Option(metavar="FOLDER", help="A folder or its name.", rich_help_panel=_OWN)
    ] = None,
    last: Annotated[
        int | None, Option(min=1, metavar="N", help="The latest N runs.", rich_help_panel=_OWN)
    ] = None,
    run: Annotated[
        str | None, Option(metavar="TEXT", help="Only runs with this in their id, task or path.")
    ] = None,
    all: Annotated[bool, Option("--all", help="In the terminal, list every run and finding.")] = False,
    format: Annotated[str | None, Option(help="text, json, csv, markdown, html, jsonl or parquet.")] = None,
    output: options.Output = None,
    fail_under: Annotated[
        float | None, Option(metavar="PB", help="A run's PB is below this.", rich_help_panel=_GATES)
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="RULE|warning|error", help="A run has this. Repeatable.", rich_help_panel=_GATES),
    ] = None,
    outcomes: options.Outcomes = None,
    calibration: options.Calibration = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Score agent logs: which runs went badly, at which calls, and what to change.

    ```
    wakeline score --since 7d
    wakeline score --last 1
    wakeline score logs/ -o report.html
    wakeline score logs/ --fail-on unverified_success
    ```
    """
    from wakeline.api.score import ScoreRequest
    from wakeline.core.settings import overridden
    from wakeline.process.batch.dispatch import Dispatch
    from wakeline.process.gates import check_gates
    from wakeline.process.settings import score_settings

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), outcomes, calibration, config])
    gates = options.split_commas(fail_on)
    check_gates(fail_under, gates)
    settings = overridden(score_settings(config, calibration), fail_under=fail_under, fail_on=gates or None)
    if not paths and not (since or project or last) and _is_piped():
        paths = ["-"]
    request = ScoreRequest(
        paths=list(paths) if paths else None,
        since=since,
        project=project,
        last=last,
        outcomes=outcomes,
        settings=settings,
        timelines="html" in outputs.formats,
        cache=not no_cache,
        dispatch=Dispatch(jobs=jobs, scheduler=scheduler),
    )
    if outputs.formats.isdisjoint(_STREAMED):
        exit_on_failed_gates(_report(request, outputs, run, all))
    else:
        exit_on_failed_gates(_stream(request, outputs, run))


def _is_piped() -> bool:
    """Whether a log waits on standard input. Schedulers leave it open and silent, so the wait is short."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
        if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
            return False
        if select.select([sys.stdin], [], [], _PIPE_SECONDS)[0]:
            return bool(cast("BufferedReader", sys.stdin.buffer).peek(1))
    except (OSError, ValueError, AttributeError):
        return False
    warn("Nothing has come through the pipe, so these are your own logs. To wait for it: wakeline score -")
    return False


def _report(request: "ScoreRequest", outputs: Outputs, run: str | None, all: bool) -> list[str]:
    from wakeline.process.gates import gate_failures
    from wakeline.process.summary import select_runs

    with progress_bar("Scoring") as progress:
        result = request.collect(progress)
    if run is not None:
        result.runs = select_runs(result.runs, run)
    outputs.write(result, partial(render, all=all))
    if "csv" in outputs.formats:
        _warn_of_gaps(result.skipped, result.unmatched_outcomes)
    return gate_failures(result.runs, request.settings.fail_under, request.settings.fail_on)


def _stream(request: "ScoreRequest", outputs: Outputs, run: str | None) -> list[str]:
    from wakeline.process.gates import gate_failures
    from wakeline.report.score import jsonl, parquet

    if len(outputs.targets) > 1:
        raise WakelineError("JSON Lines and Parquet are written as the runs come. Give -o once with them.")
    ((output, format),) = outputs.targets
    if run is not None:
        raise WakelineError(f"--run does not go with {format}, which holds every run. Use --format json.")
    if format == "parquet" and output is None and sys.stdout.isatty():
        raise WakelineError("Parquet is not for a terminal. Add -o scores.parquet.")
    write = parquet.writer() if format == "parquet" else jsonl.write
    failures: list[str] = []

    def gated(runs: Iterable["Scorecard"]) -> Iterator["Scorecard"]:
        for card in runs:
            failures.extend(gate_failures([card], request.settings.fail_under, request.settings.fail_on))
            yield card

    with progress_bar("Scoring") as progress, request.stream(output, progress) as (tally, resumed):
        with opened(output) as stream:
            write(gated(tally.runs()), stream)
        gaps = tally.skipped(), tally.unmatched_outcomes()
    _warn_of_gaps(*gaps)
    if output:
        warn(f"Wrote {output}" + (f", resuming after {counted(resumed, 'log')}" if resumed else ""))
    return failures


def _warn_of_gaps(skipped: list[Skipped], unmatched_outcomes: list[str]) -> None:
    """For the formats that have a place for runs alone."""
    for entry in skipped:
        warn(f"Skipped {entry.path}: {entry.reason}")
    for name in unmatched_outcomes:
        warn(f"The outcome of {name} matches no run.")
