"""Real traffic with known answers: model versions that got worse or better, a recommender, and tau-bench."""

import csv
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import wakeline
from benchmarks.measure import SHARED, report

WORSE = {"quality_drop", "distribution_collapse"}
TAU_BENCH = "logs/messages/sierra-research+tau-bench/historical_trajectories/gpt-4o-airline.json"


def _grouped(path, *keys):
    groups = defaultdict(list)
    with path.open(newline="") as stream:
        for row in csv.DictReader(stream):
            groups[tuple(row[key] for key in keys)].append(row)
    return groups


def slices(corpus, seed):
    """Each slice's name, older and newer records, `--map`, and the rules that must be in alarm."""
    rng = random.Random(seed)
    versions = _grouped(corpus / "traffic/model-versions.csv", "task", "model")
    for rows in versions.values():
        rng.shuffle(rows)
    for task in ("prime", "happy", "survey"):
        for old, new, rules in (
            ("gpt-4-0314", "gpt-4-0613", WORSE),
            ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", set()),
        ):
            mapping = {"output": "answer", "quality": "correct"}
            if (new, task) == ("gpt-3.5-turbo-0613", "happy"):
                rules = {"slow_requests"}  # its median latency went from 15 s to 46 s
            yield f"{new} {task}", versions[task, old], versions[task, new], mapping, rules
    policies = _grouped(corpus / "traffic/recommendations.csv", "policy")
    even, greedy, mapping = policies["random",], policies["thompson",], {"output": "item", "proxy": "click"}
    yield "recommendations, thompson", even, greedy, mapping, {"distribution_collapse"}
    yield "recommendations, random alone", None, even, mapping, set()
    runs = json.loads((corpus / TAU_BENCH).read_bytes())
    first = seed % 4
    old, new = ([run for run in runs if (run["trial"] == first) == side] for side in (True, False))
    yield "tau-bench, one trial against three", old, new, None, set()


def judge(folder, old, new, mapping):
    """The rules in alarm, and the status."""
    paths = [
        None if records is None else folder / name
        for name, records in (("old.jsonl", old), ("new.jsonl", new))
    ]
    for path, records in zip(paths, (old, new), strict=True):
        if path is not None:
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
    result = wakeline.monitor(paths[1], baseline=paths[0], map=mapping)
    return {alarm.rule for alarm in result.alarms}, result.status


def main(shuffles=50):
    if not (SHARED / "corpus").is_dir():
        report("real traffic", "skipped: needs ../shared/corpus")
        return
    right = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(shuffles):
            for name, old, new, mapping, rules in slices(SHARED / "corpus", seed):
                if seed < {"rec": 1, "tau": 4}.get(name[:3], shuffles):
                    found = judge(Path(folder), old, new, mapping)
                    right[name].append(found == (rules, "alarm" if rules else "ok"))
    for name, outcomes in right.items():
        report(name, f"right in {sum(outcomes)} of {len(outcomes)}", "all")


if __name__ == "__main__":
    main()
