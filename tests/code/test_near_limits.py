"""Code that a measure puts just over a limit, and that is or is not worth a finding."""

import pytest

from tests.code.cases import TS_LOGIC
from tests.code.projects import long_function, repeat

LOOPS = "def f(xs):\n" + repeat("    for x in xs.a§:\n        if x: go§(x)\n", 6)
DISPATCH = (
    "export function f(key, s) { switch (key) {\n"
    + repeat("case §:\n  if (s.a§) s.go§();\n  break;\n", 8)
    + "} }\n"
)
IN_TRY = """
def f(xs):
    try:
        for x in xs:
            if x:
                for y in x:
                    if y:
                        go(y)
    except OSError:
        stop()
"""
WRAPPED = "def f(x):\n" + repeat("    if x.a§:\n        go§(\n            x,\n        )\n", 2)
EASY = WRAPPED + repeat("    step§(x)\n", 55) + repeat("    send§(\n        x,\n    )\n", 5)


def rules(result):
    return [finding.rule for finding in result.findings]


@pytest.mark.parametrize(
    ("source", "rule", "setting"),
    [
        (LOOPS, "high_complexity", "cognitive_limit = 15"),
        (LOOPS, "high_complexity", "limit = 10"),
        (IN_TRY, "deep_nesting", "limit = 4"),
        (EASY, "long_method", "limit = 45"),
    ],
)
def test_a_limit_that_is_set_holds_exactly(audited, source, rule, setting):
    assert rules(audited({"a.py": source})) == []
    assert rules(audited({"a.py": source, "wakeline.toml": f"[audit.rules.{rule}]\n{setting}\n"})) == [rule]


def test_a_switch_does_not_make_its_cases_harder(audited):
    assert (
        rules(audited({"a.ts": DISPATCH, "wakeline.toml": "[audit.rules.high_complexity]\nlimit = 10\n"}))
        == []
    )


@pytest.mark.parametrize(("calls", "found"), [(30, []), (45, ["long_method"])])
def test_easy_code_with_wrapped_lines_has_more_room(audited, calls, found):
    source = WRAPPED + repeat("    step§(\n        x,\n    )\n", calls)
    assert rules(audited({"a.py": source}, select="long_method")) == found


def handler(name, thing, status):
    return f"""
def {name}(db, key):
    log("Looking for {thing}")
    row = db.{thing}s.get(key)
    if row is None:
        warn("No {thing}")
        raise Missing({status}, "The {thing} is unknown")
    db.touch_{thing}(row)
    return row.as_{thing}()
"""


@pytest.mark.parametrize(("thing", "status", "found"), [("cart", 404, ["duplicate_code"]), ("user", 410, [])])
def test_code_that_would_be_all_parameters_is_no_copy(audited, thing, status, found):
    assert rules(audited({"a.py": handler("one", "cart", 404) + handler("two", thing, status)})) == found


def test_the_files_of_a_rust_module_make_no_cycle(audited):
    files = {
        "src/lib.rs": "pub mod shop;\n",
        "src/shop/mod.rs": "pub mod cart;\npub mod draw;\n",
        "src/shop/cart.rs": "pub struct Cart;\npub fn show() { super::draw::cart(); }\n",
        "src/shop/draw.rs": "use super::cart::Cart;\npub fn cart() -> Cart { Cart }\n",
    }
    assert audited(files).cycles == []


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("lazy_class", {"Kind.java": "enum Kind { A, B }\n"}),
        ("speculative_generality", {"IStore.cs": "interface IStore { void Put(); }\n"}),
        ("excessive_comments", {"src/lib.rs": "pub fn a() {}\n" + "/// Says why.\n" * 9 + "pub fn b() {}\n"}),
        (
            "long_parameter_list",
            {"a.ts": "@Injectable()\nexport class A { constructor(a, b, c, d, e, f) { go(a); go(b) } }\n"},
        ),
        (
            "redundant_abstraction",
            {
                "web.py": "import store\n" + repeat("def get§(): return store.get§()\n", 3),
                "store.py": repeat("def get§(): return §\n", 3),
            },
        ),
    ],
)
def test_what_a_language_or_framework_asks_for_is_quiet(audited, rule, files):
    assert rules(audited(files, select=rule)) == []


def test_two_nested_rust_modules_may_call_each_other(audited):
    files = {
        "src/lib.rs": "pub mod git;\npub mod web;\n",
        "src/git/url.rs": "pub fn host() { crate::web::link::show(); }\n",
        "src/web/link.rs": "pub fn show() { crate::git::url::host(); }\n",
    }
    result = audited(files)
    assert (len(result.cycles), result.findings) == (1, [])


