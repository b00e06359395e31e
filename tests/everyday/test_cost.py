import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

import wakeline
from examples.sessions import FIRST_DAY, Session
from wakeline.process.projects import Place, project_name, project_names

# Dollars a token for claude-sonnet-4-5.
INPUT, CACHED, WRITTEN, OUTPUT = 3e-6, 0.3e-6, 3.75e-6, 15e-6
NOISE = "\n".join(f"Collecting package-{n} (from requirements)" for n in range(600))


def replies(session):
    return [line["message"] for line in session.lines if line["type"] == "assistant"]


def only_run(session, folder, **options):
    (run,) = wakeline.score(session.write(folder), **options).runs
    return run


def busy(session, calls):
    for number in range(calls):
        session.edit(f"part{number}.py")
    return session


def test_each_reply_is_priced_by_its_own_model_and_kind_of_token(tmp_path):
    session = Session("Go", FIRST_DAY).say("One").user("More").say("Two")
    first, second = replies(session)
    first["usage"] = {"input_tokens": 100, "cache_creation_input_tokens": 1000, "output_tokens": 10}
    first["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 400, "ephemeral_5m_input_tokens": 600}
    second["model"] = "claude-haiku-4-5"
    second["usage"] = {"input_tokens": 5, "cache_read_input_tokens": 1000, "output_tokens": 20}
    run = only_run(session, tmp_path)
    assert (run.usage.input, run.usage.cache_read, run.usage.cache_write, run.usage.output) == (
        105,
        1000,
        1000,
        30,
    )
    sonnet = 100 * INPUT + 600 * WRITTEN + 400 * 2 * INPUT + 10 * OUTPUT
    assert run.cost_usd == pytest.approx(sonnet + 5 * 1e-6 + 1000 * 0.1e-6 + 20 * 5e-6, abs=1e-6)
    assert (run.project, run.ended) == ("shop", "2026-03-02T09:00:16Z")


def test_a_payload_costs_once_and_then_the_cached_rate_in_each_later_reply(tmp_path):
    session = busy(Session("Go", FIRST_DAY).shell("pip install -r requirements.txt", NOISE), 20).say("Done.")
    run = only_run(session, tmp_path)
    (finding,) = run.notable
    assert finding.wasted_usd == pytest.approx(finding.wasted_tokens * (WRITTEN + 20 * CACHED), abs=1e-6)
    assert run.wasted_usd == pytest.approx(finding.wasted_usd, abs=1e-5)


def test_a_poll_costs_its_whole_input(tmp_path):
    session = Session("Wait for CI", FIRST_DAY)
    for second in range(12):
        session.shell("gh run view 812", f"in_progress, {second} s")
    run = only_run(session.say("It passed."), tmp_path)
    (finding,) = run.notable
    usages = [reply["usage"] for reply in replies(session)[1:12]]
    whole = sum(
        3 * INPUT + one["cache_read_input_tokens"] * CACHED + one["cache_creation_input_tokens"] * WRITTEN
        for one in usages
    )
    assert (finding.rule, finding.calls) == ("busy_polling", list(range(2, 13)))
    assert finding.wasted_usd == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_findings_share_no_token_and_never_cost_more_than_the_run(tmp_path, seed):
    draw, session = random.Random(seed), Session("Go", FIRST_DAY)
    moves = [
        lambda: session.shell("pip install -r requirements.txt", NOISE),
        lambda: session.read(f"{draw.choice('ab')}.py", lines=400),
        lambda: session.shell("make", "Exit code 2\nmake: *** No rule to make target", failed=True),
        lambda: session.shell("gh run view 1", "in_progress"),
        lambda: session.edit("a.py"),
    ]
    for move in draw.choices(moves, [1, 3, 3, 6, 1], k=60):
        move()
    for reply in replies(session) if seed % 2 else ():  # counts that are far below the text
        reply["usage"] = {"input_tokens": 20, "output_tokens": 1}
    run = only_run(session, tmp_path)
    assert run.wasted_tokens == sum(finding.wasted_tokens for finding in run.findings) > 0
    assert run.wasted_usd == pytest.approx(sum(finding.wasted_usd for finding in run.findings), abs=1e-4)
    assert 0 < run.wasted_usd <= run.cost_usd


def test_an_unknown_model_costs_null_until_the_settings_price_it(tmp_path, cli):
    Session("Go", FIRST_DAY, model="acme-large").say("Done.").write(tmp_path / "logs")
    result = json.loads(cli("cost", "logs", "--format", "json").stdout)
    assert (result["total"]["cost_usd"], result["total"]["wasted_usd"]) == (None, None)
    assert result["unpriced"] == {"acme-large": 14_124}
    assert "$0" not in cli("cost", "logs").stdout
    (tmp_path / "wakeline.toml").write_text("[cost.prices.acme-large]\ninput = 1\noutput = 1\n")
    assert json.loads(cli("cost", "logs", "--format", "json").stdout)["total"]["cost_usd"] == 0.014124


def test_a_log_with_no_usage_or_times_says_so(tmp_path):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "run.json").write_text(json.dumps({"messages": messages}))
    result = wakeline.cost(tmp_path / "run.json")
    assert [(row.key, row.runs, row.usage, row.cost_usd) for row in result.rows] == [
        ("unknown", 1, None, None)
    ]
    assert "hold no token counts" in result.notes[0]


