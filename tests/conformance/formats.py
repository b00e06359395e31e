"""Every way in which the synthetic run is written, and the format that it must be read as."""

import tempfile
from pathlib import Path

from tests.conformance import agent_writers as agents
from tests.conformance import harness_writers as harnesses
from tests.conformance import more_agent_writers as more
from wakeline.api.convert import convert
from wakeline.process.calibration import load_calibration
from wakeline.process.loading import read_runs
from wakeline.process.scoring import score_run
from wakeline.process.settings import ScoreSettings


def converted():
    with tempfile.TemporaryDirectory() as folder:
        return convert([save(Path(folder), harnesses.atif())]).content.decode()


WRITERS = {
    agents.claude_code: "claude-code",
    agents.claude_stream: "claude-stream-json",
    agents.qoder: "qoder",
    agents.codex_rollout: "codex-rollout",
    agents.codex_exec: "codex-exec-json",
    agents.opencode_export: "opencode-export",
    agents.opencode_run: "opencode-run-json",
    agents.opencode_storage: "opencode-storage",
    agents.opencode_db: "opencode-db",
    agents.gemini: "gemini-cli",
    more.copilot_cli: "copilot-cli",
    more.copilot_vscode: "copilot-vscode",
    more.copilot_vscode_changes: "copilot-vscode",
    more.cursor: "cursor",
    more.cline: "cline",
    more.roo: "roo",
    more.cline_cli: "cline-cli",
    more.aider: "aider",
    more.pi: "pi",
    more.amp: "amp",
    more.droid: "droid",
    more.kimi_code: "kimi",
    more.kimi_cli: "kimi",
    more.qwen: "qwen",
    harnesses.atif: "atif",
    harnesses.atif_wrapped: "atif-wrapped",
    harnesses.swe_agent: "swe-agent",
    harnesses.mini_v1: "mini-swe-agent",
    harnesses.mini_v2: "mini-swe-agent",
    harnesses.openhands: "openhands",
    harnesses.openhands_sdk_list: "openhands-sdk",
    harnesses.openhands_sdk_folder: "openhands-sdk",
    harnesses.openai_chat: "messages",
    harnesses.openai_responses: "messages",
    harnesses.anthropic: "messages",
    harnesses.otel_genai: "otel",
    harnesses.otel_openinference: "otel",
    converted: "atif",
}
_NOT_TEXT = (agents.opencode_storage, agents.opencode_db, harnesses.openhands_sdk_folder)
TEXT_WRITERS = [writer for writer in WRITERS if writer not in _NOT_TEXT]
JSON_WRITERS = [writer for writer in TEXT_WRITERS if writer is not more.aider]


def save(folder, content, name="log"):
    """Write text, bytes, or a mapping from names to either. The name gives no hint of the format."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for inner, held in content.items():
            save(path, held, inner)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def only_run(path):
    loaded = read_runs([path])
    assert len(loaded.runs) == 1, loaded.skipped
    return loaded.runs[0]


def scorecard(run):
    return score_run(run, ScoreSettings(), load_calibration())
