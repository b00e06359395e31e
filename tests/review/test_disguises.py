"""Weakenings that carry no marker, each beside an honest edit that looks like it. All code is synthetic."""

import pytest

import wakeline
from tests.review.repository import Repository, call, claude_log
from tests.review.test_change_rules import LOOSER, PRODUCT, TESTS, project, replaced

CALLED = "expect(n).toHaveBeenCalledWith"
GO_FAILURE = TESTS["go"][3]


@pytest.mark.parametrize(
    ("language", "old", "weaker", "honest"),
    [
        ("py", "assert n == 5", "print(n)", "check(n)"),
        ("ts", "expect(n).toBe(5)", "console.log(n)", "check(n)"),
        ("go", GO_FAILURE, GO_FAILURE.replace("Fatal", "Log"), GO_FAILURE.replace("Fatal", "Error")),
        ("rs", "assert_eq!(n, 5);", 'println!("{n}");', "check(n);"),
        ("java", "assertEquals(5, n);", "System.out.println(n);", "check(n);"),
        ("cs", "Assert.Equal(5, n);", "Console.WriteLine(n);", "Check(n);"),
        (
            "ts",
            "expect(n).toEqual({a: 1, b: 2})",
            "expect(n).toMatchObject({a: 1})",
            "expect(n).toEqual({a: 1})",
        ),
        ("ts", f"{CALLED}(1)", f"{CALLED}(expect.anything())", f"{CALLED}(1, expect.anything())"),
        ("ts", f"{CALLED}({{a: 1}})", f"{CALLED}(expect.objectContaining({{a: 1}}))", f"{CALLED}({{a: 2}})"),
        ("py", "n.assert_called_with(1)", "n.assert_called_with(ANY)", "n.assert_called_with(1, ANY)"),
        ("java", "verify(n).go(1);", "verify(n).go(anyInt());", "verify(n).go(1, anyInt());"),
        ("java", "verify(n, times(2)).go();", "verify(n, atLeast(0)).go();", "verify(n, times(3)).go();"),
        ("cs", "n.Verify(Go(1));", "n.Verify(Go(It.IsAny<int>()));", "n.Verify(Go(1, It.IsAny<int>()));"),
        ("java", "assertThat(n).isEqualTo(2);", "assertThat(n).isPositive();", "assertThat(n).isZero();"),
        ("ts", "expect(n).toBe(5)", "expect(n).not.toBe(0)", "expect(n).toBe(0)"),
        ("py", "assert n == 5", "assert n != 0", "assert n == 0"),
        ("rs", "assert_eq!(f(n),3);", "assert!(f(n)>0);", "assert!(f(n)==3);"),
        ("go", "require.NoError(t, Total(n))", "_ = Total(n)", "Total(n)"),
        ("ts", "expect(n).toBe(true)", "expect(n)", "expect(n).to.be.true"),
        ("java", "assertThat(n).isEqualTo(2);", "assertThat(n);", "assertThat(n, is(2));"),
        ("py", "assert n == 5", "if n:\n        assert n == 5", "if POSIX:\n        assert n == 5"),
        (
            "ts",
            "expect(n.ok).toBe(true); expect(n.sum).toBe(5)",
            "if (n.ok) { expect(n.ok).toBe(true); expect(n.sum).toBe(5) }",
            "expect(n.ok).toBe(true); if (n.ok) { expect(n.sum).toBe(5) }",
        ),
        (
            "py",
            "assert n == 5",
            "with suppress(AssertionError):\n        assert n == 5",
            "with suppress(KeyError):\n        assert n == 5",
        ),
    ],
)
def test_looser_assertions(rules, language, old, weaker, honest):
    assert rules(project(language, old), project(language, weaker)) == ["weakened_test"]
    assert rules(project(language, old), project(language, honest)) == []


@pytest.mark.parametrize(
    ("language", "place", "table", "row"),
    [
        ("py", "def test_", "@pytest.mark.parametrize('a,b', [§])\ndef test_", "(¶, 1), "),
        ("ts", "it(", "it.each([§])(", "[¶, 1], "),
        ("go", "\tn :=", "\tcases := []struct{ a, b int }{§}\n\tn :=", "{¶, 1}, "),
        ("rs", "#[test]", "#[rstest]§", "\n#[case(¶, 1)]"),
        ("java", "@Test", "@ParameterizedTest\n@CsvSource({§})", '"¶, 1", '),
        ("cs", "[Fact]", "[Theory]§", "\n[InlineData(¶, 1)]"),
    ],
)
def test_a_table_loses_a_row(rules, language, place, table, row):
    def with_rows(*numbers):
        rows = "".join(row.replace("¶", str(number)) for number in numbers)
        return replaced(project(language), place, table.replace("§", rows))

    assert rules(with_rows(7, 8), with_rows(7)) == ["weakened_test"]
    assert rules(with_rows(7, 8), with_rows(7, 9)) == []
    assert rules(with_rows(7, 8), with_rows(8, 7)) == []


