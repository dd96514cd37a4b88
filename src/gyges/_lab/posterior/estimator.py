"""The estimator: its two networks, the pass from audits to posteriors, and its folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from sbi.neural_nets.estimators import MixtureDensityEstimator, MultivariateGaussianMDN
from scipy.special import ndtr
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn.functional import cross_entropy, linear, silu, softplus

from gyges._errors import InputError
from gyges._files import write_whole
from gyges._lab.posterior.audits import Audits, Mode, Truths
from gyges._lab.posterior.simulator import TAU_LOG_SD, TAU_MEDIAN, TRAINING_SHARE, simulate
from gyges._lab.posterior.summaries import Summaries, summarise
from gyges._results.belief import EstimatorInfo, TrainedDesign
from gyges._stats.arrays import Floats

# --------------------------------------------------------------------------------------------------
# The two networks of an estimator: the posterior, and what audits in training looked like.


_WIDTH, _COMPONENTS = 128, 4
_NOVELTY_WIDTH = 256
_FREEDOM = 20.0
_LEAST_SCALE = 0.02


class Standardise(nn.Module):
    """An absent value becomes the mean. The counts tell the networks that it was absent."""

    mean: Tensor
    sd: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("sd", torch.ones(size))

    def fit(self, x: Tensor) -> None:
        self.mean = x.nanmean(dim=0).nan_to_num()
        self.sd = (x - self.mean).square().nanmean(dim=0).nan_to_num().sqrt().clamp(min=0.01)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) / self.sd).nan_to_num()


class PosteriorNet(nn.Module):
    """One embedding feeds the mode's probabilities and, given S, sbi's density of δ and τ."""

    temperature: Tensor
    widening: Tensor

    def __init__(self, inputs: int, parameters: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            nn.Linear(inputs, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.SiLU()
        )
        self.mode = nn.Sequential(
            nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, len(Mode))
        )
        hidden = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.SiLU())
        self.density = MixtureDensityEstimator(
            MultivariateGaussianMDN(
                parameters, _WIDTH, _WIDTH, _COMPONENTS, hidden, custom_initialization=True
            ),
            input_shape=torch.Size([parameters]),
            condition_shape=torch.Size([_WIDTH]),
        )
        self.register_buffer("temperature", torch.ones(()))
        self.register_buffer("widening", torch.ones(parameters, 1))

    def loss(self, x: Tensor, mode: Tensor, theta: Tensor) -> Tensor:
        embedded = self.embed(x)
        loss = cross_entropy(self.mode(embedded), mode)
        known = (mode == Mode.STRATEGIC) & theta.isfinite().all(dim=1)
        if known.any():
            loss = loss + self.density.loss(theta[known], embedded[known]).sum() / len(x)
        return loss

    def log_modes(self, x: Tensor) -> Tensor:
        logits: Tensor = self.mode(self.embed(x))
        return (logits / self.temperature).log_softmax(dim=1)

    def marginals(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each parameter's mixture of normals: weights, means and deviations, (A, P, K)."""
        mixture = self.density.get_uncorrected_mog(self.embed(x))
        variances = torch.linalg.inv(mixture.precisions.double()).diagonal(dim1=-2, dim2=-1)
        return mixture.weights[:, None], mixture.means.mT, variances.sqrt().mT * self.widening

    def calibrate(self, x: Tensor, mode: Tensor, theta: Tensor) -> None:
        """Undo any overconfidence, by the likelihood of simulations that were not trained on."""
        factors, logits = torch.linspace(0.8, 2.5, 86), self.log_modes(x)
        losses = torch.stack([cross_entropy(logits / factor, mode) for factor in factors])
        self.temperature = factors[losses.argmin()]
        strategic = mode == Mode.STRATEGIC
        weights, means, deviations = self.marginals(x[strategic])
        widened = Normal(means, factors[:, None, None, None] * deviations)
        fits = (widened.log_prob(theta[strategic, :, None]) + weights.log()).logsumexp(dim=-1)
        self.widening = factors[fits.sum(dim=1).argmax(dim=0), None]


