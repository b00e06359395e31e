"""Accepted findings, so that a gate stops only what is new or worse."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from wakeline.code.finding import Finding
from wakeline.code.sources.tree import Tree
from wakeline.core import stored
from wakeline.core.errors import WakelineError
from wakeline.core.masking import printable

SCHEMA = "wakeline.baseline/1"


class Entry(Struct, frozen=True):
    """An accepted finding."""

    path: str  # only to tell whether an audit of a part of the project could have seen it
    metrics: dict[str, int] = {}


class Baseline(Struct, tag=SCHEMA, tag_field="schema"):
    """The stored file: entries by the keys of their findings."""

    findings: dict[str, Entry]


class BaselineOutcome(Struct, frozen=True):
    """What a baseline did to an audit."""

    path: str
    accepted: int
    worsened: list[str]  # keys
    stale: list[str]  # keys of entries that no longer match a finding
    known: list[Finding]  # the findings that it accepts


class BaselineFile:
    """Entries for paths or rules that an audit did not cover are neither stale nor dropped."""

    def __init__(self, path: Path, tree: Tree, rules: Collection[str]) -> None:
        self._path = path
        self._tree = tree
        self._rules = rules

    def _entries(self) -> dict[str, Entry]:
        return stored.load(self._path, Baseline, SCHEMA).findings

    def _is_covered(self, key: str, entry: Entry) -> bool:
        return key.partition(":")[0] in self._rules and self._tree.is_in_focus(entry.path)

    def write(self, findings: list[Finding]) -> None:
        old = self._entries() if self._path.is_file() and self._path.stat().st_size else {}
        entries = {key: entry for key, entry in old.items() if not self._is_covered(key, entry)}
        entries |= {finding.key: Entry(printable(finding.path), finding.metrics) for finding in findings}
        stored.save(self._path, Baseline(dict(sorted(entries.items()))))

    def apply(self, findings: list[Finding]) -> tuple[list[Finding], BaselineOutcome]:
        """The findings that are new or worse than their entries."""
        if not self._path.exists():
            raise WakelineError(f"There is no baseline at {self._path}. Make it with --write-baseline.")
        entries, left, known, worsened = self._entries(), [], [], []
        for finding in findings:
            entry = entries.pop(finding.key, None)
            if entry is None:
                left.append(finding)
            elif finding.is_worse_than(entry.metrics):
                before = ", ".join(f"{name} {value}" for name, value in entry.metrics.items())
                finding.message += f" Worse than in the baseline ({before.removeprefix('value ')})."
                worsened.append(finding.key)
                left.append(finding)
            else:
                known.append(finding)
        stale = sorted(key for key, entry in entries.items() if self._is_covered(key, entry))
        return left, BaselineOutcome(str(self._path), len(known), worsened, stale, known)