def test_output_that_was_logged_too_low_is_called_a_lower_bound(tmp_path):
    session = Session("Go", FIRST_DAY).call(
        "Write", {"file_path": "/srv/shop/a.py", "content": "x = 1\n" * 2000}, "ok"
    )
    result = wakeline.score(session.write(tmp_path))
    assert (result.runs[0].usage.output, result.runs[0].estimated_output) == (120, 3003)
    assert "lower bound" in result.notes[0]


def test_days_go_by_each_replys_time_in_the_chosen_zone(tmp_path):
    Session("Go", datetime(2026, 3, 2, 23, 50, tzinfo=UTC)).say("One").pause(20).user("On").say("Two").write(
        tmp_path
    )
    days = {
        zone: [row.key for row in wakeline.cost(tmp_path, timezone=zone).rows]
        for zone in ("UTC", "Asia/Tokyo")
    }
    assert days == {"UTC": ["2026-03-02", "2026-03-03"], "Asia/Tokyo": ["2026-03-03"]}
    assert [row.key for row in wakeline.cost(tmp_path, timezone="UTC", since="2026-03-03T00:00Z").rows] == [
        "2026-03-03"
    ]
    with pytest.raises(wakeline.WakelineError, match="Europe/Berlin"):
        wakeline.cost(tmp_path, timezone="berlin")


@pytest.mark.parametrize("by", ["day", "week", "month", "project", "model", "agent", "run"])
def test_rows_add_up_to_the_total(weeks, by):
    result = wakeline.cost(weeks, by=by)
    assert sum(row.runs for row in result.rows) == result.total.runs == 30
    assert sum(row.usage.cache_read for row in result.rows) == result.total.usage.cache_read
    assert sum(row.wasted_usd for row in result.rows) == pytest.approx(result.total.wasted_usd, abs=1e-4)


@pytest.mark.parametrize("format", ["text", "csv", "markdown", "html"])
def test_every_format_holds_every_week(cli, weeks, format):
    shown = cli("cost", weeks, "--by", "week", "--timezone", "UTC", "--format", format).stdout
    assert [day for day in ("2026-03-02", "2026-03-09", "2026-03-16") if day not in shown] == []


@pytest.mark.parametrize(
    "folder",
    [
        "/srv/shop",
        r"C:\code\shop",
        "/srv/shop/.claude/worktrees/fix-tax",
        "/srv/shop.worktrees/fix-tax",
        "/Users/ada/.codex/worktrees/a1b2/shop",
        "/Users/ada/conductor/workspaces/shop/lima",
    ],
)
def test_a_work_tree_belongs_to_its_project(folder):
    assert project_name(folder) == "shop"


def test_waste_ends_where_the_context_was_pruned_without_a_mark(tmp_path):
    def flood(folder, *, pruned):
        session = Session("Go", FIRST_DAY).shell("npm install", "npm warn deprecated left-pad@1.0\n" * 3000)
        for number in range(40):
            session.cached -= 24_000 * (pruned and number == 12)
            session.read(f"part{number}.py")
        (run,) = wakeline.score(session.say("Done.").write(tmp_path / folder)).runs
        return next(one for one in run.findings if one.rule == "ghost_context")

    kept, pruned = flood("kept", pruned=False), flood("pruned", pruned=True)
    assert ("40 more calls" in kept.message, "12 more calls" in pruned.message) == (True, True)
    assert pruned.wasted_usd < 0.6 * kept.wasted_usd


@pytest.mark.parametrize(
    ("model", "factor"), [("claude-opus-4-6", 6), ("claude-opus-4-8", 2), ("claude-haiku-4-5", 1)]
)
def test_fast_mode_has_its_price_or_is_a_lower_bound(tmp_path, model, factor):
    session = Session("Go", FIRST_DAY, model=model).say("Done")
    standard = wakeline.cost(session.write(tmp_path / "standard"))
    replies(session)[0]["usage"]["speed"] = "fast"
    fast = wakeline.cost(session.write(tmp_path / "fast"))
    assert fast.total.cost_usd == pytest.approx(factor * standard.total.cost_usd, abs=1e-5)
    assert fast.total.is_lower_bound == any("lower bound" in note for note in fast.notes) == (factor == 1)


