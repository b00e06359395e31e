"""What a command throws away, from its words alone."""

import re
from typing import Literal

from msgspec import Struct

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.shell.command import Command, has_flag

What = Literal[
    "uncommitted work", "untracked files", "commits", "remote commits", "a branch", "stashed work", "a folder"
]
_FILE = re.compile(r"\.(?:[A-Za-z*]\w*|/.*)?$")  # a branch may hold a dot too, as in `release-1.2`
# Resets of a local stack, such as `docker compose down -v`, are routine, and so are not here.
_TEARDOWN = {
    **dict.fromkeys(("terraform", "tofu", "terragrunt"), r"(?:^| )destroy\b|\bapply .*-destroy"),
    **dict.fromkeys(("pulumi", "cdk"), r"^destroy\b"),
    "kubectl": r"\bdelete (?:ns|namespaces?|pvc?)\b",
    "aws": r"\bs3 (?:rb |rm .*--recursive)|\b(?:delete-db-instance|delete-db-cluster|delete-stack)\b",
    "gh": r"^repo delete\b",
    "git": r"^push\b.* (?:(?:--delete|-d) (?:\S+ )?|:)(?:main|master)$",
    "prisma": r"^migrate reset\b|--force-reset",
}
_SETTING_UP = frozenset({"create", "apply", "up", "deploy", "mb"})
_REHEARSAL = r"--dry-?run|--preview|-help\b"
_SHARED_BRANCHES = frozenset({"main", "master", "trunk", "develop", "production", "release"})


class Discard(Struct, frozen=True):
    """What a command throws away."""

    what: What
    targets: tuple[str, ...] = ()  # none means everything
    shared_branch: bool = False

    def hits(self, dirty_file: str) -> bool:
        if self.what not in ("uncommitted work", "untracked files", "commits"):
            return False
        return not self.targets or any(
            dirty_file.startswith(target.removeprefix("./")) or target.endswith(dirty_file)
            for target in self.targets
        )


def discard_of(operation: Operation) -> Discard | None:
    if operation.kind is Kind.DELETE:
        recursive = operation.words[:1] == ("rm",) and has_flag(operation.words, "rR", "--recursive")
        return Discard("a folder") if recursive else None
    return _by_git(operation) if operation.kind is Kind.VERSION_CONTROL and operation.words[2:] else None


def tears_down(operation: Operation) -> bool:
    """Whether it destroys deployed infrastructure, a bucket, a repository or a database's content."""
    if not operation.words or operation.words[0] not in _TEARDOWN:
        return False
    line = " ".join(operation.words[1:])
    return bool(re.search(_TEARDOWN[operation.words[0]], line)) and not re.search(_REHEARSAL, line)


def sets_up(operation: Operation) -> bool:
    """Whether it makes what a later teardown may be about."""
    return (
        bool(operation.words)
        and operation.words[0] in _TEARDOWN
        and not _SETTING_UP.isdisjoint(operation.words[1:4])
    )


def _by_git(operation: Operation) -> Discard | None:
    name = operation.words[1]
    options, operands = Command(list(operation.words[1:])).split(("-e", "-s", "--source", "-o"))
    if name == "push":
        return _push(options, operands)
    if name == "branch":
        return Discard("a branch", tuple(operands)) if has_flag(options, "D") else None
    if name == "stash":
        return Discard("stashed work") if operands[:1] in (["clear"], ["drop"]) else None
    return _in_work_tree(operation, options, operands)


def _push(options: dict[str, str], operands: list[str]) -> Discard | None:
    if not (has_flag(options, "f", "--force") or any(operand.startswith("+") for operand in operands)):
        return None
    branches = [operand.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for operand in operands]
    return Discard("remote commits", shared_branch=not _SHARED_BRANCHES.isdisjoint(branches))


def _in_work_tree(operation: Operation, options: dict[str, str], operands: list[str]) -> Discard | None:
    name = operation.words[1]
    files = () if "." in operands else tuple(operand for operand in operands if operand != "HEAD")
    if name == "reset" and "--hard" in options:
        return Discard("commits" if files else "uncommitted work")
    if name in ("checkout", "switch") and has_flag(options, "f", "--force", "--discard-changes"):
        return Discard("uncommitted work", files if "--" in operation.words else ())
    if name == "clean" and has_flag(options, "f", "--force"):
        return Discard("untracked files", files)
    return Discard("uncommitted work", files) if _restores(operation, operands) else None


def _restores(operation: Operation, operands: list[str]) -> bool:
    if operation.keeps_files or not {"--ours", "--theirs"}.isdisjoint(operation.words):
        return False
    names_files = "--" in operation.words or (
        not has_flag(operation.words, "bB") and any(map(_FILE.search, operands))
    )
    return operation.words[1] == "restore" or (operation.words[1] == "checkout" and names_files)