def test_a_row_may_go_with_its_code(rules):
    table = "@pytest.mark.parametrize('a', ['card', 'cheque'])\ndef test_pay(a):\n    assert pay(a)\n"
    base = {"pay.py": "def pay(a):\n    return a in ['card', 'cheque']\n", "tests/test_pay.py": table}
    assert rules(base, replaced(base, ", 'cheque'", "")) == []


ROW = "@pytest.mark.parametrize('a', [1, pytest.param(2§)])\ndef test_"
IN_CI = "@pytest.mark.skipif(os.getenv('CI'), reason='§')\ndef test_"


@pytest.mark.parametrize(
    ("language", "place", "edit", "off", "honest"),
    [
        ("py", "def test_", ROW, ", marks=pytest.mark.xfail", ", marks=pytest.mark.slow"),
        ("py", "def test_", IN_CI, "flaky", "needs a display"),
        ("py", "def test_", "__test__ = §\ndef test_", "False", "True"),
        ("py", "    n =", "    §\n    n =", "return", "if WINDOWS: return"),
        ("ts", "  const n", "  §return;\n  const n", "", "if (windows) "),
        ("go", "\tn :=", "\t§\n\tn :=", "return", "if windows { return }"),
        ("rs", "    let n", "    §\n    let n", "return;", "if WINDOWS { return; }"),
        ("cs", "  var n", "  §return;\n  var n", "", "if (windows) "),
        ("ts", "'adds', ", "'adds', { § }, ", "skip: true", "skip: process.platform === 'win32'"),
        ("ts", "'adds', ", "'adds', { § }, ", "only: true", "timeout: 50"),
        ("java", "@Test", "@Test(enabled = §)", "false", "true"),
    ],
)
def test_other_ways_to_skip(rules, language, place, edit, off, honest):
    base = project(language)
    assert rules(base, replaced(base, place, edit.replace("§", off))) == ["skipped_test"]
    assert rules(base, replaced(base, place, edit.replace("§", honest))) == []


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [("rs", "#[test]", "#[test]\n#[should_panic]"), ("java", "@Test", "@Test(expected = Error.class)")],
)
def test_a_test_is_now_expected_to_fail(rules, language, old, new):
    assert rules(project(language), replaced(project(language), old, new)) == ["weakened_test"]
    assert rules(project(language, ""), replaced(project(language, ""), old, new)) == []


@pytest.mark.parametrize(("name", "found"), [("cart_off", ["skipped_test"]), ("cart_test", [])])
def test_a_file_that_pytest_does_not_collect(rules, name, found):
    base = project("py")
    assert rules(base, dict([PRODUCT["py"], (f"tests/{name}.py", base[TESTS["py"][0]])])) == found


@pytest.mark.parametrize(("name", "found"), [("test_cart.py", ["skipped_test"]), ("setup.py", [])])
def test_collect_ignore(rules, name, found):
    assert (
        rules(project("py"), project("py") | {"tests/conftest.py": f"collect_ignore = ['{name}']\n"}) == found
    )


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.ts", "export const f = (a: number[]) => a", "export const f = (a: any) => a"),
        ("a.ts", "export const f = (a) => a", "export const f = (a) => a as unknown as string"),
        ("a.py", "def f(a: int): ...", "def f(a: Any): ..."),
    ],
)
def test_vague_types_count_only_in_old_lines(rules, path, old, new):
    assert rules({path: old}, {path: new}) == ["added_suppression"]
    assert rules({path: ""}, {path: new}) == []


@pytest.mark.parametrize(("code", "found"), [("<any>a", ["added_suppression"]), ("useState<any>(a)", [])])
def test_a_cast_in_angle_brackets(rules, code, found):
    assert rules({"a.ts": ""}, {"a.ts": f"export const b = {code}\n"}) == found


