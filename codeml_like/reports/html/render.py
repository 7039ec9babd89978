"""A page as HTML."""

import base64
import hashlib
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ... import __version__
from ...data.messages import printable
from .drawing import MAKER, figure_bytes
from .page import Chart, Page

_ROWS_AT_ONCE = 25
_GROUP_ID = re.compile(r'<g id="[^"]*"')


def render(page: Page) -> str:
    loader = PackageLoader("codeml_like.reports.html")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"kind": lambda block: type(block).__name__, "svg": _inline_svg}
    script, style = (loader.get_source(environment, name)[0] for name in ("tables.js", "page.css"))
    return environment.get_template("page.html").render(
        page=page,
        maker=f"{MAKER} {__version__}",
        rows_at_once=_ROWS_AT_ONCE,
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _inline_svg(chart: Chart) -> Markup:
    """matplotlib has escaped the text. The ids of its groups would repeat from figure to figure."""
    text = figure_bytes(chart.figure, "svg").decode()
    opening, closing = text[text.index("<svg") : text.index("<metadata>")], "</metadata>"
    return Markup(opening + _GROUP_ID.sub("<g", text.partition(closing)[2]))
