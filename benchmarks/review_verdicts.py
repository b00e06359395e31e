"""How often each verdict falls on real changes: this project's commits, and releases of mature packages.

Given a folder with one clone in each subfolder, it reviews the latest commits of those instead.
"""

import os
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import wakeline
from benchmarks.measure import ROOT, WORK, report

_RELEASES = {
    "flask": "2.0.0 2.0.1 2.0.2 2.0.3 2.1.0 2.1.1 2.1.2 2.1.3 2.2.0 2.2.1 2.2.2 2.2.3 2.2.4 2.2.5 2.3.0 "
    "2.3.1 2.3.2 2.3.3 3.0.0 3.0.1 3.0.2 3.0.3 3.1.0 3.1.1 3.1.2",
    "rich": "13.0.0 13.0.1 13.1.0 13.2.0 13.3.0 13.3.1 13.3.2 13.3.3 13.3.4 13.3.5 13.4.0 13.4.1 13.4.2 "
    "13.5.0 13.5.1 13.5.2 13.5.3 13.6.0 13.7.0 13.7.1 13.8.0 13.8.1 13.9.0 13.9.1 13.9.2 13.9.3 13.9.4",
}
_OWN_COMMITS = 108
_LATEST = 45
_NOBODY = [
    "-c",
    "user.name=Benchmark",
    "-c",
    "user.email=benchmark@example.com",
    "-c",
    "commit.gpgSign=false",
]


def git(folder, *arguments):
    return subprocess.run(
        ["git", *_NOBODY, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def new_repository(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    return folder


def commit(folder, message="Base"):
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", message)


def _releases(package):
    """A repository with a commit for each release, or None if they will not install."""
    folder, download = WORK / f"review-{package}", WORK / "review-download"
    if not (folder / ".git/complete").exists():
        new_repository(folder)
        for version in _RELEASES[package].split():
            shutil.rmtree(download, ignore_errors=True)
            install = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--no-compile",
                "--target",
            ]
            if subprocess.run([*install, download, f"{package}=={version}"]).returncode:
                return None
            shutil.rmtree(folder / package, ignore_errors=True)
            shutil.move(download / package, folder)
            commit(folder, f"{package} {version}")
        (folder / ".git/complete").touch()
    return folder


def _own_history():
    shutil.rmtree(folder := WORK / "review-own", ignore_errors=True)
    WORK.mkdir(parents=True, exist_ok=True)
    git(WORK, "clone", "--quiet", ROOT, folder)
    return folder


def _tally(name, folder, commits):
    verdicts, breaches = Counter(), Counter()
    for (base, _), (head, subject) in pairwise(line.split(" ", 1) for line in commits):
        # Each commit is held to the settings that it had.
        git(folder, "checkout", "--quiet", head)
        try:
            review = wakeline.review(folder, base=base, head=head)
        except wakeline.WakelineError as error:
            report(f"  not reviewed: {head}", error)
            continue
        if review.coverage.edited or review.signature.modules_touched.value:
            verdicts[review.verdict] += 1
            breaches.update(review.signature.breaches)
        if review.verdict == "fail":
            values = {key: measure.value for key, measure in review.signature.measures.items()}
            report(f"  fail: {head} {subject}", f"{values}; {', '.join(review.reasons)}")
    shares = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("pass", "warn", "fail"))
    report(f"{name}: {verdicts.total()} changes", f"{shares}; breaches: {dict(breaches)}")


def _commits(folder, branch, *paths):
    return git(
        folder, "log", "--first-parent", "--reverse", "--format=%h %s", branch, "--", *paths
    ).splitlines()


def _applications(folder):
    """Each commit against its parent. Merges are left out."""
    total = Counter()
    for clone in sorted(folder.iterdir()):
        commits = git(clone, "log", "--no-merges", "--min-parents=1", f"-{_LATEST}", "--format=%h").split()
        verdicts = Counter(wakeline.review(clone, base=f"{head}~", head=head).verdict for head in commits)
        report(clone.name, dict(verdicts))
        total += verdicts
    report(f"warn or fail, of {total.total()} commits", f"{1 - total['pass'] / total.total():.0%}", "20%")


def main():
    os.environ["WAKELINE_CACHE_DIR"] = str(WORK / "review-cache")
    if sys.argv[1:]:
        _applications(Path(sys.argv[1]))
        return
    for package in _RELEASES:
        if folder := _releases(package):
            _tally(f"{package} releases", folder, _commits(folder, "main"))
        else:
            report(f"{package} releases", "skipped: they did not install")
    own = _own_history()
    _tally("Wakeline's first commits", own, _commits(own, "HEAD", "*.py")[: _OWN_COMMITS + 1])


if __name__ == "__main__":
    main()
