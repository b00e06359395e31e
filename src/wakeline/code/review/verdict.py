"""The verdict, and `--fail-on`."""

from collections.abc import Sequence

from wakeline.code.finding import CONTRACT, GATE_WORDS, gate_failures
from wakeline.code.review.result import ChangedFinding, Signature, Verdict
from wakeline.code.rules import RULES
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted

_BREACHES_THAT_FAIL = 3
_TRIPPED_BY = {"warn": ("warn", "fail"), "fail": ("fail",)}


def verdict_of(
    signature: Signature, findings: Sequence[ChangedFinding], unreadable: Sequence[Skipped]
) -> tuple[Verdict, list[str]]:
    """The verdict and its reasons."""
    breaches = len(signature.breaches)
    introduced = [finding.rule for finding in findings if finding.change == "introduced"]
    worsened = sum(finding.change == "worsened" and finding.severity != "info" for finding in findings)
    broken = introduced.count(CONTRACT)
    hidden = sum(finding.failed_before is not None for finding in findings)
    reasons = [
        (hidden, f"{counted(hidden, 'failing test or check', 'failing tests or checks')} weakened"),
        (broken, counted(broken, "new contract violation")),
        (breaches, f"{breaches} of {len(signature.measures)} limits breached"),
        (len(introduced), f"{counted(len(introduced), 'finding')} introduced"),
        (worsened, f"{counted(worsened, 'finding')} worsened"),
        (len(unreadable), f"{counted(len(unreadable), 'changed file')} could not be read"),
    ]
    given = [reason for count, reason in reasons if count]
    return (
        "fail" if hidden or broken or breaches >= _BREACHES_THAT_FAIL else "warn" if given else "pass",
        given,
    )


def check_gates(fail_on: Sequence[str]) -> None:
    RULES.check_gates(fail_on, [*_TRIPPED_BY, *Signature.__struct_fields__, *GATE_WORDS])


def failed_gates(
    verdict: Verdict, signature: Signature, findings: Sequence[ChangedFinding], fail_on: Sequence[str]
) -> list[str]:
    failures = [f"The verdict is {verdict}." for word in fail_on if verdict in _TRIPPED_BY.get(word, ())][:1]
    failures += [
        f"{name} is {measure.value} (limit {measure.limit})."
        for name, measure in signature.measures.items()
        if measure.breached and name in fail_on
    ]
    return failures + gate_failures([finding for finding in findings if finding.change != "fixed"], fail_on)


def unjudged_gates(unreadable: Sequence[Skipped], fail_on: Sequence[str]) -> list[str]:
    """A file that was not read could have failed any gate."""
    return (
        [f"{entry.path} changed and was not compared: {entry.reason}." for entry in unreadable]
        if fail_on
        else []
    )
