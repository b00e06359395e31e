"""One version of a project's files, wherever they are kept."""

from collections.abc import Callable
from hashlib import sha1

from msgspec import Struct

from wakeline.core.skipped import Skipped

Commits = list[list[str]]  # the paths that each commit changed, newest first


class SourceFile(Struct, frozen=True):
    """A file whose bytes are read on demand."""

    path: str  # from the top of the tree, with forward slashes
    read: Callable[[], bytes]  # may raise OSError
    key: str | None = None  # git's blob id if it is known, which spares reading a file that is cached
    words_only: bool = False  # it is left out, but may use code that is not


class Tree(Struct, frozen=True):
    """The files of a folder or a commit."""

    files: list[SourceFile]  # those for which `kinds.is_relevant` holds; others are passed over
    name: str = ""  # of the top folder, which may itself be a package
    skipped: list[Skipped] = []
    focus: tuple[str, ...] = ("",)  # the files and folders to report on; the rest is context
    history: Callable[[], Commits] | None = None

    def is_in_focus(self, path: str) -> bool:
        return any(is_within(path, place) for place in self.focus)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def blob_id(content: bytes) -> str:
    """The id that git gives `content`, so that files and commits share their cache entries."""
    return sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
