"""What every reader must do alike."""

import gzip
import json

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conformance import format_table, harness_writers
from tests.conformance.formats import JSON_WRITERS, TEXT_WRITERS, WRITERS, only_run, save, scorecard
from tests.conformance.one_run import CLOSING, OUTPUT_TOKENS, STEPS
from wakeline.api.convert import convert
from wakeline.process.loading import read_runs
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.registry import readers
from wakeline.process.trajectory import Gap, Status, Turn

every_format = pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
every_text_format = pytest.mark.parametrize("write", TEXT_WRITERS, ids=lambda write: write.__name__)
every_json_format = pytest.mark.parametrize("write", JSON_WRITERS, ids=lambda write: write.__name__)
WITHOUT_RESULTS = {Gap.RESULTS, Gap.READS}
ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "banner": lambda text: f"Starting the agent...\n[INFO] ready\n{text}".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


def operations(run):
    return [[(step.kind, step.path, step.mutates) for step in call.operations] for call in run.main.calls]


def findings(run):
    return sorted((finding.rule, finding.calls) for finding in scorecard(run).findings)


def test_the_suite_covers_every_format():
    formats = {format.name for reader in readers() for format in getattr(reader, "FORMATS", ())}
    assert formats == set(WRITERS.values())


def test_the_table_in_the_docs_is_current():
    assert format_table.PAGE.read_text() == format_table.current_page(), format_table.__doc__


@every_text_format
def test_no_log_is_claimed_twice(write, tmp_path):
    """The last reader takes any list of messages that no other has claimed."""
    source, (*particular, last) = Source(save(tmp_path, write())), readers()
    assert len([reader for reader in particular if reader.recognises(source)] or [last]) == 1


@every_format
def test_gives_the_same_calls_and_operations(write, tmp_path):
    loaded = read_runs([save(tmp_path, write())])
    assert loaded.skipped == []
    [run] = loaded.runs
    assert run.format == WRITERS[write]
    assert operations(run) == [
        [("read", "/app/price.py", False)],
        [("search", "/app", False)],
        [("read", "/app/price.py", False)],
        [("write", "/app/price.py", True)],
        [("test", None, False)],
    ]
    calls = run.main.calls
    assert [call.number for call in calls] == [1, 2, 3, 4, 5]
    if WITHOUT_RESULTS.isdisjoint(run.gaps):
        assert [call.status for call in calls] == [Status.OK] * 4 + [Status.ERROR]
        assert all(step.output.strip() in call.result for step, call in zip(STEPS, calls, strict=True))
        assert calls[0].result_digest == calls[2].result_digest != calls[1].result_digest
    turns = [event.text for event in run.main.events if isinstance(event, Turn)]
    assert turns == [*(step.say for step in STEPS), CLOSING]
    assert run.main.output_tokens in (None, OUTPUT_TOKENS * len(turns))


@every_format
def test_gives_the_same_findings(write, tmp_path):
    run = only_run(save(tmp_path, write()))
    expected = findings(only_run(save(tmp_path, harness_writers.atif(), "reference")))
    assert ("duplicate_step", [1, 3]) in expected
    assert "unverified_success" in dict(expected)
    # Both rest on results, so a log without them may not guess.
    assert findings(run) == (expected if WITHOUT_RESULTS.isdisjoint(run.gaps) else [])


@every_format
@pytest.mark.parametrize("to", ["wakeline", "atif"])
def test_survives_conversion(write, to, tmp_path):
    log = save(tmp_path, write())
    convert([log], to=to, output=tmp_path / "converted.json")
    original, again = only_run(log), only_run(tmp_path / "converted.json")
    assert operations(again) == operations(original)
    assert findings(again) == findings(original)
    assert again.main.output_tokens == original.main.output_tokens


@every_text_format
def test_reads_any_encoding_alike(write, tmp_path):
    text = write()
    clean = only_run(save(tmp_path, text))
    for name, encode in ENCODINGS.items():
        assert only_run(save(tmp_path, encode(text))).agents == clean.agents, name


@every_json_format
def test_a_cut_log_keeps_its_whole_calls_or_says_so(write, tmp_path):
    content = write().encode()
    whole = operations(only_run(save(tmp_path, content)))

    @settings(max_examples=12)
    @given(st.integers(1, len(content) - 2))
    def check(length):
        cut = content[:length]
        loaded = read_runs([save(tmp_path, cut)])
        kept = [call for run in loaded.runs for call in operations(run)]
        assert kept == whole[: len(kept)]
        assert loaded.skipped or cut.endswith(b"\n") or content[length:].startswith(b"\n")

    check()
    [run] = read_runs([save(tmp_path, content[: content.rindex(b"all tests pass")])]).runs
    assert operations(run) == whole


def _places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from _places(child, (*path, key))


def _records(text):
    try:
        return [json.loads(text)]
    except ValueError:
        return [json.loads(line) for line in text.splitlines()]


@every_json_format
def test_a_value_of_the_wrong_type_never_raises(write, tmp_path):
    text = write()
    places = [place for place in _places(_records(text)) if len(place) > 1]

    @settings(max_examples=20)
    @given(
        st.sampled_from(places), st.sampled_from([None, -1, 1e300, True, "", "x", [], [[1]], {}, {"a": []}])
    )
    def check(place, value):
        records = holder = _records(text)
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        loaded = read_runs([save(tmp_path, "\n".join(map(json.dumps, records)))])
        assert [scorecard(run) for run in loaded.runs] or loaded.skipped

    check()


@every_json_format
def test_damaged_bytes_lose_no_call_unreported(write, tmp_path):
    content = write().encode()

    @settings(max_examples=10)
    @given(st.integers(0, len(content)), st.sampled_from([b'"', b'\0"\0\n', b'\n}]"']))
    def check(position, junk):
        loaded = read_runs([save(tmp_path, content[:position] + junk + content[position:])])
        assert loaded.skipped or [len(run.main.calls) for run in loaded.runs] == [len(STEPS)]

    check()
