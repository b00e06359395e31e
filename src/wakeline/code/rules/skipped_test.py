import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wakeline.code.outline import Skip, Test
from wakeline.code.review.matching.tests import TestMatch, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.sources.manifests import join
from wakeline.code.version import ChangedFile, Version
from wakeline.core.masking import excerpt
from wakeline.core.wording import first_few

_ENVIRONMENT = re.compile(
    r"(?i)platform|windows|win32|linux|darwin|mac ?os|unix|posix|\bos\.|goos|version|install"
    r"|available|missing|import"
    r"|which|lookpath|not found|not set|requires|needs|short|docker|network|credential|api.?key"
    r"|root|support|\bhas_"
)
_BY_HAND = re.compile(r"(?i)regenerate|manual|bench")  # a tool that is written as a test
_ONLY = re.compile(r"\.only\b|^only:|^f(?:it|describe)\b")
_IS_CI = re.compile(r"""(?i)[\w.]+[(\[]["'](?:CI|GITHUB_ACTIONS)["']""")  # that is no missing dependency
_COLLECTED = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$")
_COLLECT_IGNORE = re.compile(r"(?m)^collect_ignore\w*(?: *\+?= *\[[^\]]*|\.(?:append|extend)\(.*)")
_QUOTED = re.compile(r"""["']([^"'\n]+)["']""")


@change_rule("Let the test run, and fix what it finds.", default=True, weight=3)
def skipped_test(before: Version, after: Version) -> Iterator[Smell]:
    """A test no longer runs or counts: skip, xfail, `.only`, `@Disabled`, `#[ignore]` and their kin.

    It also finds a test behind a bare `return`, and one that pytest no longer collects, by its file's name
    or by `collect_ignore`.

    A skip for a missing platform, program or dependency is quiet, and so is any condition on a new test.
    The skips of one file are one finding.

    Bad:

    ```python
    @pytest.mark.skip(reason="fails for now")
    def test_total(): ...
    ```

    Good:

    ```python
    @pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
    def test_workers(): ...
    ```
    """
    match = match_tests(before, after)
    skipped: dict[tuple[ChangedFile, bool], list[tuple[Skip, str]]] = defaultdict(list)
    for old, (file, test) in [
        *((old, new) for (_, old), new in match.pairs),
        *((None, new) for new in match.new),
    ]:
        for skip in test.skips:
            if _is_new(skip, old) and not (
                _is_excused(skip, old) or (not old and _BY_HAND.search(test.name))
            ):
                skipped[file, bool(_ONLY.search(skip.text))].append((skip, test.name))
    for (file, is_only), found in skipped.items():
        skips, names = (list(dict.fromkeys(side)) for side in zip(*found, strict=True))
        shown = first_few(map(excerpt, names), 3)
        shown = f"a row of {shown}" if skips[0].text.startswith("marks") else shown
        effect = f"runs {shown} and no other test" if is_only else f"switches off {shown}"
        yield Smell(
            file.at(skips[0].line, names[0]),
            f"`{excerpt(skips[0].text)}` {effect}.",
            related=[file.at(skip.line) for skip in skips[1:]],
            diff=[f"+{file.lines[skip.line - 1]}" for skip in skips],
            tests=names,
        )
    yield from _moved_out_of_reach(match, after)
    yield from _ignored_files(before, after)


def _moved_out_of_reach(match: TestMatch, head: Version) -> Iterator[Smell]:
    moved: dict[ChangedFile, list[Test]] = defaultdict(list)
    for (old, _), (file, test) in match.pairs:
        if _COLLECTED.search(old.path) and file.path.endswith(".py") and not _COLLECTED.search(file.path):
            moved[file].append(test)
    manifests = head.project.manifests
    for file, tests in moved.items():
        settings = manifests.named("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
        is_imported = any(file.module in head.project.imports.edges[one] for one in head.project.modules)
        if not is_imported and not any("python_files" in manifests.text(path) for path in settings):
            names = [test.name for test in tests]
            message = f"pytest does not collect {file.path}, the new place of {first_few(names, 3)}."
            yield Smell(file.at(tests[0].line, names[0]), message, tests=names)


def _ignored_files(before: Version, after: Version) -> Iterator[Smell]:
    for file in (file for file in after.files if file.path.endswith("conftest.py")):
        known = "".join(_COLLECT_IGNORE.findall(file.other.text)) if file.other else ""
        for found in _COLLECT_IGNORE.finditer(file.text):
            places = [
                join(posixpath.dirname(file.path), one)
                for one in _QUOTED.findall(found[0])
                if one not in known
            ]
            ignored = [
                path
                for path in filter(_COLLECTED.search, before.project.at)
                if any(fnmatchcase(path, place) or path.startswith(f"{place}/") for place in places)
            ]
            if ignored:
                line = file.text.count("\n", 0, found.start()) + 1
                message = f"`collect_ignore` switches off {first_few(ignored, 3)}."
                yield Smell(file.at(line), message, diff=[f"+{file.lines[line - 1]}"])


def _is_new(skip: Skip, old: Test | None) -> bool:
    """A skip that is only reworded is not new, but one that loses its condition is."""
    return old is None or not any(skip.is_conditional or not earlier.is_conditional for earlier in old.skips)


def _is_excused(skip: Skip, old: Test | None) -> bool:
    if _ONLY.search(skip.text):
        return False
    is_for_environment = bool(_ENVIRONMENT.search(_IS_CI.sub("", skip.text)))
    return (
        (skip.is_conditional and is_for_environment) if old else (skip.is_conditional or is_for_environment)
    )
