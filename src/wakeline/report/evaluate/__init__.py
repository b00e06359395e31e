"""Reports of `wakeline evaluate`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.process.validity.results import Evaluation


def render(result: "Evaluation", format: str, *, misses: int) -> "RenderableType":
    if format == "text":
        from wakeline.report.evaluate import text

        return text.render(result, misses=misses)
    from wakeline.report.evaluate import html

    return html.render(result)
