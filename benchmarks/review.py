"""Reviewing a ten-file change to Django with a warm cache, beside a cold audit."""

import shutil
import sys
import time

from benchmarks.audit import django
from benchmarks.measure import WAKELINE, WORK, measure, report
from benchmarks.review_verdicts import commit, git, new_repository

FILES = (
    *("db/models/query.py", "db/models/base.py", "forms/fields.py", "http/request.py", "utils/text.py"),
    *("contrib/admin/options.py", "core/handlers/base.py", "template/base.py", "urls/resolvers.py"),
    "views/generic/list.py",
)
_THIS_RUN = time.time_ns()  # the cache has seen the edits of earlier runs
_REVIEW_EDITS = """
import pathlib, sys
from wakeline.api.review import review_edits
review_edits(".", {f"django/{name}": pathlib.Path(sys.argv[1], name).read_bytes() for name in sys.argv[2:]})
"""
_ADDITION = """

def summary_{number}(values):
    from django.utils.html import escape

    return [escape(value) for value in values if len(value) > {number}]
"""


def repository(package):
    folder = new_repository(WORK / "review-django")
    shutil.copytree(package, folder / "django", ignore=shutil.ignore_patterns("__pycache__", "*.mo", "*.po"))
    commit(folder)
    return folder


def edit(package, folder, variant, files=FILES):
    """Each variant is new to the cache, which holds only the base."""
    for number, name in enumerate(files, _THIS_RUN + 10 * variant):
        # An existing function gains a call, so that chains deepen and their callers are searched.
        text = (package / name).read_text()
        text = text.replace("\n        return ", f"\n        summary_{number}([])\n        return ", 1)
        (folder / "django" / name).write_text(text + _ADDITION.format(number=number))


def _median_files(package):
    """Ten of middling size among those that hold a function. FILES are some of the largest."""
    paths = [path for path in package.rglob("*.py") if "\n        return " in path.read_text()]
    paths.sort(key=lambda path: (path.stat().st_size, path))
    return [path.relative_to(package) for path in paths[len(paths) // 2 :][:10]]


def _review_changes(package, folder, files):
    """The median of three, after one that warms the cache."""
    git(folder, "checkout", ".")
    costs = []
    for variant in range(4):
        edit(package, folder, variant, files)
        costs.append(measure([*WAKELINE, "review", "--base", "main"], repeat=1, cwd=folder))
    return sorted(costs[1:], key=lambda cost: cost.seconds)[1]


def main():
    if (package := django()) is None:
        report("review", "skipped: Django did not install")
        return
    folder = repository(package)
    cold = measure([*WAKELINE, "audit", "--no-cache"], cwd=folder)
    report("audit Django, no cache", cold)
    for name, cost in (
        ("ten ordinary files just edited", _review_changes(package, folder, _median_files(package))),
        ("ten large files just edited", _review_changes(package, folder, FILES)),
        ("the same change again", measure([*WAKELINE, "review", "--base", "main"], cwd=folder)),
    ):
        shares = f"{cost.seconds / cold.seconds:.2f} ({cost.cpu_seconds / cold.cpu_seconds:.2f} by CPU)"
        report(f"review Django, warm cache, {name}", cost)
        report("  as a share of the audit", shares, "at most 0.2")
    edits = [sys.executable, "-c", _REVIEW_EDITS, package, *FILES]
    costs = []
    for variant in range(4, 8):
        edit(package, folder, variant)
        costs.append(measure(edits, repeat=1, cwd=folder))
    report(
        "review_edits of ten files, warm cache", sorted(costs, key=lambda cost: cost.seconds)[1], "under 1 s"
    )


if __name__ == "__main__":
    main()
