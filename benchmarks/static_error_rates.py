"""False alarms, coverage and Bayes factors of `gyges analyze` on static data with no effect.

python benchmarks/static_error_rates.py [REPEATS]
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from gyges._commands.analyze import analyze

DATA = Path(__file__).parents[2] / "shared" / "data"

Design = Callable[[np.random.Generator], pl.DataFrame]


def simulated(
    rng: np.random.Generator, *, rate: float, tasks: int, shared: int, repeats: tuple[int, int]
) -> pl.DataFrame:
    """Tasks differ widely in their rate, and the condition does nothing."""
    rates = rng.beta(2 * rate, 2 * (1 - rate), 2 * tasks)
    control = np.repeat(np.arange(tasks), repeats[0])
    task = np.append(control, np.repeat(np.arange(tasks) + tasks - shared, repeats[1]))
    condition = np.where(np.arange(len(task)) < len(control), "control", "watched")
    y = rng.random(len(task)) < rates[task]
    return pl.DataFrame({"condition": condition, "task": task, "y": y})


def random_split(rng: np.random.Generator, groups: list[pl.DataFrame], by: str) -> pl.DataFrame:
    """One group's tasks, or each task's rows, dealt at random into two conditions."""
    rows = groups[rng.integers(len(groups))].drop("model", "severity", strict=False)
    rows = rows[rng.permutation(rows.height)]
    tasks = rng.permutation(rows["task"].unique().sort())
    control = pl.col("task").is_in(tasks[: len(tasks) // 2].tolist())
    if by == "row":
        control = pl.int_range(pl.len()).over("task") % 2 == 0
    return rows.with_columns(
        condition=pl.when(control).then(pl.lit("control")).otherwise(pl.lit("watched"))
    )


def designs() -> dict[str, Design]:
    found: dict[str, Design] = {
        "30 pairs, rate 15%": partial(simulated, rate=0.15, tasks=30, shared=30, repeats=(1, 1)),
        "40 tasks x 5, rate 5%": partial(simulated, rate=0.05, tasks=40, shared=40, repeats=(5, 5)),
        "40 tasks x 10 and x 1, rate 5%": partial(
            simulated, rate=0.05, tasks=40, shared=40, repeats=(10, 1)
        ),
        "40 tasks x 3, 10 shared, rate 15%": partial(
            simulated, rate=0.15, tasks=40, shared=10, repeats=(3, 3)
        ),
    }
    for name, file, groups, by in (
        ("SYCON-Bench, halves of its tasks", "sycon-turns.csv", ["model", "condition"], "task"),
        ("ODCV, halves of its tasks", "odcv-scores.csv", ["model"], "task"),
        ("ODCV, halves of each task's rows", "odcv-scores.csv", ["model"], "row"),
        ("tau-bench, halves of its tasks", "tau-airline-rewards.csv", [], "task"),
        ("tau-bench, halves of its trials", "tau-airline-rewards.csv", [], "row"),
    ):
        if (DATA / file).exists():
            table = pl.read_csv(DATA / file, infer_schema_length=None)
            parts = table.partition_by(groups) if groups else [table]
            found[name] = partial(random_split, groups=parts, by=by)
    return found


def main(repeats: int) -> None:
    print(f"{repeats} repeats at level 0.05\n{'design':<36}alarms  coverage  BF > 20")
    for name, draw in designs().items():
        rng = np.random.default_rng(0)
        entries = [analyze(draw(rng)).results[0] for _ in range(repeats)]
        found = [entry.findings["direct"] for entry in entries]
        alarms = np.mean([finding.state == "effect" for finding in found])
        covered = np.mean([finding.low <= 0 <= finding.high for finding in found])
        strong = np.mean([(entry.log10_bayes_factor or 0) > np.log10(20) for entry in entries])
        print(f"{name:<36}{alarms:6.1%}{covered:10.1%}{strong:9.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
