import gzip
import io
import pickle
import sys
from contextlib import closing

import fsspec
import msgspec
import pytest

from tests.process.cli_logs.lines import (
    changed,
    codex,
    only_run,
    opencode_database,
    ran,
    reply,
    result,
    sidechain,
    steps,
    use,
    user,
    write,
)
from wakeline.core.executor import LocalExecutor
from wakeline.process.loading import Identity, duplicates, identify, load, plan, read_runs


def calls(*paths):
    return sorted([call.id for call in run.main.calls] for run in read_runs(paths).runs)


def test_of_several_captures_the_richest_counts_unless_named(tmp_path):
    for lines in (
        [user("go"), *steps("a", "b", "c")],
        [codex("session_meta", id="x"), *ran("a"), *ran("b"), *ran("c")],
    ):
        paths = [write(tmp_path / f"{name}/full.jsonl", lines[:end]) for name, end in enumerate((2, 7, 4, 7))]
        loaded = read_runs([tmp_path])
        assert [run.path for run in loaded.runs] == [str(paths[1])]
        assert [f"the same run as {paths[1]}" in skip.reason for skip in loaded.skipped] == [True] * 3
        assert calls(paths[0], paths[1]) == [["a"], ["a", "b", "c"]]


def test_the_capture_that_counts_takes_the_outcome_of_a_poorer_one(tmp_path):
    lines = [codex("session_meta", id="x"), *ran("a"), *ran("b")]
    write(tmp_path / "whole.jsonl", lines)
    write(tmp_path / "trial/agent/cut.jsonl", lines[:3])
    write(
        tmp_path / "trial/result.json",
        [{"trial_name": "t", "task_name": "fix", "verifier_result": {"rewards": {"reward": 1}}}],
    )
    run = only_run(tmp_path)
    assert (len(run.main.calls), run.task, run.outcome) == (2, "fix", "pass")


def test_forked_history_counts_once(tmp_path):
    shared = [user("go"), *steps("a", "b")]
    original = write(tmp_path / "one.jsonl", [*shared, *steps("c")])
    fork = write(
        tmp_path / "two.jsonl", changed([*shared, user("other way"), *steps("d", "e")], sessionId="s2")
    )
    assert calls(tmp_path) == [["a", "b", "d", "e"], ["c"]]
    assert calls(fork, original) == [["a", "b", "c"], ["d", "e"]]
    assert calls(fork) == [["a", "b", "d", "e"]]
    trimmed = read_runs([tmp_path]).runs[0].main
    assert (trimmed.calls[0].number, trimmed.output_tokens, trimmed.inherits_context) == (1, 10, True)
    assert fork in next(plan([tmp_path])).files()


def test_a_backgrounded_copy_is_one_run(tmp_path):
    shared = [user("go"), *steps("a")]
    write(tmp_path / "one.jsonl", shared)
    write(tmp_path / "two.jsonl", changed([*shared, *steps("b")], sessionId="s2"))
    assert calls(tmp_path) == [["a", "b"]]


def test_a_subagent_goes_with_the_copy_of_its_call_that_counts(tmp_path):
    shared = [user("go"), reply(use("a", "Agent")), result("a", toolUseResult={"agentId": "k"})]
    write(tmp_path / "agent-k.jsonl", sidechain("k", [user("look"), *steps("x")]))
    write(tmp_path / "s2.jsonl", changed([*shared, *steps("b", "c")], sessionId="s2"))
    for own_work, agents in (([], {"s2": 2}), (steps("d"), {"s1": 1, "s2": 2})):
        write(tmp_path / "s1.jsonl", [*shared, *own_work])
        assert {run.id: len(run.agents) for run in read_runs([tmp_path]).runs} == agents


def test_a_forked_subagent_leaves_out_its_parents_steps(tmp_path):
    shared = [user("go"), *steps("a")]
    write(tmp_path / "s1.jsonl", shared)
    write(tmp_path / "agent-k.jsonl", sidechain("k", [*shared, user("your part"), *steps("b")]))
    assert [[call.id for call in agent.calls] for agent in only_run(tmp_path).agents] == [["a"], ["b"]]


@pytest.mark.parametrize("id", ["REDACTED", "11111111-2222-4333-8444-555555555555"])
def test_distinct_runs_that_share_an_id_and_a_prompt_are_kept(tmp_path, id):
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", changed([user("go", uuid="first"), *steps("t")], sessionId=id))
    assert calls(tmp_path) == [["t"], ["t"]]


def test_a_subagent_is_scored_where_its_parent_is_missing_or_empty(tmp_path):
    write(tmp_path / "agent-k.jsonl", sidechain("k", [user("look"), *steps("a")]))
    assert only_run(tmp_path).subagent_of == "s1"
    write(tmp_path / "s1.jsonl", [user("hi")])
    assert only_run(tmp_path).subagent_of == "s1"


