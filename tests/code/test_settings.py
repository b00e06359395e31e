"""Choosing rules, contracts, baselines, inline ignores and gates."""

import shutil
from pathlib import Path

import pytest

from tests.code.projects import long_function, symbols, write
from wakeline.api.audit import audit
from wakeline.core.errors import WakelineError

LONG = long_function()
SHOP = {
    "shop/__init__.py": "",
    "shop/web.py": "from shop import orders",
    "shop/orders.py": "from shop import util",
    "shop/billing.py": "import requests.auth\ndef f():\n    from shop import orders\n    go()",
    "shop/util.py": "\nif TYPE_CHECKING:\n    from shop import web",
}


def broken(audited, contract, files=SHOP):
    result = audited(
        files | {"wakeline.toml": f"[[audit.contracts]]\n{contract}"}, select="contract_violation"
    )
    return [finding.message.partition(": ")[2].replace("shop.", "") for finding in result.findings]


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ('type = "layers"\nlayers = ["shop.web", "shop.orders"]', ["orders → util → web."]),
        ('type = "layers"\nlayers = ["shop.web", "shop.orders"]\nindirect = false', []),
        ('type = "layers"\nlayers = ["shop.web", "shop.orders"]\ntype_imports = false', []),
        ('type = "layers"\nlayers = ["shop.web", "shop.orders"]\nallow = ["shop.util -> shop.web"]', []),
        ('type = "layers"\nlayers = ["(shop.gone)", "shop.orders | shop.billing"]', ["billing → orders."]),
        ('type = "independent"\nmodules = ["shop/billing.py", "shop/orders.py"]', ["billing → orders."]),
        ('type = "forbidden"\nmodules = ["shop"]\nforbidden = ["requests"]', ["billing → requests.auth."]),
        ('type = "forbidden"\nmodules = ["shop.web"]\nforbidden = ["shop.util"]', ["web → orders → util."]),
        ('type = "limit"\nmetric = "long_method"\nmax = 1', ["f has 3 code lines (limit 1)."]),
        ('type = "limit"\nmetric = "cyclomatic"\nmax = 0\nmodules = ["shop.web"]', []),
        ('type = "limit"\nmetric = "cyclomatic"\nmax = 0', ["f has cyclomatic complexity 1 (limit 0)."]),
    ],
)
def test_contracts(audited, contract, expected):
    assert broken(audited, contract) == expected


def test_a_star_sets_each_feature_apart(audited):
    files = {
        "src/features/a/x.ts": "import './y'; import '../b/z'",
        "src/features/a/y.ts": "",
        "src/features/b/z.ts": "",
    }
    assert broken(audited, 'type = "independent"\nmodules = ["src/features/*"]', files) == [
        "features.a.x → features.b.z."
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[audit.rules.long_methd]\nlimit = 3", "Did you mean 'long_method'"),
        ("[audit.rules.long_method]\nlimt = 3", "Did you mean 'limit'"),
        ("[audit]\nselect = ['dead']", "Did you mean 'dead_code'"),
        ("[audit]\nignore = ['all']", "No rule is left"),
        ("[audit]\nfail_on = ['warn']", "Did you mean 'warning'"),
        ("[audit]\nbaseline = 'none.json'", "--write-baseline"),
        ("[[audit.contracts]]\ntype = 'layers'", "needs 'layers'"),
        (
            "[[audit.contracts]]\ntype = 'layers'\nlayers = ['shop.web', 'shop.ordrs']",
            "Did you mean 'shop.orders'",
        ),
        (
            "[[audit.contracts]]\ntype = 'forbidden'\nmodules = ['shop.web']\nforbidden = ['shop.ordrs']",
            "Did you mean 'shop.orders'",
        ),
        ("[[audit.contracts]]\ntype = 'limit'\nmetric = 'cognitiv'\nmax = 3", "Did you mean 'cognitive'"),
    ],
)
def test_bad_settings_say_what_to_mend(audited, settings, message):
    with pytest.raises(WakelineError, match=message):
        audited(SHOP | {"wakeline.toml": settings})


