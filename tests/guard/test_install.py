import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wakeline.guard.install import install, uninstall

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/plugins/wakeline-guard.js",
}
OTHER_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "notify // done"}]}
COMMENTED = """\
// My settings
{
\t"theme": "dark", /* for the night */
\t"hooks": {
\t\t// before each tool
\t\t"BeforeTool": [
\t\t\t{"hooks": [{"type": "command", "command": "log ]}"}]} // keep
\t\t]
\t} // the end
}
"""


@pytest.fixture
def saved(scratch_home):
    def save(agent, content):
        file = scratch_home / FILES[agent]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


def test_it_installs_for_the_agents_that_it_finds(cli, scratch_home):
    assert "--agent" in cli("guard", "install", code=2, env={"PATH": ""}).stderr
    for folder in (".codex", ".config/opencode"):
        (scratch_home / folder).mkdir(parents=True)
    assert "trust" in cli("guard", "install", env={"PATH": ""}).stdout
    assert [agent for agent, file in FILES.items() if (scratch_home / file).exists()] == ["codex", "opencode"]
    assert [file.name for file in (scratch_home / ".codex").iterdir()] == ["hooks.json"]
    shown = cli("guard", "status").stdout
    assert re.search("Codex +installed · has never fired", shown)
    assert re.search("Claude Code +not installed", shown)
    cli("guard", "uninstall")
    assert not (scratch_home / FILES["opencode"]).exists()
    assert "wakeline" not in (scratch_home / FILES["codex"]).read_text()


@pytest.mark.parametrize("agent", FILES)
def test_a_second_install_changes_nothing(agent):
    assert [install([agent], None)[0][1] for _ in range(2)] == [True, False]


def test_a_project_gets_it_at_the_top_of_its_repository(cli, project, scratch_home):
    (project / "src").mkdir()
    cli("guard", "install", "--project", "--agent", "claude,opencode", cwd=project / "src")
    assert (project / ".claude/settings.json").exists()
    assert (project / ".opencode/plugins/wakeline-guard.js").exists()
    assert not (scratch_home / ".claude").exists()


@pytest.mark.parametrize("text", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n")])
def test_comments_and_layout_stay(saved, text):
    file = saved("gemini", text)
    install(["gemini"], None)
    installed = file.read_bytes().decode()
    assert installed.count("hook.py") == 4
    assert all(comment in installed for comment in re.findall(r"//.*|/\*.*\*/", text))
    uninstall(["gemini"], None)
    assert file.read_bytes().decode() == text


_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*{],é'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)
_HOOKS = st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Other"]), st.just([OTHER_HOOK]), min_size=1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.fixed_dictionaries({}, optional={"a": _VALUES, "hooks": _HOOKS, "z": _VALUES}),
    st.sampled_from([None, 2, 4]),
)
def test_every_other_setting_stays_and_uninstall_gives_the_file_back(saved, document, indent):
    file = saved("claude", text := json.dumps(document, indent=indent, ensure_ascii=False))
    install(["claude"], None)
    installed = json.loads(file.read_text())
    assert {**installed, "hooks": None} == {**document, "hooks": None}
    assert all(installed["hooks"][event][0] == OTHER_HOOK for event in document.get("hooks", {}))
    uninstall([], None)
    assert file.read_text() == text


def test_an_earlier_installation_is_replaced_and_a_hook_beside_it_stays(saved):
    old = {"type": "command", "command": "/old/python -IS /old/wakeline/guard/hook.py claude user"}
    file = saved("claude", json.dumps({"hooks": {"Stop": [{"hooks": [old, *OTHER_HOOK["hooks"]]}]}}))
    install(["claude"], None)
    assert "/old/" not in file.read_text()
    uninstall(["claude"], None)
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": OTHER_HOOK["hooks"]}]}}


def test_a_linked_file_is_followed_and_keeps_its_mode(scratch_home, tmp_path):
    (real := tmp_path / "dotfiles.json").write_text("")
    real.chmod(0o600)
    (link := scratch_home / FILES["claude"]).parent.mkdir()
    link.symlink_to(real)
    install(["claude"], None)
    assert link.is_symlink()
    assert "hook.py" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "content",
    ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}', "// a comment\n{}", b"\xff\xfe{\0}\0"],
)
def test_a_file_that_cannot_be_understood_is_refused_and_nothing_changes(cli, saved, scratch_home, content):
    before = (file := saved("claude", content)).read_bytes()
    assert str(file) in cli("guard", "install", "--agent", "codex", "--agent", "claude", code=2).stderr
    assert file.read_bytes() == before
    assert not (scratch_home / FILES["codex"]).exists()


def test_another_plugin_of_the_same_name_is_left_alone(cli, saved):
    file = saved("opencode", "export const Mine = 1;")
    cli("guard", "install", "--agent", "opencode", code=2)
    cli("guard", "uninstall", "--agent", "opencode")
    assert file.read_text() == "export const Mine = 1;"


def test_an_unknown_agent_is_named(cli):
    assert "Did you mean 'claude'?" in cli("guard", "install", "--agent", "claud", code=2).stderr


def test_a_setting_that_switches_hooks_off_is_named(cli, scratch_home):
    (scratch_home / ".claude").mkdir()
    (scratch_home / FILES["claude"]).write_text('{"disableAllHooks": true}\n')
    assert "disableAllHooks" in cli("guard", "install", "--agent", "claude").stdout
    assert "disableAllHooks" in cli("guard", "status").stdout
