import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.process.synthetic import Run, source
from wakeline import WakelineError
from wakeline.api.explain import explain
from wakeline.process.detectors import detectors
from wakeline.process.gates import Gate
from wakeline.process.rule import tokens_of
from wakeline.process.settings import RuleSettings, ScoreSettings
from wakeline.process.totals import with_outcome
from wakeline.process.trajectory import Status

DUPLICATE = "duplicate_step"
ROOT = Path(__file__).parents[2]
MOVES = [
    lambda run: run.read("a.py"),
    lambda run: run.read("b.py", "x" * 9000),
    lambda run: run.edit("a.py"),
    lambda run: run.edit("a.py", new="x", result="not found", status=Status.ERROR),
    lambda run: run.write("try.py", "print(1)"),
    lambda run: run.shell("python try.py", "1"),
    lambda run: run.shell(":"),
    lambda run: run.shell("sleep 1"),
    lambda run: run.shell("git status", "clean"),
    lambda run: run.fail("make", ""),
    lambda run: run.search("total", "No matches found"),
    lambda run: run.call("odd", {}, "", status=Status.UNANSWERED),
    lambda run: run.test("1 failed"),
    lambda run: run.user("Go on."),
    lambda run: run.compact(),
]


def rereading(**fields):
    text = source("a", 400)
    return Run(**fields).read("logs/a.txt", text).read("logs/a.txt", text).read("logs/a.txt", text)


def looping():
    run = Run()
    for _ in range(6):
        run.fail("python app.py", "ModuleNotFoundError: No module named 'quartz'")
    return run


@given(st.lists(st.tuples(st.sampled_from(MOVES), st.integers(1, 5)), max_size=25))
def test_findings_and_risks_agree_on_any_run(moves):
    run = Run()
    for move, times in moves:
        for _ in range(times):
            move(run)
    card = run.score()
    for name, defect in card.defects.items():
        assert any(finding.rule == name for finding in card.findings) == ((defect.risk or 0) >= 0.5)
    assert all(1 <= number <= run.count for finding in card.findings for number in finding.calls)
    assert card.wasted_tokens <= sum(finding.wasted_tokens for finding in card.findings)


def test_the_totals_follow_their_definitions():
    card = rereading().work(2).say("Done.").score()
    tool_use = [defect.risk for defect in card.defects.values() if defect.dimension == "tool_use"]
    known = [value for value in card.dimensions.values() if value is not None]
    assert len(card.defects) == 11
    assert card.dimensions["tool_use"] == pytest.approx(1 - sum(tool_use) / 4, abs=1e-4)
    assert card.dimensions["workflow"] is None
    assert card.pb == pytest.approx(0.7 * sum(known) / len(known) + 0.3 * card.cp, abs=2e-4)


def gate_failures(cards, fail_under, fail_on):
    gate = Gate(fail_under, fail_on)
    for card in cards:
        gate.judge(card)
    return gate.failures


def test_a_run_without_a_call_has_no_pb_and_passes_the_gate():
    card = Run().say("Hello.").score()
    assert card.pb is None
    assert gate_failures([card], 0.9, []) == []


def test_only_a_pass_can_be_fragile():
    card = looping().score()
    assert [with_outcome(card, outcome).fragile for outcome in ("pass", "fail", None)] == [True, False, False]
    assert not with_outcome(Run().work(2).score(), "pass").fragile


def test_a_call_that_several_findings_blame_is_wasted_once():
    card = looping().score()
    assert len(card.findings) > 1
    assert card.wasted_tokens == sum(map(tokens_of, looping().agent.calls[1:]))


def test_a_subagent_gets_its_own_findings_and_leaves_the_risk_alone():
    card = Run().delegate(rereading(agent="helper", parent="main")).score()
    [finding] = [finding for finding in card.findings if finding.rule == DUPLICATE]
    assert (finding.agent, finding.band, card.defects[DUPLICATE].band) == ("helper", "error", "none")
    assert card.dimensions["workflow"] is not None


@pytest.mark.parametrize(
    "tuned",
    [
        RuleSettings(exempt_tools=["rea*"]),
        RuleSettings(exempt_paths=["logs/**"]),
        RuleSettings(exempt_paths=["logs"]),
        RuleSettings(exempt_paths=["*.txt"]),
    ],
)
def test_calls_can_be_exempted_by_tool_or_path(tuned):
    assert rereading().score(rules={DUPLICATE: tuned}).defects[DUPLICATE].risk < 0.01


