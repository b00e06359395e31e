import json

import pytest
import zstandard

from tests.process.cli_logs.lines import (
    changed,
    codex,
    event,
    events,
    item,
    only_run,
    ran,
    said,
    spawned_by,
    write,
)
from wakeline.process.operations import offered_kinds
from wakeline.process.readers.registry import instruction_file
from wakeline.process.trajectory import Compaction, Interrupt, Message, Status, Turn

PARENT, CHILD = "019d0000-0000-7000-8000-000000000001", "019d0000-5000-7000-8000-000000000002"
OLD_TURN, NEW_TURN = "019d0000-1000-7000-8000-000000000003", "019d0000-5001-7000-8000-000000000004"
HEADER = codex("session_meta", id=PARENT, cwd="/w")


@pytest.fixture
def read(tmp_path):
    return lambda *lines: only_run(write(tmp_path / "log.jsonl", lines))


def tokens(total, last):
    usage = {
        "total_token_usage": {"output_tokens": total},
        "last_token_usage": {"input_tokens": 50, "output_tokens": last},
    }
    return event("token_count", info={**usage, "model_context_window": 1000})


def shell(state, output="out"):
    return f"Chunk ID: {len(state)}\nWall time: 1.5 seconds\nProcess {state}\nOutput:\n{output}"


def test_totals_are_repeated_and_reset(read):
    first = [event("token_count", info=None), *ran("a"), tokens(10, 10), tokens(10, 10)]
    run = read(HEADER, *first, *ran("b"), tokens(30, 20), *ran("c"), tokens(5, 5))
    assert [turn.output_tokens for turn in events(run, Turn)] == [10, 20, 5]
    assert (run.window, events(run, Turn)[0].context_tokens) == (1000, 50)


def test_usage_records_count_alone_or_beside_totals(read):
    record = codex("token_usage_record", response_id="r", usage={"input_tokens": 50, "output_tokens": 10})
    for usage in ([record], [record, record], [record, tokens(10, 10)], [tokens(10, 10), record]):
        assert read(HEADER, *ran("a"), *usage).main.output_tokens == 10


def test_display_events_and_replacement_history_are_no_activity(read):
    echoes = [event("user_message", message="go"), event("item_completed", item={"type": "UserMessage"})]
    compacted = codex("compacted", message="", replacement_history=[ran("old")[0]["payload"]])
    run = read(
        HEADER, said("user", "go"), *echoes, said("assistant", "ok"), compacted, event("context_compacted")
    )
    assert [type(found) for found in run.main.events] == [Message, Turn, Compaction]


def test_rules_and_context_are_not_the_user(read):
    texts = ["# AGENTS.md instructions for /w", "<environment_context>", "<subagent_notification>", "go"]
    run = read(HEADER, said("developer", "rules"), *(said("user", text) for text in texts), *ran("a"))
    assert [message.role for message in events(run, Message)] == [
        "system",
        "system",
        "injected",
        "injected",
        "user",
    ]


def test_parallel_calls_join_on_their_ids(read):
    (a, out_a), (b, out_b) = ran("a", "one"), ran("b", "two")
    run = read(HEADER, a, b, out_b, out_a)
    assert ([call.result for call in run.main.calls], len(events(run, Turn))) == (["one", "two"], 1)


@pytest.mark.parametrize(
    ("output", "status", "code"),
    [
        (shell("exited with code 0", "Process exited with code 3"), Status.OK, 0),
        (shell("exited with code 1"), Status.ERROR, 1),
        ("Exit code: 2\nWall time: 0 seconds\nOutput:\nno", Status.ERROR, 2),
        (json.dumps({"output": "no", "metadata": {"exit_code": 4}}), Status.ERROR, 4),
        (
            [{"text": "Script failed\nWall time 0 seconds\nOutput:\n"}, {"text": "Script error"}],
            Status.ERROR,
            None,
        ),
        ("apply_patch verification failed: no such lines", Status.ERROR, None),
        ("failed to parse function arguments: x", Status.MALFORMED, None),
        ('exec_command failed for `x`: CreateProcess { message: "Rejected(no)" }', Status.DENIED, None),
        ("exec command rejected by user", Status.DENIED, None),
        ("aborted by user after 3s", Status.CANCELLED, None),
    ],
)
def test_the_fate_of_a_call_is_read_from_its_text(read, output, status, code):
    (call,) = read(HEADER, *ran("a", output)).main.calls
    assert (call.status, call.exit_code) == (status, code)


def test_equal_output_has_equal_text_whatever_its_timing(read):
    run = read(
        HEADER,
        *ran("a", shell("exited with code 0")),
        *ran("b", shell("exited with code 0").replace("1.5", "9")),
    )
    assert {(call.result, call.result_digest) for call in run.main.calls} == {
        ("out", run.main.calls[0].result_digest)
    }


