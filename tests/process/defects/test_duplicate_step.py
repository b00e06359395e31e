import pytest

from tests.process.synthetic import Run, source
from wakeline.process.trajectory import Status

RULE = "duplicate_step"
TEXT = source("a.py")
NUMBERED = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(TEXT.splitlines(), 1))
FAILURE = "FAILED tests/test_a.py::test_total - assert 1 == 2\n1 failed in {}s"
TIMEOUT = "curl: (28) Connection timed out"


def part(first, last):
    return "\n".join(TEXT.splitlines()[first - 1 : last])


def refused(run, result="String to replace not found in file."):
    return run.edit("a.py", new="x", result=result, status=Status.ERROR)


TRUE = {
    "the same read": (lambda: Run().read("a.py").search("x", "a.py:1:x").read("a.py"), [1, 3]),
    "cat after the read tool": (lambda: Run().read("a.py", NUMBERED).shell("cat a.py", TEXT), [1, 2]),
    "the read tool after cat": (lambda: Run().shell("cat a.py", TEXT).read("a.py", NUMBERED), [1, 2]),
    "lines already shown": (
        lambda: Run().read("a.py").shell("cd /repo && sed -n 3,28p a.py", part(3, 28)),
        [1, 2],
    ),
    "a read after a failed edit": (lambda: refused(Run().read("a.py")).read("a.py"), [1, 3]),
    "a test after a failed edit": (
        lambda: refused(Run().test(FAILURE.format(0.21))).test(FAILURE.format(0.3)),
        [1, 3],
    ),
    "a read after an edit elsewhere": (lambda: Run().read("a.py").edit("b.py").read("a.py"), [1, 3]),
    "a failed edit sent again": (lambda: refused(refused(Run())), [1, 2]),
    "every repeat": (lambda: Run().read("a.py").read("a.py").read("b.py").read("a.py"), [1, 2, 4]),
    "a second retry": (
        lambda: Run().fail("curl x.test", TIMEOUT).fail("curl x.test", TIMEOUT).fail("curl x.test", TIMEOUT),
        [2, 3],
    ),
}

EXEMPT = {
    "edit then test": lambda: (
        Run().test("3 passed").edit("a.py").test("3 passed").edit("a.py").test("3 passed")
    ),
    "a re-read after a change": lambda: Run().read("a.py").edit("a.py").read("a.py", TEXT + "\nchange"),
    "a re-read after an unknown command": lambda: Run().read("a.py").shell("./generate.sh").read("a.py"),
    "a re-read after a compaction": lambda: Run().read("a.py").compact("Summary").read("a.py"),
    "a re-read that the tool demands": lambda: refused(
        Run().read("a.py"), "File has not been read yet."
    ).read("a.py"),
    "polling with sleep": lambda: (
        Run().shell("cat job.log", "step 1").shell("sleep 30").shell("cat job.log", "step 1")
    ),
    "polling a status": lambda: (
        Run().shell("gh run view 7", "in_progress").shell("gh run view 7", "in_progress")
    ),
    "polling until it changes": lambda: Run().shell("cat n", "a").shell("cat n", "a").shell("cat n", "b"),
    "one retry": lambda: Run().fail("curl x.test", TIMEOUT).fail("curl x.test", TIMEOUT),
    "the user asks again": lambda: Run().test("3 passed").user("Run them again.").test("3 passed"),
}

OTHER = {
    "paging": lambda: Run().read("a.py", part(1, 10), (1, 10)).read("a.py", part(11, 20), (11, 20)),
    "two files with one text": lambda: Run().read("a.py", TEXT).read("b.py", TEXT),
    "asking for line numbers": lambda: Run().shell("cat a.py", TEXT).shell("nl -ba a.py", NUMBERED),
    "a wider search": lambda: Run().search("alpha", TEXT).search("alpha|beta", TEXT),
    "a listing that has grown": lambda: Run().shell("ls", TEXT).shell("ls", f"{TEXT}\nnew.py"),
    "the search that checks a mass edit": lambda: (
        Run().shell("grep -rl old . | xargs sed -i s/old/new/").shell("grep -rl old .")
    ),
    "a part of a result that was cut": lambda: (
        Run().shell("cat a.py", f"{TEXT}\noutput truncated").shell("cat a.py | head -9", part(1, 9))
    ),
    "two scripts with one output": lambda: (
        Run().shell("python <<E\nold()\nE", TEXT).shell("python <<E\nnew()\nE", TEXT)
    ),
    "two edits with one answer": lambda: Run().edit("a.py", "one", "two").edit("a.py", "two", "one"),
    "calls with no result on record": lambda: (
        Run().read("a.py", "", cut_by_log=True).read("a.py", "", cut_by_log=True)
    ),
}


@pytest.mark.parametrize("case", TRUE)
def test_a_repeat_is_found_with_its_original_first(case):
    make, calls = TRUE[case]
    run = make()
    [finding] = run.findings(RULE)
    assert finding.calls == calls
    assert run.score().defects[RULE].band in ("warning", "error")


@pytest.mark.parametrize("case", EXEMPT)
def test_a_look_alike_is_wholly_exempt(case):
    defect = EXEMPT[case]().score().defects[RULE]
    assert defect.exemptions
    assert defect.risk < 0.01


@pytest.mark.parametrize("case", OTHER)
def test_a_different_call_is_no_repeat(case):
    assert OTHER[case]().findings(RULE) == []


def test_unknown_commands_stop_excusing_each_other_once_they_repeat():
    run = Run()
    for _ in range(3):
        run.shell("migrate status", "at 2").shell("migrate heads", "at 3")
    assert [finding.calls for finding in run.findings(RULE)] == [[2, 4, 6], [3, 5]]


def test_only_the_repeats_are_waste():
    [finding] = Run().read("a.py", "x" * 4000).read("a.py", "x" * 4000).findings(RULE)
    assert 1000 <= finding.wasted_tokens < 1010
