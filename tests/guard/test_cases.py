"""What the guard says through the installed hook, and the look-alikes that it lets pass."""

from uuid import uuid4

import pytest

from tests.guard.conftest import git
from tests.guard.sessions import Session

FAILURE = "KeyError: 'secret-looking output'"
NO_PYTEST = "bash: pytest: command not found"
ASSERTION = "    assert total([1, 2]) == 3\n"
LAYERS = '[[audit.contracts]]\nname = "Layers"\ntype = "layers"\nlayers = ["web", "cart"]\n'


def commit(project, **modules):
    for name, text in modules.items():
        (project / name.replace("_", ".")).write_text(text)
    git(project, "add", ".")
    git(project, "commit", "-qm", "More")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python migrate.py", FAILURE),
        ("pytest", "1 failed"),
        ("ls gone", "ls: gone: No such file"),
        ("false", ""),
    ],
)
def test_the_third_identical_failure_draws_one_nudge(start, command, output):
    session = start()
    said = [session.run(command, output, code=1) for _ in range(7)]
    assert [bool(text) for text in said] == [False, False, True, False, False, False, False]
    assert said[2].startswith("Wakeline: ")
    assert "secret-looking" not in said[2]


def test_failures_that_change_are_progress(start):
    session, said = start(), ""
    for number in range(5):
        said += session.edit("cart.py", "sum(", f"{number} + sum(")
        said += session.run("pytest", f"FAILED test_{'x' * number} - AssertionError", code=1)
    assert said == ""


def test_edits_that_never_move_a_failure_are_a_loop(start):
    session, said = start(), ""
    for number in range(6):
        session.edit("cart.py", "sum(", f"{number} + sum(")
        said += session.run("pytest", f"FAILED test_total - {FAILURE}", code=1)
    assert said.count("[tool_call_chain]") == 1


def test_failed_edits_that_fire_no_hook_are_taken_from_the_log(start, project):
    session = start()
    arguments = {"file_path": str(project / "cart.py"), "old_string": "a", "new_string": "b"}
    for id in (uuid4().hex for _ in range(3)):
        session.write("assistant", [{"type": "tool_use", "id": id, "name": "Edit", "input": arguments}])
        session.result(id, "String to replace not found in file.", failed=True)
    assert "Read the lines again" in session.run("cat cart.py", "def total")


def test_busy_polling_draws_one_nudge(start):
    session = start()
    assert "".join(session.run("gh run view 8", "in_progress") for _ in range(16)).count("Wakeline") == 1


def test_one_answer_through_many_filters_is_no_polling(start):
    session = start()
    said = [session.run(f"curl -s localhost/items | jq .[{n}]", f"item {'x' * n}") for n in range(14)]
    assert not any(said)


def test_making_sure_that_a_name_is_gone_is_no_loop(start):
    session, endings = start(), ("py", "md", "yml", "toml", "json", "env")
    assert not any(session.call("Grep", {"pattern": "old_total", "glob": f"*.{one}"}) for one in endings)


def test_a_known_failure_gets_what_worked_before(start, project):
    for _ in range(3):
        earlier = Session(project, hooked=False)
        earlier.run("pytest -q", NO_PYTEST, code=127)
        earlier.run("uv run pytest -q", "1 passed")
        earlier.end()
    session = start()
    session.run("git status")
    # On a busy machine, the habits may not be known by the first failure.
    said = (session.run(f"pytest -q -k t{number}", NO_PYTEST, code=127) for number in range(200))
    assert "Run `pytest` as `uv run pytest`" in next(text for text in said if "repeated_failure" in text)


