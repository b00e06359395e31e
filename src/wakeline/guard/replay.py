"""What the guard would have said in past runs."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.skipped import Skipped
from wakeline.guard.habits import RECENT_RUNS, Habits
from wakeline.guard.settings import Policy
from wakeline.guard.watcher import Remark, Watcher
from wakeline.process.analysis.requests import Request, add_event
from wakeline.process.calibration import load_calibration
from wakeline.process.costing import PricedRun
from wakeline.process.habits.grouping import known_remedies
from wakeline.process.loading import read_runs
from wakeline.process.scoring import Assessment
from wakeline.process.trajectory import Agent, Call, Event, Gap, Message, Status, Trajectory
from wakeline.process.unpriced import unpriced_card


class ReplayedRun(Struct, kw_only=True):
    """One run, with what the guard would have told its agents."""

    id: str
    path: str
    title: str
    tool_calls: int  # of the main agent
    subagent_calls: int
    messages: list[Remark]


class Replay(Struct, kw_only=True, tag_field="schema", tag="wakeline.guard/1"):
    """The result of `guard replay`."""

    runs: list[ReplayedRun]  # the oldest first
    skipped: list[Skipped]


def replay(
    paths: Iterable[PathLike], config: PathLike | None = None, progress: Progress = no_progress
) -> Replay:
    """A run knows the habits of the earlier runs of its project in `paths`."""
    policy, loaded = Policy.load(config), read_runs(paths)
    runs = sorted(loaded.runs, key=lambda run: run.started or 0)
    if not runs:
        reasons = "".join(f"\n  {one.path}: {one.reason}" for one in loaded.skipped[:5])
        raise WakelineError(f"Found no run to replay.{reasons}")
    earlier: dict[str | None, deque[PricedRun]] = defaultdict(partial(deque, maxlen=RECENT_RUNS))
    said: dict[str | None, list[str]] = defaultdict(list)
    calibration, replayed = load_calibration(None), []
    for run in runs:
        card = unpriced_card(Assessment(run, policy.score, calibration))
        habits = Habits(cache(partial(known_remedies, earlier[card.project])), said[card.project])
        messages = remarks_on(run, policy, habits)
        said[card.project] += [one.text for one in messages]
        replayed.append(
            ReplayedRun(
                id=run.id,
                path=run.path,
                title=card.title,
                tool_calls=card.tool_calls,
                subagent_calls=sum(one.tool_calls for one in card.by_subagent),
                messages=messages,
            )
        )
        if card.project:
            earlier[card.project].append(PricedRun(card, [], card.observations, card.instructions))
        progress(len(replayed), len(runs))
    return Replay(runs=replayed, skipped=loaded.skipped)


def remarks_on(run: Trajectory, policy: Policy, habits: Habits) -> list[Remark]:
    """None for a log without results: the rules cannot judge it."""
    if Gap.RESULTS in run.gaps:
        return []
    remarks = list(_follow(Watcher(run, run.main, policy, habits), run.main.events, hands_back=True))
    for agent in run.agents[1:]:
        watcher = Watcher(_until_it_started(run, agent), agent, policy, habits)
        remarks += _follow(watcher, agent.events, hands_back=False)
    return remarks


def _until_it_started(run: Trajectory, agent: Agent) -> Trajectory:
    before = takewhile(lambda one: not (isinstance(one, Call) and one.delegate == agent.id), run.main.events)
    return replace(run, agents=[Agent(events=list(before))])


def _follow(watcher: Watcher, events: list[Event], *, hands_back: bool) -> Iterator[Remark]:
    requests = [Request("")]
    for event in [*events, Message("user", "")]:
        if hands_back and isinstance(event, Message) and (closing := requests[-1].closing):
            yield from watcher.hand_back(closing)
        add_event(requests, event)
        if isinstance(event, Call):
            yield from watcher.before(replace(event, status=Status.UNANSWERED, result=""))
        yield from watcher.update(event)
