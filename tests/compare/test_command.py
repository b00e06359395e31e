import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import wakeline
from wakeline.report.json import render_json

EXAMPLES = Path(__file__).parents[2] / "examples" / "compare"
BEFORE, AFTER = EXAMPLES / "before.jsonl", EXAMPLES / "after.jsonl"


def test_a_regression_fails_the_gate_and_an_improvement_passes(cli):
    worse = cli("compare", f"old={BEFORE}", f"new={AFTER}", "--fail-on", "regression", code=1)
    assert "new is worse than old" in worse.stdout.splitlines()[0]
    assert "duplicate_step" in worse.stderr
    assert max(map(len, worse.stdout.splitlines())) <= 80
    better = cli(
        "compare", f"old={AFTER}", f"new={BEFORE}", "--fail-on", "regression", "--format", "markdown"
    )
    assert "new is better than old" in better.stdout


def test_json_is_the_result_of_the_function(cli):
    printed = cli("compare", f"old={BEFORE}", f"new={AFTER}", "--format", "json").stdout
    assert printed == render_json(wakeline.compare({"old": BEFORE, "new": str(AFTER)})).decode()
    result = json.loads(printed)
    assert (result["schema"], result["paired"], result["shared_tasks"]) == ("wakeline.compare/1", True, 12)
    assert [(system["name"], system["runs"]) for system in result["systems"]] == [("old", 12), ("new", 12)]
    assert result["systems"][0]["pb"] > result["systems"][1]["pb"]


def test_one_set_splits_by_model():
    result = wakeline.compare(EXAMPLES, by="model")
    assert [system.name for system in result.systems] == ["example-model-1", "example-model-2"]
    assert result.regression


def test_a_stray_model_is_listed_but_neither_judged_nor_in_the_way(tmp_path):
    stray = BEFORE.read_text().splitlines()[0].replace("example-model-1", "a-stray").replace("parse", "scan")
    (tmp_path / "stray.jsonl").write_text(stray)
    result = wakeline.compare([tmp_path / "stray.jsonl", EXAMPLES], by="model")
    assert [(system.runs, system.process_rank) for system in result.systems] == [(12, 1), (12, 2), (1, None)]
    assert (result.paired, result.regression, len(result.contrasts)) == (True, True, 1)


def test_a_gate_on_too_few_runs_does_not_pass(cli, tmp_path):
    for name, path in {"a=1": BEFORE, "b": AFTER}.items():
        (tmp_path / name).write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    done = cli("compare", "a=1", "new=b", "--fail-on", "regression", code=2)
    assert "Cannot tell new from a=1" in done.stdout
    assert "Gate could not judge" in done.stderr


def test_each_system_can_have_its_own_outcomes(tmp_path):
    (passes := tmp_path / "passes.csv").write_text("task,outcome\ncache-expiry,pass\nno-such-task,pass\n")
    systems = {"old": BEFORE, "new": AFTER}
    result = wakeline.compare(systems, outcomes={"new": passes})
    assert [system.pass_rate for system in result.systems] == [0.75, 1]
    assert "no-such-task" in render_json(result).decode()


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ({"only": BEFORE}, {}, "at least two systems"),
        ({"old": BEFORE, "new": "missing"}, {}, "(?s)^new: .*missing"),
        ({"old": BEFORE, "new": []}, {}, "^new: A path is missing"),
        ({"old": BEFORE, "new": AFTER}, {"by": "model"}, "without NAME="),
        ({"old": BEFORE, "new": AFTER}, {"outcomes": {"neu": "x.csv"}}, "Did you mean 'new'"),
        (BEFORE, {"by": "model"}, "only the model 'example-model-1'"),
        (BEFORE, {"by": "modle"}, "Did you mean 'model'"),
    ],
)
def test_bad_usage_names_the_mend(systems, options, message):
    with pytest.raises(wakeline.WakelineError, match=message):
        wakeline.compare(systems, **options)


def test_the_page_leads_from_a_difference_to_its_calls(cli, page, tmp_path):
    name, secret = "</script><img src=x>", "ghp_" + "aB3" * 12
    shutil.copy(BEFORE, tmp_path)
    (tmp_path / "after.jsonl").write_text(AFTER.read_text().replace("Helpers for", f"{secret} {name}"))
    cli("compare", "old=before.jsonl", "<img x>=after.jsonl", "-o", "report.html")
    assert secret not in (tmp_path / "report.html").read_text("utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("[data-drawn] .legendtext")).to_have_text(["old", "<img x>"], timeout=60_000)
    expect(page.locator(".heat tr", has_text="duplicate_step").locator("td")).to_have_count(2)
    row = page.locator(".forest tr", has_text="duplicate_step")
    row.locator("summary").click()
    row.get_by_role("link").first.click()
    expect(page.locator(".call.lit").first).to_contain_text(f"[masked] {name}")
    expect(page.locator("img")).to_have_count(0)


def test_halves_of_a_real_system_seldom_fail_and_a_planted_defect_is_caught(shared):
    from benchmarks.regression_gate import SYSTEMS, failure_rate

    runs = wakeline.score([SYSTEMS["gemini"]]).runs
    assert failure_rate(runs, paired=False, trials=40) <= 0.05
    assert failure_rate(runs, paired=False, plant=("context_thrashing", 0.5), trials=10) >= 0.9
