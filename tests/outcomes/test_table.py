"""Outcomes from a file that the user names."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conformance.formats import save
from tests.conformance.harness_writers import mini_v1
from wakeline.core.errors import WakelineError
from wakeline.process.outcomes.table import OutcomeTable

WORDS = [
    ("pass", "fail"),
    ("TRUE", "FALSE"),
    ("1", "0"),
    ("Resolved", "Not resolved"),
    ("1.0", "0.5"),
    ("100%", "0%"),
]


def outcome(table, task=None, id="run", path="logs/run.json"):
    entry = table.apply(id, task, path)
    return entry and entry.outcome


@given(
    header=st.sampled_from([("task", "outcome"), ("Instance ID", "Resolved"), ("Benchmark case", "Passed?")]),
    words=st.sampled_from(WORDS),
    separator=st.sampled_from([",", ";", "\t", ", "]),
    title=st.sampled_from(["", "Results of March\n\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_tables_as_people_save_them(tmp_path_factory, header, words, separator, title, ending, encoding):
    rows = [header, ("café", words[0]), ("", ""), ("sort", words[1]), ("later", "")]
    text = title + "".join(separator.join(row) + "\n" for row in rows)
    table = OutcomeTable.read(
        save(tmp_path_factory.getbasetemp(), text.replace("\n", ending).encode(encoding))
    )
    assert [outcome(table, task) for task in ("café", "sort", "later")] == ["pass", "fail", None]
    assert table.unmatched() == []


@pytest.mark.parametrize(
    "content",
    [
        {"a": "pass", "b": False},
        {
            "a": {"score": 1.0, "cost": "$1", "status": "PASSED"},
            "b": {"score": 0.0, "status": "AGENT_NO_PATCH"},
        },
        [
            {"task": "a", "status": "completed", "reward": 1},
            {"task": "b", "status": "completed", "reward": 0},
        ],
        {"submitted_ids": ["a", "b"], "resolved_ids": ["a"], "incomplete_ids": ["c"]},
        {"results": [{"task_id": "a", "is_resolved": True}, {"task_id": "b", "is_resolved": False}]},
        '{"instance_id": "a", "resolved": true}\n{"instance_id": "b", "resolved": false}\n',
        "task,passed\na,1\nb,0\nTotal,12\n",
        "id,task,passed\n1,a,yes\n2,b,no\n",
        "run_id,task,passed\nmarch,a,yes\nmarch,b,no\n",
    ],
)
def test_shapes(tmp_path, content):
    table = OutcomeTable.read(save(tmp_path, content if isinstance(content, str) else json.dumps(content)))
    assert [outcome(table, task) for task in "abc"] == ["pass", "fail", None]


def test_runs_are_found_by_id_path_name_or_trial_before_their_task(tmp_path):
    rows = "run,task,outcome\nabc,t,pass\nnew\\t.json,t,fail\nrun-7,t,pass\nt__x1,t,fail\n,t,pass\n"
    table = OutcomeTable.read(save(tmp_path, rows))
    assert table.apply("abc", None, "x.json").task == "t"
    paths = ["/data/new/t.json", "logs/run-7.jsonl.gz", "job/t__x1/agent/trajectory.json", "old/t.json"]
    assert [outcome(table, "t", path=path) for path in paths] == ["fail", "pass", "fail", "pass"]


def test_a_harbor_jobs_result(tmp_path):
    job = {"stats": {"evals": {"demo": {"reward_stats": {"reward": {"1.0": ["t__x1"], "0.0": ["t__x2"]}}}}}}
    table = OutcomeTable.read(save(tmp_path, json.dumps(job)))
    assert (outcome(table, path="t__x1/agent/trajectory.json"), table.unmatched()) == ("pass", ["t__x2"])


def test_outcomes_that_match_no_run_are_reported(cli, tmp_path):
    save(tmp_path, mini_v1(), "runs/sort.json")
    save(tmp_path, "task,outcome\nsort,pass\nsrot,fail\n", "outcomes.csv")
    result = json.loads(cli("score", "runs", "--outcomes", "outcomes.csv", "--format", "json").stdout)
    assert [(run["task"], run["outcome"]) for run in result["runs"]] == [("sort", "pass")]
    assert "srot" in str(result["unmatched_outcomes"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,outcome\na,pass\nb,pased\n", "line 3: 'pased' is not an outcome"),
        ("task,score\na,87\n", "line 2: '87' is not an outcome"),
        ("task,outcome\na,pass\na,fail\n", "pass in line 2 and a fail in line 3"),
        ("task,cost\na,3\n", "no column is called outcome"),
        ("task,outcome\na,pass,fail\n", "line 2: it has more cells"),
        ("task,outcome\n,pass\n", "line 2: it names no task"),
        ("task,outcome\n", "holds no outcomes"),
        ("", "is empty"),
        ('{"submitted_ids": ["a"], "resolved_ids": ["b", ', "cut off"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(WakelineError, match=message):
        OutcomeTable.read(save(tmp_path, content))


@pytest.mark.parametrize("rows", ["sort,pass\nmerge,fail\n", "sort,fail\nmerge,pass\nsplit,pass\n"])
def test_a_table_with_no_header_loses_no_row_in_silence(tmp_path, rows):
    (tmp_path / "outcomes.csv").write_text(rows)
    with pytest.raises(WakelineError, match="put a header"):
        OutcomeTable.read(tmp_path / "outcomes.csv")


@pytest.mark.parametrize(
    ("status", "reward", "expected"),
    [("success", "0", "fail"), ("success", "1", "pass"), ("ok", "", "pass"), ("pass", "0.8", "pass")],
)
def test_a_run_that_ended_well_has_passed_only_by_its_reward(tmp_path, status, reward, expected):
    table = OutcomeTable.read(save(tmp_path, f"task,status,reward\na,{status},{reward}\n"))
    assert outcome(table, "a") == expected


@pytest.mark.parametrize("rows", ["task,success,reward\na,true,0\n", "task,status,reward\na,failed,1\n"])
def test_a_verdict_that_contradicts_its_reward_is_an_error(tmp_path, rows):
    with pytest.raises(WakelineError, match=r"line 2: .* reward says the opposite"):
        OutcomeTable.read(save(tmp_path, rows))
