"""`--fail-under` and `--fail-on`."""

from collections.abc import Collection, Iterable, Iterator

from wakeline.core.errors import WakelineError
from wakeline.core.skipped import Skipped, missing_inputs
from wakeline.process.detectors import RULES
from wakeline.process.scorecard import Scorecard

_BANDS_FROM = {"warning": ("warning", "error"), "error": ("error",)}


def check_gates(fail_under: float | None, fail_on: Iterable[str]) -> None:
    """Refuse a gate that could never work, before the scoring starts."""
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise WakelineError(f"--fail-under is {fail_under:g}, but PB lies between 0 and 1. Try 0.65.")
    RULES.check_gates(fail_on, _BANDS_FROM)


class Gate:
    """Judges runs one at a time. `failures` has one sentence for each run that fails."""

    def __init__(self, fail_under: float | None, fail_on: Collection[str]) -> None:
        check_gates(fail_under, fail_on)
        self._missing: list[str] = []
        self.failures: list[str] = []
        self._fail_under, self._fail_on = fail_under, fail_on
        self._never_judged = {name: "" for name in fail_on if name in RULES}

    def judge(self, run: Scorecard) -> Scorecard:
        """Gives the run back. One without a tool call has no process, and passes `fail_under`."""
        reasons = list(_rules_that_fail(run, self._fail_on))
        if self._fail_under is not None and run.pb is not None and run.pb < self._fail_under:
            reasons.insert(0, f"PB {run.pb:g} is under {self._fail_under:g}")
        if reasons:
            self.failures.append(f"{run.path} ({run.id}): {', '.join(reasons)}.")
        blind = {**run.unobservable_conduct, **{name: defect.why for name, defect in run.defects.items()}}
        self._never_judged = {name: why for name in self._never_judged if (why := blind.get(name))}
        return run

    def miss(self, skipped: Iterable[Skipped]) -> None:
        """A path that is not there, or a log that could not be read, may have held the run that fails."""
        if self._fail_on or self._fail_under is not None:
            self._missing += missing_inputs(skipped)

    def unjudged(self) -> list[str]:
        """One sentence for each named rule that could judge none of the runs."""
        blind = (f"{name} is unobservable in every run: {why}." for name, why in self._never_judged.items())
        return [*self._missing, *blind]


def _rules_that_fail(run: Scorecard, fail_on: Collection[str]) -> Iterator[str]:
    """A rule's name fails from its warning band on. A severity goes by findings that are not minor."""
    bands = {(name, defect.band) for name, defect in run.defects.items() if name in fail_on}
    bands.update((finding.rule, finding.band) for finding in run.findings)
    bands.update((one.rule, "warning") for one in run.findings if one.risk is None and one.rule in fail_on)
    worst = {name: band for name, band in sorted(bands, reverse=True) if band in _BANDS_FROM}
    failing = {band for name in fail_on for band in _BANDS_FROM.get(name, ())}
    for name, band in sorted(worst.items()):
        if name in fail_on or band in failing:
            yield f"{name} is in the {band} band"
