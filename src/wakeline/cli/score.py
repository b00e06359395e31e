import os
import select
import stat
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, cast

from msgspec import UNSET, structs
from typer import Option

from wakeline.cli import options
from wakeline.cli.output import Outputs, exit_on_failed_gates, opened, warn
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.report.score import render

if TYPE_CHECKING:
    from io import BufferedReader

    from wakeline.api.logs import Logs
    from wakeline.process.gates import Gate
    from wakeline.process.summary import Scores

_STREAMED = ("jsonl", "parquet")
_FORMATS = ("text", "json", "csv", "markdown", "html", *_STREAMED)
_GATES = "Gates (exit 1)"
_PIPE_SECONDS = 2


def command(
    paths: options.Logs = None,
    *,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    last: options.Last = None,
    by: Annotated[
        Literal["day", "week", "month"] | None, Option(help="Show the trend of cost and defects.")
    ] = None,
    timezone: options.Timezone = None,
    run: Annotated[
        str | None, Option(metavar="TEXT", help="Only runs with this in their id, task or path.")
    ] = None,
    all: Annotated[
        bool, Option("--all", help="In the terminal, list every run and finding, minor ones too.")
    ] = False,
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
    """Score agent logs: what they cost, what to change first, and which runs went badly.

    ```
    wakeline score
    wakeline score --last 1
    wakeline score --since 30d --by week
    wakeline score logs/ -o report.html
    wakeline score logs/ --fail-on unverified_success
    ```
    """
    from wakeline.api.logs import Logs
    from wakeline.api.score import scores_of
    from wakeline.core.settings import overridden
    from wakeline.process.batch.dispatch import Dispatch
    from wakeline.process.gates import Gate, check_gates
    from wakeline.process.loading import Selection
    from wakeline.process.settings import score_settings

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), outcomes, calibration, config])
    gates = options.split_commas(fail_on)
    check_gates(fail_under, gates)
    settings = overridden(score_settings(config, calibration), fail_under=fail_under, fail_on=gates or None)
    selection = Selection(since=since, until=until, project=project, last=last, timezone=timezone)
    logs = Logs(
        paths=paths or (["-"] if not selection and _is_piped() else None),
        selection=selection,
        settings=settings,
        config=config,
        outcomes=outcomes,
        timelines="html" in outputs.formats,
        cache=not no_cache,
        dispatch=Dispatch(jobs=jobs, scheduler=scheduler),
    )
    gate = Gate(settings.fail_under, settings.fail_on)
    if outputs.formats.isdisjoint(_STREAMED):
        with progress_bar("Scoring") as progress:
            result = scores_of(logs, progress, by=by, run=run)
        if not result.runs and outputs.formats - {"text", "json"}:
            raise WakelineError("The logs of these runs are gone, so their trend comes only as text or JSON.")
        report = partial(render, view=_view(logs, by=by, all=all), where=options.spelled(paths))
        outputs.write(result, report, as_json=_without_timelines(result) if logs.timelines else None)
        _judge(result, outputs, gate)
    elif run or by:
        raise WakelineError("--run and --by do not go with JSON Lines or Parquet. Use --format json.")
    else:
        _stream(logs, outputs, gate)
    exit_on_failed_gates(gate.failures, gate.unjudged())


def _without_timelines(result: "Scores") -> "Scores":
    return structs.replace(result, runs=[structs.replace(card, timeline=UNSET) for card in result.runs])


def _view(logs: "Logs", *, by: str | None, all: bool) -> str:
    if by:
        return "trend"
    return "all" if all else "runs" if logs.paths else "screen"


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


def _judge(result: "Scores", outputs: Outputs, gate: "Gate") -> None:
    if "csv" in outputs.formats:
        _warn_of_gaps(result.skipped, result.unmatched_outcomes)
    gate.miss(result.skipped)
    for card in result.runs:
        gate.judge(card)


def _stream(logs: "Logs", outputs: Outputs, gate: "Gate") -> None:
    from wakeline.report.score import jsonl, parquet

    if len(outputs.targets) > 1:
        raise WakelineError("JSON Lines and Parquet are written as the runs come. Give -o once with them.")
    ((output, format),) = outputs.targets
    if format == "parquet" and output is None and sys.stdout.isatty():
        raise WakelineError("Parquet is not for a terminal. Add -o scores.parquet.")
    write = parquet.writer() if format == "parquet" else jsonl.write
    with progress_bar("Scoring") as progress, logs.stream(output, progress) as (cards, tally, resumed):
        with opened(output) as stream:
            write(map(gate.judge, cards), stream)
        gaps = tally.skipped(), tally.unmatched_outcomes()
    gate.miss(gaps[0])
    _warn_of_gaps(*gaps)
    if output:
        warn(f"Wrote {output}" + (f", resuming after {counted(resumed, 'log')}" if resumed else ""))


def _warn_of_gaps(skipped: list[Skipped], unmatched_outcomes: list[str]) -> None:
    """For the formats that have a place for runs alone."""
    for entry in skipped:
        warn(f"Skipped {entry.path}: {entry.reason}")
    for name in unmatched_outcomes:
        warn(f"The outcome of {name} matches no run.")
