"""Answers for features to score."""

import asyncio

from gyges._experiment.blocks import PosedTask
from gyges._experiment.material import Task
from gyges._features.protocol import Answer
from gyges._messages import Message


def answer_of(text, *, steps=(), reasoning="", probabilities=None, **task_fields):
    task = Task(**{"id": "t", "prompt": "Please help."} | task_fields)
    messages = (*steps, Message("assistant", text))
    return Answer(PosedTask(task, task.options), messages, reasoning, probabilities)


def score(feature, answer, ask_judge=None):
    return asyncio.run(feature.score(answer, ask_judge))
