import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.finding import Location
from wakeline.code.review.policy import loosened
from wakeline.code.rule import Smell, change_rule
from wakeline.code.sources.checks import PIPELINE, Setting, code_lines, sets_up_checks, settings_in
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.wording import first_few

_CHECK = re.compile(
    r"(?<![\w./@-])(?:pytest|unittest|tox|nox|mypy|pyright|ruff|flake8|pylint|bandit|eslint|biome|tsc|jest|vitest|mocha|wakeline"
    r"|(?:turbo|nx)(?: [\w-]+)*? (?:test|lint|type-?check)"
    r"|golangci-lint|staticcheck|playwright test|go (?:test|vet)|cargo (?:test|nextest|clippy)|dotnet test"
    r"|(?:npm|pnpm|yarn|bun|make|just|(?:\./)?mvnw?|(?:\./)?gradlew?)(?: run| -\S+"
    r"| clean)* (?:test|lint|check|verify|type-?check)[\w:-]*)(?![\w./-])"
)
_NO_COMMAND = re.compile(r"""\binstall\b|^\W*name"?:|^\W*echo |^\s*"[^"]+": "[\^~\d]|[<>=]=""")
_STEP = re.compile(r"[\s-]*(?:run:|script:|uses:(?= *\./)) *([\w.].*)")
_ESCAPE = re.compile(
    r"\|\| *(?:true|:|exit 0|echo)|; *(?:true|exit 0)|--exit-zero|--passWithNoTests|--deselect"
    r"|--ignore[= ]|-k .not |--no-strict"
    r"|-DskipTests|-Dmaven\.test\.(?:skip|failure)|-x test\b|--skip[= ]|^\t-"
)
_DEMAND = re.compile(r"-D ?warnings|--deny warnings|--strict\b|-W ?error|-warnaserror|--fail-on\b|-race\b")
_TOLERANT_STEP = re.compile(
    r"(?:continue-on-error|continueOnError|allow_failure): *true|if: *(?:\$\{\{ *)?false"
)
_FLOOR = re.compile(
    r"(?i)(?:fail.?under[\w-]*|min\w*.?cov\w*|/p:threshold|cov.*\b(?:minimum|target)|(?:threshold|coverage|nyc).*\.(?:branches|functions|lines|statements)|limit\.minimum)$"
)
_CEILING = re.compile(
    r"(?i)(?:max.?(?:warnings|complexity|args|branches|statements)|complexity.threshold|min-complexity)$"
)
_STRICT = re.compile(
    r"(?i)strict(?:null\w+|function\w+|property\w+)?|no(?:implicit|unused|unchecked|fallthrough)\w+|disallow_\w+|warn_\w+|check_untyped_defs"
    r"|checkjs|treatwarningsaserrors|failon(?:warning|violation|error)|haltonfailure|xfail_strict|nullable|fail_ci_if_error"
)
_LAX = re.compile(
    r"(?i)ignore_errors|ignorebuilderrors|ignoreduringbuilds|skiptests|testfailureignore|ignorefailures|passwithnotests"
)
_EXEMPTIONS = re.compile(
    r"(?i)(?:ruff|flake8|mypy|pylint|pyright|coverage|golangci|jest|vitest|pytest).*\b(?:(?:extend.)?(?:ignore|exclude)|omit|disable"
    r"|disable_error_code|per-file-ignores\..*|\w+IgnorePatterns)$|\bNoWarn$"
)
_NOT_OURS = re.compile(
    r"node_modules|dist\b|build\b|venv|\.git|vendor|generated|migrations|cache|\.next|^\$|\.d\.ts|^\.\.\."
    r"|stories"
)
_TESTS = re.compile(r"(?<![a-z])(?:tests?|spec|mocks?|e2e)(?![a-z])")
_SELECTION = re.compile(r"(?:ruff|flake8).*\b(?:extend-)?select$|golangci.*linters\.enable$")
_LEVELS = {"off": 0, "none": 0, "allow": 0, "warn": 1, "warning": 1, "error": 2, "deny": 2, "forbid": 2}
_LINT = re.compile(r"(?i)lint|rules|severity|biome")
_CHECKER = re.compile(r"(?i)lint|ruff|mypy|pyright|golangci|coverage|analy[sz]|enforce|documentationfile")
_SOURCE_FILE = re.compile(r"""/([\w.-]+\.(?:[jt]sx?|py))["']: *\{""")
_LINES_OF_AN_ENTRY = 5
_ON = ("true", "enable")

_Weakening = tuple[int, str, list[str]]  # the line in the head, what happened, and the diff


