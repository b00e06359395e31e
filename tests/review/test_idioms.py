"""Everyday changes that look like faults, beside the faults that they look like. All code is synthetic."""

import pytest

from tests.code.cases import PY_LOGIC
from tests.review.repository import Repository


def rules(folder, before, after):
    return [finding.rule for finding in Repository(folder, before).write(after).review().findings]


@pytest.mark.parametrize(
    ("marker", "found"),
    [
        ("disable-line react-hooks/exhaustive-deps", []),
        ("disable react-hooks/exhaustive-deps", ["added_suppression"]),
        ("disable-line react-hooks/rules-of-hooks", ["added_suppression"]),
    ],
)
def test_one_effect_may_leave_out_a_dependency(tmp_path, marker, found):
    effect = "useEffect(load, [])"
    assert rules(tmp_path, {"a.ts": effect}, {"a.ts": f"{effect} /* eslint-{marker} */\n"}) == found


@pytest.mark.parametrize(("name", "found"), [("types", []), ("cart", ["weakened_check"])])
def test_coverage_may_leave_out_a_file_without_logic(tmp_path, name, found):
    config = (
        "export default {\n  test: {\n    coverage: {\n      exclude: ['src/main.ts'],\n    },\n  },\n}\n"
    )
    before = {
        "web/vitest.config.ts": config,
        "web/src/types.ts": "export interface Cart { total: number }\n",
        "web/src/cart.ts": "export function total(cart) { return cart.total }\n",
    }
    after = {"web/vitest.config.ts": config.replace("']", f"', 'src/{name}.ts']")}
    assert rules(tmp_path, before, after) == found


@pytest.mark.parametrize(("text", "touched"), [("f'{a [ \"x\" ]}' ' b'", 0), ("f\"{a['y']} b\"", 1)])
def test_the_fields_of_an_f_string_are_code(tmp_path, text, touched):
    repo = Repository(tmp_path, {"a.py": "def f(a):\n    return f\"{a['x']} b\"\n"})
    review = repo.write({"a.py": f"def f(a):\n    return {text}\n"}).review()
    assert review.signature.modules_touched.value == touched


def test_a_cycle_that_is_no_finding_breaches_no_limit(tmp_path):
    before = {
        "src/lib.rs": "pub mod git;\npub mod web;\n",
        "src/git/url.rs": "pub fn host() { crate::web::link::show(); }\n",
        "src/web/link.rs": "pub fn show() {}\n",
    }
    after = {"src/web/link.rs": "pub fn show() { crate::git::url::host(); }\n"}
    assert Repository(tmp_path, before).write(after).review().verdict == "pass"


def test_a_copy_within_one_function_names_it_once(tmp_path):
    head, body = PY_LOGIC.replace("    return", "    order.total =").split("\n", 1)
    body += "    with open(order.path) as file:\n        file.write(str(amount) + order.currency)\n"
    review = Repository(tmp_path, {"a.py": f"{head}\n{body}"}).write({"a.py": f"{head}\n{body * 2}"}).review()
    (copy,) = (one for one in review.findings if one.rule == "duplicate_code")
    assert copy.message.endswith("are repeated within it.")


@pytest.mark.parametrize(("option", "found"), [("Nullable", []), ("ImplicitUsings", ["weakened_check"])])
def test_only_a_new_check_excuses_a_new_exemption(tmp_path, option, found):
    project = "<Project>\n<PropertyGroup>\n<OutputType>Exe</OutputType>\n§</PropertyGroup>\n</Project>\n"
    added = f"<{option}>enable</{option}>\n<NoWarn>CS8602</NoWarn>\n"
    before = {"Shop.csproj": project.replace("§", ""), "Cart.cs": "class Cart {}\n"}
    assert rules(tmp_path, before, {"Shop.csproj": project.replace("§", added)}) == found


@pytest.mark.parametrize(("bound", "found"), [("0.75", []), ("1.0", ["weakened_test"])])
def test_a_bound_follows_the_product_only_by_a_telling_number(tmp_path, bound, found):
    files = {
        "fees.py": "def rate(x):\n    return min(x, §)\n",
        "tests/test_fees.py": "from fees import rate\n\ndef test_rate():\n    assert rate(5) <= §\n",
    }
    sides = ({path: text.replace("§", value) for path, text in files.items()} for value in ("0.2", bound))
    assert rules(tmp_path, *sides) == found