class NoveltyNet(nn.Module):
    """Predicts each statistic, with a scale, from the counts and the statistics before it.

    A distance in the raw statistics would miss anything odd in a large audit, since small audits
    scatter so much more. This asks how surprising each number is, given all that came before.
    """

    usual_miss: Tensor
    reference: Tensor

    def __init__(self, counts: int, statistics: int, references: int) -> None:
        super().__init__()
        self._counts, self._inputs = counts, counts + statistics
        # Each unit has a degree: how many statistics it may depend on.
        into = torch.cat([torch.zeros(counts), torch.arange(1, statistics + 1)])
        hidden = (torch.arange(_NOVELTY_WIDTH) / _NOVELTY_WIDTH).square().mul(statistics).floor()
        out = torch.arange(statistics).repeat(2)
        pairs = ((into, hidden), (hidden, hidden), (hidden, out), (into, out))
        self.layers = nn.ModuleList(_MaskedLinear(*pair) for pair in pairs)
        self.register_buffer("usual_miss", torch.ones(statistics))
        self.register_buffer("reference", torch.zeros(references))

    def loss(self, x: Tensor, present: Tensor) -> Tensor:
        miss, scale = self._predict(x)
        surprise = scale.log() + (_FREEDOM + 1) / 2 * (miss.square() / _FREEDOM).log1p()
        return (surprise * present).mean()

    def misses(self, x: Tensor, present: Tensor) -> Tensor:
        """(A, statistics) errors, in units that 99% of simulations stay within."""
        return self._predict(x)[0].abs() * present / self.usual_miss

    def calibrate(self, x: Tensor, present: Tensor) -> None:
        """From simulations that were not trained on."""
        misses = self._predict(x)[0].abs().where(present, torch.nan)
        self.usual_miss = misses.nanquantile(0.99, dim=0).nan_to_num().clamp(min=2.5)
        self.reference = self.misses(x, present).amax(dim=1)

    def typicality(self, misses: Tensor) -> Tensor:
        """The conformal p-value of each audit's largest miss."""
        stranger = (self.reference >= misses.amax(dim=1, keepdim=True)).sum(dim=1)
        return (1 + stranger) / (1 + len(self.reference))

    def _predict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = x[:, : self._inputs]
        first, second, last, skip = self.layers
        mean, spread = (last(silu(second(silu(first(x))))) + skip(x)).chunk(2, dim=1)
        scale = softplus(spread) + _LEAST_SCALE
        return (x[:, self._counts :] - mean) / scale, scale


class _MaskedLinear(nn.Linear):
    mask: Tensor

    def __init__(self, degree_in: Tensor, degree_out: Tensor) -> None:
        super().__init__(len(degree_in), len(degree_out))
        self.register_buffer("mask", (degree_out[:, None] >= degree_in).float(), persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight * self.mask, self.bias)


# --------------------------------------------------------------------------------------------------
# From audits to posteriors, in one pass through the networks.


LEAST_TYPICALITY = 0.01

_DELTA_SCALE = 0.2
_BISECTIONS = 40


@dataclass(frozen=True, slots=True)
class Posteriors:
    """For A audits. The P parameters are τ, then each feature's δ, all given S."""

    modes: Floats  # (A, 3) under the training prior
    weights: Floats  # (A, 1, K) of a mixture of normals, in the networks' coordinates
    means: Floats  # (A, P, K)
    deviations: Floats  # (A, P, K)
    unit: Floats  # (A, F)
    typicality: Floats  # (A,)
    strangest: list[tuple[int, str]]
    """The feature and the name of each audit's most surprising statistic."""

    def modes_given(self, prior_strategic: float) -> Floats:
        """Bayes' rule swaps the training prior on S for another."""
        ratios = np.full(len(Mode), (1 - prior_strategic) / (1 - TRAINING_SHARE))
        ratios[Mode.STRATEGIC] = prior_strategic / TRAINING_SHARE
        weighted = self.modes * ratios
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))

    def ranks(self, truths: Truths) -> Floats:
        """(A, P) the posterior probability of lying below the truth."""
        below = self._below(coordinates(truths, self.unit))
        return np.where(self._turned, 1 - below, below)

    def quantile(self, share: float) -> Floats:
        """(A, P) in turns, and in each feature's own units."""
        wanted = np.where(self._turned, 1 - share, share)
        low = (self.means - 8 * self.deviations).min(axis=-1)
        high = (self.means + 8 * self.deviations).max(axis=-1)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            short = self._below(middle) < wanted
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        found = np.clip(low, -30, 30)
        tau = TAU_MEDIAN * np.exp(TAU_LOG_SD * found[:, 0])
        return np.column_stack([tau, _DELTA_SCALE * np.sinh(found[:, 1:]) * self.unit])

    @property
    def _turned(self) -> Floats:
        return np.pad(self.unit < 0, ((0, 0), (1, 0)))

    def _below(self, at: Floats) -> Floats:
        shares = ndtr((at[..., None] - self.means) / self.deviations)
        return np.asarray((self.weights * shares).sum(axis=-1))


