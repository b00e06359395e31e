"""The package that docs/extending.md shows, built, installed and used."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.conformance.formats import save

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()


def install(folder):
    files = {
        name: code for code, name in re.findall(r"```(?:python|toml)\n(# (\S+)\n.*?)```", PAGE, re.DOTALL)
    }
    package, target = save(folder, files, "package"), folder / "site"
    options = ["--offline", "--no-config", "--no-deps", "--no-build-isolation", "--python", sys.executable]
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", *options, "--target", target, package], check=True
    )
    return {"PYTHONPATH": str(target)}


def test_the_documented_reader_and_rule_work_once_installed(cli, tmp_path, scratch_home):
    save(tmp_path, re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1], "deploy.jsonl")
    assert "not an agent log of a known format" in cli("score", "deploy.jsonl", code=2).stderr
    installed = install(tmp_path)
    done = cli("score", "deploy.jsonl", "--fail-on", "used_sudo", "--format", "json", code=1, env=installed)
    [run] = json.loads(done.stdout)["runs"]
    assert (run["id"], run["format"], run["tool_calls"], run["output_tokens"]) == ("deploy-7", "acme", 2, 32)
    assert [finding["calls"] for finding in run["findings"] if finding["rule"] == "used_sudo"] == [[2]]
    save(scratch_home, (tmp_path / "deploy.jsonl").read_text(), ".acme/logs/deploy.jsonl")
    assert json.loads(cli("cost", "--format", "json", env=installed).stdout)["total"]["usage"]["output"] == 32
    assert "as the superuser" in cli("explain", "used_sudo", env=installed).stdout
    save(tmp_path, "def total_v2(items):\n    return sum(items)\n", "src/shop.py")
    assert "total_v2 is named as a second version" in cli("audit", "src", env=installed).stdout
