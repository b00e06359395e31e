import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.finding import Location
from wakeline.code.module import Module
from wakeline.code.review.commands import Weakening, tools_in, weakened_commands
from wakeline.code.review.policy import loosened
from wakeline.code.rule import Smell, change_rule
from wakeline.code.sources.checks import Setting, sets_up_checks, settings_in
from wakeline.code.sources.manifests import join
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.wording import first_few

_FLOOR = re.compile(
    r"(?i)(?:fail.?under[\w-]*|min\w*.?cov\w*|/p:threshold|cov.*\b(?:minimum|target)|(?:threshold|coverage|nyc).*\.(?:branches|functions|lines|statements)"
    r"|(?:limit|pom\.xml.*|build\.gradle.*)\.minimum)$"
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
    r"|ignore_outcome"
)
_EXEMPTIONS = re.compile(
    r"(?i)(?:ruff|flake8|mypy|pylint|pyright|coverage|golangci|jest|vitest|pytest).*\b(?:(?:extend.)?(?:ignore|exclude)|omit|disable"
    r"|disable_error_code|per-file-ignores\..*|\w+IgnorePatterns)$|\bNoWarn$"
)
# These lists mostly hold output, tests and code for another runtime. Only a single source file counts.
_FILE_EXEMPTIONS = re.compile(
    r"^tsconfig(?:\.app)?\.json.*\.exclude$|(?:eslint|oxlint|biome).*\.ignore(?:s|Patterns)?$"
)
_NO_PRODUCT = re.compile(r"config[^/]*$|(?:^|/)(?:public|static|scripts)/")
_LINTER_SWITCH = re.compile(r"biome\.jsonc?\.linter\.enabled")
# The files that a tool reads in place of its table in `pyproject.toml`.
_OWN_FILES = {"mypy.ini": "mypy", "ruff.toml": "ruff", "coveragerc": "coverage"}
_DENIED = re.compile(r"#!\[(?:deny|forbid)\((.*)\)\]")
_DENIES = re.compile(r"deny|forbid|-D")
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


@change_rule("Keep the check as it was, or weaken it in a change of its own.", default=True, weight=3)
def weakened_check(before: Version, after: Version) -> Iterator[Smell]:
    """CI, coverage, lint or type settings were made easier to pass.

    It finds a check that is taken out, narrowed, no longer started or allowed to fail, a lower threshold, a
    strict option that is switched off, a lint rule that is lowered, a longer list of exemptions, a laxer file
    that overrides `pyproject.toml`, and looser settings for Wakeline itself. Settings that only move, or
    that arrive or go together with their tool, are quiet.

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
    found = [(old.path, one) for old in before.files for one in _weakenings(old, before, after)]
    found += [(new.path, one) for new in after.files if not new.other for one in _overrides(new, after)]
    for path, (line, what, diff) in found:
        yield Smell(Location(path, line, line, path), f"{what}.", diff=diff)
    yield from _own_settings(before, after)


def _weakenings(old: ChangedFile, before: Version, after: Version) -> Iterator[Weakening]:
    if sets_up_checks(old.path):
        yield from weakened_commands(old, before, after)
        if old.other:
            yield from _looser_settings(old, old.other, after)
    elif old.other and old.path.endswith(".rs"):
        yield from _no_longer_denied(old, after)


def _no_longer_denied(old: ChangedFile, head: Version) -> Iterator[Weakening]:
    for found in filter(None, map(_DENIED.match, old.surplus)):
        denials = " ".join(line for file in head.files for line in file.surplus if _DENIES.search(line))
        if lost := [one for one in re.findall(r"(\w+) *(?:,|$)", found[1]) if one not in denials]:
            yield 1, f"The compiler no longer denies {first_few(lost, 3)}", [f"-{found[0]}"]


def _overrides(new: ChangedFile, head: Version) -> Iterator[Weakening]:
    folder, name = posixpath.split(new.path)
    tool, shared = _OWN_FILES.get(name.lstrip(".")), join(folder, "pyproject.toml")
    if not tool or shared not in head.project.manifests.files or "pyproject.toml" in new.text:
        return
    was = [one for one in settings_in(head.project.manifests.text(shared)) if _tool(one) == tool]
    now = list(settings_in(new.text))
    for key in dict.fromkeys(one.key for one in (*was, *now) if was):
        old, own = ([one.value for one in side if one.key == key] for side in (was, now))
        is_unselected = _SELECTION.search(f"{tool}.{key}") and not any("select" in one.key for one in now)
        if what := "is gone" if is_unselected else _loosening(f"{tool}.{key}", key, old, own):
            diff = [f"+{line}" for line in new.lines if line]
            yield 1, f"{name} overrides [tool.{tool}] of pyproject.toml, and there `{key}` {what}", diff
            return


def _by_key(file: ChangedFile) -> dict[str, list[Setting]]:
    found = defaultdict(list)
    for setting in settings_in(file.text):
        found[".".join(filter(None, [file.path.rpartition("/")[2], setting.context, setting.key]))].append(
            setting
        )
    return found


def _looser_settings(old: ChangedFile, new: ChangedFile, head: Version) -> Iterator[Weakening]:
    before, after = _by_key(old), _by_key(new)
    tools = {"", *(_tool(one) for settings in before.values() for one in settings)}
    arrived = {settings[0].key for name, settings in after.items() if name not in before}
    own_exemptions = _exemptions_of_new_checks(before, after)
    others = (file for file in head.files if file is not new and sets_up_checks(file.path))
    arrived |= {word for file in others for word in find_words(" ".join(file.surplus))}
    for name in dict.fromkeys([*before, *after]):
        was, now = before.get(name, []), after.get(name, [])
        first = (now or was)[0]
        has_moved = not now and (first.key in arrived or _is_no_longer_needed(name, first, old, head))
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
    named = {value: head.project.at.get(join(posixpath.dirname(file.path), value)) for value in values}
    if _FILE_EXEMPTIONS.search(name):
        return [value for value, one in named.items() if one and _was_checked(one, file, head)]
    if "coverage" not in name or not _EXEMPTIONS.search(name):
        return values
    empty = {value for value, one in named.items() if one and not (one.facts.skipped or one.facts.measured)}
    return [value for value in values if value not in empty and not _TESTS.search(value)]


def _was_checked(module: Module, settings: ChangedFile, head: Version) -> bool:
    """It is product code that was there before, and no other settings take it over."""
    name = posixpath.basename(module.path)
    is_new = any(file.path == module.path and not file.other for file in head.files)
    others = (file for file in head.files if file is not settings and sets_up_checks(file.path))
    is_taken = any(name in line for file in others for line in file.surplus if "include" in line)
    return not (
        module.is_test or module.facts.skipped or _NO_PRODUCT.search(module.path) or is_new or is_taken
    )


def _exemptions_of_new_checks(before: dict[str, list[Setting]], after: dict[str, list[Setting]]) -> set[str]:
    """An exemption that arrives together with a check may be that check's own."""
    adds_checks = any(_is_demand(name, after[name]) for name in after.keys() - before.keys())
    return set(filter(_EXEMPTIONS.search, after)) if adds_checks else set()


