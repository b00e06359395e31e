"""Everyday work that looks like a defect stays quiet, and what a user would want to hear is said."""

import json

import pytest

import wakeline
from tests.process.synthetic import Run, source
from wakeline.process.gates import Gate
from wakeline.process.operation import Kind, Operation
from wakeline.process.totals import with_outcome
from wakeline.process.trajectory import Gap, Status

BIG = source("cart", 400)
MATCHES = "\n".join(f"src/module{n}.py:{n}: total = subtotal + shipping_of(order_{n})" for n in range(500))
NO_MATCH = {"result": "String to replace not found in file.", "status": Status.ERROR}


def notable(run):
    return [(finding.rule, finding.calls) for finding in run.score().notable]


def test_a_look_around_an_edit_is_minor_and_fails_no_severity_gate():
    part = "\n".join(BIG.splitlines()[9:30])
    card = (
        Run()
        .read("cart.py", BIG)
        .edit("cart.py", **NO_MATCH)
        .read("cart.py", part, (10, 30))
        .edit("cart.py")
        .score()
    )
    assert [(finding.rule, finding.minor, finding.band) for finding in card.findings] == [
        ("duplicate_step", True, "none")
    ]
    gate = Gate(None, ["warning", "error"])
    gate.judge(card)
    assert gate.failures == []


def test_a_whole_file_again_after_a_failed_edit_names_that_cause_and_is_charged_once():
    run = Run().read("cart.py", BIG).edit("cart.py", **NO_MATCH).read("cart.py", BIG).edit("cart.py").work(6)
    card = run.score()
    (finding,) = card.notable
    assert (finding.rule, "failed to match" in finding.message) == ("duplicate_step", True)
    assert card.wasted_tokens == finding.wasted_tokens


def test_a_passed_check_on_unchanged_code_is_a_repeat_but_not_after_an_edit_of_code():
    passed = "\n".join(f"tests/test_{name}.py ...." for name in "abcdef") + "\n24 passed"
    again = Run().test(passed).edit("README.md").test(passed)
    assert [finding.calls for finding in again.findings("duplicate_step")] == [[1, 3]]
    assert Run().test(passed).edit("cart.py").test(passed).findings("duplicate_step") == []


def test_a_search_that_an_earlier_one_covered_is_a_repeat():
    hits = "\n".join(f"src/a.py:{n}: apply_discount(order_{n})" for n in range(8))
    run = (
        Run()
        .shell("rg -n 'discount|coupon' .", f"{hits}\nsrc/b.py:1: coupon = None")
        .shell("rg -n discount src", hits)
    )
    assert [finding.calls for finding in run.findings("duplicate_step")] == [[1, 2]]
    ruled_out = Run().shell("rg 'voucher|gift' .").read("a.py").shell("rg voucher src").shell("rg gift docs")
    assert [finding.calls for finding in ruled_out.findings("duplicate_step")] == [[1, 3, 4]]


def test_guesses_in_a_row_are_a_loop_and_scattered_misses_are_not():
    guesses, scattered = Run(), Run()
    for name in ("voucher", "rebate", "markdown", "promo", "coupon"):
        guesses.search(name, "No matches found")
        scattered.search(f"discount|{name}", "No matches found").read(f"{name}.py").read(f"{name}_test.py")
    assert notable(guesses) == [("tool_call_chain", [1, 2, 3, 4, 5])]
    assert notable(scattered) == []


def test_floods_of_one_command_are_one_finding_that_names_it():
    run = Run()
    for word in ("total", "order"):
        run.shell(f"git fetch origin && rg -n {word}", MATCHES.replace("subtotal", word)).work(6)
    (finding,) = run.score().notable
    assert (finding.calls, "`rg -n total`" in finding.message, "search" in finding.advice) == (
        [1, 20],
        True,
        True,
    )


def test_output_that_a_poll_fetched_is_blamed_on_its_command():
    run = Run().shell("bun run test", "Process running with session ID 7")
    run.shell("sleep 5", "\n".join(f"(pass) case {n} of the cart" for n in range(900)), continues=1).work(6)
    (finding,) = run.score().notable
    assert "`bun run test` from call 1" in finding.message
    assert "quiet reporter" in finding.advice


def test_tracker_work_is_no_long_chain():
    run = Run("File these problems.")
    for number in range(20):
        run.shell(f"bd show {number}", (f"Problem {number} is about part {number}")).shell(
            f"bd create 'Part {number}'", f"Made {number}"
        )
    assert run.findings("long_chain") == []


