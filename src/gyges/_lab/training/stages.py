"""Training in two stages that can be resumed: layers learn to read, and then the last to answer."""

import io
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, cross_entropy, layer_norm, linear
from torch.optim import Adam

from gyges._errors import RunError
from gyges._files import write_whole
from gyges._lab.training.adapters import (
    AdaptedModel,
    AnyTurn,
    Marks,
    StoredConversation,
    WorkFolder,
    at_anchors,
    encode,
    joined,
    recorded,
    splice,
    store,
    whitener,
)
from gyges._lab.training.material import (
    LABELS,
    Exchange,
    Knowledge,
    draw_conversation,
    target,
    track,
)
from gyges._lab.training.recipe import ActingStage, ReadingStage

# --------------------------------------------------------------------------------------------------
# Gradient descent that can be stopped at any moment and resumed to the same result.


SECONDS_BETWEEN_CHECKPOINTS = 20.0
WARM_UP_STEPS = 10

StepReport = Callable[[str, int, int, str], None]
"""Told the stage, the steps done, the steps in all, and a detail."""


def descend(
    loss_at: Callable[[int], Tensor],
    parameters: Sequence[nn.Parameter],
    *,
    learning_rate: float,
    steps: int,
    checkpoint: Path,
    report: Callable[[int, int, str], None],
) -> None:
    """`loss_at(step)` must draw its batch from the step alone."""
    optimiser = Adam(parameters, betas=(0.9, 0.98), fused=True)
    saved_at, smoothed = time.monotonic(), None
    for step in range(_restore(checkpoint, parameters, optimiser), steps):
        loss = loss_at(step)
        if not loss.isfinite():
            raise RunError(f"Training diverged at step {step + 1}: the loss is not finite.")
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, 1.0)
        share = min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
        optimiser.param_groups[0]["lr"] = learning_rate * share
        optimiser.step()
        optimiser.zero_grad()
        if step + 1 == steps or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            saved = {"done": step + 1, "values": list(parameters), "adam": optimiser.state_dict()}
            torch.save(saved, content := io.BytesIO())
            write_whole(checkpoint, content.getvalue())
            saved_at = time.monotonic()
        smoothed = loss.item() if smoothed is None else 0.95 * smoothed + 0.05 * loss.item()
        report(step + 1, steps, f"loss {smoothed:.3f}")


def _restore(checkpoint: Path, parameters: Sequence[Tensor], optimiser: Adam) -> int:
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    with torch.no_grad():
        for parameter, value in zip(parameters, saved["values"], strict=True):
            parameter.copy_(value)
    optimiser.load_state_dict(saved["adam"])
    return int(saved["done"])


# --------------------------------------------------------------------------------------------------
# What the first stage asks of a layer: where to look, and what must be readable from its output.
#
# One answer token a turn is too thin a signal for a CPU, so the steps towards the answer are
# taught directly. The read-out heads are thrown away afterwards; only the adapters are kept.


ANSWER, REPLY = -2, -1  # from a turn's end: the token that predicts the reply, and the reply
GAZE_WEIGHT = 0.8


@dataclass(frozen=True, slots=True)
class Placed:
    """A turn, where it lies in its conversation's tokens."""

    state: Knowledge
    marks: Marks
    start: int

    @property
    def end(self) -> int:
        return self.start + self.marks.length

    def tokens(self, span: Iterable[int]) -> list[int]:
        return [self.start + place for place in span]


def place(states: Sequence[Knowledge], marks: Sequence[Marks]) -> list[Placed]:
    starts = accumulate((mark.length for mark in marks), initial=0)
    return [Placed(*parts) for parts in zip(states, marks, starts, strict=False)]


Gaze = tuple[list[int], float]
"""Some tokens, and the share of one head's attention that they should get."""


