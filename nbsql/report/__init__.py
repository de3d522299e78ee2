"""One offline HTML page on how well a model does on labelled rows."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, Unpack

from nbsql.engines import Target
from nbsql.engines.output import check_not_input, file_place, replacing
from nbsql.errors import NbsqlError, missing_extra
from nbsql.files import ReadOptions
from nbsql.report.findings import gather
from nbsql.report.rows import open_rows
from nbsql.steps.options import checked
from nbsql.steps.verbs import Classifier

__all__ = ["write"]


class Model(Protocol):
    _classifier: Classifier


def write(model: Model, source: object, out: Target, *, positive: Any = None, **reading: Unpack[ReadOptions]) -> None:
    """Measure the model on a labelled source, and write the page to `out`.

    `positive` is the class that the curves, precision and recall describe.
    """
    if not (find_spec("altair") and find_spec("vl_convert")):
        raise NbsqlError(missing_extra("The report needs Altair and vl-convert", "report"))
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise NbsqlError("The report needs the path of a file to write, such as report.html.")
    from nbsql.report.page import render

    path = os.fspath(out)
    given = checked(reading, ReadOptions, positive=positive)
    rows = open_rows(model._classifier, source, given)
    check_not_input([file_place(path)], path, rows.opened.files | rows.model.stored_in | rows.model.trained_on)
    # A query or a relation may hide the files that it reads, so the ending guards those.
    if not path.lower().endswith((".html", ".htm")):
        raise NbsqlError(f'The report is a web page. End "{path}" in .html.')
    with replacing(path) as scratch:
        Path(scratch).write_text(render(gather(rows, given.get("positive"))), encoding="utf-8")
