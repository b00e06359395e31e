"""The dependency map: modules on a ring in the order of their names, and imports as curves across it."""

from cmath import phase, rect
from math import degrees, pi, sqrt
from os.path import commonpath
from typing import Any

from wakeline.code.audit import Audit, ModuleSummary

Json = dict[str, Any]
MOST_MODULES = 72
_LONGEST_LABEL = 24
_LETTER_PIXELS = 5.6
_STEPS = [step / 10 for step in range(11)]
_TIP = 7  # the step at which a curve has its arrowhead
_LINES = {
    "plain": ("Import", {"color": "var(--muted)", "width": 0.6}),
    "deferred": ("In a deferred cycle", {"color": "var(--series-2)", "width": 1, "dash": "dot"}),
    "load": ("In a load-time cycle", {"color": "var(--bad)", "width": 1.6}),
}
_MARKERS = {
    "plain": ("Module", {"color": "var(--series-1)"}),
    "cycle": ("Module in a load-time cycle", {"color": "var(--bad)"}),
    "hub": ("Hub", {"color": "var(--series-3)", "symbol": "diamond"}),
}


class DependencyMap:
    """The chart of the most connected modules."""

    def __init__(self, audit: Audit) -> None:
        known = audit.baseline.known if audit.baseline else []
        self._hubs = {
            finding.symbol for finding in (*audit.findings, *known) if finding.rule == "hub_dependency"
        }
        self._cycle_of = {
            (cycle.kind, name): index for index, cycle in enumerate(audit.cycles) for name in cycle.modules
        }
        deferred = (cycle.modules for cycle in audit.cycles if cycle.kind == "deferred")
        self._deferred_size = {name: len(members) for members in deferred for name in members}
        chosen = sorted(audit.modules, key=self._interest, reverse=True)[:MOST_MODULES]
        self.modules = sorted(chosen, key=lambda module: module.name)
        turn = 2 * pi / max(1, len(chosen))
        self._at = {
            module.name: rect(1, pi / 2 - turn * (index + 0.5)) for index, module in enumerate(self.modules)
        }

    def _role(self, module: ModuleSummary) -> str:
        if module.name in self._hubs:
            return "hub"
        return "cycle" if ("load", module.name) in self._cycle_of else "plain"

    def _interest(self, module: ModuleSummary) -> tuple[bool, bool, float, int]:
        """Small deferred cycles come before a huge one, which would fill the ring."""
        role, size = self._role(module), self._deferred_size.get(module.name)
        return (
            role == "hub",
            role == "cycle",
            1 / size if size else 0,
            (1 + module.fan_in) * (1 + module.fan_out),
        )

    def _kind(self, source: str, target: str, kind: str) -> str:
        for cycle_kind in ("load", "deferred") if kind == "load" else ("deferred",):
            cycle = self._cycle_of.get((cycle_kind, source))
            if cycle is not None and cycle == self._cycle_of.get((cycle_kind, target)):
                return cycle_kind
        return "plain"

    def figure(self) -> Json:
        axis = {"visible": False, "range": [-1.6, 1.6], "fixedrange": True, "constrain": "domain"}
        layout = {"xaxis": axis, "yaxis": {**axis, "scaleanchor": "x"}, "annotations": self._labels()}
        traces = [*(trace for kind in _LINES for trace in self._imports(kind)), *map(self._nodes, _MARKERS)]
        return {"data": [trace for trace in traces if trace["x"]], "layout": layout | {"showlegend": True}}

    def _imports(self, wanted: str) -> list[Json]:
        """The curves of one kind, and their arrowheads."""
        curves = {
            f"{module.name} → {target}\n{module.path}:{module.import_lines[target]}": _curve(
                self._at[module.name], self._at[target]
            )
            for module in self.modules
            for target, kind in module.imports.items()
            if target in self._at and kind != "type" and self._kind(module.name, target, kind) == wanted
        }
        name, line = _LINES[wanted]
        opacity = 0.35 if wanted == "plain" and len(self.modules) > MOST_MODULES / 3 else 0.85
        shared = {"name": name, "legendgroup": wanted, "opacity": opacity}
        # A marker's angle is clockwise from straight up.
        angles = [round(90 - degrees(phase(one[_TIP + 1] - one[_TIP - 1]))) for one in curves.values()]
        marker = {"symbol": "arrow", "size": 9, "color": line["color"], "angle": angles}
        lines = _xy([point for curve in curves.values() for point in (*curve, None)])
        tips = _xy([curve[_TIP] for curve in curves.values()]) | {
            "hovertext": list(curves),
            "hoverinfo": "text",
        }
        return [
            shared | lines | {"mode": "lines", "line": line, "hoverinfo": "skip"},
            shared | tips | {"mode": "markers", "marker": marker, "showlegend": False},
        ]

    def _nodes(self, role: str) -> Json:
        modules = [module for module in self.modules if self._role(module) == role]
        name, marker = _MARKERS[role]
        sizes = [min(22, 6 + 1.5 * sqrt(module.fan_in + module.fan_out)) for module in modules]
        return {
            **_xy([self._at[module.name] for module in modules]),
            "mode": "markers",
            "name": name,
            "marker": {**marker, "size": sizes, "opacity": 1, "line": {"color": "var(--card)", "width": 1}},
            "hovertext": [f"{one.name}\nimported by {one.fan_in}, imports {one.fan_out}" for one in modules],
            "hoverinfo": "text",
        }

    def _labels(self) -> list[Json]:
        """Each name without the package that all share, pointing outward."""
        shared = len(commonpath([name.replace(".", "/").lstrip("/") for name in self._at] or [""]))
        labels = []
        for name, point in self._at.items():
            text = name[shared:].lstrip(".") or name
            text = text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}"
            shift = point * (15 + _LETTER_PIXELS * len(text) / 2)
            angle = -degrees(phase(point if point.real >= 0 else -point))
            place = {"x": point.real, "y": point.imag, "xshift": shift.real, "yshift": shift.imag}
            labels.append(
                {**place, "text": text, "textangle": angle, "showarrow": False, "font": {"size": 11}}
            )
        return labels


def _curve(start: complex, end: complex) -> list[complex]:
    """Bent toward the middle, and a little to one side, so that both ways between two modules show."""
    bend = (start + end) * 0.45 * (1 - abs(end - start) / 2) + (end - start) * 0.05j
    return [(1 - step) ** 2 * start + 2 * step * (1 - step) * bend + step**2 * end for step in _STEPS]


def _xy(points: list[complex | None]) -> Json:
    return {
        "x": [None if point is None else round(point.real, 3) for point in points],
        "y": [None if point is None else round(point.imag, 3) for point in points],
    }