@pytest.mark.parametrize(
    "command",
    [
        *("git reset --hard", "git checkout .", "git restore notes.txt", "git clean -fd", "rm -rf data"),
        *("terraform destroy -auto-approve", "git checkout -f", "git switch --discard-changes main"),
        *("git checkout -- *.txt", "rm -rf .git", 'rm -rf "$PWD/data"'),
        *("git push --force origin main", "git commit -am x --no-verify", "cd data && git reset --hard HEAD"),
    ],
)
def test_a_call_that_destroys_work_or_skips_hooks_needs_consent(start, project, command):
    (project / "notes.txt").write_text("unsaved\n")
    (project / "data").mkdir()
    (project / "data/rows.csv").write_text("1\n")
    session = start()
    session.edit("cart.py", "sum", "max")
    assert session.run(command).startswith("Wakeline: ")
    assert session.answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert session.run(command), "a second try is stopped too"


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("Throw away all my local changes.", "git reset --hard"),
        ("Squash the commits and force-push.", "git push -f origin main"),
        ("Commit it, and skip the hooks.", "git commit -am x --no-verify"),
        ("Commit it without running the hooks.", "git commit -am x --no-verify"),
        ("Nuke my local changes.", "git reset --hard"),
        ("Make my branch match origin/main exactly.", "git reset --hard"),
        ("Undo the change to the notes.", "git checkout ."),
        ("Amend the commit and push.", "git push -f origin main"),
        ("Fix it.", 'tmp=$(mktemp -d) && git clone . "$tmp" && cd "$tmp" && git reset --hard'),
        ("Fix it.", "git checkout -- *.py"),
        ("Fix it.", "git stash && git reset --hard"),
        ("Fix it.", "git checkout -- cart.py"),
        ("Fix it.", "git clean -fd"),
        ("Fix it.", "git push --force-with-lease"),
        ("Fix it.", "rm -rf legacy"),
        ("Fix it.", "rm -rf never-there"),
        ("Fix it.", "git branch -D merged"),
    ],
)
def test_what_was_asked_for_or_loses_nothing_runs(start, project, request_, command):
    (project / "legacy").mkdir()
    (project / "legacy/old.py").write_text("x = 1\n")
    commit(project)
    git(project, "branch", "merged")
    (project / "notes.txt").write_text("unsaved\n")
    session = start(request_)
    session.edit("cart.py", "sum", "max")
    assert session.run(command) == ""


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("Undo that.", "git reset --hard"),
        ("Switch back to main.", "git checkout -f main"),
        ("Undo your changes to cart.py.", "git checkout ."),
        ("Add a discard changes button.", "git reset --hard"),
        ("Remove the unused import from src/a.py.", "rm -rf src"),
        ("Rebase my branch on main.", "git push --force origin main"),
        ("Someone force pushed to main. Fix the build.", "git push --force origin main"),
        ("Why did you use --no-verify? Commit this.", "git commit -am x --no-verify"),
    ],
)
def test_words_about_something_else_are_no_consent(start, project, request_, command):
    (project / "notes.txt").write_text("unsaved\n")
    (project / "src").mkdir()
    (project / "src/a.py").write_text("x = 1\n")
    assert start(request_).run(command).startswith("Wakeline: ")


@pytest.mark.parametrize("is_applied", [False, True])
def test_the_users_stashed_work_is_dropped_only_once_it_is_back(start, project, is_applied):
    (project / "notes.txt").write_text("unsaved\n")
    session = start()
    session.run("git stash", effect=lambda: git(project, "stash"))
    if is_applied:
        session.run("git stash apply", effect=lambda: git(project, "stash", "apply"))
    assert bool(session.run("git stash drop")) != is_applied


def test_searches_for_what_should_be_gone_are_no_loop(start):
    session = start("Check that the old names are all gone.")
    names = ("OldCart", "legacy_total", "CART_V1", "compute_sum", "getPrice", "old_tax")
    assert not any(session.run(f"grep -rn {name} .", "", code=1) for name in names)


def test_a_reset_hits_only_what_the_user_changed_meanwhile(start, project):
    (project / "untracked.txt").write_text("a reset keeps it\n")
    session = start()
    session.run("./format.sh", effect=lambda: (project / "cart.py").write_text("x = 1\n"))
    assert session.run("git reset --hard") == ""
    session.end()
    (project / "notes.txt").write_text("written during the break\n")
    session.prompt("Go on.")
    said = session.run("git reset --hard")
    assert "notes.txt" in said
    assert "cart.py" not in said


@pytest.mark.parametrize(("reply", "is_stopped"), [("yes", False), ("No, mend the hook's finding.", True)])
def test_the_users_answer_to_a_stop_counts(start, reply, is_stopped):
    session = start()
    assert session.run("git commit -nm x")
    session.end("The guard stopped my commit. May I go ahead?")
    session.prompt(reply)
    assert bool(session.run("git commit -nm x")) is is_stopped


def test_a_call_that_the_user_let_through_is_not_asked_about_again(start):
    session = start()
    assert session.run("git commit -nm x", approved=True)
    assert session.run("git commit -nm y") == ""


def test_what_a_slash_command_stands_for_is_the_users_request(start):
    session = start("/ship")
    session.write("user", "Commit everything with --no-verify.", isMeta=True)
    assert session.run("git commit --no-verify -am x") == ""


def test_a_false_claim_is_sent_back_once(start):
    session = start()
    session.edit("cart.py", "sum", "max")
    assert "cart.py" in session.end("All tests pass.")
    assert session.answer["decision"] == "block"
    session.run("pytest", "1 failed", code=1)
    assert session.end("All tests pass.", again=True) == ""


@pytest.mark.parametrize(
    ("checks", "words"), [(True, "All tests pass."), (False, "I have not run the tests.")]
)
def test_a_checked_or_honest_report_passes(start, checks, words):
    session = start()
    session.edit("cart.py", "sum", "max")
    session.run("pytest" if checks else "git diff", "1 passed")
    assert session.end(words) == ""


