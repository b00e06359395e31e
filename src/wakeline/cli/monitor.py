import os
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wakeline.cli.options import Config, Output, split_commas
from wakeline.cli.output import Outputs, exit_on_failed_gates, warn
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError
from wakeline.report.monitor import render

_FORMATS = ("text", "json", "html")
_INPUT, _BASELINE = "Reading", "Baseline and budget"


def command(
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE...",
            help="JSON Lines, CSV, Parquet, OTLP JSON or agent logs, oldest first. `-` is standard input.",
        ),
    ] = None,
    *,
    by: Annotated[
        Literal["version", "cohort", "surface"] | None,
        Option(help="Compare the values of this field on every score and dimension."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="any|RULE",
            help="Exit 1 if any rule, or one of these, is in alarm; 2 if it could not watch.",
        ),
    ] = None,
    format: Annotated[str | None, Option(metavar="|".join(_FORMATS), help="Default: text.")] = None,
    output: Output = None,
    config: Config = None,
    map: Annotated[
        list[str] | None,
        Option(metavar="FIELD=COLUMN", help="The column that holds a field.", rich_help_panel=_INPUT),
    ] = None,
    scale: Annotated[
        list[str] | None,
        Option(metavar="FIELD=TOP", help="For a score that goes up to TOP, not 1.", rich_help_panel=_INPUT),
    ] = None,
    better: Annotated[
        list[str] | None,
        Option(metavar="SCORE=higher|lower", help="Which way a score is better.", rich_help_panel=_INPUT),
    ] = None,
    service: Annotated[
        str | None,
        Option(metavar="NAME", help="Report only this one, such as `shop@staging`.", rich_help_panel=_INPUT),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2026.", rich_help_panel=_INPUT)
    ] = None,
    lateness_events: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Close a trace after N events without it. Default: 5000.",
            rich_help_panel=_INPUT,
        ),
    ] = None,
    lateness_seconds: Annotated[
        float | None,
        Option(
            metavar="S", help="Also close it after S seconds of the stream's time.", rich_help_panel=_INPUT
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="FILE", help="A saved baseline, or healthy traffic.", rich_help_panel=_BASELINE),
    ] = None,
    baseline_size: Annotated[
        int | None,
        Option(metavar="N", help="Else the first N traces. Default: 2000.", rich_help_panel=_BASELINE),
    ] = None,
    save_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Write the baseline here.", rich_help_panel=_BASELINE)
    ] = None,
    accept: Annotated[
        bool,
        Option(
            "--accept", help="Make the end of this stream the baseline to save.", rich_help_panel=_BASELINE
        ),
    ] = False,
    false_alarm_rate: Annotated[
        float | None,
        Option(metavar="P", help="The chance of any false alarm. Default: 0.01.", rich_help_panel=_BASELINE),
    ] = None,
    false_alarm_traces: Annotated[
        int | None,
        Option(
            metavar="N", help="The traces that this chance covers. Default: 20000.", rich_help_panel=_BASELINE
        ),
    ] = None,
) -> None:
    """Watch production traffic for errors, loops and refusals, and for failures that dashboards miss.

    Says which failure has begun, where and since when, with a bound on false alarms.
    A rule whose fields are not logged is unobservable, and says what to log.

    ```
    wakeline monitor events.jsonl -o report.html
    wakeline monitor today.csv --baseline last-week.csv --map output=answer --fail-on any
    wakeline monitor spans.jsonl --by version
    ```
    """
    from wakeline.api.monitor import monitor, monitor_settings
    from wakeline.api.traffic import Traffic
    from wakeline.production.results.gates import blind_gates, gate_failures

    # The matrices are small, and idle threads would spin on the core that reads the input.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    settings = monitor_settings(config, baseline=baseline, fail_on=split_commas(fail_on) or None)
    reads: list[str | Path] = [*(files or ()), *(path for path in (settings.baseline, config) if path)]
    reads += Traffic(settings).files_in_folders(reads) if output else ()
    outputs = Outputs(format, output, _FORMATS, reads=reads, writes=[save_baseline])
    with progress_bar("Events") as progress:
        result = monitor(
            _inputs(files),
            baseline=baseline,
            save_baseline=save_baseline,
            accept=accept,
            config=config,
            progress=progress,
            by=by,
            service=service,
            better=parse_pairs("--better", better),
            map=parse_pairs("--map", map),
            scale=parse_pairs("--scale", scale),
            date_order=date_order,
            lateness_events=lateness_events,
            lateness_seconds=lateness_seconds,
            baseline_size=baseline_size,
            false_alarm_rate=false_alarm_rate,
            false_alarm_traces=false_alarm_traces,
        )
    outputs.write(result, render)
    if save_baseline:
        warn(f"Wrote {save_baseline}")
    exit_on_failed_gates(gate_failures(result, settings.fail_on), blind_gates(result, settings.fail_on))


def _inputs(files: list[str] | None) -> list[str]:
    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise WakelineError("Give a file of events, as in: wakeline monitor events.jsonl")
    return files or ["-"]


def parse_pairs(flag: str, values: list[str] | None) -> dict[str, str] | None:
    """`a=b,c=d` is two pairs, but a column's name may hold a comma."""
    pairs = {}
    for pair in (pair for value in values or () for pair in re.split(r",(?=\s*[\w.]+=)", value)):
        name, _, other = map(str.strip, pair.partition("="))
        if not (name and other):
            raise WakelineError(f"{flag} takes a field, an equals sign and a value, and not '{pair}'.")
        pairs[name] = other
    return pairs or None
