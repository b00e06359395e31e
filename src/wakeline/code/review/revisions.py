"""Finding the repository and the commits to compare. Each error names the command that mends it."""

import os
import re
import shlex
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from wakeline.code.sources.folder import read_folder
from wakeline.code.sources.git import Repository
from wakeline.code.sources.kinds import INSTALLED, is_relevant
from wakeline.code.sources.tree import SourceFile, Tree, blob_id
from wakeline.core.errors import WakelineError

STAGED = "the staged files"
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_BRANCH_NAME = re.compile(r"(?![0-9a-f]{7,}$)\w[\w./+-]*")
_ENVIRONMENT_MARKS = ("/pyvenv.cfg", "/conda-meta/history")


class Revision(Struct, frozen=True):
    """One end of a review."""

    ref: str  # as the user would name it
    commit: str | None  # of the base: the merge base. None for files that are in no commit


def repository_top(start: Path) -> Path:
    if not start.is_dir():
        raise WakelineError(f"{start} is not a folder. Name a folder in a git repository.")
    git = Repository(start)
    try:
        if _answer(git, "rev-parse", "--is-bare-repository") == "true":
            return start.resolve()
        return Path(os.fsdecode(git.run("rev-parse", "--show-toplevel").removesuffix(b"\n")))
    except WakelineError as error:
        if "dubious ownership" in str(error):
            mend = f"git config --global --add safe.directory {shlex.quote(str(start.resolve()))}"
            raise WakelineError(f"{error} If you trust it, run: {mend}") from error
        if "not a git repository" in str(error):
            raise WakelineError(
                f"{start.resolve()} is not in a git repository. Change to one, or start one with: git init"
            ) from error
        raise


def revisions(git: Repository, base: str | None, head: str | None, staged: bool) -> tuple[Revision, Revision]:
    """The merge base, and what is compared with it."""
    if staged and head is not None:
        raise WakelineError("--staged and --head both say what to review. Give one of them.")
    if head is None and _answer(git, "rev-parse", "--is-bare-repository") == "true":
        raise WakelineError("A bare repository has no working tree. Add --head BRANCH.")
    tip = git.commit("HEAD") if head is None else _commit(git, head)
    if staged and base is None:
        # A hook must let the first commit through, so there the base is nothing.
        return Revision("HEAD", tip), Revision(STAGED, None)
    if tip is None:
        raise WakelineError(_no_commits(git))
    base = default_branch(git) if base is None else base
    fork = Revision(base, _merge_base(git, base, tip))
    if head is not None:
        return fork, Revision(head, tip)
    return fork, Revision(STAGED if staged else "the working tree", None)


def _answer(git: Repository, *arguments: str) -> str:
    """Empty where git says no."""
    with suppress(WakelineError):
        return os.fsdecode(git.run(*arguments)).strip()
    return ""


def _is_shallow(git: Repository) -> bool:
    return _answer(git, "rev-parse", "--is-shallow-repository") == "true"


def _no_commits(git: Repository) -> str:
    return (
        f"There are no commits yet in {git.folder}, so there is nothing to compare with. "
        "Make one with: git add -A && git commit -m 'First commit'"
    )


def _commit(git: Repository, ref: str) -> str:
    if found := git.commit(ref):
        return found
    if not _answer(git, "rev-list", "--max-count=1", "--all"):
        raise WakelineError(_no_commits(git))
    raise WakelineError(f"Unknown ref '{ref}'. {_way_to(git, ref)}")


def _way_to(git: Repository, ref: str) -> str:
    remotes = _answer(git, "remote").split()
    if known := next((f"{remote}/{ref}" for remote in remotes if git.commit(f"{remote}/{ref}")), None):
        return f"Use '{known}', or make the branch with: git branch {shlex.join([ref, known])}"
    listing = "List the branches with: git branch --all"
    if not remotes or not _BRANCH_NAME.fullmatch(ref):
        return "This clone is shallow. Run: git fetch --unshallow" if _is_shallow(git) else listing
    remote = next((name for name in remotes if ref.startswith(f"{name}/")), None)
    source = ref.removeprefix(f"{remote}/") if remote else ref
    target = f"refs/remotes/{ref}" if remote else ref
    fetch = [*["--unshallow"] * _is_shallow(git), remote or remotes[0], f"{source}:{target}"]
    return f"{listing}. If it is a branch of the remote, run: git fetch {shlex.join(fetch)}"


