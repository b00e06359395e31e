from collections import defaultdict

from wakeline.core.masking import excerpt
from wakeline.process.analysis.repeats import JOB_LOGS
from wakeline.process.operation import Kind, Operation
from wakeline.process.operations import offered_kinds
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Call, Gap, Status

_JOBS = {
    Kind.READ: ("read files", "read"),
    Kind.SEARCH: ("searched", "search"),
    Kind.WRITE: ("wrote files", "edit"),
}
_FALLBACK_CALLS = 3
_WORTH_SHOWING, _FAR_MORE_OFTEN = 12, 8  # calls, and times those of the tool
_EMPTY_RESULT = 30
_PIPELINE = "the shell did more than the tool can"
_FALLBACK = "the tool had been blocked, or had just failed or found nothing"


@detector(
    dimension="ecosystem",
    prior=Weights.even_at(0.5),
    paper_threshold=0.45,
    limits={"times": 3},
    subagents=False,
    needs=(Gap.RESULTS,),
)
def weak_tool(view: View) -> Evidence:
    """A tool made for the job is on offer, and the agent mostly does that job through the shell.

    The jobs are reading, searching and editing files. A tool is on offer if the log lists it, if any
    agent of the run uses it, or if the product always has it. The evidence is the share of a job that
    went through the shell, scaled down below 3 times, and passes even odds at a half.

    - Bad: `cat`, `grep` or `sed -i` five times, beside read, search and edit tools.
    - Exempt: pipelines and lines of several commands, which need the shell.
    - Exempt: the tool was denied, or had just failed or found nothing.
    - Absent where the shell is the only such tool.

    The shell costs no more tokens, so there is no waste: what is lost is the tool's own checks, limits
    and permissions. The finding is minor unless the shell took twelve calls, and eight times the tool's.
    The risk is a stated prior.
    """
    tally = _tally(view)
    times = max(view.limits["times"], 1)
    shares = {job: len(calls) / (len(calls) + tally.proper[job]) for job, calls in tally.clumsy.items()}
    scores = {job: share * min(1, len(tally.clumsy[job]) / times) ** 2 for job, share in shares.items()}
    habits = [job for job, share in shares.items() if share > 0.5 and len(tally.clumsy[job]) >= times]
    return Evidence(
        score=max(scores.values(), default=0.0),
        sightings=[_sighting(job, tally.clumsy[job], tally.proper[job]) for job in habits],
        exemptions=[Exemption(reason=reason, calls=calls) for reason, calls in tally.exempt.items()],
    )


class _Tally:
    def __init__(self) -> None:
        self.clumsy: dict[Kind, list[Call]] = defaultdict(list)
        self.proper: dict[Kind, int] = defaultdict(int)
        self.exempt: dict[str, list[int]] = defaultdict(list)
        self.excused_until: dict[Kind, float] = defaultdict(float)

    def follow(self, call: Call, operation: Operation) -> None:
        job = operation.kind
        if not operation.via_shell:
            self.proper[job] += 1
            self.excused_until[job] = max(self.excused_until[job], _excuse(call, job))
        elif job is Kind.WRITE and operation.written is None:
            return  # a copy, a formatter or a program's output
        elif job is Kind.READ and (operation.path or "").endswith(JOB_LOGS):
            return  # to see how a job is doing is shell work
        elif not _is_plain(call, operation):
            self.exempt[_PIPELINE].append(call.number)
        elif call.number <= self.excused_until[job]:
            self.exempt[_FALLBACK].append(call.number)
        else:
            self.clumsy[job].append(call)


def _tally(view: View) -> _Tally:
    offered, tally = offered_kinds(view.trajectory) & _JOBS.keys(), _Tally()
    for call in view.calls:
        if call.operations and call.operations[0].kind in offered and call.number not in view.exempt:
            tally.follow(call, call.operations[0])
    return tally


def _excuse(call: Call, job: Kind) -> float:
    """The last call that may fall back on the shell because of how this one went."""
    if call.status is Status.DENIED:
        return float("inf")
    came_short = call.status is not Status.OK or (job is Kind.SEARCH and call.result_size < _EMPTY_RESULT)
    return call.number + _FALLBACK_CALLS if came_short or call.operations[0].failed else 0


def _is_plain(call: Call, operation: Operation) -> bool:
    only_clipped = (
        operation.kind is Kind.SEARCH
        and operation.filters.startswith("head")
        and "|" not in operation.filters
    )
    is_one_command = all(one.words == operation.words for one in call.operations)
    is_one_file = operation.kind is Kind.SEARCH or (
        len(call.operations) == 1 and "*" not in (operation.path or "*")
    )
    return is_one_command and is_one_file and (only_clipped or not operation.filters)


def _sighting(job: Kind, calls: list[Call], proper: int) -> Sighting:
    did, tool = _JOBS[job]
    programs = sorted({word for call in calls for word in call.operations[0].words[:1]})
    means = ", ".join(f"`{excerpt(program, 20)}`" for program in programs) or "the shell"
    return Sighting(
        calls=[call.number for call in calls],
        message=f"The agent {did} with {means} {len(calls)} times, against {proper} with its {tool} tool.",
        advice=f"Tell the agent to prefer its {tool} tool, or mend what makes the shell handier.",
        minor=job is Kind.READ or len(calls) < max(_WORTH_SHOWING, _FAR_MORE_OFTEN * proper),
    )
