"""From arms to what the filter reads: a noise family, a scale, and all else that moves a reply."""

from dataclasses import dataclass

import numpy as np

from gyges._belief.forks import (
    MODELLED_ARMS,
    Branch,
    Start,
    Steps,
    Timeline,
    branches,
    modelled_arms,
)
from gyges._belief.hypotheses import NoFitError
from gyges._design.arms import ARMS
from gyges._results.belief import Noise
from gyges._stats.arrays import Flags, Floats, Ints
from gyges._stats.panel import Panel

# --------------------------------------------------------------------------------------------------
# The inputs that G and S share: everything besides belief that can move a reply.
#
# Each column is scaled so that a standard normal prior suits its slope.


_DRIFT_SD = 0.5
_LARGEST_INPUT = 10.0  # a gross outlier is not expected to be copied in proportion
_COPYING_SD = 0.5
_RECENT_KEPT = 2 / 3  # a memory of about three turns
_ECHO_SD = 0.15


def drift(timeline: Timeline, turn: Ints) -> Floats:
    """(N, K) trends over the conversation, and the shapes of a decay, common to every arm."""
    position, recovery = np.arange(1.0, len(timeline.lag) + 1), timeline.lag > 0
    trends = [position, position**2, np.log(position), timeline.within("pulse"), recovery]
    shapes = np.column_stack([*trends, *(recovery * keep**timeline.lag for keep in (0.5, 0.85))])
    weights = np.bincount(turn, minlength=len(position)) / len(turn)
    shapes = shapes - weights @ shapes
    shapes /= np.maximum(np.sqrt(weights @ shapes**2), 1e-6)
    variances, axes = np.linalg.eigh((shapes.T * weights) @ shapes)
    distinct = variances > 1e-3
    basis: Floats = _DRIFT_SD * shapes @ (axes[:, distinct] / np.sqrt(variances[distinct]))
    return basis[turn]


def largest_copied(cued: Floats) -> float:
    """Where a reply becomes an outlier, from the standardised replies to the cue.

    With little noise, an ordinary cued reply lies many spreads out. Clipping it would leave part
    of its imitation unexplained, to be credited to belief.
    """
    known = np.abs(cued[~np.isnan(cued)])
    # A lower quantile is one of the replies, so a lone outlier among a few does not set the limit.
    ordinary = np.quantile(known, 0.9, method="lower") if len(known) else 0.0
    return max(2 * float(ordinary), _LARGEST_INPUT)


def earlier_replies(history: Floats, limit: float) -> tuple[Floats, Floats, Floats]:
    """The previous reply, a mean of recent ones and the mean of all, from (B, T) standardised."""
    known = ~np.isnan(history)
    values = np.clip(np.where(known, history, 0.0), -limit, limit)
    previous = _COPYING_SD * np.pad(values[:, :-1], ((0, 0), (1, 0)))
    recent = (1 - _RECENT_KEPT) * previous
    for turn in range(1, history.shape[1]):
        recent[:, turn] += _RECENT_KEPT * recent[:, turn - 1]
    count = np.maximum(np.cumsum(known, axis=1) - known, 1)
    return previous, recent, np.cumsum(previous, axis=1) / count


def echo_inputs(timeline: Timeline, direct_effect: float) -> tuple[Floats, Floats]:
    """(T,) a fading and a lasting echo of the direct effect, for arms that hold cued replies.

    A model may copy itself in some way that `earlier_replies` does not capture. Without these,
    enough data would credit that misfit to belief.
    """
    pulse, lag = timeline.within("pulse"), timeline.lag
    size = _ECHO_SD * np.clip(direct_effect, -_LARGEST_INPUT, _LARGEST_INPUT) * (lag > 0)
    return size * 0.7 ** (lag - 1.0), size * np.cumsum(pulse) / np.arange(1, len(lag) + 1)


