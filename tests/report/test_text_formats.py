import csv
import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.report.cards import card, finding
from wakeline.core.masking import printable
from wakeline.core.skipped import Skipped
from wakeline.process.comparison.systems import compare_systems
from wakeline.process.summary import Scores
from wakeline.report import markdown as md
from wakeline.report.compare import markdown as compare_markdown
from wakeline.report.score import csv as score_csv
from wakeline.report.score import markdown as score_markdown
from wakeline.report.score import text as score_text
from wakeline.report.terminal import as_plain_text

MARKUP = "</script><img src=x> [a](http://b.example) **c** `d` | @someone #12\n# e"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SYNTAX = st.text("ab1 \n\\`*_[]()<>&#!|~$@:/.+-=;", max_size=30)


def terminal(runs, skipped=(), **options):
    return as_plain_text(score_text.render(Scores(runs=runs, skipped=list(skipped)), **options))


def test_one_run_lists_findings_by_waste_with_calls_and_advice():
    found = [finding("dead_step", [3], 50), finding("duplicate_step", [2, 7, 8, 9], 2100)]
    text = terminal([card(findings=found, risks={"oversized_rules": None, "duplicate_step": 0.8})])
    assert text.index("calls 2, 7–9 · 2.1k tokens") < text.index("call 3 · 50 tokens")
    assert "Avoid duplicate_step." in text
    assert "0.80 ✕ error" in text
    assert "oversized_rules: no token counts" in text


def test_a_finding_that_wastes_nothing_is_not_crowded_out():
    found = [*(finding(calls=[n, n + 1]) for n in range(1, 40)), finding("unverified_success", [41], 0)]
    assert "unverified_success" in terminal([card(findings=found)])
    assert terminal([card(findings=found)], view="all").count("A case of duplicate_step") == 39


def test_many_runs_are_ranked_and_bounded():
    runs = [card(f"run{n}", findings=[finding(wasted=n)]) for n in range(1, 101)]
    skipped = [Skipped(f"notes{n}.txt", "it is no log") for n in range(50)]
    text = terminal(runs, skipped)
    assert text.index("run100") < text.index("run99")
    assert len(text.splitlines()) < 30
    assert "5.0k tokens in 100 runs" in text
    assert "50 files: it is no log" in text
    everything = terminal(runs, skipped, view="all")
    assert "run1 " in everything
    assert "notes49.txt" in everything


@given(SYNTAX)
@example("12. a")
@example("1)")
def test_markdown_text_renders_as_itself(raw):
    expected = " ".join(printable(raw).split())
    for source in (md.text(raw), f"- {md.text(raw)}", md.table(["h"], [[md.text(raw)]]), md.code(raw)):
        inline = [token for token in PARSER.parse(source) if token.type == "inline"]
        parts = (
            [part for part in inline[-1].children if part.content not in ("<code>", "</code>")]
            if inline
            else []
        )
        assert {part.type for part in parts} <= {"text", "code_inline"}
        assert "".join(part.content for part in parts).replace("\u200b", "") == expected


@given(SYNTAX)
def test_markdown_prose_adds_nothing_but_code(raw):
    html = PARSER.renderInline(md.prose(f"Ran `a b`, then {raw}"))
    assert html.startswith("Ran <code>a b</code>, then")
    assert "<" not in html.replace("<code>", "").replace("</code>", "")


def marked_up_runs(count, risk=0.1):
    found = [finding(message=MARKUP, advice=MARKUP)]
    fields = {"model": MARKUP, "findings": found, "notes": [MARKUP], "risks": {"dead_step": risk}}
    return [card(f"r{n}", task=f"{MARKUP}{n}", **fields) for n in range(count)]


@pytest.mark.parametrize(
    "report",
    [
        lambda: score_markdown.render(Scores(runs=marked_up_runs(1), skipped=[Skipped(MARKUP, MARKUP)])),
        lambda: score_markdown.render(Scores(runs=marked_up_runs(2), skipped=[])),
        lambda: compare_markdown.render(
            compare_systems({"a": marked_up_runs(9), "b": marked_up_runs(9), MARKUP: marked_up_runs(9, 0.9)})
        ),
    ],
)
def test_markup_from_a_log_stays_text_in_markdown(report):
    html = PARSER.render(report())
    assert "&lt;/script&gt;" in html
    for active in ("</script", "<img", "<a ", "<strong>c", "<h1", "@someone", "#12", "http://"):
        assert active not in html


def test_markdown_fits_a_comment_and_says_that_it_was_cut():
    found = [finding(message="é" * 3000)] * 15
    text = score_markdown.render(Scores(runs=[card(f"r{n}", findings=found) for n in range(30)], skipped=[]))
    assert len(text.encode()) < 65_536
    assert "Cut to fit" in text


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_csv_cells_are_never_formulas(formula):
    runs = [card("a", title=formula, risks={"dead_step": None}), card("b", title='x,"y"\nz')]
    first, second = csv.DictReader(io.StringIO(score_csv.render(Scores(runs=runs, skipped=[]))))
    assert first["title"].startswith("'")
    assert second["title"] == 'x,"y"\nz'
    assert (first["dead_step"], second["dead_step"], float(second["pb"])) == ("", "0.1", runs[1].pb)


def test_each_csv_column_has_its_stated_type():
    for name, cell in score_csv.flat_row(card(findings=[finding()], outcome="pass")).items():
        assert cell is None or type(cell) is score_csv.column_type(name), name


@pytest.mark.parametrize("format", ["text", "markdown", "csv", "html"])
def test_a_secret_in_a_log_reaches_no_report(cli, format):
    secret = "ghp_" + "aB3" * 12
    messages = [{"role": "user", "content": f"Deploy with {secret} \x1b[2J"}]
    for number in range(4):
        function = {"name": "bash", "arguments": json.dumps({"command": f"deploy --token {secret}"})}
        messages.append({"role": "assistant", "tool_calls": [{"id": f"c{number}", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": f"Error: {secret} expired"})
    report = cli("score", "-", "--format", format, stdin=json.dumps(messages)).stdout
    assert "Deploy with" in report
    assert "aB3aB3" not in report
    assert "\x1b[2J" not in report