def test_rules_are_tuned_switched_and_exempted(audited):
    settings = """
        [audit.rules]
        long_method = { limit = 10, severity = "error", exclude = ["old/"] }
        dead_code.enabled = false
        lazy_class.enabled = true
    """
    source = long_function("_work", 11) + "class A: ..."
    result = audited(
        {"wakeline.toml": settings, "a.py": source, "old/b.py": long_function()}, ignore="duplicate_code"
    )
    assert [(one.rule, one.severity) for one in result.findings] == [
        ("long_method", "error"),
        ("lazy_class", "info"),
    ]


@pytest.mark.parametrize(
    ("name", "source", "left"),
    [
        ("a.py", "# wakeline: ignore[long_method]\n@cached\n" + LONG, 0),
        ("a.py", LONG.replace("(x):", "(\n    x,\n):  # wakeline: ignore[dead_code, long_method] why", 1), 0),
        ("a.py", LONG + "# wakeline: ignore-file[long_method]", 0),
        ("a.py", LONG.replace(":", ":  # wakeline: ignore[dead_code]", 1), 1),
        ("a.py", "x = '# wakeline: ignore[long_method]'\n" + LONG, 1),
        ("a.py", "# wakeline: ignore[long_method]\n" + LONG + long_function("other"), 1),
        ("a.ts", "// wakeline: ignore[long_method]\nexport function f() {\n" + "  go();\n" * 50 + "}", 0),
    ],
    ids=range(7),
)
def test_inline_ignores(audited, name, source, left):
    assert len(audited({name: source}, select="long_method").findings) == left


@pytest.mark.parametrize(
    ("word", "fails"),
    [
        ("any", True),
        ("info", True),
        ("warning", True),
        ("error", False),
        ("code", True),
        ("structural", False),
        ("lazy_class", True),
    ],
)
def test_gates(audited, word, fails):
    assert bool(audited({"a.py": LONG + "class A: ..."}, fail_on=word).failed_gates) == fails


def test_a_baseline_lets_only_new_and_worse_findings_through(tmp_path):
    file, options = tmp_path / "baseline.json", {"select": "long_method", "fail_on": "any"}
    write(tmp_path, {f"{name}.py": LONG for name in ["same", "worse", "nudged", "better", "mended"]})
    assert audit(tmp_path, write_baseline=file, **options).failed_gates == []
    changes = {
        "same.py": "# A comment in a bad old file.\n\n" + LONG.replace("\n", "\n    # And more.\n", 3),
        "worse.py": long_function(lines=60),
        "nudged.py": long_function(lines=52),
        "better.py": long_function(lines=49),
        "mended.py": "",
        "new.py": LONG,
    }
    result = audit(write(tmp_path, changes), baseline=file, **options)
    assert symbols(result) == ["new.work", "worse.work"]
    assert (result.baseline.accepted, result.baseline.worsened) == (3, ["long_method:worse.work"])
    assert result.baseline.stale == ["long_method:mended.work"]
    assert result.failed_gates


def test_a_partial_audit_leaves_other_entries_alone(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "a/x.py": LONG, "b/y.py": LONG})
    file = tmp_path / "baseline.json"
    audit(tmp_path, write_baseline=file)
    before = file.read_bytes()
    assert audit(tmp_path / "a", write_baseline=file, select="long_method").baseline.stale == []
    assert file.read_bytes() == before


def test_opens_the_stored_baseline(tmp_path):
    shutil.copy(Path(__file__).parent.parent / "stored/baseline-1.json", tmp_path / "accepted.json")
    result = audit(write(tmp_path, {"a.py": LONG, "wakeline.toml": "[audit]\nbaseline = 'accepted.json'"}))
    assert (result.findings, result.baseline.accepted) == ([], 1)
