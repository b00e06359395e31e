"""For each rule, at its default limit: a planted smell in Python, one in TypeScript, and a look-alike."""

from typing import NamedTuple

from tests.code.projects import long_function, modules, repeat


class Case(NamedTuple):
    python: object
    typescript: object
    look_alike: object


def py_class(body, head="class Big"):
    return f"{head}:\n{body}"


def ts_class(body, head="class Big"):
    return f"export {head} {{\n{body}}}\n"


def history(ending, commits):
    """Each commit changes the named modules."""
    names = sorted({name for commit in commits for name in commit})
    return [
        {f"{name}.{ending}": f"x = {n}\n" for name in commit} for n, commit in enumerate([names, *commits])
    ]


def star(ending, users, used, centre=""):
    """`centre`, imported by some modules and importing others."""
    bring = "import {0}\n" if ending == "py" else "import './{0}';\n"
    own = "def f(): return 1\n" if ending == "py" else "export function f() { return 1 }\n"
    return {
        f"centre.{ending}": repeat(bring.format("used§"), used) + (centre or own),
        **modules(f"user§.{ending}", bring.format("centre"), users),
        **modules(f"used§.{ending}", own, used),
    }


PY_LOGIC = """
def total(order, rate):
    amount = 0
    for item in order.items:
        if item.count > 0 and item.price:
            amount += item.price * item.count
        else:
            log.warning("empty", item.name)
    return round(amount * rate, 2)
"""
TS_LOGIC = """
export function total(order, rate) {
  let amount = 0;
  for (const item of order.items) {
    if (item.count > 0 && item.price) {
      amount += item.price * item.count;
    } else {
      log.warn("empty", item.name);
    }
  }
  return Math.round(amount * rate);
}
"""


def renamed(logic):
    for old, new in {
        "total": "cost",
        "order": "quote",
        "amount": "net",
        "item": "row",
        "rate": "tax",
    }.items():
        logic = logic.replace(old, new)
    return logic


def _layers(ending, line):
    contract = '[[audit.contracts]]\ntype = "layers"\nlayers = ["high", "low"]\n'
    return {"wakeline.toml": contract, f"high.{ending}": "x = 1\n", f"low.{ending}": line}


def _unstable(ending):
    bring = "import {0}\n" if ending == "py" else "import './{0}';\n"
    return (
        star(ending, 5, 1)
        | {f"used0.{ending}": repeat(bring.format("leaf§"), 5)}
        | modules(f"leaf§.{ending}", "", 5)
    )


_PY_METHOD, _TS_METHOD = "    def m§(self, x): return x + §\n", "  m§(x) { return x + § }\n"
_PY_FIELDS = "    def __init__(self):\n" + repeat("        self.f§ = 0\n", 12)
_PY_TWINS = "class {0}:\n    def {1}(self, to): post(to)\n    def {2}(self, id): drop(id)\n"
_TS_TWINS = "export class {0} {{ {1}(to) {{ post(to); }} {2}(id) {{ drop(id); }} }}\n"
_PY_API, _TS_API = repeat("def api§(): return §\n", 4), repeat("export function api§() { return § }\n", 4)
_SEPARATE = [["core", name] for name in "aabbcc"]
_TOGETHER = [list("abcde")] * 3

