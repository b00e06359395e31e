import gzip
import json
from contextlib import closing

import pytest

from tests.process.cli_logs.lines import events, only_run, opencode_database, tool_part, write
from wakeline.process.loading import plan, read_runs
from wakeline.process.trajectory import Compaction, Interrupt, Message, Snapshot, Status, Turn


def message(role, *parts, **info):
    return {"info": {"role": role, **info}, "parts": parts}


def export(path, *messages, **info):
    path.write_text(
        json.dumps({"info": {"id": "ses_1", "title": "t", **info}, "messages": messages}, indent=2)
    )
    return path


@pytest.fixture
def read(tmp_path):
    return lambda *messages, **info: only_run(export(tmp_path / "my-session.json", *messages, **info))


@pytest.mark.parametrize(("total", "output"), [(160, 10), (164, 14)])
def test_usage_counts_once_and_the_total_places_reasoning(read, total, output):
    tokens = {"input": 100, "output": 10, "reasoning": 4, "cache": {"read": 50}, "total": total}
    parts = {"type": "step-start", "snapshot": "abc"}, {"type": "step-finish", "tokens": tokens}
    run = read(message("assistant", *parts, tokens=tokens))
    assert [(turn.context_tokens, turn.output_tokens) for turn in events(run, Turn)] == [(150, output)]
    assert len(events(run, Snapshot)) == 1


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ({"metadata": {"exit": 1}}, Status.ERROR),
        ({"output": "<shell_metadata>\nterminated command after exceeding timeout 5 ms"}, Status.ERROR),
        ({"output": "x\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"}, Status.CANCELLED),
        ({"output": "<shell_metadata>\nUser aborted", "metadata": {"exit": 0}}, Status.OK),
        ({"status": "running"}, Status.UNANSWERED),
        ({"status": "error", "error": "Tool execution aborted"}, Status.CANCELLED),
        (
            {"status": "error", "error": "The user rejected permission to use this specific tool call"},
            Status.DENIED,
        ),
        (
            {"status": "error", "error": "Error: The read tool was called with invalid arguments"},
            Status.MALFORMED,
        ),
        ({"tool": "invalid"}, Status.MALFORMED),
    ],
)
def test_statuses(read, state, status):
    assert read(message("assistant", tool_part("a", **state))).main.calls[0].status is status


def test_pruning_compaction_and_what_only_looks_like_it(read):
    texts = {"type": "text", "text": "go"}, {"type": "text", "text": "file", "synthetic": True}
    run = read(
        message("user", *texts, summary={"diffs": []}, system="rules"),
        message("assistant", tool_part("a", time={"compacted": 5}), error={"name": "MessageAbortedError"}),
        message("user", {"type": "compaction", "auto": True}),
        message("assistant", {"type": "text", "text": "so far"}, summary=True),
    )
    assert [found.role for found in events(run, Message)] == ["system", "user", "injected"]
    assert [found.summary for found in events(run, Compaction)] == ["so far"]
    assert (run.main.calls[0].pruned, len(events(run, Interrupt))) == (True, 1)


def test_a_fork_leaves_out_what_it_copied(read):
    old, new = (
        message("assistant", tool_part(id), time={"created": time}) for id, time in (("a", 5), ("b", 20))
    )
    run = read(old, new, title="Work (fork #1)", time={"created": 10})
    assert ([call.id for call in run.main.calls], run.main.inherits_context) == (["b"], True)


def test_an_exported_child_joins_its_parent(tmp_path):
    export(
        tmp_path / "my-session.json",
        message("assistant", tool_part("a", "task", metadata={"sessionId": "ses_2"})),
    )
    export(tmp_path / "child.json", message("assistant", tool_part("b")), id="ses_2", parentID="ses_1")
    run = only_run(tmp_path)
    assert [agent.id for agent in run.agents] == ["main", run.main.calls[0].delegate]


