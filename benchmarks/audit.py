"""`wakeline audit` on Django: beside pyscn and the bare parse, warm, and with ten times the code."""

import shutil
import subprocess
import sys

from benchmarks.measure import WAKELINE, WORK, measure, peer, report

DJANGO = "django==5.2.*"
_BARE_PARSE = """
import pathlib, sys, tree_sitter, tree_sitter_python
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    parser.parse(path.read_bytes())
"""


def django():
    """The folder of the installed package, or None if it will not install."""
    target = WORK / "django"
    if not (target / "django").is_dir():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        if subprocess.run([*install, "--target", target, DJANGO]).returncode:
            return None
    return target / "django"


def _copies(package, count):
    """Under other names, so that no two files are the same and all are clones: the worst case."""
    folder = WORK / f"django-times-{count}"
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(count):
        name = f"django{number}"
        for source in package.rglob("*.py"):
            target = folder / name / source.relative_to(package)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes().replace(b"django", name.encode()) + f"# {name}\n".encode())
    return folder


def _audit(folder, *options, repeat=3):
    return measure([*WAKELINE, "audit", folder, "--format", "json", *options], repeat=repeat)


def main():
    if (package := django()) is None:
        report("audit", "skipped: Django did not install")
        return
    cold = _audit(package, "--no-cache")
    report("audit Django, no cache", cold, "under 150 MB")
    report("audit Django, no cache, one process", _audit(package, "--no-cache", "--jobs", "1"))
    report("audit Django, no cache, all rules", _audit(package, "--no-cache", "--select", "all"))
    _audit(package, repeat=1)
    report("audit Django, warm cache", _audit(package))
    report("floor: the bare tree-sitter parse", measure([sys.executable, "-c", _BARE_PARSE, package]))
    if tools := peer("pyscn"):
        other = measure(
            [tools / "pyscn", "analyze", "--json", "--no-open", package], repeat=1, cwd=WORK, codes=(0, 1)
        )
        report("pyscn on Django", other)
        report("audit against pyscn", f"{other.seconds / cold.seconds:.1f} times as fast", "20")
    one, ten = (_audit(_copies(package, count), "--no-cache", repeat=1) for count in (1, 10))
    report("audit ten Djangos", ten)
    report("ten times the code takes", f"{ten.seconds / one.seconds:.1f} times as long", "about 10")


if __name__ == "__main__":
    main()
