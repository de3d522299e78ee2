"""The HTML report: its numbers, its handling of awkward input, and how a browser sees it."""

import os
import re
import shutil
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from drivers import SCORING, TRAINING
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score

import nbsql
from nbsql.report import wording
from nbsql.report.findings import gather
from nbsql.report.rows import Rows
from nbsql.report.scorecard import Scorecard

DATA = Path(__file__).parents[2] / "data"
SCRIPT = "</text></svg><script>document.title = 'run'</script>"
IMAGE = "\"'><img src=x onerror=document.title='run'>"
HOSTILE = pd.DataFrame(
    {
        "<i>label": [SCRIPT] * 3 + [IMAGE] * 3 + [SCRIPT],
        "<u>a.b[0]": ["<s>{{ 7 * 7 }}"] * 3 + ["<q>&amp;\\\x01"] * 4,
        "<em>text": ["<iframe>one</iframe>"] * 3 + ["<marquee>two</marquee> ${x} --> ]]>"] * 4,
    }
)


class Page(HTMLParser):
    """The tags of a page, and the pieces of text inside each element that has an id or a data-metric."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts, self._open = [], set(), {"page": []}, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append(tag)
        self.attributes.update(attributes)
        if tag != "meta":
            self._open.append(attributes.get("id") or attributes.get("data-metric") or tag)

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        if data.strip() and "style" not in self._open:
            for name in {"page", *self._open}:
                self.texts.setdefault(name, []).append(" ".join(data.split()))

    def text(self, name="page"):
        return " ".join(self.texts[name])


@pytest.fixture
def report(tmp_path):
    def made(model, source, **options):
        model.report(source, tmp_path / "report.html", **options)
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return made


@pytest.fixture
def lihang(con):
    return nbsql.train(DATA / "lihang.csv", "y", kinds={"x1": "categorical"}, con=con)


def assert_inert(page):
    assert not {"script", "img", "iframe", "marquee", "link", "a", "i", "u", "s", "q", "em"} & set(page.tags)
    assert not [name for name in page.attributes if name.startswith("on") or name.endswith(("src", "href"))]


@pytest.mark.parametrize(("label", "positive"), [("species", None), ("sex", None), ("sex", "female")])
@pytest.mark.slow
def test_numbers_are_those_of_evaluate(con, report, label, positive):
    penguins = con.read_csv(DATA / "penguins.csv")
    model, later = (
        nbsql.train(penguins.filter("year < 2009"), label, exclude="year", con=con),
        penguins.filter("year = 2009"),
    )
    page = report(model, later, positive=positive)
    expected = model.evaluate(later, positive=positive).df().iloc[0]
    for name in ("accuracy", "majority_accuracy", "precision", "recall", "f1"):
        assert page.text(name) == f"{expected[name]:.1%}"
    for name in ("roc_auc", "log_loss", "brier"):
        assert page.text(name) == f"{expected[name]:.3f}"
    assert page.text("n") == {"species": "120", "sex": "117"}[label]
    cells = [text for text in page.texts["confusion"] if text.isdigit()]
    assert sorted(map(int, cells)) == sorted(n for *_, n in model.confusion_matrix(later).fetchall())
    for name, precision, recall, f1, auc, n in model.evaluate(later, per_class=True).fetchall():
        assert f"{name} {n:.0f} {precision:.1%} {recall:.1%} {f1:.1%} {auc:.3f}" in page.text("per-class")
    if label == "sex":
        assert f"When it says {positive or 'male'} ," in page.text()


def test_a_mistake_shows_its_row_and_its_odds(lihang, report):
    page = report(lihang, "SELECT 2 AS x1, 'S' AS x2, 1 AS y, 'private' AS note")
    # 0.64 against 0.36, from priors of 6 to 9, x1 of 3/9 to 4/12 and x2 of 4/9 to 2/12.
    for part in (
        "Predicted -1 (64.0% sure), but it was 1",
        "x2 S x1 2",
        "x2: S +0.98 Base rate −0.41 x1: 2 0 Total +0.58",
    ):
        assert part in page.text("mistakes")
    assert "private" not in page.text()
    assert "less accurate" in page.text()


@pytest.mark.parametrize("rare", ["fraud", "a fraud"])  # the second class, and the first
@pytest.mark.slow
def test_a_rare_class_leads_with_its_ranking(con, report, rare):
    random = np.random.default_rng(0)
    truth = random.random(6000) < 0.013
    rows = pd.DataFrame({"y": np.where(truth, rare, "fair"), "amount": random.normal(1.4 * truth)})
    model = nbsql.train(rows, "y", con=con)
    page, score = report(model, rows), model.predict(rows, score=rare).df().score
    assert page.text("average_precision") == f"{average_precision_score(truth, score):.3f}"
    held = truth[score.nlargest(300).index].sum() / truth.sum()
    assert f"The top 5% hold {held:.0%} of the cases" in page.text("header")
    assert f"commonest class gets {1 - truth.mean():.1%}" in page.text("header")
    assert page.text("lift") == f"{held / 0.05:.1f}×"
    assert page.texts["gains"] and page.texts["precision-recall"]
    found = gather(Rows(model._classifier, rows, {}), None)
    observed, predicted = calibration_curve(truth, score, n_bins=12, strategy="quantile")
    assert [(point["x"], point["y"]) for point in found.calibration] == pytest.approx(
        np.c_[predicted, observed], abs=1e-9
    )
    [effect] = found.evidence.effects
    assert effect.column == "amount" and effect.points[0]["y"] < -1 and effect.points[-1]["y"] > 1


@pytest.mark.thorough
def test_a_tuned_model_is_told_in_its_columns(con, report):
    rows = f"""SELECT c.* EXCLUDE (id), DATE '2024-01-01' + CAST(tenure AS INT) AS "first seen",
            concat(message, ' ', churned) AS note
        FROM '{DATA}/customers.csv' AS c JOIN '{DATA}/tickets.csv' AS t ON c.id % 90 + 1 = t.id"""
    with warnings.catch_warnings(action="ignore"):
        page = report(nbsql.tune(rows, "contract", con=con), rows)
    assert "tenure" in page.texts["information"] and "tenure" in page.texts["effects"]
    assert not re.search(r"grid \d|bins\)|alpha \d|projection", page.text())


@pytest.mark.thorough
def test_a_long_name_is_whole(con, report):
    long = "a name that goes on " * 6
    rows = {"y": [long + "one"] * 3 + [long + "two"] * 2 + ["three"], long + "x": list("ppqqqp"), "z": list("uuuvvv")}
    page = report(nbsql.train(rows, "y", con=con), rows)
    assert long + "one" in page.texts["confusion"] and long + "x" in page.texts["information"]
    assert "…" not in page.text()


@pytest.mark.thorough
def test_no_mistakes(con, report):
    rows = "SELECT i % 2 = 0 AS y, 'v' || i % 2 AS x FROM range(10) AS t(i)"
    page = report(nbsql.train(rows, "y", con=con), rows)
    assert page.text("accuracy") == "100.0%"
    assert "no mistakes" in page.text("mistakes")


@pytest.mark.thorough
def test_infinite_evidence(con, report):
    model = nbsql.train(
        "FROM (VALUES ('a', 'p'), ('a', 'p'), ('b', 'q'), ('b', 'q')) AS t(y, x)", "y", alpha=0, con=con
    )
    assert report(model, "SELECT 'b' AS y, 'p' AS x").texts["mistakes"].count("+∞") == 2


@pytest.mark.thorough
def test_columns_named_like_results(con, report):
    names = ["prediction", "probability", "value", "feature", "class_label", "versus", "contribution", "n"]
    rows = pd.DataFrame({"actual": list("aaabbba")} | {name: list("pppqqqq") for name in names})
    page = report(nbsql.train(rows, "actual", con=con), rows)
    assert page.text("accuracy") == "85.7%"
    assert "class_label: q" in page.text("mistakes")


@pytest.mark.thorough
def test_labels_are_matched_as_evaluate_matches_them(con, report):
    model = nbsql.train("FROM (VALUES ('Yes', 'p'), ('Yes', 'p'), ('No', 'q'), ('No', 'q')) AS t(y, x)", "y", con=con)
    page = report(model, "FROM (VALUES (true, 'p'), (false, 'q'), (false, 'p'), (NULL, 'p')) AS t(y, x)")
    assert page.tags.count("article") == 1
    assert "Predicted Yes (75.0% sure), but it was No" in page.text()


@pytest.mark.thorough
def test_groups_and_weights_and_each_warning_once(con, report):
    rows = "FROM (VALUES ('g', 'a', 'p', 3), ('g', 'b', 'q', 3), ('h', 'a', 'q', 3), ('h', 'b', 'p', 3){})"
    rows += " AS t(shop, y, x, w)"
    model = nbsql.train(rows.format(""), "y", by="shop", weight="w", con=con)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        page = report(model, rows.format(", ('new', 'a', 'p', 1), ('g', 'c', 'p', 4), ('g', 'a', 'q', 0)"))
    messages = [str(each.message) for each in heard]
    assert len(messages) == 2
    assert '"new"' in messages[0] and 'no class "c"' in messages[1]
    assert all(page.text().count(message) == 1 for message in messages)
    assert (page.text("accuracy"), page.text("n"), page.tags.count("article")) == ("75.0%", "16", 1)


@pytest.mark.thorough
def test_many_classes_give_a_small_page(con, report, tmp_path):
    con.sql("CREATE TABLE t AS SELECT 'c' || i % 120 AS y, i % 120 + hash(i) % 300 / 100 AS x FROM range(2400) AS r(i)")
    page = report(nbsql.train("t", "y", con=con), "t")
    assert "Of 120 classes, the 24 with the most mistakes are drawn" in page.text()
    assert sum(int(text) for text in page.texts["confusion"] if text.isdigit()) == 24 * 20
    assert (tmp_path / "report.html").stat().st_size < 600_000


@pytest.mark.thorough
def test_a_thinned_curve_keeps_its_area(con):
    con.sql("CREATE TABLE t AS SELECT i % 2 AS y, i % 2 * 0.4 + hash(i) % 1000000 / 1e6 AS x FROM range(50000) AS r(i)")
    found = gather(Rows(nbsql.train("t", "y", con=con)._classifier, "t", {}), None)
    points = [(point["x"], point["y"]) for point in found.roc]
    assert len(points) <= 601 and points[0] == (0, 0) and points[-1] == (1, 1)
    area = sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in zip(points, points[1:], strict=False))
    assert area == pytest.approx(found.metrics["roc_auc"], abs=1e-3)


@pytest.mark.thorough
def test_sources_that_are_read_once_or_live_elsewhere(lihang, report):
    table = pa.Table.from_pandas(pd.read_csv(DATA / "lihang.csv"))
    assert report(lihang, table.to_reader()).text("accuracy") == "73.3%"
    with duckdb.connect() as other:
        other.sql(f"CREATE TABLE elsewhere AS FROM '{DATA / 'lihang.csv'}'")
        assert report(lihang, other.table("elsewhere")).text("accuracy") == "73.3%"
        assert other.sql("SHOW TABLES").fetchall() == [("elsewhere",)]


@pytest.mark.thorough
def test_reading_options_reach_the_file(lihang, report, tmp_path):
    (tmp_path / "bare.csv").write_text("2;S;-1\n3;L;1\n3;L;-1\n")
    page = report(lihang, tmp_path / "bare.csv", names=["x1", "x2", "y"], delimiter=";")
    assert page.text("accuracy") == "66.7%"
    assert "from bare.csv" in page.text() and str(tmp_path) not in page.text()


@pytest.mark.thorough
def test_measuring_on_the_training_file_is_pointed_out(lihang, report):
    assert "trained on rows of this file" in report(lihang, DATA / "lihang.csv").text("aside")


def test_a_models_cautions_lead_the_page(tmp_path):
    rows = (
        "SELECT i % 20 = 0 AS fraud, CASE WHEN i % 20 = 0 THEN 'closed' ELSE 'open' END AS state FROM range(600) t(i)"
    )
    with pytest.warns(nbsql.NbsqlWarning, match="leak"):
        model = nbsql.tune(rows, "fraud")
    model.report(rows, tmp_path / "leak.html")
    page = (tmp_path / "leak.html").read_text(encoding="utf-8")
    assert page.index("may be a leak") < page.index("commonest class gets 95") < page.index("ROC AUC")


def shown_lines(model, source, positive=None):
    """(group_key, term, band, class_label): (points, n, overridden), of the report's scorecard and of the model's."""
    card = Scorecard(Rows(model._classifier, source, {}), positive)
    shown = {
        (group.key, term.name, band["band"], name): (line["points"], line["n"], line["overridden"])
        for group in card.groups
        for term in group.terms
        for band in term.bands
        for name, line in band["lines"].items()
    }
    rows = model.scorecard().select("group_key, term, band, class_label::VARCHAR, points, n, overridden").fetchall()
    whole = {row[:4]: row[4:] for row in rows}
    assert shown == {key: pytest.approx(whole[key]) for key in shown}
    assert card.is_whole == (len(shown) == len(whole))
    return shown, whole


def test_the_scorecard_gives_rows_points_and_bars(lihang, report, tmp_path):
    model = lihang.override([{"term": "x2", "band": "L", "class_label": 1, "points": 2}])
    page = report(model, DATA / "lihang.csv")
    # Half of ln(6 / 9) for the base, and half of ln((4/9) / (2/12)) for S.
    for part in ("Every row 6 −0.20 9 +0.20", "S 3 +0.49 1 −0.49", "L 1 −0.31 4 ✎+2.00", "a full bar is 2.000 points"):
        assert part in page.text("scorecard")
    assert page.texts["h4"][-3:] == ["(base)", "x2", "x1"]
    assert page.text("extent") == "This is the whole scorecard."
    assert "has 1 override:" in page.text("header")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "margin-left: 50%; width: 50.0%" in html and "margin-left: 37.7%; width: 12.3%" in html


@pytest.mark.slow
def test_a_plain_scorecard_is_whole(con, report):
    rows = f"""SELECT * EXCLUDE (id), contract || id % 5 AS plan
        FROM read_csv('{DATA}/customers.csv', types = {{'churned': 'VARCHAR'}})"""
    model = nbsql.tune(rows, "churned", exclude="contract", plain=True, monotone={"support_calls": "yes"}, con=con)
    shown, whole = shown_lines(model, rows)
    assert shown.keys() == whole.keys()
    page = report(model, rows)
    assert "support_calls Monotone: a higher value never lowers the odds of yes" in page.text("scorecard")
    [(pooled,), _] = model.scorecard().filter("term = 'plan' AND band = '(other)'").select("pooled").fetchall()
    assert f"(other) {', '.join(pooled)}" in page.text("scorecard")
    assert re.search(r"support_calls [>≤] \d", page.text("reasons"))
    assert "overrides" not in page.texts


@pytest.mark.slow
def test_a_tuned_scorecard_is_the_models_own(con):
    rows = f"SELECT * EXCLUDE (id) FROM '{DATA}/customers.csv'"
    shown, _ = shown_lines(nbsql.tune(rows, "contract", con=con), rows)
    assert {"(base)", "tenure"} <= {term for _, term, _, _ in shown}


@pytest.mark.slow
def test_a_cut_scorecard_hides_no_override(con, report):
    weak = ", ".join(f"'v' || hash(i, {j}) % 2 AS w{j}" for j in range(14))
    con.sql(f"""CREATE TABLE t AS SELECT 'g|' || least(i // 600, 4) AS shop, 'c' || i % 6 AS y, 'x' || i % 60 AS x,
        {weak} FROM range(2700) AS r(i)""")
    model = nbsql.train("t", "y", by="shop", con=con)
    before, whole = shown_lines(model, "t", "c5")
    groups = sorted({key[0] for key in whole})
    assert {key[0] for key in before} == set(groups[:3]) and {key[3] for key in before} == {"c0", "c1", "c2", "c5"}
    hidden = [next(key for key in whole if key[:2] == (groups[g], "x") and key[2:] == ("x4", "c4")) for g in (0, 4)]
    hidden.append(next(key for key in whole if key[3] == "c0" and key not in before and key[1] != "x"))
    names = ["group_key", "term", "band", "class_label"]
    model = model.override([dict(zip(names, key, strict=True), points=0.001) for key in hidden])
    shown, _ = shown_lines(model, "t", "c5")
    assert {key for key, (*_, overridden) in shown.items() if overridden} == set(hidden)
    page = report(model, "t", positive="c5")
    assert "has 3 overrides" in page.text("header") and page.texts["scorecard"].count("✎0") == 3
    for part in ("4 of 5 groups", "shop: g|4", "Terms left out: 3.", "Classes left out: 2.", "20 of 60 bands"):
        assert part in page.text("scorecard")


def test_a_curves_reasons_are_counted_as_ranges(con):
    rows = "SELECT CASE WHEN i BETWEEN 20 AND 79 THEN 'middle' ELSE 'ends' END AS y, i AS x FROM range(100) AS t(i)"
    model = nbsql.train(rows, "y", con=con)
    reasons = gather(Rows(model._classifier, f"FROM ({rows}) WHERE x < 10 OR x >= 95 OR x // 20 = 2", {}), None)
    assert {name: [(r["reason"], r["share"]) for r in own] for name, own in reasons.evidence.reasons.items()} == {
        "middle": [("40 ≤ x ≤ 59", 1)],
        "ends": [("0 ≤ x ≤ 9", 10 / 15), ("95 ≤ x ≤ 99", 5 / 15)],
    }


def test_inputs_and_earlier_reports_survive(lihang, tmp_path):
    rows, saved, earlier = tmp_path / "rows.csv", tmp_path / "model.parquet", tmp_path / "report.html"
    shutil.copy(DATA / "lihang.csv", rows)
    lihang.save(saved)
    earlier.write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for source, out, message in [
        (rows, rows, "also an input"),
        (rows, saved, "also an input"),
        (duckdb.read_csv(rows), rows, "also an input"),
        (rows, tmp_path / "report.csv", r"End .* in \.html"),
        (rows, tmp_path / "absent" / "report.html", "does not exist"),
        ("SELECT 1 AS x1, 'S' AS x2", earlier, 'no column "y"'),
    ]:
        with pytest.raises(nbsql.NbsqlError, match=message):
            nbsql.load(saved).report(source, out)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_refusals_say_what_to_do(lihang, report, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(nbsql.NbsqlError, match=re.escape('pip install ".[report]"')):
        report(lihang, DATA / "lihang.csv")


def test_rounding_never_claims_all_or_none():
    shares = [0, 0.0001, 0.5, 0.9999, 1, None]
    assert [wording.percent(share) for share in shares] == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%", "–"]
    assert [wording.compact(n) for n in (7, 999, 1234, 99_999, 999_999)] == ["7", "999", "1.2k", "100k", "1.0M"]


def test_html_in_the_data_stays_text(con, report):
    page = report(nbsql.train(HOSTILE, "<i>label", kinds={"<em>text": "multinomial"}, con=con), HOSTILE)
    assert_inert(page)
    assert {SCRIPT, IMAGE} <= set(page.texts["per-class"])
    assert SCRIPT in page.text("confusion")
    assert "<u>a.b[0] = <s>{{ 7 * 7 }}" in page.texts["evidence"]
    assert {SCRIPT, "<u>a.b[0]", "<s>{{ 7 * 7 }}"} <= set(page.texts["scorecard"])
    assert {"<marquee>two</marquee> ${x} --> ]]>", "<u>a.b[0]: <q>&amp;\\"} <= set(page.texts["mistakes"])


@pytest.mark.slow
def test_in_a_browser(con, report, tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    report(nbsql.train(HOSTILE, "<i>label", kinds={"<em>text": "multinomial"}, con=con), HOSTILE)
    # The copy has no content security policy, so escaping alone must hold, and a script of ours can measure it.
    html = re.sub("<meta http-equiv[^>]*>", "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    probe = """<script>
        const boxes = [...document.querySelectorAll('svg')].map(chart => chart.getBoundingClientRect());
        const drawn = boxes.filter(box => box.width > 200 && box.height > 40).length;
        const fits = document.documentElement.scrollWidth <= innerWidth;
        document.body.insertAdjacentHTML('beforeend', `<p id="probe">${drawn} of ${boxes.length}, ${fits}</p>`);
        document.currentScript.remove();
    </script>"""
    (tmp_path / "probed.html").write_text(html.replace("</body>", probe + "</body>"), encoding="utf-8")
    command = [
        chromium,
        *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
        *["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"],
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *["--window-size=1100,900", "--dump-dom", (tmp_path / "probed.html").as_uri()],
    ]
    page = Page(subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout)
    assert_inert(page)
    assert page.text("title") == "Predicting <i>label: model report"
    assert page.text("accuracy") == "85.7%"
    assert page.text("probe") == "4 of 4, true"


def test_a_servers_report_is_duckdbs(remote, duck, report):
    options = {"label": "verdict", "features": ["colour", "size", "tags"], "weight": "w"}
    found, expected = (report(nbsql.train(TRAINING, con=con, **options), SCORING) for con in (remote, duck))
    assert found.texts.keys() == expected.texts.keys()
    assert sorted(found.texts["page"]) == sorted(expected.texts["page"])
