"""The size map: a box per file, as large as its code and coloured by findings per 1,000 lines."""

from collections import Counter
from typing import Any

from wakeline.code.audit import Audit
from wakeline.core.wording import counted

_COLOURS = [[0, "#e3ecef"], [0.35, "#f3cf7a"], [0.7, "#e58445"], [1, "#b92f35"]]
_LOWEST_TOP_OF_SCALE = 10


def size_map(audit: Audit) -> dict[str, Any]:
    lines: Counter[str] = Counter()
    findings: Counter[str] = Counter()
    for module in audit.modules:
        box = f"./{module.path}" if module.code_lines else ""
        while box:
            lines[box] += module.code_lines
            findings[box] += module.findings
            box = box.rpartition("/")[0]
    overall = 1000 * findings["."] / max(1, lines["."])
    density = {box: round(1000 * findings[box] / size, 1) for box, size in lines.items()}
    trace = {
        "type": "treemap",
        "ids": list(lines),
        "parents": [box.rpartition("/")[0] for box in lines],
        "labels": [audit.project if box == "." else box.rpartition("/")[2] for box in lines],
        "values": list(lines.values()),
        "branchvalues": "total",
        "maxdepth": 4,
        "hovertext": [
            f"{box[2:] or audit.project}\n{counted(size, 'code line')}, {counted(findings[box], 'finding')}"
            f"\n{density[box]} per 1,000 lines"
            for box, size in lines.items()
        ],
        "hoverinfo": "text",
        "marker": {
            "colors": list(density.values()),
            "colorscale": _COLOURS,
            "cmin": 0,
            "cmax": max(_LOWEST_TOP_OF_SCALE, 3 * overall),
            "colorbar": {"title": {"text": "Findings per 1,000 lines", "side": "right"}, "thickness": 12},
            "line": {"color": "var(--card)"},
        },
    }
    return {"data": [trace], "layout": {}}
