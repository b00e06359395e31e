"""Running rules over a project, and turning what they see into findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log2
from typing import TypeVar

from wakeline.code.collector import collector_paused
from wakeline.code.finding import Finding, Location
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Rule, Smell
from wakeline.code.rules import selected
from wakeline.code.settings import RuleSettings
from wakeline.code.sources.kinds import path_matcher
from wakeline.core.masking import printable

AnyFinding = TypeVar("AnyFinding", bound=Finding)
_WEIGHT_OF_SEVERITY = {"info": 0.4, "warning": 1.0, "error": 1.5}


def find(project: Project) -> list[Finding]:
    """The findings of the selected rules, by path and line."""
    return numbered([*find_across(project), *find_within(project, project.audited)])


def find_across(project: Project) -> list[Finding]:
    """Those of the rules that look at the whole project."""
    with collector_paused():
        rules = (rule for rule in selected(project.settings) if rule.check_project)
        return [finding for rule in rules for finding in _run(rule, project, [])]


def find_within(project: Project, modules: list[Module]) -> list[Finding]:
    """Those of the rules that need one module alone, in `modules`."""
    rules = (rule for rule in selected(project.settings) if rule.check_module)
    return [finding for rule in rules for finding in _run(rule, project, modules)]


def numbered(findings: list[AnyFinding]) -> list[AnyFinding]:
    """In order, and with keys that differ."""
    findings.sort(
        key=lambda finding: (finding.path, finding.line, finding.rule, finding.key, finding.message)
    )
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[key := finding.key] += 1
        finding.key += f"#{seen[key]}" if seen[key] > 1 else ""
    return findings


def _run(rule: Rule, project: Project, modules: list[Module]) -> Iterator[Finding]:
    settings = project.settings.rules.get(rule.name, RuleSettings())
    limit = rule.limit if settings.limit is None else settings.limit
    smells = rule.run(project, modules, Options(limit or 0, settings))
    return (finding for _, finding in reported(rule, smells, project))


def reported(rule: Rule, smells: Iterable[Smell], project: Project) -> Iterator[tuple[Smell, Finding]]:
    """The smells that no setting or comment silences, each with its finding."""
    settings = project.settings.rules.get(rule.name, RuleSettings())
    limit = rule.limit if settings.limit is None else settings.limit
    is_excluded = path_matcher(settings.exclude)
    for smell in smells:
        places = [smell.at, *smell.related] if smell.is_shared else [smell.at]
        if any(is_excluded(place.path) or _is_ignored(project, rule, place) for place in places):
            continue
        module = project.at.get(smell.at.path)
        if (shown := _shown_at(project, places)) and not (
            module and rule.name in module.language.unobservable
        ):
            yield smell, _finding(rule, smell, shown, settings, limit)


def _shown_at(project: Project, places: list[Location]) -> Location | None:
    return next((place for place in places if project.tree.is_in_focus(place.path)), None)


def _is_ignored(project: Project, rule: Rule, place: Location) -> bool:
    if rule.check_change:
        return False  # the change could bring the comment along
    ignores = module.facts.ignores if (module := project.at.get(place.path)) else {}
    return any(name in (rule.name, "*") for line in (0, place.line) for name in ignores.get(line, ()))


def _finding(rule: Rule, smell: Smell, at: Location, settings: RuleSettings, limit: int | None) -> Finding:
    severity = settings.severity or smell.severity or rule.severity
    limit = limit if smell.limit is None else smell.limit
    excess = smell.value / limit if smell.value and limit else 1
    return Finding(
        rule=rule.name,
        level=rule.level,
        severity=severity,
        path=at.path,
        line=at.line,
        end_line=at.end_line,
        symbol=at.symbol,
        value=smell.value,
        limit=limit,
        message=printable(smell.message),
        advice=rule.advice,
        related=[place for place in (smell.at, *smell.related) if place is not at],
        metrics=smell.measures,
        key=":".join(filter(None, [rule.name, smell.identity or smell.at.symbol, smell.detail])),
        priority=round(rule.weight * _WEIGHT_OF_SEVERITY[severity] * (1 + log2(max(1, excess))), 3),
    )


def unobservable(modules: Iterable[Module], rules: Iterable[str]) -> list[str]:
    """A sentence for the languages of `modules` of which some of `rules` can say nothing."""
    titles = defaultdict(list)
    for language in sorted({module.language for module in modules}, key=lambda one: one.title):
        if blind := language.unobservable.intersection(rules):
            titles[", ".join(sorted(blind))].append(language.title)
    return [f"Unobservable in {' and '.join(names)}: {blind}." for blind, names in titles.items()]