def default_branch(git: Repository) -> str:
    named = _answer(git, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    usual = [*_USUAL_BRANCHES, _answer(git, "config", "init.defaultBranch")]
    branches = _answer(git, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes").split()
    candidates = [named, *(f"{remote}{name}" for name in usual for remote in ("origin/", ""))]
    if found := next((name for name in candidates if name in branches), None):
        return found
    # In a clone, the only branch may well be the one under review.
    if len(branches) == 1 and not _answer(git, "remote"):
        return branches[0]
    fetch = "git fetch --unshallow" if _is_shallow(git) else "git fetch"
    raise WakelineError(
        "Cannot tell the default branch. Add --base BRANCH, or in a clone run: "
        f"git remote set-branches origin '*' && {fetch} && git remote set-head origin --auto"
    )


def _merge_base(git: Repository, base: str, tip: str) -> str:
    if found := _answer(git, "merge-base", _commit(git, base), tip):
        return found
    if _is_shallow(git):
        raise WakelineError(
            f"This clone is shallow, and lacks the merge base with '{base}'. Run: git fetch --unshallow "
            "(in GitHub Actions, give actions/checkout `fetch-depth: 0`)."
        )
    raise WakelineError(
        f"'{base}' shares no history with the change. Choose another --base from: git branch --all"
    )


class _Entry(NamedTuple):
    path: str
    blob: str
    is_sparse: bool


def staged_tree(git: Repository) -> Tree:
    return _tree(git, [_stored(git, entry) for entry in _index(git)])


def working_tree(git: Repository) -> Tree:
    """Tracked files as they are on disk, and untracked ones that are not ignored."""
    index, installed = _index(git), (f"--exclude={name}/" for name in sorted(INSTALLED))
    others = git.begin("ls-files", "-z", "--others", "--exclude-standard", *installed)
    files = [_tracked(git, entry) for entry in index]
    files += [_on_disk(git.folder, path) for path in _untracked(others())]
    return _tree(git, list(filter(None, files)))


def _tree(git: Repository, files: list[SourceFile]) -> Tree:
    return Tree(files, git.folder.resolve().name)


def _index(git: Repository) -> list[_Entry]:
    entries: dict[str, _Entry] = {}  # a file in conflict has several
    for record in git.run("ls-files", "-z", "-t", "--stage").split(b"\0")[:-1]:
        details, _, name = record.partition(b"\t")
        tag, mode, blob, _ = details.decode().split()
        if mode.startswith("100") and is_relevant(path := os.fsdecode(name)):
            entries.setdefault(path, _Entry(path, blob, tag == "S"))
    return list(entries.values())


def _untracked(listing: bytes) -> Iterator[str]:
    paths = os.fsdecode(listing).split("\0")
    environments = tuple(
        f"{path.removesuffix(mark)}/" for path in paths for mark in _ENVIRONMENT_MARKS if path.endswith(mark)
    )
    return (path for path in paths if is_relevant(path) and not path.startswith(environments))


def _stored(git: Repository, entry: _Entry) -> SourceFile:
    return SourceFile(entry.path, partial(git.read_blob, entry.blob), entry.blob)


def _tracked(git: Repository, entry: _Entry) -> SourceFile | None:
    return _on_disk(git.folder, entry.path, entry.blob) or (_stored(git, entry) if entry.is_sparse else None)


def _on_disk(folder: Path, path: str, staged: str = "") -> SourceFile | None:
    location = os.path.join(folder, path)
    try:
        if not stat.S_ISREG(os.lstat(location).st_mode):
            return None
        content = _read(location)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return SourceFile(path, partial(_read, location))  # reading it again will report why
    key = blob_id(content)
    # A checkout that only turned the line endings to CRLF is the staged file.
    if key != staged and blob_id(unix := content.replace(b"\r\n", b"\n")) == staged:
        content, key = unix, staged
    # The bytes are kept, since an agent may still be writing.
    return SourceFile(path, lambda: content, key)


def _read(location: str) -> bytes:
    with open(location, "rb", buffering=0) as stream:
        return stream.read()


def edited_trees(folder: Path, earlier: Mapping[str, bytes | None]) -> tuple[Tree, Tree]:
    """The files under `folder` with `earlier` laid over them, and as they are. It needs no repository."""
    tree = read_folder(folder)
    paths = dict.fromkeys([*(file.path for file in tree.files), *filter(is_relevant, earlier)])
    now = [file for path in paths if (file := _on_disk(folder, path))]
    then = [file for file in now if file.path not in earlier]
    then += [
        _held(path, content) for path, content in earlier.items() if content is not None and is_relevant(path)
    ]
    return Tree(then, tree.name), Tree(now, tree.name)


def _held(path: str, content: bytes) -> SourceFile:
    return SourceFile(path, lambda: content, blob_id(content))
