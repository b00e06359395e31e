import pytest

import wakeline
from tests.code.projects import symbols, write

MAIN = "from app import util\nif __name__ == '__main__':\n    util.used()\n"
UTIL = "def used(): ...\n"


def application(util, **more):
    return {"main.py": MAIN, "app/__init__.py": "", "app/util.py": UTIL + util, **more}


def dead(audited, files, **options):
    return [name.rpartition("util.")[2] for name in symbols(audited(files, select="dead_code", **options))]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def unused(): ...", ["unused"]),
        ("def ping(): pong()\ndef pong(): ping()", ["ping", "pong"]),
        ("def again(): log('again'); again()", ["again"]),
        ("class Old:\n    def go(self): helper()\ndef helper(): ...", ["Old", "helper"]),
        ("class A:\n    def go(self): ...\n    def stale(self): ...\nA().go()", ["A.stale"]),
        ("@lru_cache\ndef cached(): ...", ["cached"]),
        ("def f():\n    def inner(): ...\n    return 1\n    tidy()\nf()", ["f", "f.inner"]),
    ],
)
def test_dead_in_an_application(audited, source, expected):
    assert dead(audited, application(source)) == expected


@pytest.mark.parametrize(
    "source",
    [
        "@app.route('/')\ndef index(): helper()\ndef helper(): ...",
        "class View(framework.View):\n    def get(self): ...\n    def _hook(self): ...",
        "@dataclass\nclass Row:\n    never_read: int\n    @property\n    def total(self): ...\nRow()",
        "def by_name(): ...\nschedule(['app.util.by_name'])",
        "class Later: ...\nx: 'list[Later] | None' = None",
        "__all__ = ['offered']\ndef offered(): ...",
        "class V:\n    def go(self, k): getattr(self, f'_on_{k}')()\n    def _on_a(self): ...\nV().go(1)",
        "class V:\n    def _a(self): ...\n    TABLE = {1: _a}\nV()",
        "class P:\n    def __init_subclass__(cls): ...\nclass Mine(P): ...\nP()",
        "def default(): ...\ndef f(x=default): ...\nf()",
        "def shown(): ...\nprint(f'{shown()}')",
        "def f():\n    return\n    yield\nf()",
    ],
)
def test_live_in_an_application(audited, source):
    assert dead(audited, application(source)) == []


def test_tests_entry_points_and_unreadable_files_keep_code_alive(audited):
    others = {
        "tests/test_util.py": "from app.util import tested\ndef test_it(): tested()",
        "pyproject.toml": '[project.scripts]\nx = "app.util:script"\n'
        '[tool.wakeline.audit]\nentry_points = ["*.hook"]',
        "api_pb2.py": "stub()",
        "broken.py": "def (:\n    mentioned()",
    }
    source = "".join(
        f"def {name}(): ...\n" for name in ["tested", "script", "hook", "mentioned", "stub", "unused"]
    )
    assert dead(audited, application(source, **others)) == ["unused"]


def test_the_host_of_a_plug_in_calls_its_public_names(audited):
    others = {
        "pyproject.toml": '[project.entry-points.host]\na = "app.util:Plug"\nb = "app.extra"',
        "app/extra.py": "def register(): ...\ndef _stale(): ...",
    }
    source = "class Plug:\n    def activate(self): ...\ndef unused(): ..."
    assert dead(audited, application(source, **others)) == ["app.extra._stale", "unused"]


def test_a_name_that_is_live_elsewhere_or_only_imported_saves_nothing(audited):
    main = f"{MAIN}from app.util import imported\ndef process(): ...\nprocess()"
    files = application("def process(): ...\ndef imported(): ...") | {"main.py": main}
    assert dead(audited, files) == ["imported", "process"]


def test_a_library_offers_its_public_names(audited):
    library = {
        "lib/__init__.py": "from ._util import offered",
        "lib/_util.py": "def offered(): ...\ndef hidden(): ...",
        "lib/util.py": "def public(): ...\ndef _private(): ...\nclass A:\n    def method(self): ...",
    }
    assert dead(audited, library) == ["hidden", "_private"]
    closed = library | {"wakeline.toml": "[audit]\nlibrary = false", "main.py": "import lib.util"}
    assert dead(audited, closed) == ["hidden", "A", "_private", "public"]