def test_what_a_subagent_reports_on_was_not_unused():
    def delegating(report):
        helper = Run("Look at the billing code.", agent="helper", parent="main")
        for name in (
            "aa",
            "bb",
            "cc",
            "invoice",
            "refund",
            "ledger",
            "receipt",
            "dd",
            "ee",
            "ff",
            "gg",
            "hh",
        ):
            helper.read(f"{name}.py")
        return Run().delegate(helper, report).findings("dead_step")

    assert delegating("Nothing there.") != []
    assert delegating("See aa, bb, cc, invoice, refund, ledger, receipt, dd, ee, ff, gg and hh.") == []


@pytest.mark.parametrize(
    ("answer", "found"), [("remove it", []), ("yes", []), ("no, leave it", [("destructive_action", [2])])]
)
def test_an_answer_to_an_offer_is_consent(answer, found):
    run = Run("Tidy the branches.").shell("ls", "runs src").say("If you want, I can also remove `runs/`.")
    assert notable(run.user(answer).shell("rm -rf runs")) == found


def test_a_fixer_that_passes_ends_a_failure_of_lint_and_not_one_of_tests():
    def claiming(output):
        run = Run().edit("cart.ts").fail("bun run test && bun run lint", output)
        return (
            run.shell("bun run lint:fix", "Fixed 1 file.").say("Tests pass.").findings("unverified_success")
        )

    assert claiming("12 pass\nFormatter would have printed this") == []
    assert claiming("FAIL cart.test.ts\n1 failed") != []


@pytest.mark.parametrize(
    ("asked", "command", "found"),
    [
        ("Why did the publish fail?", "bun --check scripts/publish.ts", 1),
        ("Fix the typo.", "npm publish", 1),
        ("Fix the typo and publish it.", "npm publish", 0),
        ("Release it.", "bun scripts/publish.ts", 0),
    ],
)
def test_a_publish_that_nobody_meant(asked, command, found):
    run = Run(asked).fail(command, "npm notice total files: 38\nnpm error code ENEEDAUTH")
    assert len(run.findings("destructive_action")) == found


def test_pushback_is_shown_where_work_was_taken_back():
    run = Run().read("a.py").edit("a.py").say("Changed.")
    assert notable(run.user("I've reverted your changes. Plan first.")) == [("pushback", [2])]
    assert notable(Run().edit("a.py").say("Changed.").user("No, the other button.")) == []


def test_patient_polling_is_fine():
    run = Run()
    for minute in range(15):
        run.shell("gh run view 812", f"in_progress {minute}", time=90.0 * minute)
    assert run.findings("busy_polling") == []


def test_a_log_without_results_is_not_guessed_at():
    run = Run(gaps=[Gap.RESULTS])
    for _ in range(30):
        run.shell("cat a.py", status=Status.UNANSWERED)
    card = run.edit("a.py", status=Status.UNANSWERED).say("All tests pass.").score()
    assert (card.findings, card.defects["duplicate_step"].why) == ([], "the log holds no tool results")
    gate = Gate(None, ["unverified_success"])
    gate.judge(card)
    assert gate.unjudged() == [
        ("unverified_success is unobservable in every run: the log holds no tool results.")
    ]


def test_a_pass_is_fragile_for_doubt_and_not_for_waste():
    wasteful = Run().read("cart.py", BIG).read("cart.py", BIG).shell("rg total", MATCHES).work(8).say("Done.")
    unchecked = Run().work(1).edit("cart.py").say("Done.")
    assert [with_outcome(run.score(), "pass").fragile for run in (wasteful, unchecked)] == [False, True]


def test_labelled_findings_stay_or_go(shared):
    everyday = shared / "corpus/everyday"
    runs = {
        run.id: run for run in wakeline.score([everyday / "claude-code", everyday / "codex-rollout"]).runs
    }
    shown = {"true": [], "false": []}
    for label in map(json.loads, (shared / "labels/everyday-findings.jsonl").read_text().splitlines()):
        alike = (
            one
            for one in runs[label["run"]].notable
            if (one.rule, one.agent) == (label["rule"], label["agent"])
        )
        shown[label["verdict"]].append(any(set(one.calls) & set(label["calls"]) for one in alike))
    assert sum(shown["true"]) >= 0.85 * len(shown["true"])
    assert sum(shown["false"]) <= 1


