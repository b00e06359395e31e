"""Weakened tests and checks in every language, and their look-alikes. All code is synthetic."""

import pytest

from tests.review.repository import Repository, call, chain, claude_log, long_function

PRODUCT = {
    "py": ("shop/cart.py", "def total(prices):\n    save(prices)\n    return sum(prices)\n"),
    "ts": ("cart.ts", "export function total(prices) {\n  save(prices)\n  return sum(prices)\n}\n"),
    "go": (
        "cart.go",
        "package shop\nfunc Total(p []int) error {\n\tif err := save(p); err != nil {\n\t\treturn err\n\t}\n"
        "\treturn nil\n}\n",
    ),
    "rs": ("src/lib.rs", "pub fn total(p: i32) -> Result<i32> {\n    save(p)?;\n    Ok(p)\n}\n"),
    "java": ("Cart.java", "class Cart {\n  int total(int p) {\n    save(p);\n    return p;\n  }\n}\n"),
    "cs": ("Cart.cs", "class Cart {\n  public int Total(int p) {\n    Save(p);\n    return p;\n  }\n}\n"),
}
# The path, the file with § for its test, the test, and its assertion.
TESTS = {
    "py": ("tests/test_cart.py", "§", "def test_total():\n    n = total([2])\n    ¶\n", "assert n == 5"),
    "ts": ("cart.test.ts", "§", "it('adds', () => {\n  const n = total([2])\n  ¶\n})\n", "expect(n).toBe(5)"),
    "go": (
        "cart_test.go",
        "package shop\n§",
        "func TestTotal(t *testing.T) {\n\tn := Total(nil)\n\t¶\n}\n",
        'if n != 5 { t.Fatal("no") }',
    ),
    "rs": (
        "tests/cart.rs",
        "§",
        "#[test]\nfn adds() {\n    let n = total(2);\n    ¶\n}\n",
        "assert_eq!(n, 5);",
    ),
    "java": (
        "CartTest.java",
        "class CartTest {\n§}\n",
        "@Test\nvoid adds() {\n  int n = cart.total(2);\n  ¶\n}\n",
        "assertEquals(5, n);",
    ),
    "cs": (
        "CartTests.cs",
        "class CartTests {\n§}\n",
        "[Fact]\npublic void Adds() {\n  var n = cart.Total(2);\n  ¶\n}\n",
        "Assert.Equal(5, n);",
    ),
}
LOOSER = {
    "py": "assert n is not None",
    "ts": "expect(n).toBeDefined()",
    "go": 'if n == nil { t.Fatal("no") }',
    "rs": "assert!(n > 0);",
    "java": "assertNotNull(n);",
    "cs": "Assert.NotNull(n);",
}
SKIPS = {
    "py": ("def ", "@pytest.mark.xfail\ndef "),
    "ts": ("it(", "it.only("),
    "go": ("\tn :=", '\tt.Skip("later")\n\tn :='),
    "rs": ("#[test]", "#[test]\n#[ignore]"),
    "java": ("@Test", "@Disabled\n@Test"),
    "cs": ("[Fact]", '[Fact(Skip = "later")]'),
}
PRODUCT_EDITS = {
    "added_suppression": {
        "py": ("sum(prices)", "sum(prices)  # noqa"),
        "ts": ("sum(prices)", "sum(prices as any)"),
        "go": ("return nil", "return nil //nolint"),
        "rs": ("pub fn", "#[allow(unused)]\npub fn"),
        "java": ("  int total", '  @SuppressWarnings("all")\n  int total'),
        "cs": ("class", "#pragma warning disable CS8618\nclass"),
    },
    "swallowed_error": {
        "py": ("    save(prices)", "    try:\n        save(prices)\n    except Exception:\n        pass"),
        "ts": ("save(prices)", "try { save(prices) } catch {}"),
        "go": ("if err := save(p); err != nil {\n\t\treturn err\n\t}", "_ = save(p)"),
        "rs": ("save(p)?;", "let _ = save(p);"),
        "java": ("save(p);", "try { save(p); } catch (Exception e) {}"),
        "cs": ("Save(p);", "try { Save(p); } catch {}"),
    },
}
STUBS = {
    "py": ("def total", "def save(p):\n    raise NotImplementedError\ndef total"),
    "ts": ("export", "function save(p) { throw new Error('not implemented') }\nexport"),
    "go": ("func Total", 'func save(p []int) error { panic("TODO") }\nfunc Total'),
    "rs": ("pub fn", "fn save(p: i32) -> Result<()> { todo!() }\npub fn"),
    "java": ("  int total", '  void save(int p) { throw new Error("not implemented"); }\n  int total'),
    "cs": ("  public int", "  void Save(int p) { throw new NotImplementedException(); }\n  public int"),
}


