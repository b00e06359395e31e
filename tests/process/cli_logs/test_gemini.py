import json

import pytest

from tests.process.cli_logs.lines import events, only_run, write
from wakeline.process.trajectory import Compaction, Interrupt, Message, Status

HEADER = {"sessionId": "s1", "projectHash": "p"}


@pytest.fixture
def read(tmp_path):
    return lambda *lines: only_run(write(tmp_path / "chat.jsonl", [HEADER, *lines]))


def said(id, content, type="user"):
    return {"id": id, "type": type, "content": content}


def reply(id, response=None, **call):
    result = [{"functionResponse": {"response": response or {"output": "ok"}}}]
    made = {"id": f"c{id}", "name": "run_shell_command", "args": {"command": "ls"}, "result": result, **call}
    return {
        **said(id, "", "gemini"),
        "tokens": {"input": 90, "output": 10, "thoughts": 5},
        "toolCalls": [made],
    }


def test_a_message_written_again_counts_once(read):
    run = read({**reply("1"), "toolCalls": []}, reply("1"), reply("1"))
    assert (len(run.main.calls), run.main.output_tokens) == (1, 15)


def test_replaced_and_rewound_steps_are_kept(read):
    summary = {
        "$set": {"messages": [said("s", "<state_snapshot>so far"), said("t", "Got it", "gemini"), reply("3")]}
    }
    run = read(reply("1"), said("u", "more"), reply("2"), {"$rewindTo": "u"}, reply("3"), summary, reply("4"))
    assert (len(run.main.calls), run.main.output_tokens) == (4, 60)
    assert [(event.evicted, event.summary[:6]) for event in events(run, Compaction)] == [
        ([2], ""),
        (None, "<state"),
    ]


def test_context_and_results_are_not_the_user(read):
    opening = {"$set": {"messages": [said("0", [{"text": "<session_context>x"}])]}}
    echo = said("e", [{"functionResponse": {"response": {"output": "ok"}}}])
    run = read(opening, said("u", "go"), reply("1"), echo, said("i", "Request cancelled.", "info"))
    assert ([message.role for message in events(run, Message)], len(events(run, Interrupt))) == (
        ["injected", "user"],
        1,
    )


@pytest.mark.parametrize(
    ("response", "logged", "status"),
    [
        ({"output": "Output: no\nExit Code: 2"}, "success", Status.ERROR),
        ({"error": "params must have required property 'command'"}, "error", Status.MALFORMED),
        ({"error": "[Operation Cancelled] Reason: User denied execution."}, "cancelled", Status.DENIED),
        ({"error": "Operation cancelled"}, "cancelled", Status.CANCELLED),
    ],
)
def test_statuses(read, response, logged, status):
    assert read(reply("1", response, status=logged)).main.calls[0].status is status


def test_one_document_named_jsonl_and_its_subagent(tmp_path):
    write(tmp_path / "s1/k.jsonl", [{**HEADER, "sessionId": "k", "kind": "subagent"}, reply("x")])
    parent = tmp_path / "session.jsonl"
    parent.write_text(json.dumps({**HEADER, "messages": [reply("1", agentId="k")]}, indent=2))
    for run in (only_run(parent), only_run(tmp_path)):
        assert [(agent.id, len(agent.calls)) for agent in run.agents] == [("main", 1), ("k", 1)]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Command was automatically cancelled because it exceeded the timeout of 5.0 minutes", Status.ERROR),
        ("Output: (empty)\nSignal: 9", Status.ERROR),
        ("Output: done\nSignal: (none)", Status.OK),
        ("Command was cancelled by user before it could complete.", Status.CANCELLED),
    ],
)
def test_a_killed_command_is_not_ok(read, output, status):
    assert read(reply("a", {"output": output})).main.calls[0].status is status


@pytest.mark.parametrize("text", ["Request cancelled.", "User cancelled the request."])
def test_both_wordings_of_an_interrupt(read, text):
    assert len(events(read(reply("a"), said("b", text, "info")), Interrupt)) == 1
