import re
from typing import TYPE_CHECKING

from wakeline.code.facts import ModuleFacts
from wakeline.code.language import Language
from wakeline.code.outline import Outline

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.module import Module
    from wakeline.code.settings import Severity
    from wakeline.code.sources.manifests import Manifests

_MAYBE_TEST = re.compile(r"(?:^|/)(?:test|testing|spec|e2e)/|(?:^|/)test[^/]*$")
# A wrapped union type gains a leading bar.
_UNION_BAR = re.compile(rb"(?<!\|) \|(?= [^|=])")
_TEST_CALLS = frozenset(["describe", "it", "test", "suite", "test.describe", "QUnit.test", "QUnit.module"])


class Script(Language):
    """TypeScript and JavaScript."""

    title = "TypeScript, JavaScript"
    names = (
        dict.fromkeys(["js", "jsx", "mjs", "cjs"], "javascript")
        | dict.fromkeys(["ts", "mts", "cts", "tsx"], "typescript")
        | {"vue": "vue", "svelte": "svelte", "astro": "astro"}
    )
    manifests = re.compile(r"package\.json|.*[jt]sconfig.*\.json|base\.json")
    test_files = re.compile(
        r"(?:^|/)(?:tests|__tests__|__mocks__|__fixtures__|test(?=/test[-_]))/"
        r"|[._](?:test|spec|test-d|cy|bench|stories)\.[cm]?[jt]sx?$"
    )
    index_stem = "index"
    has_exports = True

    def is_test(self, path: str, facts: ModuleFacts) -> bool:
        """Product code may be in a folder named `test`, so there the content decides."""
        may_be = bool(_MAYBE_TEST.search(path))
        return super().is_test(path, facts) or (
            may_be and not _TEST_CALLS.isdisjoint(facts.uses.calls.split())
        )

    def cycle_severity(self, members: list["Module"]) -> "Severity":
        """Components that render a tree have to import each other."""
        is_recursion = all(one.language_name not in ("javascript", "typescript") for one in members)
        return "info" if is_recursion else "error"

    def without_layout(self, statements: bytes) -> bytes:
        return _UNION_BAR.sub(b"", statements)

    def parse(self, source: bytes, ending: str) -> ModuleFacts:
        from wakeline.code.languages.script.parse import parse

        return parse(source, ending)

    def outline(self, source: bytes, ending: str) -> Outline:
        from wakeline.code.languages.script.parse import outline

        return outline(source, ending)

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.script.resolver import link

        link(modules, manifests)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.script.surface import ScriptSurface

        return ScriptSurface
