import json
import shlex

import pytest

from wakeline import WakelineError
from wakeline.api.evaluate import evaluate

RULE = "duplicate_step"


def contrary(repeats):
    return {RULE: "exempt" if repeats else "present"}


def test_right_risks_get_full_marks_beside_the_baselines(label_file):
    defect = evaluate(label_file()).defects[RULE]
    assert (defect.runs, defect.positives, defect.misses) == (12, 6, [])
    assert (defect.figures.f1, defect.figures.auroc, defect.figures.auroc_within_formats) == (1, 1, 1)
    assert {name: row.auroc for name, row in defect.baselines.items()} == {
        "always_positive": 0.5,
        "length_only": 0.5,
        "format_only": 0.5,
        "paper_threshold": 1,
    }


def test_misses_say_where_to_read(label_file):
    labels = label_file(2, contrary, evidence={RULE: {"calls": [1], "why": "I say so"}})
    misses = {miss.kind: (miss.log, miss.calls) for miss in evaluate(labels).defects[RULE].misses}
    assert misses == {"missed": ("logs/run0.json", [1]), "false_alarm": ("logs/run1.json", [1, 2])}


def test_unobservable_and_empty_judgements_are_left_out(label_file):
    labels = label_file(
        4, lambda repeats: {RULE: "present" if repeats else "unobservable", "dead_step": None}
    )
    evaluation = evaluate(labels)
    assert {name: defect.runs for name, defect in evaluation.defects.items()} == {RULE: 2}
    assert "one class only" in evaluation.notes[0]
    assert evaluation.defects[RULE].figures.auroc is None


def test_labels_of_single_calls_judge_the_cited_calls(label_file):
    repetition = evaluate(label_file(4, lambda repeats: {}, repeats_previous=[2])).repetition
    assert (repetition.figures.precision, repetition.figures.recall) == (1, 0.5)
    assert [miss.log for miss in repetition.misses] == ["logs/run0.json", "logs/run2.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same(label_file, encoding):
    labels = label_file(4)
    clean = evaluate(labels)
    labels.write_bytes(
        (labels.read_text().replace("present", "Present") + "\n").replace("\n", "\r\n").encode(encoding)
    )
    assert evaluate(labels) == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            {"log": "logs/run0.json", "labels": {"duplicate": "present"}},
            "line 3: unknown defect.*'duplicate_step'",
        ),
        ({"log": "logs/run0.json", "labels": {RULE: "presnet"}}, "line 3.*Did you mean 'present'"),
        ({"log": "logs/gone.json", "labels": {RULE: "present"}}, "line 3: there is no log 'logs/gone.json'"),
        ({"log": "labels.jsonl", "labels": {RULE: "present"}}, "line 3.*holds no run"),
        ({"log": "logs", "labels": {RULE: "present"}}, "line 3.*holds 2 runs"),
        ({"log": "logs", "run": "run7", "labels": {RULE: "present"}}, "line 3.*no run 'run7'"),
        (
            {"log": "logs/run0.json", "labels": {}, "schema": "wakeline.labels/2"},
            "line 3 is wakeline.labels/2",
        ),
        ({"labels": {}}, "line 3 is no label"),
    ],
)
def test_a_bad_line_is_named_with_its_mend(label_file, line, message):
    labels = label_file(2)
    labels.write_text(labels.read_text() + json.dumps(line))
    with pytest.raises(WakelineError, match=message):
        evaluate(labels)


@pytest.mark.parametrize(("above", "between", "below"), [("[", ",\n", "]"), ("```json", "\n# next\n", "```")])
def test_brackets_commas_and_comments_around_the_lines_change_nothing(label_file, above, between, below):
    path = label_file(4)
    plain = evaluate(path)
    path.write_text("\n".join([above, between.join(path.read_text().splitlines()), below]))
    assert evaluate(path) == plain


def test_a_split_selects_lines(label_file):
    labels = label_file(2, split="test")
    assert evaluate(labels, splits=["test"]).runs == 2
    with pytest.raises(WakelineError, match="Did you mean 'test'"):
        evaluate(labels, splits=["tests"])


def test_the_command_prints_figures_and_misses_within_80_columns(cli, label_file):
    text = cli("evaluate", label_file(4, contrary)).stdout
    assert "false alarm at 1, 2" in text
    assert "1 more miss" in text
    assert max(map(len, text.splitlines())) <= 80


def test_the_page_draws_the_reliability_plot_and_keeps_labels_as_text(cli, label_file, page, tmp_path):
    from playwright.sync_api import expect

    labels = label_file(
        4, contrary, evidence={RULE: {"why": "`cat` <img src=x onerror=alert(1)>", "calls": [1]}}
    )
    cli("evaluate", labels, "-o", "validity.html")
    page.goto((tmp_path / "validity.html").as_uri())
    expect(page.locator("[data-drawn]").first).to_be_visible(timeout=60_000)
    page.get_by_text("4 misses").click()
    expect(page.get_by_text("<img src=x").first).to_be_visible()
    miss = page.locator("tr", has_text="<img src=x").first
    expect(miss.locator("code").first).to_have_text("cat")
    excerpt = miss.locator("pre").inner_text().split(maxsplit=1)[1].strip()
    assert excerpt in cli(*shlex.split(miss.locator("code").last.inner_text())[1:], cwd="/").stdout


def test_the_shipped_calibration_holds_on_the_labelled_corpus(shared):
    evaluation = evaluate(shared / "labels/defects.jsonl")
    assert "optimistic" in evaluation.notes[0]
    assert evaluation.pooled.figures.ece <= 0.08
    for name, defect in evaluation.defects.items():
        if defect.basis == "fitted":
            assert defect.figures.auroc >= 0.9, name
            assert defect.figures.f1 >= 0.75, name
        else:
            assert defect.figures.false_alarm_rate <= 0.05, name


def test_duplicates_beat_identical_to_the_previous_call(shared):
    repetition = evaluate(shared / "labels/repetition.jsonl").repetition
    assert repetition.figures.f1 > repetition.baselines["identical_to_previous"].f1
