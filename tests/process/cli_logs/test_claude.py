import pytest

from tests.process.cli_logs.lines import (
    changed,
    claude,
    events,
    only_run,
    reply,
    result,
    sidechain,
    steps,
    use,
    user,
    write,
)
from wakeline.process.loading import read_runs
from wakeline.process.readers.registry import instruction_file
from wakeline.process.trajectory import Compaction, Interrupt, Message, Snapshot, Status, Turn


@pytest.fixture
def read(tmp_path):
    return lambda *lines: only_run(write(tmp_path / "s1.jsonl", lines))


def test_fetching_output_points_to_the_command_in_the_background(read):
    started = [reply(use("a")), result("a", "Command running in background with ID: b7x. Output is in /tmp")]
    run = read(*steps("z"), *started, reply(use("b", "TaskOutput", task_id="b7x")), result("b"))
    assert [call.continues for call in run.main.calls] == [None, None, 2]
    assert instruction_file(run) == "CLAUDE.md"


def test_blocks_of_one_reply_count_once_with_the_largest_usage(read):
    run = read(
        user("go"),
        reply("a", id="m", output=1),
        reply("b", id="m", output=90),
        reply(use("t"), id="m", output=2),
    )
    (turn,) = events(run, Turn)
    assert (turn.text, turn.context_tokens, run.main.output_tokens) == ("a\nb", 105, 90)


def test_results_between_parallel_calls_do_not_split_the_reply(read):
    run = read(reply(use("a"), id="m"), result("a", "one"), reply(use("b"), id="m"), result("b", "two"))
    assert len(events(run, Turn)) == 1
    assert [(call.number, call.result) for call in run.main.calls] == [(1, "one"), (2, "two")]


def test_a_result_written_before_its_call_is_paired(read):
    (call,) = read(user("go"), result("a", "early"), reply(use("a"))).main.calls
    assert (call.status, call.result) == (Status.OK, "early")


def test_a_call_can_lack_its_result(read):
    assert read(reply(use("a"))).main.calls[0].status is Status.UNANSWERED


def test_repeated_lines_count_once_but_blanked_ids_do_not_merge(read):
    lines = steps("a", "b")
    assert len(read(*lines, *lines).main.calls) == 2
    blanked = changed([reply(use("REDACTED"), id="REDACTED"), result("REDACTED")], uuid="REDACTED")
    run = read(*blanked, *blanked)
    assert (len(run.main.calls), run.main.output_tokens) == (2, 20)


def test_compaction_is_one_event_with_its_summary(read):
    boundary = claude(
        "system", subtype="compact_boundary", parentUuid=None, compactMetadata={"preTokens": 900}
    )
    run = read(*steps("a"), boundary, user("so far", isCompactSummary=True), *steps("b"))
    assert [(event.summary, event.tokens_before) for event in events(run, Compaction)] == [("so far", 900)]
    assert (len(run.main.calls), events(run, Message)) == (2, [])


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        ("Exit code 2\nboom", Status.ERROR, 2),
        ("The user doesn't want to proceed with this tool use.", Status.DENIED, None),
        ("This command requires approval", Status.DENIED, None),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", Status.CANCELLED, None),
        ("<tool_use_error>InputValidationError: file_path is missing", Status.MALFORMED, None),
        ("<tool_use_error>Error: No such tool available: Cat", Status.MALFORMED, None),
        ("File does not exist.", Status.ERROR, None),
    ],
)
def test_failures_are_told_apart(read, text, status, code):
    (call,) = read(reply(use("a")), result("a", text, error=True)).main.calls
    assert (call.status, call.exit_code) == (status, code)


def test_a_denial_and_its_interrupt_marker_are_one_event(read):
    denied = result("a", "The user doesn't want to proceed", error=True)
    marker = "[Request interrupted by user for tool use]"
    assert events(read(reply(use("a")), denied, user(marker)), Interrupt) == []
    assert len(events(read(*steps("a"), user("[Request interrupted by user]")), Interrupt)) == 1


def test_a_synthetic_reply_is_no_request(read):
    run = read(reply("hi"), reply("No response requested.", model="<synthetic>"))
    assert (len(events(run, Turn)), run.model) == (1, "m")


def test_only_people_are_users(read):
    injected = ["<local-command-stdout>x", "<system-reminder>x", "<task-notification>x", "<bash-input>ls"]
    injected.append("<command-name>/model</command-name><command-args>big</command-args>")
    queued = [
        claude("attachment", attachment={"type": "queued_command", "prompt": prompt})
        for prompt in ("<task-notification>done", "also this")
    ]
    run = read(user("fix it"), user("hidden", isMeta=True), *map(user, injected), *queued, reply("ok"))
    assert [message.text for message in events(run, Message) if message.role == "user"] == [
        "fix it",
        "also this",
    ]
    assert len(events(run, Message)) == 9


def test_empty_thinking_is_hidden_and_a_preview_is_cut(read):
    run = read(reply({"type": "thinking", "thinking": ""}, use("a")), result("a", "<persisted-output>start"))
    assert events(run, Turn)[0].hidden_reasoning
    assert run.main.calls[0].cut_by_log


def test_a_rewind_keeps_the_calls_and_a_local_command_is_none(read):
    first = reply("hello")
    opening = [user("hi"), first, *steps("a", "b")]
    rewound = read(*opening, user("try again", parentUuid=first["uuid"]), *steps("c"))
    assert [event.evicted for event in events(rewound, Compaction)] == [[1, 2]]
    assert len(rewound.main.calls) == 3
    assert events(read(*opening, user("<bash-input>ls", parentUuid=first["uuid"])), Compaction) == []


