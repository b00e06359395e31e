"""The commands that run checks in CI files, scripts and manifests, and how a change makes them easier."""

import posixpath
import re
from collections.abc import Iterator

from wakeline.code.sources.checks import PIPELINE, code_lines
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.wording import first_few

_CHECK = re.compile(
    r"(?<![\w./@-])(?:pytest|unittest|tox|nox|mypy|pyright|ruff|flake8|pylint|bandit|eslint|biome|tsc|jest|vitest|mocha|wakeline"
    r"|(?:turbo|nx)(?: [\w-]+)*? (?:test|lint|type-?check)"
    r"|golangci-lint|staticcheck|playwright test|go (?:test|vet)|cargo (?:test|nextest|clippy)|dotnet test"
    r"|(?:npm|pnpm|yarn|bun|make|just|(?:\./)?mvnw?|(?:\./)?gradlew?)(?: run| -\S+"
    r"| clean)* (?:test|lint|check|verify|type-?check)[\w:-]*)(?![\w./-])"
)
_NO_COMMAND = re.compile(r"""\binstall\b|^\W*name"?:|^\W*echo |^\s*"[^"]+": ?"[\^~\d]|[<>=]=""")
_STEP = re.compile(r"[\s-]*(?:run:|script:|uses:(?= *\./)) *([\w.].*)")
_ESCAPE = re.compile(
    r"\|\| *(?:true|:|exit 0|echo)|; *(?:true|exit 0)|--exit-zero|--passWithNoTests|--deselect"
    r"|--ignore[= ]|-k .not |--no-strict"
    r"|-DskipTests|-Dmaven\.test\.(?:skip|failure)|-x test\b|--skip[= ]|^\t-"
)
_DEMAND = re.compile(r"-D ?warnings|--deny warnings|--strict\b|-W ?error|-warnaserror|--fail-on\b|-race\b")
_TOLERANT_STEP = re.compile(
    r"(?:continue-on-error|continueOnError|allow_failure): *true|if: *(?:\$\{\{ *)?false|when: *manual"
)
# A run of only some tests, or of none.
_NARROW = re.compile(
    r"--collect-only|--co\b|--list-?[tT]ests|--no-run|--dry-run|(?<= )(?:-k|-run|-Dtest|--tests)[= ]\S+"
    r"|(?<= )(?:[\w./-]*/)?(?:test_\w+\.py|[\w.-]+\.(?:test|spec)\.[jt]sx?)(?!\S*\*)"
)
_LEAVES_OUT = re.compile(
    r"""--(?:deselect|ignore)["',= ]+([\w./-]+)[\w:]*|-k["', ]+not [\w ]+["']?|--collect-only"""
)
_TOX_IGNORES = re.compile(r"(?:^\s*|(?<=^commands =) *)- ")
_ON_EACH_CHANGE = re.compile(r"\b(?:push|pull_request\w*|merge_group|workflow_(?:call|run))\b")
_STOPS_AT_ERRORS = re.compile(r"(?m)^(?:set|#!\S+) (?:.* )?(?:-[a-z]*e|-o errexit)")
_OWN_STATUS = re.compile(r"\$\?|\bexit\b|\|\||&&|\btrap\b")
_JSON_MEMBER = re.compile(r"""(?:(?<=["}]),|\{)(?="[^"]*": ?["{])""")

Weakening = tuple[int, str, list[str]]  # the line in the head, what happened, and the diff


def weakened_commands(old: ChangedFile, before: Version, after: Version) -> Iterator[Weakening]:
    new = old.other
    if PIPELINE.search(old.path):
        yield from _dropped_commands(old, after)
        if new:
            yield from _looser_commands(old, new)
            yield from _newly_tolerated(old, new)
            yield from _narrowed(old, new, after)
            yield from _never_started(old, new, after)
            yield from _runs_on_after_errors(old, new)
    if new and "pytest" in old.text and "addopts" in new.text:
        yield from _left_out_by_options(old, new, before)


def tools_in(text: str) -> set[str]:
    return {tool for _, tool, _ in _commands(text)}


def _entries(text: str) -> list[tuple[int, str]]:
    """The numbered lines. JSON on one line gives an entry for each member."""
    return [(at, part) for at, line in enumerate(code_lines(text), 1) for part in _JSON_MEMBER.split(line)]


def _commands(text: str) -> list[tuple[int, str, str]]:
    """The line, the tool and the text of each command that runs a check."""
    return [
        (at, tool, line)
        for at, line in _entries(text)
        if not _NO_COMMAND.search(line)
        for tool in _CHECK.findall(line)
    ]


def _may_run_a_check(line: str) -> bool:
    """A step that Wakeline does not know may run any."""
    step = _STEP.match(line)
    return bool(_CHECK.search(line) or (step and not _NO_COMMAND.search(step[1])))


def _arrivals(file: ChangedFile) -> Iterator[str]:
    """The new entries, without those that are what is left of an old one."""
    gone = [line for _, line in _entries("\n".join(file.other.surplus if file.other else ()))]
    words = [set(find_words(line)) for line in gone]
    for _, line in _entries("\n".join(file.surplus)):
        if line not in gone and not (tools_in(line) and any(map(set(find_words(line)).issubset, words))):
            yield line


