"""Times one job two ways in the same run: by nbsql and by scikit-learn."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from measure import Cost, alone, cost
from workloads import FOLDER

HEAD = ["nbsql", "scikit-learn", "Times faster"]
MODEL, PEER_MODEL = (FOLDER / f"{name}.model.parquet" for name in ("ours", "peer"))
OUT, PEER_OUT = (FOLDER / f"{name}.scored.parquet" for name in ("ours", "peer"))


def job(name: str, *arguments: object) -> Callable[[], object]:
    """Imported only in the process that is measured."""
    module, function = name.split(".")
    work: Callable[[], object] = getattr(import_module(module), function)(*arguments)
    return work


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


def cells(own: Cost, peer: Cost) -> list[object]:
    """Under HEAD."""
    return [own, peer, f"{peer.seconds / own.seconds:.1f}"]


def training(path: Path, runs: int, ngrams: int = 1) -> list[Cost]:
    return [
        cost(job, "jobs.train", path, MODEL, None, ngrams, runs=runs),
        cost(job, "peer.train", path, PEER_MODEL, ngrams, runs=runs),
    ]


def predicting(path: Path, runs: int) -> list[Cost]:
    """With the models that `training` left."""
    costs = [
        cost(job, "jobs.score", path, MODEL, OUT, runs=runs),
        cost(job, "peer.predict", path, PEER_MODEL, PEER_OUT, runs=runs),
    ]
    check_alike(OUT, PEER_OUT)
    return costs
