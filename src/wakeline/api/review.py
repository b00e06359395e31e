"""`wakeline.review`."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import convert, to_builtins
from msgspec.structs import replace

from wakeline.api.audit import Names, with_flags
from wakeline.code import contracts
from wakeline.code.collector import collector_paused
from wakeline.code.engine import unobservable
from wakeline.code.finding import CONTRACT, CYCLE
from wakeline.code.languages.registry import LANGUAGE_NAMES
from wakeline.code.loading import FactStore
from wakeline.code.review.findings import change_rule_findings, changed_findings, in_order
from wakeline.code.review.policy import SETTINGS_FILES, judging, policy_in, read_policy, stored_policy
from wakeline.code.review.result import ChangedFinding
from wakeline.code.review.revisions import (
    STAGED,
    Revision,
    default_branch,
    edited_trees,
    repository_top,
    revisions,
    staged_tree,
    working_tree,
)
from wakeline.code.review.settings import Policy
from wakeline.code.review.signature import history
from wakeline.code.review.signature.history import FEWEST_CHANGES
from wakeline.code.review.signature.measures import signature_of
from wakeline.code.review.verdict import check_gates
from wakeline.code.review.versions import Audits, Versions, tree_key
from wakeline.code.rules import RULES, selected
from wakeline.code.sources.git import Repository
from wakeline.code.sources.tree import Tree
from wakeline.code.version import Version
from wakeline.core.cache import Cache, content_key
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.masking import printable
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, find_settings_file, overridden
from wakeline.core.wording import counted
from wakeline.joins.review_result import Review, ReviewCoverage

_OWN_COMMITS = re.compile(r"^HEAD|[~^@]")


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
    present = read_policy(Path(config) if config else find_settings_file(folder))
    store = FactStore(jobs=jobs, cache=cache, progress=progress)
    with Repository(folder) as git, collector_paused():
        ends = revisions(
            git, _configured_base(git, present, config) if base is None and not staged else base, head, staged
        )
        policies = _policies(git, ends, present, config)
        policy = judging(*policies)
        own = overridden(
            policy.review,
            limits_from_history=limits_from_history,
            # Added to those of the settings, which the default of a hook or the Action must not switch off.
            fail_on=tuple(dict.fromkeys([*policy.review.fail_on, *as_list(fail_on or ())])),
        )
        check_gates(own.fail_on)
        settings = with_flags(policy.audit, select=select, ignore=ignore, exclude=exclude)
        # A gate on a rule that did not run could never fail.
        settings = replace(settings, select=(*settings.select, *sorted(RULES.keys() & own.fail_on)))
        job = _Job(
            git,
            ends,
            _trees(git, *ends, staged),
            Policy(settings, own),
            own=policies,
            store=store,
            cache=cache,
        )
        result = job.result()
        result.root = folder.relative_to(top).as_posix()
        if sources := [] if logs is None else as_list(logs):
            from wakeline.joins.authorship import Logs, trace

            trace(
                result,
                job.versions.change,
                Logs(sources, git, config or find_settings_file(folder), progress),
            )
    result.judge(own.fail_on)
    return convert(_printable(to_builtins(result)), Review)


def review_edits(
    folder: PathLike, earlier: Mapping[str, bytes | None], *, select: Names = None, cache: bool = True
) -> list[ChangedFinding]:
    """The findings that edits under `folder` have introduced or worsened. It needs no repository.

    `earlier` gives each edited file's bytes before the edits, or None if it is new, by its path from
    `folder`. By default the change rules, the contracts and `cyclic_dependency` run, as far as the earlier
    settings have them on.
    """
    trees = edited_trees(Path(folder), earlier)
    policies = policy_in(trees[0], "before the edits"), policy_in(trees[1], str(folder))
    settings = judging(*policies).audit
    quick = [
        rule.name
        for rule in selected(settings, of_change=True)
        if rule.check_change or rule.name in (CONTRACT, CYCLE)
    ]
    with collector_paused():
        versions = Versions(
            *trees,
            with_flags(replace(settings, select=tuple(quick)), select=select, ignore=None, exclude=None),
            FactStore(jobs=1, cache=cache),
        )
        found = _findings(versions, policies, Audits(None, cache=cache))
    return convert(
        _printable(to_builtins([one for one in found if one.change != "fixed"])), list[ChangedFinding]
    )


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


def _policy_at(git: Repository, commit: str | None, config: PathLike | None) -> Policy | None:
    """The settings as a commit has them. None if they come from a file that is not the repository's."""
    if config is None:
        file = find_settings_file(git.folder)
        if file and file.parent != git.folder.absolute():
            return None
        return stored_policy(git.contents(commit, *SETTINGS_FILES) if commit else {}, str(commit)[:7])
    named, folder = Path(config).resolve(), git.folder.resolve()
    if commit and named.is_relative_to(folder):
        for content in git.contents(commit, named.relative_to(folder).as_posix()).values():
            return stored_policy(
                {named.name if named.name in SETTINGS_FILES else SETTINGS_FILES[0]: content}, commit[:7]
            )
    return None