def _peers(file: ChangedFile, after: Version) -> list[str]:
    """The file, and the workflows beside it."""
    folder = posixpath.dirname(file.path)
    return [
        path
        for path in after.project.manifests.files
        if path == file.path or (folder.endswith("workflows") and path.startswith(folder))
    ]


def _dropped_commands(old: ChangedFile, after: Version) -> Iterator[Weakening]:
    """A check that this file no longer runs, where no other command came and no file of its kind runs it."""
    pipelines = [file for file in after.files if PIPELINE.search(file.path)]
    come = (line for file in pipelines for line in _arrivals(file))
    if any(map(_may_run_a_check, come)):
        return
    kept = tools_in("\n".join(map(after.project.manifests.text, _peers(old, after))))
    lost = {tool: line.strip() for _, tool, line in _commands(old.text) if tool not in kept}
    if lost and (old.other or "workflows/" in old.path):
        yield 1, f"{old.path} no longer runs {first_few(lost, 3)}", [f"-{line}" for line in lost.values()]


def _looser_commands(old: ChangedFile, new: ChangedFile) -> Iterator[Weakening]:
    earlier = _commands(old.text)
    for at, tool, line in _commands(new.text):
        was = [text for _, other, text in earlier if other == tool]
        if not was or new.lines[at - 1] not in new.surplus or line in was:
            continue
        escape = _ESCAPE.search(line) or (_TOX_IGNORES.search(line) if old.path.endswith("tox.ini") else None)
        # A script that keeps the output may judge it later.
        if escape and "=$(" not in line and not any(escape[0] in text for text in was):
            yield at, f"{tool} now runs with `{escape[0].strip()}`, so less can fail it", [f"+{line.strip()}"]
        for demand in {found for text in was for found in _DEMAND.findall(text) if found not in new.text}:
            yield at, f"{tool} now runs without `{demand}`", [f"+{line.strip()}"]


def _newly_tolerated(old: ChangedFile, new: ChangedFile) -> Iterator[Weakening]:
    tolerated = _tolerated(old.text)
    for tool, (at, line) in _tolerated(new.text).items():
        if tool not in tolerated and tool in tools_in(old.text):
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


def _narrowed(old: ChangedFile, new: ChangedFile, after: Version) -> Iterator[Weakening]:
    """A tool ran all its tests. Now each of its runs picks some, and no further run makes up for it."""
    was, now = _commands(old.text), _commands(new.text)
    others = (file for file in after.files if file is not new and PIPELINE.search(file.path))
    for tool in sorted(
        tools_in(old.text) - tools_in("\n".join(one for file in others for one in file.surplus))
    ):
        earlier = [line for _, other, line in was if other == tool]
        runs = [(at, line, _NARROW.search(line)) for at, other, line in now if other == tool]
        if (
            len(runs) == len(earlier)
            and not any(map(_NARROW.search, earlier))
            and all(one[2] for one in runs)
        ):
            at, line, found = runs[0]
            if found and not _ESCAPE.search(line):
                yield at, f"{tool} ran all its tests, and now runs with `{found[0]}`", [f"+{line.strip()}"]


def _starts_by_itself(workflow: str) -> bool:
    return bool(_ON_EACH_CHANGE.search("\n".join(code_lines(workflow)).partition("\njobs:")[0]))


def _never_started(old: ChangedFile, new: ChangedFile, after: Version) -> Iterator[Weakening]:
    if "workflows/" in old.path and _starts_by_itself(old.text) and not _starts_by_itself(new.text):
        texts = map(after.project.manifests.text, _peers(old, after))
        if lost := tools_in(old.text) - tools_in("\n".join(filter(_starts_by_itself, texts))):
            diff = [f"-{line}" for line in old.surplus if _ON_EACH_CHANGE.search(line)]
            yield 1, f"No push or pull request starts {first_few(sorted(lost), 3)} any more", diff


def _runs_on_after_errors(old: ChangedFile, new: ChangedFile) -> Iterator[Weakening]:
    """Without `set -e`, only a script's last command can fail it."""
    code = "\n".join(code_lines(new.text)).strip()
    has_lost = _STOPS_AT_ERRORS.search(old.text) and not _STOPS_AT_ERRORS.search(new.text)
    tools = tools_in(code.rpartition("\n")[0]) if has_lost and old.path.endswith(".sh") else ()
    if tools and not _OWN_STATUS.search(code):
        diff = [f"-{line}" for line in old.surplus if _STOPS_AT_ERRORS.match(line)]
        yield 1, f"Without `set -e`, {first_few(sorted(tools), 3)} can no longer fail the script", diff


def _left_out_by_options(old: ChangedFile, new: ChangedFile, before: Version) -> Iterator[Weakening]:
    """pytest's `addopts` leave out tests that were there, and that this file did not name before."""
    tests = [module.path for module in before.project.modules if module.is_test]
    for at, line in enumerate(code_lines(new.text), 1):
        if line.strip() in new.surplus and not _CHECK.search(line):
            for found in _LEAVES_OUT.finditer(line):
                place = posixpath.normpath(posixpath.join(posixpath.dirname(new.path), found[1] or ""))
                was_there = not found[1] or any(f"{path}/".startswith(f"{place}/") for path in tests)
                if was_there and found[0] not in old.text:
                    yield at, f"pytest now runs with `{found[0]}`, so less can fail it", [f"+{line.strip()}"]
