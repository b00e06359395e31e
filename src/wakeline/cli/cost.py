from typing import Annotated, Literal

from typer import Option

from wakeline.cli import options
from wakeline.cli.output import Outputs, warn
from wakeline.cli.progress import progress_bar
from wakeline.report.cost import render

_FORMATS = ("text", "json", "csv", "markdown", "html")


def command(
    paths: options.Logs = None,
    *,
    by: Annotated[
        Literal["day", "week", "month", "project", "model", "agent", "run"], Option(help="What a row is.")
    ] = "day",
    timezone: options.Timezone = None,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    last: options.Last = None,
    format: Annotated[str | None, Option(help=", ".join(_FORMATS))] = None,
    output: options.Output = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Show tokens, cost and waste, by day, project, model or run.

    ```
    wakeline cost --since 30d
    wakeline cost --by project -o cost.html
    ```
    """
    from wakeline.api.cost import cost

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), config])
    with progress_bar("Reading logs") as progress:
        result = cost(
            paths or None,
            by=by,
            timezone=timezone,
            since=since,
            until=until,
            project=project,
            last=last,
            config=config,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    outputs.write(result, render)
    if "csv" in outputs.formats:
        warn(*result.notes, *(f"Skipped {entry.path}: {entry.reason}" for entry in result.skipped))
