"""The public logs, against counts that a separate reader made."""

import csv
import re
from collections import Counter

import msgspec
import pytest

from tests.conformance.formats import scorecard
from wakeline.process.export.writing import write_lines
from wakeline.process.loading import read_runs

# Simulated users of tau-bench replay such ids, so message lists are left out.
_RANDOM_ID = re.compile(r"(?:toolu|call)_\w{22,}")


@pytest.fixture(scope="module")
def rows(shared):
    with (shared / "corpus/logs.tsv").open(newline="") as table:
        return [
            {**row, "path": shared / "corpus" / row["path"]} for row in csv.DictReader(table, delimiter="\t")
        ]


@pytest.fixture(scope="module")
def everything(shared):
    return read_runs([shared / "corpus/logs"])


def _faults(row):
    loaded = read_runs([row["path"]])
    runs = loaded.runs
    found = {
        "runs": len(runs),
        "tool_calls": sum(len(run.main.calls) for run in runs),
        "output_tokens": sum(run.main.output_tokens or 0 for run in runs),
    }
    faults = {name: value for name, value in found.items() if row[name] and int(row[name]) != value}
    if not runs and not loaded.skipped:
        faults["skipped"] = "no reason"
    if any("could not be read" in entry.reason for entry in loaded.skipped):
        faults["skipped"] = loaded.skipped
    if runs and row["role"] == "run" and {run.format for run in runs} != {row["format"]}:
        faults["format"] = runs[0].format
    # The outcomes of the streams are in a file of their publisher's own.
    if len(runs) == 1 and row["role"] == "run" and row["format"] != "claude-stream-json":
        if (runs[0].outcome or "") != row["outcome"]:
            faults["outcome"] = runs[0].outcome
        if row["outcome"] and row["task"] not in ("", runs[0].task):
            faults["task"] = runs[0].task
    return faults


def test_every_path_gives_its_counts_and_outcome_or_a_reason(rows):
    assert {str(row["path"]): faults for row in rows if (faults := _faults(row))} == {}


@pytest.mark.parametrize(("name", "passes"), [("gpt-4o-airline.json", 84), ("example_rollouts_pi.jsonl", 4)])
def test_outcomes_inside_files_of_many_runs(everything, name, passes):
    assert sum(run.outcome == "pass" for run in everything.runs if run.path.endswith(name)) == passes


def test_the_whole_corpus_counts_no_run_twice(everything):
    owners = Counter(
        (id, tool)
        for run in everything.runs
        for id, tool in {(call.id, call.tool) for agent in run.agents for call in agent.calls}
        if _RANDOM_ID.fullmatch(id) and run.format != "messages"
    )
    assert [call for call, count in owners.items() if count > 1] == []
    assert sum(run.task == "runmedev/update-minor-deps" for run in everything.runs) == 2


def test_the_whole_corpus_loses_no_benchmark_run(everything, rows):
    counted = Counter(run.path for run in everything.runs)
    alone = ("atif-wrapped", "mini-swe-agent", "swe-agent", "messages", "openhands", "claude-stream-json")
    expected = {str(row["path"]): int(row["runs"]) for row in rows if row["runs"] and row["format"] in alone}
    assert {path: counted[path] for path in expected} == expected


def test_every_converted_run_is_the_same_run(everything, tmp_path):
    """Scoring sees nothing but the run, so a sample of the scorecards is enough."""
    converted = tmp_path / "all.jsonl"
    with converted.open("wb") as stream:
        write_lines(everything.runs, "wakeline", stream)
    again = read_runs([converted])
    assert again.skipped == []
    for number, (before, after) in enumerate(zip(everything.runs, again.runs, strict=True)):
        after = msgspec.structs.replace(after, path=before.path, parts=before.parts)
        assert after == before, before.path
        assert number % 25 or scorecard(after) == scorecard(before)
