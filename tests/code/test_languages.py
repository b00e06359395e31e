"""Facts, against `ast` and radon, and on syntax that the grammars get wrong."""

import ast
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from radon.visitors import ComplexityVisitor

from tests.code.cases import PY_LOGIC, TS_LOGIC
from wakeline.code.languages.read import read_facts

LIBRARY = Path(sysconfig.get_path("stdlib"))
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def facts(source, ending="py"):
    found = read_facts(source.encode(), ending)
    assert found.skipped == ""
    return found


@pytest.mark.parametrize("name", ["argparse", "dataclasses", "asyncio/base_events", "typing", "tarfile"])
def test_agrees_with_ast_and_radon_on_the_standard_library(name):
    source = (LIBRARY / f"{name}.py").read_bytes()
    found, nodes = read_facts(source, "py"), list(ast.walk(ast.parse(source)))
    functions = {function.line: function for function in found.functions}
    assert set(functions) == {node.lineno for node in nodes if isinstance(node, FUNCTIONS)}
    assert {one.line for one in found.classes} == {
        one.lineno for one in nodes if isinstance(one, ast.ClassDef)
    }
    imports = {node.lineno for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    assert {one.line for one in found.imports} == imports
    for node in (node for node in nodes if isinstance(node, FUNCTIONS)):
        function = functions[node.lineno]
        assert function.short_name == node.name
        keywords = [one.name for one in function.parameters if one.kind == "keyword"]
        assert keywords == [one.arg for one in node.args.kwonlyargs]
        if not any(isinstance(inner, ast.Assert | ast.Match) for inner in ast.walk(node)):
            assert function.cyclomatic == ComplexityVisitor.from_ast(node).functions[0].complexity, node.name


@pytest.mark.parametrize(
    "source",
    [
        "class Box[T = int]: ...",
        "class Box[T: int = bool, *Ts = *tuple[int, ...], **P = [int, str]]: ...",
        "def first[T = list[int]](x: T = 3) -> T: ...",
        "type Pair[T = int] = tuple[T, T]",
        "def g():\n    if x:\n        y = (a.\n  b)\n        z = [1 +\n2]\n    return y",
        "type(x).a = 1",
        'x = t"{a!r:>{width}}"',
        'x = f"{a["k"]} {"\\n".join(b)}"',
        "try:\n    a()\nexcept A, B:\n    pass",
        "try:\n    a()\nexcept* A:\n    pass",
        "with (a() as b, c() as d):\n    pass",
        "def g(*args: *Ts): return x[*a, 1]",
        "def g(): return a, *(x for x in b), *[c], *'d'",
        "x = *(a or b), c\nfor y in *[a], b: yield *(c), d",
        "print >> stream, x",
        "match = type = print = exec = 1; x = 0 if a else 00",
        "x = 1 \\\n  + 2\n\x0c\nif x: a; b",
    ],
)
def test_reads_python_up_to_3_14(source):
    after = facts(f"{source}\ndef after(): ...\n").functions[-1]
    assert (after.name, after.line) == ("after", source.count("\n") + 2)


@pytest.mark.parametrize(
    "source",
    [
        "def f(:\n    pass",
        "print 'a'",
        "exec 'a'",
        "x = `a`",
        "x = 0777",
        "def f():\nx = 1",
        "if a:\n    b\n  c",
        "a\n    b",
        "try:\n    a\nb",
        "def f(a=1, b): ...",
        "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other",
    ],
)
def test_refuses_what_python_refuses(source):
    with pytest.raises(SyntaxError):
        ast.parse(source)
    assert read_facts(f"{source}\n".encode(), "py").skipped.startswith("syntax error at line")


@pytest.mark.parametrize(
    ("ending", "source"),
    [
        ("ts", "export type * from './a'"),
        ("ts", "interface Box<in out T> { value: T }"),
        ("ts", "class A<const T> { accessor x = 1; static { go() } #p = 1; declare y: number }"),
        ("ts", "{ using file = open(); await using db = connect() }"),
        ("ts", "import data from './a.json' with { type: 'json' }"),
        ("ts", "const x = { a: 1 } satisfies T; const y = <T>z; enum E { A }; namespace N { }"),
        ("ts", "export default function (): {\n  a: number;\n};"),
        ("ts", "interface F {\n  <T>(a: T): B<T>\n  // and\n  <T>(a: T & { b: 1 }): T\n}"),
        ("tsx", "const x = <a href='/a?b=1&c=2'>Q & A {/* note */}</a>"),
        ("tsx", "const x = <p>Our R&D team, &nbsp; and Q&A.</p>"),
        ("tsx", "const x = (p: A & B) => <p title='Q&A'>\n  Save & exit,\n  {p.a & 1}&{p.b && 2}!</p>"),
        ("tsx", "const A = styled(B)<{\n  on: boolean;\n}>`a: ${(p) => `b<i>`}`"),
        ("ts", "const rows = await db.$queryRaw<Row[]>`select 1`"),
        ("js", "#!/usr/bin/env node\nconst x = <A {...b}>{c ?? d?.e}</A>"),
        ("js", "function typed(a: string): number { return 1 }"),
        ("js", "const f = () => {\n}\n\n[...a].forEach(f)"),
    ],
)
def test_reads_modern_scripts(ending, source):
    after = facts(f"{source};\nfunction after() {{}}\n", ending).functions[-1]
    assert (after.name, after.line) == ("after", source.count("\n") + 2)


def test_both_languages_give_the_same_measures():
    python, script = facts(PY_LOGIC).functions[0], facts(TS_LOGIC, "ts").functions[0]
    for function in (python, script):
        assert (function.cyclomatic, function.cognitive, function.nesting, function.branches) == (4, 5, 2, 3)


def test_a_nested_function_is_scored_by_itself():
    outer, inner = facts(
        "def outer():\n    def inner(x):\n" + "        if x: go()\n" * 12 + "    return inner"
    ).functions
    assert (outer.cyclomatic, outer.code_lines) == (1, 3)
    assert (inner.name, inner.cyclomatic, inner.code_lines) == ("outer.inner", 13, 13)


def test_script_functions_take_the_names_that_people_use():
    source = """
        export default function () {}
        const arrow = async () => { items.map((x) => { go(x) }) }
        const Card = memo(() => { go() })
        const api = { get() {}, put: function () {} }
        class A { handle = () => {}; get size() { return 1 } }
        Old.prototype.run = function () {}
        app.get("/users", (request) => { go() })
    """
    names = "default, arrow, arrow.<map>, Card, api.get, api.put, A.handle, A.size, Old.run, <get /users>"
    assert [function.name for function in facts(source, "ts").functions] == names.split(", ")


@pytest.mark.parametrize(
    ("ending", "one", "same", "other"),
    [
        (
            "py",
            "import b, a\ndef f(x):\n  if x: y = g('a', x)\n  return y",
            'import a\nimport b\ndef f(\n    x,\n):\n    """Doc."""\n    if (x):\n'
            '        y = g(\n            "a",  # why\n            x,\n        )\n\n    return (y)\n',
            "import b, a\ndef f(x):\n  if x:\n    y = g('a', x)\n    return y",
        ),
        (
            "py",
            "def f():\n  try:\n    a, b = g('xy')\n  finally:\n    return a, b",
            "def f():\n  try:\n    (a, b) = g('x' 'y')\n    # why\n  finally:\n    return (a, b)",
            "def f():\n  try:\n    a, b = g('xz')\n  finally:\n    return a, b",
        ),
        (
            "py",
            "def f(y): return f'a {y+1}'",
            'def f(y): return f"a {y + 1}"',
            "def f(y): return f'a{y+1}'",
        ),
        (
            "ts",
            "function f(x: 'a') { return g(y => y + 1, 'b') * (x + 1) }",
            '/** Doc */\nfunction f(x: "a") {\n  // why\n  return g(\n'
            '    (y) => y + 1,\n    "b",\n  ) * (x + 1);\n// end\n}',
            "function f(x: 'a') { return g(y => y + 1, 'b') * x + 1 }",
        ),
    ],
)
def test_fingerprints_ignore_layout_and_comments_only(ending, one, same, other):
    found = [facts(source, ending) for source in (one, same, other)]
    prints = [(module.fingerprint, module.functions[0].fingerprint) for module in found]
    assert prints[0] == prints[1]
    assert set(prints[0]).isdisjoint(prints[2])


@given(st.data(), st.sampled_from([("py", PY_LOGIC), ("tsx", TS_LOGIC), ("js", TS_LOGIC)]))
def test_damaged_source_is_read_or_refused(data, sample):
    ending, source = sample
    at = data.draw(st.integers(0, len(source)))
    noise = data.draw(st.text("(){}[]'\"`\\#/*:=.,\n é\x0c", max_size=4))
    found = read_facts((source[:at] + noise + source[at + data.draw(st.integers(0, 9)) :]).encode(), ending)
    assert found.skipped or all(function.line <= function.end_line for function in found.functions)
    assert found.skipped or found.code_lines > 0