CODE = {
    "long_method": Case(
        long_function(),
        "export const work = (x) => {\n" + repeat("  x = step§(x);\n", 50) + "};\n",
        'def work(x):\n    """' + "Prose.\n" * 60 + '"""\n' + repeat("    # why\n\n    x = step§(x)\n", 44),
    ),
    "large_class": Case(
        py_class(repeat(_PY_METHOD, 16)),
        ts_class(repeat(_TS_METHOD, 16)),
        py_class(repeat("    def get§(self): return self.f§\n", 30)),
    ),
    "long_parameter_list": Case(
        "def f(a, b, c, d, e, g): return a",
        "export function f(a, b, c, d, e, g) { return a }",
        "class A:\n    def f(self, a, b, c, d, e, *rest, g, h, **more): return a",
    ),
    "long_line": Case(
        "x = " + "a + " * 40 + "a", "const x = " + "a + " * 40 + "a", f"x = 'https://{'a' * 130}'"
    ),
    "primitive_obsession": Case(
        "def pay(a: str, b: str, c: float, d: str): return a",
        "export function pay(a: string, b: string, c: number, d: string) { return a }",
        "class Money:\n    def __init__(self, a: str, b: str, c: float, d: str): self.a = a",
    ),
    "data_clumps": Case(
        repeat("def f§(street, city, code): return city\n", 3),
        repeat("export function f§(street, city, code) { return city }\n", 3),
        repeat("class A§:\n    def send(self, street, city, code): return city\n", 4),
    ),
    "switch_statements": Case(
        "def f(s):\n    if s.kind == 'a': go()\n" + repeat("    elif s.kind == §: go§()\n", 4),
        "export function f(s) { switch (s.kind) {" + repeat("case §: return go§();\n", 8) + "} }",
        "def f(s):\n    if s.a == 1: go()\n" + repeat("    elif s.b§ == §: go§()\n", 5),
    ),
    "temporary_field": Case(
        "class A:\n    def total(self, xs):\n        self.part = sum(xs)\n        return self.part * 2",
        "export class A { total(xs) {\n this.part = sum(xs);\n return this.part * 2 } }",
        "class A:\n    def next(self):\n        self.n += 1\n        return self.n",
    ),
    "alternative_classes": Case(
        _PY_TWINS.format("Mailer", "send", "cancel") + _PY_TWINS.format("Texter", "deliver", "recall"),
        _TS_TWINS.format("Mailer", "send", "cancel") + _TS_TWINS.format("Texter", "send", "cancel"),
        _PY_TWINS.format("Mailer(Channel)", "send", "cancel")
        + _PY_TWINS.format("Texter(Channel)", "send", "cancel"),
    ),
    "divergent_change": Case(
        history("py", _SEPARATE), history("ts", _SEPARATE), history("py", [["core", "a"]] * 6)
    ),
    "shotgun_surgery": Case(
        history("py", _TOGETHER), history("ts", _TOGETHER), history("py", _TOGETHER[:1] + _SEPARATE)
    ),
    "parallel_inheritance": Case(
        "class V: ...\nclass P: ...\n" + repeat("class Kind§(V): ...\nclass Kind§Printer(P): ...\n", 3),
        "class V {}\nclass P {}\n" + repeat("class Kind§ extends V {}\nclass Kind§Printer extends P {}\n", 3),
        "class V: ...\nclass P: ...\n"
        "class Car(V): ...\nclass Bus(V): ...\nclass Pdf(P): ...\nclass Csv(P): ...",
    ),
    "excessive_comments": Case(
        "def f(x):\n" + repeat("    # add §\n    x += §\n", 10),
        "export function f(x) {\n" + repeat("  // add §\n  x += §;\n", 10) + "}",
        "# Licence\n" * 20 + 'def f(x):\n    """' + "Prose.\n" * 20 + '"""\n    return x',
    ),
    "speculative_generality": Case(
        "class Base(ABC):\n    def f(self): ...\nclass Only(Base): ...",
        "abstract class Base { abstract f(): void }\nexport class Only extends Base { f() {} }",
        "class Base(ABC): ...\nclass A(Base): ...\nclass B(Base): ...\nclass P(Protocol): ...",
    ),
    "feature_envy": Case(
        "class A:\n    def label(self, u): return u.name + u.street + u.city + u.code",
        "export class A { label(u) { return u.name + u.street + u.city + u.code } }",
        "class A:\n    @classmethod\n    def of(cls, u): return cls(u.name, u.street, u.city, u.code)",
    ),
    "inappropriate_intimacy": Case(
        "class A:\n    _x = _y = 0\nclass B:\n    def f(self, a): return a._x + a._y",
        "export class A { _x = 0; _y = 0 }\nexport class B { f(a) { return a._x + a._y } }",
        "class A:\n    _x = _y = 0\n    def same(self, other): return other._x + other._y",
    ),
    "message_chain": Case(
        "def f(order): return order.customer().address().country().rate()",
        "export function f(order) { return order.customer.address.country.rate() }",
        "import a\ndef f(s): return s.strip().lower().replace('a', 'b').split(), a.b.c.d.e()",
    ),
    "middle_man": Case(
        py_class(repeat("    def m§(self, x): return self.store.m§(x)\n", 4)),
        ts_class(repeat("  m§(x) { return this.store.m§(x); }\n", 4)),
        py_class(repeat("    def m§(self, x): return self.store.m§(x)\n", 4), "class Adapter(Port)"),
    ),
    "lazy_class": Case(
        "class Greeter:\n    def greet(self, name): return name",
        "export class Greeter { greet(name) { return name } }",
        "class Missing(Exception): ...",
    ),
    "data_class": Case(
        py_class(_PY_FIELDS + "    def get(self): return self.f0\n"),
        ts_class("  constructor(public a: number, public b: number, public c: number) {}\n"),
        py_class(repeat("    f§: int\n", 5), "@dataclass\nclass Point"),
    ),
    "duplicate_code": Case(
        {"a.py": PY_LOGIC, "b.py": renamed(PY_LOGIC)},
        TS_LOGIC + renamed(TS_LOGIC),
        modules(
            "m§.py",
            "# Licence\n" * 9 + repeat("import a§\n", 30) + "T = {\n" + repeat("§: f(§),\n", 40) + "}",
            2,
        ),
    ),
    "dead_code": Case(
        "def _ping(): return _pong()\ndef _pong(): return _ping()",
        "function ping() { return pong() }\nfunction pong() { return ping() }\nexport const x = 1",
        "def public(): return _helper()\ndef _helper(): ...\n@app.get('/')\ndef _route(): ...",
    ),
}
STRUCTURAL = {
    "high_complexity": Case(
        "def f(x):\n" + repeat("    if x > §: x -= 1\n", 10),
        "export function f(x) {\n" + repeat("  if (x > §) x--;\n", 10) + "}",
        "def f(x):\n    match x:\n" + repeat("        case §: return 'a'\n", 25),
    ),
    "too_many_branches": Case(
        "def f(x):\n" + repeat("    if x > §: x -= 1\n", 11),
        "export function f(x) { switch (x) {" + repeat("case §: return 1;\n", 11) + "} }",
        "def f(x): return " + repeat("x.a§", 20, " or "),
    ),
    "deep_nesting": Case(
        "def f(x):\n" + "".join(" " * depth + "if x:\n" for depth in range(1, 15)) + " " * 15 + "go()",
        "export function f(x) {" + "for (;;) {" * 5 + "go()" + "}" * 6,
        "def f(x):\n    if x: go()\n" + repeat("    elif x > §: go()\n", 9),
    ),
    "too_many_methods": Case(
        py_class(repeat(_PY_METHOD, 16)),
        ts_class(repeat(_TS_METHOD, 16)),
        py_class(repeat("    def _m§(self): go()\n", 30)),
    ),
    "weighted_methods": Case(
        py_class(repeat("    def m§(self, x):\n" + "        if x: go()\n" * 6, 8)),
        ts_class(repeat("  m§(x) {" + "if (x) go();" * 6 + "}\n", 8)),
        py_class(repeat(_PY_METHOD, 60)),
    ),
    "too_many_attributes": Case(
        py_class(_PY_FIELDS),
        ts_class(repeat("  f§ = 0;\n", 12) + "  go() {}\n"),
        py_class(repeat("    CODE_§ = §\n", 20) + "    def go(self): ...\n"),
    ),
    "low_cohesion": Case(
        py_class(repeat("    def put§(self, x): self.f§ += x\n    def get§(self): return self.f§ + 1\n", 2)),
        ts_class(repeat("  put§(x) { this.f§ += x }\n  get§() { return this.f§ + 1 }\n", 2)),
        py_class(repeat("    def m§(self): self.f§ += self.f¶\n", 6)),
    ),
    "high_response": Case(
        py_class(repeat("    def m§(self): self.a.x§(); self.b.y§()\n", 8)),
        ts_class(repeat("  m§() { this.a.x§(); this.b.y§() }\n", 8)),
        py_class(repeat("    def m§(self): return len(self.m¶())\n", 12)),
    ),
    "high_coupling": Case(
        repeat("class C§: ...\n", 10) + py_class(repeat("    def m§(self): return C§()\n", 10)),
        repeat("class C§ {}\n", 10) + ts_class(repeat("  m§() { return new C§() }\n", 10)),
        "class C: ...\n" + py_class(repeat("    def m§(self): return C()\n", 20)),
    ),
    "deep_inheritance": Case(
        "class C0: ...\n" + repeat("class C¶(C§): ...\n", 4),
        "class C0 {}\n" + repeat("class C¶ extends C§ {}\n", 4),
        "class E0Error(Exception): ...\n" + repeat("class E¶Error(E§Error): ...\n", 6),
    ),
    "high_fan_in": Case(star("py", 16, 0), star("ts", 16, 0), star("py", 20, 0, "LIMIT = 3\n")),
    "high_fan_out": Case(
        star("py", 0, 16),
        star("ts", 0, 16),
        {"p/__init__.py": repeat("from .m§ import f§\n", 20), **modules("p/m§.py", "def f§(): ...", 20)},
    ),
    "long_file": Case(
        repeat("def f§(x):\n    return x\n", 251),
        repeat("export function f§(x) {\n  return x\n}\n", 170),
        "TABLE = [\n" + repeat("    §,\n", 900) + "]",
    ),
    "too_many_classes": Case(
        repeat("class C§:\n    def go(self): ...\n", 11),
        repeat("export class C§ { go() {} }\n", 11),
        repeat("class E§(Exception): ...\n", 30),
    ),
}
ARCHITECTURAL = {
    "cyclic_dependency": Case(
        {"a.py": "import b", "b.py": "from a import x"},
        {"a.ts": "import {b} from './b'; b()", "b.ts": "import {a} from './a'; a()"},
        {"a.py": "import b", "b.py": "if TYPE_CHECKING:\n    import a"},
    ),
    "hub_dependency": Case(star("py", 12, 10), star("ts", 10, 12), star("py", 20, 1)),
    "god_module": Case(
        repeat("def f§(x): return x\n", 25),
        repeat("export function f§(x) { return x }\n", 25),
        repeat("class C§(Field): ...\n", 40),
    ),
    "unstable_dependency": Case(_unstable("py"), _unstable("ts"), star("py", 5, 3)),
    "scattered_functionality": Case(
        modules("m§.py", "def format_price(x): return x", 3),
        modules("m§.ts", "export function formatPrice(x) { return x }", 3),
        modules("m§.py", "def main(): ...", 5) | modules("backend§/base.py", "def open_connection(): ...", 5),
    ),
    "redundant_abstraction": Case(
        {"dates.py": _PY_API, "date_helpers.py": _PY_API},
        {"dates.ts": _TS_API, "dateHelpers.ts": _TS_API},
        {"mysql/client.py": _PY_API, "sqlite/client.py": _PY_API},
    ),
    "improper_api_usage": Case(
        "import billing\nbilling._post()",
        "import {post} from 'billing/src/ledger'; post()",
        {
            "p/__init__.py": "",
            "p/a.py": "from p._b import _c\nfrom sys import __stdout__",
            "p/_b.py": "_c = 1",
        },
    ),
    "orphan_module": Case(
        {"main.py": "import used", "used.py": "", "old.py": "def f(): ..."},
        {"main.ts": "import './used'", "used.ts": "", "old.ts": "export function f() {}"},
        {"main.py": "load('plugin')", "plugin.py": "def f(): ...", "migrations/m1.py": "def f(): ..."},
    ),
    "unused_dependency": Case(
        {"pyproject.toml": '[project]\ndependencies = ["httpx", "arrow"]', "main.py": "import httpx"},
        {"package.json": '{"dependencies": {"zod": "4", "dayjs": "1"}}', "main.ts": "import 'zod'"},
        {"pyproject.toml": '[project]\ndependencies = ["PyYAML", "uvicorn"]', "main.py": "import yaml"},
    ),
    "contract_violation": Case(
        _layers("py", "import high"), _layers("ts", "import './high'"), _layers("py", "import highway")
    ),
}
CASES = CODE | STRUCTURAL | ARCHITECTURAL
