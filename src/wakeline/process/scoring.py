"""From a trajectory to its scorecard: each rule sees each agent, and the risks decide what is shown."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wakeline.process.analysis.history import History
from wakeline.process.analysis.requests import requests_of
from wakeline.process.billing import Bills, output_estimate
from wakeline.process.calibration import FLAGGED, Calibration, context_of
from wakeline.process.control import control_terms
from wakeline.process.detectors import RULES
from wakeline.process.fragility import doubts_about
from wakeline.process.interventions import interventions
from wakeline.process.operation import Kind
from wakeline.process.projects import project_name
from wakeline.process.rule import ConductRule, Derived, Detector, Evidence, Rule, Sighting, Unobservable, View
from wakeline.process.scorecard import Band, Defect, Exemption, Finding, Scorecard, Subagent, Tokens
from wakeline.process.settings import RuleSettings, ScoreSettings
from wakeline.process.titles import first_request
from wakeline.process.totals import with_totals
from wakeline.process.trajectory import Agent, Call, Gap, Status, Trajectory, Turn

# A call that several findings blame is charged to the one that best says why. Other rules come last.
_CHARGED_FIRST = (
    "tool_call_chain",
    "context_thrashing",
    "duplicate_step",
    "ghost_context",
    "dead_step",
    "long_chain",
)
_WHAT_IS_MISSING = {
    Gap.RESULTS: "the log holds no tool results",
    Gap.READS: "the log does not hold what the model read",
    Gap.COMPACTION: "the log does not record compactions",
}


class Viewer:
    """Shows one agent to one rule after another, with the user's limits and exemptions applied."""

    def __init__(self, trajectory: Trajectory, agent: Agent, settings: ScoreSettings) -> None:
        self.trajectory, self.agent, self.settings = trajectory, agent, settings
        self.calls = agent.calls
        self._memo: dict[object, Any] = {}

    def view(self, rule: Rule) -> View:
        tuned = self.settings.of(rule.name)
        limits = {**rule.limits, **tuned.limits}
        return View(
            self.trajectory, self.agent, self.calls, limits, exempt_calls(self.calls, tuned), self._memo
        )

    def derived(self, derive: Callable[[Agent], Derived]) -> Derived:
        """The analysis that the rules share."""
        return View(self.trajectory, self.agent, self.calls, {}, frozenset(), self._memo).derived(derive)

    def why_blind(self, rule: Rule) -> str | None:
        """Why `rule` cannot judge this agent, if it cannot."""
        if not self.settings.of(rule.name).enabled:
            return "switched off in the settings"
        return next((_WHAT_IS_MISSING[gap] for gap in self.trajectory.gaps if gap in rule.needs), None)

    def evidence(self, detector: Detector) -> Evidence | Unobservable:
        if why := self.why_blind(detector):
            return Unobservable(why)
        view = self.view(detector)
        seen = detector.look(view)
        if isinstance(seen, Unobservable) or not view.exempt:
            return seen
        kept = _unexempted(seen.sightings, view)
        exemptions = [*seen.exemptions, Exemption(reason="exempt in the settings", calls=sorted(view.exempt))]
        if seen.sightings and not kept:
            return Evidence(score=0.0, exemptions=exemptions)
        return replace(seen, sightings=kept, exemptions=exemptions)

    def sightings(self, rule: ConductRule) -> list[Sighting]:
        return [] if self.why_blind(rule) else _unexempted(rule.look(view := self.view(rule)), view)


class Case(Struct):
    """A finding, with the sighting that says which calls it is charged for."""

    finding: Finding
    sighting: Sighting