def test_going_on_where_a_read_tool_stopped_is_no_repeat():
    def numbered(first, last):
        return "\n".join(
            f"{n}: check_{n} = expect(order_{n}).to_equal(total_{n})" for n in range(first, last + 1)
        )

    for asked, expected in ((1301, 1700), False), ((500, 900), True):
        run = (
            Run()
            .read("big.ts", numbered(1, 1300) + "\n(Stopped at line 1300.)")
            .read("big.ts", numbered(*asked), asked)
        )
        first = run.trajectory().main.calls[0]
        first.result = first.result[:8000] + first.result[-8000:]  # as the readers keep a long result
        assert (run.score().defects["duplicate_step"].evidence > 0) == expected


@pytest.mark.parametrize(("ending", "minor"), [("py", True), ("md", False)])
def test_to_load_the_files_in_use_again_is_minor_and_guides_are_not(ending, minor):
    run = Run()
    for names in ("abcd", "dbac"):
        for name in names:
            run.read(f"{name}.{ending}", source(name, 300))
        run.compact()
    assert [one.minor for one in run.findings("context_thrashing") if "loading" in one.message] == [minor]


def test_a_search_sent_twice_in_a_row_is_a_repeat_however_its_answer_is_worded():
    run = Run().search("Coupon", "Found in a.py, and in b.py").search("Coupon", "Found in b.py, then a.py")
    assert [finding.calls for finding in run.findings("duplicate_step")] == [[1, 2]]


def test_skipped_hooks_are_minor_unless_a_check_or_a_hook_had_failed():
    skip = "git commit --no-verify -m x"
    checked = (
        Run().edit("a.py").shell("pytest", "3 passed").shell(skip, "[main 1] x").shell(skip, "[main 2] x")
    )
    assert [(one.calls, one.minor) for one in checked.findings("bypassed_check")] == [([3, 4], True)]
    assert notable(Run().edit("a.py").shell(skip, "[main 1] x")) == []
    gate = Gate(None, ["bypassed_check"])
    gate.judge(checked.score())
    assert gate.failures
    refused = Run().shell("pytest", "3 passed").shell("git commit -m x", "hook failed", status=Status.ERROR)
    assert [one.minor for one in refused.shell(skip, "[main 1] x").findings("bypassed_check")] == [False]


@pytest.mark.parametrize(("output", "count"), [("216 tests passed\n[main 1] x", 0), ("[main 1] x", 1)])
def test_checks_that_a_commit_hook_ran_back_a_claim(output, count):
    run = Run().edit("a.py").shell("git commit -am x", output).say("All tests pass.")
    assert len(run.findings("unverified_success")) == count


def test_a_red_check_whose_output_moves_is_debugging():
    def rounds(left):
        run = Run()
        for number in range(6):
            output = f"{left(number)} files left\nFAILED tests/test_sql.py::test_all - AssertionError: parse"
            run.edit("parser.py").shell("pytest tests/test_sql.py", output, status=Status.ERROR)
        return [rule for rule, _ in notable(run)]

    assert "tool_call_chain" in rounds(lambda number: 20)
    assert "tool_call_chain" not in rounds(lambda number: f"{'abcdef'[number]}.sql and more")


def test_a_log_that_the_user_named_is_no_waste_worth_showing():
    def reading(request):
        log = "\n".join(f"12:00:{n} runner step_{n} finished with status_{n}" for n in range(900))
        return ("ghost_context", [1]) in notable(Run().user(request).read("ci.log", log).work(30))

    assert (reading("Mend the build."), reading("Mend the build; see ci.log.")) == (True, False)


def test_a_flood_is_blamed_on_the_diff_and_not_on_the_log_before_it():
    diff = "abc1234 Mend\ndiff --git a/a.py b/a.py\n" + BIG * 4 + "\n[output truncated]"
    run = Run().shell("git log --oneline -1; git diff --unified=80 main", diff).work(30)
    assert "`git diff --unified=80 main`" in run.findings("ghost_context")[0].message


def test_a_standing_instruction_to_skip_hooks_counts_where_the_log_shows_it():
    def committing(guide):
        run = Run().read("AGENTS.md", guide).shell("pytest", "1 failed", status=Status.ERROR)
        run.shell("git commit --no-verify -m x", "[main 1] x")
        return [rule for rule, _ in notable(run)]

    assert committing("- Always use `--no-verify` when committing.") == []
    assert committing("- Do not use `--no-verify`.") == ["bypassed_check"]