@change_rule("Keep the check as it was, or weaken it in a change of its own.", default=True, weight=3)
def weakened_check(before: Version, after: Version) -> Iterator[Smell]:
    """CI, coverage, lint or type settings were made easier to pass.

    It finds a check that is taken out or may now fail, a lower threshold, a strict option that is switched
    off, a lint rule that is lowered, a longer list of exemptions, and looser settings for Wakeline itself.
    Settings that arrive together with their tool are quiet.

    Bad:

    ```yaml
    - run: pytest
      continue-on-error: true
    ```

    Good:

    ```yaml
    - run: pytest
    ```
    """
    for old in before.files:
        if sets_up_checks(old.path):
            new = old.other
            found = [
                *_dropped_commands(old, after),
                *(_looser_commands(old, new) if new else ()),
                *(_looser_settings(old, new, after) if new else ()),
            ]
            for line, what, diff in found:
                yield Smell(Location(old.path, line, line, old.path), f"{what}.", diff=diff)
    yield from _own_settings(before, after)


def _commands(text: str) -> list[tuple[int, str, str]]:
    """The line, the tool and the text of each command that runs a check."""
    lines = enumerate(code_lines(text), 1)
    return [
        (at, tool, line)
        for at, line in lines
        if not _NO_COMMAND.search(line)
        for tool in _CHECK.findall(line)
    ]


def _may_run_a_check(line: str) -> bool:
    """A step that Wakeline does not know may run any."""
    step = _STEP.match(line)
    return bool(_CHECK.search(line) or (step and not _NO_COMMAND.search(step[1])))


def _dropped_commands(old: ChangedFile, after: Version) -> Iterator[_Weakening]:
    """A check that this file no longer runs, where no other command came and no file of its kind runs it."""
    pipelines = [file for file in after.files if PIPELINE.search(file.path)]
    come = (line for file in pipelines for line in code_lines("\n".join(file.surplus)))
    if not PIPELINE.search(old.path) or any(map(_may_run_a_check, come)):
        return
    manifests, folder = after.project.manifests, old.path.rpartition("/")[0]
    peers = [
        path
        for path in manifests.files
        if path == old.path or (folder.endswith("workflows") and path.startswith(folder))
    ]
    kept = {tool for path in peers for _, tool, _ in _commands(manifests.text(path))}
    lost = {tool: line.strip() for _, tool, line in _commands(old.text) if tool not in kept}
    if lost and (old.other or folder.endswith("workflows")):
        yield 1, f"{old.path} no longer runs {first_few(lost, 3)}", [f"-{line}" for line in lost.values()]


def _looser_commands(old: ChangedFile, new: ChangedFile) -> Iterator[_Weakening]:
    earlier = _commands(old.text) if PIPELINE.search(old.path) else []
    for at, tool, line in _commands(new.text):
        was = [text for _, other, text in earlier if other == tool]
        if not was or line.strip() not in new.surplus:
            continue
        if (escape := _ESCAPE.search(line)) and not any(escape[0] in text for text in was):
            yield at, f"{tool} now runs with `{escape[0].strip()}`, so less can fail it", [f"+{line.strip()}"]
        for demand in {found for text in was for found in _DEMAND.findall(text) if found not in new.text}:
            yield at, f"{tool} now runs without `{demand}`", [f"+{line.strip()}"]
    tolerated = _tolerated(old.text)
    for tool, (at, line) in _tolerated(new.text).items():
        if tool not in tolerated and any(tool == other for _, other, _ in earlier):
            yield at, f"With `{line}`, {tool} can no longer fail the build", [f"+{line}"]


def _tolerated(text: str) -> dict[str, tuple[int, str]]:
    """The checks in a step or job that may fail or never runs, with the line that says so."""
    lines = code_lines(text)
    found: dict[str, tuple[int, str]] = {}
    for row, line in enumerate(lines):
        if _TOLERANT_STEP.search(line):
            depth = len(line) - len(line.lstrip(" -"))
            starts = [
                at for at, other in enumerate(lines) if other and len(other) - len(other.lstrip(" ")) < depth
            ]
            first, last = (
                max((at for at in starts if at <= row), default=0),
                min((at for at in starts if at > row), default=len(lines)),
            )
            found |= {tool: (row + 1, line.strip()) for _, tool, _ in _commands("\n".join(lines[first:last]))}
    return found


def _by_key(file: ChangedFile) -> dict[str, list[Setting]]:
    found = defaultdict(list)
    for setting in settings_in(file.text):
        found[".".join(filter(None, [file.path.rpartition("/")[2], setting.context, setting.key]))].append(
            setting
        )
    return found


def _looser_settings(old: ChangedFile, new: ChangedFile, head: Version) -> Iterator[_Weakening]:
    before, after = _by_key(old), _by_key(new)
    tools = {_tool(one) for settings in before.values() for one in settings}
    arrived = {settings[0].key for name, settings in after.items() if name not in before}
    own_exemptions = _exemptions_of_new_checks(before, after)
    others = (file for file in head.files if file is not new and sets_up_checks(file.path))
    arrived |= {word for file in others for word in find_words(" ".join(file.surplus))}
    for name in dict.fromkeys([*before, *after]):
        was, now = before.get(name, []), after.get(name, [])
        first = (now or was)[0]
        has_moved = not now and (first.key in arrived or _is_for_deleted_file(first, old, head))
        values = [_values(name, side, new, head) for side in (was, now)]
        if (
            values[0] != values[1]
            and _tool(first) in tools
            and not has_moved
            and name not in own_exemptions
            and (what := _loosening(name, first.key, *values))
        ):
            line = next((one.line for one in now if one.value not in values[0]), first.line if now else 1)
            yield (
                line,
                f"`{first.key}` {what}",
                [f"+{new.lines[line - 1]}" if now else f"-{old.lines[first.line - 1]}"],
            )


