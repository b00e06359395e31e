"""Finding and reading logs: an agent with no logs, a very long Codex log, and `convert`. Synthetic."""

import json
import os
import random
import shutil
import tempfile
import timeit

from benchmarks.measure import WAKELINE, WORK, measure, report
from tests.process.cli_logs.lines import codex, event, ran, said
from tests.scale.logs import write_sessions
from wakeline.process.loading.discovery import logs_in
from wakeline.process.readers.registry import profiles

FOLDER = WORK / "reading"
OUTPUT_LINES = 190  # about 10 KB for each call


def agents_without_logs():
    def seconds(profile):
        return min(
            timeit.repeat(lambda: [list(logs_in(home)) for home in profile.homes], number=1, repeat=20)
        )

    with tempfile.TemporaryDirectory() as home:
        for name in (
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            *(name for own in profiles() for home in own.homes for name in home.variables),
        ):
            os.environ.pop(name, None)
        os.environ["HOME"] = home
        slowest = max(profiles(), key=seconds)
        report(
            f"seeking an agent with no logs, slowest ({slowest.name})",
            f"{seconds(slowest) * 1000:.2f} ms",
            "1 ms",
        )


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
    for calls in (10_000, 100_000):
        log = FOLDER / "rollout.jsonl"
        with log.open("w") as file:
            file.writelines(json.dumps(line) + "\n" for line in rollout(calls))
        cost = measure([*WAKELINE, "score", "--no-cache", log, "-o", FOLDER / "out.json"], repeat=1)
        report(f"a Codex log of {log.stat().st_size / 1e6:,.0f} MB, {calls:,} calls", cost)


def conversions():
    for runs in (100, 1000):
        logs = write_sessions(FOLDER / "logs", runs, calls=40, result_lines=40)
        cost = measure([*WAKELINE, "convert", logs, "-o", FOLDER / "out.jsonl"], repeat=1)
        report(f"convert, {runs:,} runs", cost, "flat memory")


def main():
    agents_without_logs()
    FOLDER.mkdir(parents=True, exist_ok=True)
    conversions()
    long_codex_logs()
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
