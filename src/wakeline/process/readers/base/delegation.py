"""Putting a subagent's log into the run that started it."""

from wakeline.process.trajectory import MAIN, Agent, Message, Trajectory

_PROMPTS = ("prompt", "task", "message")


def first_message(agent: Agent) -> str:
    said = (event for event in agent.events if type(event) is Message and event.role != "system")
    return next((event.text for event in said), "")


def adopt(run: Trajectory, children: list[Trajectory]) -> None:
    """Make each child an agent of `run`. A child's own log replaces what the run relayed of it."""
    agents = {agent.id: agent for agent in run.agents}
    own_logs: set[str] = set()
    for child in children:
        id = child.id if child.id != MAIN else f"{MAIN}-{len(agents)}"
        if id in own_logs and len(agents[id].events) >= len(child.main.events):
            continue
        own_logs.add(id)
        child.main.id, child.main.parent = id, child.subagent_of
        agents[id] = child.main
        for agent in child.agents[1:]:
            agent.parent = id if agent.parent == MAIN else agent.parent
            agents.setdefault(agent.id, agent)
        run.notes.extend(f"subagent {id}: {note}" for note in child.notes)
    run.agents = list(agents.values())
    link_by_prompt(run)
    _settle_parents(run)


def link_by_prompt(run: Trajectory) -> None:
    """Where no result names a subagent, as when it never returned, its first message is the call's prompt."""
    if len(run.agents) == 1:
        return
    calls = [call for agent in run.agents for call in agent.calls]
    unlinked = _by_prompt(run.agents[1:], linked={call.delegate for call in calls})
    for call in calls:
        prompt = next((call.arguments[key] for key in _PROMPTS if key in call.arguments), None)
        if call.delegate is None and isinstance(prompt, str) and unlinked.get(prompt):
            call.delegate = unlinked[prompt].pop(0)


def _by_prompt(agents: list[Agent], linked: set[str | None]) -> dict[str, list[str]]:
    unlinked: dict[str, list[str]] = {}
    for agent in agents:
        if agent.id not in linked:
            unlinked.setdefault(first_message(agent), []).append(agent.id)
    return unlinked


def _settle_parents(run: Trajectory) -> None:
    """A log may name the whole session as its parent. The agent whose call started it is the true one."""
    waiting = {agent.id: agent for agent in run.agents[1:]}
    placed = [run.main]
    for starter in placed:
        for call in starter.calls:
            if (started := waiting.pop(call.delegate or "", None)) is not None:
                started.parent = starter.id
                placed.append(started)
    known = {agent.id for agent in placed}
    for agent in waiting.values():
        agent.parent = agent.parent if agent.parent in known else MAIN
        known.add(agent.id)