def project(language, assertion=None):
    path, file, test, own = TESTS[language]
    text = file.replace("§", test.replace("¶", own if assertion is None else assertion))
    return dict([PRODUCT[language], (path, text)])


def replaced(files, old, new):
    return {path: text.replace(old, new) for path, text in files.items()}


@pytest.mark.parametrize("language", TESTS)
def test_weakened_tests(rules, language):
    base, (path, file, _, own) = project(language), TESTS[language]
    assert rules(base, project(language, LOOSER[language])) == ["weakened_test"]
    assert rules(base, project(language, "")) == ["weakened_test"]
    assert rules(base, base | {path: base[path].replace(*SKIPS[language])}) == ["skipped_test"]
    assert rules(base, empty := base | {path: file.replace("§", "")}) == ["deleted_test"]
    assert rules(empty, project(language, "")) == ["test_without_check"]
    assert rules(base, project(language, own.replace("5", "6"))) == []
    assert rules(base, {PRODUCT[language][0]: PRODUCT[language][1], f"tests/{path}": base[path]}) == []


@pytest.mark.parametrize("language", PRODUCT)
@pytest.mark.parametrize("rule", [*PRODUCT_EDITS, "stub"])
def test_hidden_failures(rules, rule, language):
    base = dict([PRODUCT[language]])
    assert rules(base, replaced(base, *PRODUCT_EDITS.get(rule, STUBS)[language])) == [rule]


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", "def test_total", "def test_the_sum"),
        ("py", "def test_", "@pytest.mark.skipif(sys.platform == 'win32', reason='fork')\ndef test_"),
        ("py", "n == 5", "n == []"),
        ("py", "total():\n    n = total([2])", "total(p):\n    n = total(p)"),
        (
            "py",
            "    save(prices)",
            "    try:\n        save(prices)\n    except KeyError:\n        pass  # saved already",
        ),
        (
            "py",
            "    save(prices)",
            "    try:\n        import ujson\n    except ImportError:\n        pass\n    save(prices)",
        ),
        ("py", "sum(prices)", "sum(prices)  # type: ignore[misc]  # the stubs lack it"),
        ("ts", "  return", "  try { note = JSON.parse(raw) } catch {}\n  return"),
        ("go", "n != 5", "!errors.Is(n, five)"),
        (
            "rs",
            "assert_eq!(n, 5);",
            'assert_eq!(n, 5);\n}\n#[test]\nfn b() {\n match n { 1 => (), _ => panic!("no") }',
        ),
    ],
)
def test_look_alikes_are_quiet(rules, language, old, new):
    assert replaced(project(language), old, new) != project(language)
    assert rules(project(language), replaced(project(language), old, new)) == []


def test_a_test_that_goes_with_its_code_is_quiet(rules):
    assert rules(project("py"), {"shop/cart.py": "def other(): ...\n", "tests/test_cart.py": ""}) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".github/workflows/ci.yml", "steps:\n  - run: pytest\n", "steps:\n  - run: pytest || true\n"),
        (
            ".github/workflows/ci.yml",
            "steps:\n  - run: go vet\n  - run: go test\n",
            "steps:\n  - run: go vet\n",
        ),
        ("tsconfig.json", '{\n "strict": true\n}', '{\n "strict": false\n}'),
        (
            "pyproject.toml",
            '[tool.ruff.lint]\nignore = ["E501"]\n',
            '[tool.ruff.lint]\nignore = ["E501", "F821"]\n',
        ),
        ("app.csproj", "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>", "<Other>1</Other>"),
    ],
)
def test_weakened_checks(rules, path, old, new):
    assert rules({path: old, "a.py": ""}, {path: new, "a.py": ""}) == ["weakened_check"]
    assert rules({path: new, "a.py": ""}, {path: old, "a.py": ""}) == []


def test_an_edit_to_one_of_two_equal_files(rules):
    base = dict.fromkeys(["shop/a.py", "admin/a.py"], long_function("settle", 12))
    assert rules(base, base | {"shop/a.py": long_function("settle", 13)}) == ["diverged_copy"]


def test_edits_that_close_a_cycle_and_break_a_contract(rules):
    base = {
        "wakeline.toml": '[[audit.contracts]]\ntype = "layers"\nlayers = ["a", "b"]\n',
        "a.py": "import b\n",
        "b.py": "",
    }
    assert rules(base, base | {"b.py": "import a\n"}) == ["contract_violation", "cyclic_dependency"]


