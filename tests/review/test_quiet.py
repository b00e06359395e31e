"""Moves, renames, layout and comments are quiet in the findings and in the signature."""

import subprocess
import sys

import pytest

from tests.review.repository import COPYABLE, Repository, chain, effects, long_function, values

LONG = long_function("settle", 60)
METHOD = "".join(
    f"    {line}\n" for line in long_function("post", 55).replace("(total):", "(self, total):").splitlines()
)
BOOKS = f"from shop import orders\n\nLIMIT = 5\n\n{LONG}\nclass Ledger:\n{METHOD}\n{chain('step', 8)}"
ORDERS = (
    "from shop.books import LIMIT, Ledger, settle\n\ndef close():\n    return Ledger().post(settle(LIMIT))\n"
)
USER = "from shop import books\n\ndef run():\n    return books.settle(books.step0())\n"
BASE = {
    "shop/__init__.py": "",
    "shop/books.py": BOOKS,
    "shop/orders.py": ORDERS + COPYABLE.format(name="one"),
    "shop/user.py": USER + COPYABLE.format(name="two"),
    "shop/util.py": "def zero():\n    return 0\n",
}


def replaced(old, new):
    return {path: text.replace(old, new) for path, text in BASE.items()}


QUIET = {
    "file renamed": {**replaced("books", "accounts"), "shop/books.py": None, "shop/accounts.py": BOOKS},
    "package moved": {**dict.fromkeys(BASE), **{f"src/{path}": text for path, text in BASE.items()}},
    "package renamed": {
        **dict.fromkeys(BASE),
        **{path.replace("shop", "store"): text for path, text in replaced("shop", "store").items()},
    },
    "function renamed": replaced("settle(", "clear(")
    | {"shop/orders.py": BASE["shop/orders.py"].replace("settle", "clear")},
    "class renamed": replaced("Ledger", "Journal"),
    "method renamed": replaced("post(", "enter("),
    "chain renamed": replaced("step", "stage"),
    "function and constant moved": {
        "shop/books.py": BOOKS.replace(LONG, "").replace("LIMIT = 5\n", ""),
        "shop/sums.py": f"LIMIT = 5\n{LONG}",
        "shop/orders.py": BASE["shop/orders.py"].replace(
            "LIMIT, Ledger, settle", "Ledger\nfrom shop.sums import LIMIT, settle"
        ),
        "shop/user.py": BASE["shop/user.py"]
        .replace("books\n", "books, sums\n")
        .replace("books.settle", "sums.settle"),
    },
    "reordered": {"shop/books.py": BOOKS.replace(LONG, "") + LONG},
    "comments": replaced("\n    return", "\n    # The result.\n\n    return"),
    "docstrings": replaced("(total):\n", '(total):\n    """Adds up.\n\n    At length.\n    """\n'),
    "line endings": replaced("\n", "\r\n"),
    "indentation": replaced("    ", "\t"),
}


@pytest.mark.parametrize("name", QUIET)
def test_nothing_is_reported(tmp_path, name):
    repo = Repository(tmp_path, BASE)
    review = repo.write(QUIET[name]).review(ignore=None)
    assert (effects(review), values(review), review.verdict) == ([], [0, 0, 0, 0], "pass")
    assert review.coverage.edited or name == "line endings"


def test_a_formatter_that_takes_functions_over_the_limit_is_quiet(tmp_path):
    wide = "def wide(total):\n    assert total is not None and total > 0, 'a total is needed'\n"
    wide += "".join(
        f"    total = total * {number} + offset_{number} - 'ab'.count('a')\n" for number in range(30)
    )
    repo = Repository(tmp_path, {**BASE, "shop/wide.py": wide})
    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "--no-cache", "--line-length=30", tmp_path], check=True
    )
    assert (tmp_path / "shop/wide.py").read_text().count("\n") > 90
    review = repo.review()
    assert (effects(review), values(review)) == ([], [0, 0, 0, 0])


def test_typescript_that_moves_and_is_reformatted_is_quiet(tmp_path):
    body = "".join(f"  total = items.map(x => add{number}(x, 'a'))\n" for number in range(50))
    source = f"export function sum(total, items) {{\n{body}  return total\n}}\n"
    user = "import { sum } from './sum'\nexport const run = () => sum(1, [])\n"
    repo = Repository(tmp_path, {"src/sum.ts": source, "src/index.ts": user})
    pretty = (
        source.replace("x =>", "(x) =>").replace("'a'))", '"a"));').replace("function sum", "function total")
    )
    user = user.replace("./sum", "./math/total").replace("sum", "total")
    review = repo.write(
        {
            "src/sum.ts": None,
            "src/math/total.ts": pretty.replace("n total(", "n addUp("),
            "src/index.ts": user.replace("{ total }", "{ addUp }").replace("total(", "addUp("),
        }
    ).review()
    assert (effects(review), values(review)) == ([], [0, 0, 0, 0])


def test_wrapped_typescript_headers_and_unions_are_quiet(tmp_path):
    before = "on('x', function find(a: A): A | B {\n  return a || b\n})\nlet n = 1\n"
    after = before.replace("('x', ", "(\n  'x',\n  ").replace("A): A | B", "A,\n  ):\n    | A\n    | B")
    repo = Repository(tmp_path, {"a.ts": before})
    assert values(repo.write({"a.ts": after}).review()) == [0, 0, 0, 0]
    assert values(repo.write({"a.ts": after.replace("n = 1", "n = 2")}).review()) == [1, 0, 0, 0]
    assert values(repo.write({"a.ts": before.replace("||", "|")}).review())[0] == 1


def test_a_body_that_leaves_its_name_to_a_wrapper_keeps_its_findings(tmp_path):
    repo = Repository(tmp_path, {"a.py": LONG})
    wrapper = "def settle(total):\n    return _settle(abs(total))\n"
    review = repo.write({"a.py": wrapper + long_function("_settle", 59, "settle")}).review()
    assert (effects(review), values(review)) == ([], [1, 1, 0, 2])


def test_a_function_that_moves_and_grows_is_worsened(tmp_path):
    repo = Repository(tmp_path, BASE)
    grown = long_function("clear", 80, "settle")
    review = repo.write({"shop/books.py": BOOKS.replace(LONG, ""), "shop/sums.py": grown}).review()
    assert effects(review) == [("worsened", "long_method", "shop.sums.clear")]
    assert review.findings[0].before == {"value": 60}
    assert review.signature.longest_new_function.before == 60


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("    if a:\n        b()\n        c()\n", "    if a:\n        b()\n    c()\n"),
        ("    return (a + 1) * 2\n", "    return a + 1 * 2\n"),
        ("    return a()\n", "    return a\n"),
        ("    return 'yes'\n", "    return 'no'\n"),
        ("    return a\n", "    return a\nimport os\n"),
        ("    return a\nif X:\n    b()\n    c()\n", "    return a\nif X:\n    b()\nc()\n"),
        ("    return a\nb()\nc()\n", "    return a\nc()\nb()\n"),
    ],
)
def test_a_small_real_change_is_not_taken_for_layout(tmp_path, before, after):
    repo = Repository(tmp_path, {"a.py": f"def f(a):\n{before}"})
    assert repo.write({"a.py": f"def f(a):\n{after}"}).review().signature.modules_touched.value == 1
