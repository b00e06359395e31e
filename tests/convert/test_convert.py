import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from tests.conformance import agent_writers, harness_writers
from tests.conformance.formats import WRITERS, only_run, save, scorecard
from tests.harnesses.logs import acts, atif, events, write
from wakeline.api.convert import convert
from wakeline.process.loading import read_runs
from wakeline.process.stored_run import json_schema
from wakeline.process.trajectory import Compaction

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "docs/schemas/trajectory.json"
SAMPLE = ROOT / "tests/stored/trajectory-1.json"
KEY = "sk-" + "Synthetic0" * 4


def test_the_published_schema_is_current():
    mend = "python -m tests.convert.test_convert writes it; a change must keep old files readable"
    assert json.loads(SCHEMA.read_text()) == json_schema(), mend


def test_what_is_written_fits_the_schema_and_scores_the_same(tmp_path):
    validator = jsonschema.Draft202012Validator(json_schema())
    for writer in WRITERS:
        log = save(tmp_path, writer(), writer.__name__)
        content = convert([log]).content
        validator.validate(json.loads(content))
        assert b'"operations"' not in content
        again = scorecard(only_run(save(tmp_path, content, "again.json")))
        original = scorecard(only_run(log))
        assert msgspec.structs.replace(again, path=original.path) == original


def test_the_stored_sample_opens():
    run = only_run(SAMPLE)
    assert (run.id, run.task, run.outcome, run.main.output_tokens) == ("synthetic-1", "price", "pass", 60)
    assert [call.operations[0].kind for call in run.main.calls] == ["read", "delegate"]
    assert (run.agents[1].calls[0].exit_code, events(run, Compaction)[0].evicted) == (1, [1])


def test_a_later_version_is_refused_with_the_mend(tmp_path):
    loaded = read_runs([save(tmp_path, SAMPLE.read_text().replace("trajectory/1", "trajectory/2"))])
    assert loaded.runs == []
    assert "upgrade Wakeline" in loaded.skipped[0].reason


def test_atif_keeps_the_rules_of_the_format_and_the_shape_of_the_run(tmp_path):
    content = convert([SAMPLE], to="atif").content
    document = json.loads(content)
    for part in (document, *document["subagent_trajectories"]):
        assert [step["step_id"] for step in part["steps"]] == list(range(1, len(part["steps"]) + 1))
        for step in part["steps"]:
            own = {None, *(call["tool_call_id"] for call in step.get("tool_calls", []))}
            assert {
                result.get("source_call_id") for result in step.get("observation", {}).get("results", [])
            } <= own
            assert step["source"] == "agent" or not step.keys() & {
                "metrics",
                "tool_calls",
                "reasoning_content",
            }
    run = only_run(save(tmp_path, content))
    assert (run.task, run.outcome, run.main.calls[1].delegate) == ("price", "pass", run.agents[1].id)
    assert events(run, Compaction)[0].evicted == [1]


@pytest.mark.parametrize("to", ["wakeline", "atif"])
def test_redaction_reaches_every_text(tmp_path, to):
    homes = (
        "/home/alice/a.py C:\\Users\\Bob Ray\\b.py file:///Users/carol/c -Users-carol-c "
        "a/home/alice/d src/home/page.tsx"
    )
    straddling = "x" * 7990 + f" {KEY} " + "y" * 20_000
    call = acts(
        f"curl -H 'Authorization: Bearer {KEY}' {homes}",
        straddling,
        reasoning_content=f"{KEY} in /home/alice",
    )
    call["tool_calls"][0]["arguments"]["env"] = {"DB_PASSWORD": "hunter", "/home/alice/x": [KEY]}
    log = atif(
        {"source": "user", "message": json.dumps(f"see\n{homes}")},
        call,
        agent={"extra": {"cwd": "/home/alice/w"}},
    )
    content = convert([write(tmp_path, log, "home/alice/log.json")], to=to).content.decode()
    assert [
        word for word in ("Synthetic0", "sk-", "hunter", "alice", "Bob", "Ray", "carol") if word in content
    ] == []
    assert "src/home/page.tsx" in content
    assert only_run(save(tmp_path, content)).cwd == "~/w"


def test_masks_can_be_switched_off(cli, tmp_path):
    write(tmp_path, atif(acts(f"echo {KEY}")), "log.json")
    assert KEY not in cli("convert", "log.json").stdout
    assert KEY in cli("convert", "log.json", "--no-redact").stdout


def test_many_runs_go_to_lines_a_list_or_a_folder(cli, tmp_path):
    save(tmp_path, agent_writers.claude_code(), "logs/a")
    write(tmp_path, atif(acts(), session_id="../../up"), "logs/b")
    save(tmp_path, "notes", "logs/c")
    done = cli("convert", "logs")
    assert (len(done.stdout.splitlines()), "logs/c: plain text" in done.stderr) == (2, True)
    convert([tmp_path / "logs"], output=tmp_path / "all.json")
    assert (
        len(json.loads((tmp_path / "all.json").read_text()))
        == len(read_runs([tmp_path / "all.json"]).runs)
        == 2
    )
    assert "Wrote 2 runs to out" in cli("convert", "logs", "--to", "atif", "-o", "out").stderr
    assert (tmp_path / "out/up.json").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.json", "--to", "atfi"], "Did you mean 'atif'?"),
        (["a.json", "-o", "a.json"], "is one of the inputs"),
        (["a.json", "b.json", "--to", "atif", "-o", "c.json"], "Give -o a folder"),
        (["missing.json"], "missing.json: no such file"),
    ],
)
def test_bad_usage(cli, tmp_path, arguments, message):
    save(tmp_path, harness_writers.atif(), "a.json")
    save(tmp_path, harness_writers.mini_v1(), "b.json")
    assert message in cli("convert", *arguments, code=2).stderr
    assert (tmp_path / "a.json").read_text() == harness_writers.atif()


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(json_schema(), indent=2) + "\n")