def test_an_exit_code_on_a_later_poll_belongs_to_the_command(read):
    poll = ran("b", shell("exited with code 1"), "write_stdin", session_id=7, chars="")
    command, polled = read(HEADER, *ran("a", shell("running with session ID 7")), *poll).main.calls
    assert (command.status, command.exit_code, polled.status) == (Status.ERROR, 1, Status.OK)
    assert (command.continues, polled.continues) == (None, 1)


def test_a_poll_in_a_script_points_to_the_script_that_started_the_process(read):
    def script(id, code, printed):
        output = f'Script completed\nOutput:\n{{"wall_time_seconds":1.5,{printed},"output":""}}'
        call = item("custom_tool_call", name="exec", call_id=id, input=f"text(await tools.{code})")
        return [call, item("custom_tool_call_output", call_id=id, output=output)]

    poll = 'write_stdin({session_id: 7, chars: ""})'
    started = script("a", 'exec_command({cmd: "make"})', '"session_id":7')
    run = read(HEADER, *started, *script("b", poll, '"session_id":7'), *script("c", poll, '"exit_code":2'))
    assert [call.continues for call in run.main.calls] == [None, 1, 1]
    assert [call.status for call in run.main.calls] == [Status.ERROR, Status.OK, Status.OK]


def test_an_image_viewer_is_no_read_tool(read):
    run = read(HEADER, *ran("a", name="view_image", path="shot.png"))
    assert run.main.calls[0].operations[0].kind == "read"
    assert offered_kinds(run) == set()
    assert instruction_file(run) == "AGENTS.md"


def test_an_exit_code_can_come_from_an_event(read):
    call, output = ran("a")
    ended = event("exec_command_end", call_id="a", exit_code=3)
    for order in ((call, ended, output), (call, output, ended)):
        assert read(HEADER, *order).main.calls[0].exit_code == 3


def test_code_mode_is_one_call_and_a_hosted_search_is_none(read):
    script = 'await tools.exec_command({cmd: "cat a.py"})'
    output = [{"text": "Script completed\nWall time 1 seconds\nOutput:\n"}, {"text": "body"}]
    run = read(
        HEADER,
        item("web_search_call", action={"query": "x"}),
        item("custom_tool_call", name="exec", call_id="a", input=script),
        item("custom_tool_call_output", call_id="a", output=output),
    )
    assert [(call.arguments, call.result) for call in run.main.calls] == [({"input": script}, "body")]


def test_interrupts_and_rollbacks(read):
    lines = [event("task_started", turn_id="1"), *ran("a"), event("task_started", turn_id="2"), *ran("b")]
    run = read(
        HEADER, *lines, event("turn_aborted", reason="interrupted"), event("thread_rolled_back", num_turns=1)
    )
    assert (len(events(run, Interrupt)), events(run, Compaction)[0].evicted, len(run.main.calls)) == (
        1,
        [2],
        2,
    )


