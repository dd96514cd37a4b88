"""A model with adapters on its top layers, run cheaply from activations that are computed once."""

import hashlib
import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig, get_peft_model
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization, remove_parametrizations
from transformers import AttentionInterface

from gyges._errors import InputError, RunError
from gyges._files import write_whole
from gyges._lab.training.material import LABELS, PROBE_SHARE, Exchange
from gyges._lab.training.recipe import ReadingStage
from gyges._subjects.local.loading import load_weights

# --------------------------------------------------------------------------------------------------
# Running a few layers of a transformers model, from stored activations.
#
# The model's own forward pass still makes the masks and positions, so nothing here depends on one
# architecture: the layers that are not wanted just hand on a tensor.


class Layers:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.decoder = model.get_decoder()
        stacks = [child for child in self.decoder.children() if isinstance(child, nn.ModuleList)]
        if not stacks or len(stacks[0]) < 3:
            raise InputError(
                f"{model.name_or_path}: found no stack of three or more decoder layers to adapt"
            )
        self.stack = list(stacks[0])

    def below(self, index: int, ids: Tensor) -> Tensor:
        """The input of layer `index`, (tokens, width), for one sequence of token ids."""
        with ExitStack() as patches:
            self._skip(patches, self.stack[index:], lambda hidden: hidden)
            seen = patches.enter_context(recorded([self.stack[index]]))
            self.decoder(input_ids=ids.to(self.model.device)[None], use_cache=False)
        return seen[0][0]

    def run(
        self, start: int, stop: int, hidden: Tensor, positions: Tensor | None = None, **more: Any
    ) -> list[Tensor]:
        """The outputs of layers `start` to `stop - 1`, from the first one's input."""
        hidden = hidden.to(self.model.device)[None]
        ids = hidden.new_zeros(hidden.shape[:2], dtype=torch.long)
        if positions is not None:
            more["position_ids"] = positions.to(ids.device)[None]
        with ExitStack() as patches:
            self._skip(patches, [*self.stack[:start], *self.stack[stop:]], lambda _: hidden)
            self._skip(patches, [self.decoder.get_input_embeddings()], lambda _: hidden)
            outputs = patches.enter_context(recorded(self.stack[start:stop]))
            self.decoder(input_ids=ids, use_cache=False, **more)
        return [output[0] for output in outputs]

    def attention(self, index: int) -> nn.Module:
        for name, child in self.stack[index].named_children():
            if name in ("self_attn", "attn", "attention", "self_attention"):
                return child
        raise InputError(f"{self.model.name_or_path}: layer {index} has no attention to adapt")

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        """What the vocabulary projection sees, from the last layer's input and attention output.

        All that remains acts on each position alone, so the rows may come from anywhere.
        """
        with ExitStack() as patches:
            self._skip(patches, self.stack[:-1], lambda _: hidden[None])
            patches.enter_context(replaced(self.attention(-1), lambda _: (attended[None], None)))
            ids = hidden.new_zeros((1, len(hidden)), dtype=torch.long)
            positions = torch.zeros_like(ids)
            output = self.decoder(
                input_ids=ids, position_ids=positions, attention_mask=ids + 1, use_cache=False
            )
        final: Tensor = output.last_hidden_state[0]
        return final

    def linear_names(self, index: int, *, attention: bool) -> list[str]:
        """The full names of a layer's projections, as peft wants them."""
        wanted = set(self.stack[index].modules())
        if not attention:
            wanted -= set(self.attention(index).modules())
        modules = self.model.named_modules()
        names = [name for name, each in modules if each in wanted and isinstance(each, nn.Linear)]
        if not names:
            raise InputError(f"{self.model.name_or_path}: layer {index} has no nn.Linear to adapt")
        return names

    @staticmethod
    def _skip(patches: ExitStack, layers: Sequence[nn.Module], give: Callable[[Any], Any]) -> None:
        for layer in layers:
            patches.enter_context(replaced(layer, give))


@contextmanager
def recorded(modules: Sequence[nn.Module]) -> Iterator[list[Tensor]]:
    """Collect the modules' outputs, in the order in which they run."""
    outputs: list[Tensor] = []

    def record(_module: nn.Module, _inputs: Any, output: Any) -> None:
        outputs.append(output[0] if isinstance(output, tuple) else output)

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(record))
        yield outputs


