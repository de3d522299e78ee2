"""Times one job three ways in the same run: this checkout, release 1.0.0 and scikit-learn."""

import io
import subprocess
import sys
import tarfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from measure import Cost, alone, cost
from workloads import FOLDER

RELEASE = "f51a53c"
HEAD = ["nbsql", "1.0.0", "Times faster", "scikit-learn", "Times faster"]
MODEL, OLD_MODEL, PEER_MODEL = (FOLDER / f"{name}.model.parquet" for name in ("ours", "old", "peer"))
OUT, OLD_OUT, PEER_OUT = (FOLDER / f"{name}.scored.parquet" for name in ("ours", "old", "peer"))


def job(name: str, *arguments: object) -> Callable[[], object]:
    """Imported only in the process that is measured."""
    module, function = name.split(".")
    work: Callable[[], object] = getattr(import_module(module), function)(*arguments)
    return work


def old_job(name: str, *arguments: object) -> Callable[[], object]:
    """The same with the release, which comes from this repository's history."""
    folder = FOLDER / RELEASE
    if not folder.exists():
        command = ["git", "archive", RELEASE, "nbsql", "sql"]
        packed = subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(packed)) as files:
            files.extractall(folder, filter="data")
    sys.path.insert(0, str(folder))
    return job(name, *arguments)


def differences(ours: Path, theirs: Path) -> tuple[float, float]:
    """The share of the rows with another prediction, and the largest gap between probabilities."""
    import duckdb

    differ = "a.id IS DISTINCT FROM b.id OR a.prediction IS DISTINCT FROM b.prediction"
    found = f"SELECT avg(CAST({differ} AS INT)), max(abs(a.probability - b.probability))"
    [(share, gap)] = duckdb.sql(f"{found} FROM '{ours}' AS a POSITIONAL JOIN '{theirs}' AS b").fetchall()
    return share, gap


def check_equal(ours: Path, theirs: Path) -> None:
    share, gap = alone(differences, ours, theirs)
    if share or gap > 1e-9:
        raise SystemExit(f"{ours} and {theirs} differ in {share:%} of the predictions, and by up to {gap}.")


def check_alike(ours: Path, theirs: Path) -> None:
    """scikit-learn floors variances differently, so a few rows may fall on the other side of a near tie."""
    share, _ = alone(differences, ours, theirs)
    if share > 2e-4:
        raise SystemExit(f"{ours} and {theirs} differ in {share:%} of the predictions.")


def cells(own: Cost, *others: Cost | None) -> list[object]:
    """Under HEAD."""
    pairs = ([other, f"{other.seconds / own.seconds:.1f}"] if other else ["", ""] for other in others)
    return [own, *(cell for pair in pairs for cell in pair)]


def training(path: Path, runs: int, ngrams: int = 1) -> list[Cost]:
    return [
        cost(job, "jobs.train", path, MODEL, None, ngrams, runs=runs),
        cost(old_job, "jobs.train", path, OLD_MODEL, None, ngrams, runs=runs),
        cost(job, "peer.train", path, PEER_MODEL, ngrams, runs=runs),
    ]


def predicting(path: Path, runs: int) -> list[Cost]:
    """With the models that `training` left."""
    costs = [
        cost(job, "jobs.score", path, MODEL, OUT, runs=runs),
        cost(old_job, "jobs.score", path, OLD_MODEL, OLD_OUT, runs=runs),
        cost(job, "peer.predict", path, PEER_MODEL, PEER_OUT, runs=runs),
    ]
    check_equal(OUT, OLD_OUT)
    check_alike(OUT, PEER_OUT)
    return costs


def tuning(path: Path) -> list[Cost]:
    return [cost(job, "jobs.tune", path, MODEL), cost(old_job, "jobs.tune", path, OLD_MODEL)]


def predicting_tuned(path: Path, runs: int) -> list[Cost]:
    """With the two models that `tuning` left, and then with the release's by this checkout."""
    jobs = [(job, MODEL, OUT), (old_job, OLD_MODEL, OLD_OUT), (job, OLD_MODEL, OUT)]
    costs = [cost(own, "jobs.score", path, model, out, runs=runs) for own, model, out in jobs]
    check_equal(OUT, OLD_OUT)
    return costs
