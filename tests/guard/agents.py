"""Running the real agents against the mock model, in a scratch home, with telemetry and updates off."""

import json
import os
import subprocess
from pathlib import Path

from tests.guard.model import Model

AGENTS = ("claude", "codex", "gemini", "opencode")
# Read before the tests take Wakeline's variables out of the environment.
PROGRAMS = os.environ.get("WAKELINE_TEST_AGENTS")
GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "security": {"folderTrust": {"enabled": False}, "auth": {"selectedType": "gemini-api-key"}},
}


def run_agent(agent, project, request, moves):
    """Gives the conversation as the model heard it at each of its replies."""
    with Model(moves) as model:
        command, own = _STARTS[agent](Path(PROGRAMS, "node_modules"), model.url)
        environment = {
            "HOME": os.environ["HOME"],
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
            **dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), model.url),
            "NO_PROXY": "127.0.0.1,localhost",
        }
        done = subprocess.run(
            [*command, request],
            cwd=project,
            env=environment | own,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert done.returncode == 0, done.stderr[-2000:]
    return model.heard


def _binary(modules, pattern):
    """The packages' install scripts, which would link it, are not run."""
    return min(modules.glob(pattern), key=lambda path: len(str(path)))


def _claude(modules, url):
    program = _binary(modules, "@anthropic-ai/claude-code-*/claude")
    own = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return [program, "--allowedTools=Bash", "--permission-mode=default", "--print"], own


def _codex(modules, url):
    settings = {
        "model_provider": "mock",
        "model_providers.mock.name": "mock",
        "model_providers.mock.base_url": f"{url}/v1",
        "analytics.enabled": False,
        "features.plugins": False,
        "check_for_update_on_startup": False,
    }
    flags = [f"--config={key}={json.dumps(value)}" for key, value in settings.items()]
    flags += ["--model=gpt-5.2", "--sandbox=danger-full-access", "--dangerously-bypass-hook-trust"]
    return [modules / ".bin/codex", "exec", *flags], {}


def _gemini(modules, url):
    own = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none", "GEMINI_CLI_NO_RELAUNCH": "true"}
    return [modules / ".bin/gemini", "--model=gemini-2.5-pro", "--yolo", "--prompt"], own


def _opencode(modules, url):
    provider = {"anthropic": {"options": {"apiKey": "none", "baseURL": f"{url}/v1"}}}
    switches = ("MODELS_FETCH", "DEFAULT_PLUGINS", "AUTOUPDATE", "LSP_DOWNLOAD", "SHARE")
    own = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
    own |= {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": provider}), "npm_config_offline": "true"}
    return [_binary(modules, "opencode-*-*/bin/opencode"), "run", "--model=anthropic/claude-sonnet-4-5"], own


_STARTS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode}
