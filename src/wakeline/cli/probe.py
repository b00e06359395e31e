import os
import re
from typing import Annotated, Literal

from typer import Argument, Option

from wakeline.cli.monitor import parse_pairs
from wakeline.cli.options import Config, Output
from wakeline.cli.output import Outputs, exit_on_failed_gates
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError

_FORMATS = ("text", "json")
_NAMED = re.compile(r"([\w .-]+)=(.+)")


def command(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="Spans, events with `features`, or one request a line. `-` is standard input.",
        ),
    ],
    *,
    target: Annotated[
        list[str],
        Option(
            metavar="[SURFACE=]TARGET",
            help="`module:function`, `file.py:function` or a URL. Give one for each surface.",
        ),
    ],
    max_requests: Annotated[
        int, Option(min=1, metavar="N", help="Never send more, retries included.")
    ] = 1000,
    timeout: Annotated[float, Option(metavar="SECONDS", help="For one request.")] = 30,
    retries: Annotated[
        int,
        Option(min=0, metavar="N", help="After a time-out, 408, 429, 502, 503 or 504. Honours Retry-After."),
    ] = 3,
    header: Annotated[
        list[str] | None,
        Option(metavar="'NAME: VALUE'", help="For HTTP. `$VARIABLE` in it is read from the environment."),
    ] = None,
    map: Annotated[
        list[str] | None, Option(metavar="FIELD=COLUMN", help="The column that holds a field.")
    ] = None,
    map_answer: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=KEY", help="Where an answer has its `output` or `attributions`, such as `a.b`."
        ),
    ] = None,
    fail_on: Annotated[
        Literal["any", "alarm", "explanation_decoupling", "surface_inconsistency"] | None,
        Option(
            metavar="any|RULE",
            help="Exit 1 if either test, or this one, finds a fault; 2 if it could not judge.",
        ),
    ] = None,
    format: Annotated[str | None, Option(metavar="|".join(_FORMATS), help="Default: text.")] = None,
    output: Output = None,
    config: Config = None,
) -> None:
    """Test explanations and surfaces causally, by replaying requests against your system.

    Each request is sent twice to every surface, and once more for each feature, with that feature changed.
    These are real requests: point it at a system where they have no side effects.

    ```
    wakeline probe events.jsonl --target service.py:decide
    wakeline probe events.jsonl --target api=http://localhost:8000/decide --target batch=jobs:decide
    ```
    """
    from wakeline.api.probe import probe
    from wakeline.report.probe.text import render

    outputs = Outputs(format, output, _FORMATS, reads=[file, config])
    with progress_bar("Requests") as progress:
        result = probe(
            file,
            targets=_targets(target),
            max_requests=max_requests,
            timeout=timeout,
            retries=retries,
            headers=dict(_header(line) for line in header or ()),
            map=parse_pairs("--map", map),
            map_answer=parse_pairs("--map-answer", map_answer),
            config=config,
            progress=progress,
        )
    outputs.write(result, lambda result, _: render(result))
    gated = {rule: found for rule, found in result.modes.items() if fail_on in ("any", "alarm", rule)}
    blind = [
        f"{rule} is unobservable: {one.why}" for rule, one in gated.items() if one.status == "unobservable"
    ]
    failures = [f"{rule}: {found.why}" for rule, found in gated.items() if found.status == "alarm"]
    exit_on_failed_gates(failures, blind if len(blind) == len(gated) else ())


def _targets(values: list[str]) -> str | dict[str, str]:
    matches = [_NAMED.fullmatch(value) for value in values]
    if matches == [None]:
        return values[0]
    named = {match[1]: match[2] for match in matches if match}
    if len(named) < len(values):
        raise WakelineError("Give each target a surface of its own: --target api=... --target batch=...")
    return named


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon or not name.strip():
        raise WakelineError("--header takes 'Name: value'.")
    return name.strip(), os.path.expandvars(value.strip())
