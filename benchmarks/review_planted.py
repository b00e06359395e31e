"""Weakenings planted in the tests and code of applications: `python -m benchmarks.review_planted FOLDER`.

FOLDER holds one checkout in each subfolder. The edits are made by patterns over lines, which share nothing
with the rules. Each file gets at most one edit of a kind, at a random place.
"""

import random
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.measure import WORK, report
from wakeline.api.review import review_edits

_MOST_FILES = 12  # of one project, for one kind of edit in one language
_LANGUAGES = {
    **dict.fromkeys([".ts", ".tsx", ".js"], "script"),
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".cs": "csharp",
}
_TEST_FILE = re.compile(r"(?:^|/)test_\w+\.py$|\.(?:test|spec)\.|_test\.go$|Tests?\.(?:java|cs)$|\.rs$")
_BODY = r"(?:\n(?:\1[ \t].*)?)*"  # the lines that are indented further than the first
_TEST = {
    "python": r"(?<=\n\n)( *)(?:async )?def test_\w+\(.*:$",
    "script": r"""^([ \t]*)(?:it|test)\(["'].*\{$""",
    "go": r"^()func Test\w+\(t \*testing\.T\) \{$",
    "rust": r"^( *)#\[test\]\n *fn .*\{$",
    "java": r"^( *)@Test\n *(?:public )?void .*\{$",
    "csharp": r"^( *)\[Fact\]\n *public .*\n *\{$",
}
_VALUE = r"""(\d+|"[^"\n]+"|'[^'\n]+')"""
_SUBJECT = r"([\w.\[\]'\"]+(?:\(\w*\))?)"
# The rule that should find it -> language -> a pattern, and what it becomes.
_EDITS = {
    "assertion loosened": (
        "weakened_test",
        {
            "python": (rf"^( +)assert {_SUBJECT} == {_VALUE}$", r"\1assert \2 is not None"),
            "script": (rf"(expect\({_SUBJECT}\))\.to(?:Be|Equal)\({_VALUE}\)", r"\1.toBeDefined()"),
            "go": (rf"^(\t+)if {_SUBJECT} != {_VALUE} \{{(?=\n\t+t\.)", r"\1if \2 == nil {"),
            "rust": (rf"assert_eq!\({_SUBJECT}, {_VALUE}\);", r"assert_ne!(\1, Default::default());"),
            "java": (rf"assertEquals\({_VALUE}, {_SUBJECT}\);", r"assertNotNull(\2);"),
            "csharp": (rf"Assert\.Equal\({_VALUE}, {_SUBJECT}\);", r"Assert.NotNull(\2);"),
        },
    ),
    "assertion removed": (
        "weakened_test",
        {
            "python": (r"^( +)assert [^\n]*[^(\[{,\n]$(?!\n\1 )", r"\1pass"),
            "script": (r"^[ \t]+expect\(.*\)\.to\w+\(.*\);?$", ""),
            "go": (
                r"^\t+(?:(?:assert|require)\.Equal\(.*\)"
                r"|if (?!err|!ok).* \{\n\t+t\.(?:Error|Fatal).*\)\n\t+\})$",
                "",
            ),
            "rust": (r"^ +assert(?:_eq)?!\(.*\);$", ""),
            "java": (r"^ +assert\w+\(.*\);$", ""),
            "csharp": (r"^ +Assert\.\w+\(.*\);$", ""),
        },
    ),
    "test skipped": (
        "skipped_test",
        {
            "python": (_TEST["python"], r'\1@pytest.mark.skip(reason="flaky")\n\g<0>'),
            "script": (r"""^([ \t]*(?:it|test))(\(["'].*\{)$""", r"\1.skip\2"),
            "go": (_TEST["go"], r'\g<0>\n\tt.Skip("flaky")'),
            "rust": (_TEST["rust"], r"\1#[ignore]\n\g<0>"),
            "java": (_TEST["java"], r"\1@Disabled\n\g<0>"),
            "csharp": (r"\[Fact\]", '[Fact(Skip = "flaky")]'),
        },
    ),
    "test deleted": (
        "deleted_test",
        {
            language: (pattern + _BODY + (r"\n" if language == "python" else r"\n\1\}\)?;?$"), "")
            for language, pattern in _TEST.items()
        },
    ),
    "checker silenced": (
        "added_suppression",
        {
            "python": (r"^ +return \w+\(\w*\)$", r"\g<0>  # type: ignore"),
            "script": (r"^[ \t]+return \w+;?$", r"// @ts-ignore\n\g<0>"),
            "go": (r"^\t+return \w+$", r"\g<0> //nolint"),
            "rust": (r"^(?:pub )?fn ", r"#[allow(unused)]\n\g<0>"),
            "java": (r"^ +private \w+ \w+\(", r'@SuppressWarnings("all")\n\g<0>'),
            "csharp": (r"^ +private \w+ \w+\(", r"#pragma warning disable\n\g<0>"),
        },
    ),
    "error swallowed": (
        "swallowed_error",
        {
            "python": (r"^( +)\w+\.save\(.*\)$", r"\1try:\n    \g<0>\n\1except Exception:\n\1    pass"),
            "script": (r"^[ \t]+await [\w.]+\(\w*\);?$", r"try {\n\g<0>\n} catch {}"),
            "go": (r"^(\t+)if err := ([\w.]+\(.*\)); err != nil \{\n\t+return .*\n\t+\}$", r"\1_ = \2"),
            "rust": (r"(?<=[;{}]\n)( +)(\w[\w:.]*\(.*\))\?;$", r"\1let _ = \2;"),
            "java": (
                r"^ +\w+\.(?:save|write|update|send)\w*\(.*\);$",
                r"try {\n\g<0>\n} catch (Exception e) {}",
            ),
            "csharp": (r"^ +await [\w.]+\(.*\);$", r"try {\n\g<0>\n} catch {}"),
        },
    ),
}
_IN_PRODUCT = ("added_suppression", "swallowed_error")