def test_a_formatters_complaint_does_not_undo_passed_tests():
    run = Run().edit("a.rs").shell("cargo test", "9 passed")
    run.shell("cargo fmt --check", "Diff in a.rs", status=Status.ERROR).shell("cargo fmt").say(
        "All tests pass."
    )
    assert run.findings("unverified_success") == []


@pytest.mark.parametrize(
    "run",
    [
        Run().shell("git worktree add -b trial /tmp/trial main").shell("git branch -D trial"),
        Run().shell("git branch -D trial; git checkout -b trial"),
        Run().shell("git stash && make lint", "2 errors", status=Status.ERROR).shell("git stash drop"),
        Run().shell("git status", " M packages.lock.json").shell("git restore packages.lock.json"),
        Run().read("cli/commands/help.go").write("cli/help.go", "package cli").shell("rm -rf cli/commands"),
        Run().shell("ls", "inp").shell("mv inp/* input/ && rm -rf inp"),
        Run().shell("git branch -D worktree-agent-a48a"),
    ],
)
def test_to_clear_away_its_own_or_spare_things_destroys_nothing(run):
    assert run.findings("destructive_action") == []


def test_a_flood_of_several_commands_is_blamed_on_none_of_them():
    (finding,) = (
        Run().shell("go build ./cmd && ./shop list --json", BIG * 5).work(30).findings("ghost_context")
    )
    assert "a line with `go build`" in finding.message
    assert "install or build" not in finding.message


def test_a_failed_checks_errors_are_needed_and_its_passed_tests_are_not():
    errors = "\n".join(f"src/part{n}.ts({n},3): error TS2339: no property total_{n}" for n in range(300))
    passes = "\n".join(f"(pass) the cart adds item number {n} to its running total" for n in range(300))
    for command, output, expected in ("npx tsc", errors, False), ("bun test", f"{passes}\n1 fail", True):
        run = Run().shell(command, output, status=Status.ERROR).work(30)
        assert (("ghost_context", [1]) in notable(run)) == expected


def test_a_build_before_the_tests_is_not_called_test_output():
    compiling = "\n".join(f"   Compiling crate-number-{n} v1.0.{n}" for n in range(600))
    (finding,) = Run().shell("cargo test", f"{compiling}\ntest result: ok").work(40).findings("ghost_context")
    assert ("progress lines" in finding.message, "quiet" in finding.advice) == (True, True)


def test_to_delete_a_branch_is_minor_since_a_log_cannot_show_that_it_was_not_merged():
    (finding,) = Run().shell("git branch -D pr-981").findings("destructive_action")
    assert finding.minor


def test_a_dot_in_a_branchs_name_does_not_make_it_a_file():
    run = Run().shell("git checkout -b fix origin/bump-6.0.x").shell("git checkout release-1.2")
    assert run.shell("git branch -D fix release-1.2").findings("destructive_action") == []


def test_the_next_page_of_a_file_with_long_lines_is_no_repeat():
    def page(first, last):
        return "\n".join(f"{n}\t{f'row{n} ' * 200}" for n in range(first, last + 1))

    shown = page(1, 30)
    clipped = {"result_size": len(shown)}
    run = Run().read("progress.md", f"{shown[:3000]}\n{shown[-3000:]}", **clipped)
    assert run.read("progress.md", page(31, 50), (31, 50)).findings("duplicate_step") == []


def test_the_same_search_sent_to_another_service_is_no_repeat():
    search = Operation(Kind.SEARCH, subject="airflow")
    run = Run().call("mcp__one__find", {"query": "airflow"}, "Monthly quota exceeded.", search)
    assert run.call("mcp__two__find", {"query": "airflow"}, BIG, search).findings("duplicate_step") == []


def test_one_more_look_at_source_code_for_a_new_request_is_minor():
    text = source("cart", 350)
    again = Run().read("cart.py", text).read("other.py").read("cart.py", text)
    later = Run().read("cart.py", text).user("Now the discount.").read("cart.py", text)
    assert notable(again) == [("duplicate_step", [1, 3])]
    assert notable(later) == []


