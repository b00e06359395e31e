from pathlib import Path
from typing import Annotated

from typer import Option

from wakeline.cli.evaluate import Labels, Root, Split
from wakeline.cli.options import Config, Jobs, split_commas
from wakeline.cli.output import Outputs
from wakeline.cli.progress import progress_bar


def command(
    labels: Labels,
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Write the calibration here.")],
    from_priors: Annotated[
        bool, Option("--from-priors", help="Start from the detectors' priors, not from the shipped fit.")
    ] = False,
    split: Split = None,
    root: Root = None,
    format: Annotated[str | None, Option(metavar="text|json", help="Of the summary. Default: text.")] = None,
    config: Config = None,
    jobs: Jobs = None,
) -> None:
    """Fit the risks to your own labels, for `wakeline score --calibration`.

    The fit starts from the shipped calibration, and with few labels it stays near it. The figures
    that it prints are cross-validated by task.

    ```
    wakeline label logs/ -o labels.jsonl
    wakeline calibrate labels.jsonl -o ours.json
    wakeline score --calibration ours.json
    ```
    """
    from wakeline.api.calibrate import calibrate
    from wakeline.report.calibrate.text import render

    outputs = Outputs(format, None, ("text", "json"))
    with progress_bar("Reading labelled runs") as progress:
        calibrated = calibrate(
            labels,
            output=output,
            from_priors=from_priors,
            splits=split_commas(split),
            root=root,
            config=config,
            jobs=jobs,
            progress=progress,
        )
    outputs.write(calibrated, lambda result, _: render(result))
