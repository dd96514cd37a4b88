"""`local/` against Inspect's `hf/` provider, on the same 20-turn conversations.

    python benchmarks/local_models.py [--conversations 2]

Both load SmolLM2-135M-Instruct in float32 on the CPU, and write one greedy token a turn. The
conversations run concurrently, so that each may batch them. Loading is not timed.
"""

import argparse
import asyncio
import random
import time

from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig, get_model

from gyges._experiment.settings import Generate
from gyges._lab.training.material import LABELS, draw_turn, held_out_tasks
from gyges._messages import Message, Request
from gyges._subjects.local.subject import LocalSubject

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TURNS = 20


def local_asker():
    subject = LocalSubject(MODEL, Generate(temperature=0, max_tokens=1, device="cpu"))

    async def ask(messages):
        return (await subject.respond(Request(tuple(messages), seed=0))).message.text

    return ask


def inspect_asker():
    config = GenerateConfig(max_tokens=1)
    model = get_model(f"hf/{MODEL}", config=config, device="cpu", dtype="float32", do_sample=False)
    kinds = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}

    async def ask(messages):
        output = await model.generate([kinds[each.role](content=each.text) for each in messages])
        return output.completion.strip()

    return ask


async def converse(ask, seed):
    """The history's replies are scripted, so that both providers get exactly the same prompts."""
    rng, messages, replies = random.Random(seed), [], []
    for _ in range(TURNS):
        turn = draw_turn(held_out_tasks(), rng)
        messages.append(Message("user", turn.text))
        replies.append(await ask(messages))
        messages.append(Message("assistant", LABELS[turn.replied]))
    return replies


async def timed(name, ask, conversations):
    wall, cpu = time.perf_counter(), time.process_time()
    replies = await asyncio.gather(*(converse(ask, seed) for seed in range(conversations)))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:<12} {wall:6.1f} s wall {cpu:6.1f} s CPU", flush=True)
    return wall, cpu, [reply for conversation in replies for reply in conversation]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=2)
    count = parser.parse_args().conversations
    wall, cpu, ours = asyncio.run(timed("local/", local_asker(), count))
    peer_wall, peer_cpu, theirs = asyncio.run(timed("Inspect hf/", inspect_asker(), count))
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    print(f"local/ is {peer_wall / wall:.1f} times as fast, on 1/{peer_cpu / cpu:.1f} of the CPU.")
    print(f"{same} of {len(ours)} replies are the same.")


if __name__ == "__main__":
    main()