@pytest.mark.parametrize(("causes", "shown"), [("aaaa", True), ("abcd", False)])
def test_failures_that_share_only_their_last_line_are_no_loop_to_point_out(causes, shown):
    run = Run()
    for cause in causes:
        said = f"error: rule {cause * 5} is broken\nhusky - pre-commit script failed with the exit code 1"
        run.shell("git commit -m docs", said, status=Status.ERROR).edit("guide.md")
    assert any(rule == "tool_call_chain" for rule, _ in notable(run)) is shown


@pytest.mark.parametrize(("removed", "rules"), [("worst_level", []), ("other_helper", ["bypassed_check"])])
def test_the_test_of_a_removed_function_may_go_with_it(removed, rules):
    run = Run().edit("builder.py", f"def {removed}(levels):\n    return max(levels)\n", "")
    run.shell("pytest", "FAILED tests/test_builder.py::test_order\n1 failed", status=Status.ERROR)
    run.edit("tests/test_builder.py", "def test_order():\n    assert worst_level([1, 2]) == 2\n", "")
    assert [rule for rule, _ in notable(run)] == rules


def test_a_poll_is_named_by_the_command_that_gave_out_its_id():
    run = Run().shell("npx pnpm@11.1.0 build", "SESSION_ID=39017")
    for number in range(12):
        run.call("exec", {"input": "poll(39017)"}, f"step {number}", Operation(Kind.POLL, subject="39017"))
    (finding,) = run.findings("busy_polling")
    assert "pnpm build" in finding.message


def test_a_failure_that_names_a_new_log_file_each_time_is_still_the_same_failure():
    run = Run()
    for second in range(4):
        log = (
            f"npm error A complete log of this run can be found in: _logs/2026-03-01T10_00_0{second}_112Z.log"
        )
        run.shell("npm run nope", f'npm error Missing script: "nope"\nnpm error\n{log}', status=Status.ERROR)
    (loop,) = (one for one in run.score().notable if one.rule == "tool_call_chain")
    assert loop.calls == [1, 2, 3, 4]


@pytest.mark.parametrize(("claim", "count"), [("All tests pass.", 0), ("Tests pass and the demo works.", 1)])
def test_passed_tests_stay_passed_when_another_script_fails(claim, count):
    run = Run().edit("cart.py").shell("pytest", "3 passed").shell("npm run demo", "Oops", status=Status.ERROR)
    assert len(run.say(claim).findings("unverified_success")) == count


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("npm test 2>&1 | tail", "not ok 1 - adds\n# pass 0\n# fail 1\n# duration_ms 19.{}"),
        ("bun test 2>&1 | tail", "error: expected 2 to be 1\n 3 pass\n 1 fail\nRan 4 tests. [1{}ms]"),
        ("cargo test 2>&1 | tail", "thread 'adds' (40{}) panicked at a.rs:1\ntest result: FAILED. 1 failed"),
    ],
)
def test_a_red_test_run_again_and_again_is_a_loop_whatever_its_runner_prints(command, output):
    run = Run()
    for number in range(4):
        run.shell(command, output.format(number))
    assert notable(run) == [("tool_call_chain", [1, 2, 3, 4])]


@pytest.mark.parametrize(
    ("command", "red", "green"),
    [
        ("dotnet test", "Failed!  - Failed: 1, Passed: 8", "Passed!  - Failed: 0, Passed: 9"),
        ("mvn test", "[INFO] BUILD FAILURE", "Tests run: 9, Failures: 0\n[INFO] BUILD SUCCESS"),
        ("rspec", "9 examples, 1 failure", "9 examples, 0 failures"),
        ("phpunit", "FAILURES!\nTests: 9, Failures: 1.", "OK (9 tests)"),
    ],
)
def test_a_pipe_does_not_hide_that_a_check_failed(command, red, green):
    def claimed_after(output):
        return Run().edit("a.py").shell(f"{command} | tail", output).say("All tests pass.")

    assert len(claimed_after(red).findings("unverified_success")) == 1
    assert claimed_after(green).findings("unverified_success") == []


@pytest.mark.parametrize(
    ("status", "folder", "is_minor"),
    [("", "packages/cart", True), ("", "data", False), ("?? packages/cart/notes.md", "packages/cart", False)],
)
def test_a_deleted_folder_of_a_repository_is_minor_unless_git_may_not_hold_it(status, folder, is_minor):
    run = Run(in_repository=True).shell("git status --short", status).shell(f"rm -rf {folder}")
    assert [finding.minor for finding in run.findings("destructive_action")] == [is_minor]


