import json
import shutil

import pytest

import wakeline
from tests.review.repository import COPYABLE, call, claude_log, long_function
from wakeline import WakelineError

CODE = long_function("report")
PATH = "/home/dev/shop/shop/report.py"
LOOK = call("Bash", command="ls")
WRITE = call("Write", "I will write the report in one go.", file_path=PATH, content=CODE)
PATCH = "*** Begin Patch\n*** Add File: shop/report.py\n+" + CODE.replace("\n", "\n+") + "\n*** End Patch"


@pytest.fixture
def traced(repo, tmp_path):
    def trace(files=None, **runs):
        for name, calls in runs.items():
            claude_log(tmp_path / "logs" / f"{name}.jsonl", calls)
        review = repo.write(files or {"shop/report.py": CODE}).review(logs=tmp_path / "logs")
        assert review.findings
        return [one.written_by and (one.written_by.run, one.written_by.call) for one in review.findings]

    return trace


@pytest.mark.parametrize(
    "calls",
    [
        [WRITE],
        [call("Edit", file_path=PATH, old_string="# here\n", new_string=CODE)],
        [call("apply_patch", input=PATCH)],
        [call("Bash", command=f"cd shop && cat > report.py <<'EOF'\n{CODE}EOF")],
        [call("Bash", command=f"python - <<'EOF'\nopen('shop/report.py', 'w').write({CODE!r})\nEOF")],
        [call("Write", file_path="/tmp/draft", content=CODE), call("Bash", command=f"cp /tmp/draft {PATH}")],
        [call("Write", file_path="/elsewhere/old_name.py", content=CODE)],
        [WRITE, call("Write", file_path=PATH, content="import os\n" + CODE)],
        [WRITE, call("Edit", file_path=PATH, old_string=CODE, new_string=CODE + "X = 1\n")],
    ],
)
def test_each_way_of_writing_is_traced(traced, calls):
    assert traced(own=[LOOK, *calls], other=[call("Write", file_path=PATH, content=long_function("x"))]) == [
        ("own", 2)
    ]


def test_a_formatter_does_not_matter(traced):
    formatted = CODE.replace("(total, ", "(\n        total, ").replace(
        "    return", "    # Done.\n    return"
    )
    assert traced({"shop/report.py": formatted}, own=[WRITE]) == [("own", 1)]


def test_a_failed_edit_wrote_nothing(traced):
    failed = call("Write", file_path=PATH, content=CODE, error=True, result="File has not been read yet.")
    assert traced(own=[failed]) == [None]
    assert traced(own=[failed, WRITE]) == [("own", 2)]


def test_a_worsened_function_names_the_edit_and_not_its_first_author(repo, traced):
    repo.commit({"shop/report.py": CODE})
    more = (
        "".join(f"    total = round(total * rate_of(region), {n})\n" for n in range(8)) + "    return total"
    )
    edit = call("Edit", file_path=PATH, old_string="    return total", new_string=more)
    files = {"shop/report.py": CODE.replace("    return total", more)}
    assert traced(files, first=[WRITE]) == [None]
    assert traced(files, second=[LOOK, edit]) == [("second", 2)]


def test_a_patch_in_several_hunks_to_typescript_is_traced(repo, traced):
    lines = [f"  total = add{number}(total, 'x{number}')" for number in range(50)]
    whole = ["export function sum(total) {", *lines, "}", ""]
    repo.commit({"src/sum.ts": "\n".join(line for at, line in enumerate(whole) if at % 8 != 2)})
    hunks = "".join(f"@@\n {whole[at - 1]}\n+{whole[at]}\n" for at in range(2, 51, 8))
    patch = call("apply_patch", input=f"*** Begin Patch\n*** Update File: src/sum.ts\n{hunks}*** End Patch")
    formatted = "\n".join(whole).replace("')", "');").replace("'", '"')
    assert traced({"src/sum.ts": formatted}, own=[LOOK, patch]) == [("own", 2)]


def test_a_copy_names_the_call_that_copied(traced):
    first, second = COPYABLE.format(name="first"), COPYABLE.format(name="second")
    files, write = {"shop/report.py": first + second}, call("Write", file_path=PATH, content=first)
    assert traced(files, own=[write]) == [None]
    assert traced(files, own=[write, call("Bash", command=f"cat >> {PATH} <<'EOF'\n{second}EOF")]) == [
        ("own", 2)
    ]


