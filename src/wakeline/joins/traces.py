"""The join from production to process: the scorecard of a trace that is an agent's run."""

from wakeline.formats.otlp import Telemetry
from wakeline.process.calibration import load_calibration
from wakeline.process.operations import annotate
from wakeline.process.readers.otel.traces import attach_logs, trajectory_of
from wakeline.process.scorecard import Scorecard
from wakeline.process.scoring import score_run
from wakeline.process.settings import ScoreSettings
from wakeline.process.timeline import timeline


def trace_scorecard(telemetry: Telemetry, settings: ScoreSettings) -> Scorecard | None:
    """None where the spans show no model or tool call. Log records are added to their spans as events."""
    attach_logs(telemetry)
    run = trajectory_of(telemetry.spans)
    if run is None:
        return None
    annotate(run)
    run.path = f"trace {run.id}"
    card = score_run(run, settings, load_calibration(settings.calibration))
    card.timeline = timeline(run, {(found.agent, call) for found in card.findings for call in found.calls})
    return card
