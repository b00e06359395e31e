"""Harbor's Agent Trajectory Interchange Format, with its continuations and subagents."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from wakeline.formats.limits import UnreadableError
from wakeline.process.outcomes.parse import of_record
from wakeline.process.readers.atif.steps import Steps, results_of
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder, output_tokens
from wakeline.process.readers.base.chat import set_tools, usage_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
)
from wakeline.process.trajectory import Compaction, Trajectory

_DEEPEST_DELEGATION = 20
FORMATS = (
    Format(
        "atif",
        None,
        "a Harbor job's `<trial>/agent/trajectory.json`, versions 1.0 to 1.8",
        lacks="interrupts",
    ),
)


class _Reference(Struct):
    trajectory_path: str | None = None


class _Result(Struct):
    subagent_trajectory_ref: list[_Reference] | None = None


class _Observation(Struct):
    results: list[_Result] | None = None


class _Step(Struct):
    observation: _Observation | None = None


class _Links(Struct):
    """Only what points at other files."""

    steps: list[_Step] = []
    continued_trajectory_ref: str | None = None

    def names(self) -> Iterator[str]:
        results = (
            result for step in self.steps if step.observation for result in step.observation.results or ()
        )
        references = (reference for result in results for reference in result.subagent_trajectory_ref or ())
        return filter(None, [self.continued_trajectory_ref, *(found.trajectory_path for found in references)])


def recognises(source: Source) -> bool:
    if bytes(source.fields.get("schema_version", b"")).upper().startswith(b'"ATIF'):
        return True
    is_family = "parent" in source.keys and b'"ATIF' in source.head
    has_steps = b'"source"' in source.head and (b'"step_id"' in source.head or "agent" in source.keys)
    return (is_family or "steps" in source.keys) and has_steps


def companions(source: Source) -> list[Path]:
    found, pending = [source.path], [source]
    while pending:
        holder = pending.pop()
        try:
            names = [name for links in holder.peek(_Links, 1) for name in links.names()]
        except (UnreadableError, OSError):
            continue
        for path in filter(None, (_located(holder.path, name) for name in names)):
            if path not in found:
                found.append(path)
                pending.append(Source(path))
    return found[1:]


def _located(holder: Path, name: str) -> Path | None:
    """A referenced file, only at or below the folder of the one that names it: a log may come from anyone."""
    parts = name.replace("\\", "/").split("/")
    inside = parts[0] and ".." not in parts and ":" not in name
    try:
        candidates = [holder.parent.joinpath(*parts)] if inside else []
        # Files that were gathered in one folder often got the same prefix.
        prefix = holder.name.rpartition("trajectory.")[0]
        candidates += [holder.parent / f"{prefix}{parts[-1]}", holder.parent / parts[-1]]
        return next((path for path in candidates if path.is_file()), None)
    except (OSError, ValueError):
        return None


def read(source: Source) -> Iterator[Trajectory]:
    for document in source.items(Record):
        if parent := mapping(document, "parent"):  # saved in one file with its subagents
            children = [child for child in document.values() if child is not parent and dig(child, "steps")]
            yield run_of(source, {**parent, "subagent_trajectories": children}, FORMATS[0])
        else:
            yield run_of(source, document, FORMATS[0])


def run_of(source: Source, document: Record, format: Format) -> Trajectory:
    own_id = string(document.get("session_id"), document.get("trajectory_id"))
    builder = RunBuilder(source, format, id=own_id)
    _describe(builder.trajectory, document)
    _Family(source, builder).add(document, source.path, builder.main, 0)
    totals = mapping(document, "final_metrics")
    if output_tokens(builder.main.agent) is None and len(builder.trajectory.agents) == 1:
        builder.main.total(usage_in({name.removeprefix("total_"): sum for name, sum in totals.items()}))
    run = builder.finish()
    run.cost_usd = amount(totals.get("total_cost_usd"))
    return run if own_id else named_by_content(run)


def _describe(run: Trajectory, document: Record) -> None:
    agent, extra = mapping(document, "agent"), mapping(document, "extra")
    models = (step.get("model_name") for step in mappings(document.get("steps")))
    run.agent = string(agent.get("name")) or None
    run.model = string(agent.get("model_name"), *models) or None
    run.cwd = string(dig(agent, "extra", "cwd"), dig(agent, "extra", "cwds", 0)) or None
    run.task = string(*map(extra.get, ("task_name", "task_id", "instance_id", "task"))) or None
    run.outcome = of_record(document) or of_record(mapping(document, "final_metrics"))
    run.subagent_of = string(dig(agent, "extra", "parent_session_id")) or None
    set_tools(run, agent.get("tool_definitions"))


class _Family:
    """A document, and those that it continues in or delegates to."""

    def __init__(self, source: Source, builder: RunBuilder) -> None:
        self._source = source
        self._builder = builder
        self._opened = {source.path}

    def add(self, document: Record, path: Path, agent: AgentBuilder, depth: int) -> None:
        while True:
            self._add_steps(document, path, agent, depth)
            following = self._open(path, string(document.get("continued_trajectory_ref")), "continuation")
            if following is None:
                return
            if not any(isinstance(event, Compaction) for event in agent.agent.events[-1:]):
                agent.add(Compaction())
            document, path = following

    def _add_steps(self, document: Record, path: Path, agent: AgentBuilder, depth: int) -> None:
        embedded = {
            string(child.get("trajectory_id"), child.get("session_id"), number): child
            for number, child in enumerate(
                mappings(document.get("subagent_trajectories"), self._source.losses)
            )
        }

        def delegate(reference: Record) -> str | None:
            id = string(reference.get("trajectory_id"), reference.get("session_id"))
            if id in embedded:
                return self._add_child((embedded.pop(id), path), agent, depth)
            if any(known.id == id for known in self._builder.trajectory.agents[1:]):
                return id
            child = self._open(path, string(reference.get("trajectory_path")), "subagent's file")
            return self._add_child(child, agent, depth) if child else id or None

        own, side = Steps(agent, self._source.losses, delegate), None
        for step in mappings(document.get("steps"), self._source.losses):
            if dig(step, "extra", "is_sidechain") is True and depth == 0:
                side = self._sidechain(step, side, own)
                side.add(step)
            else:
                own.add(step)
                self._claim_summaries(step, path)
        for child in embedded.values():
            self._add_child((child, path), agent, depth)

    def _claim_summaries(self, step: Record, holder: Path) -> None:
        """The files of the harness's summarisers belong to this run, though nothing was delegated to them."""
        for result in results_of(step) if step.get("source") == "system" else ():
            for reference in mappings(result.get("subagent_trajectory_ref")):
                self._open(holder, string(reference.get("trajectory_path")), None)

    def _sidechain(self, step: Record, current: Steps | None, parent: Steps) -> Steps:
        """Claude Code's subagents are inline. Where they are not named, each opens with its own prompt."""
        id = string(dig(step, "extra", "agent_id"), dig(step, "extra", "agentId"))
        opens = step.get("source") == "user" and not results_of(step)
        if current is not None and (id == current.agent.agent.id if id else not opens):
            return current
        child = self._builder.agent(id or f"sidechain-{len(self._builder.trajectory.agents)}")
        for call in parent.agent.agent.calls if opens else ():
            if call.delegate is None and call.arguments.get("prompt") == step.get("message"):
                call.delegate = child.agent.id
                break
        return Steps(child, self._source.losses, lambda _: None)

    def _add_child(self, child: tuple[Record, Path], parent: AgentBuilder, depth: int) -> str | None:
        if depth >= _DEEPEST_DELEGATION:
            self._source.losses.add(f"a subagent more than {_DEEPEST_DELEGATION} levels down was skipped")
            return None
        taken = [agent.id for agent in self._builder.trajectory.agents]
        id = string(child[0].get("trajectory_id"), child[0].get("session_id"), "subagent")
        id = f"{id}-{len(taken)}" if id in taken else id
        self.add(*child, self._builder.agent(id, parent.agent.id), depth + 1)
        return id

    def _open(self, holder: Path, name: str, what: str | None) -> tuple[Record, Path] | None:
        path = _located(holder, name) if name else None
        if not name or path in self._opened:
            return None
        try:
            if path is not None:
                self._opened.add(path)
                return self._source.open(path).document(Record), path
        except (UnreadableError, OSError):
            pass
        if what is not None:
            self._source.losses.add(f"the {what} {name[:120]} is {'unreadable' if path else 'missing'}")
        return None
