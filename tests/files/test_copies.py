"""A temporary copy of a file lasts as long as a result needs it, and no longer."""

import gc
import os
import tempfile

import pytest
from reading import read, refusal

import nbsql
from nbsql.files import Wanted
from nbsql.model import printed

TEXT = "x,y\n" + "p,a\nq,b\n" * 10


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Counts the copies. The garbage collector is off, since nobody should have to wait for it."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gc.disable()
    yield lambda: len(list(tmp_path.glob("nbsql-*")))
    gc.enable()


@pytest.fixture
def path(write):
    return write(TEXT.encode("utf-16"))


def test_a_verb_that_has_finished_leaves_no_copy(con, path, copies, tmp_path):
    model = nbsql.train(path, "y", con=con).update(path)
    assert copies() == 0
    for into in ("scored", tmp_path / "scored.csv"):
        model.predict(path, into=into)
        assert copies() == 0
    assert con.sql("SELECT prediction FROM scored").fetchall() == [("a",), ("b",)] * 10


def test_a_result_keeps_its_copy_until_the_last_relation_goes(con, path, copies):
    model = nbsql.train(path, "y", con=con)
    derived = model.predict(path).select("prediction").limit(2)
    gc.collect()
    assert (derived.fetchall(), copies()) == ([("a",), ("b",)], 1)
    del derived
    assert copies() == 0


def test_only_the_last_copy_of_a_file_is_kept(con, write, copies):
    found = read(con, write((TEXT + " \n").encode("utf-16")), Wanted())
    assert (len(con.sql(found[0])), copies()) == (20, 1)


def test_a_failed_read_leaves_no_copy(con, write, copies):
    with pytest.raises(nbsql.NbsqlError) as kept:
        read(con, write((TEXT + "p\n").encode("utf-16")), Wanted())
    assert ("Line 22" in str(kept.value), copies()) == (True, 0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_copy(con, path, copies):
    found = read(con, path, Wanted())
    if not (child := os.fork()):
        del found
        os._exit(0)
    os.waitpid(child, 0)
    assert copies() == 1


def test_no_printed_query_names_a_copy(con, path):
    model = nbsql.train(path, "y", con=con)
    model.save("model")
    assert "temporary copy" in refusal(model.to_sql, path)
    assert "temporary copy" in refusal(printed.train, con, path, "y", {})
    assert "temporary copy" in refusal(printed.model(con, "model").predict, path)
    assert "temporary copy" in refusal(printed.recount, con, "update", "model", path, {})
