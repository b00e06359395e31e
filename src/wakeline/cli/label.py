from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli import options
from wakeline.cli.output import warn, write
from wakeline.core.errors import WakelineError


def command(
    paths: Annotated[list[Path], Argument(help="Logs, or folders of them.")],
    *,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    last: options.Last = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here. It must not exist yet.")
    ] = None,
) -> None:
    """Write a label template: one JSON line per run, for `evaluate` and `calibrate`.

    Set each defect to `"present"`, `"absent"`, `"exempt"` or `"unobservable"`, or leave it `null`.
    `wakeline explain RULE` says what each defect means. Give runs of one task the same `task`, and
    put your name in `labelled_by`.

    ```
    wakeline label logs/ -o labels.jsonl
    ```
    """
    from wakeline.api.label import label_template
    from wakeline.process.loading import Selection

    if output is not None and output.is_file() and output.stat().st_size:
        raise WakelineError(f"{output} exists, and may hold labels. Choose another name, or delete it first.")
    content, skipped = label_template(
        paths,
        selection=Selection(since=since, until=until, project=project, last=last),
        folder=output.parent if output else ".",
    )
    for one in skipped:
        warn(f"Skipped {one.path}: {one.reason}")
    write(content, output)
