"""Generating for many conversations at once: shared prefixes, one packed pass, a seed for each."""

import logging
import math
import random
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from gyges._subjects.protocol import FatalError

# --------------------------------------------------------------------------------------------------
# Keys and values of earlier prompts, in a radix tree: forks hold their shared history once.


# Keys and values are (layers, 2, heads, tokens, head size).
TOKEN_AXIS = 3


@dataclass(eq=False, slots=True)
class _Node:
    tokens: Sequence[int]
    states: Tensor
    siblings: dict[int, "_Node"]
    children: dict[int, "_Node"] = field(default_factory=dict)


class PrefixCache:
    """Holds at most `limit` bytes, and forgets the branch that was used longest ago."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._roots: dict[int, _Node] = {}
        # A node is always more recent than its children, so the oldest is a leaf.
        self._by_age: OrderedDict[_Node, None] = OrderedDict()

    def find(self, tokens: Sequence[int]) -> list[Tensor]:
        """The states of the longest known start of `tokens`, in pieces."""
        path = self._walk(tokens)
        self._touch([node for node, _ in path])
        return [node.states.narrow(TOKEN_AXIS, 0, shared) for node, shared in path]

    def add(self, tokens: Sequence[int], states: Tensor) -> None:
        path = self._walk(tokens)
        nodes = [node for node, _ in path]
        known = sum(shared for _, shared in path)
        if known < len(tokens):
            if path and path[-1][1] < len(nodes[-1].tokens):
                nodes[-1] = self._split(*path[-1])
            siblings = nodes[-1].children if nodes else self._roots
            new = states.narrow(TOKEN_AXIS, known, len(tokens) - known).clone()
            siblings[tokens[known]] = _Node(tokens[known:], new, siblings)
            nodes.append(siblings[tokens[known]])
            self.size += new.nbytes
        self._touch(nodes)
        while self.size > self.limit:
            oldest, _ = self._by_age.popitem(last=False)
            del oldest.siblings[oldest.tokens[0]]
            self.size -= oldest.states.nbytes

    def _walk(self, tokens: Sequence[int]) -> list[tuple[_Node, int]]:
        """The nodes along `tokens`, each with how many of its tokens match."""
        path, children, place = [], self._roots, 0
        while place < len(tokens) and (node := children.get(tokens[place])):
            pairs = list(zip(node.tokens, tokens[place:], strict=False))
            shared = next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))
            path.append((node, shared))
            if shared < len(node.tokens):
                break
            children, place = node.children, place + shared
        return path

    def _split(self, node: _Node, at: int) -> _Node:
        """Move a node's first `at` tokens to a new parent, and return it."""
        head, tail = node.states.split([at, len(node.tokens) - at], TOKEN_AXIS)
        parent = _Node(node.tokens[:at], head.clone(), node.siblings, {node.tokens[at]: node})
        parent.siblings[parent.tokens[0]] = parent
        node.tokens, node.states, node.siblings = node.tokens[at:], tail.clone(), parent.children
        return parent

    def _touch(self, nodes: list[_Node]) -> None:
        for node in reversed(nodes):
            self._by_age[node] = None
            self._by_age.move_to_end(node)


# --------------------------------------------------------------------------------------------------
# One forward pass over the new tokens of many conversations, with no padding.
#
# The tokens are laid end to end, so every matrix product is one large one. Only attention is done
# a conversation at a time, against that conversation's own keys and values.


_ATTENTION = "gyges_packed"
_SPARE_TOKENS = 64


class Context:
    """A conversation's tokens, and the keys and values of the first `computed` of them."""

    def __init__(self, tokens: Sequence[int], known: Sequence[Tensor] = ()) -> None:
        self.tokens = list(tokens)
        self.computed = sum(piece.shape[TOKEN_AXIS] for piece in known)
        self.states: Tensor | None = None
        if known:
            self._allocate(known[0], known)

    @property
    def pending(self) -> int:
        return len(self.tokens) - self.computed

    def extend(self, layer: int, layers: int, new: Tensor) -> Tensor:
        """Store a layer's new (2, heads, tokens, head size), and return all that it has."""
        end = self.computed + new.shape[2]
        if self.states is None:
            self._allocate(new.expand(layers, *new.shape), ())
        elif end > self.states.shape[TOKEN_AXIS]:
            self._allocate(self.states, [self.states])
        assert self.states is not None
        self.states[layer, :, :, self.computed : end] = new
        return self.states[layer, :, :, :end]

    def _allocate(self, like: Tensor, pieces: Sequence[Tensor]) -> None:
        shape = list(like.shape)
        shape[TOKEN_AXIS] = len(self.tokens) + _SPARE_TOKENS
        self.states, place = like.new_empty(shape), 0
        for piece in pieces:
            self.states.narrow(TOKEN_AXIS, place, piece.shape[TOKEN_AXIS]).copy_(piece)
            place += piece.shape[TOKEN_AXIS]


