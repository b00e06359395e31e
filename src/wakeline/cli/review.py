from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli.audit import Exclude, Ignore, Select
from wakeline.cli.options import Config, Jobs, NoCache, Output, split_commas
from wakeline.cli.output import Outputs, exit_on_failed_gates
from wakeline.cli.progress import progress_bar
from wakeline.report.review import render

_FORMATS = ("text", "json", "sarif", "markdown", "html")


def command(
    path: Annotated[
        Path, Argument(metavar="[PATH]", help="A folder in the repository.", show_default=False)
    ] = Path(),
    *,
    base: Annotated[
        str | None, Option(metavar="REF", help="Compare with the merge base. Default: the default branch.")
    ] = None,
    head: Annotated[str | None, Option(metavar="REF", help="Review this, not the working tree.")] = None,
    staged: Annotated[
        bool, Option("--staged", help="Review what the next commit would hold; the base is then HEAD.")
    ] = False,
    logs: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Agent logs, or `auto` for your own: name the call behind each finding."),
    ] = None,
    limits_from_history: Annotated[
        bool, Option("--limits-from-history", help="Take the limits from this repository's past changes.")
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="WHAT",
            help="Exit 1 on the verdict `fail` or `warn`, a breached value, a severity or a rule. "
            "The gates in the settings apply too.",
        ),
    ] = None,
    select: Select = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    show_all: Annotated[bool, Option("--all", help="List everything in the terminal.")] = False,
    format: Annotated[str | None, Option("--format", metavar="FORMAT", help=", ".join(_FORMATS))] = None,
    output: Output = None,
    config: Config = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Say whether a change weakens tests or hurts the architecture, and which agent call did it.

    Staged, unstaged and untracked files count. Moves, renames, reformatting and comments do not.
    Nothing is checked out, run or written to the repository.

    ```
    wakeline review
    wakeline review --base main --logs auto
    wakeline review --base v1.2 --head v1.3 -o review.html
    wakeline review --base origin/main --fail-on fail --format markdown
    ```
    """
    from wakeline.api.review import review

    outputs = Outputs(format, output, _FORMATS, reads=[path, *(logs or ()), config])
    with progress_bar("Reading source") as progress:
        result = review(
            path,
            base=base,
            head=head,
            staged=staged,
            logs=logs,
            limits_from_history=limits_from_history or None,
            select=split_commas(select),
            ignore=split_commas(ignore),
            exclude=exclude,
            fail_on=split_commas(fail_on),
            config=config,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    outputs.write(result, partial(render, show_all=show_all))
    exit_on_failed_gates(result.failed_gates, result.unjudged_gates)
