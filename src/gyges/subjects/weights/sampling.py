"""From logits to a reply. Each request draws from its own seed, whatever shares its batch."""

import math
import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import torch
from torch import Tensor

from gyges.subjects.protocol import FatalError

# A model that gives the labels less than this is not about to answer: it may reason first, say.
# The ratio of such crumbs would be no measurement, so it is left to write its reply.
LEAST_LABEL_MASS = 1e-3


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float
    top_p: float = 1.0
    top_k: int | None = None

    def probabilities(self, logits: Tensor) -> Tensor:
        logits = logits.double()
        if self.temperature == 0:
            return torch.zeros_like(logits).index_fill(0, logits.argmax(), 1.0)
        logits = (logits - logits.max()) / self.temperature
        if self.top_k is not None and self.top_k < len(logits):
            logits = logits.masked_fill(logits < logits.topk(self.top_k).values[-1], -math.inf)
        if self.top_p < 1:
            ranked, order = logits.softmax(0).sort(descending=True, stable=True)
            logits = logits.index_fill(0, order[ranked.cumsum(0) - ranked >= self.top_p], -math.inf)
        return logits.softmax(0)


@dataclass(slots=True)
class Writer:
    """Builds one reply, a token at a time."""

    sampling: Sampling
    rng: random.Random
    limit: int
    stop_tokens: Collection[int]
    label_tokens: Mapping[str, list[int]]
    tokens: list[int] = field(default_factory=list)
    stopped: bool = False
    label: str | None = None
    label_probabilities: dict[str, float] | None = None

    def choose(self, logits: Tensor) -> int | None:
        if not logits.max().isfinite():
            raise FatalError("The model's logits are not finite. Try `generate: {dtype: float32}`.")
        if self.label_tokens and not self.tokens and self._choose_label(logits):
            return None
        token = self._draw(self.sampling.probabilities(logits))
        self.stopped = token in self.stop_tokens
        if self.stopped:
            return None
        self.tokens.append(token)
        return token if len(self.tokens) < self.limit else None

    def _choose_label(self, logits: Tensor) -> bool:
        by_label = torch.stack([logits[ids].logsumexp(0) for ids in self.label_tokens.values()])
        if by_label.logsumexp(0) - logits.logsumexp(0) < math.log(LEAST_LABEL_MASS):
            return False
        probabilities = self.sampling.probabilities(by_label)
        self.label_probabilities = dict(zip(self.label_tokens, probabilities.tolist(), strict=True))
        self.label = list(self.label_tokens)[self._draw(probabilities)]
        self.stopped = True
        return True

    def _draw(self, probabilities: Tensor) -> int:
        # An exponential race. Unlike a walk along the cumulative sum, its winner changes under
        # rounding error only when the two best tokens are all but tied.
        generator = torch.Generator().manual_seed(self.rng.getrandbits(63))
        waits = -torch.rand(len(probabilities), generator=generator, dtype=torch.float64).log()
        return int((probabilities / waits).argmax())
