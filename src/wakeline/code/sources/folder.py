"""The Tree of files and folders on disk."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from wakeline.code.sources.kinds import INSTALLED, PROJECT_FILES, ending_of, is_config, is_relevant
from wakeline.code.sources.tree import Commits, SourceFile, Tree, is_within
from wakeline.core.errors import WakelineError, describe
from wakeline.core.files import saved_text
from wakeline.core.settings import settings_file_in
from wakeline.core.skipped import Skipped

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Ignores(Struct, frozen=True):
    """`.gitignore` files, each of which speaks for its own folder and overrules those above it."""

    specs: tuple[tuple[str, "GitIgnoreSpec"], ...] = ()  # with their folders' prefixes, innermost first

    def with_file(self, file: Path, prefix: str) -> "Ignores":
        try:
            raw = file.read_bytes() if file.is_file() else b""
        except OSError:
            return self
        if not raw:
            return self
        from pathspec import GitIgnoreSpec

        spec = GitIgnoreSpec.from_lines([])
        for line in saved_text(raw, "replace").splitlines():
            with suppress(ValueError, re.error):  # git passes over a malformed line too
                spec += GitIgnoreSpec.from_lines([line])
        return Ignores(((prefix, spec), *self.specs))

    def match(self, path: str) -> bool:
        """A folder's `path` ends in a slash."""
        for prefix, spec in self.specs:
            verdict = spec.check_file(path[len(prefix) :]).include
            if verdict is not None:
                return verdict
        return False


def project_top(paths: Sequence[Path]) -> Path:
    """The top of the project that holds `paths`: where its settings are, else its repository or manifest."""
    for path in paths:
        if not os.path.exists(path):
            raise WakelineError(f"{path} does not exist. Name a folder or a file of source code.")
    start = Path(os.path.commonpath([path.resolve() for path in paths]))
    start = _package_top(start if start.is_dir() else start.parent)
    above = list(takewhile(lambda folder: folder.name not in INSTALLED, (start, *start.parents)))
    return next(chain(filter(_is_top, above), filter(_has_manifest, above)), start)


def _is_top(folder: Path) -> bool:
    return os.path.exists(folder / ".git") or settings_file_in(folder) is not None


def _has_manifest(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in ("tsconfig.json", *PROJECT_FILES))


def _package_top(folder: Path) -> Path:
    while all(os.path.exists(place / "__init__.py") for place in (folder, folder.parent)):
        if folder == folder.parent or os.path.exists(folder / ".git"):
            break
        folder = folder.parent
    return folder


def read_folder(top: Path, paths: Sequence[Path] = ()) -> Tree:
    """The files of `paths`, or all under `top`, with their package and configs for context."""
    focus = tuple(_relative(path.resolve(), top) for path in paths) or ("",)
    walker = _Walker(top)
    for place in sorted({_context(top, place) for place in focus} | set(focus)):
        walker.add(place)
    return Tree(list(walker.files.values()), top.name, walker.skipped, focus, partial(_history, top))


def _relative(path: Path, top: Path) -> str:
    return "/".join(path.relative_to(top).parts)


def _context(top: Path, place: str) -> str:
    """The package or `src` folder around `place`, whose other files may be the only users of its code."""
    folder = top / place if (top / place).is_dir() else (top / place).parent
    if (folder / "__init__.py").exists():
        return _relative(max(_package_top(folder), top, key=lambda path: len(path.parts)), top)
    parts = place.split("/")
    return "/".join(parts[: len(parts) - parts[::-1].index("src")]) if "src" in parts else place


def _history(top: Path) -> Commits:
    from wakeline.code.sources.git import Repository

    try:
        return Repository(top).changed_paths()
    except WakelineError:
        return []


class _Walker:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.files: dict[str, SourceFile] = {}
        self.skipped: list[Skipped] = []
        self._walked: list[str] = []

    def add(self, place: str) -> None:
        ignores, prefix = Ignores().with_file(self.top / ".git/info/exclude", ""), ""
        for part in filter(None, place.split("/")):
            self._add_configs(prefix)
            ignores = ignores.with_file(self.top / prefix / ".gitignore", prefix)
            prefix += f"{part}/"
            if ignores.match(prefix) or part.startswith("."):
                # The user has named it, and no walk from above has entered it.
                ignores, self._walked = Ignores(), []
        if not (self.top / place).is_dir():
            self._add_file(place)
        elif not any(is_within(place, walked) for walked in self._walked):
            self._walked.append(place)
            pending = [(prefix, ignores)]
            while pending:
                pending += self._scan(*pending.pop())

    def _add_configs(self, prefix: str) -> None:
        """Those of the folder, and of its subfolders, where a tsconfig's base and the workspaces are."""
        subfolders = [
            f"{prefix}{entry.name}/"
            for entry in self._entries(prefix)
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
        ]
        for folder in (prefix, *subfolders):
            with suppress(OSError):
                for name in filter(is_config, os.listdir(self.top / folder)):
                    if os.path.isfile(self.top / folder / name) and (
                        folder == prefix or name.endswith(".json")
                    ):
                        self._add_file(folder + name)

    def _entries(self, prefix: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(os.path.join(self.top, prefix)) as entries:
                return list(entries)
        except OSError as error:
            self.skipped.append(Skipped(prefix or "./", f"cannot be read: {describe(error)}"))
            return []

    def _scan(self, prefix: str, ignores: Ignores) -> list[tuple[str, Ignores]]:
        """Add the folder's files, and give its subfolders."""
        entries, folders = self._entries(prefix), []
        names = {entry.name for entry in entries}
        if not names.isdisjoint(("pyvenv.cfg", "conda-meta")):
            self.skipped.append(Skipped(prefix or "./", "a virtual environment"))
            return []
        if ".gitignore" in names:
            ignores = ignores.with_file(self.top / prefix / ".gitignore", prefix)
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                folders += [(f"{path}/", ignores)] if self._is_worth_entering(entry, path, ignores) else []
            elif is_relevant(entry.name) and not ignores.match(path):
                self._add_entry(entry, path)
        return folders

    def _is_worth_entering(self, entry: os.DirEntry[str], path: str, ignores: Ignores) -> bool:
        if entry.name.startswith(".") or entry.name == "__pycache__" or ignores.match(f"{path}/"):
            return False
        if entry.name in INSTALLED:
            self.skipped.append(Skipped(f"{path}/", "vendored"))
        return entry.name not in INSTALLED

    def _add_entry(self, entry: os.DirEntry[str], path: str) -> None:
        if entry.is_file(follow_symlinks=False):
            self._add_file(path)
        elif ending_of(path):
            self.skipped.append(
                Skipped(path, "a symbolic link" if entry.is_symlink() else "not a regular file")
            )

    def _add_file(self, path: str) -> None:
        self.files[path] = SourceFile(path, partial(_read, os.path.join(self.top, path)))


def _read(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()
