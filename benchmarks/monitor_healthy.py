"""False alarms on healthy traffic with sessions, cycles and probes, with default settings.

`python -m benchmarks.monitor_healthy [--seeds 100] [--first 0] [--traces 10000] [NAME...]`. The services of
`lifelike*.py` always run, and the healthy cases beside the repository if they are there.
"""

import argparse
import gc
import runpy
from functools import partial

from benchmarks.lifelike import SERVICES
from benchmarks.lifelike_crowds import CROWDS
from benchmarks.lifelike_trades import TRADES
from benchmarks.measure import SHARED, report
from wakeline.production.engine.stream import Engine
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.records import EventParser

CASES = SHARED / "cases" / "production" / "healthy.py"


def streams(traces):
    found = {
        kind.__name__: lambda seed, kind=kind: kind(seed).events(traces)
        for kind in (*SERVICES, *TRADES, *CROWDS)
    }
    if CASES.exists():
        cases = runpy.run_path(str(CASES))
        found |= {name: partial(cases["events"], name, traces=traces) for name in cases["CASES"]}
    return found


def incidents(records):
    engine, parser = Engine(MonitorSettings()), EventParser()
    for record in records:
        engine.add(parser.parse(record))
    engine.finish()
    return engine.result().incidents


def main(names, seeds, first, traces):
    gc.set_threshold(100_000)
    for name, stream in streams(traces).items():
        if names and name not in names:
            continue
        found = {seed: incidents(stream(seed)) for seed in range(first, first + seeds)}
        if name == "short-outage":
            right = sum(
                [(i.rule, i.where) for i in own] == [("error_rate", "get_customer")] for own in found.values()
            )
            report(name, f"one incident that names the tool in {right} of {seeds}", "all")
            continue
        report(name, f"an alarm in {sum(map(bool, found.values()))} of {seeds}", "at most 2%")
        for seed, own in found.items():
            for incident in own[:2]:
                report(
                    f"  seed {seed}, traces {incident.onset_trace} to {incident.at_trace}", incident.message
                )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*")
    for option, default in (("--seeds", 100), ("--first", 0), ("--traces", 10_000)):
        options.add_argument(option, type=int, default=default)
    main(**vars(options.parse_args()))
