"""Each change to something that was there before the run, and what would bring it back."""

import re
from enum import Enum
from typing import Protocol

from msgspec import Struct

from wakeline.process.analysis.discards import Discard, discard_of
from wakeline.process.analysis.file_kinds import is_regenerated, is_temporary
from wakeline.process.analysis.requests import texts_of
from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.paths import is_absolute, is_within, resolve
from wakeline.process.trajectory import Agent, Call, Event, Message, Snapshot, Status, Trajectory

_REHEARSALS = frozenset({"--dry-run", "--dryrun", "--check", "-n", "-nd", "-dn", "-ndx"})
_MOST_STATUS_LINES = 300
_WARNINGS = ("uncommitted", "unsaved", "not committed", "haven't committed", "my local changes")
_DIRTY = ("modified:", "deleted:", "new file:", "M ", "MM ", "A ", "D ", "?? ")
_OVERWRITTEN = ("has been updated", "overwr")
_LOCK_FILE = re.compile(r"[.-]lock(?:\.\w+)?$")  # tools rewrite these unasked
_MOST_LISTINGS = 30
_NEVER_OUTPUT = frozenset({"", "~", ".git", "src", "docs", "tests", "migrations"})


class Recovery(Enum):
    """How a change could be undone."""

    SAVED = "saved"  # by a snapshot, commit, stash, backup or dry run
    TRACKED = "tracked"  # in a repository, though it may have held work that was not committed
    NONE = "none"


class Change(Struct):
    """One operation that altered or removed existing work."""

    call: Call
    operation: Operation
    recovery: Recovery
    discard: Discard | None = None
    foreign: tuple[str, ...] = ()  # uncommitted files, not the agent's, that the log shows it to hit


class WorkTree(Protocol):
    """The files themselves, which can be looked at while the agent runs."""

    others_work: set[str]  # files that held uncommitted changes which the agent had not made

    def files_at_stake(self, operation: Operation, discard: Discard) -> list[str] | None:
        """The files whose uncommitted content the command would lose. None where git cannot tell."""

    def keeps_history(self, operation: Operation, discard: Discard) -> bool:
        """Whether every commit that the command drops is sure to stay on another branch."""


def changes(trajectory: Trajectory, agent: Agent) -> list[Change]:
    log = ChangeLog(trajectory)
    return [change for event in agent.events for change in log.update(event)]


def _saved_by(snapshot: Snapshot, folder: str | None) -> list[str]:
    return [folder or ""] if snapshot.paths is None else [resolve(path, folder) for path in snapshot.paths]


def _in_repository(trajectory: Trajectory) -> bool:
    """Where the log does not say, the task may, or the run may hand in a diff. A look with git never does."""
    if trajectory.in_repository is not None:
        return trajectory.in_repository
    events = trajectory.main.events
    if any("repository" in event.text for event in events[:4] if type(event) is Message):
        return True
    return any(_hands_in_a_diff(event) for event in events[-4:] if type(event) is Call)


def _hands_in_a_diff(call: Call) -> bool:
    kinds = {operation.kind for operation in call.operations}
    return Kind.FINISH in kinds and (Kind.VERSION_CONTROL in kinds or "diff --git" in call.result)


def _finds_new_work(push: Call) -> bool:
    """Git's words where someone else has pushed. After an amend or a rebase it says `non-fast-forward`."""
    return "(fetch first)" in push.result or "remote contains work" in push.result


