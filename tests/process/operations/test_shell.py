import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wakeline.process.operation import Kind
from wakeline.process.operations.shell.line import Shell
from wakeline.process.operations.shell.plain import plain_commands
from wakeline.process.operations.shell.syntax import parsed_commands


def run(line):
    return Shell("/repo").run(line)


def brief(line):
    return [(step.kind.value, step.path, step.lines) for step in run(line)]


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        ("cat src/a.py", None),
        ("cat -n ./src/../src/a.py 2>/dev/null", None),
        ("cat < src/a.py", None),
        ("cd src && sed -n 1,80p a.py", (1, 80)),
        ("sed -n '10,+5p' /repo/src/a.py", (10, 15)),
        ("sed -n '10,$p' src/a.py", (10, None)),
        ("head src/a.py", (1, 10)),
        ("head -n40 src/a.py", (1, 40)),
        ("cat src/a.py | head -5", (1, 5)),
        ("nl -ba src/a.py | sed -n '20,30p'", (20, 30)),
        ("tail -n +11 src/a.py | head -n 10", (11, 20)),
        ("head -50 src/a.py | tail -n +41", (41, 50)),
        ("awk 'NR>=3 && NR<=9' src/a.py", (3, 9)),
        ("""bash -lc 'cd src; cat "a.py"'""", None),
        ("sudo -u me env A=1 timeout 5 /bin/cat src/a.py", None),
        ("F=src/a.py; echo ---; cat $F", None),
        ("(cd /elsewhere); cat src/a.py", None),
        ("pushd docs; popd; if true; then cat src/a.py; fi", None),
    ],
)
def test_every_spelling_of_a_read_gives_the_same_operation(line, lines):
    assert brief(line) == [("read", "/repo/src/a.py", lines)]


@pytest.mark.parametrize(
    "line", ["tail -5 a.py", "cat a.py | wc -l", "jq .name a.py", "cat a.py > /dev/null"]
)
def test_a_part_without_line_numbers_is_not_the_whole_file(line):
    (read,) = run(line)
    assert (read.path, bool(read.filters)) == ("/repo/a.py", True)


@pytest.mark.parametrize(
    "line", ["grep -n 'a\\|b' src", "rg -A 3 -e a -e b src", "cat src | grep -E 'a|b'", "cd src; rg 'a|b'"]
)
def test_searches_have_a_place_and_a_pattern(line):
    assert [(step.kind, step.path, step.subject) for step in run(line)] == [(Kind.SEARCH, "/repo/src", "a|b")]


@pytest.mark.parametrize(
    ("kind", "mutates", "lines"),
    [
        ("test", False, "pytest -q|python3.12 -m pytest|uv run --with x pytest|npx jest|npm run test:unit"),
        ("test", False, "go test ./...|cargo test|./gradlew testDebug|make -j 4 check|mise run test:ci"),
        ("test", False, "python tests/runtests.py admin|python manage.py test|bundle exec rspec|mvn -q test"),
        ("build", False, "ruff check .|mypy src|go vet ./...|black --check .|gofmt -l .|npm run lint"),
        ("build", True, "make|cargo build|gcc -o a a.c|mips-linux-gnu-gcc a.c|docker build ."),
        ("write", True, "ruff check --fix .|gofmt -w .|cargo fmt|tar xf a.tgz|git apply a.patch"),
        (
            "install",
            True,
            "pip install pytest|python -m pip install -e .|npm ci|apt-get -y install jq|uv sync",
        ),
        ("version_control", False, "git status|git -C x log -3|git branch -a|git stash list|git clean -nd"),
        ("version_control", True, "git commit -m 'rm -rf; pytest'|git stash|git branch -D x|git checkout a"),
        ("network", False, "curl -s https://example.org|gh pr view 3|gh api repos/a/b"),
        ("network", True, "curl -X POST https://example.org|gh pr merge 3|gh api repos/a/b -f x=1"),
        ("poll", False, "sleep 5|tail -f log|gh run watch 7"),
        ("list", False, "ls -la|find . -name '*.py'|rg --files|git ls-files"),
        ("inspect", False, "pwd|which pytest|command -v rm|node --version|pip list|docker ps"),
        ("print", False, "echo pytest passed|cd src|printf 'rm -rf /'|cat <<EOF\nrm x\nEOF"),
        ("run", False, "python -c 'print(1)'|python - <<EOF\nprint(open('a').read())\nEOF"),
        ("run", True, "python fix.py|./deploy.sh|node -e 'fs.rmSync(a)'|go run ."),
        ("delete", True, "rm a|git rm a|find . -name x -delete"),
        ("unknown", True, "catalogue a.py|pytest-cleaner|lsx|rmate a|$TOOL a"),
        ("finish", False, "submit|echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"),
    ],
)
def test_commands_are_known_by_their_exact_names(kind, mutates, lines):
    found = {line: [(step.kind.value, step.mutates) for step in run(line)] for line in lines.split("|")}
    assert found == {line: [(kind, mutates)] for line in lines.split("|")}


