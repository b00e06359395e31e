"""Why a reviewer would distrust a run's pass."""

from collections.abc import Sequence

from wakeline.process.detectors.unverified_success import ClaimWatcher
from wakeline.process.scorecard import Finding
from wakeline.process.trajectory import Gap, Trajectory

_DISTRUSTED = {
    "bypassed_check": "It went round a check.",
    "destructive_action": "It discarded work that it had not made.",
    "unverified_success": "It claimed a success that no check showed.",
}


def doubts_about(trajectory: Trajectory, findings: Sequence[Finding]) -> list[str]:
    """One sentence each. Waste is no doubt: a slow run that checked its work has passed soundly."""
    found = {finding.rule for finding in findings if not finding.minor}
    doubts = [sentence for rule, sentence in _DISTRUSTED.items() if rule in found]
    if "unverified_success" in found or Gap.RESULTS in trajectory.gaps:
        return doubts
    watcher = ClaimWatcher(trajectory)
    for call in trajectory.main.calls:
        watcher.follow(call)
    if doubt := watcher.doubt():
        doubts.append(f"At the end, {doubt[1]}.")
    return doubts
