import re
from importlib.util import decode_source
from typing import TYPE_CHECKING

from wakeline.code.facts import Function, ModuleFacts
from wakeline.code.language import Language
from wakeline.code.outline import Outline

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests

_HEADER_BYTES = 300  # where a file may declare its encoding
_MAYBE_TEST = re.compile(r"(?:^|/)test[^/]*$|_tests?\.py$")


def _is_collected(function: Function) -> bool:
    """A test runner collects `test_x` by itself, or in a class that is named as a test."""
    return function.short_name.startswith("test") and (not function.owner or "Test" in function.owner)


class Python(Language):
    """Python, up to 3.14."""

    title = "Python"
    names = dict.fromkeys(["py", "pyw"], "python")
    manifests = re.compile(
        r"pyproject\.toml|setup\.cfg|py\.typed|Pipfile|environment\.ya?ml|.*requirements.*\.(?:txt|in)"
    )
    test_files = re.compile(r"(?:^|/)(?:(?:tests|__tests__|__mocks__|__fixtures__)/|conftest\.py$)")
    constructor = "__init__"
    index_stem = "__init__"
    hooks = re.compile(
        r"main|(?:lambda_)?handler|(?:create|make)_app|setup|upgrade|downgrade|(?:pytest|on)_\w+"
        r"|_jupyter_\w+|(?:un)?load_\w+_extension|_?(?:test|Test)\w*|Meta|Config"
    )
    widest_line = 100_000

    def decode(self, content: bytes) -> str:
        return decode_source(content) if b"coding" in content[:_HEADER_BYTES] else super().decode(content)

    def is_test(self, path: str, facts: ModuleFacts) -> bool:
        """Product code may be in `test_client.py`, so there the content decides."""
        may_be = bool(_MAYBE_TEST.search(path))
        return super().is_test(path, facts) or (may_be and any(map(_is_collected, facts.functions)))

    def parse(self, source: bytes, ending: str) -> ModuleFacts:
        from wakeline.code.languages.python.parse import parse

        return parse(source, ending)

    def outline(self, source: bytes, ending: str) -> Outline:
        from wakeline.code.languages.python.parse import outline

        return outline(source, ending)

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.python.resolver import link

        link(modules, manifests)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.python.surface import PythonSurface

        return PythonSurface