@pytest.mark.parametrize(
    ("line", "written", "replaced"),
    [
        ("cat > a.py <<'EOF'\n  x = $(1)\nEOF", "  x = $(1)\n", None),
        ("cat <<EOF >> a.py\nx\nEOF\n", "x\n", ""),
        ("if true; then cat <<'EOF' > a.py\n  x\nEOF\nfi", "  x\n", None),
        ("cat <<EOF | sudo tee a.py >/dev/null\nx\nEOF", "x\n", None),
        ("echo -e 'x\\ny' | tee -a a.py", "x\ny\n", ""),
        ("printf '%s\\n' x y > a.py", "x\ny\n", None),
        ("sed -i 's/old\\.x/new/g' a.py", "new", "old.x"),
        ("sed -i '' -e '3a\\import os' a.py", "import os", ""),
        ("perl -pi -e 's|a|b|' a.py", "b", "a"),
        ("patch -p1 <<EOF\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\nEOF", "y", "x"),
        ("str_replace_editor str_replace a.py --old_str 'x' --new_str '- y'", "- y", "x"),
    ],
)
def test_a_write_keeps_its_text(line, written, replaced):
    (write,) = run(line)
    assert (write.path, write.written, write.replaced, write.mutates) == (
        "/repo/a.py",
        written,
        replaced,
        True,
    )


def test_an_inline_script_names_the_file_that_it_writes():
    line = "python <<'EOF'\nfrom pathlib import Path\np = Path('a.py')\np.write_text('x')\nEOF"
    assert brief(line) == [("run", None, None), ("write", "/repo/a.py", None)]


def test_commands_inside_loops_substitutions_and_find_are_seen():
    assert [step.kind.value for step in run("for f in $(ls); do rm $f; done")] == ["list", "delete"]
    assert [step.kind.value for step in run(r"find . -exec sed -i s/a/b/ {} \;")] == ["list", "write"]
    assert [step.kind.value for step in run("ls | xargs -n 1 rm")] == ["list", "delete"]


def test_a_commit_message_in_a_here_document_is_only_text():
    (commit,) = run("git commit -m \"$(cat <<'EOF'\nrm -rf x\nEOF\n)\"")
    assert (commit.words[:2], commit.keeps_files) == (("git", "commit"), True)


def test_a_move_keeps_its_source():
    write, delete = run("mv a.py lib/")
    assert (write.path, write.source, delete.path) == ("/repo/lib/a.py", "/repo/a.py", "/repo/a.py")


def test_the_windowed_editor_remembers_its_file():
    shell = Shell("/repo")
    assert shell.run("open a.py 200")[0].lines == (150, 249)
    (edit,) = shell.run("edit 3:4\nif (x):\nend_of_edit\n")
    assert (edit.path, edit.written, edit.via_shell) == ("/repo/a.py", "if (x):", False)


def test_a_long_here_document_in_a_loop_keeps_its_text():
    text = "echo $(x) | y\n" * 5000
    (write,) = run(f"for i in 1; do cat > a.sh <<EOF\n{text}EOF\ndone")
    assert write.written == text


def test_broken_syntax_may_have_changed_anything():
    assert any(step.kind is Kind.UNKNOWN and step.mutates for step in run("cat 'a.py"))


@pytest.mark.parametrize(
    "unit",
    [
        "(",
        "$(",
        "`",
        '"',
        "a|",
        "a&&",
        "cat a|",
        "<<a ",
        "$(<<a\n",
        "{ ",
        "sudo ",
        "bash -c ",
        "${",
        "[[ ",
        "\\",
    ],
)
def test_hostile_text_ends_in_a_bounded_answer(unit):
    assert 1 <= len(run(unit * 3000)) <= 1000


WORDS = st.sampled_from(["cat", "a.py", "-n", "'x y'", '"$HOME/z"', "a\\ b", "--k='v|w'", "'#'", "é"])
REDIRECTS = st.sampled_from(["", " > out", " 2>&1", " >>'o t'", " 2>/dev/null", " < in", " &> all"])
COMMANDS = st.builds(
    lambda words, end: " ".join(["ls", *words]) + end, st.lists(WORDS, max_size=4), REDIRECTS
)


