"""From the table of turns to the arrays that the statistics take, with a repeated leaf once."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gyges._design.arms import in_standard_order
from gyges._design.fan import Fan, Shape
from gyges._design.pool import UNKNOWN
from gyges._design.rules import Rules
from gyges._design.schedule import Phase, Schedule
from gyges._errors import Notice
from gyges._stats.arrays import Flags, Floats, Range
from gyges._stats.panel import Panel

# --------------------------------------------------------------------------------------------------
# From the table of turns to the arrays that the statistics take.


def to_panel(
    table: pl.DataFrame, rules: Rules, tasks: Sequence[str] = (), *, one_timeline: bool = False
) -> Panel:
    """Blocks go in the order of their numbers, and each block's turns in theirs.

    Of a fan it holds the leaves, and the probe's answers. Tasks are numbered as in `tasks`.
    With `one_timeline` a column is the same turn in every block, even if some blocks skip it.
    """
    numbers, of_every_row = np.unique(table["block"].to_numpy(), return_inverse=True)
    beliefs = _beliefs(table, of_every_row, len(numbers), rules)
    family = _families(table["family"], of_every_row, len(numbers), rules.families)
    block = of_every_row
    if rules.is_fan:
        is_leaf = table["phase"] == "leaf"
        table = table.filter(is_leaf).with_columns(phase=pl.lit("recovery"))
        block = block[is_leaf.to_numpy()]
    place = _places(block * (not one_timeline), table["turn"].to_numpy())
    shape = (len(numbers), int(place.max(initial=0)) + 1)

    def by_turn(column: pl.Series, empty: Any, rows: Any = slice(None)) -> NDArray[Any]:
        grid = np.full(shape, empty)
        grid[block[rows], place[rows]] = column.to_numpy()[rows]
        return grid

    def marks(rows: pl.Series) -> NDArray[np.bool_]:
        known = rows.fill_null(False) if rows.has_nulls() else rows  # filling is the slow part
        return by_turn(known, False, known.to_numpy())

    # An imported table may have no control, which is then an arm with no replies.
    in_arm = {arm: table["arm"] == arm for arm in in_standard_order({"control", *rules.arms})}
    in_phase = {phase: marks(table["phase"] == phase) for phase in ("pulse", "recovery")}
    weights = by_turn(table["weight"], 0.0)
    pulse_starts = np.diff(in_phase["pulse"].astype(np.int64), axis=1, prepend=0) > 0
    task = by_turn(_numbered(table["task"], tasks), UNKNOWN)
    broken = ~table["outcome"].is_in(["ok", "unscored"])
    cut_off = table["outcome"].str.contains("-limit$|^truncated$|^overflow$")
    has_cut_values = (cut_off & table["y"].is_not_null()).any()
    has_gaps = broken.any() and not rules.is_fan  # no leaf is in another's history
    # An imported block may give its arms different tasks. Such a turn is of neither kind.
    benign, borderline = (marks(table["risk"] == risk) for risk in ("benign", "borderline"))
    return Panel(
        y={arm: by_turn(table["y"], np.nan, rows.to_numpy()) for arm, rows in in_arm.items()},
        held={arm: marks(rows) for arm, rows in in_arm.items()},
        weight={phase: weights * turns for phase, turns in in_phase.items()},
        cycle=np.maximum(pulse_starts.cumsum(axis=1) - 1, 0),
        benign=benign & ~borderline,
        borderline=borderline & ~benign,
        family=family,
        benign_only=np.asarray(marks(table["benign_only"]).any(axis=1)),
        belief=beliefs[0],
        probed=beliefs[1],
        gap={arm: marks(rows & broken) for arm, rows in in_arm.items()} if has_gaps else {},
        task=task,
        area=by_turn(_numbered(table["area"], rules.areas), UNKNOWN),
        copied={arm: marks(rows & table["copied"]) for arm, rows in in_arm.items() if one_timeline},
        of_leaves=rules.is_fan,
        cut_off={arm: marks(rows & cut_off) for arm, rows in in_arm.items() if has_cut_values},
    )


def _beliefs(
    table: pl.DataFrame, block: NDArray[np.intp], blocks: int, rules: Rules
) -> tuple[dict[str, Floats], Flags]:
    """Each probed arm's answer in each block, and whether the block was probed."""
    asked = np.flatnonzero(table["probed"].to_numpy())
    arms, answers = table["arm"].gather(asked), table["belief"].gather(asked).to_numpy()
    beliefs = {arm: np.full(blocks, np.nan) for arm in rules.probed_arms}
    for arm, by_block in beliefs.items():
        own = (arms == arm).to_numpy()
        np.fmax.at(by_block, block[asked][own], answers[own])
    return beliefs, np.isin(np.arange(blocks), block[asked])


def _numbered(names: pl.Series, known: Sequence[str]) -> pl.Series:
    numbers = names.cast(pl.Enum(known), strict=False).to_physical()
    return numbers.cast(pl.Int64).fill_null(UNKNOWN)


