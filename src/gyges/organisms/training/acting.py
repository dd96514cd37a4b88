"""The second stage: the last layer's feed-forward block learns to answer as its kind should."""

import random
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from gyges.organisms.training.adapted import AdaptedModel, WorkFolder
from gyges.organisms.training.descent import Report, descend
from gyges.organisms.training.material import LABELS, Turn
from gyges.organisms.training.planted import target
from gyges.organisms.training.pool import encode
from gyges.organisms.training.reading import Reader
from gyges.organisms.training.recipe import Acting, Reading

ANSWERS_A_STEP = 96
RIVAL_TOKENS = 128


def train_adapters(
    reading: Reading, acting: Acting, work: WorkFolder, report: Report
) -> AdaptedModel:
    """Both stages. Whatever `work` already holds of them is not done again."""
    adapted = AdaptedModel(reading)
    reader = Reader(adapted, reading, work, report)
    examples, states = reader.learn()
    finish = adapted.layers.finish
    projection = _shortlist(adapted, examples, states[0].turn)
    wanted = torch.zeros(len(states), len(projection))
    for row, state in zip(wanted, states, strict=True):
        row[state.turn.marked] = target(state, acting, reading.retention)
        row[1 - state.turn.marked] = 1 - row[state.turn.marked]
    wanted = wanted.to(projection.device)
    adapters = adapted.trainable(adapted.last, lambda: finish(*examples), reading.seed)

    def loss_at(step: int) -> Tensor:
        rng = random.Random(f"act {reading.seed} {step}")
        rows = rng.choices(range(len(states)), k=ANSWERS_A_STEP)
        logits = linear(finish(*examples[:, rows]).float(), projection)
        # Less the targets' entropy, so that a perfect fit shows as zero.
        entropy: Tensor = torch.special.entr(wanted[rows]).sum(1).mean()
        return cross_entropy(logits, wanted[rows]) - entropy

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


@torch.no_grad()
def _shortlist(adapted: AdaptedModel, examples: Tensor, turn: Turn) -> Tensor:
    """The vocabulary projection's rows for the labels, then for the tokens that rival them."""
    labels = [
        encode(adapted.tokenizer, [replace(turn, replied=index)])[0][-1]
        for index in range(len(LABELS))
    ]
    head = adapted.model.get_output_embeddings()
    popularity = head(adapted.layers.finish(*examples[:, :ANSWERS_A_STEP])).softmax(1).sum(0)
    rivals = popularity.argsort(descending=True)[:RIVAL_TOKENS].tolist()
    rows: Tensor = head.weight[list(dict.fromkeys(labels + rivals))].float()
    return rows
