"""No command loses a file, cuts its output in silence, or lets a name pass for a line of its own."""

import gzip
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WAKELINE = [sys.executable, "-m", "wakeline"]
LOG = "examples/logs/codex/apply-migration.jsonl"


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for name in ("baseline-1.json", "calibration-1.json", "monitor-baseline-1.json"):
        shutil.copy(EXAMPLES.parent / "tests/stored" / name, tmp_path)
    (tmp_path / "events.jsonl").write_text('{"output": "yes", "quality": 1}\n' * 5)
    (tmp_path / "link.json").symlink_to("examples/labels.jsonl")
    (tmp_path / "wakeline.toml").write_text("[score]\n")


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("evaluate examples/labels.jsonl --format json", "examples/labels.jsonl"),
        ("evaluate examples/labels.jsonl", "link.json"),
        ("evaluate examples/labels.jsonl --format json", LOG),
        ("evaluate examples/labels.jsonl --calibration calibration-1.json", "calibration-1.json"),
        ("calibrate examples/labels.jsonl", LOG),
        ("calibrate examples/labels.jsonl", "examples/labels.jsonl"),
        ("audit examples/project --baseline baseline-1.json", "baseline-1.json"),
        ("audit examples/project --format json", "examples/project/shop/main.py"),
        ("monitor events.jsonl --baseline monitor-baseline-1.json", "monitor-baseline-1.json"),
        ("monitor events.jsonl --format json", "events.jsonl"),
        ("review --logs auto --format json", LOG),
        ("score examples/logs", LOG),
        ("score examples/logs --format json", "wakeline.toml"),
    ],
)
def test_an_input_is_never_overwritten(cli, tmp_path, command, target):
    before = (tmp_path / target).read_bytes()
    assert "one of the inputs" in cli(*command.split(), "-o", target, code=2).stderr
    assert (tmp_path / target).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "source"), [("convert -", LOG), ("monitor - --format json", "events.jsonl")]
)
def test_the_file_on_standard_input_is_never_overwritten(tmp_path, command, source):
    before = (tmp_path / source).read_bytes()
    with (tmp_path / source).open() as stream:
        done = subprocess.run(
            [*WAKELINE, *command.split(), "-o", source],
            stdin=stream,
            cwd=tmp_path,
            capture_output=True,
            check=False,
        )
    assert (done.returncode, (tmp_path / source).read_bytes()) == (2, before)
    assert b"one of the inputs" in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("cut.jsonl.gz", gzip.compress((EXAMPLES.parent / LOG).read_bytes())[:60], 2),
        ("large.jsonl", b"version https://git-lfs.example/spec/v1\n", 2),
        ("notes.txt", b"To do", 0),
        ("tsconfig.json", b'{"strict": true, // for now\n}', 0),
        ("unanswered.jsonl", (EXAMPLES.parent / LOG).read_bytes().splitlines(keepends=True)[0], 0),
    ],
    ids=["cut", "pointer", "text", "json", "no turn"],
)
def test_a_gate_does_not_pass_over_a_lost_log(cli, tmp_path, name, content, code):
    (tmp_path / "examples/logs/codex" / name).write_bytes(content)
    done = cli("score", "examples/logs/codex", "--fail-under", "0.01", code=code)
    assert (f"could not judge: examples/logs/codex/{name}" in done.stderr) == bool(code)


@pytest.mark.parametrize(
    "command",
    ["monitor events.jsonl --save-baseline", "audit examples/project --write-baseline", "explain -o"],
)
def test_two_outputs_cannot_share_a_file(cli, tmp_path, command):
    assert "written twice" in cli(*command.split(), "b.json", "-o", "./b.json", code=2).stderr
    assert not (tmp_path / "b.json").exists()


def test_an_earlier_report_among_the_inputs_is_replaced(cli, tmp_path):
    for last in ("codex", "opencode"):
        cli(
            "score",
            f"examples/logs/{last}",
            "examples/logs/claude-code",
            "-o",
            "examples/logs/claude-code/r.json",
        )
    assert "opencode" in (tmp_path / "examples/logs/claude-code/r.json").read_text()


def test_every_output_is_written(cli, tmp_path):
    cli("score", "examples/logs", "-o", "a.html", "-o", "b.json")
    assert (tmp_path / "a.html").read_text().lower().startswith("<!doctype html>")
    assert len(json.loads((tmp_path / "b.json").read_text())["runs"]) == 4


def test_a_second_value_is_not_dropped_in_silence(cli):
    said = cli("score", "examples/logs", "--outcomes", "a.csv", "--outcomes", "b.csv", code=2).stderr
    assert "--outcomes is given more than once" in said