class Assessment:
    """One run, judged. `card` has no prices yet: `bills` and `cases` hold what they are made of."""

    def __init__(self, trajectory: Trajectory, settings: ScoreSettings, calibration: Calibration) -> None:
        self.trajectory = trajectory
        self.viewers = [
            Viewer(trajectory, _with_report(trajectory, agent), settings) for agent in trajectory.agents
        ]
        self.bills = Bills(trajectory)
        self._calibration, self._context = calibration, settings.context or context_of(trajectory)
        self._defects: dict[str, Defect] = {}
        self.cases = _charged_once([case for viewer in self.viewers for case in self._cases_of(viewer)])
        for name, defect in self._defects.items():
            defect.wasted_tokens = sum(
                one.finding.wasted_tokens for one in self.cases if one.finding.rule == name
            )
        self.card = with_totals(self._card())

    def _cases_of(self, viewer: Viewer) -> Iterator[Case]:
        agent = viewer.agent.id
        for rule in RULES.values():
            if not (rule.subagents or viewer is self.viewers[0]):
                continue
            if isinstance(rule, ConductRule):
                yield from (
                    _case(one, rule.name, agent, None, rule.severity) for one in viewer.sightings(rule)
                )
            else:
                defect, shown = self._detect(rule, viewer)
                self._defects.setdefault(rule.name, defect)
                yield from (_case(one, rule.name, agent, defect.risk, defect.band) for one in shown)

    def _detect(self, rule: Detector, viewer: Viewer) -> tuple[Defect, list[Sighting]]:
        evidence = viewer.evidence(rule)
        if isinstance(evidence, Unobservable):
            return Defect(
                evidence=None, risk=None, band="unobservable", dimension=rule.dimension, why=evidence.why
            ), []
        risk, model = self._calibration.risk(rule, evidence, self._context), self._calibration.model(rule)
        defect = Defect(
            evidence=round(evidence.score, 4),
            risk=risk,
            band=_band(risk, viewer.settings.of(rule.name)),
            dimension=rule.dimension,
            basis=model.basis,
            positives=model.positives if model.basis == "fitted" else None,
            labelled_by=model.labelled_by if model.basis == "fitted" else None,
            exemptions=evidence.exemptions,
        )
        return defect, evidence.sightings if risk >= FLAGGED or defect.band != "none" else []

    def _card(self) -> Scorecard:
        run, calls = self.trajectory, self.viewers[0].calls
        risks = {name: defect.risk for name, defect in self._defects.items()}
        findings = [case.finding for case in self.cases]
        control = control_terms(run, risks, self.viewers[0].derived(requests_of))
        delegates = any(one.kind is Kind.DELEGATE for call in calls for one in call.operations)
        return Scorecard(
            id=run.id,
            path=run.path,
            format=run.format,
            agent=run.agent,
            model=run.model,
            task=run.task,
            title=run.title or first_request(run.main) or "",
            project=project_name(run.cwd),
            started=iso_time(run.started),
            ended=iso_time(_last_time(run)),
            outcome=run.outcome,
            tool_calls=len(calls),
            output_tokens=run.main.output_tokens,
            usage=self._usage(range(len(self.bills.all))),
            estimated_output=output_estimate(run),
            subagents=len(run.agents) - 1,
            by_subagent=list(map(self._subagent, self.viewers[1:])),
            delegated=len(run.agents) > 1 or delegates,
            subagent_of=run.subagent_of,
            wasted_tokens=sum(finding.wasted_tokens for finding in findings),
            defects=self._defects,
            findings=findings,
            dimensions={},
            control={name: term and round(term, 4) for name, term in control.items()},
            cp=None,
            pb=None,
            fragile=False,
            unobservable_conduct={
                name: why
                for name, rule in RULES.items()
                if name not in risks and (why := self.viewers[0].why_blind(rule))
            },
            doubts=doubts_about(run, findings),
            notes=run.notes,
            guard=[
                said for one in self.viewers for said in interventions(one.agent, one.derived(History).steps)
            ],
        )

    def _subagent(self, viewer: Viewer) -> Subagent:
        agent = viewer.agent
        usage = self._usage(self.bills.by_agent[agent.id])
        return Subagent(
            id=agent.id, title=first_request(agent) or "", tool_calls=len(viewer.calls), usage=usage
        )

    def _usage(self, positions: range) -> Tokens | None:
        tokens = Tokens.of(self.bills.all[at].usage for at in positions)
        return tokens if tokens.total else None


