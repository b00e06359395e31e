from functools import partial
from typing import Annotated

from typer import Argument, Option

from wakeline.cli import options
from wakeline.cli.output import Outputs
from wakeline.cli.progress import progress_bar


def command(
    run: Annotated[
        str, Argument(metavar="RUN", help="The start of a run's id, or a part of its id, task or path.")
    ],
    paths: options.Logs = None,
    *,
    calls: Annotated[str | None, Option(metavar="N-M", help="Only these calls, with their results.")] = None,
    agent: Annotated[
        str, Option(metavar="ID", help="A subagent's calls. The start of its id is enough.")
    ] = "main",
    all: Annotated[bool, Option("--all", help="Show minor findings too.")] = False,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    last: options.Last = None,
    format: Annotated[str | None, Option(help="text or json.")] = None,
    output: options.Output = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Show one run's calls, with its findings beside them.

    ```
    wakeline show 12ca373e
    wakeline show 12ca373e logs/ --calls 40-60
    ```
    """
    from wakeline.api.logs import Logs
    from wakeline.api.show import show
    from wakeline.process.batch.dispatch import Dispatch
    from wakeline.process.loading import Selection
    from wakeline.process.settings import score_settings
    from wakeline.report.score.timeline_text import render

    outputs = Outputs(format, output, ("text", "json"), reads=[*(paths or ()), config])
    logs = Logs(
        paths=paths or None,
        selection=Selection(since=since, until=until, project=project, last=last),
        settings=score_settings(config, None),
        config=config,
        timelines="-" in (paths or ()),
        cache=not no_cache,
        dispatch=Dispatch(jobs=jobs),
    )
    with progress_bar("Reading logs") as progress:
        result = show(logs, run, progress, calls=calls, agent=agent)
    outputs.write(result, partial(render, results=calls is not None, all=all))
