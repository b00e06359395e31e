"""`wakeline monitor`, `wakeline.monitor()` and `wakeline.Monitor` as users meet them."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wakeline
from tests.production.streams import FAULTS, alarms, degradation, records

ROOT = Path(__file__).parent.parent.parent
HOSTILE = "<img src=x onerror=alert(1)>[bold]\x1b[31m{0}"


def decay(**options):
    return list(records(FAULTS["quality_drop"][0], **{"onset": 600, "end": 1200, **options}))


def test_the_example_has_one_alarm_and_the_json_has_its_keys(cli):
    events = subprocess.run(
        [sys.executable, ROOT / "examples/monitor/service.py"], capture_output=True, check=True
    )
    done = cli("monitor", "-", "--format", "json", "--fail-on", "any", stdin=events.stdout, code=1)
    result = json.loads(done.stdout)
    assert (result["schema"], result["traces"], result["skipped"]) == ("wakeline.monitor/1", 6000, [])
    assert result["modes"]["silent_degradation"]["status"] == "alarm"
    assert result["modes"]["proxy_convergence"]["why"].startswith("no proxy field")
    assert 0.75 < result["dimensions"]["tool_reliability"] < 0.9
    (alarm,) = result["alarms"]
    assert (alarm["rule"], alarm["where"]) == ("silent_degradation", "fetch_profile")
    assert 4000 < alarm["at_trace"] <= 4250
    assert alarm["meanwhile"]["accuracy"] == pytest.approx(alarm["before"]["accuracy"], abs=0.05)
    assert "Gate failed: silent_degradation at fetch_profile" in done.stderr


def test_the_terminal_report_and_a_gate_that_cannot_see(cli, save):
    stream = [record | {"version": "v1" if at < 599 else HOSTILE} for at, record in enumerate(decay())]
    done = cli(
        "monitor",
        save(stream),
        "--baseline-size",
        500,
        "--by",
        "version",
        "--fail-on",
        "proxy_convergence",
        code=2,
    )
    assert "quality_drop: all traffic" in done.stdout
    assert "↓ 0.6" in done.stdout
    assert "[bold]" in done.stdout
    assert "\x1b" not in done.stdout
    assert "Gate could not judge: proxy_convergence is unobservable" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "Cannot read missing.jsonl"),
        (["events.jsonl", "--fail-on", "quality"], "Did you mean 'quality_drop'"),
        (["events.jsonl", "--save-baseline", "events.jsonl"], "is one of the inputs"),
        (["events.jsonl", "--map", "output"], "--map takes"),
    ],
)
def test_bad_usage(cli, save, arguments, message):
    save([{"output": "a"}])
    assert message in cli("monitor", *arguments, code=2).stderr


def test_a_baseline_is_saved_loaded_and_accepted_anew(save, tmp_path):
    saved, worse = tmp_path / "baseline.json", save(decay(onset=0, seed=1), "worse.jsonl")
    good = save(decay(end=500), "good.jsonl")
    assert wakeline.monitor(good, save_baseline=saved).status == "learning"
    from_saved, from_traffic = (wakeline.monitor(worse, baseline=path) for path in (saved, good))
    assert from_saved.status == "alarm"
    assert from_saved.alarms == from_traffic.alarms
    accepted = wakeline.monitor(worse, baseline=saved, save_baseline=saved, accept=True)
    assert [alarm.state for alarm in accepted.alarms] == ["accepted"]
    assert wakeline.monitor(worse, baseline=saved).status == "ok"


def test_a_fault_in_a_baseline_file_is_told(save):
    faulty, mended = (
        save(records(FAULTS["explanation_decoupling"][0], onset=onset, end=800), f"{onset}.jsonl")
        for onset in (0, 999)
    )
    result = wakeline.monitor(mended, baseline=faulty)
    assert result.status == "ok"
    assert "The baseline itself has explanation_decoupling" in result.notes[0]


def test_a_tiny_baseline_is_refused(save):
    with pytest.raises(wakeline.WakelineError, match="at least 20 traces"):
        wakeline.monitor(save(decay()), baseline=save(decay(end=5), "few.jsonl"))


def test_a_baseline_of_the_first_version_still_opens(save):
    result = wakeline.monitor(
        save([{"quality": 0}] * 100), baseline=ROOT / "tests/stored/monitor-baseline-1.json"
    )
    assert (result.baseline.traces, alarms(result)) == (60, {("quality_drop", "all traffic")})


def test_scorers_from_the_settings_are_watched_and_compared(save):
    save("polite = lambda events: 'please' in events[-1].output\nbroken = lambda events: 1 / 0", "rubric.py")
    scorers = '{polite = "rubric.py:polite", broken = "rubric.py:broken"}'
    config = save(f"[monitor]\nbaseline_size = 100\nscorers = {scorers}", "wakeline.toml")
    stream = [
        {"output": f"{'please' if n < 150 else 'just'} wait {n}", "version": 1 + (n >= 150)}
        for n in range(300)
    ]
    result = wakeline.monitor(save(stream), config=config, by="version")
    assert alarms(result) == {("quality_drop", "polite")}
    assert [(group.name, group.scores) for group in result.groups] == [
        ("1", {"polite": 1}),
        ("2", {"polite": 0}),
    ]
    assert result.groups[1].differences["scores.polite"].change == -1
    assert "broken raised ZeroDivisionError" in result.notes[-1]


def test_the_object_gives_what_the_function_gives(save):
    stream, live = decay(), wakeline.Monitor(baseline_size=500)
    told = [alarm for record in stream for alarm in (*live.add(record), *live.end_trace(record["trace"]))]
    expected = wakeline.monitor(save(stream), baseline_size=500)
    assert [(alarm.rule, alarm.at_trace) for alarm in told] == [("quality_drop", expected.alarms[0].at_trace)]
    assert live.result().alarms == expected.alarms
    live.accept()
    assert live.result().status == "ok"


def test_the_object_takes_threads_and_bad_events():
    live = wakeline.Monitor(scorers={"events": lambda events: len(events) / 2})
    events = [*(wakeline.Event(trace=f"t{n // 2}", output="a") for n in range(400)), {"quality": 85}, None]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(live.add, events))
    result = live.result()
    assert (result.traces, result.skipped_rows, result.recent.scores) == (200, 2, {"events": 1})


def test_the_page_plots_the_signal_beside_the_flat_metrics(cli, save, page, tmp_path):
    from playwright.sync_api import expect

    def scenario(rng, number, faulty):
        return [
            degradation(rng, number, faulty)[0] | {"name": HOSTILE},
            {"quality": 0.9, "latency_ms": 80, "version": HOSTILE},
        ]

    cli(
        "monitor",
        save(records(scenario, onset=600, end=1200)),
        "--baseline-size",
        500,
        "--by",
        "version",
        "-o",
        "r.html",
    )
    page.goto((tmp_path / "r.html").as_uri())
    alarm = page.locator(".alarm")
    alarm.scroll_into_view_if_needed()
    expect(alarm.locator("[data-drawn]")).to_have_count(4, timeout=60_000)
    for words in ("<img src=x", "baseline", "onset", "alarm", "accuracy", "latency", "error rate"):
        expect(alarm).to_contain_text(words)
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["days", "-o", "days/monday.json"],
        ["events.jsonl", "--baseline", "days", "-o", "days/monday.json"],
        ["events.jsonl", "--baseline", "days/monday.json", "-o", "days/monday.json"],
        ["events.jsonl", "--save-baseline", "new.json", "-o", "new.json"],
    ],
)
def test_no_output_takes_the_place_of_an_input(cli, save, tmp_path, arguments):
    (tmp_path / "days").mkdir()
    before = save(decay(end=30), "days/monday.json").read_bytes()
    save(decay(end=30))
    cli("monitor", *arguments, code=2)
    assert (tmp_path / "days/monday.json").read_bytes() == before


def test_a_gate_on_a_stream_that_is_still_learning_does_not_pass(cli, save):
    done = cli("monitor", save(decay(end=100)), "--fail-on", "any", code=2)
    assert "the baseline has 100 of 2,000 traces" in done.stderr


def test_a_settings_file_that_is_only_found_runs_no_code(cli, save, tmp_path):
    save("open('ran', 'w').close()\nscore = lambda events: 1", "rubric.py")
    save('[monitor.scorers]\nmine = "rubric.py:score"', "wakeline.toml")
    save([{"output": "a"}])
    for command in (["monitor", "events.jsonl"], ["serve", "--port", 0]):
        assert "If you trust this file, name it: --config" in cli(*command, code=2).stderr
    assert not (tmp_path / "ran").exists()
    cli("monitor", "events.jsonl", "--config", "wakeline.toml")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "setting",
    [
        'serve.webhooks = ["http://127.0.0.1:9/hook"]',
        'serve.store = "postgresql://127.0.0.1:9/wakeline"',
        'serve.store = "../elsewhere.db"',
        'serve.store = "notes.txt"',
        'monitor.baseline = "http://127.0.0.1:9/baseline.json"',
    ],
)
def test_a_settings_file_that_is_only_found_names_no_address_and_no_file_to_write(cli, save, setting):
    save(setting, "wakeline.toml")
    assert "If you trust this file, name it" in cli("serve", "--port", 0, code=2).stderr
