"""`guard status` and `guard replay` in the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from wakeline.core.wording import counted
from wakeline.guard.replay import Replay, ReplayedRun
from wakeline.guard.state import Entry
from wakeline.guard.status import AgentStatus, Status
from wakeline.process.guard_messages import OPENING
from wakeline.process.trajectory import MAIN
from wakeline.report.terminal_parts import heading, indented, skipped_lines

_MOST_SKIPPED = 3


def render_status(result: Status, _: str) -> RenderableType:
    lines = [line for agent in result.agents for line in _agent_lines(agent)]
    if not any(agent.installed for agent in result.agents):
        lines.append(Text("\n`wakeline guard install` adds the guard to the agents that it finds."))
    elif not result.messages:
        lines.append(Text("\nIt has had nothing to say.", "green"))
    for title, entries in (("What it said last", result.messages), ("Errors of its own", result.errors)):
        lines += [heading(title), *(line for one in entries for line in _entry_lines(one))] if entries else []
    return Group(*lines)


def _agent_lines(agent: AgentStatus) -> Iterator[RenderableType]:
    fired = f"last fired {agent.last_fired}" if agent.last_fired else "has never fired"
    state = (f"installed · {fired}", "green") if agent.installed else ("not installed", "dim")
    yield Text.assemble((f"{agent.title:<13}", "bold"), state)
    yield from (indented(file, "·", "dim") for file in agent.files)
    yield from (indented(problem, "▲", "yellow") for problem in agent.problems)


def _entry_lines(entry: Entry) -> Iterator[RenderableType]:
    yield Text(" · ".join(filter(None, (entry.time, entry.agent, entry.action, entry.folder))), "dim")
    yield indented(entry.text or entry.error)


def render_replay(result: Replay, _: str) -> RenderableType:
    calls = sum(run.tool_calls + run.subagent_calls for run in result.runs)
    spoken = [run for run in result.runs if run.messages]
    times = counted(sum(len(run.messages) for run in spoken), "time")
    told = f"spoken {times}, in {counted(len(spoken), 'run')}" if spoken else "said nothing"
    return Group(
        Text(
            f"{counted(len(result.runs), 'run')} · {counted(calls, 'call')} · the guard would have {told}",
            "bold",
        ),
        *(line for run in spoken for line in _run_lines(run)),
        *skipped_lines(result.skipped, _MOST_SKIPPED),
    )


def _run_lines(run: ReplayedRun) -> Iterator[RenderableType]:
    yield Text.assemble("\n", (run.title or run.id, "bold"), no_wrap=True, overflow="ellipsis")
    yield Text(run.path, "dim", overflow="fold")
    for message in run.messages:
        whose = "" if message.agent == MAIN else f" of subagent {message.agent}"
        yield indented(
            f"{message.action} at call {message.call}{whose}: {message.text.removeprefix(OPENING)}", "·"
        )
