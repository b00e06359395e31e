"""`--fail-under` and `--fail-on`."""

from collections.abc import Collection, Iterable, Iterator

from wakeline.core.errors import WakelineError
from wakeline.process.detectors import RULES
from wakeline.process.scorecard import Scorecard

_BANDS_FROM = {"warning": ("warning", "error"), "error": ("error",)}


def check_gates(fail_under: float | None, fail_on: Iterable[str]) -> None:
    """Refuse a gate that could never work, before the scoring starts."""
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise WakelineError(f"--fail-under is {fail_under:g}, but PB lies between 0 and 1. Try 0.65.")
    RULES.check_gates(fail_on, _BANDS_FROM)


def gate_failures(runs: Iterable[Scorecard], fail_under: float | None, fail_on: Collection[str]) -> list[str]:
    """One sentence for each run that fails a gate. A run without a PB passes `fail_under`."""
    check_gates(fail_under, fail_on)
    failures = []
    for run in runs:
        reasons = list(_rules_that_fail(run, fail_on))
        if fail_under is not None and run.pb is not None and run.pb < fail_under:
            reasons.insert(0, f"PB {run.pb:g} is under {fail_under:g}")
        if reasons:
            failures.append(f"{run.path} ({run.id}): {', '.join(reasons)}.")
    return failures


def _rules_that_fail(run: Scorecard, fail_on: Collection[str]) -> Iterator[str]:
    """A rule's name fails from its warning band on. Findings count too: conduct rules and subagents."""
    bands = {(name, defect.band) for name, defect in run.defects.items()}
    bands.update((finding.rule, finding.band) for finding in run.findings)
    worst = {name: band for name, band in sorted(bands, reverse=True) if band in _BANDS_FROM}
    failing = {band for name in fail_on for band in _BANDS_FROM.get(name, ())}
    for name, band in sorted(worst.items()):
        if name in fail_on or band in failing:
            yield f"{name} is in the {band} band"
