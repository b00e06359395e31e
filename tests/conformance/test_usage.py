"""Token totals against a count that shares no code with the readers."""

import json
from collections import Counter

import pytest

from wakeline.process.loading import read_runs
from wakeline.process.trajectory import Usage


def records(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line.strip()]


def claude_total(folder):
    replies = {}
    for line in (line for path in sorted(folder.rglob("*.jsonl")) for line in records(path)):
        relayed = line.get("data", {}).get("message") if line.get("type") == "progress" else None
        message = (relayed if isinstance(relayed, dict) else line).get("message")
        if isinstance(message, dict) and message.get("usage"):
            replies.setdefault(message["id"], []).append(message["usage"])
    total = Counter()
    for usage in (max(reversed(pieces), key=lambda u: u["output_tokens"]) for pieces in replies.values()):
        total.update(
            input=usage["input_tokens"],
            cache_read=usage.get("cache_read_input_tokens", 0),
            cache_write=usage.get("cache_creation_input_tokens", 0),
            cache_write_1h=usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens", 0),
            output=usage["output_tokens"],
        )
    return Usage(**total)


def codex_total(folder):
    """A repeated or copied `token_count` has the same running total and the same last request."""
    infos = (line["payload"].get("info") for path in folder.rglob("*.jsonl") for line in records(path))
    requests = {}
    for info in filter(None, infos):
        requests.setdefault(json.dumps(info["total_token_usage"]), info["last_token_usage"])
    total = Counter()
    for last in requests.values():
        cached = last["cached_input_tokens"]
        total.update(input=last["input_tokens"] - cached, cache_read=cached, output=last["output_tokens"])
    return Usage(**total)


@pytest.mark.parametrize(("format", "count"), [("claude-code", claude_total), ("codex-rollout", codex_total)])
def test_every_billed_reply_counts_once(shared, format, count):
    projects = sorted((shared / "corpus/everyday" / format).iterdir())
    assert projects
    for project in projects:
        agents = [agent for run in read_runs([project]).runs for agent in run.agents]
        usages = [turn.usage for agent in agents for turn in agent.billed_turns if turn.usage]
        assert sum(usages, Usage()) == count(project), project.name
