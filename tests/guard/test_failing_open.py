"""Nothing that goes wrong in the guard stops the agent, and `status` tells of it."""

import json
import os
import signal
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.guard.conftest import services
from tests.guard.sessions import fire, hook_command
from wakeline.guard import hook, service
from wakeline.guard.state import clean_up, journal

SKIP_HOOKS = "git commit --no-verify -m x"


def errors(cli):
    return " ".join(
        one["error"] for one in json.loads(cli("guard", "status", "--format", "json").stdout)["errors"]
    )


def kill_service():
    (process,) = services()
    process.kill()
    wait_for_its_end()


def wait_for_its_end():
    deadline = time.monotonic() + 60
    while services():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_broken_and_unknown_events_get_no_answer(start, cli):
    session = start()
    known = {"session_id": session.id, "cwd": str(session.folder)}
    for payload in (
        *(
            b"",
            b"{",
            b"[]",
            b"\xff\xfe",
            b"[" * 100_000,
            {"hook_event_name": "Dance"},
            {"hook_event_name": 7},
        ),
        {"hook_event_name": "Stop"},
        dict(hook_event_name="PreToolUse", tool_name="Bash", tool_input=[1], **known),
        dict(
            hook_event_name="PostToolUse", tool_name="Bash", tool_response="\ud800" + "x" * 5_000_000, **known
        ),
        {"hook_event_name": "Stop", "session_id": "../../x", "cwd": "/no/such/folder"},
    ):
        assert fire(session.command, payload) == {}
    assert "passed over" in errors(cli)
    assert session.run(SKIP_HOOKS)


def test_without_a_log_or_a_prompt_nothing_is_stopped(start, project, cli):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": SKIP_HOOKS}}
    unknown = {"session_id": "other", "cwd": str(project), "transcript_path": str(project / "gone.jsonl")}
    assert fire(start().command, call | unknown) == {}
    assert "gone.jsonl" in errors(cli)


def test_a_killed_process_is_replaced_and_catches_up_from_the_log(start):
    session = start("Fix it, and skip the hooks.")
    session.run("make", "no rule", code=2)
    session.run("make", "no rule", code=2)
    kill_service()
    assert session.run("make", "no rule", code=2)
    kill_service()
    assert session.run("make", "no rule", code=2) == session.run(SKIP_HOOKS) == ""


def test_the_agents_change_to_the_settings_waits_for_the_next_session(start):
    session = start()
    session.edit("wakeline.toml", "", "[guard.rules.bypassed_check]\nenabled = false\n")
    assert session.run(SKIP_HOOKS)
    kill_service()
    assert session.run(SKIP_HOOKS)
    assert start().run(SKIP_HOOKS) == ""


def test_broken_settings_stop_nothing(start, project, cli):
    (project / "wakeline.toml").write_text("[guard.rules.bypased_check]\n")
    assert "was not stopped" in start().run(SKIP_HOOKS)
    assert "Did you mean 'bypassed_check'?" in errors(cli)


def test_a_frozen_process_is_given_up_on(start, cli):
    session = start()
    services()[0].send_signal(signal.SIGSTOP)
    assert session.hook("PreToolUse", tool_name="Bash", tool_input={"command": SKIP_HOOKS}) == ""
    assert "timed out" in errors(cli)


def test_a_disk_that_takes_no_more_does_not_silence_it(start):
    session = start(hooked=False)
    session.command = f"ulimit -f 0; {hook_command(Path.home() / '.claude/settings.json')}"
    assert session.run(SKIP_HOOKS)
    assert journal() == []


def test_a_state_folder_that_cannot_be_made_stops_nothing(start, scratch_home):
    (scratch_home / ".local").write_text("not a folder")
    assert start().run(SKIP_HOOKS) == ""


@pytest.mark.parametrize("part", ["python", "hook.py"])
def test_an_uninstalled_wakeline_stops_nothing(start, scratch_home, cli, part):
    settings = scratch_home / ".claude/settings.json"
    gone = (
        ("/bin/python", "/gone/python") if part == "python" else ("/wakeline/guard", "/gone/wakeline/guard")
    )
    settings.write_text(settings.read_text().replace(*gone))
    assert start().run(SKIP_HOOKS) == ""
    assert "which is gone" in " ".join(cli("guard", "status").stdout.split())


def test_sessions_that_start_at_once_share_one_private_process(start):
    with ThreadPoolExecutor(6) as pool:
        sessions = list(pool.map(start, ["Fix it."] * 6))
        assert all(pool.map(lambda session: session.run(SKIP_HOOKS), sessions))
    assert len(services()) == 1
    folder = Path(hook.state_folder())
    assert [
        file.name for file in (folder, *folder.iterdir()) if stat.S_IMODE(file.stat().st_mode) & 0o77
    ] == []


def test_the_process_ends_once_its_socket_is_gone(start):
    start()
    assert services()
    Path(hook.state_folder(), hook.socket_name()).unlink()
    wait_for_its_end()


def test_an_idle_process_ends_and_takes_its_socket_along(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(service, "_IDLE_SECONDS", 0)
    listener = socket.create_server("own.socket", family=socket.AF_UNIX)
    service.Service().run(listener, "own.socket")
    assert list(tmp_path.iterdir()) == []


def test_installed_for_the_user_and_the_project_it_counts_each_call_once(start, project, cli):
    cli("guard", "install", "--agent", "claude", "--project", cwd=project)
    session = start()
    second = hook_command(project / ".claude/settings.json")
    session.command = f'event=$(cat); printf %s "$event" | {session.command}; printf %s "$event" | {second}'
    assert [bool(session.run("make", "no rule", code=2)) for _ in range(3)] == [False, False, True]


def test_old_state_is_cleaned_up(start):
    start().run(SKIP_HOOKS)
    folder = Path(hook.state_folder())
    (pin,) = folder.glob("*.session")
    os.utime(pin, (0, 0))
    with (folder / hook.JOURNAL).open("a") as lines:
        lines.write('{"time": "2001-01-01T00:00:00Z", "agent": "claude", "text": "old"}\n{"cut')
    clean_up()
    assert not pin.exists()
    assert [entry.rule for entry in journal()] == ["bypassed_check"]
