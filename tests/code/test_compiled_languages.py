"""Go, Rust, Java and C#: the same synthetic shop in each."""

import pytest

from tests.code.projects import imports_of, symbols
from wakeline.code.languages.read import read_facts

_BRACED = """{
    int total = 0;
    foreach (Item item : order.items) {
        if (item.count > 0 && item.price > 0) {
            total += item.price * item.count;
        } else if (item.free) {
            order.gifts.add(item.code);
        } else {
            order.warnings.add(item.code);
        }
    }
    return round(total * order.rate);
}
"""
TOTAL = {
    "go": """func §(order Order) int {
    total := 0
    for _, item := range order.items {
        if item.count > 0 && item.price > 0 {
            total += item.price * item.count
        } else if item.free {
            order.gifts.add(item.code)
        } else {
            order.warnings.add(item.code)
        }
    }
    return round(total * order.rate)
}
""",
    "rs": """fn §(order: &Order) -> i32 {
    let mut total = 0;
    for item in &order.items {
        if item.count > 0 && item.price > 0 {
            total += item.price * item.count;
        } else if item.free {
            order.gifts.add(item.code);
        } else {
            order.warnings.add(item.code);
        }
    }
    round(total * order.rate)
}
""",
    "java": "private int §(Order order) " + _BRACED.replace("foreach", "for"),
    "cs": "private int §(Order order) " + _BRACED.replace(" : ", " in "),
}
FILE = {
    "go": "package shop\n§",
    "rs": "§",
    "java": "package shop;\nclass Cart {\n§}\n",
    "cs": "namespace Shop;\nclass Cart {\n§}\n",
}
CALLER = {
    "go": "func Run() { used(nil) }\n",
    "rs": "pub fn run() { used(1); }\n",
    "java": "public void run() { used(null); }\n",
    "cs": "public void Run() { used(null); }\n",
}
# In each, web uses orders, and orders and store use each other.
PROJECTS = {
    "go": {
        "go.mod": "module example.com/shop\n",
        "web/web.go": 'package web\nimport "example.com/shop/orders"\nfunc Get() { orders.All() }\n',
        "orders/orders.go": 'package orders\nimport db "example.com/shop/store"\nfunc All() { db.Load() }\n',
        "orders/other.go": "package orders\nfunc Other() {}\n",
        "store/store.go": 'package store\nimport "example.com/shop/orders"\nfunc Load() { orders.All() }\n',
    },
    "rs": {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/web/web.rs": "use crate::orders::orders::{all as list, self};\npub fn get() { list() }\n",
        "src/orders/orders.rs": "pub fn all() { crate::store::store::load() }\n",
        "src/orders/other.rs": "pub fn other() {}\n",
        "src/store/store.rs": "use super::super::orders::orders::all;\npub fn load() { all() }\n",
    },
    "java": {
        "web/web.java": "package web;\nimport orders.*;\nclass web { Orders orders; }\n",
        "orders/orders.java": "package orders;\nimport store.Store;\nclass Orders { Store store; }\n",
        "orders/other.java": "package orders;\nclass Other {}\n",
        "store/store.java": "package store;\nimport static orders.Orders.all;\n"
        "class Store { A a = all(); }\n",
    },
    "cs": {
        "web/web.cs": "using orders;\nnamespace web;\nclass Web { Orders orders; }\n",
        "orders/orders.cs": "using store;\nnamespace x {}\n"
        "namespace orders { class Orders { Store store; } }\n",
        "orders/other.cs": "namespace orders;\nclass Other {}\n",
        "store/store.cs": "using orders;\nnamespace store;\nclass Store { int n = Orders.All(); }\n",
    },
}


def source(ending, *names):
    return FILE[ending].replace(
        "§", CALLER[ending] + "".join(TOTAL[ending].replace("§", one) for one in names)
    )


@pytest.mark.parametrize("ending", TOTAL)
def test_measures_are_the_same_in_every_language(ending):
    function = read_facts(source(ending, "used").encode(), ending).functions[-1]
    assert (function.code_lines, function.cyclomatic, function.cognitive, function.nesting) == (13, 5, 6, 2)
    assert [parameter.name for parameter in function.parameters] == ["order"]


@pytest.mark.parametrize("ending", TOTAL)
def test_copies_and_dead_private_functions(audited, ending):
    result = audited({f"cart.{ending}": source(ending, "used", "forgotten")})
    found = [(finding.rule, finding.symbol.rpartition(".")[2]) for finding in result.findings]
    assert found == [("duplicate_code", "used"), ("dead_code", "forgotten")]


@pytest.mark.parametrize("ending", PROJECTS)
def test_imports_cycles_and_contracts(audited, ending):
    contract = '[[audit.contracts]]\ntype = "layers"\nlayers = ["web", "orders", "store"]\n'
    result = audited(PROJECTS[ending] | {"wakeline.toml": contract})
    assert imports_of(result) == {
        ("web.web", "orders.orders"),
        ("orders.orders", "store.store"),
        ("store.store", "orders.orders"),
    }
    assert [cycle.modules for cycle in result.cycles] == [["orders.orders", "store.store"]]
    assert symbols(result, "contract_violation") == ["store.store"]


def test_a_rule_that_a_language_cannot_support_is_unobservable_and_passes_no_gate(audited):
    result = audited({"cart.go": "package shop\ntype Cart struct{}\n"}, fail_on="lazy_class")
    assert result.findings == result.failed_gates == []
    assert result.unjudged_gates == ["Unobservable in Go: lazy_class."]


def test_what_only_inline_tests_use_is_live(audited):
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::add(), 1); }\n}\n"
    assert symbols(audited({"src/lib.rs": f"fn add() -> i32 {{ 1 }}\nfn old() {{}}\n{tests}"})) == ["lib.old"]


def test_a_path_attribute_places_a_rust_module(audited):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/main.rs": "mod cart;\nfn main() { cart::fees::flat(); }\n",
        "src/cart.rs": '#[path = "cart_fees.rs"]\npub mod fees;\npub const RATE: i32 = 1;\n',
        "src/cart_fees.rs": "pub fn flat() -> i32 { super::RATE }\n",
    }
    assert imports_of(audited(files)) == {
        ("main", "cart"),
        ("main", "cart.fees"),
        ("cart", "cart.fees"),
        ("cart.fees", "cart"),
    }


def test_a_nested_type_hides_its_namesake_in_the_package(audited):
    files = {
        "shop/Cart.java": "package shop;\nclass Cart { Line first; record Line(int n) {} }\n",
        "shop/Line.java": "package shop;\nclass Line {}\n",
        "shop/Order.java": "package shop;\nclass Order { Line first; }\n",
    }
    assert imports_of(audited(files)) == {("shop.Order", "shop.Line")}


@pytest.mark.parametrize(
    "code",
    ["func f() *int { return new(100) }", "func (s *Shop) f[K comparable, V []K](key K) { s.use(key) }"],
)
def test_recent_go_is_read(code):
    assert read_facts(f"package shop\n{code}\n".encode(), "go").functions[0].short_name == "f"