def test_logs_that_name_each_other_as_parent_are_not_lost(tmp_path):
    for id, parent in ("ab", "ba"):
        write(tmp_path / f"{id}.jsonl", [codex("session_meta", id=id, parent_thread_id=parent), *ran(id)])
    assert calls(tmp_path) == [["a"], ["b"]]


def test_a_path_given_twice_or_through_links_is_read_once(tmp_path):
    log = write(tmp_path / "logs/in/s1.jsonl", steps("a"))
    (tmp_path / "logs/in/loop").symlink_to(tmp_path / "logs")
    jobs = list(plan([tmp_path / "logs", log, tmp_path / "logs/in/../in/s1.jsonl", log.parent]))
    assert [(job.path, job.named) for job in jobs] == [(log, True)]


def test_jobs_and_identities_travel(tmp_path):
    write(tmp_path / "s1.jsonl", steps("a"))
    child = write(tmp_path / "agent-k.jsonl", sidechain("k", [user("look"), *steps("b")]))
    (job,) = pickle.loads(pickle.dumps(list(plan([tmp_path]))))
    assert job.files() == [tmp_path / "s1.jsonl", child]
    (run,) = load(job).runs
    copy = msgspec.structs.replace(identify(run), path="elsewhere")
    identities = msgspec.msgpack.decode(msgspec.msgpack.encode([identify(run), copy]), type=list[Identity])
    assert list(duplicates(identities)) == [1]


def test_standard_input(tmp_path, monkeypatch):
    content = gzip.compress(write(tmp_path / "s1.jsonl", steps("a")).read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert calls("-") == [["a"]]


def test_urls(tmp_path):
    write(tmp_path / "s1.jsonl", steps("a"))
    write(tmp_path / "s1/subagents/agent-k.jsonl", sidechain("k", [user("look"), *steps("b")]))
    with closing(opencode_database(tmp_path / "opencode.db", [("one", None, 1, ["c"])])):
        fsspec.filesystem("memory").put(str(tmp_path), "/planned", recursive=True)
    assert [(run.id, len(run.agents)) for run in read_runs(["memory://planned"]).runs] == [
        ("one", 1),
        ("s1", 2),
    ]
    assert len(only_run("memory://planned/s1.jsonl").agents) == 2


def test_workers_make_the_same_plan(tmp_path):
    shared = steps("toolu_01AbCdEfGhIjKlMnOpQrStUv")
    write(tmp_path / "s1.jsonl", [*shared, *steps("a")])
    write(tmp_path / "s2.jsonl", changed(shared, sessionId="s2"))
    write(tmp_path / "s1/subagents/agent-k.jsonl", sidechain("k", [user("look"), *steps("b")]))
    planned = list(plan([tmp_path]))
    assert [(len(job.subagents), len(job.earlier)) for job in planned] == [(1, 0), (0, 1)]
    assert list(plan([tmp_path], LocalExecutor(2))) == planned


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"hello\n", "plain text"),
        (b"\x89PNG\0\0\x01", "binary data"),
        (b"PK\x03\x04rest", "an archive"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b'{"name": 1, "colour": 2}', "its keys: name, colour"),
        (b'{\n "name": "cut', "cut off at line 2"),
    ],
)
def test_what_is_no_log_is_skipped_with_its_reason_and_stops_nothing(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "other").write_bytes(content)
    loaded = read_runs([tmp_path / "other", write(tmp_path / "s1.jsonl", steps("a"))])
    assert len(loaded.runs) == 1
    assert [reason in skip.reason for skip in loaded.skipped] == [True]


def test_long_text_is_clipped_but_stays_distinct(tmp_path):
    texts = ["x" * 50_000 + middle + "x" * 50_000 for middle in "ab"]
    lines = [line for text in texts for line in (reply(use("t", content=text)), result("t", text))]
    path = write(tmp_path / "s1.jsonl", lines)
    one, two = only_run(path).main.calls
    assert len(one.result) < one.result_size == 100_001
    assert one.result_digest != two.result_digest
    assert one.arguments != two.arguments
    whole = read_runs([path], whole_text=True).runs[0].main.calls[0]
    assert (whole.result, whole.arguments["content"], whole.result_digest) == (
        texts[0],
        texts[0],
        one.result_digest,
    )


def test_the_text_of_a_huge_run_stays_within_a_budget(tmp_path):
    lines = [
        line
        for number in range(2000)
        for line in (reply(use(f"t{number}")), result(f"t{number}", "x" * 15_000))
    ]
    run = only_run(write(tmp_path / "s1.jsonl", lines))
    assert len(run.main.calls) == 2000
    assert sum(len(call.result) for call in run.main.calls) < 18_000_000
