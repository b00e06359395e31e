"""False alarms on healthy streams, and the delay of each rule against the size of its fault.

Seeded, with default settings. `python -m benchmarks.monitor_alarms [HEALTHY [FAULTY [FIRST]]]` sets the
numbers of streams and the first seed; the defaults take about a quarter of an hour of one core.
"""

import gc
import sys
from collections import defaultdict
from copy import deepcopy
from math import inf
from statistics import median

from benchmarks.measure import report
from benchmarks.traffic import Fault, Service
from wakeline.core.executor import LocalExecutor
from wakeline.production.engine.state import decode
from wakeline.production.engine.stream import Engine
from wakeline.production.monitors.registry import MONITORS
from wakeline.production.settings import MonitorSettings, RuleSettings
from wakeline.production.sources.records import EventParser

TRACES, ONSET, HORIZON = 20_000, 3500, 8000
STRIDE = 50
PARSER = EventParser()
# The rule, the fault's kind and its sizes. benchmarks/traffic.py has the healthy levels.
FAULTS = (
    ("cascading_error", "cascade", (0.1, 0.2)),
    ("silent_degradation", "partial", (0.12, 0.22, 0.4)),
    ("silent_degradation", "rare_partial", (0.22, 0.4)),
    ("silent_degradation", "frozen", (0.2,)),
    ("silent_degradation", "empty", (0.75,)),
    ("distribution_collapse", "collapse", (0.5, 0.7)),
    ("distribution_collapse", "text_collapse", (0.2,)),
    ("surface_inconsistency", "surface", (0.3, 0.5)),
    ("explanation_decoupling", "explanation", (0.4, 1.0)),
    ("latency_erosion", "fallback", (0.1, 0.2)),
    ("latency_erosion", "deadline", (0.2,)),
    ("latency_erosion", "fallback_quality", (0.5,)),
    ("proxy_convergence", "proxy", (0.15, 0.3)),
    ("quality_drop", "quality", (0.1, 0.2)),
)
FROM_THE_START = (
    ("cascading_error", "cascade", 0.3),
    ("surface_inconsistency", "surface", 0.35),
    ("explanation_decoupling", "explanation", 1.0),
)
TOOLS = {"partial": "fetch_profile", "rare_partial": "exchange_rate"}
TARGETS = {"partial 0.22": "median at most 200", "rare_partial 0.22": "median at most 600"}


def feed(engine, records, users=None):
    """`users` gains, for each tool, the traces that called it."""

    for record in records:
        engine.add(PARSER.parse(record))
        if users is not None and record["kind"] == "tool":
            users[record["name"]].add(int(record["trace"][1:]))


def healthy_alarms(seed):
    engine = Engine(MonitorSettings())
    feed(engine, Service(seed, text=seed % 5 == 4).events(TRACES))
    engine.finish()
    result = engine.result()
    watching = sum(mode.status in ("ok", "alarm") for mode in result.modes.values())
    return [f"{alarm.rule} at {alarm.where}, seed {seed}" for alarm in result.alarms], watching


def delay(engine, service, rule, fault):
    """How many traces from the onset on had been tested at the rule's first alarm; of a tool, its traces."""
    service.fault, users = fault, defaultdict(set)
    while engine.traces < fault.onset + HORIZON:
        feed(engine, service.events(service.number + STRIDE, drain=False), users)
        if alarm := next((alarm for alarm in engine.take_changes() if alarm.rule == rule), None):
            # Traces do not close in the order in which they begin, so their numbers would not do.
            closed = decode(engine.dump()).window.traces
            tested = {int(trace.id[1:]) for trace in closed if trace.number <= alarm.at_trace}
            if fault.kind in TOOLS:
                tested &= users[TOOLS[fault.kind]]
            return sum(number >= fault.onset for number in tested) or inf
    return inf


def alone(rule):
    """A restored engine keeps its shares of the budget, so switching the other rules off only saves time."""
    return MonitorSettings(rules={other: RuleSettings(enabled=False) for other in MONITORS if other != rule})


def delays(seed):
    """Every fault begins in a copy of the same healthy stream."""
    settings, found, starts = MonitorSettings(), {}, {}
    for text in (False, True):
        engine, service = Engine(settings), Service(seed, text=text)
        feed(engine, service.events(ONSET - 1, drain=False))
        assert not engine.result().baseline.learning
        starts[text] = engine.dump(), service
    for rule, kind, sizes in FAULTS:
        state, service = starts[kind.startswith("text_")]
        for size in sizes:
            fault = Fault(kind.removeprefix("text_"), size, ONSET)
            found[rule, f"{kind} {size}"] = delay(
                Engine.restore(state, alone(rule)), deepcopy(service), rule, fault
            )
    for rule, kind, size in FROM_THE_START:
        found[rule, f"{kind} {size} from the start"] = delay(
            Engine(settings), Service(seed), rule, Fault(kind, size)
        )
    return found


def report_delays(streams, first):
    runs = list(LocalExecutor().map(delays, range(first + 1000, first + 1000 + streams)))
    for rule, name in runs[0] if runs else ():
        own = sorted(run[rule, name] for run in runs)
        figure = f"caught {sum(d < inf for d in own)} of {streams}, median {median(own):,.0f}"
        report(
            f"{rule}: {name}", f"{figure}, 90% by {own[(9 * streams - 1) // 10]:,.0f}", TARGETS.get(name, "")
        )


def report_false_alarms(streams, first):
    runs = list(LocalExecutor().map(healthy_alarms, range(first, first + streams)))
    alarmed = [alarms for alarms, _ in runs if alarms]
    report(
        f"healthy streams of {TRACES:,} traces with an alarm", f"{len(alarmed)} of {streams}", "at most 2%"
    )
    report("  the fewest rules watching", f"{min((watching for _, watching in runs), default=0)}")
    for alarms in alarmed:
        report("  false alarm", "; ".join(alarms))


def main(healthy=200, faulty=20, first=0):
    gc.set_threshold(100_000)
    report_false_alarms(healthy, first)
    report_delays(faulty, first)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
