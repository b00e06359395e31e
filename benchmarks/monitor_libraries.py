"""Faults in captured spans of real libraries, and how many requests each takes to be caught.

`python -m benchmarks.monitor_libraries [LIBRARY...]` needs the cases beside the repository. Each stream has
2,000 healthy requests and then up to 600 with the fault. Settings are the defaults.
"""

import json
import runpy
import sys
from itertools import islice
from pathlib import Path

from benchmarks.measure import report
from wakeline.core.prices import PriceList
from wakeline.formats import otlp
from wakeline.production.engine.stream import Engine
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.records import EventParser
from wakeline.production.sources.telemetry import TelemetryReader

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases" / "production"
LIBRARIES = ("pydantic-ai", "openai-agents", "langgraph", "openai-client", "openai-v2")
FAULTS = "healthy errors empty truncated null-field loop tokens slow new-model refusal refusal-field"
HEALTHY = 2000
READER = TelemetryReader(EventParser(), PriceList())


def feed(engine, lines):
    """Gives, for each request, how many traces there were after it."""
    counts = []
    for line in lines:
        spans = otlp.decode(json.loads(line)).spans
        for event in (event for span in spans for event in READER.events(span)):
            engine.add(event)
        for span in spans:
            engine.end_trace(span.trace_id)
        counts.append(engine.traces)
    return counts


def main(libraries):
    stream, settings = runpy.run_path(str(CASES / "replay.py"))["stream"], MonitorSettings()
    for library in libraries:
        capture, start = CASES / f"{library}.jsonl.gz", Engine(settings)
        feed(start, islice(stream(capture, "healthy"), HEALTHY))
        for fault in FAULTS.split():
            engine = Engine.restore(start.dump(), settings)
            counts = feed(engine, islice(stream(capture, fault), HEALTHY, None))
            engine.finish()
            result = engine.result()
            found = [
                f"{item.rule} at {item.where} after {1 + sum(count < item.at_trace for count in counts)}"
                + "".join(f", new {change.what}" for change in item.changes)
                for item in result.incidents
            ]
            watching = sum(mode.status == "ok" for mode in result.modes.values())
            report(f"{library}: {fault}", "; ".join(found) or f"no alarm, {watching} rules watching")


if __name__ == "__main__":
    main(sys.argv[1:] or LIBRARIES)
