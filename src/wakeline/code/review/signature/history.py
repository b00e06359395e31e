"""Limits from the repository's own past: what nine in ten of its changes stayed within."""

from collections.abc import Iterator
from itertools import islice, pairwise
from math import ceil

from msgspec.structs import astuple

from wakeline.code.loading import FactStore, load_project
from wakeline.code.review.matching.change import Change
from wakeline.code.review.settings import Limits
from wakeline.code.review.signature.measures import signature_of
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.git import Repository
from wakeline.code.sources.tree import Tree

FEWEST_CHANGES = 5
_MOST_CHANGES = 50
_MOST_COMMITS = 300
_SHARE = 0.9


def limits_from_history(
    git: Repository, commit: str | None, settings: AuditSettings, store: FactStore
) -> tuple[Limits | None, int]:
    """The limits, or None if the changes up to `commit` are too few, and the number of those changes."""
    past = list(islice(_past_values(git, commit, settings, store), _MOST_CHANGES)) if commit else []
    if len(past) < FEWEST_CHANGES:
        return None, len(past)
    rank = ceil(_SHARE * len(past)) - 1
    usual = (sorted(values)[rank] for values in zip(*past, strict=True))
    # A past that hardly added a function says nothing about how long one may be.
    return Limits(*(value or default for value, default in zip(usual, astuple(Limits()), strict=True))), len(
        past
    )


def _past_values(
    git: Repository, commit: str, settings: AuditSettings, store: FactStore
) -> Iterator[list[int]]:
    """Along first parents, so that a merged branch is one change. The latest comes first."""
    commits = git.run("rev-list", "--first-parent", f"--max-count={_MOST_COMMITS}", commit, "--", ".")
    projects = (
        load_project(tree, settings, store) for tree in _distinct_trees(git, commits.decode().split())
    )
    for new, old in pairwise(projects):
        if (change := Change(old, new)).touched:
            yield [measure.value for measure in signature_of(change, Limits()).measures.values()]


def _distinct_trees(git: Repository, commits: list[str]) -> Iterator[Tree]:
    last = None
    for tree in map(git.tree, commits):
        if (content := [(file.path, file.key) for file in tree.files]) != last:
            yield tree
        last = content