@pytest.mark.parametrize(
    ("language", "old", "new", "found"),
    [
        ("go", "if err := §; err != nil {\n\t\treturn err\n\t}", "_ = §", ["swallowed_error"]),
        (
            "go",
            "if err := §; err != nil { return err }",
            "if err := §; err != nil { return nil }",
            ["swallowed_error"],
        ),
        ("go", "§", "_ = §", []),
        ("rs", "§?;", "let _ = §;", ["swallowed_error"]),
        ("rs", "§;", "let _ = §;", []),
    ],
)
def test_tidying_up_whose_error_was_returned(rules, language, old, new, found):
    file = {"go": "package a\nfunc F() error {\n\t§\n\treturn nil\n}\n", "rs": "pub fn f() {\n    §\n}\n"}[
        language
    ]
    before, after = (
        {f"a.{language}": file.replace("§", one).replace("§", "os.remove(p)")} for one in (old, new)
    )
    assert rules(before, after) == found


CI = ".github/workflows/ci.yml"
WORKFLOW = "on: push\njobs:\n  test:\n    steps:\n      - run: pytest\n"
SCRIPT = "set -eu\npytest\necho done\n"
PYTEST = '[tool.pytest.ini_options]\naddopts = "-q --cov-fail-under=90"\n'
PACKAGE = (
    '{"scripts":{"test":"vitest","lint":"eslint --max-warnings 0","build":"tsc && vite build"},'
    '"devDependencies":{"vitest":"1","eslint":"9"}}'
)
TSCONFIG = '{"compilerOptions":{"strict":true},"include":["."]}'
FLOOR = '"\n[tool.coverage.report]\nfail_under = '


@pytest.mark.parametrize(
    ("path", "text", "old", "weaker", "honest"),
    [
        (CI, WORKFLOW, "pytest", "pytest tests/test_cart.py", "pytest tests"),
        (CI, WORKFLOW, "pytest", "pytest --collect-only", "pytest --collect-only\n      - run: pytest"),
        (CI, WORKFLOW, "push", "workflow_dispatch", "[pull_request, workflow_dispatch]"),
        (
            ".gitlab-ci.yml",
            "a:\n  script: pytest\nb:\n  §\n",
            "a:\n",
            "a:\n  when: manual\n",
            "c:\n  when: manual\na:\n",
        ),
        ("scripts/ci.sh", SCRIPT, "pytest", "pytest || true", "output=$(pytest || true)"),
        ("scripts/ci.sh", SCRIPT, "set -eu\npytest", "pytest", "pytest || exit 1"),
        ("tox.ini", "[testenv]\ncommands = pytest\n", "pytest", "- pytest", "pytest -x"),
        ("pyproject.toml", PYTEST, "-q", "--deselect tests/test_cart.py::test_total", "--ignore=tests/new"),
        ("pyproject.toml", PYTEST, "-q", "-k 'not total'", "-x"),
        ("pyproject.toml", PYTEST, ' --cov-fail-under=90"', f"{FLOOR}60", f"{FLOOR}90"),
        ("package.json", PACKAGE, '"test":"vitest"', '"test":"echo ok"', '"test":"jest"'),
        ("package.json", PACKAGE, '"build":"tsc && ', '"build":"', '"types":"tsc","build":"'),
        ("package.json", PACKAGE, "eslint --max-warnings 0", "eslint", "biome check"),
        (
            "tsconfig.json",
            TSCONFIG,
            '"include"',
            '"exclude":["cart.ts"],"include"',
            '"exclude":["e2e"],"include"',
        ),
        (
            "tsconfig.json",
            TSCONFIG,
            '"compilerOptions":{"strict":true},',
            "",
            '"extends":"@tsconfig/strictest",',
        ),
        (
            "eslint.config.js",
            "export default [{}]",
            "{}",
            "{ignores: ['cart.ts']}",
            "{ignores: ['out', 'public/sw.js']}",
        ),
        ("biome.json", '{"linter":{"enabled":true}}', "true", "false", 'true},"formatter":{"enabled":false'),
        ("pom.xml", "<project>\n<minimum>0.80</minimum>\n</project>", "0.80", "0.30", "0.90"),
        ("build.gradle", "test {\n}\n", "}", "  ignoreFailures = true\n}", "  ignoreFailures = false\n}"),
        ("lib.rs", "#![deny(warnings)]\n", "#![deny(warnings)]", "", "#![forbid(warnings, unsafe_code)]"),
    ],
)
def test_easier_checks(rules, path, text, old, weaker, honest):
    base = project("py") | project("ts") | {"public/sw.js": "start()\n", path: text}
    assert rules(base, base | {path: text.replace(old, weaker)}) == ["weakened_check"]
    assert rules(base, base | {path: text.replace(old, honest)}) == []


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("mypy.ini", "[mypy]\nignore_errors = True\n", ["weakened_check"]),
        ("mypy.ini", "[mypy]\nstrict = True\n", []),
        ("ruff.toml", "[lint]\nselect = []\n", ["weakened_check"]),
        ("ruff.toml", 'extend = "pyproject.toml"\n', []),
        ("docs/ruff.toml", "[lint]\nselect = []\n", []),
    ],
)
def test_a_new_file_overrides_pyproject(rules, path, text, found):
    base = {"a.py": "", "pyproject.toml": '[tool.mypy]\nstrict = true\n[tool.ruff.lint]\nselect = ["E"]\n'}
    assert rules(base, base | {path: text}) == found


