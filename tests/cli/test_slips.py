"""A user's slip gets a message, and never a false pass, a wrong period or a lost file."""

import shlex
from pathlib import Path

import pytest

import wakeline
from examples import sessions

EXAMPLES = Path(__file__).parents[2] / "examples"
LOGS = EXAMPLES / "logs"


@pytest.mark.parametrize("format", ["text", "jsonl"])
def test_a_gate_does_not_pass_over_a_misspelt_path(cli, format):
    arguments = ["score", LOGS / "codex", "claude-cod", "--format", format]
    cli(*arguments)
    assert "claude-cod: no such file" in cli(*arguments, "--fail-on", "unverified_success", code=2).stderr


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [("habits", "CLAUDE.md", "# Our rules\n"), ("score", "mine.jsonl", '{"log": "a.json", "labels": {}}\n')],
)
def test_a_report_replaces_neither_instructions_nor_labels(cli, tmp_path, command, name, text):
    (tmp_path / name).write_text(text)
    assert "Write to another file" in cli(command, LOGS, "-o", name, code=2).stderr
    assert (tmp_path / name).read_text() == text


def test_one_kind_of_baseline_does_not_replace_the_other(cli, tmp_path):
    (tmp_path / "events.jsonl").write_text(
        "".join(f'{{"trace": "t{n}", "quality": 0.9}}\n' for n in range(80))
    )
    cli("audit", EXAMPLES / "project", "--write-baseline", "baseline.json")
    accepted = (tmp_path / "baseline.json").read_bytes()
    refused = cli("monitor", "events.jsonl", "--save-baseline", "baseline.json", code=2)
    assert "another of Wakeline's commands" in refused.stderr
    assert (tmp_path / "baseline.json").read_bytes() == accepted


@pytest.mark.parametrize(("since", "hint"), [("01/03/2026", "2026-03-01"), ("1M", "1mo")])
def test_a_time_that_can_be_read_in_two_ways_is_refused(since, hint):
    with pytest.raises(wakeline.WakelineError, match=hint):
        wakeline.cost(LOGS, since=since)


def test_a_month_counts_whole_and_a_day_first_date_is_read(tmp_path):
    sessions.main(tmp_path)
    assert wakeline.cost(tmp_path, until="2026-03").total.runs == 30
    assert wakeline.cost(tmp_path, since="16/03/2026").total.runs == 10


def test_the_suggested_next_command_runs(cli, tmp_path):
    sessions.main(tmp_path / "my logs")
    suggested = cli("score", "my logs", env={"COLUMNS": "120"}).stdout.partition("Next: ")[2].split(" · ")[0]
    assert "at list prices" in cli(*shlex.split(suggested)[1:]).stdout


def test_show_says_that_a_log_was_cut(cli, tmp_path):
    whole = (LOGS / "claude-code/fix-cart-total.jsonl").read_bytes()
    (tmp_path / "cut.jsonl").write_bytes(whole[:-40])
    assert "cut off" in cli("show", "cut", "cut.jsonl").stdout
