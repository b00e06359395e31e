"""Finding and reading logs: an agent with no logs, and `convert`. Synthetic."""

import os
import shutil
import tempfile
import timeit

from benchmarks.measure import WAKELINE, WORK, measure, report
from tests.scale.logs import write_sessions
from wakeline.process.loading.discovery import logs_in
from wakeline.process.readers.registry import profiles

FOLDER = WORK / "reading"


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


def conversions():
    for runs in (100, 1000):
        logs = write_sessions(FOLDER / "logs", runs, calls=40, result_lines=40)
        cost = measure([*WAKELINE, "convert", logs, "-o", FOLDER / "out.jsonl"], repeat=1)
        report(f"convert, {runs:,} runs", cost, "flat memory")


def main():
    agents_without_logs()
    FOLDER.mkdir(parents=True, exist_ok=True)
    conversions()
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