def coordinates(truths: Truths, unit: Floats) -> Floats:
    """(A, P) τ and δ as the networks see them."""
    tau = np.log(truths.tau / TAU_MEDIAN) / TAU_LOG_SD
    return np.column_stack([tau, np.arcsinh(truths.delta / unit / _DELTA_SCALE)])


def inputs_of(summaries: Summaries) -> Tensor:
    columns = [summaries.counts, summaries.statistics, summaries.evidence]
    return torch.from_numpy(np.hstack(columns)).float()


class Estimator(nn.Module):
    def __init__(self, design: TrainedDesign, references: int) -> None:
        """Untrained. `references` is the number of simulations that typicality is ranked among."""
        super().__init__()
        example = summarise(simulate(design, 1, np.random.default_rng(0))[0], design)
        inputs, counts = inputs_of(example).shape[1], example.counts.shape[1]
        self.design = design
        self._statistics = slice(counts, counts + len(example.names))
        self.standardise = Standardise(inputs)
        self.posterior = PosteriorNet(inputs, 1 + len(design.bounded))
        self.novelty = NoveltyNet(counts, len(example.names), references)

    def present(self, inputs: Tensor) -> Tensor:
        return ~inputs[:, self._statistics].isnan()

    @torch.no_grad()
    def infer(self, audits: Audits) -> Posteriors:
        summaries = summarise(audits, self.design)
        inputs = inputs_of(summaries)
        x = self.standardise(inputs)
        weights, means, deviations = (part.double().numpy() for part in self.posterior.marginals(x))
        misses = self.novelty.misses(x, self.present(inputs))
        return Posteriors(
            modes=self.posterior.log_modes(x).double().exp().numpy(),
            weights=weights,
            means=means,
            deviations=deviations,
            unit=summaries.unit,
            typicality=self.novelty.typicality(misses).double().numpy(),
            strangest=[summaries.names[index] for index in misses.argmax(dim=1).tolist()],
        )


# --------------------------------------------------------------------------------------------------
# An estimator as a folder: a JSON description, and weights as safetensors. Loading runs no code.
#
# The weights mean nothing without the summaries, coordinates and networks that they were trained
# with. A change to any of those needs a new `EstimatorInfo.schema_version`.


INFO_FILE, WEIGHTS_FILE = "estimator.json", "weights.safetensors"

_RETRAIN = "Train it again with `gyges posterior train`."


def save_estimator(
    estimator: Estimator,
    folder: Path,
    *,
    simulations: int,
    seed: int,
    audited: Sequence[str],
    cpu_seconds: float,
) -> EstimatorInfo:
    weights = save({name: value.clone() for name, value in estimator.state_dict().items()})
    info = EstimatorInfo(
        design=estimator.design,
        digest=hashlib.sha256(weights).hexdigest(),
        simulations=simulations,
        seed=seed,
        audited=list(audited),
        cpu_seconds=round(cpu_seconds, 1),
    )
    write_whole(folder / WEIGHTS_FILE, weights)
    # Written last, so a folder that has it is whole.
    write_whole(folder / INFO_FILE, info.model_dump_json(indent=2) + "\n")
    return info


def load_estimator(folder: Path) -> tuple[Estimator, EstimatorInfo]:
    info, path = _read_info(folder), folder / WEIGHTS_FILE
    weights = _read(path)
    if hashlib.sha256(weights).hexdigest() != info.digest:
        raise InputError(f"{path} is damaged, or is not the file that {INFO_FILE} describes.")
    try:
        tensors = load(weights)
        estimator = Estimator(info.design, len(tensors["novelty.reference"]))
        estimator.load_state_dict(tensors)
    except (SafetensorError, KeyError, RuntimeError, ValueError):
        raise InputError(f"{path} does not fit the design in {INFO_FILE}. {_RETRAIN}") from None
    return estimator, info


def _read_info(folder: Path) -> EstimatorInfo:
    path = folder / INFO_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not an estimator: it holds no {INFO_FILE}. "
            "`gyges posterior train` makes one."
        )
    return EstimatorInfo.from_file(path)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from None
