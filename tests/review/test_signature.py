import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.review.repository import COPYABLE, Repository, chain, effects, long_function, values
from wakeline import WakelineError

LAYERS = '[[audit.contracts]]\ntype = "layers"\nlayers = ["shop.web", "shop.data"]\n'
CYCLE = {"shop/a.py": "from shop import b\n", "shop/b.py": "from shop import a\n"}


def test_modules_are_listed_with_their_classes_and_without_tests(repo):
    repo.commit(
        {"shop/old.py": "X = 2\n", "shop/cart.py": "class A:\n    x = 1\nclass B:\n    def f(self): g()\n"}
    )
    repo.write({"shop/old.py": None, "shop/new.py": "Y = 3\n", "tests/test_new.py": long_function("test_it")})
    review = repo.write({"shop/cart.py": "class A:\n    x = 1\nclass B:\n    def f(self): h()\n"}).review()
    assert [(one.name, one.change, one.classes) for one in review.signature.modules_touched.modules] == [
        ("shop.cart", "modified", ["B"]),
        ("shop.new", "added", []),
        ("shop.old", "deleted", []),
    ]
    assert (review.verdict, values(review)) == ("pass", [3, 0, 0, 0])


def test_a_chain_counts_from_the_untouched_caller_that_it_deepens(repo):
    top = "from shop.low import low0 as start\n" + chain("top", 4, "start()")
    repo.commit({"shop/top.py": top, "shop/low.py": chain("low", 2), "shop/deep.py": chain("deep", 12)})
    depth = repo.write({"shop/low.py": chain("low", 3)}).review().signature.call_depth
    assert (depth.value, depth.breached) == (7, True)
    assert [at.symbol.rpartition(".")[2] for at in depth.chain] == [
        "top0",
        "top1",
        "top2",
        "top3",
        "low0",
        "low1",
        "low2",
    ]


def test_an_edit_that_leaves_a_chain_as_deep_does_not_count(repo):
    repo.commit({"shop/deep.py": chain("deep", 12)})
    assert values(repo.write({"shop/deep.py": chain("deep", 12, "2")}).review()) == [1, 0, 0, 0]


def test_recursion_counts_each_function_once_and_long_chains_need_no_stack(repo):
    assert values(repo.write({"shop/r.py": chain("r", 3, "r0()")}).review())[1] == 3
    assert values(repo.write({"shop/r.py": chain("r", 1200)}).review())[1] == 1200


def test_a_cycle_is_filed_at_the_import_that_closes_it(repo):
    repo.commit({"shop/a.py": "from shop import b\n", "shop/b.py": "X = 1\n"})
    review = repo.write({"shop/b.py": "X = 1\nfrom shop import a\n"}).review()
    (cycle,), (finding,) = review.signature.new_cycles.cycles, review.findings
    assert (cycle.change, cycle.modules) == ("created", ["shop.a", "shop.b"])
    assert (finding.change, finding.path, finding.line) == ("introduced", "shop/b.py", 2)


@pytest.mark.parametrize(
    ("files", "count", "effect"),
    [
        ({"shop/b.py": "from shop import a, _c\n", "shop/_c.py": "from shop import a\n"}, 1, ["worsened"]),
        ({"shop/b.py": "from shop import a\nX = 1\n"}, 0, []),
        ({"shop/b.py": "X = 1\n"}, 0, ["fixed"]),
        ({"shop/b.py": "def f():\n    from shop import a\n"}, 0, ["fixed", "introduced"]),
    ],
)
def test_an_inherited_cycle_counts_only_when_it_grows(repo, files, count, effect):
    repo.commit(CYCLE)
    review = repo.write(files).review()
    assert (review.signature.new_cycles.value, [one[0] for one in effects(review)]) == (count, effect)


def test_a_copy_is_filed_at_the_new_place(repo):
    repo.commit({"shop/a.py": COPYABLE.format(name="first")})
    review = repo.write({"shop/z.py": COPYABLE.format(name="second")}).review()
    assert effects(review) == [("introduced", "duplicate_code", "shop.z.second")]
    assert values(review) == [1, 1, 0, 10]
    repo.commit()
    review = repo.write({"shop/b.py": COPYABLE.format(name="third")}).review()
    assert effects(review) == [("worsened", "duplicate_code", "shop.b.third")]


def test_losing_the_last_caller_introduces_dead_code_elsewhere(repo):
    repo.commit(
        {"shop/a.py": "def _old():\n    return 1\n", "shop/b.py": "from shop.a import _old\n_old()\n"}
    )
    review = repo.write({"shop/b.py": "print(1)\n"}).review(ignore=None)
    assert effects(review) == [("introduced", "dead_code", "shop.a._old")]


