"""Which settings judge a change. They are the base's, so that a change cannot raise its own limits."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import asdict, replace

from wakeline.code.finding import SEVERITIES
from wakeline.code.review.settings import Policy, ReviewSettings
from wakeline.code.rules import RULES, selected
from wakeline.code.settings import COGNITIVE_LIMIT, AuditSettings, Contract, RuleSettings
from wakeline.code.sources.tree import Tree
from wakeline.core.errors import WakelineError
from wakeline.core.settings import load_settings, settings_file_in

SETTINGS_FILES = ("wakeline.toml", "pyproject.toml")


def read_policy(file: Path | None) -> Policy:
    if file is None:
        return Policy(AuditSettings(), ReviewSettings())
    return Policy(load_settings("audit", AuditSettings, file), load_settings("review", ReviewSettings, file))


def policy_in(tree: Tree, label: str) -> Policy:
    """The settings at the top of `tree`. Errors call it `label`."""
    return stored_policy(
        {file.path: file.read() for file in tree.files if file.path in SETTINGS_FILES}, label
    )


def stored_policy(contents: dict[str, bytes], label: str) -> Policy:
    with TemporaryDirectory() as name:
        for file, content in contents.items():
            Path(name, file).write_bytes(content)
        try:
            return read_policy(settings_file_in(Path(name)))
        except WakelineError as error:
            raise WakelineError(str(error).replace(f"{name}/", f"{label}:")) from error


def judging(base: Policy, head: Policy) -> Policy:
    """The base's settings, with the gates and contracts that the head adds."""
    contracts = tuple(dict.fromkeys([*base.audit.contracts, *head.audit.contracts]))
    gates = tuple(dict.fromkeys([*base.review.fail_on, *head.review.fail_on]))
    return Policy(replace(base.audit, contracts=contracts), replace(base.review, fail_on=gates))


def loosened(old: Policy, new: Policy) -> Iterator[str]:
    """Each way in which `new` lets through what `old` did not."""
    limits = asdict(old.review.limits)
    yield from (
        f"{name} may be {value}, not {limits[name]}"
        for name, value in asdict(new.review.limits).items()
        if value > limits[name]
    )
    for one, other in ((old.review, new.review), (old.audit, new.audit)):
        yield from (
            f"fail_on loses {word}"
            for word in one.fail_on
            if word not in other.fail_on and "any" not in other.fail_on
        )
    yield from (f"{path} is excluded" for path in new.audit.exclude if path not in old.audit.exclude)
    if any(
        not any(_is_as_strict(later, one) for later in new.audit.contracts) for one in old.audit.contracts
    ):
        yield "a contract is dropped or relaxed"
    running = {rule.name for rule in selected(new.audit, of_change=True)}
    for rule in selected(old.audit, of_change=True):
        tables = (side.audit.rules.get(rule.name, RuleSettings()) for side in (old, new))
        yield from (
            _looser_rule(rule.name, *tables) if rule.name in running else [f"{rule.name} is switched off"]
        )


def _is_as_strict(new: Contract, old: Contract) -> bool:
    """It binds at least the same modules, and lets no more through."""
    kept = all(
        set(_names(getattr(old, key))) <= set(_names(getattr(new, key)))
        for key in ("layers", "modules", "forbidden")
    )
    counts_all = (new.indirect or not old.indirect) and (new.type_imports or not old.type_imports)
    return (
        (new.type, new.metric) == (old.type, old.metric)
        and kept
        and counts_all
        and set(new.allow) <= set(old.allow)
        and (new.max or 0) <= (old.max or 0)
    )


def _names(entries: tuple[str, ...]) -> list[str]:
    return [name.strip("() ") for entry in entries for name in entry.split("|")]


def _looser_rule(name: str, old: RuleSettings, new: RuleSettings) -> Iterator[str]:
    rule = RULES[name]
    was, now = (rule.limit if side.limit is None else side.limit for side in (old, new))
    effort_was, effort = (side.cognitive_limit or COGNITIVE_LIMIT for side in (old, new))
    if (now or 0) > (was or 0) or effort > effort_was:
        yield f"the limit of {name} is higher"
    if SEVERITIES.index(new.severity or rule.severity) < SEVERITIES.index(old.severity or rule.severity):
        yield f"{name} is less severe"
    yield from (f"{name} leaves out {path}" for path in new.exclude if path not in old.exclude)
