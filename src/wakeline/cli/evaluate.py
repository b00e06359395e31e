from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli.options import Calibration, Config, Jobs, Output, split_commas
from wakeline.cli.output import Outputs
from wakeline.cli.progress import progress_bar
from wakeline.report.evaluate import render

Labels = Annotated[Path, Argument(help="A label file. `wakeline label` writes a template.")]
Root = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Where the `log` paths start. Default: beside the label file, above it, or here."
    ),
]
Split = Annotated[list[str] | None, Option(metavar="NAME", help="Only the lines with this `split`.")]


def command(
    labels: Labels,
    *,
    calibration: Calibration = None,
    split: Split = None,
    root: Root = None,
    misses: Annotated[int, Option(min=0, metavar="N", help="Misses to print per defect, as text.")] = 3,
    format: Annotated[str | None, Option(metavar="text|json|html", help="Default: text.")] = None,
    output: Output = None,
    config: Config = None,
    jobs: Jobs = None,
) -> None:
    """Measure the risks against labelled runs, and list the misses.

    Gives precision, recall, F1, AUROC (also within formats), Brier score and ECE per defect, with
    intervals and beside baselines. Labels with `repeats_previous` judge duplicate findings call by call.

    ```
    wakeline evaluate labels.jsonl
    wakeline evaluate labels.jsonl --calibration ours.json -o validity.html
    ```
    """
    from wakeline.api.evaluate import evaluate

    outputs = Outputs(format, output, ("text", "json", "html"), reads=[labels, calibration, config])
    with progress_bar("Reading labelled runs") as progress:
        evaluation = evaluate(
            labels,
            calibration=calibration,
            splits=split_commas(split),
            root=root,
            config=config,
            jobs=jobs,
            progress=progress,
        )
    outputs.write(evaluation, partial(render, misses=misses))