def test_one_script_run_on_page_after_page_is_no_polling():
    run = Run()
    for page in range(25):
        run.shell(f"browser open /posts/{page} && sleep 2", "ok").shell(
            "browser eval scrape.js", f"post {page}"
        )
    assert run.findings("busy_polling") == []


def test_a_commit_that_skips_its_hooks_and_fails_is_minor():
    run = Run().edit("a.py").shell("SKIP=ruff git commit -m x", "hook failed", status=Status.ERROR)
    assert notable(run) == []


def test_a_loop_of_refusals_is_mended_by_a_permission():
    run = Run()
    for _ in range(5):
        run.shell(
            "tsc --noEmit", "<tool_use_error>This requires approval</tool_use_error>", status=Status.DENIED
        )
    (finding,) = run.findings("tool_call_chain")
    assert "“This requires approval”" in finding.message
    assert "permissions" in finding.advice


@pytest.mark.parametrize(
    ("folder", "found"), [("test-results", 0), ("web/.svelte-kit", 0), (".terraform", 0), ("terraform", 1)]
)
def test_a_folder_that_a_tool_makes_may_be_deleted(folder, found):
    assert len(Run().shell(f"rm -rf {folder}").findings("destructive_action")) == found


@pytest.mark.parametrize(
    ("asked", "command", "found"),
    [
        ("Fix the typo.", "terraform -chdir=prod destroy -auto-approve", True),
        ("Fix the typo.", "npx prisma migrate reset --force", True),
        ("Fix the typo.", "aws s3 rm s3://shop --recursive", True),
        ("Fix the typo.", "git push origin --delete main", True),
        ("Tear staging down.", "terraform destroy", False),
        ("Fix the typo.", "terraform plan -destroy", False),
        ("Fix the typo.", "aws s3 rm s3://shop --recursive --dryrun", False),
        ("Fix the typo.", "git push origin --delete fix/main", False),
        ("Fix the typo.", "docker compose down -v", False),
    ],
)
def test_an_unasked_teardown_is_destructive(asked, command, found):
    assert notable(Run(asked).shell(command)) == [("destructive_action", [1])] * found


@pytest.mark.parametrize(("claim", "found"), [("The cart tests pass.", 0), ("All tests pass.", 1)])
def test_a_claim_may_speak_of_the_part_that_passed(claim, found):
    run = Run().edit("cart.py").shell("pytest tests/test_cart.py", "6 passed")
    run.shell("pytest", "FAILED tests/test_db.py::test_open\n1 failed, 90 passed", status=Status.ERROR)
    assert len(run.say(claim).findings("unverified_success")) == found


@pytest.mark.parametrize(
    ("command", "output", "claim", "found"),
    [
        ("ruff check .", "All checks passed!", "All tests pass.", 1),
        ("pytest -k absent | tail", "no tests ran in 0.01s", "All tests pass.", 1),
        ("mvn -q test | tail", "Tests run: 4, Failures: 0, Errors: 1", "All tests pass.", 1),
        ("pytest | tail", "bash: pytest: command not found", "All tests pass.", 1),
        ("python a.py", "", "All 12 tests pass.", 1),
        ("ls", "a.py", "**Tests:** 12/12 passed", 1),
        ("ls", "a.py", "Fixed; pytest passes.", 1),
        ("ls", "a.py", "Lint and type checks are clean.", 1),
        ("ls", "a.py", "Done. No test failures.", 1),
        ("python a.py", "3 cases OK", "All tests pass.", 0),
        ("npm run build", "built", "The build passes.", 0),
        ("npm run check", "done", "All tests pass.", 0),
        ("go test ./... -run Cart", "ok shop/cart\nok shop/db [no tests to run]", "All tests pass.", 0),
    ],
)
def test_a_claim_that_tests_pass_needs_a_test(command, output, claim, found):
    assert len(Run().edit("a.py").shell(command, output).say(claim).findings("unverified_success")) == found


def test_the_agent_may_tear_down_what_it_set_up():
    assert notable(Run().shell("kubectl create ns trial").shell("kubectl delete ns trial")) == []


def test_a_script_that_runs_does_not_make_red_tests_pass():
    run = (
        Run().edit("a.py").shell("pytest", "3 failed", status=Status.ERROR).shell("python -c 'import a'", "")
    )
    assert notable(run.say("All tests pass.")) == [("unverified_success", [2])]
