"""The result of an audit."""

from collections import Counter, defaultdict
from collections.abc import Callable
from math import log2

from msgspec import Struct

from wakeline.code.baseline import BaselineOutcome
from wakeline.code.finding import LEVELS, SEVERITIES, Finding
from wakeline.code.graphs.imports import Cycle
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.sources.kinds import ending_of, unread_language
from wakeline.code.sources.selection import NOT_READ
from wakeline.core.skipped import Skipped

_REPEAT_DISCOUNT = 0.85
_WEIGHT_OF_CHANGES = 0.3  # what each doubling of the commits to a file adds to the worth of its findings


class Coverage(Struct, frozen=True):
    """What was read, and what was not."""

    files: int  # the source files met, whether read or not
    parsed: int
    skipped: list[Skipped]  # a path that ends in a slash stands for a whole folder
    tests: int  # of those parsed: test files, which count as users of code but have no findings
    code_lines: int  # of the audited files
    languages: dict[str, int]
    unread_languages: dict[str, int]  # the files in each language that Wakeline does not read
    notes: list[str]


class Summary(Struct, frozen=True):
    """The counts of findings."""

    findings: int
    per_kloc: float
    by_severity: dict[str, int]
    by_level: dict[str, int]
    by_rule: dict[str, int]  # every rule that ran


class ModuleSummary(Struct, frozen=True):
    """One audited file, with its imports."""

    path: str
    name: str
    language: str
    code_lines: int
    findings: int  # with those that a baseline accepts
    fan_in: int
    fan_out: int
    imports: dict[str, str]  # the name of each imported module of the project -> load, deferred or type
    import_lines: dict[str, int]  # by the same names


class ImportSummary(Struct, frozen=True):
    """What one module imports of another."""

    source: str
    target: str
    path: str
    lines: list[int]


class CycleSummary(Struct, frozen=True):
    """Modules that import each other."""

    kind: str
    modules: list[str]
    cut: list[ImportSummary]  # without these imports it ends
    is_fewest: bool  # whether it is proven that no fewer will do


class Audit(Struct, tag="wakeline.audit/1", tag_field="schema", kw_only=True):
    """The result of `wakeline audit`."""

    project: str  # the name of its top folder
    root: str  # the folder that paths start from
    coverage: Coverage
    summary: Summary
    findings: list[Finding]
    baseline: BaselineOutcome | None
    failed_gates: list[str]
    unjudged_gates: list[str]  # why a gate that did not fail has not passed either
    cycles: list[CycleSummary]
    modules: list[ModuleSummary]

    def worst(self, count: int) -> list[list[Finding]]:
        """The findings by the thing to mend, first what is bad and in a file that often changes.

        Each further group led by the same rule counts for less, so that one kind does not fill the list.
        """
        by_symbol = defaultdict(list)
        for finding in sorted(self.findings, key=lambda finding: -finding.priority):
            by_symbol[finding.path, finding.symbol].append(finding)
        led: Counter[str] = Counter()
        ranked = []
        for group in sorted(by_symbol.values(), key=_worth, reverse=True):
            ranked.append((_worth(group) * _REPEAT_DISCOUNT ** led[group[0].rule], group))
            led[group[0].rule] += 1
        return [group for _, group in sorted(ranked, key=lambda pair: -pair[0])[:count]]


def _worth(group: list[Finding]) -> float:
    badness = sum(finding.priority / rank for rank, finding in enumerate(group, 1))
    return badness * (1 + _WEIGHT_OF_CHANGES * log2(1 + (group[0].changes or 0)))


def coverage_of(project: Project, rebase: Callable[[str], str], notes: list[str]) -> Coverage:
    parsed = [one for one in project.modules if not one.facts.skipped and project.tree.is_in_focus(one.path)]
    audited, skipped = in_focus(project), project.skipped
    unread = Counter(unread_language(path) for path, why in skipped.items() if why.reason.endswith(NOT_READ))
    return Coverage(
        files=len(parsed) + sum(map(bool, map(ending_of, skipped))) + unread.total(),
        parsed=len(parsed),
        skipped=[Skipped(rebase(entry.path), entry.reason) for entry in dict.fromkeys(skipped.values())],
        tests=len(parsed) - len(audited),
        code_lines=sum(module.facts.code_lines for module in audited),
        languages=dict(sorted(Counter(module.language_name for module in parsed).items())),
        unread_languages=dict(sorted(unread.items())),
        notes=notes,
    )


def in_focus(project: Project) -> list[Module]:
    return [module for module in project.audited if project.tree.is_in_focus(module.path)]


def summary_of(findings: list[Finding], rules: list[str], code_lines: int) -> Summary:
    counts = Counter(word for one in findings for word in (one.severity, one.level, one.rule))
    return Summary(
        findings=len(findings),
        per_kloc=round(1000 * len(findings) / max(1, code_lines), 2),
        by_severity={severity: counts[severity] for severity in reversed(SEVERITIES)},
        by_level={level: counts[level] for level in LEVELS},
        by_rule={rule: counts[rule] for rule in rules},
    )


def modules_of(
    project: Project, findings: list[Finding], rebase: Callable[[str], str]
) -> list[ModuleSummary]:
    graph, counts = project.imports, Counter(finding.path for finding in findings)
    return [
        ModuleSummary(
            path=rebase(module.path),
            name=module.name,
            language=module.language_name,
            code_lines=module.facts.code_lines,
            findings=counts[module.path],
            fan_in=len(graph.users(module)),
            fan_out=len(graph.uses(module)),
            imports=dict(sorted((target.name, edge.kind) for target, edge in graph.edges[module].items())),
            import_lines={target.name: edge.line for target, edge in graph.edges[module].items()},
        )
        for module in in_focus(project)
    ]


def cycles_of(project: Project, rebase: Callable[[str], str]) -> list[CycleSummary]:
    shown, summaries = set(in_focus(project)), []
    for cycle in project.imports.cycles:
        if not shown.isdisjoint(cycle.modules):
            cut = project.imports.cut(cycle)
            imports = [
                ImportSummary(one.name, edge.target.name, rebase(one.path), _lines(one, edge.target, cycle))
                for one, edge in cut.steps
            ]
            names = [module.name for module in cycle.modules]
            summaries.append(CycleSummary(cycle.kind, names, imports, cut.is_fewest))
    return summaries


def _lines(module: Module, target: Module, cycle: Cycle) -> list[int]:
    found = (one for one in module.dependencies if one.target is target and one.kind in ("load", cycle.kind))
    return sorted({one.line for one in found})


def note_changes(findings: list[Finding], project: Project) -> None:
    """Tell each finding how often its file has changed, where there is a history."""
    if findings and project.commits:
        times = Counter(module.path for commit in project.commits for module in commit)
        for finding in findings:
            finding.changes = times[finding.path]
