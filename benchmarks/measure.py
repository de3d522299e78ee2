"""Runs a job in a process of its own, so that its time and memory owe nothing to the jobs before it."""

import multiprocessing
import os
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

# A job does its imports and other set-up, and returns the work to time.
Job = Callable[..., Callable[[], object]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the whole process's peak

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def alone(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _timed(job: Job, *arguments: object) -> Cost:
    work = job(*arguments)
    start = time.perf_counter()
    work()
    return Cost(time.perf_counter() - start, peak_gigabytes())


def cost(job: Job, *arguments: object, runs: int = 1) -> Cost:
    """The medians of several runs."""
    costs = [alone(_timed, job, *arguments) for _ in range(runs)]
    return Cost(statistics.median(c.seconds for c in costs), statistics.median(c.gigabytes for c in costs))


def median_seconds(work: Callable[..., object], runs: int, *arguments: object) -> float:
    """In this process."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def machine() -> str:
    import duckdb

    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{os.cpu_count()} cores, {memory:.0f} GB, {platform.machine()}, DuckDB {duckdb.__version__}"


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time as they are measured."""
    print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
