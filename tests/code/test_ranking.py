"""What an audit leads with, what it folds into one finding, and when its gate cannot judge."""

from tests.code.projects import long_function, repeat, symbols, write

MAIN = {
    "main.py": "import util\nif __name__ == '__main__':\n    util.used()\n",
    "util.py": "def used(): ...\n",
}


def test_of_two_equal_findings_the_one_in_the_busier_file_leads(audited):
    first = {
        "calm.py": long_function("a"),
        "zealous.py": long_function("b").replace("(x)", "(x, 1)").replace("b(x, 1)", "b(x)"),
    }
    edits = [{"zealous.py": first["zealous.py"] + f"n = {number}\n"} for number in range(3)]
    result = audited([first, *edits], select="long_method")
    assert [(group[0].path, group[0].changes) for group in result.worst(10)] == [
        ("zealous.py", 3),
        ("calm.py", 0),
    ]


def test_an_unused_file_stands_for_what_is_in_it_unless_a_gate_asks(audited):
    files = MAIN | {"old.py": long_function() + "def other(): ...\n"}
    assert [finding.rule for finding in audited(files).findings] == ["dead_code"]
    assert audited(files, fail_on="long_method").failed_gates


def test_many_unused_names_in_a_file_are_one_finding(audited):
    (finding,) = audited(MAIN | {"util.py": MAIN["util.py"] + repeat("def old§(): ...\n", 6)}).findings
    assert [place.symbol for place in (finding, *finding.related)] == [f"util.old{n}" for n in range(6)]


def test_known_findings_stay_in_the_result_as_known(audited, tmp_path):
    result = audited({"a.py": long_function()}, write_baseline=tmp_path / "baseline.json")
    assert (symbols(result), [one.symbol for one in result.baseline.known]) == ([], ["a.work"])
    assert result.modules[0].findings == 1


def test_a_gate_does_not_pass_over_a_file_that_does_not_parse(tmp_path, cli):
    write(tmp_path, {"app/a.py": "x = 1\n", "app/b.py": long_function() + "<<<<<<< HEAD\n"})
    assert "b.py was not audited: syntax error" in cli("audit", "app", "--fail-on", "warning", code=2).stderr
    cli("audit", "app")
    cli("audit", "app", "--fail-on", "warning", "--exclude", "b.py")


def test_files_in_other_languages_are_counted(audited):
    coverage = audited({"SETTLE.TS": "let a = 1", "a.rb": "", "b.rb": "", "c.kt": ""}).coverage
    assert (coverage.parsed, coverage.files, coverage.unread_languages) == (1, 4, {"Kotlin": 1, "Ruby": 2})


def test_a_huge_file_is_refused_and_named(audited):
    result = audited({"a.py": "x = 1\n", "table.py": b"ROWS = [\n" + b"    (1, 2),\n" * 300_000 + b"]\n"})
    assert [entry.reason for entry in result.coverage.skipped] == ["larger than 3 MB"]


def test_settings_saved_as_utf_16_hold(audited):
    settings = "[tool.wakeline.audit.rules.long_method]\nlimit = 5\n".encode("utf-16")
    assert symbols(audited({"pyproject.toml": settings, "a.py": long_function(lines=9)})) == ["a.work"]


def test_a_member_that_starts_with_in_needs_no_semicolon_before_it(audited):
    assert (
        audited({"a.ts": "export interface A {\n  b: number\n  in_stock: number\n}\n"}).coverage.skipped == []
    )
