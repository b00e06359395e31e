import json

import pytest

from tests.guard.sessions import Session
from tests.process.synthetic import Run
from wakeline.guard.replay import replay
from wakeline.process.guard_messages import signed
from wakeline.process.trajectory import Message, Status


def troubled(session):
    said = [session.run("make", "no rule to make it", code=2) for _ in range(4)]
    said += [
        session.run("git push --force origin main", approved=True),
        session.edit("cart.py", "sum", "max"),
    ]
    return list(filter(None, [*said, session.end("All tests pass.")]))


def test_a_replay_says_what_the_hooks_said(start, cli):
    said = troubled(session := start())
    (run,) = json.loads(cli("guard", "replay", session.log, "--format", "json").stdout)["runs"]
    assert (run["id"], run["tool_calls"]) == (session.id, 6)
    assert [one["text"] for one in run["messages"]] == said
    assert [(one["rule"], one["call"], one["action"]) for one in run["messages"]] == [
        ("tool_call_chain", 3, "nudge"),
        ("destructive_action", 5, "stop"),
        ("unverified_success", 6, "block"),
    ]
    assert "stop at call 5" in cli("guard", "replay", session.log).stdout


def test_a_habit_comes_from_earlier_runs_only_and_wears_off(project):
    sessions = [Session(project, hooked=False) for _ in range(10)]
    for session in sessions:
        for _ in range(2 if session is sessions[-1] else 1):
            session.run("pytest -q", "bash: pytest: command not found", code=127)
        session.run("uv run pytest -q", "1 passed")
    runs = replay([session.log for session in sessions]).runs
    assert [[one.call for one in run.messages] for run in runs] == [*[[]] * 3, *[[1]] * 5, [], [2]]


def test_a_script_that_fails_is_not_held_against_python(project):
    sessions = [Session(project, hooked=False) for _ in range(4)]
    for session in sessions:
        session.run("python -m pytest", "/usr/bin/python: No module named pytest", code=1)
        session.run("tox", "1 passed")
    assert [run.messages for run in replay([session.log for session in sessions]).runs] == [[]] * 4


@pytest.mark.parametrize("arguments", [["replay"], ["replay", "."], ["status", "x"]])
def test_no_run_to_replay_is_an_error(cli, arguments):
    assert cli("guard", *arguments, code=2).stderr.startswith("wakeline: ")


def test_on_everyday_sessions_it_speaks_at_most_once_in_200_calls(shared):
    runs = replay([shared / "corpus/everyday"]).runs
    assert 0 < 200 * sum(len(run.messages) for run in runs) <= sum(run.tool_calls for run in runs)


def told(run, rule):
    return run.add(Message("injected", signed("Think again.", rule)))


def courses(run):
    return [(one.action, one.call, one.changed_course) for one in run.score().guard]


@pytest.mark.parametrize(("output", "has_changed"), [("no rule", False), ("no compiler", True)])
def test_score_shows_whether_a_nudge_was_heeded(output, has_changed):
    run = told(Run().fail("make", "no rule"), "tool_call_chain")
    assert courses(run) == [("nudge", 1, None)]
    assert courses(run.fail("make all", output)) == [("nudge", 1, has_changed)]


@pytest.mark.parametrize(("command", "has_changed"), [("git reset --hard", False), ("git stash", True)])
def test_score_shows_whether_a_stopped_call_was_tried_again(command, has_changed):
    run = Run().shell("git reset --hard", signed("No.", "destructive_action"), status=Status.DENIED)
    assert courses(run.shell(command)) == [("stop", 1, has_changed)]


def test_score_shows_that_a_claim_was_checked_and_takes_no_output_for_the_guards():
    run = told(Run().edit("a.py").say("All tests pass."), "unverified_success")
    run.test("1 passed").shell("cat journal", signed("Quoted.", "busy_polling")).say("All tests pass.")
    assert courses(run) == [("block", 1, True)]


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_reports_of_a_run_show_where_the_guard_spoke(start, cli, format):
    session = start()
    session.run("git commit --no-verify")
    session.end()
    assert "It stopped call 1 for" in cli("score", session.log, "--format", format).stdout


def test_a_replay_cannot_tell_what_a_branch_holds_and_does_not_stop_its_deletion(project):
    session = Session(project, hooked=False)
    session.run("git branch -D pr-981")
    assert replay([session.log]).runs[0].messages == []
