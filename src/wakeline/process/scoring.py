"""From a trajectory to its scorecard."""

from collections.abc import Iterable
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wakeline.core.masking import excerpt
from wakeline.process.calibration import FLAGGED, Calibration, context_of
from wakeline.process.control import control_terms
from wakeline.process.detectors import RULES
from wakeline.process.operation import Kind
from wakeline.process.rule import ConductRule, Detector, Evidence, Rule, Sighting, Unobservable, View
from wakeline.process.scorecard import Band, Defect, Exemption, Finding, Scorecard
from wakeline.process.settings import RuleSettings, ScoreSettings
from wakeline.process.totals import with_totals
from wakeline.process.trajectory import Agent, Call, Message, Trajectory


class Viewer:
    """Shows one agent to one rule after another."""

    def __init__(self, trajectory: Trajectory, agent: Agent, settings: ScoreSettings) -> None:
        self.trajectory, self.agent, self.settings = trajectory, agent, settings
        self.calls = agent.calls
        self._memo: dict[object, Any] = {}

    def view(self, rule: Rule) -> View:
        tuned = self.settings.of(rule.name)
        limits = {**rule.limits, **tuned.limits}
        return View(self.trajectory, self.agent, self.calls, limits, _exempt(self.calls, tuned), self._memo)

    def evidence(self, detector: Detector) -> Evidence | Unobservable:
        if not self.settings.of(detector.name).enabled:
            return Unobservable("switched off in the settings")
        view = self.view(detector)
        seen = detector.look(view)
        if isinstance(seen, Unobservable) or not view.exempt:
            return seen
        kept = unexempted(seen.sightings, view)
        exemptions = [*seen.exemptions, Exemption(reason="exempt in the settings", calls=sorted(view.exempt))]
        if seen.sightings and not kept:
            return Evidence(score=0.0, exemptions=exemptions)
        return replace(seen, sightings=kept, exemptions=exemptions)


def score_run(trajectory: Trajectory, settings: ScoreSettings, calibration: Calibration) -> Scorecard:
    verdict = judge(trajectory, settings, calibration, settings.context or context_of(trajectory))
    risks = {name: defect.risk for name, defect in verdict.defects.items()}
    control = {name: _rounded(term) for name, term in control_terms(trajectory, risks).items()}
    calls = trajectory.main.calls
    card = Scorecard(
        id=trajectory.id,
        path=trajectory.path,
        format=trajectory.format,
        agent=trajectory.agent,
        model=trajectory.model,
        task=trajectory.task,
        title=title_of(trajectory),
        started=_iso(trajectory.started),
        outcome=trajectory.outcome,
        tool_calls=len(calls),
        output_tokens=trajectory.main.output_tokens,
        subagents=len(trajectory.agents) - 1,
        delegated=len(trajectory.agents) > 1 or any(map(_delegates, calls)),
        subagent_of=trajectory.subagent_of,
        wasted_tokens=verdict.wasted_tokens,
        defects=verdict.defects,
        findings=verdict.findings,
        dimensions={},
        control=control,
        cp=None,
        pb=None,
        fragile=False,
        notes=trajectory.notes,
    )
    return with_totals(card)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def _delegates(call: Call) -> bool:
    return any(operation.kind is Kind.DELEGATE for operation in call.operations)


def title_of(trajectory: Trajectory) -> str:
    requests = (
        event for event in trajectory.main.events if isinstance(event, Message) and event.role == "user"
    )
    return next((excerpt(request.text, 120) for request in requests if request.text.strip()), "")


def _iso(seconds: float | None) -> str | None:
    try:
        return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (OverflowError, ValueError, OSError):
        return None


class Verdict(Struct):
    """What all the rules say of one run."""

    defects: dict[str, Defect]
    findings: list[Finding]
    wasted_tokens: int


class _Kept(Struct):
    finding: Finding
    waste: dict[int, int]


def judge(trajectory: Trajectory, settings: ScoreSettings, calibration: Calibration, context: str) -> Verdict:
    defects: dict[str, Defect] = {}
    kept: list[_Kept] = []
    for agent in trajectory.agents:
        viewer, is_main = Viewer(trajectory, agent, settings), agent is trajectory.main
        for rule in (rule for rule in RULES.values() if is_main or rule.subagents):
            if isinstance(rule, ConductRule):
                kept += _conduct(rule, viewer)
                continue
            defect, found = _detect(rule, viewer, calibration, context)
            defects.setdefault(rule.name, defect)
            kept += found
    for name, defect in defects.items():
        defect.wasted_tokens = _waste(item for item in kept if item.finding.rule == name)
    findings = sorted(
        (item.finding for item in kept), key=lambda finding: (-finding.wasted_tokens, -(finding.risk or 1))
    )
    return Verdict(defects, findings, _waste(kept))


def _conduct(rule: ConductRule, viewer: Viewer) -> list[_Kept]:
    if not viewer.settings.of(rule.name).enabled:
        return []
    view = viewer.view(rule)
    sightings = unexempted(rule.look(view), view)
    return [_keep(sighting, rule.name, viewer.agent.id, None, rule.severity) for sighting in sightings]


def _detect(
    rule: Detector, viewer: Viewer, calibration: Calibration, context: str
) -> tuple[Defect, list[_Kept]]:
    evidence = viewer.evidence(rule)
    if isinstance(evidence, Unobservable):
        unseen = Defect(
            evidence=None, risk=None, band="unobservable", dimension=rule.dimension, why=evidence.why
        )
        return unseen, []
    risk = calibration.risk(rule, evidence, context)
    band, model = _band(risk, viewer.settings.of(rule.name)), calibration.model(rule)
    defect = Defect(
        evidence=round(evidence.score, 4),
        risk=risk,
        band=band,
        dimension=rule.dimension,
        basis=model.basis,
        positives=model.positives if model.basis == "fitted" else None,
        labelled_by=model.labelled_by if model.basis == "fitted" else None,
        exemptions=evidence.exemptions,
    )
    shown = evidence.sightings if risk >= FLAGGED or band != "none" else []
    return defect, [_keep(sighting, rule.name, viewer.agent.id, risk, band) for sighting in shown]


def _band(risk: float, tuned: RuleSettings) -> Band:
    if risk >= tuned.error:
        return "error"
    return "warning" if risk >= tuned.warning else "none"


def _keep(sighting: Sighting, rule: str, agent: str, risk: float | None, band: Band) -> _Kept:
    finding = Finding(
        rule=rule,
        agent=sighting.agent or agent,
        calls=sighting.calls,
        message=sighting.message,
        advice=sighting.advice,
        wasted_tokens=sum(sighting.waste.values()),
        risk=risk,
        band=band,
    )
    return _Kept(finding, sighting.waste)


def _waste(kept: Iterable[_Kept]) -> int:
    """A call that several findings blame counts once."""
    most: dict[tuple[str, int], int] = {}
    for item in kept:
        for number, tokens in item.waste.items():
            key = (item.finding.agent, number)
            most[key] = max(most.get(key, 0), tokens)
    return sum(most.values())


def unexempted(sightings: list[Sighting], view: View) -> list[Sighting]:
    return [
        sighting
        for sighting in sightings
        if sighting.agent not in (None, view.agent.id)
        or not (sighting.calls and view.exempt.issuperset(sighting.calls))
    ]


def _exempt(calls: list[Call], tuned: RuleSettings) -> frozenset[int]:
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