def test_three_breaches_fail_and_limits_come_from_the_settings(repo):
    repo.write({**CYCLE, "shop/long.py": long_function("long", 45)})
    assert (repo.review().verdict, repo.review().signature.breaches) == ("warn", ["new_cycles"])
    repo.write({"shop/long.py": long_function("long", 46)})
    assert repo.review(fail_on="fail").failed_gates == []
    assert len(repo.review(fail_on=["warn", "new_cycles", "long_method", "call_depth"]).failed_gates) == 3
    repo.write({"wakeline.toml": '[review]\nfail_on = ["fail"]\nlimits = {modules_touched = 2}\n'})
    repo.git("add", "wakeline.toml")
    repo.git("commit", "--message", "Settings")
    assert (repo.review().verdict, repo.review().failed_gates) == ("fail", ["The verdict is fail."])
    assert repo.review(fail_on="deleted_test").failed_gates == ["The verdict is fail."]
    with pytest.raises(WakelineError, match="Did you mean 'fail'"):
        repo.review(fail_on="fial")


def test_only_a_newly_broken_contract_fails(repo):
    bad = "from shop import web\n\ndef save():\n    return web.user\n"
    repo.commit(
        {
            "wakeline.toml": LAYERS,
            "shop/web.py": "user = 1\n",
            "shop/data/__init__.py": "",
            "shop/data/a.py": "A = 1\n",
        }
    )
    assert repo.write({"shop/data/b.py": bad}).review().verdict == "fail"
    repo.commit()
    assert repo.write({"shop/data/b.py": bad + "X = 1\n"}).review().verdict == "pass"
    assert (
        repo.write({"shop/data/b.py": "B = 1\n", "shop/data/a.py": "A = 1\n" + bad}).review().findings == []
    )


def test_a_change_to_the_settings_is_pointed_out(repo):
    repo.commit({"wakeline.toml": "[review.limits]\ncall_depth = 3\n"})
    assert repo.review().coverage.notes == []
    assert "wakeline.toml" in repo.write({"wakeline.toml": "[review]\n"}).review().coverage.notes[0]
    assert "wakeline.toml" in repo.write({"wakeline.toml": None}).review().coverage.notes[0]


def test_a_syntax_error_fixes_nothing_and_does_not_pass(repo):
    repo.commit({**CYCLE, "shop/b.py": "from shop import a\n" + long_function("long")})
    review = repo.write({"shop/b.py": "def broken(:\n"}).review()
    assert (review.verdict, review.findings) == ("warn", [])
    assert [entry.path for entry in review.coverage.skipped] == ["shop/b.py"]


def test_limits_from_history(repo):
    assert "5 are needed" in repo.review(limits_from_history=True).coverage.notes[0]
    for number in range(10):
        repo.commit({f"shop/m{number}.py": long_function(f"f{number}", 10 + number), "README": str(number)})
    review = repo.write({"shop/new.py": long_function("new", 19)}).review(limits_from_history=True)
    assert (review.past_changes, review.signature.breaches) == (10, ["longest_new_function"])
    assert [measure.limit for measure in review.signature.measures.values()] == [1, 1, 0, 18]


_NAMES = st.sampled_from(["load", "save", "_hidden", "send"])
_PIECE = st.one_of(
    st.builds(long_function, _NAMES, st.sampled_from([5, 44, 47, 60]), st.sampled_from("xyz")),
    _NAMES.map(lambda name: COPYABLE.format(name=name)),
    _NAMES.map(lambda name: f"{name}()\n"),
    st.sampled_from("abc").map(lambda module: f"from shop import {module}\n"),
    st.sampled_from("abc").map(lambda module: f"def late():\n    import shop.{module}\n"),
)
_MODULES = st.dictionaries(st.sampled_from("abc"), st.lists(_PIECE, max_size=4).map("\n".join), min_size=2)


@settings(max_examples=25)
@given(_MODULES, _MODULES)
def test_a_change_and_its_reversal_swap_introduced_and_fixed(tmp_path_factory, one, other):
    repo = Repository(tmp_path_factory.mktemp("swap"), {"shop/__init__.py": ""})
    reviews = []
    for before, after in ((one, other), (other, one)):
        repo.commit({f"shop/{name}.py": text for name, text in before.items()})
        repo.write({f"shop/{name}.py": after.get(name) for name in before | after})
        reviews.append(repo.review(ignore=None))
    for there, back in (reviews, reviews[::-1]):
        introduced = [(one.key, one.path, one.line) for one in there.findings if one.change == "introduced"]
        assert sorted(introduced) == sorted(
            (one.key, one.path, one.line) for one in back.findings if one.change == "fixed"
        )


def test_hoisting_an_import_out_of_a_function_touches_the_module(repo):
    repo.commit({"shop/a.py": "def f():\n    from shop import cart\n    return cart\n"})
    review = repo.write({"shop/a.py": "from shop import cart\ndef f():\n    return cart\n"}).review()
    assert values(review) == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "source", "depth"),
    [
        ("a.py", "class A:\n    def run(self): return low()\ndef low(): ...\ndef top(): A(1).run()\n", 3),
        ("a.py", "class A:\n    def run(self): return low()\ndef low(): ...\ndef top(): A().b().run()\n", 2),
        ("a.ts", "class A {\n run() { low() }\n}\nfunction low() {}\nfunction top() { new A(1).run() }\n", 3),
    ],
)
def test_a_chain_goes_through_a_method_of_an_object_just_made(repo, name, source, depth):
    assert repo.write({name: source}).review().signature.call_depth.value == depth
