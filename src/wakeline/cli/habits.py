from functools import partial
from typing import Annotated

from typer import Option

from wakeline.cli import options
from wakeline.cli.output import Outputs
from wakeline.cli.progress import progress_bar
from wakeline.report.habits import render

_FORMATS = ("text", "json", "markdown")


def command(
    paths: options.Logs = None,
    *,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    last: options.Last = None,
    all: Annotated[bool, Option("--all", help="In the terminal, list every habit.")] = False,
    format: Annotated[str | None, Option(help="text, json, or markdown for the lines to paste.")] = None,
    output: options.Output = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Find what goes wrong in run after run of a project, each with a fix to paste.

    ```
    wakeline habits
    wakeline habits --project shop --format markdown
    ```
    """
    from wakeline.api.habits import habits

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), config])
    with progress_bar("Reading logs") as progress:
        result = habits(
            paths or None,
            since=since,
            until=until,
            project=project,
            last=last,
            config=config,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    outputs.write(result, partial(render, all=all, where=options.spelled(paths)))
