"""`--fail-on`: which findings stop a build."""

from collections.abc import Sequence

from wakeline.code.finding import LEVELS, SEVERITIES, Finding
from wakeline.code.rules import rules
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.wording import counted

_ANY = "any"


def check_gates(fail_on: Sequence[str]) -> None:
    known = [_ANY, *SEVERITIES, *LEVELS, *rules()]
    for word in fail_on:
        if word not in known:
            raise WakelineError(
                f"Cannot fail on '{word}': it is no severity, level or rule. {suggest(word, known)}"
            )


def gate_failures(findings: Sequence[Finding], fail_on: Sequence[str]) -> list[str]:
    """One sentence per gate that fails. A severity stands for itself and those above it."""
    counts = {word: sum(_trips(finding, word) for finding in findings) for word in fail_on}
    return [f"{counted(count, 'finding')} for --fail-on {word}." for word, count in counts.items() if count]


def _trips(finding: Finding, word: str) -> bool:
    return word in (_ANY, finding.level, finding.rule, *SEVERITIES[: SEVERITIES.index(finding.severity) + 1])
