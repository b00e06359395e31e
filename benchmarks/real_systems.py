"""The five real systems of the corpus, compared. `--write` puts the tables in docs/validity.md."""

import re
import sys

from benchmarks.measure import ROOT, SHARED, report
from wakeline import compare
from wakeline.report import markdown as md
from wakeline.report.compare import wording

LOGS = SHARED / "corpus" / "logs"
_VERIFIER = LOGS / "atif-wrapped" / "llm-as-a-verifier+llm-as-a-verifier" / "data"
BENCHMARKS = {
    "Terminal-Bench": {
        "kimi": LOGS / "atif" / "NJU-LINK+CodeTracer",
        "capy": _VERIFIER / "terminal_bench_2.0_trajs",
        "deepseek-v4": _VERIFIER / "terminal_bench_2.1_trajs",
    },
    "SWE-bench Verified": {
        "gemini": LOGS / "mini-swe-agent" / "gruckion+mini-swe-agent",
        "deepseek-chat": LOGS / "mini-swe-agent" / "SWE-agent+mini-swe-agent" / "output",
    },
}
_SHOWN = ("pass_rate", "pb", "fragile", "tool_calls", "wasted_tokens")
_SECTION = re.compile(r"(?<=<!-- real systems -->\n).*(?=<!-- end -->)", re.DOTALL)


def section(benchmark, result):
    measures = [measure for measure in result.measures if measure.name in _SHOWN]
    rows = [
        [system.name, *(wording.with_bounds(measure, system.measures[measure.name]) for measure in measures)]
        for system in result.systems
    ]
    table = md.table(["System", *(wording.label(measure.name) for measure in measures)], rows)
    lines = [f"{wording.verdict(contrast)}." for contrast in result.contrasts]
    lines += [wording.reversal(found) for found in result.reversals] or [wording.agreement(result)]
    lines.append(f"Left out: {', '.join(result.left_out)}.")
    findings = "\n".join(f"- {line}" for line in lines)
    return f"**{benchmark}**, paired on {result.shared_tasks} tasks:\n\n{table}\n\n{findings}\n"


def main():
    if not LOGS.is_dir():
        report("real systems", "skipped: needs the corpus in ../shared")
        return
    text = "\n".join(section(name, compare(systems, cache=False)) for name, systems in BENCHMARKS.items())
    print(text)
    if "--write" in sys.argv:
        guide = ROOT / "docs" / "validity.md"
        guide.write_text(_SECTION.sub(lambda _: text, guide.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
