"""From findings to HTML. The template escapes everything but the curves, which hold no text of the user's."""

import jinja2

from nbsql.report import bars, charts, wording
from nbsql.report.findings import Findings
from nbsql.version import __version__


def render(found: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nbsql.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("amount", "confidence", "percent", "score", "compact", "shown", "signed", "times"):
        environment.filters[name] = getattr(wording, name)
    page = environment.get_template("page.html")
    return page.render(vars(found), found=found, bars=bars, charts=charts, version=__version__)