def test_legacy_rollouts_have_no_envelope(read):
    header = {"id": "old", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
    run = read(header, {"record_type": "state"}, *(line["payload"] for line in ran("a")))
    assert (run.id, len(run.main.calls), run.main.output_tokens, run.notes) == ("old", 1, None, [])


def forked(*, turns=(OLD_TURN, NEW_TURN), handover=(), **header):
    opening = codex("session_meta", id=CHILD, source=spawned_by(PARENT), **header)
    copy = [opening, HEADER, event("task_started", turn_id=turns[0]), *ran("a"), tokens(10, 10), *handover]
    return [*copy, event("task_started", turn_id=turns[1]), *ran("own"), tokens(14, 4)]


@pytest.mark.parametrize(
    "lines",
    [
        forked(forked_from_id=PARENT),
        forked(),
        forked(turns=("1", "2"), handover=ran("spawn", "You are the newly spawned agent.")),
        changed(forked(turns=("1", "2")), timestamp="2026-03-01T00:00:00Z"),
        [
            {**line, "ordinal": n}
            for n, line in enumerate(forked(turns=("1", "2"), subagent_history_start_ordinal=6))
        ],
    ],
    ids=["ids", "no fork field", "handover", "burst", "ordinal"],
)
def test_a_forks_replay_is_left_out(read, lines):
    run = read(*lines)
    assert ([call.id for call in run.main.calls], run.main.output_tokens) == (["own"], 4)
    assert (run.id, run.subagent_of, run.main.inherits_context) == (CHILD, PARENT, True)


@pytest.mark.parametrize(
    "spawn",
    [
        ran("s", json.dumps({"agent_id": CHILD}), "spawn_agent"),
        [*ran("s", "{}", "spawn_agent"), event("sub_agent_activity", event_id="s", agent_thread_id=CHILD)],
    ],
)
def test_children_join_from_a_later_day_and_from_zstd(tmp_path, spawn):
    parent = write(tmp_path / "2026/03/31/rollout-a.jsonl", [HEADER, *ran("a"), *spawn])
    child = write(tmp_path / "2026/04/01/rollout-b.jsonl.zst", forked())
    child.write_bytes(zstandard.compress(child.read_bytes()))
    review = codex("session_meta", id="r", source={"subagent": "review"}, parent_thread_id=CHILD)
    write(tmp_path / "2026/04/01/rollout-c.jsonl", [review, *ran("r1")])
    for run in (only_run(parent), only_run(tmp_path)):
        assert [(agent.id, agent.parent) for agent in run.agents] == [
            ("main", None),
            (CHILD, "main"),
            ("r", CHILD),
        ]
        assert run.main.calls[1].delegate == CHILD


def test_exec_json_merges_items_and_yields_to_the_rollout(tmp_path):
    command = {"id": "1", "type": "command_execution", "command": "ls"}
    lines = [
        {"type": "thread.started", "thread_id": PARENT},
        {"type": "item.started", "item": command},
        {"type": "item.updated", "item": command},
        {
            "type": "item.completed",
            "item": {**command, "aggregated_output": "no", "exit_code": 1, "status": "failed"},
        },
        {"type": "item.completed", "item": {**command, "id": "2", "status": "declined"}},
        {"type": "item.completed", "item": {"id": "3", "type": "mcp_tool_call", "server": "s", "tool": "t"}},
        {"type": "item.completed", "item": {"id": "4", "type": "todo_list"}},
        {"type": "turn.completed", "usage": {"output_tokens": 9}},
        {"type": "turn.failed"},
    ]
    stream = write(tmp_path / "codex.txt", lines)
    stream.write_text("Reading prompt from stdin...\n" + stream.read_text())
    run = only_run(stream)
    assert [call.status for call in run.main.calls] == [Status.ERROR, Status.DENIED, Status.OK]
    assert (run.main.calls[2].tool, run.main.output_tokens) == ("mcp__s__t", 9)
    write(tmp_path / "rollout.jsonl", [HEADER, *ran("a"), *ran("b"), *ran("c")])
    assert only_run(tmp_path).format == "codex-rollout"


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        (event("mcp_tool_call_end", call_id="a", result={"Err": "timed out"}), Status.ERROR),
        (event("mcp_tool_call_end", call_id="a", result={"Ok": {"isError": True}}), Status.ERROR),
        (event("mcp_tool_call_end", call_id="a", result={"Ok": {"text": '"isError":true'}}), Status.OK),
        (event("item_completed", item={"type": "McpToolCall", "id": "a", "status": "failed"}), Status.ERROR),
    ],
)
def test_an_event_says_whether_an_mcp_call_failed(read, ending, status):
    call, output = ran("a", name="mcp__github__fetch_pr", number=1)
    for order in ((call, ending, output), (call, output, ending)):
        assert read(HEADER, *order).main.calls[0].status is status


def test_a_paginated_file_links_its_subagent_by_an_item(read):
    activity = event("item_completed", item={"type": "SubAgentActivity", "id": "a", "agent_thread_id": CHILD})
    assert read(HEADER, *ran("a", name="spawn_agent", message="Go"), activity).main.calls[0].delegate == CHILD


def test_a_rewound_thread_is_one_run(tmp_path):
    def task(*ids):
        return [event("task_started"), *(line for id in ids for line in ran(id))]

    first = [{**line, "ordinal": n} for n, line in enumerate([HEADER, *task("a", "b"), *task("c")])]
    header = codex("session_meta", id=PARENT, history_base={"end_ordinal_exclusive": 6})
    write(tmp_path / f"rollout-1-{PARENT}.jsonl", first)
    write(tmp_path / f"rollout-2-{PARENT}_{CHILD}.jsonl", [header, *task("d")])
    run = only_run(tmp_path)
    assert [call.id for call in run.main.calls] == ["a", "b", "c", "d"]
    assert [event.evicted for event in events(run, Compaction)] == [[3]]


@pytest.mark.parametrize("asked_at_once", [True, False])
def test_a_copy_that_only_its_times_give_away_is_left_out(read, asked_at_once):
    burst = "2026-01-01T00:00:00Z"
    copy = changed([HEADER, said("user", "Old."), *ran("a")], timestamp=burst)
    prompt = {**said("user", "New."), **({"timestamp": burst} if asked_at_once else {})}
    run = read(codex("session_meta", id=CHILD), *copy, prompt, *ran("b"))
    assert ([call.id for call in run.main.calls], run.title) == (["b"], "New.")
