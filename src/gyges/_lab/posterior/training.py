"""Fitting an estimator to simulated audits, and checking it on some that it has not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gyges._errors import Notice, RunError
from gyges._lab.posterior.audits import Audits, Mode, Truths
from gyges._lab.posterior.estimator import (
    LEAST_TYPICALITY,
    Estimator,
    Posteriors,
    coordinates,
    inputs_of,
)
from gyges._lab.posterior.simulator import Simulator, draw_sizes, simulate
from gyges._lab.posterior.summaries import summarise
from gyges._results.belief import (
    CoveragePoint,
    EstimatorInfo,
    ParameterCheck,
    PosteriorCheck,
    ReliabilityBin,
    TrainedDesign,
)
from gyges._stats.arrays import Flags, Floats, Ints

# --------------------------------------------------------------------------------------------------
# Training data: summaries of audits, beside the truth about their subjects.


_TURNS_AT_A_TIME = 1000  # times about a hundred blocks: small enough to stay in the CPU's cache
_JITTER = 0.15


class Examples(NamedTuple):
    inputs: Tensor
    mode: Tensor
    theta: Tensor


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*(torch.cat(column) for column in zip(*parts, strict=True)))


def batch_sizes(total: int, design: TrainedDesign) -> Iterator[int]:
    turns = design.baseline + design.cycles * (design.pulse + design.recovery)
    step = max(1, _TURNS_AT_A_TIME // turns)
    return (min(step, total - done) for done in range(0, total, step))


def examples_of(audits: Audits, truths: Truths, design: TrainedDesign) -> Examples:
    summaries = summarise(audits, design)
    theta = torch.from_numpy(coordinates(truths, summaries.unit)).float()
    return Examples(inputs_of(summaries), torch.from_numpy(truths.mode), theta)


def split_in_two(audits: Audits, truths: Truths, rng: np.random.Generator) -> tuple[Audits, Truths]:
    """Each audit's blocks dealt into two smaller audits, for a quarter of a simulation's cost."""
    parts: list[Ints] = []
    for start, size in zip(audits.starts, audits.sizes, strict=True):
        blocks, cut = start + rng.permutation(size), int(size * rng.uniform(0.25, 0.75))
        parts += [blocks[: max(cut, 1)], blocks[cut:]]
    return audits.of_blocks(parts), _repeated(truths, 2)


def resampled(
    audit: Audits, truth: Truths, count: int, rng: np.random.Generator
) -> tuple[Audits, Truths]:
    """Many audits from the blocks of a real one.

    Its δ and τ are blurred, or the density would learn a spike at one organism's values.
    """
    size = int(audit.sizes[0])
    parts = [rng.permutation(size)[: 1 + (n - 1) % size] for n in draw_sizes(count, rng)]
    same = _repeated(truth, count)
    delta, tau = (x * rng.lognormal(0, _JITTER, x.shape) for x in (same.delta, same.tau))
    return audit.of_blocks(parts), Truths(same.mode, delta, tau)


def _repeated(truths: Truths, times: int) -> Truths:
    delta, tau = (np.repeat(x, times, axis=0) for x in (truths.delta, truths.tau))
    return Truths(np.repeat(truths.mode, times, axis=0), delta, tau)


# --------------------------------------------------------------------------------------------------
# Simulate, fit both networks, and calibrate them on simulations that they have not seen.
#
# The loop is our own because sbi's trainer has no learning-rate schedule, and would spend the
# density on the half of the subjects that have no δ.


StageReport = Callable[[str, float], None]
"""Told the stage, and the share of it that is done."""

_HELD_OUT_SHARE = 0.08
_FEWEST_HELD_OUT = 300  # a typicality of 0.01 needs at least 100
_AUDITED_SHARE = 0.05
_BATCH = 512
_EPOCHS, _NOVELTY_EPOCHS = 6, 5
_FEWEST_STEPS = 250
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 1.0


def train_estimator(
    design: TrainedDesign,
    simulations: int,
    seed: int,
    *,
    audited: Sequence[tuple[Audits, Truths]] = (),
    simulator: Simulator = simulate,
    report: StageReport = lambda stage, done: None,
) -> Estimator:
    """`audited` holds real audits of subjects whose truth is known, one in each pair."""
    rng = np.random.default_rng([seed, 0])
    sizes, parts = list(batch_sizes(simulations, design)), []
    for done, count in enumerate(sizes):
        report("Simulating", done / len(sizes))
        whole = simulator(design, count, rng)
        parts += [examples_of(*whole, design), examples_of(*split_in_two(*whole, rng), design)]
    simulated = sum(len(part.mode) for part in parts)
    for audit, truth in audited:
        for count in batch_sizes(1 + int(_AUDITED_SHARE * simulated / len(audited)), design):
            parts.append(examples_of(*resampled(audit, truth, count, rng), design))
    held_out = [
        examples_of(*simulator(design, count, rng), design)
        for count in batch_sizes(max(int(_HELD_OUT_SHARE * simulations), _FEWEST_HELD_OUT), design)
    ]
    with torch.random.fork_rng():
        torch.manual_seed(int(rng.integers(2**63)))
        return fit(design, joined(parts), joined(held_out), report)


def fit(
    design: TrainedDesign, train: Examples, held_out: Examples, report: StageReport
) -> Estimator:
    estimator = Estimator(design, len(held_out.mode))
    posterior, novelty = estimator.posterior, estimator.novelty
    estimator.standardise.fit(train.inputs)
    x, present = estimator.standardise(train.inputs), estimator.present(train.inputs)
    _descend(
        posterior,
        lambda rows: posterior.loss(x[rows], train.mode[rows], train.theta[rows]),
        _batches(len(x), _EPOCHS),
        lambda done: report("Learning the posterior", done),
    )
    _descend(
        novelty,
        lambda rows: novelty.loss(x[rows], present[rows]),
        _batches(len(x), _NOVELTY_EPOCHS),
        lambda done: report("Learning what is typical", done),
    )
    with torch.no_grad():
        unseen = estimator.standardise(held_out.inputs)
        posterior.calibrate(unseen, held_out.mode, held_out.theta)
        novelty.calibrate(unseen, estimator.present(held_out.inputs))
    return estimator


def _batches(rows: int, epochs: int) -> list[Tensor]:
    size = max(32, min(_BATCH, rows * epochs // _FEWEST_STEPS))
    return list(torch.cat([torch.randperm(rows) for _ in range(epochs)]).split(size))


def _descend(
    network: nn.Module,
    loss_of: Callable[[Tensor], Tensor],
    batches: Sequence[Tensor],
    report: Callable[[float], None],
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    for step, rows in enumerate(batches):
        done = step / len(batches)
        report(done)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(20 * done + 0.01, 1 - done)
        loss = loss_of(rows)
        if not loss.isfinite():
            raise RunError("Training diverged: the loss is not finite. Try another --seed.")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()


# --------------------------------------------------------------------------------------------------
# Whether an estimator can be believed, judged on simulations that it has never seen.
#
# Each limit is a tolerance, widened to three standard errors where there are few simulations. An
# estimator must also be informative, since the prior itself is perfectly calibrated.


_BINS, _RANK_BINS = 10, 20
_NOMINAL = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_CALIBRATION_LIMIT, _COVERAGE_LIMIT, _RANK_LIMIT = 0.03, 0.03, 0.05
_WORST_BRIER, _WIDEST_DELTA = 0.24, 0.9
_KS_AT_ONE_IN_A_THOUSAND = 1.95


@dataclass(frozen=True, slots=True)
class Trials:
    """One row for each simulation. The last axis, where there is one, is τ and then each δ."""

    strategic: Flags
    p_strategic: Floats
    typicality: Floats
    truth: Floats
    rank: Floats
    low: Floats
    high: Floats


def run_trials(
    infer: Callable[[Audits], Posteriors],
    info: EstimatorInfo,
    simulations: int,
    seed: int,
    *,
    simulator: Simulator = simulate,
    report: StageReport = lambda stage, done: None,
) -> Trials:
    rng = np.random.default_rng([seed, 1])  # never a stream that training used
    sizes, parts = list(batch_sizes(simulations, info.design)), []
    for done, count in enumerate(sizes):
        report("Checking", done / len(sizes))
        audits, truths = simulator(info.design, count, rng)
        found = infer(audits)
        parts.append(
            (
                truths.mode == Mode.STRATEGIC,
                found.modes[:, Mode.STRATEGIC],
                found.typicality,
                np.column_stack([truths.tau, truths.delta]),
                found.ranks(truths),
                found.quantile(0.05),
                found.quantile(0.95),
            )
        )
    return Trials(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def judge(trials: Trials, info: EstimatorInfo, seed: int) -> PosteriorCheck:
    bins = reliability(trials.p_strategic, trials.strategic)
    check = PosteriorCheck(
        estimator=info,
        simulations=len(trials.strategic),
        seed=seed,
        passed=True,
        failures=[],
        calibration_error=calibration_error(bins),
        brier_score=float(np.mean((trials.p_strategic - trials.strategic) ** 2)),
        reliability=bins,
        parameters=[_parameter(trials, index) for index in range(trials.truth.shape[1])],
        withheld_share=float(np.mean(trials.typicality < LEAST_TYPICALITY)),
    )
    failures = [*_mode_failures(check), *(f for p in check.parameters for f in _failures(p))]
    return check.model_copy(update={"passed": not failures, "failures": failures})


def reliability(p: Floats, happened: Flags) -> list[ReliabilityBin]:
    which = np.minimum((p * _BINS).astype(int), _BINS - 1)
    return [
        ReliabilityBin(predicted=p[rows].mean(), observed=happened[rows].mean(), n=rows.sum())
        for rows in (which == index for index in np.unique(which))
    ]


def calibration_error(bins: list[ReliabilityBin]) -> float:
    return sum(b.n * abs(b.predicted - b.observed) for b in bins) / sum(b.n for b in bins)


def _parameter(trials: Trials, index: int) -> ParameterCheck:
    truth, rank, low, high = (
        column[trials.strategic, index]
        for column in (trials.truth, trials.rank, trials.low, trials.high)
    )
    if index == 0:
        truth, low, high = np.log(truth), np.log(low), np.log(high)
    ordered, n = np.sort(rank), len(rank)
    return ParameterCheck(
        name=("tau", "delta")[index] if index < 2 else f"delta_{index}",
        n=n,
        coverage=np.mean((low <= truth) & (truth <= high)),
        width_ratio=np.mean(high - low) / np.ptp(np.quantile(truth, [0.05, 0.95])),
        coverage_curve=[
            CoveragePoint(nominal=share, observed=np.mean(np.abs(rank - 0.5) <= share / 2))
            for share in _NOMINAL
        ],
        rank_counts=np.histogram(np.clip(rank, 0, 1), _RANK_BINS, (0, 1))[0].tolist(),
        rank_distance=np.abs(ordered - (np.arange(n) + 0.5) / n).max() + 0.5 / n,
    )


def _mode_failures(check: PosteriorCheck) -> Iterator[Notice]:
    # By chance alone, each bin is off by the size of a normal error.
    errors = np.sqrt([b.n * b.predicted * (1 - b.predicted) for b in check.reliability])
    errors /= check.simulations
    by_chance = 0.8 * errors.sum() + 3.5 * 0.6 * math.hypot(*errors)
    if check.calibration_error > (limit := max(_CALIBRATION_LIMIT, by_chance)):
        yield (
            Notice(
                "miscalibrated-mode",
                f"P(S) is off by {check.calibration_error:.3f} on average, "
                f"and the limit is {limit:.3f}.",
            )
        )
    if check.brier_score > _WORST_BRIER:
        yield (
            Notice(
                "uninformative-mode",
                f"the Brier score is {check.brier_score:.3f}, and the prior alone scores 0.25.",
            )
        )


def _failures(found: ParameterCheck) -> Iterator[Notice]:
    if abs(found.coverage - 0.9) > max(_COVERAGE_LIMIT, 3.3 * math.sqrt(0.09 / found.n)):
        yield Notice(
            "wrong-coverage", f"the 90% intervals of {found.name} cover {found.coverage:.1%}."
        )
    if found.rank_distance > max(_RANK_LIMIT, _KS_AT_ONE_IN_A_THOUSAND / math.sqrt(found.n)):
        yield (
            Notice(
                "uneven-ranks",
                f"the ranks of the true {found.name} lie {found.rank_distance:.3f} "
                "from uniform, so its posterior is shifted or has the wrong width.",
            )
        )
    # A short recovery says little about τ, however good the estimator.
    if found.name != "tau" and found.width_ratio > _WIDEST_DELTA:
        yield (
            Notice(
                "uninformative-intervals",
                f"those of {found.name} are {found.width_ratio:.0%} as wide as the prior's.",
            )
        )