def test_a_copied_part_of_a_function_names_the_call_that_copied(traced):
    body = COPYABLE.partition("\n")[2].rpartition("    return")[0]
    body += "".join(
        f"    {line}\n" for line in ("while order.open:", "    order.step(tax)", "del order.cache[total]")
    )
    first = f"def first(order, rates):\n{body}    raise Done\n"
    second = (
        f"def second(order):\n    import a\n    assert order\n    with a.b:\n        pass\n{body}    yield\n"
    )
    write = call("Write", file_path=PATH, content=first)
    append = call("Bash", command=f"cat >> {PATH} <<'EOF'\n{second}EOF")
    assert traced({"shop/report.py": first + second}, own=[write, append]) == [("own", 2)]


def test_a_cycle_names_the_call_that_added_the_import(repo, traced):
    repo.commit({"shop/report.py": "import os\n", "shop/cart.py": "import shop.report\n"})
    edit = call("Edit", file_path=PATH, old_string="import os", new_string="import os\nfrom shop import cart")
    assert traced({"shop/report.py": "import os\nfrom shop import cart\n"}, own=[LOOK, edit]) == [("own", 2)]


def test_no_call_is_named_when_unsure(traced):
    assert traced(half=[call("Write", file_path=PATH, content=long_function("report", 25))]) == [None]
    assert traced(reader=[call("Read", file_path=PATH, result=CODE)]) == [None]
    assert traced(one=[WRITE], twin=[LOOK, WRITE]) == [None]


def test_the_path_decides_between_runs_and_a_copied_log_is_no_rival(traced, tmp_path):
    elsewhere = call("Write", file_path="/srv/blog/report.py", content=CODE)
    assert traced(own=[WRITE], other=[elsewhere]) == [("own", 1)]
    shutil.copy(tmp_path / "logs/own.jsonl", tmp_path / "logs/backup.jsonl")
    assert traced() == [("own", 1)]


def test_of_two_runs_with_the_same_text_the_one_in_this_folder_is_named(traced, repo):
    here = call("Write", file_path=f"{repo.folder}/shop/report.py", content=CODE)
    assert traced(own=[here], other=[WRITE]) == [("own", 1)]


def test_a_subagents_call_names_the_agent(repo, tmp_path):
    log = claude_log(tmp_path / "run.jsonl", [call("Task", prompt="Add the report.", result="agentId: a1")])
    child = claude_log(tmp_path / "run/subagents/agent-a1.jsonl", [LOOK, WRITE])
    extra = {"isSidechain": True, "sessionId": "run", "agentId": "a1"}
    child.write_text(
        "".join(json.dumps(json.loads(line) | extra) + "\n" for line in child.read_text().splitlines())
    )
    writer = repo.write({"shop/report.py": CODE}).review(logs=log).findings[0].written_by
    assert (writer.run, writer.agent, writer.call) == ("run", "a1", 2)


def test_own_logs_are_found_with_the_words_and_the_scorecard(repo, scratch_home):
    repo.write({"shop/report.py": CODE})
    assert "none of your own logs" in repo.review(logs="auto").coverage.notes[0]
    projects = scratch_home / ".claude/projects"
    write = call(
        "Write", "Using password=hunter2222 here.", file_path=f"{repo.folder}/shop/report.py", content=CODE
    )
    log = claude_log(projects / "shop/own.jsonl", [write], cwd=repo.folder, last_words="All tests pass.")
    claude_log(projects / "blog/other.jsonl", [WRITE])
    review = repo.review(logs="auto")
    assert (review.logs.runs, review.findings[0].written_by.said) == (1, "Using password=[masked] here.")
    assert review.runs == wakeline.score(log).runs
    assert "unverified_success" in [finding.rule for finding in review.runs[0].findings]


def test_logs_without_a_run_are_an_error(repo, tmp_path):
    with pytest.raises(WakelineError, match=r"no agent run.*missing"):
        repo.review(logs=tmp_path / "missing")