def _policies(
    git: Repository, ends: tuple[Revision, Revision], present: Policy, config: PathLike | None
) -> tuple[Policy, Policy]:
    """The settings of the base and of the head."""
    head = _policy_at(git, ends[1].commit, config) if ends[1].commit else None
    try:
        base = _policy_at(git, ends[0].commit, config) if ends[0].commit else None
    except WakelineError:
        # The change may be the one that mends them.
        base = read_policy(None)
    return base or present, head or present


def _configured_base(git: Repository, present: Policy, config: PathLike | None) -> str | None:
    """A change may not have itself for its base. The default branch's settings may name any ref."""
    named = present.review.base
    if named is None or not (_OWN_COMMITS.search(named) or git.commit(named) == git.commit("HEAD")):
        return named
    try:
        agreed = _policy_at(git, git.commit(default_branch(git)), config)
    except WakelineError:
        return named
    return named if agreed is None else agreed.review.base


def _trees(git: Repository, base: Revision, head: Revision, staged: bool) -> tuple[Tree, Tree]:
    old = git.tree(base.commit) if base.commit else Tree([], git.folder.name)
    new = git.tree(head.commit) if head.commit else staged_tree(git) if staged else working_tree(git)
    # Rules that read history must not blame the change for the past.
    return old, replace(new, history=old.history)


def _findings(versions: Versions, policies: tuple[Policy, Policy], audits: Audits) -> list[ChangedFinding]:
    change = versions.change
    old, new = change.moves.edited
    found = changed_findings(change, audits.of(change.old, old), audits.of(change.new, new))
    return in_order([*found, *change_rule_findings(*versions.sides(*policies))])


def _checks(version: Version) -> list[str]:
    return sorted(
        one.text
        for file in version.files
        for found in (file.outline.suppressions, file.tests)
        for one in found
    )


class _Job:
    """One comparison of two trees. They are loaded only if its result is not in the cache."""

    def __init__(
        self,
        git: Repository,
        ends: tuple[Revision, Revision],
        trees: tuple[Tree, Tree],
        policy: Policy,
        *,
        own: tuple[Policy, Policy],
        store: FactStore,
        cache: bool,
    ) -> None:
        self._ends, self._trees, self._own, self._store, self._cache = ends, trees, own, store, cache
        self._settings, self._limits, self._past = policy.audit, policy.review.limits, None
        if policy.review.limits_from_history:
            limits, self._past = history.limits_from_history(git, ends[0].commit, policy.audit, store)
            self._limits = limits or self._limits

    @cached_property
    def versions(self) -> Versions:
        return Versions(*self._trees, self._settings, self._store)

    def result(self) -> Review:
        """One change is often reviewed again: for another format, or by a hook after a look by hand."""
        key = content_key(
            *map(tree_key, self._trees),
            repr((self._settings, self._limits, self._own, self._ends, self._past)),
        )
        return Cache.open("reviews", enabled=self._cache).get_or_compute(
            key, Review, self._compare, keep=lambda: self.versions.were_read_whole
        )

    def _compare(self) -> Review:
        versions, past = self.versions, self._past
        # A hook must let the commits through that come before the first source file.
        if not (
            versions.old.modules or versions.new.modules or versions.unreadable or self._ends[1].ref == STAGED
        ):
            raise WakelineError(f"Neither version has any {LANGUAGE_NAMES} to review.")
        for contract in self._settings.contracts:
            contracts.check_names(contract, [*versions.old.modules, *versions.new.modules])
        return Review(
            verdict="pass",  # until it is judged
            reasons=[],
            base=self._ends[0],
            head=self._ends[1],
            signature=signature_of(versions.change, self._limits),
            past_changes=past if past and past >= FEWEST_CHANGES else None,
            findings=_findings(versions, self._own, Audits(self._ends[0].commit, cache=self._cache)),
            runs=[],
            logs=None,
            coverage=self._coverage(),
            failed_gates=[],
            unjudged_gates=[],
        )

    def _coverage(self) -> ReviewCoverage:
        versions, notes = self.versions, []
        if self._past is not None and self._past < FEWEST_CHANGES:
            notes.append(
                f"The limits are not from history: it has {counted(self._past, 'change')} to "
                f"source code, and {FEWEST_CHANGES} are needed."
            )
        if self._own[0] != self._own[1]:
            notes.append(
                "The settings (wakeline.toml or pyproject.toml) are not as in the base; the "
                "base's judged the change."
            )
        sides, ran = (
            versions.sides(*self._own),
            [rule.name for rule in selected(self._settings, of_change=True)],
        )
        notes += unobservable(versions.change.moves.edited[1], ran)
        edited = {module.path for side in versions.change.moves.edited for module in side}
        return ReviewCoverage(
            files=sum(not module.facts.skipped for module in versions.new.modules),
            edited=len(versions.change.moves.edited[1]),
            skipped=list(dict.fromkeys([*versions.skipped, *versions.unreadable])),
            unread=versions.unreadable,
            others=len({file.path for side in sides for file in side.files} - edited),
            is_cosmetic=not versions.change.touched and _checks(sides[0]) == _checks(sides[1]),
            rules=ran,
            notes=notes,
        )
