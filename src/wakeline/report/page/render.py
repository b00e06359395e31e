"""A template and its data to one offline page.

Templates, styles and scripts are named by their path under `report/` (`audit/page.html`), or under
the package for those outside it (`server/web/templates/dashboard.html`). A page extends `page/base.html`.
"""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from wakeline.core.errors import WakelineError
from wakeline.core.masking import printable
from wakeline.core.version import VERSION
from wakeline.core.wording import compact, counted
from wakeline.report.numbers import decimal, money, percent

_REPORTS = Path(__file__).parent.parent


def render_page(
    template: str,
    /,
    *,
    title: str,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    charts: bool = False,
    plotly_url: str | None = None,
    **context: object,
) -> str:
    """The whole page. Only the named scripts can run in it, and it can request nothing.

    `charts` inlines Plotly. A served page gives `plotly_url` instead, a route that answers with
    `plotly_source()`, and may then also send requests to its own origin.
    """
    names = ["page/page.js", *(["page/charts.js"] if charts or plotly_url else []), *scripts]
    sources = [_asset(name) for name in names]
    plotly = plotly_source() if charts and plotly_url is None else ""
    return render_part(
        template,
        title=title,
        page_policy=_policy([*sources, plotly], served=plotly_url is not None),
        page_styles=Markup("".join(_asset(name) for name in ["page/page.css", *styles])),
        page_scripts=[Markup(source) for source in sources],
        page_plotly=Markup(plotly),
        page_plotly_url=plotly_url,
        **context,
    )


def render_part(template: str, /, **context: object) -> str:
    """A template by itself, for a piece that a script puts into a page."""
    return _environment().get_template(template).render(context)


@cache
def plotly_source() -> str:
    """plotly.js from the installed package, which is slow to import and so is only located."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise WakelineError("Charts need Plotly. Install it with: pip install plotly")
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")


def embedded_json(value: object) -> Markup:
    """JSON that cannot end the `<script type="application/json">` element that holds it."""
    try:
        encoded = msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a lone surrogate, as in a file name that is not UTF-8
        encoded = msgspec.json.encode(_printable_throughout(msgspec.to_builtins(value))).decode()
    return Markup(encoded.replace("<", "\\u003c"))


def _printable_throughout(value: object) -> object:
    if isinstance(value, dict):
        return {_printable_throughout(key): _printable_throughout(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable_throughout(item) for item in value]
    return _shown(value)


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def _policy(scripts: Sequence[str], *, served: bool) -> str:
    digests = (base64.b64encode(hashlib.sha256(source.encode()).digest()) for source in scripts if source)
    allowed = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    # Plotly styles its drawings inline.
    policy = "default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'; img-src data: blob:"
    if served:
        return f"{policy}; script-src 'self' {allowed}; connect-src 'self'; form-action 'self'"
    return f"{policy}; script-src {allowed}; form-action 'none'"


@cache
def _asset(name: str) -> str:
    path = _REPORTS / name
    return (path if path.exists() else _REPORTS.parent / name).read_text("utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_REPORTS, _REPORTS.parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        json=embedded_json, compact=compact, counted=counted, decimal=decimal, money=money, percent=percent
    )
    environment.globals["version"] = VERSION
    return environment
