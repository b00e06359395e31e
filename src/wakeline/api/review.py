"""`wakeline.review`."""

from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path

from msgspec import convert, to_builtins
from msgspec.structs import replace

from wakeline.api.audit import Names, audit_settings
from wakeline.code import contracts
from wakeline.code.collector import collector_paused
from wakeline.code.loading import FactStore
from wakeline.code.review.findings import changed_findings
from wakeline.code.review.revisions import (
    Revision,
    differs,
    repository_top,
    revisions,
    staged_tree,
    working_tree,
)
from wakeline.code.review.settings import ReviewSettings
from wakeline.code.review.signature import history
from wakeline.code.review.signature.history import FEWEST_CHANGES
from wakeline.code.review.signature.measures import signature_of
from wakeline.code.review.verdict import check_gates, failed_gates, verdict_of
from wakeline.code.review.versions import Audits, Versions, tree_key
from wakeline.code.rules import RULES, selected
from wakeline.code.sources.git import Repository
from wakeline.code.sources.tree import Tree
from wakeline.core.cache import Cache, content_key
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.masking import printable
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, find_settings_file, load_settings, overridden
from wakeline.core.wording import counted
from wakeline.joins.review_result import Review, ReviewCoverage


def review(
    path: PathLike = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    logs: PathLike | Iterable[PathLike] | None = None,
    limits_from_history: bool | None = None,
    select: Names = None,
    ignore: Names = None,
    exclude: Names = None,
    fail_on: Names = None,
    config: PathLike | None = None,
    jobs: int | None = 1,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Review:
    """Review a change to the git repository around `path`: its coupling signature, findings and verdict.

    The merge base with `base` (by default the default branch) is compared with `head`, with the index if
    `staged`, or else with the working tree. `logs` are agent logs, or "auto" for the user's own: findings
    then name the call that wrote them. `jobs=None` uses every core. A failed gate raises nothing: see
    `failed_gates`.
    """
    top = repository_top(Path(path))
    folder = _project_folder(Path(path), top, config)
    own = load_settings("review", ReviewSettings, config, folder)
    gates = (fail_on,) if isinstance(fail_on, str) else tuple(fail_on or ())
    own = overridden(own, limits_from_history=limits_from_history, fail_on=gates or None)
    check_gates(own.fail_on)
    settings = audit_settings(config, folder, select=select, ignore=ignore, exclude=exclude)
    # A gate on a rule that did not run could never fail.
    settings = replace(settings, select=(*settings.select, *(RULES.keys() & own.fail_on)))
    store = FactStore(jobs=jobs, cache=cache, progress=progress)
    with Repository(folder) as git:
        ends = revisions(git, own.base if base is None and not staged else base, head, staged)
        past = None
        if own.limits_from_history:
            limits, past = history.limits_from_history(git, ends[0].commit, settings, store)
            own = overridden(own, limits=limits)
        trees = _trees(git, *ends, staged)
        versions = lru_cache(partial(Versions, *trees, settings, store))  # loaded only if needed
        with collector_paused():
            # One change is often reviewed again: for another format, or by a hook after a look by hand.
            result = Cache.open("reviews", enabled=cache).get_or_compute(
                content_key(*map(tree_key, trees), repr((settings, own, ends, past))),
                Review,
                lambda: _result(versions(), own, ends, past, Audits(ends[0].commit, cache=cache)),
                keep=lambda: versions().were_read_whole,
            )
        result.root = folder.relative_to(top).as_posix()
        result.coverage.notes.extend(() if config else _settings_notes(git, ends[0]))
        if sources := [] if logs is None else as_list(logs):
            from wakeline.joins.authorship import Logs, trace

            trace(
                result, versions().change, Logs(sources, git, config or find_settings_file(folder), progress)
            )
    return convert(_printable(to_builtins(result)), Review)


def _printable(value: object) -> object:
    """A file's name may hold escapes, or bytes that are not UTF-8."""
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_printable, value))
    return printable(value) if isinstance(value, str) else value


def _project_folder(start: Path, top: Path, config: PathLike | None) -> Path:
    """The whole repository, unless `start` is in a project of it that has settings of its own."""
    found = None if config else find_settings_file(start.resolve())
    return found.parent if found and found.parent.is_relative_to(top) else top


def _settings_notes(git: Repository, base: Revision) -> list[str]:
    """A change can loosen the settings that judge it."""
    file = find_settings_file(git.folder) or git.folder / "wakeline.toml"
    if base.commit and differs(git, file, base.commit):
        return [f"{file.name} is not as in the base; the present settings judged both versions."]
    return []


def _trees(git: Repository, base: Revision, head: Revision, staged: bool) -> tuple[Tree, Tree]:
    old = git.tree(base.commit) if base.commit else Tree([], git.folder.name)
    new = git.tree(head.commit) if head.commit else staged_tree(git) if staged else working_tree(git)
    # Rules that read history must not blame the change for the past.
    return old, replace(new, history=old.history)


def _result(
    versions: Versions, own: ReviewSettings, ends: tuple[Revision, Revision], past: int | None, audits: Audits
) -> Review:
    change = versions.change
    if not change.old.modules and not change.new.modules:
        raise WakelineError("Neither version has any Python, TypeScript or JavaScript to review.")
    for contract in change.new.settings.contracts:
        contracts.check_names(contract, [*change.old.modules, *change.new.modules])
    old, new = change.moves.edited
    findings = changed_findings(change, audits.of(change.old, old), audits.of(change.new, new))
    signature = signature_of(change, own.limits)
    verdict, reasons = verdict_of(signature, findings, versions.unreadable)
    return Review(
        verdict=verdict,
        reasons=reasons,
        base=ends[0],
        head=ends[1],
        signature=signature,
        past_changes=past if past and past >= FEWEST_CHANGES else None,
        findings=findings,
        runs=[],
        logs=None,
        coverage=_coverage(versions, past),
        failed_gates=failed_gates(verdict, signature, findings, own.fail_on),
    )


def _coverage(versions: Versions, past: int | None) -> ReviewCoverage:
    new, notes = versions.change.new, []
    if past is not None and past < FEWEST_CHANGES:
        notes.append(
            f"The limits are not from history: it has {counted(past, 'change')} to source code, "
            f"and {FEWEST_CHANGES} are needed."
        )
    return ReviewCoverage(
        files=sum(not module.facts.skipped for module in new.modules),
        edited=len(versions.change.moves.edited[1]),
        skipped=versions.skipped,
        rules=[rule.name for rule in selected(new.settings)],
        notes=notes,
    )