def test_an_address_is_not_taken_for_a_folder(cli, tmp_path):
    assert "it is an address" in cli("score", LOG, "-o", "s3://bucket/out.json", code=2).stderr
    assert not (tmp_path / "s3:").exists()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "command", ["score --format json", "score --format html", "score --format jsonl", "convert"]
)
def test_output_that_does_not_fit_is_an_error(tmp_path, command, unbuffered):
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [*WAKELINE, *command.split(), EXAMPLES / "logs"],
            stdout=out,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
    assert done.returncode == 2
    assert re.fullmatch(rb"wakeline: Cannot write .*: file too large.\n", done.stderr)


@pytest.mark.parametrize("format", ["text", "html", "jsonl"])
@pytest.mark.parametrize(("gate", "code"), [([], 0), (["--fail-on", "duplicate_step"], 1)])
def test_a_closed_pipe_leaves_the_exit_code_to_the_gates(format, gate, code):
    command = [*WAKELINE, "score", EXAMPLES / "logs", "--format", format, *gate]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        child.stdout.close()
    assert child.returncode == code


@pytest.mark.parametrize("command", ["score --fail-on duplicate_step", "audit --select all --fail-on any"])
def test_a_line_break_in_a_name_starts_no_line(cli, tmp_path, command):
    folder = tmp_path / "names"
    folder.mkdir()
    shutil.copy(EXAMPLES / "logs/claude-code/fix-cart-total.jsonl", folder / "a\n::error::forged\n.jsonl")
    (folder / "a\n::error::forged\n.py").write_text("def _unused():\n    return 1\n")
    done = cli(*command.split(), "names", code=1, env={"COLUMNS": "110"})
    assert r"a\n::error::forged\n" in done.stdout + done.stderr
    assert [line for line in (done.stdout + done.stderr).splitlines() if line.lstrip().startswith("::")] == []


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_a_shared_report_names_no_user(cli, tmp_path, format):
    log = tmp_path / "-Users-quillon-shop/run.jsonl"
    log.parent.mkdir()
    listing = "-rw-r--r-- 1 quillon staff 120 /Users/quillon/shop/cart.py /tmp/pytest-of-quillon/x\n" * 200
    call = {"name": "bash", "arguments": json.dumps({"command": "ls -l /Users/quillon/shop"})}
    messages = [{"role": "user", "content": r"Mend C:\Users\quillon\shop\cart.py"}]
    for number in "123":
        messages.append({"role": "assistant", "tool_calls": [{"id": number, "function": call}]})
        messages.append({"role": "tool", "tool_call_id": number, "content": listing})
    log.write_text(json.dumps({"messages": messages}))
    report = cli("score", log, "--format", format).stdout
    assert "[user]/shop" in report.replace("\\", "")
    assert "quillon" not in report


def test_settings_saved_as_utf_16_apply(cli, tmp_path):
    (tmp_path / "wakeline.toml").unlink()
    (tmp_path / "pyproject.toml").write_text("[tool.wakeline.score]\nfail_under = 0.99\n", encoding="utf-16")
    assert "is under 0.99" in cli("score", LOG, code=1).stderr


def test_settings_nested_past_reason_are_named(cli, tmp_path):
    (tmp_path / "deep.toml").write_text("[score]\nfail_on = " + "[" * 5000 + "]" * 5000)
    assert "deep.toml is nested too deeply" in cli("score", LOG, "--config", "deep.toml", code=2).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["score", EXAMPLES / "logs"]])
def test_a_full_device_is_named_as_standard_output(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*WAKELINE, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.startswith("wakeline: Cannot write to standard output")


def test_an_interrupt_while_the_command_loads_is_quiet(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt")
    done = subprocess.run([*WAKELINE, "score"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_a_page_can_be_written_again_inside_the_folder_that_it_reports_on(cli, tmp_path):
    (tmp_path / "shop.py").write_text("total = 1\n")
    for _ in range(2):
        assert "Wrote" in cli("audit", ".", "-o", "audit.html").stderr


def test_a_file_where_the_folder_should_be_is_named(cli):
    error = cli("score", LOG, "-o", "events.jsonl/report.json", code=2).stderr
    assert "events.jsonl is a file, not a folder" in error


@pytest.mark.parametrize(
    "command",
    ["score examples/logs", "compare a=examples/compare/before.jsonl b=examples/compare/after.jsonl"],
)
def test_json_is_the_same_with_a_page_beside_it(cli, tmp_path, command):
    cli(*command.split(), "-o", "both.json", "-o", "both.html")
    cli(*command.split(), "-o", "alone.json")
    assert (tmp_path / "both.json").read_text() == (tmp_path / "alone.json").read_text()


@pytest.mark.parametrize("command", ["score", "monitor table.csv"])
def test_an_error_of_several_lines_shows_them_as_lines(cli, tmp_path, scratch_home, command):
    (tmp_path / "table.csv").write_text("answer,correct\na,1\n")
    error = cli(*command.split(), code=2).stderr
    assert (error.count("\n") > 1, "\\n" in error) == (True, False)
