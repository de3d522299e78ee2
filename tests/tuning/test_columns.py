"""tune sees what a column is: an ID, a code, a text, or a time that has a place."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from drivers import assert_same, call, dicts

import nbsql

pytestmark = pytest.mark.slow


def accuracy(model, rows):
    return model.evaluate(rows).df().accuracy[0]


def test_serial_numbers_are_dropped_from_a_small_sorted_table(tune):
    steps = np.random.default_rng(0).integers(1, 900, 20).cumsum()
    rows = pd.DataFrame(
        {"line": range(20), "OrderID": steps, "hue": list("aaaaaaaabbbbbbbbbbab"), "label": [0] * 10 + [1] * 10}
    )
    model, _ = tune(rows)
    assert model.predict(pd.DataFrame({"hue": ["a", "b"]})).df().prediction.tolist() == [0, 1]


def test_whole_measurements_are_kept_though_none_repeats(tune):
    income = np.random.default_rng(0).integers(10_000, 90_000, 40)
    rows = pd.DataFrame({"income": income, "label": income > 50_000})
    assert accuracy(tune(rows)[0], rows) > 0.9


@pytest.mark.thorough
def test_numbers_too_small_to_square(tune):
    x = np.random.default_rng(0).normal(size=(3, 200))
    rows = pd.DataFrame({"a": x[0], "b": x[1] * 1e-200, "c": x[2], "label": x[0] > x[2]})
    assert accuracy(tune(rows)[0], rows) > 0.85


def test_codes_of_19_digits_are_told_apart(tune):
    rows = pd.DataFrame({"account": 4 * 10**18 + np.arange(300) % 6, "label": np.arange(300) % 6 % 3})
    assert accuracy(tune(rows)[0], rows) == 1


@pytest.mark.parametrize(
    "forms",
    [
        ("u{n}@school.edu", "u{n}@shop.com"),
        ("/var/log/{n}.txt", "/home/photos/{n}.jpg"),
        ("AMZN*MKTP{n}", "UBER*TRIP{n}"),
        ("so {w} 👍", "so {w} 👎"),
        ("we use c++ {w}", "we use c# {w}"),
        ("ខ្ញុំចូលចិត្ត{k}", "ខ្ញុំស្អប់{k}"),
        ("ຂ້ອຍມັກ{k}", "ຂ້ອຍຊັງ{k}"),
        ("ကြိုက်တယ်{k}", "မုန်းတယ်{k}"),
    ],
    ids=["e-mail", "path", "descriptor", "emoji", "languages", "Khmer", "Lao", "Myanmar"],
)
def test_unique_text_is_read_for_its_evidence(forms):
    def make(seed):
        rng = np.random.default_rng(seed)
        letters = lambda start, n: "".join(chr(start + i) for i in rng.integers(0, 20, n))  # noqa: E731
        texts = [forms[i % 2].format(n=rng.integers(10**9), w=letters(97, 5), k=letters(0x1780, 4)) for i in range(120)]
        return pd.DataFrame({"text": texts, "label": [0, 1] * 60})

    assert accuracy(nbsql.tune(make(0), "label"), make(1)) == 1


@pytest.mark.thorough
def test_urls_are_text_and_hashes_are_not(tune):
    rng = np.random.default_rng(0)
    label, keys = rng.choice(["sport", "money"], 300), [rng.bytes(16).hex() for _ in range(300)]
    urls = [f"https://example.org/{topic}/{key[:9]}" for topic, key in zip(label, keys, strict=True)]
    rows = pd.DataFrame({"url": urls, "key": keys, "label": label})
    assert accuracy(tune(rows[:200])[0], rows[200:].drop(columns="key")) == 1


class TestLocalTime:
    """The label is the local hour, so only the right zone predicts it all year."""

    def rows(self, zone, seed=0):
        minutes = np.random.default_rng(seed).integers(0, 500_000, 1200)
        at = (pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(minutes, "m")).tz_convert(zone)
        return pd.DataFrame({"at": at, "label": at.hour % 2})

    @pytest.mark.parametrize("form", [pd.DataFrame, pa.table, pl.from_pandas, "parquet"])
    def test_the_zone_of_a_type(self, form, tmp_path):
        rows, path = self.rows("America/New_York"), tmp_path / "rows.parquet"
        rows.to_parquet(path)
        model = nbsql.tune(path if form == "parquet" else form(rows), "label")
        new = self.rows("America/New_York", 1)
        assert accuracy(model, new.assign(at=new["at"].dt.tz_convert("UTC"))) == 1

    def test_a_fixed_offset(self):
        assert accuracy(nbsql.tune(self.rows("+05:30"), "label"), self.rows("+05:30", 1)) == 1

    def test_the_zone_that_a_files_offsets_follow(self, tune, tmp_path):
        self.rows("Europe/Paris").to_csv(tmp_path / "rows.csv", index=False)
        assert accuracy(tune(str(tmp_path / "rows.csv"))[0], self.rows("Europe/Paris", 1)) == 1

    def test_the_zone_that_offsets_in_text_follow(self, tune):
        assert accuracy(tune(self.rows("Europe/Paris").astype({"at": str}))[0], self.rows("Europe/Paris", 1)) == 1

    @pytest.mark.thorough
    def test_an_offset_for_each_row(self, duck, tmp_path):
        path = str(tmp_path / "rows.csv")
        rows = pd.concat(
            [self.rows(zone, i).astype({"at": str}) for i, zone in enumerate(["Asia/Tokyo", "UTC", "-07:00"])]
        )
        rows.to_csv(path, index=False)
        model = nbsql.tune(path, "label", con=duck)
        assert accuracy(model, path) == accuracy(model, rows) == 1
        model.save("local")
        duck.from_df(rows[::50]).to_view("written")
        expected = dicts(model.predict("written"))
        assert_same(dicts(duck.execute(call("predict", "local", "written"))), expected)
        assert_same(
            dicts(duck.sql(duck.sql(call("compile", "local", "written", ordered=True)).fetchall()[0][0])), expected
        )
        for lost in (lambda: model.predict(self.rows("UTC")), lambda: duck.execute(call("predict", "local", path))):
            with pytest.raises(Exception, match="has lost the offsets"):
                lost().fetchall()


def test_a_name_that_ends_in_sigma(tmp_path):
    rows = pd.DataFrame(
        {"ΟΔΟΣ": ["a", "b"] * 20, "ΧΡΟΝΟΣ": pd.date_range("2025-01-01", periods=40), "label": [0, 1] * 20}
    )
    rows.to_csv(tmp_path / "rows.csv", index=False)
    model = nbsql.tune(tmp_path / "rows.csv", "label")
    assert "ΟΔΟΣ" in model.features
    assert model.predict(tmp_path / "rows.csv").df().prediction.tolist() == [0, 1] * 20
