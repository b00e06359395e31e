import json
import random
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import wakeline
from examples.sessions import FIRST_DAY, Session
from wakeline.process.archive import archive_path


def two_sessions(folder):
    starts = (FIRST_DAY, FIRST_DAY + timedelta(days=1))
    return [
        Session("A private request", start).read("secret_plan.py").say("Done.").write(folder)
        for start in starts
    ]


def test_cost_outlives_the_logs_until_it_is_forgotten(cli, own_logs):
    first, second = two_sessions(own_logs)
    before = wakeline.cost().total
    first.unlink()
    after = wakeline.cost()
    assert (after.total, len(wakeline.score().trend)) == (before, 2)
    assert "1 run whose logs are gone" in after.notes[-1]
    assert wakeline.cost(since="2026-03-03").total.runs == 1
    second.unlink()
    assert wakeline.cost().total == before
    assert "Deleted" in cli("forget").stderr
    cli("cost", code=2)


def test_the_history_is_private_and_holds_no_text(own_logs):
    two_sessions(own_logs)
    wakeline.score()
    stored = archive_path().read_bytes()
    assert [text for text in (b"private", b"secret_plan", b"/srv") if text in stored] == []
    assert (b"shop" in stored, archive_path().stat().st_mode & 0o077) == (True, 0)


def test_a_history_of_version_1_opens_whole():
    archive_path().parent.mkdir(parents=True)
    archive_path().write_bytes((Path(__file__).parents[1] / "stored/history-1.sqlite").read_bytes())
    (row,) = wakeline.cost(by="project").rows
    assert (row.key, row.runs, row.usage.output, row.cost_usd) == ("shop", 2, 480, 0.124688)


def test_named_logs_leave_no_history(weeks):
    wakeline.score(weeks)
    assert not archive_path().exists()


def test_a_resumed_session_does_not_count_its_deleted_origin_twice(own_logs):
    session = Session("Go", FIRST_DAY).read("a.py").say("Done.")
    origin = session.write(own_logs)
    session.id = "11111111-2222-4333-8444-555555555555"
    session.user("More").read("b.py").say("Done too.")
    for line in session.lines:
        line["sessionId"] = session.id
    session.write(own_logs)
    before = wakeline.cost().total.usage
    origin.unlink()
    assert wakeline.cost().total.usage == before


@pytest.mark.parametrize("damage", ["garbage", "newer"])
def test_a_history_that_cannot_be_used_is_named_and_left_alone(own_logs, damage):
    two_sessions(own_logs)
    wakeline.cost()
    if damage == "garbage":
        archive_path().write_bytes(b"no database" * 200)
    else:
        sqlite3.connect(archive_path()).execute("PRAGMA user_version = 99").connection.close()
    stored, result = archive_path().read_bytes(), wakeline.cost()
    assert (result.total.runs, archive_path().read_bytes()) == (2, stored)
    assert "cannot be used" in result.notes[-1]


def on_day(number, request="Go", **options):
    return Session(request, FIRST_DAY + timedelta(days=number), **options).read("a.py").say("Done.")


def subagent_log(parent, folder):
    helper = Session("Look around", parent.time).read("b.py").say("Seen.")
    lines = ({**line, "sessionId": parent.id, "isSidechain": True, "agentId": "a1"} for line in helper.lines)
    path = folder / parent.id / "subagents/agent-a1.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def spent(*paths):
    total = wakeline.cost(*paths).total
    return total.usage, total.cost_usd


@pytest.mark.parametrize("seed", range(3))
def test_cost_stays_as_logs_are_cut_deleted_and_restored(own_logs, seed):
    parent, draw = on_day(0), random.Random(seed)
    paths = [parent.write(own_logs), subagent_log(parent, own_logs), on_day(1).write(own_logs)]
    whole, before = {path: path.read_text().splitlines(keepends=True) for path in paths}, spent()
    for path in [paths[1], *draw.choices(paths, k=8)]:
        path.unlink(missing_ok=True)
        assert spent() == before
        path = draw.choice(paths)
        path.write_text("".join(whole[path][: draw.choice([2, None])]))
        assert spent() == before


