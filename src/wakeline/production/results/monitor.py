"""What monitoring gives. Traces are counted from 1, and times are ISO 8601 in UTC."""

from typing import Literal

from msgspec import Struct, field

from wakeline.core.skipped import Skipped

ModeStatus = Literal["ok", "alarm", "learning", "unobservable", "off"]
AlarmState = Literal["active", "resolved", "accepted"]
Scores = dict[str, float | None]


class Effect(Struct, kw_only=True):
    """A measure in the baseline and since the onset, with an approximate 95% interval for the latter."""

    measure: str
    unit: Literal["share", "number"]
    baseline: float | None  # None where the fault is judged by a fixed limit
    current: float
    interval: tuple[float, float]
    traces: int


class Metrics(Struct, kw_only=True):
    """What an ordinary dashboard shows."""

    accuracy: float | None = None  # mean quality
    latency_ms: float | None = None  # mean
    error_rate: float | None = None


class Change(Struct, kw_only=True):
    """A model, prompt or release that was new at an onset. A prompt's text is named by a digest."""

    what: str
    before: str
    after: str


class Example(Struct, kw_only=True):
    """One trace in a few lines, without its payloads."""

    trace: str
    lines: list[str]


class Alarm(Struct, kw_only=True):
    """One signal that was shown to be beyond its limit."""

    id: int  # from 1, never reused
    rule: str
    where: str
    at_trace: int
    message: str
    advice: str
    state: AlarmState = "active"
    cohort: str | None = None
    signal: str  # the `id` of its series
    onset_trace: int
    time: str | None = None
    onset_time: str | None = None
    ended_trace: int | None = None  # where it was resolved or accepted
    from_baseline: bool = False  # the fault was there from the start
    effect: Effect
    examples: list[str] = field(default_factory=list)  # trace ids, or `#` and the trace's number
    before: Metrics = field(default_factory=Metrics)
    meanwhile: Metrics = field(default_factory=Metrics)  # from the onset to the alarm
    ended_time: str | None = None
    incident: int = 0  # the `id` of its incident
    service: str | None = None  # where a result has several
    changes: list[Change] = field(default_factory=list)
    bad: Example | None = None
    good: Example | None = None


class Incident(Struct, kw_only=True):
    """Alarms that began together. The likeliest cause comes first, and gives the rule, place and message."""

    id: int
    state: AlarmState
    rule: str
    where: str
    message: str
    alarms: list[int]
    signals: list[str]
    onset_trace: int
    onset_time: str | None = None
    at_trace: int
    time: str | None = None
    ended_trace: int | None = None
    ended_time: str | None = None
    changes: list[Change] = field(default_factory=list)
    service: str | None = None  # where a result has several
    # What the person on call did, in `serve`.
    acknowledged_at: str | None = None
    acknowledged_by: str | None = None
    silenced_until: str | None = None


class Mode(Struct, kw_only=True, omit_defaults=True):
    """Whether a rule is watching, and if not, why."""

    status: ModeStatus
    dimension: str | None
    why: str | None = None
    tests: int = 0


class Series(Struct, kw_only=True):
    """One tested signal over time, in the units of its measure."""

    id: str
    rule: str
    where: str
    cohort: str | None
    measure: str
    unit: Literal["share", "number"]
    baseline: float | None
    limit: float | None  # an alarm needs proof that the signal is beyond this
    traces: list[int]
    values: list[float]


class Summary(Struct, kw_only=True):
    """PAEF's scores and the ordinary metrics of some traces."""

    traces: int = 0
    dimensions: Scores = field(default_factory=dict)
    details: Scores = field(default_factory=dict)
    metrics: Metrics = field(default_factory=Metrics)
    scores: dict[str, float] = field(default_factory=dict)


class Point(Summary, kw_only=True):
    """The traces just before `trace`."""

    trace: int
    time: str | None = None


class Difference(Struct, kw_only=True):
    """A group's mean less the first group's, with an approximate 95% interval."""

    change: float
    interval: tuple[float, float]


class Group(Summary, kw_only=True):
    """The traces with one value of the field that `--by` names."""

    name: str
    differences: dict[str, Difference] = field(default_factory=dict)


class BaselineSummary(Summary, kw_only=True):
    """The baseline's scores, and where it came from."""

    source: str | None = None  # the file; None is the stream itself
    learning: bool = False
    wanted: int = 0
    ends_at_trace: int | None = None


class Budget(Struct, kw_only=True):
    """The chance of a false alarm, and how many tests share it."""

    false_alarm_rate: float
    per_traces: int
    tests: int


class MonitorResult(Struct, tag_field="schema", tag="wakeline.monitor/1", kw_only=True):
    """The result of `monitor`, and the status of a service in `serve`."""

    status: ModeStatus
    traces: int
    events: int
    open_traces: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    skipped_rows: int = 0
    modes: dict[str, Mode]
    dimensions: Scores  # those of `recent`
    alarms: list[Alarm]
    incidents: list[Incident] = field(default_factory=list)
    recent: Summary
    baseline: BaselineSummary
    budget: Budget
    by: str | None = None
    groups: list[Group] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    timeline: list[Point] = field(default_factory=list)
    signals: list[Series] = field(default_factory=list)
    services: dict[str, "MonitorResult"] = field(default_factory=dict)  # each by itself, if there are several
