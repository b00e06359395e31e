from textwrap import indent

from hypothesis import given
from hypothesis import strategies as st

from tests.code.cases import PY_LOGIC, renamed
from tests.code.projects import modules, repeat
from wakeline.code.graphs.clones import find_clones
from wakeline.code.loading import FactStore, load_project
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.tree import SourceFile, Tree

BODY = PY_LOGIC.split("\n", 2)[2].replace("    return", "    order.total =")
MORE = "    with open(order.path) as file:\n        file.write(str(amount) + order.currency)\n"


def clones(audited, files):
    return audited(files, select="duplicate_code").findings


def test_all_copies_make_one_finding(audited):
    (finding,) = clones(audited, modules("m§.py", PY_LOGIC, 12))
    assert (finding.path, finding.line, finding.end_line, finding.metrics["copies"]) == ("m0.py", 1, 8, 12)
    assert len({place.path for place in finding.related}) == 11


def test_a_block_is_found_within_other_code(audited):
    other = f"class A:\n  def b(self, order, rate):\n    if order:\n{indent(BODY + MORE, '  ')}    raise Late"
    (finding,) = clones(audited, {"a.py": f"def a(order, rate):\n    begin()\n{BODY}{MORE}", "b.py": other})
    assert (finding.symbol, finding.related[0].symbol, finding.related[0].line) == ("a.a", "b.A.b", 4)


def test_a_copy_with_a_statement_added_is_found(audited):
    edited = renamed(PY_LOGIC).replace("        else:", "            count(row)\n        else:")
    assert len(clones(audited, {"a.py": PY_LOGIC, "b.py": edited})) == 1


def test_renamed_arithmetic_is_a_copy_but_assignments_of_fields_are_not(audited):
    assert (
        len(
            clones(
                audited,
                {
                    "a.py": "".join(
                        f"def {v}({v}0):\n" + repeat(f"    {v}¶ = {v}§ * § + 1\n", 9) for v in "ab"
                    )
                },
            )
        )
        == 1
    )
    fields = "class A:\n  def __init__(self, x):\n" + repeat("    self.f§ = x.f§\n", 20)
    assert clones(audited, modules("m§.py", fields, 2)) == []


def test_the_async_twin_is_no_copy(audited):
    assert clones(audited, {"a.py": PY_LOGIC + PY_LOGIC.replace("def total", "async def atotal")}) == []


@given(
    st.lists(st.from_regex(r"v_[a-z]{1,8}", fullmatch=True), min_size=4, max_size=4, unique=True),
    st.booleans(),
)
def test_any_renaming_and_layout_is_still_a_copy(names, spread):
    copy = PY_LOGIC.replace("(", "(  # note\n ") if spread else PY_LOGIC
    for index, old in enumerate(["order", "amount", "rate", "total"]):
        copy = copy.replace(old, f"§{index}")
    for index, new in enumerate(names):
        copy = copy.replace(f"§{index}", new)
    tree = Tree([SourceFile("a.py", PY_LOGIC.encode), SourceFile("b.py", copy.encode)])
    project = load_project(tree, AuditSettings(), FactStore(jobs=1, cache=False))
    assert [[region.module.name for region in group] for group in find_clones(project.modules, 5)] == [
        ["a", "b"]
    ]


CHECKED = """def store(cart, rows, notify):
    size = len(cart.fields)
    if rows is None:
        rows = [None] * size
    if size != len(rows):
        raise ValueError(f"{cart.name!r} must have {size} " f"rows, not {len(rows)}.")
    for field, row in zip(cart.fields, rows):
        setattr(cart, field, row)
    if notify:
        notify(f"{cart.name}: {rows}")
"""


def test_a_copy_may_rename_what_it_calls_and_what_its_f_strings_name(audited):
    copy = CHECKED.replace("cart", "order").replace("size", "count").replace("notify", "tell")
    (finding,) = clones(audited, {"a.py": CHECKED, "b.py": copy})
    assert (finding.value, finding.related[0].path) == (9, "b.py")