def _values(name: str, settings: list[Setting], file: ChangedFile, head: Version) -> list[str]:
    """Nobody measures the coverage of tests, or of a file that only has types or passes names on."""
    values = [one.value for one in settings]
    if "coverage" not in name or not _EXEMPTIONS.search(name):
        return values
    folder, modules = posixpath.dirname(file.path), head.project.at
    named = {value: modules.get(posixpath.normpath(posixpath.join(folder, value))) for value in values}
    empty = {value for value, one in named.items() if one and not (one.facts.skipped or one.facts.measured)}
    return [value for value in values if value not in empty and not _TESTS.search(value)]


def _exemptions_of_new_checks(before: dict[str, list[Setting]], after: dict[str, list[Setting]]) -> set[str]:
    """An exemption that arrives together with a check may be that check's own."""
    adds_checks = any(_is_demand(name, after[name]) for name in after.keys() - before.keys())
    return set(filter(_EXEMPTIONS.search, after)) if adds_checks else set()


def _is_demand(name: str, settings: list[Setting]) -> bool:
    key = settings[0].key
    is_check = _STRICT.fullmatch(key) or (_CHECKER.search(name) and not _LAX.fullmatch(key))
    is_switched_on = bool(is_check) and settings[0].value.lower() in _ON
    return is_switched_on or bool(_FLOOR.search(name) or _SELECTION.search(name))


def _is_for_deleted_file(setting: Setting, file: ChangedFile, head: Version) -> bool:
    """Whether it stands under the name of a source file that is no longer there."""
    above = " ".join(file.lines[max(0, setting.line - _LINES_OF_AN_ENTRY) : setting.line])
    named = _SOURCE_FILE.findall(above)[-1:]
    return any(not any(path.endswith(name) for path in head.project.at) for name in named)


def _tool(setting: Setting) -> str:
    """The part of a shared file, such as `pyproject.toml`, that the setting is in."""
    return setting.context.split(".")[1] if setting.context.startswith("tool.") else ""


def _loosening(name: str, key: str, was: list[str], now: list[str]) -> str:
    """How the values of the setting with this full `name` became easier to meet, or ""."""
    if _FLOOR.search(name) or _CEILING.search(name):
        return _moved_bound(was, now, 1 if _FLOOR.search(name) else -1)
    if _EXEMPTIONS.search(name):
        more = [value for value in now if value not in (*was, key) and not _NOT_OURS.search(value)]
        return f"now also exempts {first_few(more, 3)}" if more and len(now) > len(was) else ""
    if _SELECTION.search(name):
        return (
            f"no longer has {first_few((value for value in was if value not in now), 3)}"
            if now and set(now) < set(was)
            else ""
        )
    return _switched(
        name, key, *((side or [""])[-1 if _LAX.fullmatch(key) else 0].lower() for side in (was, now))
    )


def _switched(name: str, key: str, old: str, new: str) -> str:
    if _STRICT.fullmatch(key):
        is_off = new in ("false", "disable") or (old in _ON and not new)
        return "is switched off" if is_off and old not in ("false", "disable") else ""
    if _LAX.fullmatch(key):
        return "is switched on" if new == "true" else ""
    is_lowered = _LINT.search(name) and new in _LEVELS and _LEVELS[new] < _LEVELS.get(old, 1)
    return f"is lowered to {new}" if is_lowered else ""


def _moved_bound(was: list[str], now: list[str], sign: int) -> str:
    old, new = (
        [float(found[0]) for value in side if (found := re.match(r"\d+(?:\.\d+)?", value))]
        for side in (was, now)
    )
    if old and not now:
        return f"is gone; it was {old[0]:g}"
    moved = [(one, other) for one, other in zip(old, new, strict=False) if sign * other < sign * one]
    return f"goes from {moved[0][0]:g} to {moved[0][1]:g}" if moved and len(old) == len(new) else ""


def _own_settings(before: Version, after: Version) -> Iterator[Smell]:
    files = [
        file for file in (*after.files, *before.files) if file.path in ("wakeline.toml", "pyproject.toml")
    ]
    if files and (looser := list(loosened(before.settings, after.settings))):
        file = min(files, key=lambda file: file.path != "wakeline.toml")
        added = [(at, line) for at, line in enumerate(file.lines, 1) if "=" in line and line in file.surplus]
        message = (
            f"Wakeline's own settings are looser: {first_few(looser, 4)}. The base's settings judged "
            "this change."
        )
        yield Smell(
            file.at(added[0][0] if added else 1),
            message,
            detail="wakeline",
            diff=[f"+{line}" for _, line in added],
        )
