import json
import os
import subprocess

import pytest

import wakeline
from tests.review.repository import Repository, effects, long_function
from wakeline import WakelineError


def long_names(review):
    return sorted(finding.symbol.rpartition(".")[2] for finding in review.findings)


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def test_every_kind_of_change_counts_and_nothing_is_touched(repo):
    repo.git("switch", "--create", "feature")
    repo.commit({"shop/a.py": long_function("committed"), ".gitignore": "ignored.py\n"})
    repo.write({"shop/b.py": long_function("staged")}).git("add", "shop/b.py")
    repo.write({"shop/cart.py": long_function("unstaged"), "shop/c.py": long_function("untracked")})
    repo.write(
        {"ignored.py": long_function("no"), "env/pyvenv.cfg": "", "env/bin/x.py": long_function("nor")}
    )
    os.utime(repo.folder / "shop/a.py", (1, 1))  # git would refresh the index for this
    before = snapshot(repo.folder)
    assert long_names(repo.review(base=None)) == ["committed", "staged", "unstaged", "untracked"]
    assert long_names(repo.review(base="main", head="feature")) == ["committed"]
    assert long_names(repo.review(base=None, staged=True)) == ["staged"]
    assert snapshot(repo.folder) == before


def test_what_the_base_gained_since_the_fork_is_not_undone(repo):
    repo.git("branch", "feature")
    repo.commit({"shop/a.py": long_function("later")})
    repo.git("switch", "feature")
    assert repo.review(base="main").findings == []


def test_nothing_of_the_repository_is_run(repo, tmp_path):
    repo.commit({".gitattributes": "*.py filter=own diff=own\n"})
    for key in (
        "core.fsmonitor",
        "filter.own.clean",
        "filter.own.smudge",
        "diff.own.textconv",
        "diff.external",
    ):
        repo.git("config", key, f"touch {tmp_path}/ran; cat")
    repo.write({"shop/cart.py": long_function("new")})
    assert long_names(repo.review(limits_from_history=True, select="long_method")) == ["new"]
    assert not (tmp_path / "ran").exists()


def test_worktrees_submodules_binaries_odd_names_and_subfolders(repo, tmp_path, cli):
    library = Repository(tmp_path / "library", {"lib.py": long_function("foreign")})
    repo.git("worktree", "add", tmp_path / "tree")
    tree = Repository(tmp_path / "tree")
    tree.git("submodule", "add", library.folder, "library")
    names = ["--output=x.py", "a b/ü'\"[*].py", "line\nbreak.py", ":(top)x.py", os.fsdecode(b"caf\xe9.py")]
    tree.write({name: long_function(f"f{at}") for at, name in enumerate(names)})
    tree.write({"logo.png": b"\x89PNG\0", "clip.ts": b"G\0\xff\x01" * 500})
    (tree.folder / "link.py").symlink_to(library.folder / "lib.py")
    for head in ([], ["--head", "HEAD"]):
        done = cli(
            "review", "--base=main", "--select=long_method", "--format=json", *head, cwd=tree.folder / "shop"
        )
        review = json.loads(done.stdout)
        assert sorted(one["path"] for one in review["findings"]) == sorted([*names[:-1], "caf.py"])
        assert review["reasons"] == ["1 of 4 limits breached", "5 findings introduced"]
        tree.commit()


def test_sparse_and_crlf_checkouts_are_no_change(repo, tmp_path):
    repo.commit({"other/a.py": long_function("away"), "shop/b.py": 'TEXT = """a\nb"""\n'})
    repo.git("clone", "--config", "core.autocrlf=true", repo.folder, tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.git("sparse-checkout", "set", "shop")
    assert b"\r\n" in (clone.folder / "shop/b.py").read_bytes()
    review = clone.review(base=None)
    assert (review.base.ref, review.coverage.edited, review.findings) == ("origin/main", 0, [])


def test_a_project_with_its_own_settings_is_reviewed_by_itself(repo):
    repo.commit({"api/wakeline.toml": '[audit]\nexclude = ["/old.py"]\n', "api/a.py": "A = 1\n"})
    repo.write({f"{path}.py": long_function(path[-3:]) for path in ("api/old", "api/new", "shop/out")})
    review = wakeline.review(repo.folder / "api", select="long_method")
    assert (review.root, effects(review)) == ("api", [("introduced", "long_method", "new.new")])


def test_without_a_repository_or_commits_the_mend_is_named(tmp_path, cli):
    assert "git init" in cli("review", code=2).stderr
    repo = Repository(tmp_path).write({"a.py": long_function("first")})
    assert "git commit" in cli("review", "--base", "main", code=2).stderr
    repo.git("add", "a.py")
    assert long_names(repo.review(base=None, staged=True)) == ["first"]


@pytest.mark.parametrize(
    "ref", ["nope", "--output=made", "-h", "--all", "", "HEAD:shop", "main..main", "^main"]
)
@pytest.mark.parametrize("option", ["base", "head"])
def test_an_unknown_ref_is_never_an_option(repo, ref, option):
    with pytest.raises(WakelineError, match=r"Unknown ref.*git branch"):
        repo.review(**{option: ref})
    assert repo.git("status", "--porcelain") == ""


def test_a_clone_of_one_branch_is_not_compared_with_itself(repo, tmp_path):
    repo.git("switch", "--create", "feature")
    repo.commit({"shop/a.py": long_function("new")})
    repo.git("switch", "main")
    repo.git("clone", "--depth=1", "--branch=feature", repo.folder.as_uri(), tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    with pytest.raises(WakelineError, match="default branch") as error:
        clone.review(base=None)
    subprocess.run(["sh", "-c", str(error.value).partition("run: ")[2]], cwd=clone.folder, check=True)
    assert long_names(clone.review(base=None)) == ["new"]


def test_the_commands_that_a_shallow_clone_is_given_mend_it(repo, tmp_path):
    repo.git("switch", "--create", "feature")
    repo.commit({"shop/a.py": long_function("new")})
    for name, options in (("one", []), ("all", ["--no-single-branch"])):
        repo.git("clone", "--depth=1", *options, repo.folder.as_uri(), tmp_path / name)
        clone = Repository(tmp_path / name)
        with pytest.raises(WakelineError, match="git fetch --unshallow") as error:
            clone.review(base="origin/main")
        mend = "git fetch" + str(error.value).partition("git fetch")[2].partition(" (")[0]
        subprocess.run(mend.split(), cwd=clone.folder, check=True)
        assert long_names(clone.review(base="origin/main")) == ["new"]


def test_a_cached_review_follows_the_files_and_the_settings(repo):
    repo.write({"shop/cart.py": long_function("total")})
    first = repo.review()
    assert long_names(first) == ["total"]
    assert repo.review() == first == repo.review(cache=False)
    assert repo.review(ignore=["long_method"]).findings == []
    repo.write({"shop/cart.py": "RATE = 2\n"})
    assert repo.review().findings == []


def test_staged_files_pass_before_there_is_any_source(tmp_path):
    repo = Repository(tmp_path, {"README.md": "Shop\n"}).write({"NOTES.md": "Later\n"})
    repo.git("add", "NOTES.md")
    assert wakeline.review(tmp_path, staged=True, fail_on="fail").verdict == "pass"
    with pytest.raises(wakeline.WakelineError, match="Neither version"):
        repo.review()