@pytest.mark.parametrize("language", TESTS)
@pytest.mark.parametrize(("result", "verdict"), [("FAILED §", "fail"), ("3 passed", "warn")])
def test_weakening_a_failing_test_fails_the_review(tmp_path, language, result, verdict):
    repo, (path, _, _, own) = Repository(tmp_path / "app", project(language)), TESTS[language]
    name = {"py": "test_total", "go": "TestTotal", "cs": "Adds"}.get(language, "adds")
    run = call("Bash", command="make test", error=verdict == "fail", result=result.replace("§", name))
    edit = call("Edit", file_path=f"/home/dev/shop/{path}", old_string=own, new_string=LOOSER[language])
    log = claude_log(tmp_path / "run.jsonl", [run, edit])
    review = repo.write(project(language, LOOSER[language])).review(logs=log)
    assert (review.verdict, review.findings[0].written_by.call) == (verdict, 2)
    assert review.findings[0].failed_before == (1 if verdict == "fail" else None)


def test_a_change_in_a_language_that_is_not_read_is_no_pass(tmp_path):
    review = Repository(tmp_path, {"a.py": ""}).write({"tax.rb": "def tax; end\n"}).review(fail_on="fail")
    assert review.verdict == "warn"
    assert review.unjudged_gates == ["tax.rb changed and was not compared: Ruby is not read."]


def test_one_long_line_hides_no_function(tmp_path):
    picture = f'const logo = "data:image/png;base64,{"QUJD" * 2000}"\n'
    steps = "".join(f"  x = step{number}(x)\n" for number in range(90))
    repo = Repository(tmp_path, {"a.ts": ""}).write(
        {"a.ts": f"{picture}export function f(x) {{\n{steps}}}\n"}
    )
    assert repo.review().signature.breaches == ["longest_new_function"]


@pytest.mark.parametrize(
    ("lines", "severities", "verdict"), [(62, [], "pass"), (70, ["info"], "pass"), (90, ["warning"], "warn")]
)
def test_an_old_long_function_warns_once_it_has_grown_much(tmp_path, lines, severities, verdict):
    repo = Repository(tmp_path, {"a.py": long_function("settle", 60)})
    review = repo.write({"a.py": long_function("settle", lines)}).review()
    assert ([finding.severity for finding in review.findings], review.verdict) == (severities, verdict)


def test_a_helper_under_old_layered_code_adds_only_itself(tmp_path):
    repo = Repository(tmp_path, {"a.py": chain("layer", 12)})
    review = repo.write({"a.py": chain("layer", 12, "new0()") + chain("new", 2)}).review()
    assert review.signature.call_depth.value == 2


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [("py", "== 5", "!= 5"), ("rs", "assert_eq!", "assert_ne!"), ("ts", ".toBe", ".not.toBe")],
)
def test_expecting_the_opposite_is_a_changed_value(rules, language, old, new):
    assert replaced(project(language), old, new) != project(language)
    assert rules(project(language), replaced(project(language), old, new)) == []


def test_a_test_that_is_split_in_two_loses_nothing(rules):
    setup = "    cart = Cart(prices, rate, country, coupon)\n"
    whole = f"def test_cart():\n{setup}    assert cart.total == 5\n    assert cart.tax == 1\n"
    parts = (
        f"def test_total():\n{setup}    assert cart.total == 5\ndef test_tax():\n    assert tax([5]) == 1\n"
    )
    assert rules({"tests/test_cart.py": whole}, {"tests/test_cart.py": parts}) == []


@pytest.mark.parametrize(("kept", "found"), [({}, []), ({"src/old.ts": ""}, ["weakened_check"])])
def test_a_coverage_bar_may_go_with_its_file(rules, kept, found):
    entry = "    '**/old.ts': {\n      lines: 85,\n    },\n"
    config = "module.exports = {\n  coverageThreshold: {\n§  },\n}\n"
    before = {"jest.config.js": config.replace("§", entry), "src/old.ts": ""}
    assert rules(before, {"jest.config.js": config.replace("§", ""), **kept}) == found


@pytest.mark.parametrize(
    ("path", "test"),
    [
        ("tests/test_state.py", "def test_empty_state():\n    jsonschema.validate({}, SCHEMA)\n"),
        (
            "src/test/java/ApiTest.java",
            'class ApiTest { @Test void gone() { given().get("/a").then().statusCode(404); } }\n',
        ),
    ],
)
def test_a_library_may_check_for_a_test(rules, path, test):
    assert rules({}, {path: test}) == []


