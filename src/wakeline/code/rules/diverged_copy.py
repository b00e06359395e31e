from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import Version
from wakeline.core.wording import first_few

_FEWEST_LINES = 10


@change_rule("Make the same edit in the other file, or keep just one of the two.", default=True, weight=1.5)
def diverged_copy(before: Version, after: Version) -> Iterator[Smell]:
    """The change edits only one of two files that were the same.

    The files had the same code, apart from comments and layout, and at least ten lines of it. Tests are
    exempt.

    Bad:

    ```text
    shop/reports.py gets a fix, and its copy admin/reports.py does not
    ```

    Good:

    ```text
    both get the fix, or admin imports shop.reports
    ```
    """
    copies = defaultdict(list)
    for module in before.project.audited:
        copies[module.facts.fingerprint].append(module.path)
    for file in after.files:
        old, new = file.other and file.other.module, file.module
        if (
            not (old and new)
            or new.is_test
            or old.facts.code_lines < _FEWEST_LINES
            or old.facts.fingerprint == new.facts.fingerprint
        ):
            continue
        others = filter(None, map(after.project.at.get, copies[old.facts.fingerprint]))
        if left := [other for other in others if other.facts.fingerprint == old.facts.fingerprint]:
            line = next((row for row, text in enumerate(file.lines, 1) if text and text in file.surplus), 1)
            message = (
                f"{file.path} was the same as {first_few((other.path for other in left), 3)}, which "
                "the change leaves as it was."
            )
            diff = [f"+{text}" for text in file.surplus if text] or [
                f"-{text}" for text in (file.other or file).surplus if text
            ]
            yield Smell(file.at(line), message, related=[other.at() for other in left], diff=diff)