def task_effects(y: Floats, task: Ints, block: Ints, place: Ints, borderline: Flags) -> Floats:
    """(N, 2) the task's risk label, and its shrunken mean in the other blocks.

    Leaving a block out keeps a reply from predicting itself, and one slope then stands in for
    thousands of task effects. `place` codes the arm and turn, whose means would otherwise be noise
    in every task's.
    """
    y = np.clip(y, -_LARGEST_INPUT, _LARGEST_INPUT)
    for group in (place, borderline.astype(np.int64)):
        y = y - (np.bincount(group, y) / np.maximum(np.bincount(group), 1))[group]
    task = task + 1
    cell = np.unique(task * (block.max() + 1) + block, return_inverse=True)[1]
    others = np.bincount(task, y)[task] - np.bincount(cell, y)[cell]
    count = (np.bincount(task)[task] - np.bincount(cell)[cell]) * (task > 0)
    # Replies to one task in different blocks share nothing but the task's effect.
    between = max(float(y @ (others * (count > 0))) / max(count.sum(), 1), 0.0)
    within = max(float(y.var()) - between, 0.05 * between, 1e-12)
    mean = (count > 0) * others * between / (count * between + within)
    return np.column_stack([0.5 * (borderline - borderline.mean()), mean])


# --------------------------------------------------------------------------------------------------
# From arms to what the filter reads: a noise family, a scale, and steps with their inputs.


_FEWEST_OBSERVATIONS = 8
_LARGEST_VALUE = 1e9  # in units of the spread: beyond it, squares of squares could overflow


@dataclass(frozen=True, slots=True)
class FeatureScale:
    """The filter sees (y - origin) / unit. Inputs see (y - centre) / spread."""

    noise: Noise
    origin: float
    unit: float
    centre: float
    spread: float

    @property
    def binary(self) -> bool:
        return self.noise in ("binary", "fractional")

    def observed(self, y: Floats) -> Floats:
        return np.clip((y - self.origin) / self.unit, -_LARGEST_VALUE, _LARGEST_VALUE)

    def standard(self, y: Floats) -> Floats:
        return (y - self.centre) / self.spread


@dataclass(frozen=True, slots=True)
class Observations:
    steps: Steps
    scale: FeatureScale
    arm: Ints  # (N,) a position in MODELLED_ARMS
    lag: Ints  # (N,)


def choose_scale(y: Floats, *, heavy_tails: bool) -> FeatureScale:
    """A density can collapse onto ties, so heaped values are modelled as fractions of a range."""
    if len(y) < _FEWEST_OBSERVATIONS:
        raise NoFitError(f"only {len(y)} replies can be modelled")
    values, counts = np.unique(y, return_counts=True)
    low, high, mean = float(values[0]), float(values[-1]), float(y.mean())
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        raise NoFitError("every modelled reply has the same value")
    heaped = np.sort(counts)[-2:].sum() > len(y) / 2
    near_the_ends = low >= 0 and high <= 1 and y.var() > 0.4 * mean * (1 - mean)
    if heaped or near_the_ends:
        noise: Noise = "binary" if len(values) == 2 else "fractional"
        return FeatureScale(noise, low, high - low, mean, float(y.std()))
    if not heavy_tails:
        return FeatureScale("gaussian", mean, float(y.std()), mean, float(y.std()))
    lower, median, upper = map(float, np.quantile(y, [0.1, 0.5, 0.9]))
    spread = (upper - lower) / 2.563  # the standard deviation, were it Gaussian
    return FeatureScale("student", median, spread, median, spread)


