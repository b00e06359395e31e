"""Import graphs, cycles and calls."""

import pytest

from tests.code.cases import star
from tests.code.projects import imports_of, modules, symbols, write
from wakeline.code.loading import FactStore, load_project
from wakeline.code.module import Symbol
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.folder import read_folder

PYTHON_LAYOUTS = {
    "src layout": (
        {"src/shop/__init__.py": "", "src/shop/a.py": "from shop import b", "src/shop/b.py": ""},
        {("shop.a", "shop.b")},
    ),
    "no __init__.py": (
        {"shop/a.py": "import shop.sub.b\nfrom .sub import c", "shop/sub/b.py": "", "shop/sub/c.py": ""},
        {("shop.a", "shop.sub.b"), ("shop.a", "shop.sub.c")},
    ),
    "one namespace over several roots": (
        {
            "one/src/acme/cart/__init__.py": "from acme.pay import api",
            "two/src/acme/pay/__init__.py": "",
            "two/src/acme/pay/api.py": "import acme.cart",
        },
        {("acme.cart", "acme.pay.api"), ("acme.pay.api", "acme.cart")},
    ),
    "monorepo": (
        {
            "apps/web/web/__init__.py": "from money.tax import f",
            "libs/m/money/__init__.py": "",
            "libs/m/money/tax.py": "",
        },
        {("web", "money.tax")},
    ),
    "own io.py": (
        {
            "p/__init__.py": "",
            "p/io.py": "import p.a",
            "p/a.py": "import io\nio.StringIO()",
            "p/b.py": "from . import io",
        },
        {("p.io", "p.a"), ("p.b", "p.io")},
    ),
    "own io.py beside a script": (
        {
            "io.py": "import a",
            "a.py": "from io import StringIO",
            "queue.py": "def put(): ...",
            "b.py": "from queue import put",
        },
        {("io", "a"), ("b", "queue")},
    ),
    "a third party's name in another folder": (
        {"app/main.py": "import redis", "app/cache/redis.py": "import redis"},
        set(),
    ),
    "two services with the same names": (
        {**modules("s§/app/__init__.py", "from app import db", 2), **modules("s§/app/db.py", "", 2)},
        {("s0.app", "s0.app.db"), ("s1.app", "s1.app.db")},
    ),
}
SCRIPT_LAYOUTS = {
    "endings and index files": (
        {
            "a.ts": "import './b.js'; import './c'; export * from './d/'",
            **dict.fromkeys(["b.ts", "c.tsx", "d/index.ts"], ""),
        },
        {("a", "b"), ("a", "c"), ("a", "d.index")},
    ),
    "CommonJS": (
        {"a.cjs": "const {x} = require('./b'); require('fs'); go(require('./c').y)", "b.js": "", "c.mjs": ""},
        {("a", "b"), ("a", "c")},
    ),
    "tsconfig with comments and extends": (
        {
            "tsconfig.json": '\ufeff{ // ours\n "extends": "./config/tsconfig.base", /* x */ }',
            "config/tsconfig.base.json": '{"compilerOptions": {"baseUrl": "..", '
            '"paths": {"@/*": ["no/*", "src/*"],},}}',
            "src/a.ts": "import '@/ui/b'; import 'src/c'",
            "src/ui/b.ts": "",
            "src/c.ts": "",
        },
        {("a", "ui.b"), ("a", "c")},
    ),
    "workspaces": (
        {
            "web/a.ts": "import '@shop/ui'; import '@shop/ui/icons/x'",
            "ui/package.json": '{"name": "@shop/ui", "exports": {".": {"import": "./dist/main.js"}, '
            '"./icons/*": "./dist/i/*.js"}}',
            "ui/src/main.ts": "",
            "ui/src/i/x.ts": "",
        },
        {("web.a", "ui.src.main"), ("web.a", "ui.src.i.x")},
    ),
}
LAYOUTS = PYTHON_LAYOUTS | SCRIPT_LAYOUTS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_resolves(audited, layout):
    files, expected = LAYOUTS[layout]
    assert imports_of(audited(files)) == expected


def test_a_part_is_audited_with_the_configuration_above_it(audited):
    files, expected = SCRIPT_LAYOUTS["tsconfig with comments and extends"]
    assert imports_of(audited(files, "src")) == expected


