from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli.options import Config, Jobs, NoCache, Output, split_commas
from wakeline.cli.output import Outputs, exit_on_failed_gates, warn
from wakeline.cli.progress import progress_bar
from wakeline.report.audit import render

_FORMATS = ("text", "json", "sarif", "markdown", "html")
Select = Annotated[
    list[str] | None, Option(metavar="RULES", help="Rules or levels to run, `default` or `all`; with commas.")
]
Ignore = Annotated[list[str] | None, Option(metavar="RULES", help="Rules or levels not to run.")]
Exclude = Annotated[list[str] | None, Option(metavar="PATTERN", help="Paths to leave out, as in .gitignore.")]


def command(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Folders or files. Default: the current folder."),
    ] = None,
    *,
    select: Select = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    include_tests: Annotated[
        bool, Option("--include-tests", help="Report findings in test files too.")
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="WHAT", help="Exit 1 on `any` finding, or on a severity (or worse), a level or a rule."
        ),
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Report only what is new or worse than in this file.")
    ] = None,
    write_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accept the present findings into this file.")
    ] = None,
    show_all: Annotated[
        bool, Option("--all", help="List every finding in the terminal, not the first ten.")
    ] = False,
    format: Annotated[str | None, Option("--format", metavar="FORMAT", help=", ".join(_FORMATS))] = None,
    output: Output = None,
    config: Config = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Find long functions, copies, dead code, cycles and other smells in source code.

    It reads Python, TypeScript, JavaScript, Vue, Svelte, Go, Rust, Java and C#.
    Nothing of the code is imported or run. `wakeline explain RULE` describes a rule.

    ```
    wakeline audit src
    wakeline audit src --select all -o audit.html
    wakeline audit src --write-baseline baseline.json
    wakeline audit src --baseline baseline.json --fail-on warning
    ```
    """
    from wakeline.api.audit import audit

    outputs = Outputs(
        format, output, _FORMATS, reads=[*(paths or [Path()]), baseline, config], writes=[write_baseline]
    )
    with progress_bar("Reading source") as progress:
        result = audit(
            paths or ".",
            select=split_commas(select),
            ignore=split_commas(ignore),
            exclude=exclude,
            include_tests=include_tests or None,
            baseline=baseline,
            write_baseline=write_baseline,
            fail_on=split_commas(fail_on),
            config=config,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    if write_baseline:
        warn(f"Wrote {write_baseline}")
    outputs.write(result, partial(render, show_all=show_all))
    exit_on_failed_gates(result.failed_gates, result.unjudged_gates)
