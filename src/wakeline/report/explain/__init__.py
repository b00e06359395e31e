"""Rule manuals."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.api.explain import Explanation


def render(result: "Explanation", format: str) -> "RenderableType":
    if format == "text":
        from wakeline.report.explain import text

        return text.render(result)
    from wakeline.report.explain import markdown

    return markdown.render(result)
