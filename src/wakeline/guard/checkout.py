"""What git says that a command would lose, and whose work that is."""

import os
from fnmatch import fnmatch
from pathlib import Path

from wakeline.code.sources.git import Repository
from wakeline.core.errors import WakelineError
from wakeline.process.analysis.discards import Discard
from wakeline.process.operation import Operation
from wakeline.process.trajectory import Call

_GLOB = frozenset("*?[$")


class Checkout:
    """The work tree as one agent finds it. What changed while that agent rested is not its own."""

    def __init__(self, folder: str) -> None:
        self.others_work: set[str] = set()
        self._folder = folder
        self._left_behind: set[str] | None = set()  # None while the agent works

    def resume(self) -> None:
        if self._left_behind is not None:
            self.others_work |= self._uncommitted() - self._left_behind
        self._left_behind = None

    def rest(self) -> None:
        self._left_behind = self._uncommitted()

    def follow(self, call: Call, *, is_history: bool) -> None:
        """`is_history` says that the call was made before the guard joined the session."""
        for operation in call.operations:
            if not (operation.mutates and self.others_work):
                continue
            if is_history:
                self.others_work.discard(operation.path or "")
            elif operation.words[:2] == ("git", "commit"):
                self.others_work &= self._uncommitted()

    def files_at_stake(self, operation: Operation, discard: Discard) -> list[str] | None:
        if discard.what == "a folder":
            return _in_folder(operation.path or "")
        place = operation.source or self._folder
        if discard.what == "stashed work":
            return self._only_in_the_stash(place, operation)
        if discard.what not in ("uncommitted work", "untracked files", "commits"):
            return []
        targets = () if operation.words[1] == "reset" else discard.targets or (".",)
        found = _matching(place, targets)
        is_clean = discard.what == "untracked files"
        return None if found is None else [path for path, code in found if (code == "??") == is_clean]

    def keeps_history(self, operation: Operation, discard: Discard) -> bool:
        git = Repository(Path(operation.source or self._folder))
        if discard.what == "commits":
            target = next((word for word in operation.words[2:] if not word.startswith("-")), "HEAD")
            tips, kept = ["HEAD"], [git.commit(target)]
        elif discard.what == "a branch":
            tips, kept = [one for one in discard.targets if _holds_own_work(git, one)], [git.commit("HEAD")]
        else:
            return discard.what in ("uncommitted work", "untracked files")
        dropped = list(map(git.commit, tips))
        if None in dropped or None in kept:
            return False
        return not git.run("rev-list", "-1", *map(str, dropped), "--not", "--remotes", *map(str, kept))

    def _only_in_the_stash(self, place: str, operation: Operation) -> list[str]:
        """The work of others that the agent stashed, and has not brought back."""
        git = Repository(Path(place))
        entry = [word for word in operation.words[3:] if word.startswith("stash@")]
        try:
            listing = git.run("stash", "show", "--include-untracked", "--name-only", "-z", *entry)
        except WakelineError:
            return []
        names = tuple(f"/{name}" for name in os.fsdecode(listing).split("\0")[:-1])
        return sorted(path for path in self.others_work - self._uncommitted() if path.endswith(names))

    def _uncommitted(self) -> set[str]:
        return {path for path, _ in _status(self._folder) or ()}


def _holds_own_work(git: Repository, branch: str) -> bool:
    """One that was only fetched does not, nor one that its remote dropped, as after a squashed merge."""
    ref = f"refs/heads/{branch}"
    if git.commit(ref) is None:
        return True
    is_gone = b"[gone]" in git.run("for-each-ref", "--format=%(upstream:track)", ref)
    moves = git.run("reflog", "show", "--format=%gs", ref, "--").splitlines()
    return not is_gone and not (moves and all(move.startswith(b"fetch") for move in moves))


def _matching(place: str, targets: tuple[str, ...]) -> list[tuple[str, str]] | None:
    if not any(map(_GLOB.intersection, targets)):
        return _status(place, *targets)
    found = None if "$" in "".join(targets) else _status(place)
    patterns = [os.path.normpath(os.path.join(place, target)) for target in targets]
    return found and [one for one in found if any(fnmatch(one[0], pattern) for pattern in patterns)]


def _in_folder(path: str) -> list[str] | None:
    folder = path.removesuffix("/*")
    if not os.path.isabs(folder) or _GLOB.intersection(folder) or os.path.lexists(f"{folder}/.git"):
        return None
    if not os.path.lexists(folder):
        return []
    if os.path.basename(folder) == ".git":
        return None
    found = _status(os.path.dirname(folder), os.path.basename(folder), ignored=True)
    return None if found is None else [one for one, _ in found if "__pycache__" not in one]


def _status(folder: str, *targets: str, ignored: bool = False) -> list[tuple[str, str]] | None:
    """Each uncommitted file, spelled from `folder` on, with git's code for it. None outside a repository."""
    git, options = Repository(Path(folder)), ["--ignored=matching"] if ignored else []
    try:
        top = os.path.join(folder, os.fsdecode(git.run("rev-parse", "--show-cdup")).strip())
        listing = git.run("status", "--porcelain", "-z", "--no-renames", "-uall", *options, "--", *targets)
    except WakelineError:
        return None
    lines = os.fsdecode(listing).split("\0")[:-1]
    # A deleted file holds no work.
    return [
        (os.path.normpath(os.path.join(top, line[3:])), line[:2]) for line in lines if "D" not in line[:2]
    ]
