"""What is particular to Copilot, Cursor, Cline, Roo Code, Aider, pi, Amp, Droid, Kimi and Qwen."""

import json
import sys

import pytest

from tests.conformance import more_agent_writers as writers
from tests.conformance.formats import save
from tests.conformance.one_run import SESSION, document
from tests.process.cli_logs.lines import events, only_run, write
from wakeline.process.loading import discover, read_runs
from wakeline.process.trajectory import Compaction, Interrupt, Message, Status, Usage

EDITOR = {
    "linux": ".config/Code/User",
    "darwin": "Library/Application Support/Code/User",
    "win32": "AppData/Roaming/Code/User",
}
HISTORY = "tasks/17/api_conversation_history.json"
PLACES = {
    f".copilot/session-state/{SESSION}/events.jsonl": writers.copilot_cli,
    "<editor>/workspaceStorage/0a/chatSessions/s.jsonl": writers.copilot_vscode_changes,
    "<editor>/globalStorage/emptyWindowChatSessions/s.json": writers.copilot_vscode,
    ".cursor/projects/app/agent-transcripts/s/s.jsonl": writers.cursor,
    f"<editor>/globalStorage/saoudrizwan.claude-dev/{HISTORY}": writers.cline,
    f"<editor>/globalStorage/rooveterinaryinc.roo-cline/{HISTORY}": writers.roo,
    ".cline/data/sessions/s/s.messages.json": writers.cline_cli,
    "project/.aider.chat.history.md": writers.aider,
    ".pi/agent/sessions/--app--/s.jsonl": writers.pi,
    ".local/share/amp/threads/T-1.json": writers.amp,
    ".factory/sessions/-app/s.jsonl": writers.droid,
    ".kimi-code/sessions/w/s/agents/main/wire.jsonl": writers.kimi_code,
    ".kimi/sessions/w/s/wire.jsonl": writers.kimi_cli,
    ".qwen/projects/-app/chats/s.jsonl": writers.qwen,
}


def records(writer):
    return [json.loads(line) for line in writer().splitlines()]


def usage(*runs):
    return sum(
        (turn.usage for run in runs for agent in run.agents for turn in agent.billed_turns if turn.usage),
        Usage(),
    )


def said(run, role):
    return [message.text for message in events(run, Message) if message.role == role]


@pytest.mark.parametrize("system", EDITOR)
def test_every_agents_log_is_discovered(system, scratch_home, monkeypatch):
    logs = {
        save(scratch_home, writer(), place.replace("<editor>", EDITOR[system]))
        for place, writer in PLACES.items()
    }
    monkeypatch.chdir(scratch_home / "project")
    monkeypatch.delenv("APPDATA", raising=False)
    monkeypatch.setattr(sys, "platform", system)
    assert {job.path for job in discover()} == logs


@pytest.mark.parametrize(
    "writer",
    [writers.copilot_cli, writers.cursor, writers.pi, writers.droid, writers.kimi_code, writers.qwen],
)
def test_a_record_of_a_newer_version_is_named(writer, tmp_path):
    run = only_run(write(tmp_path / "log.jsonl", [*records(writer), {"type": "hologram"}]))
    assert (len(run.main.calls), run.notes) == (5, ["skipped 1 record of unknown type: hologram"])


def copilot(kind, agent=None, **data):
    return {"type": kind, "data": data, "agentId": agent}