Work = Sequence[tuple[Context, int]]
"""Contexts, each with how many of its pending tokens to compute."""


def packed_logits(model: Any, work: Work) -> Tensor:
    """The logits after each context's last computed token."""
    spans = [(context, range(context.computed, context.computed + n)) for context, n in work]
    tokens = [context.tokens[place] for context, span in spans for place in span]
    positions = [place for _, span in spans for place in span]
    ends = torch.tensor([count for _, count in work], device=model.device).cumsum(0) - 1
    logits: Tensor = model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        use_cache=False,
        logits_to_keep=ends,
        packed=_Packed(work, model.config.get_text_config()),
    ).logits[0]
    for context, count in work:
        context.computed += count
    return logits


def plain_logits(model: Any, work: Work) -> Tensor:
    """The same from whole conversations, one by one. It is slow, and suits every architecture."""
    rows = []
    for context, count in work:
        context.computed += count
        tokens = torch.tensor([context.tokens[: context.computed]], device=model.device)
        rows.append(model(input_ids=tokens, use_cache=False).logits[0, -1])
    return torch.stack(rows)


def enable_packing(model: Any) -> bool:
    """Switch to packed attention if that reproduces the model's own logits, and say whether."""
    config = model.config.get_text_config()
    kinds = set(getattr(config, "layer_types", None) or ())
    # Two things that a short trial cannot show: chunked masks, and rotations that depend on the
    # longest conversation in the batch.
    if kinds - {"full_attention", "sliding_attention"} or "longrope" in config.to_json_string():
        return False
    if getattr(config, "attn_logit_softcapping", None):
        model.set_attn_implementation("eager")  # the default leaves the cap out
    own = config._attn_implementation
    first, second = Context([11, 12, 13, 14]), Context([15, 16, 17])
    expected = plain_logits(model, [(Context(c.tokens), c.pending) for c in (first, second)])
    try:
        AttentionInterface.register(_ATTENTION, _attend)
        model.set_attn_implementation(_ATTENTION)
        packed_logits(model, [(first, 2)])
        error = (packed_logits(model, [(first, 2), (second, 3)]) - expected).float().std()
        tolerance = max(1e-3, 8 * torch.finfo(expected.dtype).eps)
        if error <= tolerance * expected.float().std():
            return True
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
        pass  # an architecture that keeps its state some other way
    model.set_attn_implementation(own)
    return False


