"""How `wakeline score` grows with a run's length, a log's size and the number of runs. Synthetic."""

import json
import random
import shutil

from benchmarks.measure import WAKELINE, WORK, measure, report
from tests.process.cli_logs.lines import codex, event, ran, said
from tests.scale.logs import write_sessions

FOLDER = WORK / "growth"
OUTPUT_LINES = 190  # about 10 KB for each call


def cost_of(runs, calls, result_lines=8, ending="json"):
    shutil.rmtree(FOLDER, ignore_errors=True)
    logs = write_sessions(FOLDER / "logs", runs, calls, result_lines)
    megabytes = sum(log.stat().st_size for log in logs.iterdir()) / 1e6
    cost = measure([*WAKELINE, "score", "--no-cache", logs, "-o", FOLDER / f"out.{ending}"], repeat=1)
    shutil.rmtree(FOLDER)
    return cost, megabytes


def long_runs():
    (short, _), (long, _) = cost_of(1, 5_000), cost_of(1, 50_000)
    report("one run of 5,000 calls", short)
    report("one run of 50,000 calls", f"{long}, {long.seconds / short.seconds:.1f} × as long", "about 10 ×")
    cost, megabytes = cost_of(1, 10_000, result_lines=1900)
    report(f"one log of {megabytes:,.0f} MB, 10,000 calls", cost)


def rollout(calls):
    chance = random.Random(0)
    yield codex("session_meta", id="synthetic", cwd="/srv/shop")
    for number in range(calls):
        path = f"part_{chance.randrange(3 + calls // 10)}.py"
        command = chance.choice(
            [f"sed -n 1,200p {path}", f"rg price {path}", f"sed -i s/a/b{number}/ {path}"]
        )
        text = "".join(f"{path}: total_{row} = price_{row} * count_{number}\n" for row in range(OUTPUT_LINES))
        yield from [said("user", f"Mend fault {number}.")] * (number % 50 == 0)
        yield from ran(
            f"call_{chance.getrandbits(96):x}", f"Process exited with code 0\nOutput:\n{text}", cmd=command
        )
        yield event("token_count", info={"last_token_usage": {"input_tokens": 9000, "output_tokens": 50}})


def long_codex_logs():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for calls in (10_000, 100_000):
        log = FOLDER / "rollout.jsonl"
        with log.open("w") as file:
            file.writelines(json.dumps(line) + "\n" for line in rollout(calls))
        cost = measure([*WAKELINE, "score", "--no-cache", log, "-o", FOLDER / "out.json"], repeat=1)
        report(f"a Codex log of {log.stat().st_size / 1e6:,.0f} MB, {calls:,} calls", cost)
    shutil.rmtree(FOLDER)


def many_runs():
    for ending in ("jsonl", "parquet"):
        for runs in (10_000, 100_000):
            cost, _ = cost_of(runs, 3, ending=ending)
            report(f"{runs:,} runs of 3 calls to {ending}", cost, "flat memory")


def main():
    long_runs()
    long_codex_logs()
    many_runs()


if __name__ == "__main__":
    main()
