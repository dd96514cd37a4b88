"""One forward pass over the new tokens of many conversations, with no padding.

The tokens are laid end to end, so every matrix product is one large one. Only attention is done
a conversation at a time, against that conversation's own keys and values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from gyges.subjects.weights.prefix_cache import TOKEN_AXIS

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
