from collections import Counter, defaultdict
from collections.abc import Iterator

from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_FEWEST_COMMITS = 3
_LEAST_SHARE = 0.6


@project_rule("code", "Gather what changes together into one module.", limit=3, severity="info")
def shotgun_surgery(project: Project, options: Options) -> Iterator[Smell]:
    """A change to one module nearly always needs changes to many others.

    It reads the last 1,000 commits, leaving out those of over 30 modules. The value is the number of
    modules that changed in at least three, and at least 60%, of this module's commits. Without git history
    it cannot be observed. After Fowler's Shotgun Surgery.

    Bad:

    ```text
    each new currency changes prices.py, cart.py, invoice.py, mail.py and export.py
    ```

    Good:

    ```text
    each new currency changes currencies.py
    ```
    """
    together: dict[Module, Counter[Module]] = defaultdict(Counter)
    for commit in project.commits:
        for module in commit:
            together[module].update(commit)
    reported: set[Module] = set()
    for module in sorted(together, key=lambda module: (-together[module][module], module.path)):
        commits = together[module].pop(module)
        least = max(_FEWEST_COMMITS, _LEAST_SHARE * commits)
        partners = [other for other, times in together[module].items() if times >= least]
        if len(partners) > options.limit and module not in reported:
            reported.update(partners)
            names = first_few((other.name for other in partners), 4)
            message = f"Most of the {commits} commits to {module.name} also changed {names}."
            yield Smell(module.at(), message, len(partners), [other.at() for other in partners])
