"""`score` and `cost` on the everyday logs as their owner runs them: beside the floor and the peers."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import wakeline
from benchmarks.measure import SHARED, WAKELINE, WORK, json_loop, measure, peer, report
from wakeline.core.prices import PriceList
from wakeline.process.calibration import load_calibration
from wakeline.process.costing import priced
from wakeline.process.loading import read_runs
from wakeline.process.scoring import Assessment
from wakeline.process.settings import ScoreSettings
from wakeline.process.unpriced import unpriced_card

LOGS = SHARED / "corpus/everyday"
HOME = WORK / "everyday-home"
ENVIRONMENT = {"HOME": str(HOME), "WAKELINE_CACHE_DIR": str(HOME / "cache"), "TZ": "UTC"}
CCUSAGE = "ccusage@20.0.24"
ROUNDS = 9


def lay_out():
    shutil.rmtree(HOME, ignore_errors=True)
    for format, place in ("claude-code", ".claude/projects"), ("codex-rollout", ".codex/sessions"):
        shutil.copytree(LOGS / format, HOME / place, copy_function=shutil.copyfile)
    return sorted(HOME.rglob("*.jsonl"))


def forget_all():
    shutil.rmtree(HOME / "cache", ignore_errors=True)


def in_turns(cases):
    """The median seconds of each (preparation, command). In turns, since a shared machine's speed drifts."""
    times = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, (prepare, command) in cases.items():
            prepare()
            times[name].append(measure(command, repeat=1, env=ENVIRONMENT, cwd=HOME).seconds)
    return {name: sorted(seconds)[ROUNDS // 2] for name, seconds in times.items()}


def ratio(times, name, beside, target):
    report(name, f"{times[name]:.3f} s, {times[name] / times[beside]:.2f} × {beside}", target)


def scoring(logs):
    largest = max(logs, key=lambda log: log.stat().st_size)

    def grow():
        with largest.open("a") as log:
            log.write('{"type": "summary"}\n')

    score = [*WAKELINE, "score"]
    times = in_turns(
        {
            "the json.loads loop": (tuple, json_loop(logs)),
            "cold score": (forget_all, score),
            "score, nothing changed": (tuple, score),
            "score, the largest log grown": (grow, score),
        }
    )
    ratio(times, "cold score", "the json.loads loop", "1.5 ×")
    ratio(times, "score, nothing changed", "cold score", "0.25 ×")
    ratio(times, "score, the largest log grown", "cold score", "")


def share_of_costing():
    """All that scoring does only for money and habits, with the models' prices known."""
    prices, settings, calibration = PriceList(), ScoreSettings(), load_calibration()
    wakeline.cost(HOME / ".claude"), wakeline.cost(HOME / ".codex")
    started, costing = time.process_time(), 0
    for run in read_runs([HOME / ".claude", HOME / ".codex"]).runs:
        assessment = Assessment(run, settings, calibration)
        before = time.process_time()
        priced(unpriced_card(assessment), prices)
        costing += time.process_time() - before
    report(
        "cost and habits add to scoring", f"{costing / (time.process_time() - started - costing):.1%}", "10%"
    )


def against_ccusage():
    folder = WORK / "peers/ccusage"
    if (
        not shutil.which("npm")
        or subprocess.run(["npm", "i", "--silent", "--prefix", folder, CCUSAGE]).returncode
    ):
        report("ccusage", "skipped: could not be installed")
        return
    program = folder / "node_modules/.bin/ccusage"
    times = in_turns(
        {
            "ccusage": (tuple, [program, "daily", "--offline"]),
            "cold cost": (forget_all, [*WAKELINE, "cost"]),
            "warm cost": (tuple, [*WAKELINE, "cost"]),
        }
    )
    ratio(times, "cold cost", "ccusage", "1 ×")
    ratio(times, "warm cost", "ccusage", "under 1 ×")
    theirs = Counter()
    for day in answer(program, "daily", "--offline", "--json")["daily"]:
        theirs.update({model["modelName"]: model["cost"] for model in day["modelBreakdowns"]})
    ours = {
        row["key"]: row["cost_usd"]
        for row in answer(*WAKELINE, "cost", "--by", "model", "--format", "json")["rows"]
    }
    for model in sorted({*ours, *theirs}):
        report(f"  dollars of {model}", f"{ours.get(model)} here, {theirs[model]:.6f} in ccusage")


def lay_out_for_agentsview(home):
    """It finds Codex's logs only under the names that Codex gives them."""
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(HOME / ".claude", home / ".claude")
    (day := home / ".codex/sessions/2026/01/01").mkdir(parents=True)
    for log in (HOME / ".codex").rglob("*.jsonl"):
        shutil.copyfile(log, day / f"rollout-2026-01-01T00-00-00-{log.name}")


def against_agentsview():
    if (programs := peer("agentsview==0.46.1")) is None:
        report("agentsview", "skipped: could not be installed")
        return
    offline = ["DO_NOT_TRACK=1", "AGENTSVIEW_DISABLE_UPDATE_CHECK=1", "AGENTSVIEW_NO_DAEMON=1"]
    home = WORK / "agentsview-home"
    lay_out_for_agentsview(home)
    sync = ["env", "-i", f"HOME={home}", f"PATH={os.defpath}", *offline, programs / "agentsview", "sync"]
    times = in_turns(
        {
            "agentsview sync": (lambda: shutil.rmtree(home / ".agentsview", ignore_errors=True), sync),
            "cold score": (forget_all, [*WAKELINE, "score"]),
        }
    )
    database = sqlite3.connect(home / ".agentsview/sessions.db")
    report("sessions that agentsview read", database.execute("SELECT count(*) FROM sessions").fetchone()[0])
    ratio(times, "cold score", "agentsview sync", "")


def answer(*command):
    environment = {"PATH": os.environ["PATH"], **ENVIRONMENT}
    return json.loads(
        subprocess.run(command, env=environment, cwd=HOME, capture_output=True, check=True).stdout
    )


def starting():
    program = Path(sys.executable).with_name("wakeline")
    times = in_turns(
        {
            "python -c pass": (tuple, [sys.executable, "-c", "pass"]),
            "--version": (tuple, [program, "--version"]),
            "--help": (tuple, [program, "--help"]),
        }
    )
    for name in ("--version", "--help"):
        ratio(times, name, "python -c pass", "3 ×")


def main():
    if not LOGS.is_dir():
        report("everyday", "skipped: needs ../shared")
        return
    logs = lay_out()
    os.environ["WAKELINE_CACHE_DIR"] = ENVIRONMENT["WAKELINE_CACHE_DIR"]
    starting()
    share_of_costing()
    against_ccusage()
    against_agentsview()
    scoring(logs)


if __name__ == "__main__":
    main()