def _is_demand(name: str, settings: list[Setting]) -> bool:
    key = settings[0].key
    is_check = _STRICT.fullmatch(key) or (_CHECKER.search(name) and not _LAX.fullmatch(key))
    is_switched_on = bool(is_check) and settings[0].value.lower() in _ON
    return is_switched_on or bool(_FLOOR.search(name) or _SELECTION.search(name))


def _is_no_longer_needed(name: str, setting: Setting, old: ChangedFile, head: Version) -> bool:
    """A setting may go with its command or its file, or because another one says as much."""
    line, new = old.lines[setting.line - 1], old.other
    commands = tools_in(next((part for part in line.split('",') if setting.key in part), ""))
    return (
        bool(new and commands and commands.isdisjoint(tools_in(new.text)))
        or bool(new and _STRICT.fullmatch(setting.key) and _may_inherit(setting.key, new, head))
        or bool(_FLOOR.search(name) and _has_new_floor(setting.value, head))
        or _is_for_deleted_file(setting, old, head)
    )


def _may_inherit(key: str, file: ChangedFile, head: Version) -> bool:
    """It newly extends settings that have the key, or that come from a package."""
    manifests, known = head.project.manifests, file.other.text if file.other else ""
    parents = (one.value for one in settings_in(file.text) if one.key == "extends" and one.value not in known)
    paths = (join(posixpath.dirname(file.path), parent) for parent in parents)
    return any(
        path not in manifests.files or re.search(f"{key}|extends", manifests.text(path)) for path in paths
    )


def _has_new_floor(old: str, head: Version) -> bool:
    for file in (file for file in head.files if sets_up_checks(file.path)):
        known = _by_key(file.other) if file.other else {}
        for name, settings in _by_key(file).items():
            floors = settings if name not in known and _FLOOR.search(name) else ()
            if any(not _moved_bound([old], [one.value], 1) for one in floors):
                return True
    return False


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
    if _EXEMPTIONS.search(name) or _FILE_EXEMPTIONS.search(name):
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
    if _LINTER_SWITCH.fullmatch(name):
        return "is switched off for the linter" if new == "false" else ""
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