def test_checkpoints_and_unknown_records(read):
    saved = {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": {"a.py": {}}}}
    run = read({"type": "hologram"}, saved, {"type": "ai-title"}, *steps("a"))
    assert events(run, Snapshot)[0].paths == ["a.py"]
    assert run.notes == ["skipped 1 record of unknown type: hologram"]


def test_inline_sidechains_are_told_apart_by_their_chains(read):
    one, two = user("find x", isSidechain=True), user("find y", isSidechain=True)
    work = [
        reply(use(id), isSidechain=True, parentUuid=root["uuid"]) for id, root in (("x", one), ("y", two))
    ]
    run = read(reply(use("a", "Task", prompt="find y"), use("b", "Task", prompt="find x")), one, two, *work)
    calls_of = {agent.id: [call.id for call in agent.calls] for agent in run.agents}
    assert [calls_of[call.delegate] for call in run.main.calls] == [["y"], ["x"]]


@pytest.mark.parametrize(
    "place", ["agent-k.jsonl", "s1/subagents/agent-k.jsonl", "s1/subagents/workflows/w/agent-k.jsonl"]
)
def test_a_subagents_file_joins_and_replaces_what_was_relayed(tmp_path, place):
    child = [user("look"), *steps("x", "y")]
    relayed = claude(
        "progress", parentToolUseID="a", data={"type": "agent_progress", "agentId": "k", "message": child[1]}
    )
    done = result("a", toolUseResult={"agentId": "k", "totalTokens": 7})
    parent = write(tmp_path / "s1.jsonl", [reply(use("a", "Agent", prompt="look")), relayed, done])
    assert len(only_run(parent).agents[1].calls) == 1
    own = write(tmp_path / place, sidechain("k", child))
    for run in (only_run(parent), only_run(tmp_path)):
        assert [(agent.id, len(agent.calls), agent.output_tokens) for agent in run.agents] == [
            ("main", 1, 10),
            ("k", 2, 20),
        ]
        assert run.main.calls[0].delegate == "k"
    assert (only_run(own).subagent_of, len(only_run(own).main.calls)) == ("s1", 2)


def test_the_harnesss_own_agents_and_empty_sessions_are_skipped(tmp_path):
    write(tmp_path / "s1.jsonl", steps("a"))
    write(tmp_path / "empty.jsonl", changed([user("hi")], sessionId="s2"))
    write(tmp_path / "agent-w.jsonl", sidechain("w", [user("Warmup"), reply("Ready")]))
    write(
        tmp_path / "s1/subagents/agent-acompact-1.jsonl",
        sidechain("acompact-1", [user("sum up"), reply("ok")]),
    )
    (tmp_path / "s1/subagents/agent-acompact-1.meta.json").write_text("{}")
    loaded = read_runs([tmp_path])
    assert [len(run.agents) for run in loaded.runs] == [1]
    assert sorted(
        "warm-up" in skip.reason or skip.reason for skip in loaded.skipped if "empty" not in skip.path[-12:]
    ) == [True, True]
    assert loaded.skipped[0].reason == "no model turn"


def streamed(*lines, **fields):
    plain = ({key: value for key, value in line.items() if key != "sessionId"} for line in lines)
    return changed(plain, session_id="s1", **fields)


def test_stream_takes_output_from_the_result_and_no_outcome_from_success(read):
    init = {"type": "system", "subtype": "init", "model": "m", "tools": ["Bash"]}
    end = {
        "type": "result",
        "subtype": "success",
        "usage": {"output_tokens": 900},
        "modelUsage": {"m": {"contextWindow": 5}},
    }
    run = read(
        *streamed(init, {"type": "stream_event", "event": {}}, reply(use("a", "Task", prompt="p"))),
        *streamed(*steps("x"), parent_tool_use_id="a"),
        *streamed(result("a"), end),
    )
    assert (run.format, run.main.output_tokens, run.outcome, run.window) == (
        "claude-stream-json",
        900,
        None,
        5,
    )
    assert [len(agent.calls) for agent in run.agents] == [1, 1]
    assert (run.main.calls[0].delegate, run.tools, run.notes) == ("a", ["Bash"], [])


def test_appended_streams_are_separate_runs(tmp_path):
    init = {"type": "system", "subtype": "init"}
    second = changed(streamed(init, *steps("b")), session_id="s2")
    runs = read_runs([write(tmp_path / "out.txt", [*streamed(init, *steps("a")), *second])]).runs
    assert [run.id for run in runs] == ["s1", "s2"]


def test_qoder_zero_tokens_are_unknown_and_its_agent_id_is_no_subagent(read):
    zero = {"input_tokens": 0, "output_tokens": 0}
    run = read(
        *changed([user("hi", parentUuid=""), reply(use("a"), usage=zero)], agentId="k", isSidechain=False)
    )
    assert (run.format, run.main.output_tokens, run.subagent_of, len(run.agents)) == ("qoder", None, None, 1)
    assert events(run, Turn)[0].context_tokens is None


@pytest.mark.parametrize("opening", ["session_meta", "runtime-config"])
def test_qoder_input_includes_the_cache(read, opening):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 80, "output_tokens": 3}
    run = read(
        claude(opening, contextWindow=1000),
        reply("hi", usage=usage, timestamp=1772442000000),
        claude("active-leaf"),
    )
    (turn,) = events(run, Turn)
    assert (run.format, run.window, turn.context_tokens, turn.time, run.notes) == (
        "qoder",
        1000,
        100,
        1772442000,
        [],
    )


def test_qoder_stream(read):
    assert (
        read(*streamed({"type": "system", "subtype": "init", "qodercli_version": "1"}, reply("hi"))).agent
        == "qoder"
    )
