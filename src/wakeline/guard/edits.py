"""The files that a session's agents have edited, as they were before. As a program, it fills the cache."""

import os
import sys
from pathlib import Path

from wakeline.api.review import review_edits
from wakeline.code.review.policy import SETTINGS_FILES
from wakeline.code.review.result import ChangedFinding
from wakeline.code.sources.kinds import is_relevant
from wakeline.guard.settings import REVIEW_RULES
from wakeline.process.analysis.step import CHANGES
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Call

_BRINGS_OTHER_WORK = frozenset(
    {"pull", "merge", "rebase", "cherry-pick", "switch", "checkout", "reset", "restore", "am"}
)
_LARGEST_BYTES = 2_000_000
_Stamp = tuple[int, int] | None


class Edits:
    """Only files that a call names are the agent's, so neither the user's work nor another session's is."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.has_any = False
        self._earlier: dict[str, bytes | None] = {}
        self._judged: dict[str, _Stamp] = {}  # the files as they were at the last review
        self._before_git: dict[
            str, _Stamp
        ] = {}  # and before the last call, if it may have pulled or switched
        self._pin_settings()

    def before(self, call: Call) -> None:
        self._drop_other_work()
        for operation in call.operations:
            if _brings_other_work(operation):
                self._before_git = self._stamps()
            elif operation.kind in CHANGES and operation.mutates:
                for name in filter(None, (operation.path, operation.source)):
                    self._note(Path(name), is_deletion=operation.kind is Kind.DELETE)

    def resume(self) -> None:
        """A file that has changed since the agent handed back was the user's to change."""
        self._start_anew_with_changes(self._judged)

    def unjudged(self) -> dict[str, bytes | None]:
        """The earlier content of all edited files, or nothing if none has changed since the last time."""
        self._drop_other_work()
        judged, self._judged = self._judged, self._stamps()
        return {} if judged == self._judged else dict(self._earlier)

    def _drop_other_work(self) -> None:
        if self._before_git:
            self._start_anew_with_changes(self._before_git)
            self._before_git = {}

    def _start_anew_with_changes(self, since: dict[str, _Stamp]) -> None:
        for path in [path for path, stamp in since.items() if self._stamp(path) != stamp]:
            self._earlier.pop(path, None)
            self._judged.pop(path, None)
        self._pin_settings()

    def _stamps(self) -> dict[str, _Stamp]:
        return {path: self._stamp(path) for path in self._earlier}

    def _pin_settings(self) -> None:
        """However the agent changes them, the earlier ones judge."""
        for name in SETTINGS_FILES:
            self._keep(name)

    def _note(self, path: Path, *, is_deletion: bool) -> None:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.top):
            return
        files = real.rglob("*") if is_deletion and "test" in real.name and real.is_dir() else [real]
        for name in (file.relative_to(self.top).as_posix() for file in files):
            if is_relevant(name):
                self.has_any = True
                self._keep(name)

    def _keep(self, name: str) -> None:
        if name in self._earlier:
            return
        stamp, file = self._stamp(name), self.top / name
        if stamp is None or (file.is_file() and stamp[0] <= _LARGEST_BYTES and os.access(file, os.R_OK)):
            self._earlier[name], self._judged[name] = stamp and file.read_bytes(), stamp

    def _stamp(self, name: str) -> _Stamp:
        try:
            status = (self.top / name).stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns


def _brings_other_work(operation: Operation) -> bool:
    """After it, what differs from the earlier content may be somebody else's."""
    if operation.kind is not Kind.VERSION_CONTROL or not operation.mutates or operation.keeps_files:
        return False
    return operation.words[1] in _BRINGS_OTHER_WORK


def harm_done(top: Path, earlier: dict[str, bytes | None]) -> list[ChangedFinding]:
    """What `review` finds in the edits, of the kinds that the guard speaks of."""
    return [one for one in review_edits(top, earlier) if one.rule in REVIEW_RULES]


if __name__ == "__main__":
    harm_done(Path(sys.argv[1]), {})