def test_a_file_is_judged_with_its_package(audited):
    files = {
        "p/__init__.py": "",
        "p/util.py": "def _shared(): ...\ndef _no(): ...",
        "p/b.py": "from .util import _shared",
    }
    assert dead(audited, files, path="p/util.py") == ["_no"]


@pytest.mark.parametrize(
    ("index", "util"),
    [
        ("export {used} from './util'", "export function used() {}\nexport function unused() {}"),
        ("export * from './util'", "export function used() {}\nconst unused = () => 1"),
        ("import * as u from './util'; u.used()", "export const used = () => 1, unused = () => 2"),
        ("import go from './util'; go()", "export default function used() {}\nexport class unused {}"),
        (
            "const {used} = require('./util'); used()",
            "function used() {}\nfunction unused() {}\nmodule.exports = {used, unused}",
        ),
        (
            "import {A} from './util'; show(<A/>)",
            "export const A = () => <B/>\nfunction B() {}\nfunction unused() {}",
        ),
    ],
)
def test_dead_in_scripts(audited, index, util):
    files = {"package.json": '{"main": "dist/index.js"}', "src/index.tsx": index, "src/util.tsx": util}
    assert dead(audited, files) == ["unused"]


def test_private_methods_and_framework_files_of_scripts(audited):
    util = "export class A { go() { this.#used() } #used() {} private stale() {} open() {} }"
    files = {
        "main.ts": "import {A} from './util'; new A()",
        "util.ts": util,
        "app/page.tsx": "export function generateMetadata() {}",
    }
    assert dead(audited, files) == ["A.stale"]


def test_an_application_stays_one_when_most_of_it_is_unreached(audited):
    orphans = {f"app/old{number}.py": "def forgotten(): ..." for number in range(3)}
    assert len(dead(audited, application("def unused(): ...", **orphans))) == 4
    assert dead(audited, application("def unused(): ...", **orphans, **{"pyproject.toml": ""})) == []


def test_a_member_of_the_same_name_does_not_keep_what_a_script_never_exports(audited):
    assert dead(audited, {"util.ts": "function ping() {}\nexport const go = (host) => host.ping()"}) == [
        "ping"
    ]


def test_aliases_of_a_bundler_and_decorators_keep_scripts_alive(audited):
    files = {
        "src/main.js": "import {a} from '@/util'; import {b} from 'lib/util'; import C from 'lib/C'; a(b, C)",
        "src/util.js": "export function a() {}\nexport function b() {}\nexport function unused() {}\n"
        "import './service'",
        "src/C.js": "export default function C() {}",
        "src/service.ts": "@Injectable()\nexport class Service {}",
    }
    assert dead(audited, files) == ["unused"]


def test_a_checkout_may_be_named_like_its_package(tmp_path):
    files = {
        "pyproject.toml": '[project.scripts]\nshop = "shop.cli:main"\n',
        "src/shop/__init__.py": "",
        "src/shop/cli.py": "def main(): ...\n",
        "src/shop/api.py": "VERSION = 1\n",
        "tests/test_api.py": "from shop import api\ndef test_version(): assert api.VERSION\n",
    }
    assert wakeline.audit(write(tmp_path / "shop", files), cache=False).findings == []


@pytest.mark.parametrize("how", ['"./job.ts?raw"', '"./job.ts" with { type: "text" }'])
def test_a_file_that_is_imported_as_text_is_used_whole(audited, how):
    files = {
        "package.json": '{"private": true}',
        "src/main.ts": f"import text from {how}\nrun(text)\n",
        "src/job.ts": "export function render() {}\nexport default 1\n",
    }
    assert audited(files).findings == []


def test_a_route_that_its_own_page_imports_is_still_loaded(audited):
    files = {
        "package.json": '{"private": true}',
        "src/main.ts": "go()\n",
        "src/web/routes/cart.ts": "import { Page } from '../Page'\nexport const Route = route(Page)\n",
        "src/web/Page.ts": "import { Route } from './routes/cart'\nexport const Page = () => Route.id\n",
    }
    assert audited(files, select="dead_code").findings == []


def test_the_type_beside_a_schema_may_be_unused(audited):
    files = {
        "package.json": '{"private": true}',
        "src/main.ts": "import { cart } from './schema'\ncart.parse(1)\n",
        "src/schema.ts": "export const cart = z.any()\nexport type Cart = z.infer<typeof cart>;\n"
        "export type Old = { id: string }\n",
    }
    assert symbols(audited(files, fail_on="any")) == ["schema.Old"]
