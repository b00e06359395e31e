"""Reading a git repository. Nothing is written, fetched or checked out, and no hook runs."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self

from wakeline.code.sources.kinds import is_relevant
from wakeline.code.sources.tree import Commits, SourceFile, Tree
from wakeline.core.errors import WakelineError, describe

# A repository's own configuration must not make git run a program.
_GIT = ("git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # Older releases fetch missing objects all the same, by a configured command.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_REGULAR_FILE = b"100"
_HISTORY_COMMITS = 1000


class Repository:
    """Git as seen from `folder`: paths are from there. Use it in a `with` block to read blobs.

    A ref from a user goes through `commit`, and from then on only its id is passed. Paths go after `--`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._blobs: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._blobs:
            # Forked workers may hold the pipe open, so the end of its input cannot be relied on.
            self._blobs.kill()
            self._blobs.communicate()
            self._blobs = None

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        pipe, environment = subprocess.PIPE, {**os.environ, **_ENVIRONMENT}
        try:
            return subprocess.Popen(
                [*_GIT, *arguments], cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise WakelineError(f"Cannot run git in {self.folder}: {describe(error)}.") from error

    def run(self, *arguments: str) -> bytes:
        """Git's output. If it fails, the error holds what it said."""
        return self.begin(*arguments)()

    def begin(self, *arguments: str) -> Callable[[], bytes]:
        """Like `run`, but git works in the background until its output is asked for."""
        return partial(self._output, self._start(*arguments), arguments[0])

    def _output(self, process: subprocess.Popen[bytes], command: str) -> bytes:
        output, complaint = process.communicate()
        if process.returncode:
            said = complaint.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise WakelineError(f"git {command} failed in {self.folder}: {said or 'no such object'}.")
        return output

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names, if any."""
        if "\0" in ref or ref.startswith("^"):
            return None
        try:
            found = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except WakelineError:
            return None
        return found.decode().strip()

    def tree(self, commit: str) -> Tree:
        """The files of a commit. Their bytes are fetched only when asked for."""
        files = []
        for record in self.run("ls-tree", "-r", "-z", "--end-of-options", commit).split(b"\0"):
            details, _, name = record.partition(b"\t")
            if details.startswith(_REGULAR_FILE) and is_relevant(path := os.fsdecode(name)):
                blob = details.rpartition(b" ")[2].decode()
                files.append(SourceFile(path, partial(self.read_blob, blob), blob))
        return Tree(files, self.folder.resolve().name, history=partial(self.changed_paths, commit))

    def contents(self, commit: str, *paths: str) -> dict[str, bytes]:
        """Those of `paths` that are regular files in the commit."""
        records = (
            one.partition(b"\t")
            for one in self.run("ls-tree", "-z", "--end-of-options", commit, "--", *paths).split(b"\0")
        )
        return {
            os.fsdecode(name): self.read_blob(details.split()[2].decode())
            for details, _, name in records
            if details.startswith(_REGULAR_FILE)
        }

    def read_blob(self, blob: str) -> bytes:
        process = self._blobs = self._blobs or self._start("cat-file", "--batch")
        assert process.stdin is not None
        assert process.stdout is not None
        process.stdin.write(f"{blob}\n".encode())
        process.stdin.flush()
        size = process.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise OSError("this clone lacks the file's content")
        return process.stdout.read(int(size) + 1)[:-1]

    def changed_paths(self, commit: str = "HEAD") -> Commits:
        """The files that each recent commit modified."""
        options = (
            "--no-ext-diff",
            "--no-textconv",
            "--no-merges",
            "--no-renames",
            "--diff-filter=M",
            "--name-only",
            "--relative",
            "-z",
        )
        limit = f"--max-count={_HISTORY_COMMITS}"
        log = self.run("log", *options, limit, "--format=%x01", "--end-of-options", commit, "--")
        records = (record.removeprefix(b"\0\n").split(b"\0") for record in log.split(b"\x01")[1:])
        return [[os.fsdecode(name) for name in names if name] for names in records]

    def mainline(self, commit: str, path: str = ".") -> list[tuple[str, str]]:
        """The id and date of each first-parent commit that touched `path`, oldest first."""
        log = self.run(
            "log", "--first-parent", "--reverse", "--format=%H %cs", "--end-of-options", commit, "--", path
        )
        return [(line.partition(" ")[0], line.partition(" ")[2]) for line in log.decode().splitlines()]
