import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline
from tests.scale.logs import session_lines, write_sessions


@pytest.fixture
def logs(tmp_path):
    return write_sessions(tmp_path / "logs", 12)


def entries(home):
    return sorted((home / "cache").glob("*/scores/??/*"))


def test_a_second_run_is_served_from_the_cache_and_equal(logs, scratch_home):
    wakeline.score(logs)
    first = wakeline.score(logs)  # by now the files' times have settled
    written = [(entry, entry.stat().st_ino) for entry in entries(scratch_home)]
    assert wakeline.score(logs) == first == wakeline.score(logs, cache=False)
    assert len(written) == 2 * 12  # each log's result, and a pointer to it from the file's size and times
    assert [(entry, entry.stat().st_ino) for entry in entries(scratch_home)] == written


def test_no_cache_writes_nothing(logs, scratch_home, cli):
    cli("score", logs, "--no-cache")
    assert not (scratch_home / "cache").exists()


def test_changed_content_is_seen_though_size_and_time_are_the_same(logs):
    log = logs / "000000.jsonl"
    before, status = wakeline.score(log).runs[0], log.stat()
    log.write_text(log.read_text().replace('"output_tokens": 50', '"output_tokens": 70'))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (before.output_tokens, wakeline.score(log).runs[0].output_tokens) == (12 * 50, 12 * 70)


def test_a_subagent_that_appears_later_is_seen(logs):
    parent = wakeline.score(logs).runs[0]
    child = logs / "000000" / "subagents" / "agent-a1.jsonl"
    child.parent.mkdir(parents=True)
    marks = f'"isSidechain": true, "agentId": "a1", "sessionId": "{parent.id}", "was"'
    child.write_text("".join(session_lines(99, 3)).replace('"sessionId"', marks))
    assert (parent.subagents, wakeline.score(logs).runs[0].subagents) == (0, 1)


def test_changed_settings_are_seen(logs, tmp_path):
    (settings := tmp_path / "wakeline.toml").write_text("[score.rules.duplicate_step]\nenabled = false\n")

    def rules(result):
        return {finding.rule for run in result.runs for finding in run.findings}

    assert "duplicate_step" in rules(wakeline.score(logs)) - rules(wakeline.score(logs, config=settings))


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_cache_changes_no_result(logs, scratch_home, seed):
    expected, chance = wakeline.score(logs), random.Random(seed)
    contents = [entry.read_bytes() for entry in entries(scratch_home)]
    for entry, content in zip(entries(scratch_home), contents, strict=True):
        at = chance.randrange(len(content))
        flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        entry.write_bytes(chance.choice([b"", content[:at], flipped, chance.choice(contents)]))
    assert wakeline.score(logs) == expected


def test_a_cache_folder_that_cannot_be_made_changes_no_result(logs, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WAKELINE_CACHE_DIR", str(tmp_path / "file"))
    assert wakeline.score(logs) == wakeline.score(logs, cache=False)


def test_processes_that_share_the_cache_give_the_same_bytes_with_any_number_of_workers(logs, cli):
    expected = cli("score", logs, "--format", "json", "--no-cache", "--jobs", 1).stdout
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda jobs: cli("score", logs, "--format", "json", "-j", jobs).stdout, [1, 2, 4])
    assert set(outputs) == {expected}


def test_a_run_that_is_served_from_the_cache_imports_no_rule(logs):
    (logs / "link.jsonl").symlink_to("gone")  # what is skipped needs none either
    script = f"import sys, wakeline; wakeline.score({str(logs)!r}); print(*sys.modules)"
    cold, _, warm = (subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(3))
    for module in ("process.analysis", "process.detectors.dead_step", "process.operations"):
        assert module in cold
        assert module not in warm