def test_a_live_database_is_read_with_its_log_and_left_unchanged(tmp_path):
    path = tmp_path / "a b?" / "opencode-beta.db"
    sessions = [
        ("one", None, 1, ["a"]),
        ("child", "one", 2, ["b"]),
        ("empty", None, 3, []),
        ("two", None, 4, ["c"]),
    ]
    with closing(opencode_database(path, sessions)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("DELETE FROM part")
        runs = read_runs([path.parent]).runs
        assert [(run.id, [len(agent.calls) for agent in run.agents]) for run in runs] == [
            ("one", [1, 1]),
            ("two", [1]),
        ]
        assert path.with_name("opencode-beta.db-wal") in next(plan([path])).files()
    before = path.read_bytes()
    assert len(read_runs([path]).runs) == 2
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    path.write_bytes(gzip.compress(before))
    assert len(read_runs([path]).runs) == 2


def test_version_2_tables_win_over_frozen_ones(tmp_path):
    state = {
        "status": "completed",
        "input": {},
        "content": [{"type": "text", "text": "out"}],
        "metadata": {"exit": 2},
    }
    reply = {
        "model": {"id": "m"},
        "content": [{"type": "tool", "id": "new", "name": "shell", "state": state}],
    }
    rows = [(2, "assistant", reply), (1, "user", {"text": "go"}), (3, "compaction", {"summary": "so far"})]
    with closing(
        opencode_database(tmp_path / "opencode.db", [("s", None, 1, ["old"]), ("kept", None, 2, ["k"])])
    ) as writer:
        writer.executescript(
            "CREATE TABLE session_v2 (id, time_created); INSERT INTO session_v2 VALUES ('s', 1)"
        )
        for seq, type, data in rows:
            writer.execute(
                "INSERT INTO session_message VALUES (?, 's', ?, ?, ?)", (seq, type, seq, json.dumps(data))
            )
    run, kept = read_runs([tmp_path]).runs
    assert [(call.id, call.result, call.exit_code) for call in run.main.calls] == [("new", "out", 2)]
    assert (run.model, run.main.events[0].text, run.main.events[-1].summary, kept.id) == (
        "m",
        "go",
        "so far",
        "kept",
    )


def test_other_and_damaged_databases_are_skipped(tmp_path):
    with closing(opencode_database(tmp_path / "other.db", [])) as writer:
        writer.execute("DROP TABLE session")
    (tmp_path / "cut.db").write_bytes((tmp_path / "other.db").read_bytes()[:200])
    cut, other = read_runs([tmp_path]).skipped
    assert "SQLite cannot read it" in cut.reason
    assert "without OpenCode's tables" in other.reason


def test_storage_folders(tmp_path):
    session = write(tmp_path / "session/p/ses_1.json", [{"id": "ses_1", "directory": "/w"}])
    piece = write(tmp_path / "message/ses_1/m1.json", [{"id": "m1", "role": "assistant"}])
    write(tmp_path / "part/m1/p1.json", [tool_part("a")])
    (tmp_path / "part/m1/p2.json").write_text('{"type": "to')
    for path in (tmp_path, session):
        loaded = read_runs([path])
        assert [(run.format, run.cwd, len(run.main.calls)) for run in loaded.runs] == [
            ("opencode-storage", "/w", 1)
        ]
        assert "m1/p2.json was skipped" in loaded.skipped[0].reason
    assert "give the whole folder" in read_runs([piece]).skipped[0].reason


def test_run_stream(tmp_path):
    parts = [
        {"type": "step-start"},
        tool_part("a"),
        {"type": "step-finish", "tokens": {"input": 5, "output": 3}},
    ]
    run = only_run(
        write(tmp_path / "out", [{"type": "x", "sessionID": "ses_1", "part": part} for part in parts * 2])
    )
    assert (run.format, len(events(run, Turn)), run.main.output_tokens) == ("opencode-run-json", 2, 6)