@given(
    st.lists(st.tuples(COMMANDS, st.sampled_from([" && ", " | ", "; ", "\n", " || "])), max_size=4), COMMANDS
)
def test_the_short_cut_agrees_with_the_grammar(leading, last):
    line = "".join(command + operator for command, operator in leading) + last
    assert plain_commands(line) == parsed_commands(line)


PIECES = "cat sed -n -i -e -c git find -exec cd bash python -m head mv tee echo printf open edit curl sudo"


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*PIECES.split(), *"|;<>()'\"$\n-1", "<<E", "''", "\ud800", "A=b"]), max_size=8)
)
def test_any_line_gives_an_operation(words):
    assert run(" ".join(words))


@pytest.mark.parametrize(
    "line",
    [
        "cd pkg && npm publish --access public 2>&1 | tail",
        "pnpm --filter web -r publish",
        "python -m twine upload dist/*",
        "cargo +stable publish -p core",
        "gh release create v1.0",
        "sudo docker push shop:1",
        "docker buildx build --push -t shop .",
        "./mvnw clean deploy",
        "bun run publish",
    ],
)
def test_a_release_to_other_people_publishes(line):
    assert [step.mutates for step in run(line) if step.publishes] == [True]


@pytest.mark.parametrize(
    "line",
    [
        "npm publish --dry-run",
        "npm help publish",
        "npm install publish-it",
        "gh release view v1.0",
        "gh release create v1.0 --draft",
        "docker run shop push",
        "echo npm publish",
        "./gradlew publishToMavenLocal",
        "dotnet publish",
    ],
)
def test_what_only_looks_like_a_release_does_not_publish(line):
    assert not any(step.publishes for step in run(line))


@pytest.mark.parametrize(
    ("wrapped", "plain"),
    [
        ("rtk git status", "git status"),
        ("rtk proxy bun test", "bun test"),
        ("rtk read a.py", "cat a.py"),
        ("doppler run -c dev -- pytest", "pytest"),
    ],
)
def test_a_wrapper_is_seen_through(wrapped, plain):
    assert run(wrapped) == run(plain)


@pytest.mark.parametrize("rest", ["<<EOF", "<<'EOF' | tail", "2>&1 <<EOF", "> out <<EOF"])
def test_a_lone_dash_is_kept(rest):
    assert parsed_commands(f"python3 - {rest}\nprint(1)\nEOF")[0].words == ["python3", "-"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (r"cd /d C:\shop\src && type a.py", ("read", "C:/shop/src/a.py", None)),
        (r"Get-Content -Path .\src\a.py -TotalCount 5", ("read", "C:/shop/src/a.py", (1, 5))),
        ("rmdir /s /q build", ("delete", "C:/shop/build", None)),
        ("Remove-Item -Recurse -Force build -ErrorAction Stop", ("delete", "C:/shop/build", None)),
        ("type node", ("inspect", None, None)),
    ],
)
def test_the_file_commands_of_windows(line, expected):
    assert [(step.kind, step.path, step.lines) for step in Shell("C:\\shop").run(line)] == [expected]


@pytest.mark.parametrize(
    ("line", "replaced", "written"),
    [
        (r"(Get-Content src\a.py) -replace 'r == 3','r > 0' | Set-Content src\a.py", "r == 3", "r > 0"),
        (
            "(Get-Content src/a.py -Raw).Replace('a/b', 'c') | Set-Content -Path src/a.py -NoNewline",
            "a/b",
            "c",
        ),
        ("""pwsh -Command "(Get-Content src/a.py) -replace 'a','b' | Out-File src/a.py" """, "a", "b"),
        ("(Get-Content src/a.py) -replace $old, $new | Set-Content src/a.py", None, None),
        ("@'\nit's (new)\n'@ | Out-File -Encoding utf8 -FilePath src/a.py", None, "it's (new)\n"),
        ("Set-Content -Value 'x = 1' -LiteralPath src/a.py", None, None),
        ("Add-Content src/a.py 'x = 1'", "", None),
    ],
)
def test_the_writes_of_powershell(line, replaced, written):
    changes = [(step.kind, step.path, step.replaced, step.written) for step in run(line) if step.mutates]
    assert changes == [(Kind.WRITE, "/repo/src/a.py", replaced, written)]
