import json
from pathlib import Path

import pytest

from wakeline import WakelineError, score
from wakeline.api.calibrate import calibrate
from wakeline.api.evaluate import evaluate
from wakeline.process.calibration import SHIPPED, load_calibration
from wakeline.process.validity.labels import read_labels

RULE = "duplicate_step"
STORED = Path(__file__).parents[1] / "stored"


def contrary(repeats):
    return {RULE: "absent" if repeats else "present"}


def risk_of_a_repeat(labels, calibration=None):
    return score(labels.parent / "logs/run1.json", calibration=calibration).runs[0].defects[RULE].risk


def test_few_labels_stay_near_the_shipped_fit_and_many_move_it(label_file, tmp_path):
    few, many = tmp_path / "few.json", tmp_path / "many.json"
    calibrate(label_file(4, contrary), output=few)
    calibrate(labels := label_file(120, contrary), output=many, jobs=1)
    shipped = risk_of_a_repeat(labels)
    assert shipped - 0.08 < risk_of_a_repeat(labels, few) < shipped
    assert risk_of_a_repeat(labels, many) < 0.55
    assert min(load_calibration(many).defects[RULE].weights.slopes.values()) >= 0


def test_each_defect_states_its_basis(label_file, tmp_path):
    labels = label_file(labelled_by="Synthetic")
    result = calibrate(labels, output=tmp_path / "ours.json")
    defects = score(tmp_path / "logs/run1.json", calibration=result.file).runs[0].defects
    assert (defects[RULE].basis, defects[RULE].positives) == ("fitted", 6)
    assert defects[RULE].labelled_by.startswith("labelled by Synthetic")
    assert (defects["dead_step"].labelled_by, defects["weak_tool"].basis) == ("model-labelled", "prior")
    assert result.kept["dead_step"] == "no run is labelled for it"


def test_cross_validation_never_sees_the_task_that_it_scores(label_file, tmp_path):
    labels = label_file(40, contrary, task="the only one")
    result = calibrate(labels, output=tmp_path / "ours.json", jobs=1)
    unfitted, fitted = (evaluate(labels, calibration=file, jobs=1) for file in (None, result.file))
    assert result.evaluation.defects[RULE].figures == unfitted.defects[RULE].figures
    assert fitted.defects[RULE].figures.brier < unfitted.defects[RULE].figures.brier
    assert "optimistic" in fitted.notes[0]


def test_a_context_tag_gets_its_own_term(label_file, tmp_path):
    (config := tmp_path / "wakeline.toml").write_text('[score]\ncontext = "migrations"\n')
    labels = label_file(12, lambda repeats: {RULE: "present"})
    labels.write_text(labels.read_text().replace("present", "absent", 1))
    calibrate(labels, output=tmp_path / "ours.json", config=config)
    assert load_calibration(tmp_path / "ours.json").contexts["migrations"]["tool_use"] > 0


def test_one_class_is_refused_and_nothing_is_written(label_file, tmp_path):
    with pytest.raises(
        WakelineError, match=r"duplicate_step: its labels hold one class only \(all 4 absent\)"
    ):
        calibrate(label_file(4, lambda repeats: {RULE: "absent"}), output=tmp_path / "ours.json")
    assert not (tmp_path / "ours.json").exists()


def test_the_labels_are_never_overwritten(cli, label_file):
    labels = label_file(2)
    before = labels.read_text()
    assert "is one of the inputs" in cli("calibrate", labels, "-o", labels, code=2).stderr
    assert "may hold labels" in cli("label", "logs", "-o", labels, code=2).stderr
    assert labels.read_text() == before


def test_from_template_to_score(cli, label_file, tmp_path):
    label_file(4)
    cli("label", "logs", "-o", "team/labels.jsonl")
    assert "holds no judgement" in cli("evaluate", "team/labels.jsonl", code=2).stderr
    lines = [json.loads(line) for line in (tmp_path / "team/labels.jsonl").read_text().splitlines()]
    for index, line in enumerate(lines):
        line["labels"][RULE] = bool(index % 2)
    (tmp_path / "team/labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert (
        "fitted on 2 present and 2 absent" in cli("calibrate", "team/labels.jsonl", "-o", "ours.json").stdout
    )
    runs = json.loads(cli("score", "logs", "--calibration", "ours.json", "--format", "json").stdout)["runs"]
    assert runs[0]["defects"][RULE]["positives"] == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("calibration/1", "calibration/2", "Upgrade Wakeline"),
        (RULE, "duplicates", "unknown defect 'duplicates'"),
        ('"evidence": 2', '"evidence": -2', "negative slope"),
        ('"evidence"', '"vibes"', "another release"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_refused(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text((STORED / "calibration-1.json").read_text().replace(old, new))
    with pytest.raises(WakelineError, match=message):
        load_calibration(tmp_path / "bad.json")


def test_the_stored_samples_open(label_file, tmp_path):
    assert risk_of_a_repeat(label_file(2), STORED / "calibration-1.json") == 0.8176
    [run] = read_labels(STORED / "labels-1.jsonl", root=tmp_path)
    assert run.present == {RULE: True, "dead_step": False}


def test_the_shipped_calibration_passes_the_checks_of_a_users_file():
    assert load_calibration(SHIPPED) == load_calibration()