def score_run(trajectory: Trajectory, settings: ScoreSettings, calibration: Calibration) -> Scorecard:
    """The run's scorecard, without prices."""
    return Assessment(trajectory, settings, calibration).card


def iso_time(seconds: float | None) -> str | None:
    try:
        return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (OverflowError, ValueError, OSError):
        return None


def _with_report(trajectory: Trajectory, agent: Agent) -> Agent:
    """Some logs hold a subagent's closing words only as the result of the call that started it."""
    if agent is trajectory.main or (
        agent.events and isinstance(agent.events[-1], Turn) and agent.events[-1].text
    ):
        return agent
    starts = (call for parent in trajectory.agents for call in parent.calls if call.delegate == agent.id)
    report = next((call.result for call in starts if call.status is Status.OK), "")
    return replace(agent, events=[*agent.events, Turn(text=report)]) if report else agent


def _last_time(run: Trajectory) -> float | None:
    events = (event for agent in run.agents for event in agent.events)
    times = ((event.ended if type(event) is Call else None) or event.time for event in events)
    return max(filter(None, times), default=None)


def _band(risk: float, tuned: RuleSettings) -> Band:
    if risk >= tuned.error:
        return "error"
    return "warning" if risk >= tuned.warning else "none"


def _case(sighting: Sighting, rule: str, agent: str, risk: float | None, band: Band) -> Case:
    finding = Finding(
        rule=rule,
        agent=sighting.agent or agent,
        calls=sighting.calls,
        message=sighting.message,
        advice=sighting.advice,
        risk=risk,
        band=band,
        minor=sighting.minor,
    )
    return Case(finding, sighting)


def _charged_once(cases: list[Case]) -> list[Case]:
    """Each call goes to one finding. One that others have mostly said already becomes minor."""
    order = {rule: place for place, rule in enumerate(_CHARGED_FIRST)}
    taken: set[tuple[str, int]] = set()
    for case in sorted(
        cases, key=lambda case: (case.finding.minor, order.get(case.finding.rule, len(order)))
    ):
        finding, claimed = case.finding, case.sighting.waste
        own = {number: tokens for number, tokens in claimed.items() if (finding.agent, number) not in taken}
        taken.update((finding.agent, number) for number in own if number)
        case.sighting.waste, finding.wasted_tokens = own, sum(own.values())
        finding.minor |= finding.rule != "long_chain" and 2 * finding.wasted_tokens < sum(claimed.values())
        finding.band = "none" if finding.minor else finding.band
    return sorted(
        cases, key=lambda case: (case.finding.minor, -case.finding.wasted_tokens, -(case.finding.risk or 1))
    )


def _unexempted(sightings: list[Sighting], view: View) -> list[Sighting]:
    return [
        sighting
        for sighting in sightings
        if sighting.agent not in (None, view.agent.id)
        or not (sighting.calls and view.exempt.issuperset(sighting.calls))
    ]


def exempt_calls(calls: list[Call], tuned: RuleSettings) -> frozenset[int]:
    if not tuned.exempt_tools and not tuned.exempt_paths:
        return frozenset()
    tools = [tool.lower() for tool in tuned.exempt_tools]
    # A pattern matches from any folder on, and covers everything below what it names.
    stems = [path.removeprefix("./").removeprefix("**/").strip("/") for path in tuned.exempt_paths]
    paths = [f"*/{stem}{below}" for stem in stems for below in ("", "/*")]
    return frozenset(call.number for call in calls if _matches(call, tools, paths))


def _matches(call: Call, tools: list[str], paths: list[str]) -> bool:
    touched = [f"/{operation.path}" for operation in call.operations if operation.path]
    return any(fnmatchcase(call.tool.lower(), tool) for tool in tools) or any(
        fnmatchcase(path, pattern) for path in touched for pattern in paths
    )
