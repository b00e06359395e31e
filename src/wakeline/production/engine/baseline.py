"""A learned baseline, to save and to start from. It holds counts and names, and no payloads."""

from copy import deepcopy

from msgspec import Struct, field

from wakeline.core.errors import WakelineError
from wakeline.production.engine.aggregates import Tally
from wakeline.production.engine.evaluator import Evaluator
from wakeline.production.engine.ratings import Ratings
from wakeline.production.monitors.registry import CHECKS, AnyMonitor
from wakeline.production.results.monitor import Alarm, Summary
from wakeline.production.sequential.reference import Reference
from wakeline.production.settings import SMALLEST_BASELINE

SCHEMA = "wakeline.baseline/2"
FIRST_SCHEMA = "wakeline.baseline/1"  # it lacks only some fields, and rules that then learn from the stream


class SavedSignal(Struct, omit_defaults=True, kw_only=True):
    """What one signal was in the baseline."""

    check: str
    subject: str
    cohort: str | None = None
    reference: Reference


class Baseline(Struct, kw_only=True):
    """The content of a baseline file."""

    schema: str = SCHEMA
    summary: Summary
    signals: list[SavedSignal]
    monitors: list[AnyMonitor]
    faults: list[Alarm] = field(default_factory=list)  # those that were there from its first trace
    accepted: list[str] = field(default_factory=list)
    by: str | None = None
    groups: dict[str, Tally] = field(default_factory=dict)
    ratings: Ratings = field(default_factory=Ratings)
    dependence: float = 1.0
    callers: dict[str, int] = field(default_factory=dict)  # how many sessions, users and inputs it had
    services: dict[str, "Baseline"] = field(default_factory=dict)  # each one's own, if there were several

    def of_service(self, name: str) -> "Baseline | None":
        """A baseline of one stream serves any. One of several streams serves only those."""
        return self.services.get(name) if self.services else self


def export(evaluator: Evaluator) -> Baseline:
    """Ends the evaluator's learning, if that is still going on."""
    state = evaluator.state
    if state.panel.learning:
        traces = state.panel.now - state.baseline_start + 1
        if traces < SMALLEST_BASELINE:
            raise WakelineError(
                f"A baseline needs at least {SMALLEST_BASELINE} traces, and this has {traces}."
            )
        evaluator.freeze()
    by, whole = evaluator.settings.by, state.panel.baseline_end == state.panel.now
    return Baseline(
        summary=state.baseline_summary,
        signals=[
            SavedSignal(
                check=signal.check, subject=signal.subject, cohort=signal.cohort, reference=signal.reference
            )
            for signal in state.panel.signals.values()
            if signal.reference.size
        ],
        monitors=[monitor.learned() for monitor in state.monitors],
        faults=[*state.baseline_faults, *(alarm for alarm in state.log.active if alarm.from_baseline)],
        accepted=state.panel.accepted,
        ratings=state.ratings,
        dependence=state.panel.dependence,
        callers=dict(state.visits.values),
        by=by if whole else None,
        groups=state.ledger.groups if whole else {},
    )


def adopt(baseline: Baseline, evaluator: Evaluator) -> None:
    """Start a new evaluator from `baseline`. Limits follow from the evaluator's own budget."""
    baseline, state, settings = deepcopy(baseline), evaluator.state, evaluator.settings
    learned = {monitor.name: monitor for monitor in baseline.monitors}
    state.monitors = [learned.get(monitor.name, monitor) for monitor in state.monitors]
    state.panel.accepted, state.ratings = baseline.accepted, baseline.ratings
    state.panel.dependence, state.visits.values = baseline.dependence, baseline.callers
    state.baseline_summary, state.baseline_faults = baseline.summary, baseline.faults
    state.baseline_source, state.baseline_start = settings.baseline or "saved baseline", 0
    if baseline.by == settings.by:
        state.ledger.groups = baseline.groups
    evaluator.wire()
    for saved in baseline.signals:
        check = CHECKS.get(saved.check)
        if (
            check
            and check.rule in evaluator.monitors
            and (signal := evaluator.panel.signal(check, saved.subject, saved.cohort))
        ):
            signal.reference = saved.reference
    evaluator.panel.freeze()