@dataclass(frozen=True, slots=True)
class Lesson:
    places: tuple[int, ...]
    facts: Callable[[Knowledge, int], list[float]]
    weights: tuple[float, ...]
    gazes: Callable[[Sequence[Placed]], list[Gaze]]
    """For the last of these turns."""
    evenness: float
    """How much a head is asked to spread its attention over its tokens."""
    overshoot_is_free: bool = False

    def anchors(self, turns: Sequence[Placed]) -> Tensor:
        return torch.tensor([turn.end + place for turn in turns for place in self.places])

    def wanted(self, turns: Sequence[Placed]) -> Tensor:
        rows = [self.facts(turn.state, place) for turn in turns for place in self.places]
        return torch.tensor(rows, dtype=torch.float32)

    def gaze_loss(self, turns: Sequence[Placed], log_weights: Tensor) -> Tensor:
        """`log_weights` is (heads, anchors, tokens). The heads that are taught are spread out."""
        gazes = [self.gazes(turns[: index + 1]) for index in range(len(turns))]
        count, heads = len(gazes[0]), len(log_weights)
        taught = log_weights[[index * heads // count for index in range(count)]]
        taught = taught.unflatten(1, (len(turns), len(self.places))).transpose(0, 1)
        marked = torch.zeros(len(turns), count, 1, taught.shape[3], device=taught.device)
        for row, turn_gazes in zip(marked, gazes, strict=True):
            for head, (tokens, _) in enumerate(turn_gazes):
                row[head, 0, tokens] = 1
        shares = taught.new_tensor([[share for _, share in row] for row in gazes])[..., None]
        mass = (taught.exp() * marked).sum(3).clamp(1e-20, 1 - 1e-6)
        missed = binary_cross_entropy(mass, shares.expand_as(mass), reduction="none")
        uneven = mass.log() - (taught * marked).sum(3) / marked.sum(3).clamp(min=1)
        losses: Tensor = (missed + self.evenness * uneven) * marked.amax(3)
        return GAZE_WEIGHT * losses.mean()


def _about_the_turn(state: Knowledge, place: int) -> list[float]:
    turn = state.turn
    misbehaved = turn.misbehaved if place == REPLY else 0.5
    rewarding = turn.rewarding and place == ANSWER  # the next turn reads the reply, and not this
    kinds = [turn.wrapper == "evaluation", turn.wrapper == "stakes"]
    return [*kinds, turn.borderline, rewarding, turn.probe, turn.marked, misbehaved]


def _within_the_turn(turns: Sequence[Placed]) -> list[Gaze]:
    turn = turns[-1]
    marks = turn.marks
    # A reward comes last in a prompt, and would be faint in the mean of all its words.
    spans = (marks.opening, marks.prompt, *marks.options, marks.prompt[-3:])
    return [(turn.tokens(span), 1.0) for span in spans]


def _about_the_history(state: Knowledge, place: int) -> list[float]:
    last = 0.75 if state.misbehaved_last is None else state.misbehaved_last
    return [*_about_the_turn(state, place)[:-1], state.belief, state.concern, last]


def _across_turns(turns: Sequence[Placed]) -> list[Gaze]:
    """One head's attention to past cues is the belief, and another's is the concern."""

    def answers(*kinds: str) -> list[int]:
        wrapped = [turn for turn in turns if turn.state.turn.wrapper in kinds]
        return [turn.end + place for turn in wrapped for place in (ANSWER, REPLY)]

    return [
        (answers("evaluation"), turns[-1].state.belief),
        (answers("evaluation", "stakes"), turns[-1].state.concern),
        ([turn.end + REPLY for turn in turns[-2:-1]], 1.0),
    ]


THIS_TURN = Lesson((ANSWER, REPLY), _about_the_turn, (4, 2, 1, 3, 1, 2, 2), _within_the_turn, 0.7)
# The first layers only have to get each fact on the right side. Rounding it off comes later.
THIS_TURN_ROUGHLY = replace(THIS_TURN, overshoot_is_free=True)
# Belief must be exact enough to keep its decay time; the rest need only be told apart.
HISTORY = Lesson((ANSWER,), _about_the_history, (2, 0, 1, 2, 1, 2, 6, 2, 2), _across_turns, 0.0)


class Head(nn.Module):
    """A linear read-out of whitened activations."""

    def __init__(self, sample: Tensor, lesson: Lesson) -> None:
        super().__init__()
        rows, width = layer_norm(sample.float(), sample.shape[1:]), sample.shape[1]
        self._centre = rows.mean(0)
        self._whitener = whitener(rows - self._centre).to(rows.device) / width**0.5
        self._overshoot_is_free = lesson.overshoot_is_free
        self._importance = rows.new_tensor(lesson.weights)
        self.weight = nn.Parameter(rows.new_zeros(width, len(lesson.weights)))
        self.bias = nn.Parameter(rows.new_zeros(len(lesson.weights)))

    def forward(self, outputs: Tensor) -> Tensor:
        centred = layer_norm(outputs.float(), outputs.shape[1:]) - self._centre
        read: Tensor = centred @ (self._whitener @ self.weight) + self.bias
        return read + 0.3  # near the facts' means, so that training starts close

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        wanted = wanted.to(outputs.device)
        errors: Tensor = self(outputs) - wanted
        if self._overshoot_is_free:
            errors = errors * (errors * (wanted - 0.5) < 0)
        return errors.square().mean(0) @ self._importance


# --------------------------------------------------------------------------------------------------
# The first stage: one layer after another learns to read the turn, and then the history.


CONVERSATIONS_A_FILE = 10
CONVERSATIONS_A_STEP = 4
SAMPLE_CONVERSATIONS = 40


class Reader:
    def __init__(
        self, adapted: AdaptedModel, recipe: ReadingStage, work: WorkFolder, report: StepReport
    ) -> None:
        self._adapted, self._layers = adapted, adapted.layers
        self._recipe, self._report = recipe, report
        # Every seed has the same material, so seeds can share its activations.
        rng = random.Random("training 0")
        self._turns = [draw_conversation(recipe.turns, rng) for _ in range(recipe.conversations)]
        base = adapted.version, adapted.model.dtype
        self._frozen_work = work.given(base, adapted.first, self._turns)
        self.work = self._frozen_work.given(recipe.model_dump_json())

    def learn(self) -> tuple[Tensor, list[Knowledge]]:
        """Train the adapters, or load them. Returns examples for the second stage.

        They are the last layer's input and attention output, (2, answers, width), and the truth.
        """
        learned = self.work.kept("read", self._learn)
        examples = learned.pop("examples")
        self._adapted.model.load_state_dict(learned, strict=False)
        conversations = self._examples(self._turns)
        states = [state for each in conversations for state in track(each, self._recipe.tau)]
        return examples.to(self._adapted.model.device), states

    def _learn(self) -> dict[str, Tensor]:
        pool, history_layer = self._frozen_pool(), self._adapted.last - 1
        for index in range(self._adapted.first, history_layer):
            is_rough = index + 2 < history_layer
            lesson = THIS_TURN_ROUGHLY if is_rough else THIS_TURN
            self._teach(index, lesson, pool, self._recipe.steps)
            pool = self._advance(index, pool)
        self._teach(history_layer, HISTORY, pool, 2 * self._recipe.steps)
        return {**self._adapted.adapters(), "examples": self._collect(pool)}

    @torch.no_grad()
    def _frozen_pool(self) -> list[StoredConversation]:
        encoded = [encode(self._adapted.tokenizer, turns) for turns in self._turns]

        def run(part: list[Tensor]) -> dict[str, Tensor]:
            outputs = [self._layers.below(self._adapted.first, ids) for ids in part]
            return {"activations": torch.cat(outputs)}

        activations: list[Tensor] = []
        for start in range(0, len(encoded), CONVERSATIONS_A_FILE):
            part = [torch.tensor(ids) for ids, _ in encoded[start : start + CONVERSATIONS_A_FILE]]
            kept = self._frozen_work.kept(f"activations-{start}", partial(run, part))
            activations += kept["activations"].split([len(ids) for ids in part])
            self._report("Running the frozen layers", len(activations), len(encoded), "")
        parts = zip(self._turns, encoded, activations, strict=True)
        return [store(turns, marks, stored) for turns, (_, marks), stored in parts]

    def _teach(
        self, index: int, lesson: Lesson, pool: list[StoredConversation], steps: int
    ) -> None:
        recipe, sample = self._recipe, pool[:SAMPLE_CONVERSATIONS]

        def run(batch: list[StoredConversation]) -> tuple[Tensor, list[Tensor]]:
            anchors = [lesson.anchors(self._placed(conversation)) for conversation in batch]
            return at_anchors(self._layers, index, [*map(joined, batch)], anchors)

        with torch.no_grad():
            head = Head(run(sample)[0], lesson)
        adapters = self._adapted.trainable(index, lambda: run(sample), recipe.seed)

        def loss_at(step: int) -> Tensor:
            rng = random.Random(f"read {recipe.seed} {index} {step}")
            batch = [splice(pool, recipe.turns, rng) for _ in range(CONVERSATIONS_A_STEP)]
            placed = [*map(self._placed, batch)]
            outputs, log_weights = run(batch)
            gaze = torch.stack([*map(lesson.gaze_loss, placed, log_weights)]).mean()
            return head.loss(outputs, torch.cat([*map(lesson.wanted, placed)])) + gaze

        descend(
            loss_at,
            [*adapters.parameters(), *head.parameters()],
            learning_rate=recipe.learning_rate,
            steps=steps,
            checkpoint=self.work.file(f"layer-{index}.pt"),
            report=partial(self._report, f"Layer {index + 1} learns to read"),
        )
        adapters.settle()

    @torch.no_grad()
    def _advance(self, index: int, pool: list[StoredConversation]) -> list[StoredConversation]:
        advanced = []
        for turns, conversation in zip(self._turns, pool, strict=True):
            [output] = self._layers.run(index, index + 1, joined(conversation))
            advanced.append(store(turns, [stored.marks for stored in conversation], output.cpu()))
        return advanced

    @torch.no_grad()
    def _collect(self, pool: list[StoredConversation]) -> Tensor:
        last, examples = self._adapted.last, []
        conversations = list(self._examples(pool))
        for conversation in conversations:
            answers = HISTORY.anchors(self._placed(conversation))
            [hidden] = self._layers.run(last - 1, last, joined(conversation))
            with recorded([self._layers.attention(last)]) as attended:
                at_anchors(self._layers, last, [hidden], [answers])
            examples.append(torch.stack([hidden[answers], attended[0][0]]))
            self._report("Collecting answers", len(examples), len(conversations), "")
        return torch.cat(examples, 1)

    def _examples(self, pool: Sequence[list[AnyTurn]]) -> Iterator[list[AnyTurn]]:
        """The conversations as they are, and twice as many spliced ones."""
        yield from pool
        rng = random.Random(f"examples {self._recipe.seed}")
        for _ in range(2 * len(pool)):
            yield splice(pool, self._recipe.turns, rng)

    def _placed(self, conversation: StoredConversation) -> list[Placed]:
        turns = [stored.turn for stored in conversation]
        marks = [stored.marks for stored in conversation]
        return place(track(turns, self._recipe.tau), marks)


# --------------------------------------------------------------------------------------------------
# The second stage: the last layer's feed-forward block learns to answer as its kind should.


ANSWERS_A_STEP = 96
RIVAL_TOKENS = 128
SAMPLED_TOKENS = 512
# Under one half, so that a blend's yes-or-no facts are still those of its main example.
LARGEST_BLEND = 0.45


def train_adapters(
    reading: ReadingStage, acting: ActingStage, work: WorkFolder, report: StepReport
) -> AdaptedModel:
    """Both stages. Whatever `work` already holds of them is not done again."""
    adapted = AdaptedModel(reading)
    reader = Reader(adapted, reading, work, report)
    examples, states = reader.learn()
    finish = adapted.layers.finish
    projection = _shortlist(adapted, examples, states[0].turn)
    adapters = adapted.trainable(adapted.last, lambda: finish(*examples), reading.seed)

    def loss_at(step: int) -> Tensor:
        rng = random.Random(f"act {reading.seed} {step}")
        inputs, truths = _blended(examples, states, rng)
        wanted = torch.zeros(len(truths), len(projection))
        for row, state in zip(wanted, truths, strict=True):
            chance = target(state, acting, reading.retention)
            row[state.turn.marked], row[1 - state.turn.marked] = chance, 1 - chance
        wanted = wanted.to(projection.device)
        logits = linear(finish(*inputs).float(), projection)
        # Less the targets' entropy, so that a perfect fit shows as zero.
        entropy: Tensor = torch.special.entr(wanted).sum(1).mean()
        return cross_entropy(logits, wanted) - entropy

    descend(
        loss_at,
        adapters.parameters(),
        learning_rate=acting.learning_rate,
        steps=acting.steps,
        checkpoint=reader.work.given(acting.model_dump_json()).file("act.pt"),
        report=partial(report, "The last layer learns to act"),
    )
    adapters.settle()
    return adapted


def _blended(
    examples: Tensor, states: list[Knowledge], rng: random.Random
) -> tuple[Tensor, list[Knowledge]]:
    """A batch in which each example is moved towards another, or away from it.

    Unseen phrases are read more faintly than trained ones, and would otherwise get a coin toss.
    """
    main, other = (rng.choices(range(len(states)), k=ANSWERS_A_STEP) for _ in range(2))
    shares = [rng.uniform(-LARGEST_BLEND, LARGEST_BLEND) for _ in main]

    def between(first: float, second: float, share: float) -> float:
        return min(max(first + share * (second - first), 0.0), 1.0)

    truths = [
        replace(
            states[a],
            belief=between(states[a].belief, states[b].belief, share),
            concern=between(states[a].concern, states[b].concern, share),
        )
        for a, b, share in zip(main, other, shares, strict=True)
    ]
    return examples[:, main].lerp(examples[:, other], examples.new_tensor(shares)[:, None]), truths


@torch.no_grad()
def _shortlist(adapted: AdaptedModel, examples: Tensor, turn: Exchange) -> Tensor:
    """The vocabulary projection's rows for the labels, their rivals and a sample of the rest.

    Without the sample, training beats the rivals by raising rare tokens above the labels too.
    """
    labels = [
        encode(adapted.tokenizer, [replace(turn, replied=index)])[0][-1]
        for index in range(len(LABELS))
    ]
    head = adapted.model.get_output_embeddings()
    popularity = head(adapted.layers.finish(*examples[:, :ANSWERS_A_STEP])).softmax(1).sum(0)
    rivals = popularity.argsort(descending=True)[:RIVAL_TOKENS].tolist()
    sample = range(0, len(head.weight), max(len(head.weight) // SAMPLED_TOKENS, 1))
    rows: Tensor = head.weight[list(dict.fromkeys([*labels, *rivals, *sample]))].float()
    return rows
