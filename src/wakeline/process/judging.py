"""Running every rule over a run, and keeping the findings that its risks bear out."""

from collections.abc import Iterable

from msgspec import Struct

from wakeline.process.calibration import FLAGGED, Calibration
from wakeline.process.detectors import RULES
from wakeline.process.rule import ConductRule, Detector, Sighting, Unobservable
from wakeline.process.scorecard import Band, Defect, Finding
from wakeline.process.settings import RuleSettings, ScoreSettings
from wakeline.process.trajectory import Trajectory
from wakeline.process.views import Viewer, unexempted


class Verdict(Struct):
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
