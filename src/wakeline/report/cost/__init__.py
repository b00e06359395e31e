"""The reports of `wakeline cost`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.process.spending import Cost


def render(result: "Cost", format: str) -> "RenderableType":
    if format == "html":
        from wakeline.report.cost import html

        return html.render(result)
    from wakeline.report.cost import tables

    return {"text": tables.text, "csv": tables.csv, "markdown": tables.markdown}[format](result)