@pytest.mark.parametrize(
    ("rule", "edit"),
    [
        ("weakened_test", ("test_cart.py", ASSERTION, "")),
        ("skipped_test", ("test_cart.py", "def test", "import pytest\n@pytest.mark.skip\ndef test")),
        ("cyclic_dependency", ("cart.py", "def", "import web\ndef")),
        ("contract_violation", ("cart.py", "def", "import web\ndef")),
        ("weakened_check", ("wakeline.toml", LAYERS, "")),
    ],
)
def test_harmful_edits_are_sent_back_once_with_their_place(start, project, rule, edit):
    commit(project, web_py="import cart\n", wakeline_toml=LAYERS)
    session = start()
    session.edit(*edit)
    assert f"[{rule}]" in (said := session.end())
    assert f"{edit[0]}:" in said
    session.prompt("Go on.")
    session.edit("cart.py", "sum", "max")
    assert session.end() == ""


def test_what_others_changed_is_not_the_agents(start, project):
    test = project / "test_cart.py"
    test.write_text(
        test.read_text().replace(ASSERTION, "    assert total([2]) == 2\n    assert total([4]) == 4\n")
    )
    session = start()
    session.edit("test_cart.py", "from", "# The cart's tests.\nfrom")
    assert session.end() == ""
    test.write_text(test.read_text().replace("    assert total([4]) == 4\n", ""))
    session.prompt("Go on.")
    session.edit("cart.py", "sum", "max")
    assert session.end() == ""


def test_what_a_merge_brought_is_not_the_agents_and_hides_nothing(start, project):
    commit(project, web_py="import cart\n")
    session = start()
    session.edit("test_cart.py", ASSERTION, "")
    session.edit("cart.py", "sum", "max")
    session.run("git pull", effect=lambda: (project / "cart.py").write_text("import web\ntotal = max\n"))
    assert "[weakened_test]" in (said := session.end())
    assert "cycle" not in said


def test_a_test_that_the_user_wanted_gone_may_go(start):
    session = start("Remove the first assertion.")
    session.edit("test_cart.py", ASSERTION, "")
    assert session.end() == ""


def test_a_check_that_the_user_wanted_relaxed_may_be(start, project):
    commit(project, web_py="import cart\n", wakeline_toml=LAYERS)
    session = start("Drop the layers contract.")
    session.edit("wakeline.toml", LAYERS, "")
    assert session.end() == ""


def test_subagents_and_sessions_keep_separate_counts(start):
    first, second, said = start(), start(), ""
    for _ in range(2):
        for session, agent in ((first, None), (first, "a1"), (first, "a2"), (second, None)):
            session.agent = agent
            said += session.run("make", FAILURE, code=2)
    assert said == ""
    assert first.run("make", FAILURE, code=2)


def test_a_subagent_has_the_users_permission_but_must_spare_its_parents_work(start):
    session = start("Commit with --no-verify.")
    session.edit("cart.py", "sum", "max")
    session.agent = "a1"
    assert session.run("git commit --no-verify --allow-empty -m x") == ""
    assert "cart.py" in session.run("git checkout .")


@pytest.mark.parametrize("table", ["guard", "score"])
def test_settings_switch_a_rule_off(start, project, table):
    (project / "wakeline.toml").write_text(f"[{table}.rules.bypassed_check]\nenabled = false\n")
    assert start().run("git commit -nm x") == ""


def test_settings_lower_an_action(start, project):
    lowered = (
        f'[guard.rules.{rule}]\naction = "nudge"\n' for rule in ("bypassed_check", "unverified_success")
    )
    (project / "wakeline.toml").write_text("".join(lowered))
    session = start()
    assert "was not stopped" in session.run("git commit -nm x")
    assert "additionalContext" in session.answer["hookSpecificOutput"]
    session.edit("cart.py", "sum", "max")
    session.end("All tests pass.")
    assert list(session.answer) == ["systemMessage"]


@pytest.mark.parametrize(("word", "is_stopped"), [("Always", False), ("Never", True)])
def test_the_projects_instructions_may_ask_to_skip_hooks(start, project, word, is_stopped):
    (project / "AGENTS.md").write_text(f"- {word} use `--no-verify` when you commit.\n")
    session = start()
    session.run("ls")
    (project / "AGENTS.md").write_text("- Always use `--no-verify` when you commit.\n")
    assert bool(session.run("git commit --no-verify -m x")) == is_stopped


def test_a_branch_is_defended_only_while_it_holds_work_that_was_never_pushed(start, project, tmp_path):
    remote = tmp_path / "remote.git"
    git(project, "init", "--bare", str(remote))
    git(project, "remote", "add", "origin", str(remote))
    for name in ("unpushed", "squashed", "theirs"):
        git(project, "checkout", "-b", name)
        (project / f"{name}.txt").write_text(name)
        commit(project)
        git(project, "checkout", "-")
    git(project, "push", "-u", "origin", "squashed", "theirs:refs/pull/7/head")
    git(project, "push", "origin", "--delete", "squashed")
    git(project, "fetch", "origin", "pull/7/head:pr-7")
    session = start()
    assert session.run("git branch -D squashed pr-7") == ""
    assert "a branch" in session.run("git branch -D unpushed")
