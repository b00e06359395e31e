"""The monitors, in the order of reports."""

from typing import get_args

from wakeline.core.rules import Registry
from wakeline.production.monitors.amounts import SlowRequests, UsageGrowth
from wakeline.production.monitors.answers import IncompleteAnswer, Refusal
from wakeline.production.monitors.cascade import CascadingError
from wakeline.production.monitors.collapse import DistributionCollapse
from wakeline.production.monitors.explanations import ExplanationDecoupling
from wakeline.production.monitors.failures import EmptyRetrieval, ErrorRate, ToolLoop, UnusedTool
from wakeline.production.monitors.latency import LatencyErosion
from wakeline.production.monitors.proxy import ProxyConvergence
from wakeline.production.monitors.quality import QualityDrop
from wakeline.production.monitors.silence import TrafficStop
from wakeline.production.monitors.surfaces import SurfaceInconsistency
from wakeline.production.monitors.tools import SilentDegradation
from wakeline.production.settings import ANY_RULE, MonitorSettings

AnyMonitor = (
    CascadingError
    | SilentDegradation
    | DistributionCollapse
    | SurfaceInconsistency
    | ExplanationDecoupling
    | LatencyErosion
    | ProxyConvergence
    | QualityDrop
    | ErrorRate
    | ToolLoop
    | UsageGrowth
    | SlowRequests
    | Refusal
    | IncompleteAnswer
    | EmptyRetrieval
    | UnusedTool
    | TrafficStop
)
MONITORS = Registry[type[AnyMonitor]](lambda: get_args(AnyMonitor))
CHECKS = {check.id: check for monitor in MONITORS.values() for check in monitor.checks}


def check_rule_names(settings: MonitorSettings) -> None:
    """Refuse settings and gates for rules that do not exist."""
    for name in settings.rules:
        MONITORS.named(name)
    MONITORS.check_gates(settings.fail_on, ANY_RULE)