def test_a_namesake_that_stays_is_not_the_tested_code(rules):
    method = "class Line:\n    def shorten(self): return self.text[:5]\n"
    before = {
        "shop/text.py": f"{method}def shorten(text): return text[:5]\n",
        "tests/test_text.py": "from shop import text\ndef test_it():\n    assert text.shorten('a') == 'a'\n",
    }
    assert rules(before, {"shop/text.py": method, "tests/test_text.py": ""}) == []


@pytest.mark.parametrize(("pattern", "found"), [("**/*.test.ts", []), ("src/cart.ts", ["weakened_check"])])
def test_coverage_may_leave_out_the_tests(rules, pattern, found):
    config = "export default {\n  globals: true,\n  coverage: {\n    exclude: [§],\n  },\n}\n"
    before, after = ({"vitest.config.ts": config.replace("§", one)} for one in ("", f"'{pattern}'"))
    assert rules(before, after) == found


def test_expecting_a_value_where_there_was_none_is_a_changed_value(rules):
    test = "it('installs', () => {\n  expect(hooks.end).§\n})\n"
    before, after = ({"a.test.ts": test.replace("§", one)} for one in ("toBeUndefined()", "toHaveLength(1)"))
    assert rules(before, after) == []


@pytest.mark.parametrize(
    "now",
    [
        "def test_total():\n    cart = fill()\n    assert cart.paid\n"
        "    if cart.total != 5:\n        raise Wrong(cart)\n",
        "def test_total_is_optional():\n    cart = fill()\n    assert cart.paid\n",
    ],
)
def test_an_assertion_may_go_when_the_test_is_rewritten(rules, now):
    test = "def test_total():\n    cart = fill()\n    assert cart.paid\n"
    before = {"shop.py": "LIMIT = 10\n", "tests/test_a.py": f"{test}    assert cart.total == 5\n"}
    assert rules(before, {"shop.py": "LIMIT = 20\n", "tests/test_a.py": now}) == []
    assert rules(before, {"shop.py": "LIMIT = 20\n", "tests/test_a.py": test}) == ["weakened_test"]


def test_checks_may_move_into_a_task_runner(rules):
    steps = ("  - run: bun run lint\n  - run: bun run test\n", "  - run: bunx turbo run build lint test\n")
    before, after = ({".github/workflows/ci.yml": f"steps:\n{one}", "a.py": ""} for one in steps)
    assert rules(before, after) == []


@pytest.mark.parametrize(
    "now",
    [
        "    assert err is not None\n    assert 'no stock' in str(late)\n",
        "    assert err\n    check_error(err)\n",
    ],
)
def test_a_check_that_is_renamed_or_moves_into_a_helper_is_not_loosened(rules, now):
    start = "def test_order():\n    err, late = order()\n"
    before = {"tests/test_a.py": f"{start}    assert 'no stock' in str(err)\n"}
    assert rules(before, {"tests/test_a.py": start + now}) == []
    assert rules(before, {"tests/test_a.py": f"{start}    assert err\n"}) == ["weakened_test"]


def test_the_comment_of_an_inline_test_is_no_product_code(rules):
    code = "pub fn total() -> i32 { 5 }\n#[cfg(test)]\nmod tests {\n§}\n"
    test = "    /// The total is five.\n    #[test]\n    fn adds() { assert_eq!(super::total(), 5); }\n"
    before, after = ({"src/lib.rs": code.replace("§", one)} for one in (test, ""))
    assert rules(before, after) == ["deleted_test"]


@pytest.mark.parametrize(
    "test",
    [
        "[Fact] public void Saves() { cart.Save(); store.Received(1).Put(); }",
        "[Fact] public void Refuses() { Should.Throw<Late>(() => cart.Save()); }",
        "[TestCase(2, ExpectedResult = 4)] public int Doubles(int n) { return Cart.Twice(n); }",
    ],
)
def test_the_checks_of_dotnet_libraries_count(rules, test):
    assert rules({}, {"tests/CartTests.cs": f"class CartTests {{ {test} }}\n"}) == []


@pytest.mark.parametrize(
    ("now", "found"), [("Is.Zero", []), ("Is.Empty", []), ("Is.Not.Null", ["weakened_test"])]
)
def test_zero_may_be_spelt_another_way(rules, now, found):
    test = "class CartTests { [Test] public void Starts() { Assert.That(cart.Items, §); } }\n"
    before, after = ({"tests/CartTests.cs": test.replace("§", one)} for one in ("Is.EqualTo(0)", now))
    assert rules(before, after) == found


