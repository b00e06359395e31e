"""The faster ways through a large file give what the plain way gives."""

import json
import random

from benchmarks.traffic import Fault, Service

RENAMED = {"trace": "trace_id", "time": "timestamp"}
ODD = (
    {"quality": 7},
    {"quality": "0.5"},
    {"time": "2026-02-01 09:30"},
    {"time": "soon"},
    {"status": "Success"},
    {"output": 3},
    {"output": ""},
    {"new key": 1},
)


def mixed_traffic():
    rng = random.Random(0)
    for at, record in enumerate(Service(1, Fault("partial", 0.6, 1000)).events(2000)):
        if record["kind"] == "decision":
            record["service"] = "shop" if int(record["trace"][1:]) % 5 else "billing"
        if at > 300 and rng.random() < 0.01:
            record |= rng.choice(ODD)
        yield {RENAMED.get(key, key): value for key, value in record.items()} | {"host": "a"}


def report(cli, source, **options):
    done = cli(
        "monitor", source, "--format", "json", "--baseline-size", 200, "--lateness-events", 300, **options
    )
    return json.loads(done.stdout.replace("standard input", "events.jsonl"))


def test_a_file_in_two_processes_and_a_pipe_in_one_agree(cli, save):
    path = save(mixed_traffic())
    assert path.stat().st_size > 2 << 20
    from_file = report(cli, path.name)
    assert from_file == report(cli, "-", stdin=path.read_bytes())
    assert set(from_file["services"]) >= {"shop", "billing"}
    assert "fetch_profile" in [alarm["where"] for alarm in from_file["alarms"]]
    assert from_file["skipped_rows"] > 0


def test_typed_lines_agree_with_an_array_of_the_same_records(cli, save):
    records = list(mixed_traffic())[:4000]
    assert report(cli, save(records).name) == report(cli, save(json.dumps(records, indent=0)).name)


def test_what_stops_the_second_process_is_told(cli, save):
    path = save([*({"trace": f"t{n}", "output": "x" * 500} for n in range(5000)), *[{"quality": 80}] * 30])
    assert "add --scale quality=100" in cli("monitor", path, code=2).stderr
