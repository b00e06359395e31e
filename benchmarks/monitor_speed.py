"""`wakeline monitor` against a bare json.loads loop, and its memory at ten times the length."""

import json

from benchmarks.measure import WAKELINE, WORK, json_loop, measure, report
from benchmarks.traffic import Service

TRACES = 40_000


def stream(traces):
    path = WORK / f"traffic-{traces}.jsonl"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        with (draft := path.with_suffix(".tmp")).open("w") as target:
            target.writelines(json.dumps(record) + "\n" for record in Service(0).events(traces))
        draft.replace(path)
    return path


def main():
    path = stream(TRACES)
    with path.open("rb") as lines:
        events = sum(1 for _ in lines)
    floor = measure(json_loop([path]))
    cost = measure([*WAKELINE, "monitor", path, "--format", "json"])
    report(f"json.loads over {events:,} events", floor)
    report("monitor", f"{cost}, {events / cost.seconds:,.0f} events a second")
    ratios = f"{cost.seconds / floor.seconds:.1f} ({cost.cpu_seconds / floor.cpu_seconds:.1f} in CPU time)"
    report("monitor / json.loads", ratios, "at most 3, on two idle cores")
    longer = measure([*WAKELINE, "monitor", stream(10 * TRACES), "--format", "json"], repeat=1)
    report("monitor, ten times the length", longer, "under 300 MB")


if __name__ == "__main__":
    main()