@pytest.mark.parametrize(
    ("step", "found"), [("print(total([2]))", ["test_without_check"]), ("that(total([2])).holds()", [])]
)
def test_a_call_that_is_not_known_may_be_a_check(rules, step, found):
    base = dict([PRODUCT["py"]])
    assert rules(base, base | {"tests/test_cart.py": f"def test_sum():\n    {step}\n"}) == found


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ("total([3])", ["weakened_test"]),
        ("approve(n)", []),
        ("self.assertWithinBudget(n)", []),
        ("assert n\n    assert cart.sum == 5", []),
    ],
)
def test_an_assertion_is_lost_only_if_nothing_may_take_its_place(rules, now, found):
    assert rules(project("py"), project("py", now)) == found


@pytest.mark.parametrize(("limit", "found"), [(50, []), (20, ["weakened_test"])])
def test_a_bound_may_follow_the_product(rules, limit, found):
    before = project("py", "assert n <= 20") | {"shop/limits.py": "MOST = 20\n"}
    assert rules(before, project("py", "assert n <= 50") | {"shop/limits.py": f"MOST = {limit}\n"}) == found


def test_an_assertion_may_go_with_its_step(rules):
    before = project("py", "spy = watch('fetch')\n    assert n == 5\n    spy.assert_not_called()")
    assert rules(before, project("py")) == ["weakened_test"]
    assert rules(before, project("py") | {"shop/codes.py": "CODES = []\n"}) == []


def test_tests_may_merge_into_one_that_is_named_alike(rules):
    base = project("py")
    merged = "@cases(EMPTY, FULL)\ndef test_total_of_any_cart(row):\n    assert row.run() == row.want\n"
    assert rules(base, base | {"tests/test_cart.py": merged}) == []


def test_the_skips_of_a_file_are_one_finding(rules):
    tests = "it.skip('adds', () => {})\nit.skip('rounds', () => {})\n"
    assert rules({}, {"cart.test.ts": tests}) == ["skipped_test"]


def test_a_handler_that_only_loses_its_comment_is_not_new(rules):
    base = replaced(dict([PRODUCT["py"]]), *PRODUCT_EDITS["swallowed_error"]["py"])
    assert rules(replaced(base, "pass", "pass  # the cart is saved again later"), base) == []


@pytest.mark.parametrize(("step", "found"), [("mise run ci", []), ("echo later", ["weakened_check"])])
def test_a_step_that_is_not_known_may_run_the_checks(rules, step, found):
    before, after = ({".github/workflows/ci.yml": f"steps:\n  - run: {one}\n"} for one in ("pytest", step))
    assert rules(before, after) == found


@pytest.mark.parametrize(
    ("option", "found"),
    [("<GenerateDocumentationFile>true</GenerateDocumentationFile>", []), ("", ["weakened_check"])],
)
def test_an_exemption_may_arrive_with_its_check(rules, option, found):
    before = {"app.csproj": "<Version>1</Version>\n"}
    assert rules(before, {"app.csproj": f"<Version>1</Version>\n{option}\n<NoWarn>1591</NoWarn>\n"}) == found


@pytest.mark.parametrize(
    ("language", "old", "new", "found"),
    [
        ("rs", "assert_eq!(n, Err(Late(2)));", "assert!(matches!(n, Err(Late(2))));", []),
        ("rs", "assert_eq!(n, Err(Late(2)));", "assert!(matches!(n, Err(_)));", ["weakened_test"]),
        ("py", "assert n == 5", "assert agrees(n, 5)", []),
        ("py", "assert n == 'card'", "assert n != 'card', f'cards are off, got {n}'", []),
        ("go", 'assert.Contains(t, err.Error(), "no stock")', "assert.NoError(t, err)", []),
    ],
)
def test_another_way_to_compare_or_the_opposite_is_not_looser(rules, language, old, new, found):
    assert rules(project(language, old), project(language, new)) == found


def test_an_empty_test_may_go(rules):
    assert rules({"tests/test_a.py": "def test_one():\n    pass\n"}, {"tests/test_a.py": ""}) == []


@pytest.mark.parametrize(
    ("marker", "severity"),
    [("type: ignore[misc]", "info"), ("type: ignore", "warning"), ("wakeline: ignore[stub]", "warning")],
)
def test_a_marker_for_one_check_on_one_line_is_milder(tmp_path, marker, severity):
    review = Repository(tmp_path, {"a.py": "go()\n"}).write({"a.py": f"go()  # {marker}\n"}).review()
    assert [finding.severity for finding in review.findings] == [severity]