def jsonl(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_the_priority_tier_of_codex_has_its_price(tmp_path):
    def cost_in(tier):
        usage = {"last_token_usage": {"input_tokens": 1000, "output_tokens": 100}}
        lines = [
            ("session_meta", {"id": tier}),
            ("turn_context", {"model": "gpt-5.5"}),
            ("event_msg", {"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}),
            ("response_item", {"type": "message", "role": "assistant", "content": "Done"}),
            ("event_msg", {"type": "token_count", "info": usage}),
        ]
        log = jsonl(tmp_path / f"{tier}.jsonl", *({"type": kind, "payload": item} for kind, item in lines))
        return wakeline.cost(log).total.cost_usd

    assert cost_in("priority") == pytest.approx(2.5 * cost_in("default"))


def test_output_is_shown_where_the_input_is_not_logged(tmp_path, cli):
    reply = {"content": "Done", "model": "claude-sonnet-4-5", "outputTokens": 70}
    log = jsonl(tmp_path / "events.jsonl", {"type": "assistant.message", "data": reply})
    result = wakeline.cost(log)
    assert (result.total.usage.output, result.total.cost_usd, result.unpriced) == (70, None, {})
    assert result.notes == [
        "Only the output is logged for 1 reply. Their input, and so their cost, is unknown."
    ]
    assert "unknown,1,,,,70," in cli("cost", log, "--format", "csv").stdout


def test_a_named_copy_is_scored_and_costs_nothing_more(tmp_path):
    session = busy(Session("Go", FIRST_DAY), 2)
    paths = [session.write(tmp_path / name) for name in "ab"]
    once = wakeline.cost(paths[0]).total
    assert wakeline.cost(paths).total == once
    scores = wakeline.score(paths)
    assert ({run.cost_usd for run in scores.runs}, scores.notes) == ({once.cost_usd, None}, [])


@pytest.mark.parametrize(
    ("folders", "files", "projects"),
    [
        ("/home/a/work/api /home/a/oss/api", "README.md main.py", "work/api oss/api"),
        ("/home/a/work/api /home/a/oss/api", "src/cart.py src/tax.py", "api api"),
        ("/home/a/api /home/a/oss/api", "", "~/api oss/api"),
        ("/home/a/api /Users/b/code/api /tmp/1/api /home/a/.codex/worktrees/ab12/api", "", "api api api api"),
        ("/home/a/api/src /home/a/api /home/a/api/.claude/worktrees/x/web", "", "api api api"),
        ("/home/a /home/a/code /home/a/code/api /home/a/code/web", "", "~ code api web"),
        (r"C:\shop\api c:\shop\api", "", "api api"),
    ],
)
def test_projects_are_joined_and_told_apart(tmp_path, folders, files, projects):
    paths = []
    for number, folder in enumerate(folders.split()):
        session = Session(f"Task {number}", FIRST_DAY, cwd=folder).say("Hello")
        for name in files.split():
            session.read(name)
        paths.append(session.write(tmp_path))
    named = {run.path: run.project for run in wakeline.score(paths).runs}
    assert [named[str(path)] for path in paths] == projects.split()


def test_a_remote_joins_clones_of_any_name():
    places = [
        Place("shop", "/home/a/shop", "us/shop"),
        Place("fix", "/home/a/fix", "us/shop"),
        Place("shop", "/home/b/x/shop", "them/shop"),
    ]
    assert list(project_names((place, b"") for place in places).values()) == ["~/shop", "~/shop", "x/shop"]


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ('<teammate-message teammate_id="lead">\nFix the cart\n</teammate-message>', "Fix the cart"),
        (
            '<teammate-message>\n{"type":"task_assignment","subject":"Fix the cart"}\n</teammate-message>',
            "Fix the cart",
        ),
        (
            "\n# Files mentioned by the user:\n\n## a: /a.txt\n\n## My request for Codex:\nFix the cart",
            "Fix the cart",
        ),
        (
            "<system_instruction>\nThe user has attached these files.\n- /a/plan.md\n</system_instruction>",
            "plan.md",
        ),
        ('<skill name="tidy" location="/a">\nHow to tidy\n</skill>\n\nthe cart', "tidy the cart"),
        ("Log in, the password is Zq7Zq7Zq7", "Log in, the password is [masked]"),
    ],
)
def test_a_title_is_the_request_without_the_harness(tmp_path, prompt, title):
    assert only_run(Session(prompt, FIRST_DAY).say("Done"), tmp_path).title == title


def test_a_typed_password_reaches_no_report(tmp_path, cli):
    session = Session("Log in", FIRST_DAY)
    for _ in range(5):
        typed = {"element": "Password input", "ref": "e3", "text": "swordfish"}
        session.call("mcp__playwright__browser_type", typed, "Error: no such element", failed=True)
    log = session.write(tmp_path)
    for command in ("score --format html", "score --format json", "convert"):
        shown = cli(*command.split(), log).stdout
        assert "Password input" in shown
        assert "swordfish" not in shown


def test_a_subagent_that_a_shell_pattern_names_with_its_parent_counts_once():
    folder = Path(__file__).parents[2] / "examples/logs/claude-code"
    named, found = (wakeline.score(paths).runs for paths in (sorted(folder.rglob("*.jsonl")), folder))
    assert any(run.subagents for run in found)
    assert {run.id: run.usage for run in named} == {run.id: run.usage for run in found}