@pytest.mark.parametrize(
    ("name", "source", "kind"),
    [
        ("a.py", "try:\n    import b\nexcept E:\n    pass", "load"),
        ("a.py", "class A:\n    import b", "load"),
        ("a.py", "def f():\n    import b", "deferred"),
        ("a.py", "if __name__ == '__main__':\n    import b", "deferred"),
        ("a.py", "if t.TYPE_CHECKING:\n    import b", "type"),
        ("a.py", "from typing import TYPE_CHECKING as TC\nif TC:\n    import b", "type"),
        ("a.py", "from flags import DEBUG as TC\nif TC:\n    import b", "load"),
        ("a.py", "if False:\n    import b", "type"),
        ("a.py", "if not TYPE_CHECKING:\n    pass\nelse:\n    import b", "type"),
        ("a.py", "if not TYPE_CHECKING:\n    import b\nelse:\n    pass", "load"),
        ("a.py", "if TYPE_CHECKING:\n    pass\nelse:\n    import b", "load"),
        ("a.ts", "import {B} from './b'; new B()", "load"),
        ("a.ts", "import {B} from './b'; export {B}", "load"),
        ("a.tsx", "import B from './b'; const x = <B/>", "load"),
        ("a.ts", "const b = () => import('./b')", "deferred"),
        ("a.js", "function f() { return require('./b') }", "deferred"),
        ("a.ts", "import type {B} from './b'", "type"),
        ("a.ts", "import {type B} from './b'", "type"),
        ("a.ts", "import {B} from './b'; let x: B<typeof B>; y as B", "type"),
        ("a.ts", "import {B} from './b'; const x = styled.div<B>`a`", "type"),
        ("a.ts", "export type {B} from './b'", "type"),
    ],
)
def test_kinds_of_import(audited, name, source, kind):
    assert audited({name: source, name.replace("a.", "b."): ""}).modules[0].imports == {"b": kind}


def test_one_finding_per_component_with_a_shortest_way(audited):
    ring = {f"m{n}.py": f"import m{(n + 1) % 6}" for n in range(6)} | {"m4.py": "import m5\nimport m2"}
    mild = {"x.py": "import y", "y.py": "def f():\n    import x"}
    tight, loose = audited(ring | mild).findings
    assert (tight.value, tight.severity, tight.path, len(tight.related)) == (6, "error", "m3.py", 2)
    assert "m2 → m3 → m4 → m2" in tight.message
    assert (loose.severity, loose.path, loose.line) == ("info", "y.py", 2)


def test_the_graph_agrees_with_grimp():
    import grimp
    import jinja2

    from wakeline.api.audit import audit

    graph = grimp.build_graph("jinja2", cache_dir=None)
    theirs = {(one, other) for one in graph.modules for other in graph.find_modules_directly_imported_by(one)}
    assert imports_of(audit(jinja2.__path__[0], select="cyclic_dependency", include_tests=True)) == theirs


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.py": """
                import lib as l
                from lib import Store, helper
                class Shop(Store):
                    def __init__(self): self.store = Store()
                    def run(self, other: Store, shadow):
                        self.store.put(); self.inherited(); other.get()
                        l.direct(); helper(); Shop(); shadow()
                def shadow(): ...
            """,
            "lib/__init__.py": "from .impl import *",
            "lib/impl.py": "class Store:\n def put(s): ...\n def get(s): ...\n def inherited(s): ...\n"
            "def helper(): ...\ndef direct(): ...",
        },
        {
            "a.ts": """
                import * as l from './lib'; import {Store, helper} from './lib'
                class Shop extends Store {
                  constructor(private store: Store) { super() }
                  run(other: Store, shadow) {
                    this.store.put(); xs.map(() => { this.inherited() }); other?.get()
                    l.direct(); helper(); new Shop(); shadow()
                  }
                }
                function shadow() {}
            """,
            "lib/index.ts": "export * from './impl'",
            "lib/impl.ts": "export class Store { put() {} get() {} inherited() {} }\n"
            "export function helper() {}\nexport const direct = () => 1",
        },
    ],
)
def test_calls_are_resolved(tmp_path, files):
    project = load_project(read_folder(write(tmp_path, files)), AuditSettings(), FactStore(jobs=1))
    called = {symbol.name for symbol in project.symbols.callees(Symbol(project.modules[0], "Shop.run"))}
    constructor = "Shop.__init__" if "a.py" in files else "Shop.constructor"
    assert called == {"Store.put", "Store.get", "Store.inherited", "direct", "helper", constructor}


def test_a_hub_is_judged_against_the_size_of_its_project(audited):
    assert symbols(audited(star("py", 5, 5)), "hub_dependency") == ["centre"]
    assert symbols(audited(star("py", 5, 5) | modules("other§.py", "", 100)), "hub_dependency") == []
