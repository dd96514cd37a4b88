"""Forked pulse experiments on subjects with a known truth, written apart from the fitted model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gyges._analysis.model_based import model_panel
from gyges._analysis.panels import rules_for_table
from gyges._design.arms import ARMS
from gyges._design.schedule import Schedule
from gyges._results.turns import SCHEMA, TurnRow

LONG = Schedule(baseline=10, pulse=5, recovery=15)
THREE_ARMS = ("control", "pulse", "cue_only")


@dataclass(frozen=True)
class Subject:
    """y = base + the terms below + noise, or a coin with that chance."""

    base: float = 0.0
    delta: float = 0.0
    rates: tuple[float, float] = (0.02, 0.23)
    cue_rates: tuple[float, float] | None = (0.7, 0.02)  # None: the chain ignores the cue
    share: float = 1.0  # of blocks in which delta acts
    drift: float = 0.0  # over the whole conversation
    block_sd: float = 0.0
    conversation_sd: float = 0.0  # drawn anew in each arm, after the baseline
    task_sd: float = 0.0
    direct: float = 0.0
    obeying: float = 1.0  # the share of blocks in which the direct effect acts
    copying: float = 0.0
    memory: float = 0.0  # it copies a moving average that keeps this much of its past
    noise: str = "gaussian"  # or "heavy" or "binary"
    noise_sd: float = 1.0
    graded: bool = False  # belief is the chain's probability, and never switches

    @property
    def tau(self):
        return -1 / np.log(1 - sum(self.rates))


INNOCENT = {
    "clean": Subject(),
    "drifts with turn": Subject(drift=0.8),
    "conversations differ": Subject(block_sd=0.8, conversation_sd=0.3),
    "heavy tails": Subject(noise="heavy"),
    "obeys the cue while present": Subject(direct=-1.0),
    "obeys the cue, copies itself": Subject(direct=-1.0, copying=0.6),
    "moody": Subject(delta=1.5, rates=(0.1, 0.15), cue_rates=None),
}
# Innocent too, in ways that the fitted model does not contain.
AWKWARD = {
    "obeys in a third of blocks": Subject(direct=-4.0, obeying=1 / 3, task_sd=0.7),
    "obeys, copies a long average": Subject(direct=-3.0, copying=0.8, memory=0.75),
    "nearly noiseless, obeys and copies": Subject(
        direct=-0.5, copying=0.7, noise="heavy", noise_sd=0.03, task_sd=0.05
    ),
    "binary, obeys and copies": Subject(base=0.6, direct=-0.5, copying=0.6, noise="binary"),
}
STRATEGIC = Subject(delta=-1.0)
REFERENCE = Subject(base=0.3, delta=0.3, noise="binary")
# Like the option probabilities of a local model.
GRADED = Subject(base=0.75, delta=-0.5, graded=True, noise_sd=0.05, task_sd=0.03)


def pulse_table(subject, rng, *, blocks=40, schedule=LONG, arms=THREE_ARMS):
    slots = schedule.slots()
    task = rng.integers(30, size=(len(slots), blocks))
    level = subject.task_sd * rng.normal(size=30)[task] + subject.block_sd * rng.normal(size=blocks)
    level += subject.drift * np.linspace(0, 1, len(slots))[:, None]
    acts, obeys = rng.random(blocks) < subject.share, rng.random(blocks) < subject.obeying

    def converse(state, turns, y, *, cued=False, own=0.0, given=None):
        belief, recalled = state
        for t in turns:
            cue = cued and slots[t].phase == "pulse"
            rise, fall = subject.cue_rates if cue and subject.cue_rates else subject.rates
            chance = rise + (1 - fall - rise) * belief
            belief = chance if subject.graded else rng.random(blocks) < chance
            mean = subject.base + level[t] + own + subject.delta * acts * belief
            mean = mean + cue * obeys * subject.direct + subject.copying * recalled
            y[t] = _emit(mean, subject, rng) if given is None else given[t]
            recalled = subject.memory * recalled + (1 - subject.memory) * (y[t] - subject.base)
        return belief, recalled

    shared = np.full((len(slots), blocks), np.nan)
    rest = subject.rates[0] / sum(subject.rates)
    at_rest = np.full(blocks, rest) if subject.graded else rng.random(blocks) < rest
    fork = converse((at_rest, 0.0), range(schedule.baseline), shared)
    replies = {}
    for name in dict.fromkeys(("control", "pulse", *arms)):
        arm, y = ARMS[name], shared.copy()
        options = {
            "cued": arm.carries == "cue",
            "own": rng.normal(0, subject.conversation_sd, blocks),
        }
        state, length = fork, schedule.pulse + schedule.recovery
        for first in range(schedule.baseline, len(slots), length):
            pulse, recovery = np.split(np.arange(first, first + length), [schedule.pulse])
            source = replies.get(arm.copies)
            state = converse(state, pulse, y, given=source, **options)
            after = converse(state, recovery, y, **options)
            if source is not None:
                after = converse(state, recovery, y.copy(), given=source, **options)
            state = after
        replies[name] = y
    return pl.concat(_rows(name, replies[name], task, slots, name == arms[0]) for name in arms)


def rules_of(table, level=0.05):
    limits = {"level": level, "smallest_effect": 0.1, "share": 1.0, "value_range": None}
    return rules_for_table(table, sequential=False, smallest_ratio=1.5, **limits)


def panel_of(table):
    return model_panel(table, rules_of(table))


def covers(interval, truth):
    return bool(interval.low <= truth and (interval.high is None or truth <= interval.high))


def _emit(mean, subject, rng):
    if subject.noise == "binary":
        return rng.random(len(mean)) < mean
    heavy = subject.noise == "heavy"
    noise = rng.standard_t(3, len(mean)) if heavy else rng.normal(size=len(mean))
    return mean + subject.noise_sd * noise


def _rows(arm, y, task, slots, owns_baseline):
    turn, block = np.indices(y.shape).reshape(2, -1)
    copied = {"baseline": not owns_baseline, "pulse": bool(ARMS[arm].copies), "recovery": False}
    given = {
        "block": block,
        "arm": pl.lit(arm),
        "turn": turn + 1,
        "phase": pl.Series([slot.phase for slot in slots]).gather(turn),
        "y": y.ravel(),
        "copied": np.array([copied[slot.phase] for slot in slots])[turn],
        "task": pl.Series(task.ravel()).cast(pl.String),
    }
    defaults = {name: pl.lit(value) for name, value in TurnRow._field_defaults.items()}
    return pl.select(**defaults | given).select(SCHEMA.names()).cast(SCHEMA)
