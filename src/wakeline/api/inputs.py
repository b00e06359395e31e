"""Keeping an output from taking the place of what users cannot make again."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike, refuse_overwriting
from wakeline.core.settings import find_settings_file

_HEAD_BYTES = 200
_SCHEMA = re.compile(rb'"schema":\s*"(wakeline\.[\w.-]+)/')
_LABEL = re.compile(rb'\W{,4}\{\s*"log":')
_OWN_PAGE = b'<meta name="generator" content="Wakeline">'
_STORED = ("baseline", "calibration", "labels")


def protect_inputs(output: Path, inputs: Iterable[PathLike | None], *, replaces: str = "") -> None:
    """Refuse an `output` that the command may read.

    Settings, labels and discovery name inputs too, so a file is also known by its kind. `replaces` is
    the stored format that the output is itself.
    """
    named = [path for path in inputs if path is not None]
    refuse_overwriting(output, [*named, find_settings_file()])
    if not output.is_file():
        return
    target = Path(os.path.realpath(output))
    in_folder = any(Path(os.path.realpath(os.path.expanduser(path))) in target.parents for path in named)
    if kind := _kind_of(target, in_folder, replaces):
        raise WakelineError(f"{output} is {kind}, and may be one of the inputs. Write to another file.")


def _kind_of(path: Path, in_input_folder: bool, replaces: str) -> str | None:
    from wakeline.code.sources.kinds import is_relevant
    from wakeline.process.outcomes.beside import is_sidecar
    from wakeline.process.readers.base.source import Source
    from wakeline.process.readers.registry import profiles, reader_for

    if path.name.upper() in {Path(own.instructions).name.upper() for own in profiles()}:
        return "an agent's instruction file"
    with suppress(OSError), path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        if _OWN_PAGE in head:
            return None
        if _LABEL.match(head):
            return "a label file"
        found = _SCHEMA.search(head)
        if found and (schema := found[1].decode()) != "wakeline.trajectory":
            return f"a {schema} file" if schema.endswith(_STORED) and schema != replaces else None
    with suppress(OSError, WakelineError):
        source = Source(path)
        if reader_for(source) is not None:
            return "an agent's log"
        if in_input_folder and (is_relevant(path.name) or is_sidecar(source)):
            return "part of a folder that is read"
    return None