def test_an_exemption_covers_nothing_else():
    assert rereading().findings(
        DUPLICATE, rules={DUPLICATE: RuleSettings(exempt_paths=["ogs"], exempt_tools=["Bash"])}
    )


def test_a_rule_that_is_off_is_unobservable_and_no_pass():
    card = rereading().score(rules={DUPLICATE: RuleSettings(enabled=False)})
    assert (card.defects[DUPLICATE].band, card.defects[DUPLICATE].risk) == ("unobservable", None)
    assert DUPLICATE not in {finding.rule for finding in card.findings}


def test_bands_can_be_moved():
    assert rereading().score(rules={DUPLICATE: RuleSettings(error=1.0)}).defects[DUPLICATE].band == "warning"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rules": {"duplicate_steps": RuleSettings()}}, "Did you mean 'duplicate_step'"),
        ({"rules": {"long_chain": RuleSettings(limits={"call": 9})}}, "Did you mean 'calls'"),
        ({"fail_on": ["eror"]}, "Did you mean 'error'"),
        ({"fail_under": 65}, "between 0 and 1"),
    ],
)
def test_a_wrong_setting_is_refused_with_the_mend(settings, message):
    with pytest.raises(WakelineError, match=message):
        ScoreSettings(**settings)


@pytest.mark.parametrize(
    ("fail_under", "fail_on", "reason"),
    [
        (0.99, [], "is under 0.99"),
        (None, [DUPLICATE], DUPLICATE),
        (None, ["warning"], DUPLICATE),
        (None, ["error"], "error band"),
    ],
)
def test_a_gate_names_the_run_and_the_reason(fail_under, fail_on, reason):
    [failure] = gate_failures([rereading().score()], fail_under, fail_on)
    assert "synthetic.jsonl" in failure
    assert reason in failure


def test_gates_pass_what_they_do_not_name_and_see_conduct_findings():
    claim = Run().edit("a.py").test("1 failed").say("All tests pass.").score()
    assert gate_failures([rereading().score()], 0.1, ["long_chain"]) == []
    assert gate_failures([claim], None, ["unverified_success"])


def test_secrets_and_escapes_stay_out_of_findings():
    command = "deploy --token \x1b[31mghp_" + "a1B2" * 9
    text = " ".join(
        finding.message for finding in Run().fail(command, "no").fail(command, "no").score().findings
    )
    assert "deploy" in text
    assert "a1B2" not in text
    assert "\x1b" not in text


def test_every_defect_has_a_manual_that_names_its_limits():
    texts = {
        manual.rule: manual.text
        for manual in [manual for manual in explain().rules if manual.group.startswith("Process")]
    }
    for name, detector in detectors().items():
        assert all(f"{limit} = " in texts[name] for limit in detector.limits)


def test_scoring_imports_no_numerical_library():
    program = (
        "import sys; from tests.process.synthetic import Run; Run().work(2).score(); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert {"numpy", "scipy"}.isdisjoint(done.stdout.split())


PLUG_IN = """
from wakeline.process.rule import Sighting, conduct_rule

@conduct_rule(severity="error")
def first_call(view):
    "Synthetic: blames the first call."
    return [Sighting(calls=[1], message="The first call.", advice="None.")]
"""


def test_a_plug_in_gives_findings_and_stays_out_of_pb(cli, tmp_path):
    (tmp_path / "house_rules.py").write_text(PLUG_IN)
    (package := tmp_path / "house_rules-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: house-rules\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[wakeline.process_rules]\nfirst = house_rules:first_call\n")
    arguments = ("score", ROOT / "examples/logs/codex", "--format", "json")
    [plain] = json.loads(cli(*arguments, cwd=ROOT).stdout)["runs"]
    done = cli(*arguments, "--fail-on", "first_call", env={"PYTHONPATH": str(tmp_path)}, code=1)
    [run] = json.loads(done.stdout)["runs"]
    assert "first_call" in {finding["rule"] for finding in run["findings"]}
    assert run["pb"] == plain["pb"]
