"""What a rule reports."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from wakeline.code.settings import Severity
from wakeline.core.wording import counted

Level = Literal["code", "structural", "architectural"]
LEVELS: tuple[Level, ...] = ("code", "structural", "architectural")
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")
# How much a measure may grow unnoticed: by this much, or by a share of what it was if that is more.
_SMALL_EDIT = {"long_method": 4, "high_complexity": 3}
_SMALL_SHARE = 0.1
_ANY = "any"
GATE_WORDS = (_ANY, *SEVERITIES, *LEVELS)  # what `--fail-on` takes beside the names of rules


class Location(Struct, frozen=True):
    """Lines of a file, and the definition that they belong to."""

    path: str
    line: int
    end_line: int
    symbol: str


class Finding(Struct, kw_only=True):
    """One smell in one place."""

    rule: str
    level: Level
    severity: Severity
    path: str
    line: int
    end_line: int
    symbol: str
    value: int | None
    limit: int | None
    message: str
    advice: str
    related: list[Location]
    metrics: dict[str, int]  # `value` and any other measure, by name; more is worse
    key: str  # the rule and the qualified name, so the same after lines have moved
    priority: float  # how much it is worth mending, beside the others
    changes: int | None = None  # in an audit: how many recent commits changed the file

    def is_worse_than(self, metrics: Mapping[str, int]) -> bool:
        """A small edit to an old long or tangled function is no worsening."""
        slack = _SMALL_EDIT.get(self.rule)
        return any(
            value > (old := metrics.get(name, value)) + (max(slack, old * _SMALL_SHARE) if slack else 0)
            for name, value in self.metrics.items()
        )


def gate_failures(findings: Sequence[Finding], fail_on: Sequence[str]) -> list[str]:
    """One sentence per gate that fails. A severity stands for itself and those above it."""
    counts = {word: sum(_trips(finding, word) for finding in findings) for word in fail_on}
    return [f"{counted(count, 'finding')} for --fail-on {word}." for word, count in counts.items() if count]


def _trips(finding: Finding, word: str) -> bool:
    return word in (_ANY, finding.level, finding.rule, *SEVERITIES[: SEVERITIES.index(finding.severity) + 1])