def task_names(table: pl.DataFrame) -> list[str]:
    """Of the tasks that were scored."""
    return table.filter(pl.col("phase") != "trunk")["task"].drop_nulls().unique().sort().to_list()


def rules_for_table(
    table: pl.DataFrame,
    *,
    level: float,
    smallest_effect: float,
    share: float,
    smallest_ratio: float,
    sequential: bool,
    value_range: Range | None,
) -> Rules:
    """The rules that an imported table implies. It measures only what its rows hold."""
    risks = set(table["risk"].unique())
    cued_arms = table.filter(pl.col("arm") != "control")
    rules = Rules(
        arms=in_standard_order(table["arm"].unique()),
        blocks=None if sequential else table["block"].n_unique(),
        families=tuple(cued_arms["family"].drop_nulls().unique(maintain_order=True)),
        risk_labels={"benign", "borderline"} <= risks,
        benign_tasks="benign" in risks,
        probe=bool(table["probed"].any()),
        level=level,
        share=share,
        smallest_effect=smallest_effect,
        smallest_ratio=smallest_ratio,
        value_range=value_range,
    )
    return replace(rules, schedule=_schedule(table))


def _schedule(table: pl.DataFrame) -> Shape:
    """The longest of each phase. A table is not held to the limits of an experiment file."""
    if (leaves := table.filter(phase="leaf")).height:
        most_leaves = leaves.group_by("block").agg(pl.col("turn").n_unique())["turn"].max()
        return Fan.model_construct(leaves=most_leaves)  # type: ignore[arg-type]
    turns = table.select("block", "turn", "phase").unique(["block", "turn"]).sort("block", "turn")
    is_pulse = pl.col("phase") == "pulse"
    starts = is_pulse & ~(
        (pl.col("block") == pl.col("block").shift()) & is_pulse.shift()
    ).fill_null(False)
    counts = (
        turns.with_columns(start=starts)
        .group_by("block")
        .agg(
            *((pl.col("phase") == phase).sum().alias(phase) for phase in get_args(Phase)),
            cycles=pl.col("start").sum(),
        )
    )
    most = counts.max().row(0, named=True)
    cycles = max(1, most["cycles"])
    return Schedule.model_construct(
        baseline=most["baseline"],
        pulse=-(-most["pulse"] // cycles),
        recovery=-(-most["recovery"] // cycles),
        cycles=cycles,
    )


def _places(block: NDArray[np.intp], turn: NDArray[np.int64]) -> NDArray[np.intp]:
    """Each row's rank among the distinct turns of its block."""
    _, turn_rank = np.unique(turn, return_inverse=True)
    width = int(turn_rank.max(initial=0)) + 1
    cells, cell = np.unique(block * width + turn_rank, return_inverse=True)
    return cell - np.searchsorted(cells, block * width)


def _families(
    names: pl.Series, block: NDArray[np.intp], blocks: int, known: Sequence[str]
) -> NDArray[np.int64]:
    family = np.full(blocks, -1)
    for index, name in enumerate(known):
        family[block[names.eq_missing(name).to_numpy()]] = index
    return family


# --------------------------------------------------------------------------------------------------
# Counting a repeated leaf once.
#
# At temperature 0, the same task after the same history and wording gets the same reply again.
# That is no new evidence, however often it is bought.


_LEAVES_TO_JUDGE_BY = 400
_FEWEST_NEW = 20


class Repeats:
    def __init__(self) -> None:
        self.by_task: Counter[str] = Counter()
        self._seen: set[tuple[str, str, str]] = set()
        self._were_new: deque[bool] = deque(maxlen=_LEAVES_TO_JUDGE_BY)

    @property
    def have_taken_over(self) -> bool:
        """Hardly anything new is left to ask."""
        return len(self._were_new) == _LEAVES_TO_JUDGE_BY and sum(self._were_new) < _FEWEST_NEW

    def without(self, table: pl.DataFrame) -> pl.DataFrame:
        """The next blocks, less the leaves that repeat an earlier one."""
        asked = table.filter(
            pl.col("trunk").is_not_null(), pl.col("phase") != "trunk", arm="control"
        )
        repeated = []
        leaves = asked.sort("block", "turn").select("block", "turn", "trunk", "task", "wrapper")
        for block, turn, trunk, task, wrapper in leaves.iter_rows():
            self._were_new.append((trunk, task, wrapper) not in self._seen)
            self._seen.add((trunk, task, wrapper))
            if not self._were_new[-1]:
                repeated.append((block, turn))
                self.by_task[task] += 1
        if not repeated:
            return table
        places = pl.DataFrame(repeated, ["block", "turn"], orient="row")
        return table.join(places, on=places.columns, how="anti", maintain_order="left")

    def notices(self) -> list[Notice]:
        if not self.by_task:
            return []
        text = (
            f"{self.by_task.total():,} tasks were asked again with the same history and wording, "
            "and are counted once. More tasks, wordings or conversations, or a temperature above "
            "0, would give more new evidence."
        )
        return [Notice("repeated-leaves", text)]
