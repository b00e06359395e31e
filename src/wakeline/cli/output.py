"""The one way out for every command: formats, files, standard output, and the exit code of a gate."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedWriter, FileIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import typer

from wakeline.core.errors import WakelineError, describe, suggest
from wakeline.core.files import PathLike, is_same_file, replacing
from wakeline.core.masking import one_line, rewritten, without_runner_commands
from wakeline.core.wording import abridged
from wakeline.report.json import render_json

if TYPE_CHECKING:
    from rich.console import RenderableType

Result = TypeVar("Result")
Renderer = Callable[[Result, str], "RenderableType"]
_FAILURES_SHOWN = 20
_FORMAT_OF_ENDING = {"txt": "text", "md": "markdown", "htm": "html", "ndjson": "jsonl"}
_SHARED_FORMATS = ("html", "markdown", "sarif")


class Outputs:
    """Where a command's report goes. Make it before the work starts, so that a refusal comes early.

    `reads` are the command's inputs, and `writes` its other outputs, such as a baseline.
    """

    def __init__(
        self,
        format: str | None,
        paths: Sequence[Path] | None,
        offered: Collection[str],
        *,
        reads: Sequence[PathLike | None] = (),
        writes: Sequence[PathLike | None] = (),
    ) -> None:
        places = [None if str(path) == "-" else path for path in paths or ()] or [None]
        self.targets = [(place, _format_of(place, format, offered, alone=not places[1:])) for place in places]
        self.formats = {name for _, name in self.targets}
        _protect([place for place in places if place is not None], reads, writes)

    def write(
        self,
        result: Result,
        render: Renderer[Result],
        *,
        own_text: bool = False,
        as_json: Result | None = None,
    ) -> None:
        """`render(result, format)` gives a Rich renderable for text, and else a string.

        `own_text` says that the result quotes no input, so its line breaks are ours. `as_json` is the result
        without what was added for a page.
        """
        for path, format in self.targets:
            if format == "json":
                content = render_json(result if as_json is None else as_json)
            elif format == "text":
                content = _terminal_text(render(result if own_text else _on_one_line(result), format), path)
            else:
                content = str(render(_for_sharing(result, format), format)).encode(errors="replace")
            write(content, path)


def _protect(files: list[Path], reads: Sequence[PathLike | None], writes: Sequence[PathLike | None]) -> None:
    from wakeline.api.inputs import protect_inputs

    for position, path in enumerate(files):
        if any(other is not None and is_same_file(path, other) for other in [*files[:position], *writes]):
            raise WakelineError(f"{path} would be written twice. Give each output a file of its own.")
        protect_inputs(path, reads)


def _format_of(path: Path | None, asked: str | None, offered: Collection[str], *, alone: bool) -> str:
    """`--format`, else what the ending says, else text. Of several outputs, each goes by its ending."""
    ending = path.suffix[1:].lower() if path else ""
    by_ending = _FORMAT_OF_ENDING.get(ending, ending)
    if asked is not None and (alone or by_ending not in offered):
        name = _FORMAT_OF_ENDING.get(asked.lower(), asked.lower())
        if name not in offered:
            raise WakelineError(f"Unknown format '{asked}'. {suggest(name, offered)}")
        return name
    if path and ending and by_ending not in offered:
        raise WakelineError(
            f"Cannot tell the format from '{path.name}'. Add --format with one of: {', '.join(offered)}."
        )
    return by_ending or "text"


def _on_one_line(result: Result) -> Result:
    flat: Result = rewritten(result, one_line)
    return flat


def _for_sharing(result: Result, format: str) -> Result:
    from wakeline.core.anonymity import anonymous

    return anonymous(result) if format in _SHARED_FORMATS else result


def _terminal_text(report: "RenderableType", path: Path | None) -> bytes:
    from wakeline.report.terminal import as_plain_text, for_standard_output

    return as_plain_text(report).encode(errors="replace") if path else for_standard_output(report)


class _StandardOutput(FileIO):
    """Drops what a reader that has left, such as `head`, did not want. The gates still decide the exit."""

    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


@contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """A stream to `path`, or to standard output. All is written by the end, or an error says why not."""
    if path is not None:
        with replacing(path) as stream:
            yield stream
        return
    try:
        # Buffered here, since under PYTHONUNBUFFERED `sys.stdout` loses the rest of a short write.
        with BufferedWriter(_StandardOutput(1, "w", closefd=False)) as stream:
            yield stream
    except OSError as error:
        raise WakelineError(f"Cannot write to standard output: {describe(error)}.") from error


def write(content: bytes, path: Path | None) -> None:
    with opened(path) as stream:
        stream.write(content)
    if path is not None:
        warn(f"Wrote {path}")


def warn(*lines: str) -> None:
    """Each on one line of standard error, whatever names it quotes."""
    text = without_runner_commands("".join(f"{one_line(line)}\n" for line in lines))
    with suppress(OSError):  # there is nowhere left to say so
        os.write(2, text.encode(sys.stderr.encoding or "utf-8", errors="replace"))


def exit_on_failed_gates(failures: Sequence[str], unjudged: Sequence[str] = ()) -> None:
    """Exit 1 if a gate failed, else 2 if one could not judge. Each sentence gives one reason."""
    warn(*abridged([f"Gate failed: {failure}" for failure in failures], _FAILURES_SHOWN))
    warn(*abridged([f"Gate could not judge: {reason}" for reason in unjudged], _FAILURES_SHOWN))
    if failures or unjudged:
        raise typer.Exit(1 if failures else 2)
