from glob import glob
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli.audit import Exclude, Ignore, Select
from wakeline.cli.options import Config, Jobs, NoCache, Output, split_commas
from wakeline.cli.output import Outputs
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError
from wakeline.report.volume import render

_FORMATS = ("text", "json", "markdown", "csv", "html")


def command(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Three or more projects, or one git repository."),
    ] = None,
    *,
    history: Annotated[
        bool, Option("--history", help="Follow one repository's commits. A single PATH implies it.")
    ] = False,
    commits: Annotated[int, Option(min=3, metavar="N", help="How many commits to sample, evenly.")] = 30,
    groups: Annotated[
        Path | None,
        Option(metavar="FILE", help="A CSV with a column `path`, and one per factor, such as `model`."),
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(metavar="NAME=PATTERN", help="Put the matching projects into a group. Repeat it."),
    ] = None,
    select: Select = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    format: Annotated[str | None, Option("--format", metavar="FORMAT", help=", ".join(_FORMATS))] = None,
    output: Output = None,
    config: Config = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Test whether more code is also worse code, over several projects or one repository's history.

    Counts of smells grow with size by themselves, so it also shows density and the growth exponent. The HTML
    report has the plots.

    ```
    wakeline volume projects/*
    wakeline volume --history . -o volume.html
    wakeline volume --group 'agent=generated/*' --group 'human=written/*'
    ```
    """
    from wakeline.api.volume import volume

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), groups, config])
    if group and groups:
        raise WakelineError("Give either --group or --groups.")
    with progress_bar("Auditing") as progress:
        result = volume(
            paths or (),
            history=history,
            commits=commits,
            groups=_members(group) if group else groups,
            select=split_commas(select),
            ignore=split_commas(ignore),
            exclude=exclude,
            config=config,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    outputs.write(result, render)


def _members(entries: list[str]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for entry in entries:
        name, _, patterns = entry.partition("=")
        paths = [path for pattern in split_commas([patterns]) for path in sorted(glob(pattern)) or [pattern]]
        if not (name and paths):
            raise WakelineError(f"Write --group as NAME=PATTERN, not '{entry}'.")
        members.setdefault(name, []).extend(paths)
    return members
