import json
import shutil

import duckdb
import pytest

from tests.scale.logs import session_lines, write_sessions
from wakeline.api.logs import Logs
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.settings import score_settings


@pytest.fixture
def logs(tmp_path):
    write_sessions(tmp_path / "logs", 20)
    shutil.copy(tmp_path / "logs/000003.jsonl", tmp_path / "logs/copy.jsonl")
    (tmp_path / "logs/other.json").write_text('{"not": "a log"}')
    return tmp_path / "logs"


def interrupt(logs, output, after):
    def progress(done, total):
        if done > after:
            raise KeyboardInterrupt

    request = Logs(paths=[logs], settings=score_settings(None, None), cache=False, dispatch=Dispatch())
    with pytest.raises(KeyboardInterrupt), request.stream(output, progress):
        pass


def test_json_lines_hold_the_runs_of_the_json_and_name_what_was_skipped(logs, cli):
    whole = json.loads(cli("score", logs, "--format", "json").stdout)
    streamed = cli("score", logs, "--format", "jsonl")
    lines = [json.loads(line) for line in streamed.stdout.splitlines()]
    assert lines == [{"schema": "wakeline.scorecard/1", **run} for run in whole["runs"]]
    assert (len(lines), len(whole["skipped"])) == (20, 2)
    assert all(f"{entry['path']}: {entry['reason']}" in streamed.stderr for entry in whole["skipped"])


def test_parquet_holds_typed_columns_and_whole_scorecards(logs, cli, tmp_path):
    runs = json.loads(cli("score", logs, "--format", "json").stdout)["runs"]
    cli("score", logs, "-o", "scores.parquet")
    table = duckdb.read_parquet(str(tmp_path / "scores.parquet"))
    rows = table.select("id, tool_calls, pb, scorecard").fetchall()
    assert [(*row[:3], json.loads(row[3])) for row in rows] == [
        (run["id"], run["tool_calls"], run["pb"], run) for run in runs
    ]


def test_gates_work_on_a_stream(logs, cli, tmp_path):
    assert "is under 1" in cli("score", logs, "-o", "out.jsonl", "--fail-under", 1, code=1).stderr
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 20


@pytest.mark.parametrize(("damage", "resumed"), [("none", 9), ("cut", 8), ("log changed", 4)])
def test_an_interrupted_job_resumes(logs, cli, tmp_path, damage, resumed):
    output, journal = tmp_path / "out.jsonl", tmp_path / ".out.jsonl.journal"
    interrupt(logs, output, after=9)
    assert not output.exists()
    if damage == "cut":
        journal.write_bytes(journal.read_bytes()[:-5])
    elif damage == "log changed":
        (logs / "000004.jsonl").write_text("".join(session_lines(4, 30)))
    assert f"resuming after {resumed} logs" in cli("score", logs, "-o", output, "--no-cache").stderr
    assert output.read_text() == cli("score", logs, "--format", "jsonl", "--no-cache").stdout
    assert not journal.exists()


def test_no_run_leaves_no_file(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "No run to score" in cli("score", "empty", "-o", "out.jsonl", code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]