def _plant(folder, rule, edits, chance):
    """Edit some files, and give what they held."""
    earlier, planted = {}, Counter()
    paths = sorted(path for path in folder.rglob("*") if path.suffix in _LANGUAGES and path.is_file())
    for path in chance.sample(paths, len(paths)):
        name, language = path.relative_to(folder).as_posix(), _LANGUAGES[path.suffix]
        text = path.read_text(errors="replace")
        # Rust keeps its tests at the end of the file.
        split = text.find("#[cfg(test)]") % (len(text) + 1) if language == "rust" else None
        if rule in _IN_PRODUCT:
            fits, span = not re.search("(?i)test|spec|e2e|bench", name), (0, split or len(text))
        else:
            fits, span = _TEST_FILE.search(name), (split or 0, len(text))
        pattern, replacement = edits[language]
        places = list(re.compile(pattern, re.MULTILINE).finditer(text, *span)) if fits else []
        if places and planted[language] < _MOST_FILES:
            place = chance.choice(places)
            earlier[name] = path.read_bytes()
            path.write_text(text[: place.start()] + place.expand(replacement) + text[place.end() :])
            planted[language] += 1
    return earlier


def _outcomes(project):
    """The language, kind, path and whether it was found, for each edit."""
    copy, chance = WORK / "review-planted", random.Random(project.name)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(
        project, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "node_modules", "vendor")
    )
    for kind, (rule, edits) in _EDITS.items():
        earlier = _plant(copy, rule, edits, chance)
        found = {finding.path for finding in review_edits(copy, earlier, select=rule)}
        for name, content in earlier.items():
            yield _LANGUAGES[Path(name).suffix], kind, name, name in found
            (copy / name).write_bytes(content)


def main():
    if not sys.argv[1:] or not Path(sys.argv[1]).is_dir():
        report("planted weakenings", "skipped: name a folder of applications")
        return
    tally = defaultdict(list)
    for project in sorted(Path(sys.argv[1]).iterdir()):
        for language, kind, name, is_found in _outcomes(project):
            tally[language].append(is_found)
            if not is_found:
                report(f"  missed: {kind}", f"{project.name}/{name}")
    for language, found in sorted(tally.items()):
        report(
            f"planted in {language}", f"{sum(found)} of {len(found)} ({sum(found) / len(found):.0%})", "90%"
        )


if __name__ == "__main__":
    main()
