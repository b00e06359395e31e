from collections import Counter, defaultdict
from collections.abc import Iterator

from wakeline.code.graphs.components import connected
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_FEWEST_COMMITS = 2


@project_rule("code", "Split the module along the reasons for which it changes.", limit=2, severity="info")
def divergent_change(project: Project, options: Options) -> Iterator[Smell]:
    """One module keeps being changed for reasons that have nothing to do with each other.

    It reads the last 1,000 commits, leaving out those of over 30 modules. A reason is a group of other
    modules that changed with this one at least twice, and never in a commit with it and another group.
    Without git history it cannot be observed. After Fowler's Divergent Change.

    Bad:

    ```text
    helpers.py changes with billing.py, at other times with search.py, at others with mail.py
    ```

    Good:

    ```text
    money.py changes with billing.py alone
    ```
    """
    commits_of = defaultdict(list)
    for commit in project.commits:
        for module in commit:
            commits_of[module].append([other.name for other in commit if other is not module])
    for module, commits in commits_of.items():
        times = Counter(name for commit in commits for name in commit)
        reasons = connected([name for name in commit if times[name] >= _FEWEST_COMMITS] for commit in commits)
        if len(reasons) > options.limit:
            partners = first_few((reason[0] for reason in reasons), 4)
            message = f"{module.name} changes for {len(reasons)} separate reasons: with {partners}."
            yield Smell(module.at(), message, len(reasons))
