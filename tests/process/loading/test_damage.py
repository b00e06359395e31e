"""The example logs, cut, re-encoded and damaged."""

import gzip
import json
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from wakeline.process.loading import Job, load

EXAMPLES = Path(__file__).parents[3] / "examples/logs"
LOGS = [path.read_bytes() for path in sorted(EXAMPLES.glob("*/*.json*"))]
LINE_LOGS = [log for log in LOGS if log.endswith(b"}\n") and b'"messages"' not in log]
CALL_MARKS = (b'"type":"tool_use"', b'"type":"function_call"')


def read(content):
    loaded = load(Job(Path("log"), named=True, piped=content))
    return [(call.id, call.result) for run in loaded.runs for call in run.main.calls], loaded.skipped


def is_call(line):
    return any(mark in line for mark in CALL_MARKS)


@given(
    st.sampled_from(LOGS),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "[INFO] starting {\n", "\x1b[1mwelcome\x1b[0m\n\n"]),
    st.sampled_from([bytes, gzip.compress, zstandard.compress]),
)
def test_the_way_a_log_was_saved_changes_nothing(log, encoding, ending, banner, pack):
    calls, skipped = read(pack((banner + log.decode()).replace("\n", ending).encode(encoding)))
    assert calls == read(log)[0] != []
    assert bool(skipped) == bool(banner)


@given(st.sampled_from(LINE_LOGS), st.floats(0, 1))
def test_a_cut_keeps_every_whole_call(log, share):
    kept = log[: int(len(log) * share)]
    calls, skipped = read(kept)
    assert len(calls) >= sum(map(is_call, kept.split(b"\n")[:-1]))
    assert skipped or kept.endswith((b"\n", b"}"))


@given(st.sampled_from(LOGS), st.floats(0, 0.99), st.sampled_from([bytes, gzip.compress, zstandard.compress]))
def test_a_cut_archive_or_document_gives_a_start_and_says_so(log, share, pack):
    packed = pack(log)
    kept = packed[: int(len(packed) * share)]
    calls, skipped = read(kept)
    assert [id for id, _ in calls] == [id for id, _ in read(log)[0]][: len(calls)]
    assert skipped or kept.endswith((b"\n", b"}"))


@given(st.sampled_from(LINE_LOGS), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=8))
def test_damage_costs_only_the_lines_that_it_touches(log, share, length, junk):
    start = int(len(log) * share)
    damaged = log[:start] + junk + log[start + length :]
    untouched = set(damaged.split(b"\n")) & set(log.split(b"\n"))
    assert len(read(damaged)[0]) >= sum(map(is_call, untouched))


@pytest.mark.parametrize("log", LINE_LOGS, ids=range(len(LINE_LOGS)))
def test_a_log_passed_through_a_formatter_reads_the_same(log):
    records = [json.loads(line) for line in log.splitlines()]
    for text in (
        json.dumps(records, indent=1),
        "\n".join(json.dumps(r, indent=2, sort_keys=True) for r in records),
    ):
        assert read(text.encode()) == read(log)
