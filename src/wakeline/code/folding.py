"""One finding for one thing to do: a copied file or folder, and an unused file, stand for what is in them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile

from msgspec.structs import replace

from wakeline.code.finding import CLONE, DEAD, Finding, Location
from wakeline.code.graphs.components import connected
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rules import RULES
from wakeline.core.wording import counted, first_few

_MOSTLY = 0.6  # the share of its functions' lines that each of two files has in copies of the other's
_MOST_DEAD_IN_FILE = 4
Twins = list[list[str]]  # the paths of each set of files that are copies of each other


def folded(findings: list[Finding], project: Project, gates: Collection[str]) -> list[Finding]:
    """A finding is never hidden behind one of another rule if a gate names its rule or its level."""
    unused = {one.path for one in findings if one.rule == DEAD and project.at[one.path] in project.unused}
    findings = [one for one in findings if not _goes_with_files(one, unused, gates)]
    findings = _fold_dead(_fold_copies(findings, project), project)
    return findings if gates else _without_stray_lines(findings, project)


def _goes_with_files(finding: Finding, unused: set[str], gates: Collection[str]) -> bool:
    """Whether deleting the unused files mends it."""
    if {finding.rule, finding.level} & {*gates}:
        return False
    if finding.rule == CLONE:
        return sum(place.path not in unused for place in _places(finding)) <= 1
    return finding.path in unused and bool(RULES[finding.rule].check_module)


def _without_stray_lines(findings: list[Finding], project: Project) -> list[Finding]:
    """One unused constant or type of one line is not worth opening a file for."""
    dead = Counter(one.path for one in findings if one.rule == DEAD)

    def is_stray(finding: Finding) -> bool:
        module = project.at[finding.path]
        is_value = any(finding.line == one.line == one.end_line for one in module.facts.values)
        return is_value and dead[finding.path] == 1 and not finding.related and module not in project.unused

    return [one for one in findings if one.rule != DEAD or not is_stray(one)]


def _places(finding: Finding) -> list[Location]:
    return [Location(finding.path, finding.line, finding.end_line, finding.symbol), *finding.related]


def _fold_dead(findings: list[Finding], project: Project) -> list[Finding]:
    """Many unused names in one file are one clearing-out."""
    dead = defaultdict(list)
    for finding in findings:
        if finding.rule == DEAD and ":unreachable" not in finding.key:
            dead[finding.path].append(finding)
    crowded = {path: group for path, group in dead.items() if len(group) > _MOST_DEAD_IN_FILE}
    gone = {one.key for group in crowded.values() for one in group}
    kept = [one for one in findings if one.key not in gone]
    for path, (first, *others) in crowded.items():
        module = project.at[path].name
        names = first_few((one.symbol.removeprefix(f"{module}.") for one in (first, *others)), 6)
        message = f"{len(others) + 1} definitions in {module} are never used by code that runs: {names}."
        related = [_places(one)[0] for one in others]
        kept.append(replace(first, message=message, related=related, priority=2 * first.priority))
    return kept


def _fold_copies(findings: list[Finding], project: Project) -> list[Finding]:
    copies = [one for one in findings if one.rule == CLONE]
    twins, parts = _twins(copies, project)
    original = {path: paths[0] for paths in twins for path in paths}
    within = defaultdict(list)
    for copy in copies:
        if len({original.get(path, path) for path in parts[copy.key]}) == 1 < len(parts[copy.key]):
            within[original[copy.path]].append(copy)
    gone = {one.key for group in within.values() for one in group}
    kept = []
    seen: dict[tuple[str | None, str, str], str] = {}
    for one in findings:
        is_twinned = one.path in original and RULES[one.rule].check_module
        same = (original.get(one.path), one.rule, one.message)
        if one.key not in gone and (not is_twinned or seen.setdefault(same, one.path) == one.path):
            kept.append(one)
    sets = [paths for paths in twins if paths[0] in within]
    return kept + [_copied(group, within, project) for group in _by_folders(sets)]


def _twins(copies: list[Finding], project: Project) -> tuple[Twins, dict[str, set[str]]]:
    """The files that are mostly copies of each other, and the files of each finding by its key."""
    parts = {copy.key: {place.path for place in _places(copy)} for copy in copies}
    lines: Counter[tuple[str, str]] = Counter()
    for copy in copies:
        first, *others = sorted(parts[copy.key])
        lines.update({(first, other): copy.value or 0 for other in others})
    pairs = [
        list(pair)
        for pair, shared in lines.items()
        if shared >= _MOSTLY * max(_logic_lines(project.at[path]) for path in pair)
    ]
    return connected(pairs) if pairs else [], parts


def _logic_lines(module: Module) -> int:
    functions = module.facts.functions
    return sum(one.code_lines for one in functions if not one.is_callback) or module.facts.code_lines


def _by_folders(twins: Twins) -> Iterator[Twins]:
    """Those together that lie at the same paths within the same folders."""
    groups = defaultdict(list)
    for paths in twins:
        groups[tuple(_folders(paths))].append(paths)
    return iter(groups.values())


def _folders(paths: list[str]) -> list[str]:
    """The paths without the ending that all of them have."""
    parts = [path.split("/") for path in paths]
    shared = len(
        list(takewhile(lambda names: len(set(names)) == 1, zip(*map(reversed, parts), strict=False)))
    )
    return ["/".join(one[: len(one) - shared]) or "." for one in parts]


def _copied(twins: Twins, within: dict[str, list[Finding]], project: Project) -> Finding:
    copies = [copy for paths in twins for copy in within[paths[0]]]
    if len(copies) == 1:
        return copies[0]
    lines = sum(copy.value or 0 for copy in copies)
    if twins[1:]:
        own, *others = (f"{folder}/" for folder in _folders(twins[0]))
        what = f"{counted(len(twins), 'file')} in {own} are largely the same as in"
    else:
        own, *others = twins[0]
        what = f"{own} is largely the same as"
    paths = sorted((path for paths in twins for path in paths), key=lambda path: path != copies[0].path)
    first, *related = (project.at[path].at() for path in paths)
    return replace(
        copies[0],
        line=1,
        end_line=1,
        symbol=first.symbol,
        value=lines,
        message=f"{what} {first_few(others, 3)}: {lines:,} code lines are repeated.",
        advice="Keep one of them, and import it in the other place.",
        related=related,
        metrics={"lines": lines, "copies": len(twins[0])},
        key=f"{CLONE}:{first.symbol}:file",
        priority=round(max(copy.priority for copy in copies) + len(copies).bit_length(), 3),
    )
