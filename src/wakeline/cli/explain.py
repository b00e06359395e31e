from typing import Annotated

from typer import Argument, Option

from wakeline.cli.options import Output
from wakeline.cli.output import Outputs
from wakeline.report.explain import render


def command(
    rule: Annotated[str | None, Argument(metavar="[RULE]", help="A rule. Default: list them all.")] = None,
    *,
    format: Annotated[str | None, Option(help="text, json or markdown.")] = None,
    output: Output = None,
) -> None:
    """Describe a rule: what it finds, what it lets pass, and what to do.

    ```
    wakeline explain
    wakeline explain duplicate_step
    ```
    """
    from wakeline.api.explain import explain

    outputs = Outputs(format, output, ("text", "json", "markdown"))
    outputs.write(explain(rule), render, own_text=True)