def test_a_new_log_under_a_deleted_id_adds_to_the_earlier_days(own_logs):
    first, second = on_day(0), on_day(5)
    log = first.write(own_logs)
    (earlier,) = wakeline.cost().rows
    log.write_text("".join(json.dumps({**line, "sessionId": first.id}) + "\n" for line in second.lines))
    for _ in range(2):
        result = wakeline.cost()
        assert (result.rows, result.total.runs) == ([earlier, *wakeline.cost(log).rows], 1)


@pytest.mark.parametrize(
    ("tokens", "seconds"), [("output_tokens", 0), ("output_tokens", 3), ("input_tokens", 0)]
)
def test_a_reply_that_was_read_before_its_end_counts_once(own_logs, tokens, seconds):
    session = on_day(0)
    session.write(own_logs)
    wakeline.cost()
    last = session.lines[-1]
    last["message"]["usage"][tokens] += 500
    last["timestamp"] = (datetime.fromisoformat(last["timestamp"]) + timedelta(seconds=seconds)).isoformat()
    log = session.write(own_logs)
    assert spent() == spent(log)


def test_a_period_has_no_row_for_a_run_that_slept_through_it(own_logs, cli):
    sleeper = on_day(0)
    sleeper.time += timedelta(days=9)
    sleeper.user("More").say("Done too.").write(own_logs)
    on_day(3).write(own_logs)
    result = wakeline.cost(since="2026-03-04", until="2026-03-07")
    assert (len(result.rows), result.total.runs) == (1, 1)
    assert (
        "No run has a reply" in cli("cost", "--since", "2026-03-08", "--until", "2026-03-08", code=2).stderr
    )


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Tokyo", 20), ("America/Los_Angeles", 2)])
def test_since_and_until_go_by_the_time_zone(own_logs, cli, zone, hour):
    for day in range(10, 16):
        Session("Go", datetime(2026, 3, day, hour, tzinfo=UTC)).say("Done.").write(own_logs)
    options = [
        "--since",
        "2026-03-13",
        "--until",
        "2026-03-13",
        "--by",
        "day",
        "--format",
        "json",
        "--timezone",
    ]
    for command, table in (("cost", "rows"), ("score", "trend")):
        rows = json.loads(cli(command, *options, zone).stdout)[table]
        assert [row["key"] for row in rows] == ["2026-03-13"]


@pytest.mark.parametrize(
    ("project", "runs"),
    [("/w/api", 2), ("w/api", 2), ("API", 3), ("/w", 2), ("/w/api/src", 1), ("/x/api/", 1)],
)
def test_a_project_is_the_same_runs_with_their_logs_and_without(own_logs, project, runs):
    folders = ("/w/api", "/w/api/src", "/x/api")
    logs = [on_day(day, cwd=cwd).write(own_logs) for day, cwd in enumerate(folders)]
    projects = wakeline.cost(by="project").rows
    assert wakeline.cost(project=project).total.runs == runs
    for log in logs:
        log.unlink()
    assert wakeline.cost(project=project).total.runs == runs
    assert wakeline.cost(by="project").rows == projects


def test_a_trend_and_its_headline_cover_the_runs_whose_logs_are_gone(own_logs, cli):
    logs = two_sessions(own_logs)
    before = cli("score", "--by", "week").stdout
    for log in logs:
        log.unlink()
        assert cli("score", "--by", "week").stdout.startswith(before.rstrip())
    result = wakeline.score(by="week")
    assert (result.runs, result.trend_total.cost_usd) == ([], wakeline.cost().total.cost_usd)
    assert "text or JSON" in cli("score", "--by", "week", "--format", "html", code=2).stderr
    assert "\n  This leaves out 2 runs" in cli("score", code=2).stderr
    cli("score", "--by", "week", "--fail-under", "0.5", code=2)
    assert "absent.csv" in cli("score", "--by", "week", "--outcomes", "absent.csv", code=2).stderr


def test_a_comparison_says_how_many_runs_have_lost_their_logs(own_logs, cli):
    logs = [on_day(number).write(own_logs) for number in range(4)]
    wakeline.cost()
    logs[0].unlink()
    note = "This leaves out 1 run whose logs are gone. `wakeline score --by week` includes them."
    assert wakeline.compare(split=FIRST_DAY + timedelta(days=2)).notes[0] == note
    assert note in cli("compare", "--split", "2026-03-03", code=2).stderr
