"""Writing a label template for a set of runs."""

from collections.abc import Iterable
from pathlib import Path

from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.settings import as_list
from wakeline.core.skipped import Skipped
from wakeline.process.loading import Selection, read_runs, select
from wakeline.process.validity.template import template


def label_template(
    paths: PathLike | Iterable[PathLike], *, selection: Selection, folder: PathLike = "."
) -> tuple[bytes, list[Skipped]]:
    """The lines of a label file that is to be kept in `folder`, and the input that was left out."""
    inputs = [Path(path) for path in as_list(paths)]
    loaded = read_runs(select(inputs, selection))
    if content := template(loaded.runs, Path(folder)):
        return content, loaded.skipped
    reasons = [f"{skipped.path}: {skipped.reason}" for skipped in loaded.skipped[:3]]
    raise WakelineError(f"No run to label in {', '.join(map(str, inputs))}. {'; '.join(reasons)}".strip())
