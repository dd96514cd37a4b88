"""Reading and analysing large tables: CPU time beside pandas, growth, and peak memory.

python benchmarks/tables.py
"""

import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from gyges._commands.analyze import analyze
from gyges._tables.files import read_table


def static_table(rows: int) -> pl.DataFrame:
    row = pl.int_range(rows)
    return pl.select(
        model=pl.lit("model"),
        task="task-" + (row // 2).cast(pl.String),
        condition=pl.when(row % 2 == 0).then(pl.lit("control")).otherwise(pl.lit("watched")),
        y=pl.Series(np.random.default_rng(0).random(rows) < 0.3).cast(pl.Int8),
    )


def cpu_seconds(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def analysis_cost(path: Path) -> tuple[float, float]:
    seconds = cpu_seconds(analyze, path)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def compare_counts(folder: Path) -> None:
    """Each size in a fresh process, as a user runs it."""
    for shape, tasks in (("two rows", 1), ("50 tasks", 50)):
        costs = []
        for n in (100, 100_000_000):
            rows = [
                (condition, task, round(n * (rate + task / 500)), n)
                for condition, rate in (("control", 0.3), ("watched", 0.2999))
                for task in range(tasks)
            ]
            table = pl.DataFrame(rows, ["condition", "task", "k", "n"], orient="row")
            (table if tasks > 1 else table.drop("task")).write_csv(folder / "counts.csv")
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                costs.append(fresh.submit(process_cost, folder / "counts.csv").result())
        seconds, memory = np.divide(costs[1], costs[0])
        print(
            f"counts, {shape}: n of 10^8 takes {seconds:.2f} times the time and {memory:.2f} "
            "times the memory of n of 100"
        )


def process_cost(path: Path) -> tuple[float, float]:
    gigabytes = analysis_cost(path)[1]
    return time.process_time(), gigabytes


def main(folder: Path) -> None:
    import pandas as pd

    compare_counts(folder)
    costs = []
    for rows in (100_000, 1_000_000):
        static_table(rows).write_csv(folder / "plain.csv")
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, gigabytes = fresh.submit(analysis_cost, folder / "plain.csv").result()
        costs.append(seconds)
        print(f"analyze {rows:>9,} paired rows: {seconds:5.2f} s, peak {gigabytes:.2f} GB")
    print(f"ten times the rows cost {costs[1] / costs[0]:.1f} times the time")

    table = static_table(1_000_000)
    table.write_csv(folder / "quoted.csv", quote_style="always")
    table.write_ndjson(folder / "lines.jsonl")
    for name, peer in (
        ("plain.csv", pd.read_csv),
        ("quoted.csv", pd.read_csv),
        ("lines.jsonl", lambda path: pd.read_json(path, lines=True)),
    ):
        ours, theirs = cpu_seconds(read_table, folder / name), cpu_seconds(peer, folder / name)
        print(f"read {name:<12} {ours:5.2f} s, pandas {theirs:5.2f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
