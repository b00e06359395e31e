"""Small files: read however an editor saved them, and written so that a crash never leaves half of one."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import webencodings

from wakeline.core.errors import WakelineError, describe

PathLike = str | os.PathLike[str]
# `Path` folds the two slashes of `s3://` into one. One letter is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+]+:[/\\]")


def read_saved_text(path: Path) -> str:
    """Raises UnicodeError for what is neither UTF-8 nor marked as UTF-16."""
    try:
        return saved_text(path.read_bytes())
    except OSError as error:
        raise WakelineError(f"Cannot read {path}: {describe(error)}.") from error


def saved_text(content: bytes, errors: str = "strict") -> str:
    """UTF-8, unless a byte order mark says otherwise."""
    text: str = webencodings.decode(content, webencodings.UTF8, errors)[0]
    return text


def refuse_overwriting(target: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    """Refuse to write `target` if it is one of `inputs`, under any name, or the file on standard input."""
    named = (path for path in inputs if path is not None)
    if target is not None and (
        _is_standard_input(target) or any(is_same_file(target, path) for path in named)
    ):
        raise WakelineError(f"{target} is one of the inputs. Write to another file.")


def _is_standard_input(path: PathLike) -> bool:
    try:
        return os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(0))
    except OSError:
        return False


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Through links too. Neither has to exist yet."""
    first, second = os.path.expanduser(first), os.path.expanduser(second)
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended well."""
    if _URL.match(str(path)):
        raise WakelineError(f"Cannot write {path}: it is an address. Write to a local file, and upload that.")
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
            with path.open("wb") as stream:
                yield stream
        else:
            with _draft_of(path.resolve()) as stream:
                yield stream
    except FileExistsError as error:
        raise WakelineError(f"Cannot write {path}: {error.filename} is a file, not a folder.") from error
    except OSError as error:
        raise WakelineError(f"Cannot write {path}: {describe(error)}.") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
