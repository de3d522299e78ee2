"""One offline HTML page on how well a model does on labelled rows."""

import os
from collections.abc import Mapping
from importlib.util import find_spec
from inspect import getmembers, isfunction
from pathlib import Path
from typing import Any

import jinja2

from nbsql.engines import Target
from nbsql.engines.output import check_not_input, file_place, replacing
from nbsql.errors import NbsqlError, missing_extra
from nbsql.report import bars, charts, wording
from nbsql.report.findings import Findings, gather
from nbsql.report.rows import open_rows
from nbsql.steps.verbs import Classifier
from nbsql.version import __version__


def write(model: Classifier, source: object, out: Target, options: Mapping[str, Any]) -> None:
    """Measures the model on a labelled source. The option `positive` is the class that the curves describe."""
    if not find_spec("vl_convert"):
        raise NbsqlError(missing_extra("The report needs vl-convert", "report"))
    if not isinstance(out, str | os.PathLike) or not (path := os.fspath(out)):
        raise NbsqlError("The report needs the path of a file to write, such as report.html.")
    rows = open_rows(model, source, options)
    check_not_input([file_place(path)], path, rows.opened.files | model.stored_in | model.trained_on)
    # A query or a relation may hide the files that it reads, so the ending guards those.
    if not path.lower().endswith((".html", ".htm")):
        raise NbsqlError(f'The report is a web page. End "{path}" in .html.')
    with replacing(path) as scratch:
        Path(scratch).write_text(_page(gather(rows, options.get("positive"))), encoding="utf-8")


def _page(found: Findings) -> str:
    """The template escapes everything but the curves, which hold no text of the user's."""
    loader = jinja2.PackageLoader("nbsql.report", "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= dict(getmembers(wording, isfunction))
    page = environment.get_template("page.html")
    return page.render(vars(found), found=found, bars=bars, charts=charts, version=__version__)