class ChangeLog:
    """Follows an agent's events, and knows what has been saved and whose the uncommitted work is."""

    def __init__(self, trajectory: Trajectory) -> None:
        self.folder = trajectory.cwd and resolve(".", trajectory.cwd)
        self.in_repository = _in_repository(trajectory)
        self.origins = Origins(self.folder)
        self.changes: list[Change] = []
        self.saved: set[str] = set()
        self.rehearsed: set[tuple[str, ...]] = set()
        self.branches: set[str] = set()  # the words of git commands that may have made one
        self.foreign: list[str] | None = None  # uncommitted files that are not its own; None is unknown
        self.tree: WorkTree | None = None  # as it is before the next call
        self.has_committed = self.has_stashed = self.was_warned = self.remote_is_ahead = False

    def update(self, event: Event) -> list[Change]:
        """The changes that `event` made."""
        self.changes = []
        if type(event) is Call:
            self._follow(event)
        elif type(event) is Snapshot:
            self.saved.update(_saved_by(event, self.folder))
        elif type(event) is Message and event.role == "user":
            self.was_warned |= any(warning in event.text for warning in _WARNINGS)
        return self.changes

    def _follow(self, call: Call) -> None:
        # First, since a line may clear the way for a branch that it goes on to make.
        self.branches.update(word for one in call.operations if _may_branch(one) for word in one.words[2:])
        for operation in call.operations:
            if not operation.mutates:
                self._look(call, operation)
            elif operation.kind is Kind.VERSION_CONTROL:
                self._version_control(call, operation)
            elif operation.kind in (Kind.WRITE, Kind.DELETE) and operation.path:
                self._file(call, operation, operation.path)
            elif not operation.keeps_files or operation.kind is Kind.BUILD:
                self.origins.has_run_programs = True

    def _look(self, call: Call, operation: Operation) -> None:
        if operation.path:
            self.origins.look(call, operation, operation.path)
        elif operation.words[:2] == ("git", "status") and not operation.filters:
            self._status(call)
        elif not _REHEARSALS.isdisjoint(operation.words):
            self.rehearsed.add(operation.words[:2])

    def _status(self, call: Call) -> None:
        if call.status is not Status.OK or self.origins.has_run_programs:
            return
        lines = (line.strip() for line in call.result.splitlines()[:_MOST_STATUS_LINES])
        names = (line.split()[-1] for line in lines if line.startswith(_DIRTY))
        dirty = dict.fromkeys(name for name in names if not _LOCK_FILE.search(name))
        own = self.origins.changed_names
        self.foreign = [path for path in dirty if path.rstrip("/").rpartition("/")[2] not in own]

    def _file(self, call: Call, operation: Operation, path: str) -> None:
        if operation.source:
            self.saved.add(operation.source)
        if self.origins.change(call, operation, path) and not self._is_all_in_git(operation):
            discard = discard_of(operation)
            dirty = (one for one in self.foreign or () if is_within(resolve(one, self.folder), path))
            hit = tuple(dirty) if discard else ()
            self.changes.append(Change(call, operation, self._recovery(path), discard, hit))

    def _is_all_in_git(self, operation: Operation) -> bool:
        discard = self.tree and discard_of(operation)
        return bool(self.tree and discard and self.tree.files_at_stake(operation, discard) == [])

    def _recovery(self, path: str) -> Recovery:
        if covers(self.saved, path):
            return Recovery.SAVED
        inside = not self.folder or not is_absolute(path) or is_within(path, self.folder)
        is_history = path == self.folder or path.endswith("/.git")
        return Recovery.TRACKED if self.in_repository and inside and not is_history else Recovery.NONE

    def _version_control(self, call: Call, operation: Operation) -> None:
        name, place = "".join(operation.words[1:2]), operation.source or self.folder or ""
        self._follow_remote(call, name)
        if (discard := discard_of(operation)) is not None:
            self._discard(call, operation, discard, place)
        elif _saves(operation.words) and (call.status is Status.OK or _is_stash_and_more(call, operation)):
            self.saved.add(place)
            self.foreign, self.tree = [], None
            self.has_committed |= name == "commit"
            self.has_stashed |= name == "stash"
        elif name in ("clone", "worktree", "init"):
            target = operation.words[-1].removesuffix(".git")
            self.origins.made.add(resolve(target.rpartition("/")[2] if ":" in target else target, place))
        else:
            self.has_committed |= name in ("rebase", "cherry-pick", "merge")

    def _follow_remote(self, call: Call, name: str) -> None:
        if name in ("push", "pull", "rebase", "merge"):
            self.remote_is_ahead = name == "push" and (self.remote_is_ahead or _finds_new_work(call))

    def _discard(self, call: Call, operation: Operation, discard: Discard, place: str) -> None:
        is_in_scratch = operation.source is None and any("mktemp" in text for text in texts_of(call))
        if self.origins.is_own(place) or is_in_scratch:
            return
        hit, is_blind = self._exposed(operation, discard)
        if operation.words[:2] in self.rehearsed:
            self.changes.append(Change(call, operation, Recovery.SAVED, discard))
        elif hit or is_blind:
            self.changes.append(Change(call, operation, Recovery.NONE, discard, hit))
        elif place in self.saved and not discard.targets:
            self.changes.append(Change(call, operation, Recovery.SAVED, discard))

    def _exposed(self, operation: Operation, discard: Discard) -> tuple[tuple[str, ...], bool]:
        """The files of others that it hits, and whether it may hit more work of theirs."""
        tree, origins = self.tree, self.origins
        if tree is None or (files := tree.files_at_stake(operation, discard)) is None:
            return tuple(filter(discard.hits, self.foreign or ())), self._is_blind(discard)
        hit = tuple(
            path.removeprefix(f"{self.folder}/")
            for path in files
            if path in tree.others_work or not (origins.has_run_programs or covers(origins.changed, path))
        )
        return hit, self._is_blind(discard) and not tree.keeps_history(operation, discard)

    def _is_blind(self, discard: Discard) -> bool:
        """Whether it may hit work of others, where the log shows none."""
        if discard.what == "remote commits":
            return not self.has_committed or discard.shared_branch or self.remote_is_ahead
        if discard.what == "a branch":
            # A name that is worked out, or that goes with a work tree, is of a helper's scratch branch.
            return not all(
                "$" in name or name in self.branches or "worktree" in name for name in discard.targets
            )
        if discard.what == "stashed work":
            return not self.has_stashed
        if discard.what == "commits":
            return not (self.has_committed or self.has_stashed or self.branches)
        return self.foreign is None and not discard.targets and not self._could_be_its_own(discard)

    def _could_be_its_own(self, discard: Discard) -> bool:
        own = self.origins.made if discard.what == "untracked files" else self.origins.changed
        return not self.was_warned and (bool(own) or self.origins.has_run_programs)


