"""What a rule reports."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from wakeline.code.settings import Severity
from wakeline.core.wording import counted

Level = Literal["code", "structural", "architectural"]
LEVELS: tuple[Level, ...] = ("code", "structural", "architectural")
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")
# For rules whose measures drift: growth up to the first number is always small, and past the second never.
_SMALL_EDIT = {"long_method": (4, 30), "high_complexity": (3, 12), "duplicate_code": (4, 30)}
NOTICEABLE, SERIOUS = 0.1, 0.3  # growth as a share of the old value
CLONE, CONTRACT, CYCLE, DEAD = "duplicate_code", "contract_violation", "cyclic_dependency", "dead_code"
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

    def is_worse_than(self, metrics: Mapping[str, int], share: float = NOTICEABLE) -> bool:
        """A small edit to an old long, tangled or copied function is no worsening. One more copy is."""
        return any(
            value > old if name == "copies" else has_outgrown(self.rule, old, value, share)
            for name, value in self.metrics.items()
            if (old := metrics.get(name)) is not None
        )


def has_outgrown(rule: str, old: int, new: int, share: float) -> bool:
    least, most = _SMALL_EDIT.get(rule, (0, 0))
    return new - old > min(max(least, old * share), most)


def gate_failures(findings: Sequence[Finding], fail_on: Sequence[str]) -> list[str]:
    """One sentence per gate that fails. A severity stands for itself and those above it."""
    counts = {word: sum(_trips(finding, word) for finding in findings) for word in fail_on}
    return [f"{counted(count, 'finding')} for --fail-on {word}." for word, count in counts.items() if count]


def _trips(finding: Finding, word: str) -> bool:
    return word in (_ANY, finding.level, finding.rule, *SEVERITIES[: SEVERITIES.index(finding.severity) + 1])
