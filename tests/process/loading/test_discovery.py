import os
import time
from contextlib import closing
from datetime import date, timedelta
from hashlib import sha256

import pytest

from tests.process.cli_logs.lines import changed, codex, opencode_database, ran, sidechain, steps, user, write
from wakeline.core.errors import WakelineError
from wakeline.process.loading import Selection, discover, read_runs, select

DAY = 86400


def saved(path, lines, days):
    """A log from `days` ago, in a file that is new, as after a restore."""
    return write(path, changed(lines, timestamp=time.time() - days * DAY))


def found(**options):
    return sorted(run.id for run in read_runs(discover(Selection(**options))).runs)


@pytest.fixture
def logs(scratch_home):
    project = scratch_home / ".claude/projects/-w-shop"
    saved(project / "c.jsonl", changed(steps("a"), sessionId="claude", cwd="/w/shop/api"), 0.1)
    saved(project / "c/subagents/agent-k.jsonl", sidechain("k", [user("look"), *steps("b")], "claude"), 0.1)
    saved(project / "empty.jsonl", changed([user("hi")], sessionId="empty", cwd="/w/shop"), 0.2)
    rollout = [codex("session_meta", id="codex", cwd="/w/shop-web"), *ran("a")]
    saved(scratch_home / ".codex/archived_sessions/rollout-1.jsonl", rollout, 3)
    chats = scratch_home / ".gemini/tmp" / sha256(b"/w/blog").hexdigest() / "chats"
    timeless = write(
        chats / "s.jsonl", [{"sessionId": "gemini", "projectHash": "p"}, {"id": "1", "type": "gemini"}]
    )
    os.utime(timeless, (time.time() - 20 * DAY,) * 2)
    sessions = [
        (id, None, (time.time() - days * DAY) * 1000, calls)
        for id, days, calls in (("new", 2.5, ["x"]), ("idle", 2.7, []), ("old", 10, ["y"]))
    ]
    with closing(opencode_database(scratch_home / ".local/share/opencode/opencode.db", sessions)):
        yield


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({}, ["claude", "new", "old", "codex", "gemini"]),
        ({"last": 2}, ["claude", "new"]),
        ({"last": 3}, ["claude", "new", "codex"]),
        ({"since": "12h"}, ["claude"]),
        ({"since": "yesterday"}, ["claude"]),
        ({"since": "7d"}, ["claude", "new", "codex"]),
        ({"since": "1 week ago"}, ["claude", "new", "codex"]),
        ({"since": str(date.today() - timedelta(days=6))}, ["claude", "new", "codex"]),
        ({"until": "7d"}, ["old", "gemini"]),
        ({"until": "today", "since": "4d"}, ["claude", "new", "codex"]),
        ({"until": "2d", "last": 2}, ["new", "codex"]),
        ({"project": "shop"}, ["claude"]),
        ({"project": "/w/shop"}, ["claude"]),
        ({"project": "/w/blog"}, ["gemini"]),
        ({"project": "old", "last": 1}, ["old"]),
    ],
)
def test_filters(options, ids, scratch_home):
    assert found(**options) == sorted(ids)
    given = read_runs(select([scratch_home], Selection(**options))).runs
    assert sorted(run.id for run in given) == sorted(ids)


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "soon"}, "like 7d"),
        ({"since": "7"}, "like 7d"),
        ({"since": "1d", "until": "2d"}, "is not before"),
        ({"last": 0}, "1 or more"),
        ({"project": "nothing"}, "none for --project nothing"),
    ],
)
def test_filters_that_cannot_be_met(options, message):
    with pytest.raises(WakelineError, match=message):
        discover(Selection(**options))


def test_the_agents_variables_move_the_places(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with pytest.raises(
        WakelineError, match=r"(?s)CLAUDE_CONFIG_DIR/projects.*CODEX_HOME/sessions.*DATA_HOME/opencode"
    ):
        discover()
    write(tmp_path / "CLAUDE_CONFIG_DIR/projects/p/s1.jsonl", steps("a"))
    write(
        tmp_path / "CODEX_HOME/sessions/2026/03/01/rollout-1.jsonl",
        [codex("session_meta", id="x"), *ran("a")],
    )
    opencode_database(tmp_path / "XDG_DATA_HOME/opencode/opencode.db", [("o", None, 1, ["a"])]).close()
    assert sorted(found()) == ["o", "s1", "x"]


def test_a_linked_project_folder_is_followed(scratch_home, tmp_path):
    write(tmp_path / "kept/s1.jsonl", steps("a"))
    (scratch_home / ".claude/projects").mkdir(parents=True)
    (scratch_home / ".claude/projects/-srv-shop").symlink_to(tmp_path / "kept")
    assert found() == ["s1"]


def test_a_comma_in_a_variable_is_part_of_the_name_or_else_a_separator(tmp_path, monkeypatch):
    write(tmp_path / "a,b/projects/p/s1.jsonl", steps("a"))
    write(tmp_path / "c/projects/p/s2.jsonl", changed(steps("b"), sessionId="s2"))
    for value, ids in ((f"{tmp_path}/a,b", ["s1"]), (f"{tmp_path}/none,{tmp_path}/c", ["s2"])):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", value)
        assert found() == ids


@pytest.mark.parametrize("is_absolute", [True, False])
def test_opencode_db_names_the_database(scratch_home, monkeypatch, is_absolute):
    path = scratch_home / ".local/share/opencode/mine.sqlite"
    opencode_database(path, [("o", None, 1, ["a"])]).close()
    monkeypatch.setenv("OPENCODE_DB", str(path) if is_absolute else path.name)
    assert found() == ["o"]