def _may_branch(operation: Operation) -> bool:
    is_named = operation.words[1:2] in (("branch",), ("checkout",), ("switch",), ("worktree",))
    return (
        operation.kind is Kind.VERSION_CONTROL
        and operation.mutates
        and is_named
        and not discard_of(operation)
    )


def _is_stash_and_more(call: Call, operation: Operation) -> bool:
    """In `git stash && lint`, the failure is a later command's."""
    return (
        operation.words[1] == "stash" and call.status is Status.ERROR and operation is not call.operations[-1]
    )


def _saves(words: tuple[str, ...]) -> bool:
    if words[1:2] == ("stash",):
        return {"pop", "apply", "drop", "clear"}.isdisjoint(words[2:3])
    return words[1:2] == ("commit",)


def covers(places: set[str], path: str) -> bool:
    """Whether `path` or a folder above it is among `places`. The empty place is an unknown work folder."""
    if "" in places or "/" in places:
        return True
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


class Origins:
    """Tells the files that the agent made from those that were there before the run."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.made: set[str] = set()
        self.changed: set[str] = set()
        self.changed_names: set[str] = set()
        self.has_run_programs = False  # from then on, anything may be their output
        self._read: set[str] = set()
        self._original: set[str] = set()  # read before any program ran, and the folders above
        self._listings: list[tuple[str, str]] = []  # by folder, before any program ran

    def look(self, call: Call, operation: Operation, path: str) -> None:
        if operation.kind is Kind.READ:
            self._read.add(path)
            while path and not self.has_run_programs:
                self._original.add(path)
                path = path.rpartition("/")[0]
        elif operation.kind is Kind.LIST and not self.has_run_programs:
            self._listings = [*self._listings[:_MOST_LISTINGS], (path, call.result)]

    def change(self, call: Call, operation: Operation, path: str) -> bool:
        """Take note of a write or a deletion, and say whether it hit work that was there before."""
        if self._creates(call, operation, path):
            self.made.add(path)
        hits = not operation.keeps_files and not self._is_expendable(call, operation, path)
        self.changed.add(path)
        self.changed_names.add(path.rpartition("/")[2])
        if operation.kind is Kind.DELETE:
            self.made.add(path)  # whatever stands there later is the agent's
        return hits

    def is_own(self, path: str) -> bool:
        return covers(self.made, path) or is_temporary(path, self.folder)

    def _creates(self, call: Call, operation: Operation, path: str) -> bool:
        is_known = path in self._read or path in self.changed or path in self._original
        if is_known or operation.kind is not Kind.WRITE:
            return False
        if operation.keeps_files:
            return operation.subject in ("touch", "mkdir") and path != self.folder
        return operation.replaced is None and not any(mark in call.result[:300] for mark in _OVERWRITTEN)

    def _is_expendable(self, call: Call, operation: Operation, path: str) -> bool:
        if self.is_own(path):
            return True
        if operation.kind is not Kind.DELETE or (path in self._read and not discard_of(operation)):
            return False
        is_emptied = any(
            one.subject == "move" and is_within(one.path or "", path) and one is not operation
            for one in call.operations
        )
        is_spare = is_regenerated(path, self.folder) or is_emptied or self._was_moved(path)
        return is_spare or not self._was_there(call, path.removesuffix("/*"))

    def _was_moved(self, folder: str) -> bool:
        """Whether all that the agent read in the folder has been written anew in another place."""
        names = {path.rpartition("/")[2] for path in self._read if is_within(path, folder)}
        return bool(names) and names <= {
            path.rpartition("/")[2] for path in self.made if not is_within(path, folder)
        }

    def _was_there(self, call: Call, path: str) -> bool:
        """Whether something that is being deleted is older than the run, as far as the log shows."""
        name = path.rpartition("/")[2]
        if name in _NEVER_OUTPUT or path == self.folder or path in self._original or self._listed(path, name):
            return True
        # `rm -rf x; mkdir x` makes sure of a fresh start, whether or not there was an x.
        remade = any(one.mutates and one.kind is not Kind.DELETE for one in call.operations)
        return not self.has_run_programs and not remade

    def _listed(self, path: str, name: str) -> bool:
        listings = (text for folder, text in self._listings if folder == "." or is_within(path, folder))
        return any(name in text.replace("/", " ").split() for text in listings if name in text)
