from typing import Annotated

from typer import Argument, Option

from wakeline.cli.output import opened, warn
from wakeline.core.wording import counted

_SKIPPED_SHOWN = 10


def command(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Logs, folders, or - for standard input.")],
    *,
    to: Annotated[str, Option("--to", "--format", metavar="FORMAT", help="wakeline or atif.")] = "wakeline",
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="PATH", help="A .json or .jsonl file, or a folder for a file per run."
        ),
    ] = None,
    redact: Annotated[bool, Option("--redact/--no-redact", help="Mask secrets and home folders.")] = True,
    outcomes: Annotated[
        str | None, Option(metavar="FILE", help="Tasks' outcomes, as CSV or JSON, to store with the runs.")
    ] = None,
) -> None:
    """Write any agent's logs in one format: Wakeline's own, or Harbor's ATIF.

    Without `-o`, one run is printed as a JSON document and several as JSON Lines.
    Secrets and home folders are masked. Code and prompts are kept, since they are the run.

    ```
    wakeline convert session.jsonl -o shared.json
    wakeline convert runs/ --to atif -o atif/
    ```
    """
    from wakeline.api.convert import convert

    output = None if output == "-" else output
    with opened(None) as stream:
        result = convert(paths, to=to, output=output, stream=stream, redact=redact, outcomes=outcomes)
    for entry in result.skipped[:_SKIPPED_SHOWN]:
        warn(f"{entry.path}: {entry.reason}")
    if more := len(result.skipped[_SKIPPED_SHOWN:]):
        warn(f"Skipped {more:,} more; `wakeline score --format json` lists them all.")
    if output is not None:
        warn(f"Wrote {counted(result.runs, 'run')} to {output}")
