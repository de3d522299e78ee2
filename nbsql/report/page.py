"""From findings to HTML. The template escapes everything but the charts, whose text Vega has escaped."""

import jinja2

from nbsql.report import charts, wording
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
    for name in ("amount", "confidence", "percent", "score", "shown", "term", "times"):
        environment.filters[name] = getattr(wording, name)
    return environment.get_template("page.html").render(vars(found), found=found, charts=charts, version=__version__)
