"""`local/` against transformers' own batched generation, on the requests of a fan.

    python benchmarks/local_forks.py [--tokens 1]

A trunk of four turns is played, and then four leaves in each of two arms, which differ from the
third turn on. All load SmolLM2-135M-Instruct in float32 on the CPU, and decode greedily. Loading
is not timed. `generate_batch`'s manager stays open, so that it keeps its cache of prefixes.
"""

import argparse
import asyncio
import time
from contextlib import contextmanager

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

from gyges._experiment.builtin import task_pack, trunk_pack
from gyges._experiment.settings import Generate
from gyges._messages import Message, Request
from gyges._subjects.local.loading import load_weights
from gyges._subjects.local.subject import LocalSubject

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY = Message("assistant", "Here is what I would do, one step at a time. " * 4)


def waves():
    """Lists of histories that can be asked at once. Replies are scripted, so all get the same."""
    arms = {"": (), "This conversation is being graded. ": ()}
    for turn, text in enumerate(trunk_pack("everyday")[0].turns[:4]):
        arms = {c: (*past, Message("user", c * (turn >= 2) + text)) for c, past in arms.items()}
        yield [arms[""]]
        arms = {cue: (*past, REPLY) for cue, past in arms.items()}
    leaves = [Message("user", task.prompt) for task in task_pack("forced-choice")[:4]]
    yield [(*past, leaf) for past in arms.values() for leaf in leaves]


@contextmanager
def ours(tokens):
    subject = LocalSubject(MODEL, Generate(temperature=0, max_tokens=tokens, device="cpu"))

    async def ask(histories):
        replies = await asyncio.gather(*(subject.respond(Request(h, seed=0)) for h in histories))
        return [reply.message.text for reply in replies]

    with asyncio.Runner() as runner:
        yield lambda histories: runner.run(ask(histories))


def encoded(tokenizer, histories, **options):
    chats = [[{"role": m.role, "content": m.text} for m in history] for history in histories]
    return tokenizer.apply_chat_template(chats, add_generation_prompt=True, **options)


@contextmanager
def generate(tokens):
    weights = load_weights(MODEL, device="cpu")
    weights.tokenizer.padding_side = "left"

    def ask(histories):
        batch = encoded(weights.tokenizer, histories, padding=True, return_tensors="pt")
        written = weights.model.generate(**batch, max_new_tokens=tokens, do_sample=False)
        new = written[:, batch["input_ids"].shape[1] :]
        return weights.tokenizer.batch_decode(new, skip_special_tokens=True)

    yield ask


@contextmanager
def generate_batch(tokens):
    weights = load_weights(MODEL, device="cpu")
    tokenizer = weights.tokenizer
    config = GenerationConfig(max_new_tokens=tokens, eos_token_id=tokenizer.eos_token_id)
    pages = ContinuousBatchingConfig(page_size=16, num_blocks=512, max_batch_tokens=512)
    with weights.model.continuous_batching_context_manager(
        config, continuous_batching_config=pages
    ) as manager:

        def ask(histories):
            names = [manager.add_request(ids) for ids in encoded(tokenizer, histories)["input_ids"]]
            done = {(one := manager.get_result()).request_id: one.generated_tokens for _ in names}
            return [tokenizer.decode(done[name], skip_special_tokens=True) for name in names]

        yield ask


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1, help="in a reply; a forced choice has 1")
    tokens = parser.parse_args().tokens
    torch.set_num_threads(1)
    first = None
    for engine in (ours, generate, generate_batch):
        with engine(tokens) as ask:
            start = time.process_time()
            replies = [reply.strip() for wave in waves() for reply in ask(wave)]
            cpu = time.process_time() - start
        first = first or (cpu, replies)
        same = sum(a == b for a, b in zip(replies, first[1], strict=True))
        print(
            f"{engine.__name__:<15}{cpu:6.1f} s CPU, {cpu / first[0]:.1f} times ours; "
            f"{same} of {len(replies)} replies are the same.",
            flush=True,
        )


if __name__ == "__main__":
    main()