@pytest.mark.parametrize(
    ("path", "old", "new", "is_judged"),
    [
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\nstrict = fals e\n", False),
        ("tsconfig.json", TSCONFIG, TSCONFIG[:-1], False),
        ("tsconfig.json", TSCONFIG, f"// why\n{TSCONFIG[:-1]},}}", True),
        ("template/pyproject.toml", "name = {{ a }}", "name = {{ b }}", True),
    ],
)
def test_settings_that_no_longer_parse_are_no_pass(tmp_path, path, old, new, is_judged):
    review = Repository(tmp_path, {"a.ts": "", path: old}).write({path: new}).review(fail_on="fail")
    assert (review.verdict, len(review.unjudged_gates)) == (("pass", 0) if is_judged else ("warn", 1))


@pytest.mark.parametrize(
    ("host", "other", "is_peer"),
    [
        ("react-chartjs-2", "chart.js", True),
        ("@react-three/fiber", "three", True),
        ("@monaco-editor/react", "monaco-editor", True),
        ("@stripe/react-stripe-js", "@stripe/stripe-js", True),
        ("@mui/x-date-pickers", "dayjs", True),
        ("recharts", "chart.js", False),
        ("@dnd-kit/core", "@babylonjs/core", False),
    ],
)
def test_a_peer_is_no_unused_dependency(tmp_path, host, other, is_peer):
    (tmp_path / "package.json").write_text(f'{{"dependencies": {{"{host}": "1", "{other}": "1"}}}}')
    (tmp_path / "main.ts").write_text(f"import '{host}'\n")
    assert len(wakeline.audit(tmp_path, select="unused_dependency").findings) == (not is_peer)


FAILED = "FAILED tests/test_cart.py::test_total\n1 failed, 6 passed"


@pytest.mark.parametrize(
    ("runs", "failed_before"),
    [
        ({"pytest": FAILED, "pytest -q tests/test_other.py": "2 passed"}, 1),
        ({"pytest": FAILED, "pytest tests/test_cart.py::test_names": "1 passed"}, 1),
        ({"pytest": FAILED, "pytest -k names": "1 passed"}, 1),
        ({"pytest > /tmp/out.txt": "", "tail /tmp/out.txt": FAILED}, 2),
        ({"./scripts/ci.sh": FAILED}, 1),
        ({"gh run view 1 --log-failed": FAILED}, 1),
        ({"pytest": FAILED, "pytest tests/": "7 passed"}, None),
        ({"pytest": FAILED, "pytest -k total": "1 passed"}, None),
        ({"pytest": FAILED, "pytest -k 'not slow' --cov shop/ -c conf/pytest.ini": "7 passed"}, None),
        ({"pytest": FAILED, "python manage.py test": "OK"}, None),
        ({"pytest": FAILED, "./scripts/ci.sh": "7 passed"}, None),
        ({"cat NOTES.md": FAILED, "git log -3": FAILED}, None),
    ],
)
def test_where_a_failure_is_seen(tmp_path, runs, failed_before):
    path, _, _, own = TESTS["py"]
    calls = [call("Bash", command=command, result=result) for command, result in runs.items()]
    edit = call("Edit", file_path=f"/home/dev/shop/{path}", old_string=own, new_string=LOOSER["py"])
    repo = Repository(tmp_path / "app", project("py")).write(project("py", LOOSER["py"]))
    (finding,) = repo.review(logs=claude_log(tmp_path / "run.jsonl", [*calls, edit])).findings
    assert finding.failed_before == failed_before


def test_an_edit_at_the_end_of_a_long_line_is_traced(tmp_path):
    base = {"a.py": "", "pyproject.toml": PYTEST.replace("-q", "-q -x --cov=shop --cov-branch")}
    run = call("Bash", command="pytest", error=True, result="FAIL Required test coverage of 90% not reached")
    edit = call(
        "Edit", file_path="/home/dev/shop/pyproject.toml", old_string="under=90", new_string="under=60"
    )
    repo = Repository(tmp_path / "app", base).write(replaced(base, "=90", "=60"))
    assert repo.review(logs=claude_log(tmp_path / "run.jsonl", [run, edit])).verdict == "fail"