def test_copilots_totals_are_shared_out_and_count_once_over_resumes(tmp_path):
    def shutdown(context, output):
        counts = {"inputTokens": context, "cacheReadTokens": context // 2, "outputTokens": output}
        return copilot("session.shutdown", modelMetrics={"m": {"usage": counts}})

    start, reply = (
        copilot("session.start", sessionId="s"),
        copilot("assistant.message", model="m", outputTokens=10),
    )
    run = only_run(
        write(tmp_path / "e.jsonl", [start, reply, reply, shutdown(1002, 20), reply, shutdown(3000, 30)])
    )
    assert usage(run) == Usage(input=1500, cache_read=1500, output=30)
    assert (
        "lower bound"
        in only_run(write(tmp_path / "e.jsonl", [start, reply, shutdown(10, 10), reply])).notes[0]
    )


def test_copilots_subagents_polls_and_refusals(tmp_path):
    def call(id, tool, text, agent=None, **arguments):
        return [
            copilot("tool.execution_start", agent, toolCallId=id, toolName=tool, arguments=arguments),
            copilot("tool.execution_complete", agent, toolCallId=id, success=True, result={"content": text}),
        ]

    task, returned = call("t", "task", "Done.")
    run = only_run(
        write(
            tmp_path / "e.jsonl",
            [
                copilot("session.start", sessionId="s"),
                *call("a", "bash", "<command started in background with shellId: 7>", command="make"),
                *call("b", "read_bash", "<shellId: 7 completed with exit code 2>", shellId="7"),
                copilot(
                    "permission.completed", toolCallId="c", result={"kind": "denied-interactively-by-user"}
                ),
                *call("c", "bash", "", command="rm -r /app"),
                copilot("tool.execution_start", toolCallId="own", toolName="bash", isUserRequested=True),
                task,
                copilot("subagent.started", "k", toolCallId="t"),
                *call("d", "view", "text", "k", path="a.py"),
                returned,
            ],
        )
    )
    assert [(call.status, call.continues, call.delegate) for call in run.main.calls] == [
        (Status.ERROR, None, None),
        (Status.OK, 1, None),
        (Status.DENIED, None, None),
        (Status.OK, None, "k"),
    ]
    assert [call.tool for call in run.agents[1].calls] == ["view"]


def test_a_chat_without_rounds_gives_the_calls_that_it_showed(tmp_path):
    shown = {"kind": "toolInvocationSerialized", "isConfirmed": {"type": 1}}
    response = [
        {**shown, "toolId": "copilot_readFile", "invocationMessage": {"uris": {"file:///my%20app/a.py": {}}}},
        {**shown, "toolId": "vscode_editFile_internal", "presentation": "hidden"},
        {
            **shown,
            "toolId": "run_in_terminal",
            "toolSpecificData": {"command": "ls"},
            "isConfirmed": {"type": 0},
        },
    ]
    save(tmp_path, '{"folder": "file:///c%3A/shop"}', "workspace.json")
    chat = {"version": 3, "responderUsername": "x", "requests": [{"response": response, "isCanceled": True}]}
    run = only_run(save(tmp_path, document(chat), "chatSessions/s.json"))
    assert [(call.operations[0].kind, call.status) for call in run.main.calls] == [
        ("read", Status.OK),
        ("list", Status.DENIED),
    ]
    assert (run.main.calls[0].operations[0].path, run.cwd, len(events(run, Interrupt))) == (
        "/my app/a.py",
        "c:/shop",
        1,
    )


def test_cursors_text_form_counts_only_without_the_other(tmp_path):
    text = "user:\n<user_query>\nFix it.\n</user_query>\n\nassistant:\n[Thinking] Look first.\n"
    text += "[Tool call] Read\n  path: /app/a.py\n[Tool result] Read\n\nassistant:\nDone.\n"
    run = only_run(save(tmp_path, text, "agent-transcripts/s.txt").parent)
    assert (run.id, run.title, [call.operations[0].path for call in run.main.calls]) == (
        "s",
        "Fix it.",
        ["/app/a.py"],
    )
    save(tmp_path, writers.cursor(), "agent-transcripts/s/s.jsonl")
    save(tmp_path, writers.cursor(), "agent-transcripts/s/subagents/k.jsonl")
    assert [len(agent.calls) for agent in only_run(tmp_path).agents] == [5, 5]


def task(folder, *exchanges, **beside):
    turns = [("user", ["<task>Fix it.</task>"])]
    for reply, *answers in exchanges:
        turns += [("assistant", [reply]), ("user", answers)]
    messages = [
        {"role": role, "content": [{"type": "text", "text": text} for text in texts]} for role, texts in turns
    ]
    files = {"api_conversation_history": messages, **beside}
    return save(folder, {f"{name}.json": document(content) for name, content in files.items()}, "17")


def test_calls_in_clines_text_and_how_they_ended(tmp_path):
    read = "<read_file><path>a.py</path></read_file>"
    diff = "------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE"
    edit = f"<replace_in_file><path>a.py</path><diff>\n{diff}\n</diff></replace_in_file>"
    resumed = "[TASK RESUMPTION] This task was interrupted just now."
    run = only_run(
        task(
            tmp_path,
            (read + read, "[read_file for 'a.py'] Result:\nold", "Tool [read_file] was not executed because"),
            (
                edit,
                "[replace_in_file for 'a.py'] Result:",
                "The tool execution failed with the following error",
            ),
            (
                edit,
                "[replace_in_file] Result:\nThe user denied this operation.\n<feedback>Not so.</feedback>",
            ),
            (edit, "[replace_in_file for 'a.py'] Result:", "Saved."),
            (read, resumed),
            (
                "<attempt_completion><result>Done.</result></attempt_completion>",
                resumed,
                "A note of the harness.",
            ),
        )
    )
    assert [call.status for call in run.main.calls] == [
        "ok",
        "error",
        "denied",
        "ok",
        "unanswered",
        "unanswered",
    ]
    assert [(step.replaced, step.written) for step in run.main.calls[3].operations] == [("old", "new")]
    assert (said(run, "user"), len(events(run, Interrupt))) == (["Fix it.", "Not so."], 1)


@pytest.mark.parametrize(
    ("beside", "format", "fresh"), [({}, "cline", 300), ({"history_item": {}}, "roo", 180)]
)
def test_a_tasks_tokens_come_from_its_display_with_rewound_requests(tmp_path, beside, format, fresh):
    counts = json.dumps({"tokensIn": 100, "tokensOut": 5, "cacheReads": 40, "cost": 0.25})
    shown = [
        {"ts": 1, "say": say, "text": counts}
        for say in ("api_req_started", "api_req_started", "deleted_api_reqs")
    ]
    loaded = read_runs([task(tmp_path, ("One.",), ("Two.",), ui_messages=shown, **beside)])
    (run,) = loaded.runs
    assert (run.format, run.id, usage(run), loaded.skipped) == (
        format,
        "17",
        Usage(fresh, 120, output=15),
        [],
    )
    assert [turn.cost_usd for turn in run.main.billed_turns] == [0.25] * 3


def test_feedback_on_a_finished_task_is_the_users_next_request(tmp_path):
    answer = (
        "[attempt_completion] Result: Done",
        "The user has provided feedback.\n<feedback>More.</feedback>",
    )
    run = only_run(task(tmp_path, ("<attempt_completion></attempt_completion>", *answer)))
    assert said(run, "user") == ["Fix it.", "More."]


def test_a_subtask_of_roo_joins_its_parent(tmp_path):
    task(
        tmp_path / "tasks",
        ("<new_task><message>Fix it.</message></new_task>", "[new_task] Result:\nDone."),
        history_item={},
    )
    task(tmp_path, ("Done.",), history_item={"parentTaskId": "17"}).rename(tmp_path / "tasks/18")
    assert [call.delegate for call in only_run(tmp_path).main.calls] == ["18"]


def test_aiders_edits_failures_and_refusals(tmp_path):
    block = "a.py\n```python\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n```\n"
    history = (
        "# aider chat started at 2026-05-01 09:00:00\n\n> Model: demo  \n\n#### /model demo  \n> Ready.  \n\n"
        f"#### Fix it,  \n#### please.  \n\n{block}\n> Tokens: 2.5k sent, 1k cache hit, 21 received.  \n"
        "> # 1 block failed to match!\n\nIt failed to exactly match lines in a.py\nTry again.  \n\n"
        f"#### A heading\n\n> Running a quote\n\n{block}\n> Tokens: 300 sent, 9 received.  \n"
        "> Cost: $0.01 message, $0.02 session.  \n> Applied edit to a.py  \n"
        "> make  \n> Run shell command? (Y)es/(N)o [Yes]: n  \n> ^C KeyboardInterrupt  \n"
    )
    run = only_run(save(tmp_path, history, ".aider.chat.history.md"))
    assert [call.status for call in run.main.calls] == [Status.ERROR, Status.OK, Status.DENIED]
    assert [(step.path, step.written) for step in run.main.calls[1].operations] == [
        (f"{tmp_path}/a.py", "new")
    ]
    assert (said(run, "user"), events(run, Interrupt)) == (["Fix it,\nplease."], [])
    assert (usage(run), run.cost_usd) == (Usage(1800, 1000, output=30), 0.02)


def test_pis_aborted_calls_never_ran_and_a_branch_is_a_rewind(tmp_path):
    entries = records(writers.pi)
    aborted = {
        **entries[2],
        "id": "x",
        "parentId": "e4",
        "message": {**entries[2]["message"], "stopReason": "aborted"},
    }
    compaction = {"type": "compaction", "id": "y", "parentId": "x", "firstKeptEntryId": "e3"}
    run = only_run(write(tmp_path / "s.jsonl", [*entries, aborted, compaction]))
    assert (len(run.main.calls), len(events(run, Interrupt))) == (5, 1)
    assert [event.evicted for event in events(run, Compaction)] == [[3, 4, 5], None]


@pytest.mark.parametrize(
    ("writer", "place"),
    [(writers.pi, "{}.jsonl"), (writers.qwen, "{}.jsonl"), (writers.kimi_code, "{}/agents/main/wire.jsonl")],
)
def test_a_forks_copy_counts_once(writer, place, tmp_path):
    whole = writer().replace("call_0000000000000", "call_abcdefghijklm").replace("-0000-4000", "-abcd-4ef9")
    session = SESSION.replace("-0000-4000", "-abcd-4ef9")
    save(tmp_path, whole, place.format("first"))
    part = "".join(whole.splitlines(keepends=True)[:7])
    save(
        tmp_path,
        part.replace(f'"id": "{session}"', '"id": "fork"').replace(f'Id": "{session}"', 'Id": "fork"'),
        place.format("fork"),
    )
    assert usage(*read_runs([tmp_path]).runs) == usage(only_run(tmp_path / place.format("first")))


def test_amps_results_say_how_calls_ended(tmp_path):
    thread = json.loads(writers.amp())
    for message, status in zip(
        thread["messages"][2::2], ("error", "cancelled", "rejected-by-user", "queued"), strict=False
    ):
        message["content"][0]["run"] = {"status": status}
    run = only_run(save(tmp_path, document(thread)))
    assert [call.status for call in run.main.calls] == ["error", "cancelled", "denied", "unanswered", "error"]


def test_droids_model_and_tokens_are_beside_its_log(tmp_path):
    save(tmp_path, writers.droid(), "s.jsonl")
    save(
        tmp_path,
        document({"model": "m", "tokenUsage": {"inputTokens": 7, "outputTokens": 3}}),
        "s.settings.json",
    )
    loaded = read_runs([tmp_path])
    assert ([(run.model, run.main.usage) for run in loaded.runs], loaded.skipped) == (
        [("m", Usage(7, output=3))],
        [],
    )


def test_kimis_subagent_joins_its_session_and_the_context_is_no_second_run(tmp_path):
    lines = records(writers.kimi_code)
    lines[4]["event"]["name"], lines[5]["event"]["result"]["output"] = "Agent", "agent_id: agent-0\n"
    summary = {"type": "usage.record", "usageScope": "session", "usage": {"inputOther": 50, "output": 7}}
    main = write(tmp_path / "s/agents/main/wire.jsonl", [*lines, summary])
    save(tmp_path, writers.kimi_cli().replace("call_", "own_"), "s/agents/agent-0/wire.jsonl")
    write(main.with_name("context.jsonl"), [{"role": "assistant", "content": "Again."}])
    for run in (only_run(tmp_path), only_run(main)):
        assert (run.id, run.main.calls[0].delegate, len(run.agents[1].calls)) == ("s", "agent-0", 5)
        assert (run.main.output_tokens, usage(run).output) == (120, 247)


@pytest.mark.parametrize(("total", "output"), [(140, 40), (150, 50)])
def test_qwens_total_says_whether_thoughts_are_counted_in(tmp_path, total, output):
    prompt, reply, *_ = records(writers.qwen)
    counts = {
        "promptTokenCount": 100,
        "candidatesTokenCount": 40,
        "thoughtsTokenCount": 10,
        "totalTokenCount": total,
    }
    piece = {**reply, "message": {"parts": [{"text": "More."}]}, "usageMetadata": counts}
    assert usage(only_run(write(tmp_path / "s.jsonl", [prompt, reply, piece]))) == Usage(100, output=output)


def test_a_droid_subagent_is_part_of_the_session_that_called_it(tmp_path):
    def message(role, block, **more):
        return {"type": "message", "message": {"role": role, "content": [block], **more}}

    def text(words):
        return {"type": "text", "text": words}

    task = {"type": "tool_use", "id": "c1", "name": "Task", "input": {"prompt": "Read cart.py"}}
    asked = [message("user", text("A notice."), visibility="both"), message("user", text("Fix it."))]
    start = {"type": "session_start", "id": SESSION}
    write(tmp_path / "a.jsonl", [start, *asked, message("assistant", task), {"type": "agent_turn_outcome"}])
    wrapped = "# Task\n---BEGIN TASK FROM PARENT AGENT---\nRead cart.py\n---END TASK FROM PARENT AGENT---"
    called = {"type": "session_start", "id": f"{SESSION[:-1]}f", "callingSessionId": SESSION}
    write(tmp_path / "b.jsonl", [called, message("user", text(wrapped)), message("assistant", text("Read."))])
    (run,) = read_runs([tmp_path]).runs
    assert (run.title, run.notes, len(run.agents)) == ("Fix it.", [], 2)
    assert run.main.calls[0].delegate == called["id"]