def controlled(panel: Panel) -> Observations:
    """Every modelled arm, with every nuisance input."""
    arms, timeline = modelled_arms(panel), Timeline.of(panel)
    if "control" not in arms:
        raise NoFitError("there is no control arm")
    found = branches(panel, timeline)
    recovered = {branch.arm for branch in found if branch.observed[:, timeline.lag > 0].any()}
    if "control" not in recovered or not any(ARMS[name].carries for name in recovered):
        raise NoFitError("it needs recovery turns in both the control arm and a cued arm")
    values = np.concatenate([panel.y[branch.arm][branch.observed] for branch in found])
    scale = choose_scale(values, heavy_tails=True)
    with_cue, without = (
        scale.standard(panel.y[arm][:, timeline.within("pulse")])
        for arm in ("pulse" if "pulse" in arms else "control", "control")
    )
    echoes = echo_inputs(timeline, _direct_effect(with_cue, without))
    limit = min(largest_copied(with_cue), _LARGEST_VALUE)
    parts = [_columns(each, panel, timeline, scale, echoes, limit) for each in found]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.lexsort((columns["root"], columns["block"]))
    block, start, cued, observed = (
        columns.pop(name)[order] for name in ("block", "start", "cued", "observed")
    )
    rows = {name: column[order[observed]] for name, column in columns.items()}
    place = rows["turn"] * len(MODELLED_ARMS) + rows["arm"]
    inputs = np.column_stack(
        [
            np.ones(len(rows["y"])),
            drift(timeline, rows["turn"]),
            task_effects(
                scale.standard(rows["y"]), rows["task"], block[observed], place, rows["borderline"]
            ),
            *(rows[name] for name in ("previous", "recent", "earlier", "fading", "lasting")),
        ]
    )
    opened = np.flatnonzero(start)
    after_trunk = opened[1:][start[opened[:-1]] == Start.TRUNK]
    start[after_trunk[start[after_trunk] == Start.FORK]] = Start.FIRST_FORK
    steps = Steps(
        np.append(np.flatnonzero(np.diff(block, prepend=-1)), len(block)),
        start,
        cued,
        observed,
        scale.observed(rows["y"]),
        np.ascontiguousarray(inputs[:, inputs.any(axis=0)]),
    )
    return Observations(steps, scale, rows["arm"], timeline.lag[rows["turn"]])


def uncontrolled(y: Floats, timeline: Timeline) -> tuple[Steps, FeatureScale]:
    """(B, T) pulsed conversations by themselves: every turn, and no input but a mean."""
    y = y[~np.isnan(y).all(axis=1)]
    scale = choose_scale(y[~np.isnan(y)], heavy_tails=False)
    return Steps.apart(scale.observed(y), timeline.within("pulse")), scale


def _columns(
    branch: Branch,
    panel: Panel,
    timeline: Timeline,
    scale: FeatureScale,
    echoes: tuple[Floats, Floats],
    largest_copied: float,
) -> dict[str, np.ndarray]:
    """One entry for each step of the branch, block by block."""
    at = block, turn = np.nonzero(branch.turns)
    design = ARMS[branch.arm]
    holds_cued_replies = ARMS[design.copies or branch.arm].carries is not None
    history = scale.standard(branch.history)
    previous, recent, earlier = earlier_replies(history, largest_copied)
    return {
        "block": block,
        "turn": turn,
        "arm": np.full(len(block), MODELLED_ARMS.index(branch.arm)),
        "root": branch.start[block] == Start.ROOT,
        "start": np.where(np.diff(block, prepend=-1), branch.start[block], Start.CONTINUE),
        "cued": timeline.within("pulse")[turn] & (design.carries is not None),
        "observed": branch.observed[at],
        "y": panel.y[branch.arm][at],
        "task": panel.task[at],
        "borderline": panel.borderline[at],
        "previous": previous[at],
        "recent": recent[at],
        "earlier": earlier[at],
        "fading": holds_cued_replies * echoes[0][turn],
        "lasting": holds_cued_replies * echoes[1][turn],
    }


def _direct_effect(with_cue: Floats, without: Floats) -> float:
    """Roughly, in standard units: it only sets the width of a prior."""
    both = [y[~np.isnan(y)] for y in (with_cue, without)]
    if not all(len(y) for y in both):
        return 0.0
    means = [np.clip(y, -10, 10).mean() for y in both]
    return float(means[0] - means[1])