def test_a_component_that_settings_name_is_used_and_stories_are_tests(audited):
    files = {
        "package.json": '{"dependencies": {"astro": "5"}}',
        "astro.config.mjs": "import 'astro'\nexport default { header: './src/parts/Header.astro' }\n",
        "src/pages/index.astro": "---\nconst a = 1\n---\n<p>{a}</p>\n",
        "src/parts/Header.astro": "---\nconst b = 1\n---\n<p>{b}</p>\n",
        "src/Card.stories.ts": "export function play(x) {\n" + repeat("  x = step§(x)\n", 60) + "}\n",
    }
    assert audited(files).findings == []


@pytest.mark.parametrize(
    ("end", "found"), [("", ["duplicate_code"]), ("if __name__ == '__main__': go()\n", [])]
)
def test_a_script_that_stands_alone_may_have_its_own_helpers(audited, end, found):
    script = f"def ok(data):\n    text = dumps(data)\n    print(text)\n    exit(0)\n{end}"
    assert rules(audited({"a.py": script, "b.py": script}, select="duplicate_code")) == found


def test_test_data_has_no_findings(audited):
    files = {
        "main.ts": "go()\n",
        "testdata/app/package.json": '{"dependencies": {"left-pad": "1"}}',
        "testdata/app/a.py": long_function(),
    }
    assert audited(files).findings == []


def test_the_error_checks_of_go_make_no_copy(audited):
    calls = ("user(flags)", "api.Open(ctx, a0.Name)", "a1.Find(a0, 1 + n)", "a2.Rows[0].Load()", "read(a3)")
    start = "".join(
        f"  a{n}, err := {call}\n  if err != nil {{\n    return err\n  }}\n" for n, call in enumerate(calls)
    )
    ends = ("  for _, x := range a1.List() { show(x) }\n" * 3, "  defer a2.Drop(a3)\n" * 3)
    code = "".join(f"func Run{n}() error {{\n{start}{end}}}\n" for n, end in enumerate(ends))
    assert audited({"cmd.go": f"package cmd\n{code}"}).findings == []


@pytest.mark.parametrize(
    ("things", "found"), [(["cart", "user"], 0), (["cart", "cart"], 1), (["cart", "user", "bill"], 1)]
)
def test_two_runs_of_guards_around_different_calls_are_no_copy(audited, things, found):
    guards = repeat("    if request.fields[§] is None:\n        raise Missing(request, §)\n", 3)
    steps = "    db = link(request.url)\n    rows = db.%s(request.key)\n    db.end()\n    return page(rows)\n"
    code = "".join(f"def get{n}(request):\n{guards}{steps % thing}" for n, thing in enumerate(things))
    assert len(audited({"a.py": code}, select="duplicate_code").findings) == found


@pytest.mark.parametrize(
    ("path", "found"), [("tools/load_benchmark.py", []), ("tools/contest.py", ["long_method"])]
)
def test_a_script_that_tries_the_product_out_is_a_test(audited, path, found):
    script = long_function() + "\nif __name__ == '__main__':\n    go()\n"
    assert rules(audited({path: script}, select="long_method")) == found


@pytest.mark.parametrize(
    ("spare", "gate", "found"), [("", None, 0), ("", "any", 1), ("export const OLDER = 4\n", None, 2)]
)
def test_one_unused_line_is_reported_only_to_a_gate(audited, spare, gate, found):
    files = {
        "package.json": '{"private": true, "main": "main.ts"}',
        "main.ts": "import { RATE } from './rates'\ngo(RATE)\n",
        "rates.ts": f"export const RATE = 7\nexport const OLD = 5\n{spare}",
    }
    assert len(audited(files, fail_on=gate).findings) == found


def test_a_copy_in_an_unused_file_goes_with_the_file(audited):
    files = {
        "package.json": '{"private": true, "main": "main.ts"}',
        "main.ts": f"{TS_LOGIC}go()\n",
        "old.ts": TS_LOGIC,
    }
    assert rules(audited(files)) == ["dead_code"]
    assert "duplicate_code" in rules(audited(files, fail_on="duplicate_code"))


def test_a_package_that_the_tests_set_up_is_used(audited):
    files = {
        "package.json": '{"dependencies": {"some-kit": "1", "its-peer": "1"}}',
        "main.ts": "import 'some-kit'\n",
        "vitest.setup.ts": "vi.mock('its-peer')\n",
    }
    assert audited(files).findings == []


@pytest.mark.parametrize(("ending", "severity"), [("svelte", "info"), ("ts", "error")])
def test_components_that_render_each_other_are_a_mild_cycle(audited, ending, severity):
    back = "import Tree from './Tree.svelte'\nshow(Tree)\n"
    files = {
        "Tree.svelte": f"<script>import Row from './Row.{ending}'</script>\n<Row />\n",
        f"Row.{ending}": back if ending == "ts" else f"<script>{back}</script>\n<Tree />\n",
    }
    assert [one.severity for one in audited(files, select="cyclic_dependency").findings] == [severity]
