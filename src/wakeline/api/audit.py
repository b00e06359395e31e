"""`wakeline.audit`."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from wakeline.code import baseline as baselines
from wakeline.code import contracts
from wakeline.code.audit import (
    Audit,
    Coverage,
    coverage_of,
    cycles_of,
    in_focus,
    modules_of,
    note_changes,
    summary_of,
)
from wakeline.code.collector import collector_paused
from wakeline.code.engine import find, numbered, unobservable
from wakeline.code.finding import GATE_WORDS, Finding, gate_failures
from wakeline.code.folding import folded
from wakeline.code.languages.registry import LANGUAGE_NAMES
from wakeline.code.loading import FactStore, load_project
from wakeline.code.project import Project
from wakeline.code.rules import RULES, selected
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.folder import project_top, read_folder
from wakeline.code.sources.kinds import INSTALLED
from wakeline.code.sources.selection import is_fault
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.masking import printable
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, beside_settings, load_settings, overridden

Names = str | Iterable[str] | None
_HISTORY_RULES = ("divergent_change", "shotgun_surgery")


def audit(
    paths: PathLike | Iterable[PathLike] = ".",
    *,
    select: Names = None,
    ignore: Names = None,
    exclude: Names = None,
    include_tests: bool | None = None,
    baseline: PathLike | None = None,
    write_baseline: PathLike | None = None,
    fail_on: Names = None,
    config: PathLike | None = None,
    jobs: int | None = 1,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Audit:
    """Find the smells in the source code under `paths`.

    `select` and `fail_on` replace their settings; `ignore` and `exclude` add to theirs. With `baseline`, only
    new and worsened findings are returned. `write_baseline` accepts the present findings into that file.
    `jobs=None` uses every core. A failed gate raises nothing: see `failed_gates`.
    """
    places = [Path(path) for path in as_list(paths)] or [Path()]
    top = project_top(places)
    start = Path(os.path.commonpath([place.resolve() for place in places]))
    settings = audit_settings(config, start, select=select, ignore=ignore, exclude=exclude)
    settings = overridden(settings, include_tests=include_tests, fail_on=_names(fail_on) or None)
    RULES.check_gates(settings.fail_on, GATE_WORDS)
    for name in RULES.keys() & {*settings.fail_on, *_names(select)}:
        if RULES[name].check_change:
            raise WakelineError(f"The rule {name} compares two versions. Use it with `wakeline review`.")
    # A gate on a rule that did not run could never fail.
    settings = replace(settings, select=(*settings.select, *(RULES.keys() & settings.fail_on)))
    accepted = write_baseline or baseline or _configured_baseline(settings, config, start)
    with collector_paused():
        project = load_project(
            read_folder(top, places), settings, FactStore(jobs=jobs, cache=cache, progress=progress)
        )
        require_source(project, places)
        _check_contract_names(project)
        findings, outcome = find(project), None
        if accepted is not None:
            file = baselines.BaselineFile(
                Path(accepted), project.tree, [rule.name for rule in selected(settings)]
            )
            if write_baseline:
                file.write(findings)
            findings, outcome = file.apply(findings)
        findings = numbered(folded(findings, project, settings.fail_on))
        note_changes(findings, project)
        return _result(project, findings, outcome, top, _root(top, start))


def audit_settings(
    config: PathLike | None, start: Path, *, select: Names = None, ignore: Names = None, exclude: Names = None
) -> AuditSettings:
    """The `[audit]` table that holds for the code at `start`, with the flags that choose rules and files."""
    # An installed package is no part of the project whose environment it lies in.
    has_settings = config is not None or INSTALLED.isdisjoint(start.parts)
    settings = load_settings("audit", AuditSettings, config, start) if has_settings else AuditSettings()
    settings = with_flags(settings, select=select, ignore=ignore, exclude=exclude)
    if not selected(settings):
        raise WakelineError("No rule is left to run. Select some, or ignore fewer.")
    return settings


def with_flags(settings: AuditSettings, *, select: Names, ignore: Names, exclude: Names) -> AuditSettings:
    settings = replace(
        settings,
        select=_names(select) or settings.select,
        ignore=settings.ignore + _names(ignore),
        exclude=settings.exclude + _names(exclude),
    )
    for contract in settings.contracts:
        contracts.check(contract)
    return settings


def require_source(project: Project, places: Sequence[Path]) -> None:
    if any(not module.facts.skipped and project.tree.is_in_focus(module.path) for module in project.modules):
        return
    where, skipped = ", ".join(map(str, places)), list(project.skipped.values())
    if not skipped:
        raise WakelineError(f"No {LANGUAGE_NAMES} in {where}. Name a folder of source code.")
    first = f"{skipped[0].path} ({skipped[0].reason})"
    others = f", and {len(skipped) - 1:,} more" if skipped[1:] else ""
    raise WakelineError(f"No source file in {where} could be audited: {first}{others}.")


def _check_contract_names(project: Project) -> None:
    """Only an audit of everything can tell that a name is misspelt."""
    if project.tree.is_in_focus("src"):
        for contract in project.settings.contracts:
            contracts.check_names(contract, project.modules)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _configured_baseline(settings: AuditSettings, config: PathLike | None, start: Path) -> Path | None:
    return (
        Path(os.path.relpath(beside_settings(settings.baseline, config, start)))
        if settings.baseline
        else None
    )


def _root(top: Path, start: Path) -> Path:
    """Paths start from the current folder if that is the project's top, else from the audited folder."""
    if Path.cwd().resolve() == top:
        return top
    return start if start.is_dir() else start.parent


