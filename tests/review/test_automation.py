"""The hook and the Action, with this installation in place of the one that they would make."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.review.repository import Repository, long_function

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
LAYERS = {
    "wakeline.toml": '[[audit.contracts]]\ntype = "layers"\nlayers = ["shop.web", "shop.cart"]\n',
    "shop/web.py": "USER = 1\n",
}
BREACH = {"shop/cart.py": "from shop import web\n"}


def install_hook(repo, monkeypatch, files, **options):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system", **options}]}]}
    repo.commit({**files, ".pre-commit-config.yaml": yaml.dump(config)})
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.folder, check=True)


def test_the_hook_sees_a_commit_that_only_deletes_a_go_test(repo, monkeypatch):
    files = {
        "cart.go": "package shop\nfunc Total() int { return 1 }\n",
        "cart_test.go": 'package shop\nfunc TestTotal(t *testing.T) { if Total() != 1 { t.Fatal("no") } }\n',
    }
    install_hook(repo, monkeypatch, files, args=["--fail-on", "deleted_test"])
    repo.git("rm", "cart_test.go")
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        repo.git("commit", "--message", "Tidy up")
    assert b"TestTotal is deleted" in stopped.value.stderr


def test_the_hook_stops_a_commit_that_breaks_a_contract(repo, monkeypatch):
    install_hook(repo, monkeypatch, LAYERS)
    # With --all or a path, git hands the hook an index of its own.
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        repo.write(BREACH).git("commit", "--all", "--message", "Breach")
    assert b"contract_violation" in stopped.value.stderr
    repo.git("add", "shop/cart.py")
    repo.write({"shop/web.py": long_function("long")}).git(
        "commit", "--message", "Only a warning", "shop/web.py"
    )
    assert repo.git("status", "--porcelain") == "M  shop/cart.py"


def test_the_actions_script_writes_its_reports_and_then_fails(repo, tmp_path):
    repo.commit(LAYERS)
    repo.git("clone", repo.folder, tmp_path / "clone")
    Repository(tmp_path / "clone", {**BREACH, "json.py": "raise SystemExit('the repository ran')\n"})
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    (tmp_path / "wakeline").symlink_to(BIN.parent)
    places = {
        "RUNNER_TEMP": tmp_path,
        "GITHUB_OUTPUT": tmp_path / "out",
        "GITHUB_STEP_SUMMARY": tmp_path / "summary",
    }

    def run(**inputs):
        env = {
            **os.environ,
            **dict.fromkeys(steps[-1]["env"], ""),
            **places,
            "GITHUB_BASE_REF": "main",
            **inputs,
        }
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", steps[-1]["run"]], cwd=tmp_path / "clone", env=env
        )

    assert run(INPUT_FAIL_ON="fail").returncode == 1
    outputs = dict(line.split("=", 1) for line in places["GITHUB_OUTPUT"].read_text().splitlines())
    assert outputs["verdict"] == "fail"
    assert "contract_violation" in Path(outputs["sarif"]).read_text()
    assert places["GITHUB_STEP_SUMMARY"].read_text() == Path(outputs["markdown"]).read_text()
    Repository(tmp_path / "clone", {"shop/cart.py": "def broken(:\n"})
    assert run(INPUT_FAIL_ON="fail").returncode == 2
    assert "could not be read" in places["GITHUB_STEP_SUMMARY"].read_text()
    assert run(INPUT_BASE="$(touch made) --help").returncode == 2
    assert not (tmp_path / "clone/made").exists()
