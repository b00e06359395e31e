"""Causal tests of explanations and surfaces, against the running system."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from wakeline.api.monitor import monitor_settings
from wakeline.core.errors import WakelineError
from wakeline.core.extras import require
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.formats.locations import to_path
from wakeline.production.engine.aggregates import rounded
from wakeline.production.probe.cases import Case, sample_cases
from wakeline.production.probe.replay import UNNAMED, Replay, Trial
from wakeline.production.probe.targets import Caller, Send, StopProbingError, function_target
from wakeline.production.probe.verdicts import judge_explanations, judge_surfaces
from wakeline.production.results.probe import ProbeResult
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.files import open_events
from wakeline.production.user_code import load_function

Target = str | Callable[[dict[str, Any]], Any]
_FAILURES_SHOWN = 5


def probe(
    path: PathLike,
    *,
    targets: Target | Mapping[str, Target],
    max_requests: int = 1000,
    timeout: float = 30.0,
    retries: int = 3,
    headers: Mapping[str, str] | None = None,
    map: Mapping[str, str] | None = None,
    map_answer: Mapping[str, str] | None = None,
    config: PathLike | None = None,
    progress: Progress = no_progress,
) -> ProbeResult:
    """Replay the requests in `path`, changing one feature at a time and comparing surfaces.

    A target is a function, `module:function`, `file.py:function` or a URL; several are named by surface.
    It gets a request as a dict or a JSON POST, and answers with a decision, or with an object that has
    `output` and perhaps `attributions`.
    """
    named = targets if isinstance(targets, Mapping) else {UNNAMED: targets}
    if not named or max_requests < 1 or retries < 0 or not 0 < timeout < 1e6:
        raise WakelineError("Probing needs a target, and a cap and a time-out above 0.")
    cases, skipped = _cases(path, monitor_settings(config, scoring=False, map=map))
    caller = Caller(max_requests, retries)
    with ExitStack() as stack:
        sends = {name: _sender(target, headers or {}, timeout, stack) for name, target in named.items()}
        trials, notes = _run(Replay(sends, caller, map_answer or {}), cases, caller, progress)
    explained, impacts, validity = judge_explanations(trials)
    compared, pairs, consistency = judge_surfaces(trials)
    return ProbeResult(
        cases=len(trials),
        requests=caller.usage,
        modes={"explanation_decoupling": explained, "surface_inconsistency": compared},
        dimensions={
            "explanation_validity": rounded(validity),
            "cross_surface_consistency": rounded(consistency),
        },
        explanations=impacts,
        surfaces=pairs,
        skipped=skipped,
        notes=notes,
    )


def _cases(path: PathLike, settings: MonitorSettings) -> tuple[list[Case], list[Skipped]]:
    with open_events(to_path(path), settings) as file:
        cases = sample_cases(file.flat_records(), settings.map, file.intake.spelling, cells=file.is_table)
    if not cases:
        raise WakelineError(
            f"{path} has no request to replay. Give spans with their prompts, "
            f"events with `features` or `input`, "
            "or one request a line."
        )
    return cases, file.intake.skipped


def _sender(target: Target, headers: Mapping[str, str], timeout: float, stack: ExitStack) -> Send:
    if not isinstance(target, str):
        return function_target(target, timeout)
    if not target.lower().startswith(("http://", "https://")):
        return function_target(load_function(target), timeout)
    require("probe", "httpx", purpose="Probing an HTTP endpoint")
    from wakeline.production.probe.endpoint import endpoint_target

    return stack.enter_context(endpoint_target(target, headers, timeout))


def _run(
    replay: Replay, cases: list[Case], caller: Caller, progress: Progress
) -> tuple[list[Trial], list[str]]:
    trials, notes = [], []
    try:
        for trial in replay.trials(cases):
            trials.append(trial)
            progress(caller.usage.sent, caller.usage.cap)
    except StopProbingError as error:
        notes.append(f"Stopped early: {error}.")
    notes += [
        f"{why} ({counted(count, 'time')})." for why, count in caller.failures.most_common(_FAILURES_SHOWN)
    ]
    if not trials:
        raise WakelineError(
            " ".join(["No request was replayed in full.", *(notes or ["Raise --max-requests."])])
        )
    return trials, notes
