from collections.abc import Iterator

from wakeline.code import contracts
from wakeline.code.graphs.imports import locations, spelled
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.code.rules import RULES
from wakeline.code.settings import Contract, RuleSettings
from wakeline.core.errors import WakelineError, suggest

_COMPLEXITIES = ("cyclomatic", "cognitive")


@project_rule(
    "architectural",
    "Change the code to keep the contract, or agree to change the contract.",
    default=True,
    severity="error",
    weight=3,
)
def contract_violation(project: Project, options: Options) -> Iterator[Smell]:
    """The code breaks a contract in the settings: a layer order, a ban, an independence or a limit.

    A broken import contract is shown as the chain of imports, with lines. Deferred and type-only imports
    count, as do chains through modules that the contract does not name.

    Bad:

    ```python
    # shop/storage.py, with layers = ["shop.web", "shop.orders", "shop.storage"]
    from shop.web import current_user
    ```

    Good:

    ```python
    # shop/storage.py
    def save(order, user): ...
    ```
    """
    for contract in project.settings.contracts:
        name = contracts.title(contract)
        if contract.type == "limit":
            for rule, smell in _above_limit(project, contract):
                message = f"Breaks '{name}': {smell.message}"
                yield Smell(smell.at, message, smell.value, smell.related, contract.max, detail=rule)
            continue
        for steps in contracts.broken_by(contract, project.imports, project.modules):
            first, *rest = locations(steps)
            if project.settings.include_tests or not steps[0][0].is_test:
                yield Smell(
                    first, f"Breaks '{name}': {spelled(steps)}.", None, rest, detail=steps[-1][1].target.name
                )
        yield from _forbidden_packages(project, contract)


def _bound(project: Project, contract: Contract) -> list[Module]:
    patterns = contract.modules or ("**",)
    return [module for module in project.audited if any(contracts.matches(one, module) for one in patterns)]


def _forbidden_packages(project: Project, contract: Contract) -> Iterator[Smell]:
    """Imports of what is no module of the project."""
    for module in _bound(project, contract) if contract.forbidden else ():
        for found in module.outside_imports:
            if found.kind == "type" and not contract.type_imports:
                continue
            names = [
                found.module.removeprefix("node:"),
                *(f"{found.module}.{name}" for name, _ in found.names),
            ]
            if _is_banned(contract, module, [*names, found.module]):
                message = f"Breaks '{contracts.title(contract)}': {module.name} → {found.module}."
                yield Smell(module.at(line=found.line), message, detail=found.module)


def _is_banned(contract: Contract, module: Module, names: list[str]) -> bool:
    is_named = any(contracts.matcher(pattern)(name) for pattern in contract.forbidden for name in names)
    return is_named and not contracts.is_allowed(contract, module, *names)


def _above_limit(project: Project, contract: Contract) -> Iterator[tuple[str, Smell]]:
    modules, metric, limit = _bound(project, contract), contract.metric, contract.max or 0
    if metric in _COMPLEXITIES:
        return ((metric, smell) for module in modules for smell in _too_complex(module, metric, limit))
    limited = {name: rule for name, rule in RULES.items() if rule.limit is not None}
    if metric not in limited:
        known = suggest(metric, [*limited, *_COMPLEXITIES])
        raise WakelineError(
            f"The contract '{contracts.title(contract)}' has an unknown metric '{metric}'. {known}"
        )
    paths = {module.path for module in modules}
    smells = limited[metric].run(project, modules, Options(limit, RuleSettings(limit=limit)))
    return ((metric, smell) for smell in smells if smell.at.path in paths)


def _too_complex(module: Module, metric: str, limit: int) -> Iterator[Smell]:
    for function in module.facts.functions:
        if (value := getattr(function, metric)) > limit:
            yield Smell(
                module.at(function),
                f"{function.name} has {metric} complexity {value} (limit {limit}).",
                value,
            )