def _result(
    project: Project,
    findings: list[Finding],
    outcome: baselines.BaselineOutcome | None,
    top: Path,
    root: Path,
) -> Audit:
    @cache
    def rebase(path: str) -> str:
        moved = path if root == top else posixpath.relpath(top / path, root) + "/" * path.endswith("/")
        return printable(moved)

    ran = [rule.name for rule in selected(project.settings)]
    coverage = coverage_of(project, rebase, _notes(project, ran))
    present = [*findings, *(outcome.known if outcome else ())]
    modules, here = modules_of(project, present, rebase), Path.cwd().resolve()
    for finding in present:
        finding.path = rebase(finding.path)
        finding.related = [replace(place, path=rebase(place.path)) for place in finding.related]
    return Audit(
        project=printable(project.tree.name),
        root=printable((root.relative_to(here) if root.is_relative_to(here) else root).as_posix()),
        coverage=coverage,
        summary=summary_of(findings, ran, coverage.code_lines),
        findings=findings,
        baseline=outcome,
        failed_gates=gate_failures(findings, project.settings.fail_on),
        unjudged_gates=_unjudged_gates(project, coverage),
        cycles=cycles_of(project, rebase),
        modules=modules,
    )


def _unjudged_gates(project: Project, coverage: Coverage) -> list[str]:
    gates, modules = project.settings.fail_on, in_focus(project)
    reasons = [
        f"{entry.path} was not audited: {entry.reason}. Mend it, or leave it out with --exclude."
        for entry in coverage.skipped
        if gates and is_fault(entry)
    ]
    reasons += [
        f"{rule} needs a git history." for rule in _HISTORY_RULES if rule in gates and not project.commits
    ]
    blind = [rule for rule in gates if all(rule in module.language.unobservable for module in modules)]
    return reasons + unobservable(modules, blind)


def _notes(project: Project, ran: list[str]) -> list[str]:
    notes = unobservable(in_focus(project), ran)
    if (blind := [rule for rule in _HISTORY_RULES if rule in ran]) and not project.commits:
        notes.append(f"Unobservable without git history: {', '.join(blind)}.")
    if not in_focus(project):
        notes.append("Every file is a test, and tests have no findings without --include-tests.")
    for contract in project.settings.contracts if project.tree.is_in_focus("src") else ():
        notes += (
            f"In the contract '{contracts.title(contract)}', '{entry}' is stale: it allows no import."
            for entry in contracts.stale_allowances(contract, project.modules)
        )
    return notes