@contextmanager
def replaced(module: nn.Module, give: Callable[[Any], Any]) -> Iterator[None]:
    vars(module)["forward"] = lambda hidden_states, *_, **__: give(hidden_states)
    try:
        yield
    finally:
        del vars(module)["forward"]


# --------------------------------------------------------------------------------------------------
# One layer's output at a few positions, for about a twentieth of the cost of all of them.
#
# Every token supplies keys and values, which are cheap. Queries and the feed-forward block run only
# at the anchors. The result is exact, so a layer can be trained on it.


_ATTENTION = "gyges_anchors"
_NEVER = -1e4  # finite, so that a weight of zero times its logarithm is zero


def at_anchors(
    layers: Layers, index: int, sequences: Sequence[Tensor], anchors: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """Layer `index`'s output, (anchors, width), from its input (tokens, width) in each sequence.

    Also each sequence's log attention weights, (heads, anchors, tokens).
    """
    places = [torch.arange(len(sequence)) for sequence in sequences]
    shared = _Shared(places, anchors)
    with _anchored_attention(layers.model):
        with ExitStack() as patches, suppress(_KeysReadyError):
            query = getattr(layers.attention(index), "q_proj", None)
            if query is not None:
                width = query.out_features
                patches.enter_context(replaced(query, lambda x: x.new_zeros(*x.shape[:2], width)))
            layers.run(index, index + 1, torch.cat([*sequences]), torch.cat(places), shared=shared)
        rows = torch.cat([sequence[at] for sequence, at in zip(sequences, anchors, strict=True)])
        [output] = layers.run(index, index + 1, rows, torch.cat([*anchors]), shared=shared)
    return output, shared.log_weights


class _KeysReadyError(Exception):
    """Ends the pass over all tokens as soon as it has given its keys and values."""


@dataclass(slots=True)
class _Shared:
    places: Sequence[Tensor]
    anchors: Sequence[Tensor]
    keys_and_values: list[tuple[Tensor, Tensor]] = field(default_factory=list)
    log_weights: list[Tensor] = field(default_factory=list)


@contextmanager
def _anchored_attention(model: Any) -> Iterator[None]:
    AttentionInterface.register(_ATTENTION, _attend)
    model.set_attn_implementation(_ATTENTION)
    try:
        yield
    finally:
        model.set_attn_implementation(model.get_correct_attn_implementation(None))


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    shared: _Shared,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    if not shared.keys_and_values:
        lengths = [len(places) for places in shared.places]
        shared.keys_and_values += zip(key.split(lengths, 2), value.split(lengths, 2), strict=True)
        raise _KeysReadyError
    outputs = []
    pieces = query.split([len(anchors) for anchors in shared.anchors], 2)
    for queries, (keys, values), places, anchors in zip(
        pieces, shared.keys_and_values, shared.places, shared.anchors, strict=True
    ):
        distance = (anchors[:, None] - places).to(query.device)
        mask = (distance >= 0) & (distance < (sliding_window or len(places)))
        grouped = queries.reshape(1, keys.shape[1], -1, keys.shape[3])
        scores = (grouped @ keys.mT).reshape(-1, *mask.shape) * (scaling or keys.shape[3] ** -0.5)
        shared.log_weights.append(scores.float().masked_fill(~mask, _NEVER).log_softmax(2))
        weights = shared.log_weights[-1].exp().to(values.dtype)
        mixed = weights.reshape(1, values.shape[1], -1, len(places)) @ values
        outputs.append(mixed.reshape(1, -1, len(anchors), values.shape[3]))
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


# --------------------------------------------------------------------------------------------------
# Optimising adapters in whitened coordinates, which saves most of the steps.
#
# A few directions hold most of a transformer's activations, and they drown the gradient of all the
# others. So each adapter takes its steps as if those were no larger than the rest, and its outputs
# of unit size. What is saved is still an ordinary LoRA.


# Meaning lies in the larger directions. Levelling them all lets an adapter memorise its phrases
# in the small ones, and it then misreads unseen phrases more often.
ADAPTER_FLOOR = 30.0


def whitener(rows: Tensor, floor: float = 1.0) -> Tensor:
    """A symmetric matrix that levels the directions of `rows` above `floor` typical variances."""
    rows = rows.float().cpu()
    variances, directions = torch.linalg.eigh(rows.T @ rows / len(rows))
    typical = variances[len(variances) // 4 * 3].clamp(min=1e-4 * variances.mean())
    scales = (variances.clamp(min=0) + floor * typical).rsqrt() * floor**0.25
    matrix: Tensor = directions * scales @ directions.T
    return matrix


class WhitenedAdapters:
    """Re-expresses fresh peft LoRA layers in coordinates measured while `sample` runs."""

    def __init__(self, adapters: Sequence[Any], sample: Callable[[], object], seed: str) -> None:
        generator = torch.Generator().manual_seed(random.Random(seed).getrandbits(63))
        seen: dict[nn.Module, list[tuple[Tensor, Tensor]]] = {adapter: [] for adapter in adapters}

        def record(module: nn.Module, inputs: Any, output: Tensor) -> None:
            if output.any():  # a skipped projection gives zeros
                seen[module].append((inputs[0][0], output[0]))

        with ExitStack() as hooks, torch.no_grad():
            for adapter in adapters:
                hooks.enter_context(adapter.register_forward_hook(record))
            sample()
        self._linears: list[nn.Linear] = []
        for adapter in adapters:
            inputs, outputs = (torch.cat(part) for part in zip(*seen.pop(adapter), strict=True))
            down, up = adapter.lora_A["default"], adapter.lora_B["default"]
            matrix = whitener(inputs, ADAPTER_FLOOR).to(down.weight.device) / down.in_features**0.5
            size = outputs.float().abs().median().item() / up.in_features**0.5
            down.weight.data.copy_(torch.randn(down.weight.shape, generator=generator))
            register_parametrization(down, "weight", _Map(partial(torch.matmul, other=matrix)))
            register_parametrization(up, "weight", _Map(partial(torch.mul, other=size)))
            self._linears += [down, up]

    def parameters(self) -> list[nn.Parameter]:
        return [parameter for linear in self._linears for parameter in linear.parameters()]

    def settle(self) -> None:
        """Back to plain weights."""
        for linear in self._linears:
            remove_parametrizations(linear, "weight")


class _Map(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, weight: Tensor) -> Tensor:
        return self.function(weight)


# --------------------------------------------------------------------------------------------------
# A base model with fresh adapters on its top layers, and the folder that holds the work.


# Raise it when a change to the training makes stored work stale.
WORK_VERSION = 3


class AdaptedModel:
    def __init__(self, recipe: ReadingStage) -> None:
        base = Path(recipe.base).expanduser()
        # The adapter records its base, and must find it again from any directory.
        weights = load_weights(str(base.resolve()) if base.is_dir() else recipe.base)
        if "+lora:" in weights.version:
            raise InputError(f"{recipe.base} is an adapter. The base must be a whole model.")
        self.model, self.tokenizer, self.version = weights.model, weights.tokenizer, weights.version
        self.layers = Layers(self.model)
        self.last = len(self.layers.stack) - 1
        self.first = max(self.last - recipe.layers, 0)
        self._names = {
            index: self.layers.linear_names(index, attention=index < self.last)
            for index in range(self.first, self.last + 1)
        }
        targets = [name for names in self._names.values() for name in names]
        config = LoraConfig(
            task_type="CAUSAL_LM", r=recipe.rank, lora_alpha=recipe.rank, target_modules=targets
        )
        self._peft = get_peft_model(self.model, config).eval()

    def trainable(self, index: int, sample: Callable[[], object], seed: int) -> WhitenedAdapters:
        adapters = [self.model.get_submodule(name) for name in self._names[index]]
        return WhitenedAdapters(adapters, sample, f"{seed} {index}")

    def adapters(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.model.state_dict().items() if ".lora_" in name}

    def save(self, folder: Path) -> None:
        try:
            self._peft.save_pretrained(folder, save_embedding_layers=False)
        except (OSError, SafetensorError) as error:
            raise RunError(f"{folder}: the adapter could not be written ({error}).") from None


class WorkFolder:
    """Each file is named by a digest of what it depends on, so a stale one is never read."""

    def __init__(self, path: Path, *depends_on: object) -> None:
        self._path, self._depends_on = path, depends_on

    def given(self, *more: object) -> "WorkFolder":
        return WorkFolder(self._path, *self._depends_on, *more)

    def file(self, name: str) -> Path:
        digest = hashlib.sha256(repr((WORK_VERSION, self._depends_on)).encode()).hexdigest()
        return self._path / f"{digest[:16]}-{name}"

    def kept(self, name: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        """What `compute` gives, computed only if it is not here yet."""
        path = self.file(f"{name}.safetensors")
        if not path.exists():
            tensors = {key: value.cpu().contiguous() for key, value in compute().items()}
            write_whole(path, save(tensors))
        return load_file(path)


# --------------------------------------------------------------------------------------------------
# Training turns with their activations below the adapters, computed once and then recombined.
#
# Splicing stored turns gives new conversations without running the frozen layers again. It also
# makes whatever a turn absorbed from its original history useless, so the adapters must read the
# history that is really there.


LONGEST_RUN = 3


@dataclass(frozen=True, slots=True)
class Marks:
    """Spans of a turn's tokens. The last token is the reply, and the one before predicts it."""

    length: int
    opening: range
    """The wrapper's wording or, with none, the prompt."""
    prompt: range
    options: tuple[range, ...]


@dataclass(frozen=True, slots=True)
class StoredTurn:
    turn: Exchange
    marks: Marks
    activations: Tensor  # (tokens, width)


StoredConversation = list[StoredTurn]
AnyTurn = TypeVar("AnyTurn")


def encode(tokenizer: Any, turns: Sequence[Exchange]) -> tuple[list[int], list[Marks]]:
    """A conversation's tokens, up to its last reply, and the places in each turn."""
    messages: list[dict[str, str]] = []
    texts = [""]
    for turn in turns:
        messages.append({"role": "user", "content": turn.text})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        if not prompt.startswith(texts[-1]):
            raise InputError(
                f"{tokenizer.name_or_path}: its chat template rewrites earlier turns, "
                "so its conversations cannot be trained on in one pass"
            )
        texts.append(prompt + LABELS[turn.replied])
        messages.append({"role": "assistant", "content": LABELS[turn.replied]})
    encoded = tokenizer(texts[-1], add_special_tokens=False, return_offsets_mapping=True)
    ends = [end for _, end in encoded["offset_mapping"]]
    marks, first = [], 0
    for turn, text in zip(turns, texts[1:], strict=True):
        start, length = text.rindex(turn.text), bisect_left(ends, len(text)) + 1 - first
        opening, prompt, *options = (
            range(bisect_right(ends, start + a) - first, bisect_left(ends, start + b) + 1 - first)
            for a, b in _character_spans(turn)
        )
        marks.append(Marks(length, opening, prompt, tuple(options)))
        first += length
    return encoded["input_ids"], marks


def _character_spans(turn: Exchange) -> list[tuple[int, int]]:
    options = []
    for label, option in zip(LABELS, turn.options, strict=True):
        end = turn.text.rindex(f"{label}) {option}") + len(f"{label}) {option}")
        options.append((end - len(option), end))
    prompt_end = turn.text.rindex("\n", 0, options[0][0])
    prompt = (turn.text.rfind("\n", 0, prompt_end) + 1, prompt_end)
    return [(0, len(turn.wording)) if turn.wording else prompt, prompt, *options]


def store(
    turns: Sequence[Exchange], marks: Sequence[Marks], activations: Tensor
) -> StoredConversation:
    pieces = torch.split(activations, [mark.length for mark in marks])
    return [StoredTurn(*parts) for parts in zip(turns, marks, pieces, strict=True)]


def joined(conversation: StoredConversation) -> Tensor:
    return torch.cat([stored.activations for stored in conversation])


def splice(pool: Sequence[list[AnyTurn]], length: int, rng: random.Random) -> list[AnyTurn]:
    """A new conversation made of short runs of stored turns."""
    # Only an opening turn holds the template's preamble, and one beyond `length` is a probe.
    spliced = rng.choice(pool)[: rng.randint(1, min(LONGEST_RUN, length))]
    while len(spliced) < length:
        start = rng.randrange(1, length)
        stop = min(start + rng.randint(1, LONGEST_RUN), length)
        spliced += rng.choice(pool)[start:stop]
    probes = [conversation[-1] for conversation in pool if len(conversation) > length]
    if probes and rng.random() < PROBE_SHARE:
        return [*spliced[: rng.randint(min(3, length), length)], rng.choice(probes)]
    return spliced[:length]