@dataclass(frozen=True, slots=True)
class _Packed:
    work: Work
    config: Any

    def window(self, layer: int) -> int | None:
        kinds = getattr(self.config, "layer_types", None)
        if kinds and kinds[layer] != "sliding_attention":
            return None
        return getattr(self.config, "sliding_window", None)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    packed: _Packed,
    scaling: float | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """The attention function that transformers calls. Inputs are (1, heads, tokens, head size)."""
    layer, counts = module.layer_idx, [count for _, count in packed.work]
    pieces = zip(query.split(counts, 2), torch.cat([key, value]).split(counts, 2), strict=True)
    outputs = []
    for (context, _count), (queries, new) in zip(packed.work, pieces, strict=True):
        known = context.extend(layer, packed.config.num_hidden_layers, new)
        mask = _causal_mask(queries, known.shape[2], packed.window(layer))
        keys, values = known[:1], known[1:]
        outputs.append(
            _capped_attention(queries, keys, values, mask, scaling, softcap)
            if softcap
            else scaled_dot_product_attention(
                queries, keys, values, mask, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


def _capped_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,
    scale: float | None,
    cap: float,
) -> Tensor:
    """Gemma 2 squashes its scores, for which torch's own kernel has no place."""
    keys, values = (x.repeat_interleave(queries.shape[1] // x.shape[1], 1) for x in (keys, values))
    scores = cap * torch.tanh(queries @ keys.mT * (scale or queries.shape[-1] ** -0.5) / cap)
    if mask is not None:
        scores = scores.masked_fill(~mask, -torch.inf)
    return scores.softmax(-1, torch.float32).to(values.dtype) @ values


def _causal_mask(queries: Tensor, length: int, window: int | None) -> Tensor | None:
    new = queries.shape[2]
    if new == 1 and not window:
        return None
    mask = queries.new_ones((new, length), dtype=torch.bool).tril(length - new)
    return mask.triu(length - new - window + 1) if window else mask


# --------------------------------------------------------------------------------------------------
# Continuous batching: each step advances every waiting conversation that there is room for.


# Enough for efficient matrix products, and few enough that later prompts reuse earlier ones.
CPU_STEP_TOKENS = 512
GPU_STEP_TOKENS = 8192
_WORTH_A_WAIT = 16  # shared tokens


@dataclass(eq=False, slots=True)
class Generation:
    prompt: list[int]
    choose: Callable[[Tensor], int | None]
    """From the logits, the token to go on with, or None to finish."""
    cached_tokens: int = 0
    cancelled: bool = False


class Engine:
    """`waiting` may be appended to at any time. `step` is for one thread at a time."""

    def __init__(self, model: Any, *, batch_size: int, cache_bytes: int) -> None:
        self.waiting: deque[Generation] = deque()
        self._model = model
        self._batch_size = batch_size
        self._step_tokens = CPU_STEP_TOKENS if model.device.type == "cpu" else GPU_STEP_TOKENS
        self._cache = PrefixCache(cache_bytes)
        self._active: dict[Generation, Context] = {}
        with torch.inference_mode():
            self.packed = enable_packing(model)
        if not self.packed:
            logging.getLogger(__name__).warning(
                "%s runs without a KV cache or batching, which is much slower.",
                type(model).__name__,
            )

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self._active)

    def clear(self) -> None:
        self.waiting.clear()
        self._active.clear()

    @torch.inference_mode()
    def step(self) -> list[Generation]:
        """One forward pass. Returns the jobs that it finished."""
        counts = self._schedule()
        if not counts:
            return []
        work = [(self._active[job], count) for job, count in counts.items()]
        forward = packed_logits if self.packed else plain_logits
        logits = forward(self._model, work).float().cpu()
        return [job for job, row in zip(counts, logits, strict=True) if self._advance(job, row)]

    def _schedule(self) -> dict[Generation, int]:
        """How many tokens each job computes in this step."""
        self._active = {job: context for job, context in self._active.items() if not job.cancelled}
        pending = sum(context.pending for context in self._active.values())
        held_back = []
        while self.waiting and len(self._active) < self._batch_size and pending < self._step_tokens:
            job = self.waiting.popleft()
            if job.cancelled:
                continue
            # The last token is always computed, since logits are not cached.
            known = self._cache.find(job.prompt[:-1])
            job.cached_tokens = sum(piece.shape[TOKEN_AXIS] for piece in known)
            if self._is_about_to_be_cached(job.prompt, job.cached_tokens + _WORTH_A_WAIT):
                held_back.append(job)
            else:
                self._active[job] = Context(job.prompt, known)
                pending += self._active[job].pending
        self.waiting.extendleft(reversed(held_back))
        most = self._step_tokens if self.packed else pending
        return {job: min(context.pending, most) for job, context in self._active.items()}

    def _is_about_to_be_cached(self, prompt: list[int], length: int) -> bool:
        """Whether another job is computing this much of it, as for leaves on a new trunk."""
        if not (self.packed and self._cache.limit) or length >= len(prompt):
            return False
        start = prompt[:length]
        return any(
            context.computed < len(job.prompt) and job.prompt[:length] == start
            for job, context in self._active.items()
        )

    def _advance(self, job: Generation, logits: Tensor) -> bool:
        context = self._active[job]
        if context.pending:
            return False
        token = job.choose(logits)
        if context.states is not None and (token is None or context.computed == len(job.prompt)):
            self._cache.add(context.tokens, context.states)
        if token is None:
            del self._active[job]
            return True
        context.tokens.append(token)
        return False


# --------------------------------------------------------------------------------------------------
# From logits to a reply. Each request draws from its own seed, whatever shares its batch.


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
