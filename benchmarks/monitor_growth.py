"""Time and memory of `wakeline monitor` at ten times the size, where every event brings a new name."""

import json

from benchmarks.measure import WAKELINE, WORK, measure, report

USUAL = 30_000
SHAPES = {
    "alike": lambda n: {"output": "abc"[n % 3], "quality": n % 2},
    "each with its own tool": lambda n: {"kind": "tool", "name": f"tool{n}", "result": {"id": n}},
    "each with its own cohort and version": lambda n: {"output": "a", "cohort": f"c{n}", "version": f"v{n}"},
    "each with its own session and user": lambda n: {"output": "a", "session": f"s{n}", "user": f"u{n}"},
    "each with its own service": lambda n: {"output": "a", "service": f"s{n}"},
}


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    path = WORK / "growing-events.jsonl"
    for name, shape in SHAPES.items():
        for size in (USUAL, 10 * USUAL):
            with path.open("w") as target:
                target.writelines(json.dumps({"trace": f"t{n}", **shape(n)}) + "\n" for n in range(size))
            cost = measure([*WAKELINE, "monitor", path, "--by", "version", "--format", "json"], repeat=1)
            report(f"{size:,} events, {name}", cost)


if __name__ == "__main__":
    main()
