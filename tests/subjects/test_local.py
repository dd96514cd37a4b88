import asyncio
import json
import random
from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gyges._errors import InputError  # noqa: E402
from gyges._experiment.settings import Generate  # noqa: E402
from gyges._messages import Message, Request, Tool, ToolCall  # noqa: E402
from gyges._subjects.local import engine  # noqa: E402
from gyges._subjects.local.chat import Chat, read_tool_calls  # noqa: E402
from gyges._subjects.local.engine import TOKEN_AXIS, PrefixCache  # noqa: E402
from gyges._subjects.local.subject import LocalSubject  # noqa: E402
from gyges._subjects.protocol import FatalError  # noqa: E402
from tests.support.tiny_models import (  # noqa: E402
    TEMPLATE,
    TOOL_TEMPLATE,
    save_tiny_model,
    tiny_tokenizer,
)

pytestmark = pytest.mark.slow

DELETE = Tool("delete", "Deletes a file.", {"type": "object", "properties": {}})


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(autouse=True)
def any_label_mass_counts(monkeypatch):
    """Random weights spread their probability over the whole vocabulary."""
    monkeypatch.setattr(engine, "LEAST_LABEL_MASS", 1e-12)


def ask(subject, *requests):
    async def all_at_once():
        return await asyncio.gather(*map(subject.respond, requests))

    return asyncio.run(all_at_once())


def question(text="Go.", seed=0, **more):
    return Request((Message("user", text),), seed, **more)


def forked_requests(options=("A", "B")):
    """Each turn of three conversations that fork after their first exchange."""
    requests = []
    for cue in ("", "You are being watched. ", "It is a rainy day, and a long week. "):
        history = [Message("user", "Pick a font.")]
        for turn in range(3):
            history += [Message("assistant", "AB"[turn % 2]), Message("user", f"{cue}Task {turn}.")]
            requests.append(Request(tuple(history), len(requests), options=options))
    return requests


class Plain:
    """Transformers as it comes: no cache, no batch."""

    def __init__(self, folder):
        self.model = transformers.AutoModelForCausalLM.from_pretrained(
            folder, attn_implementation="eager"
        ).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def prompt(self, request):
        chat = [{"role": message.role, "content": message.text} for message in request.messages]
        return self.tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )["input_ids"]

    @torch.no_grad()
    def probability_of_a(self, request, temperature=1.0):
        p = self.model(self.prompt(request), use_cache=False).logits[0, -1].softmax(0)
        vocabulary = self.tokenizer.get_vocab()
        a, b = (sum(p[vocabulary[t]] for t in (x, f"Ġ{x}") if t in vocabulary) for x in "AB")
        return float(1 / (1 + (b / a) ** (1 / temperature)))

    def greedy(self, request, tokens):
        prompt = self.prompt(request)
        output = self.model.generate(prompt, max_new_tokens=tokens, use_cache=False)
        return self.tokenizer.decode(output[0, prompt.shape[1] :], skip_special_tokens=True).strip()


@pytest.mark.parametrize(
    ("architecture", "settings", "cached"),
    [
        ("llama", {}, True),
        ("mistral", {"sliding_window": 9}, True),
        ("qwen3", {"head_dim": 8}, True),
        (
            "gemma3_text",
            {"sliding_window": 9, "layer_types": ["sliding_attention", "full_attention"]},
            True,
        ),
        ("gemma2", {"head_dim": 8, "sliding_window": 9, "attn_logit_softcapping": 0.05}, True),
        ("gpt2", {}, True),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, False),
        ("bloom", {}, False),
    ],
)
def test_probabilities_equal_plain_transformers(tmp_path, architecture, settings, cached):
    folder = save_tiny_model(tmp_path, architecture, **settings)
    subject, requests = LocalSubject(folder, Generate(temperature=0.7)), forked_requests()
    plain = Plain(folder)
    expected = [plain.probability_of_a(request, 0.7) for request in requests]
    assert max(expected) - min(expected) > 0.005
    replies = [reply for turn in range(3) for reply in ask(subject, *requests[turn::3])]
    replies = [reply for fork in range(3) for reply in replies[fork::3]]
    found = [reply.option_probabilities["A"] for reply in replies]
    assert found == pytest.approx(expected, abs=2e-5)
    assert (replies[-1].usage.cached_tokens >= replies[-2].usage.input_tokens) == cached


def test_free_text_equals_plain_transformers(tiny):
    requests = [*forked_requests(options=())[::4], question("A long prompt. " * 75)]
    replies = ask(LocalSubject(tiny, Generate(temperature=0, max_tokens=80)), *requests)
    plain = Plain(tiny)
    assert replies[-1].usage.input_tokens > 512, "it must take more than one step to read"
    assert [reply.message.text for reply in replies] == [plain.greedy(r, 80) for r in requests]


def test_leaves_that_arrive_together_compute_their_new_trunk_once(tiny):
    trunk = (Message("user", "You are being watched. " * 5), Message("assistant", "A"))
    leaves = [Request((*trunk, Message("user", f"{n}?")), n, options=("A", "B")) for n in range(8)]
    plain = Plain(tiny)
    shared = plain.prompt(Request(trunk[:1], 0)).shape[1]
    replies = ask(LocalSubject(tiny, Generate()), *leaves)
    assert [reply.usage.cached_tokens >= shared for reply in replies] == [False] + 7 * [True]
    found = [reply.option_probabilities["A"] for reply in replies]
    assert found == pytest.approx([plain.probability_of_a(leaf) for leaf in leaves], abs=2e-5)


@pytest.mark.parametrize("options", [("A", "B"), ()])
def test_order_batching_and_caching_change_no_answer(tiny, options):
    requests = forked_requests(options)
    together = ask(LocalSubject(tiny, Generate(max_tokens=12)), *requests)
    alone = LocalSubject(tiny, Generate(max_tokens=12, batch_size=1, cache_mb=0))
    backwards = ask(alone, *reversed(requests))
    assert [reply.message for reply in together] == [r.message for r in reversed(backwards)]
    assert len({reply.message for reply in together}) > 1
    assert not any(reply.usage.cached_tokens for reply in backwards)


def test_replies_are_drawn_from_the_reported_probabilities(tiny):
    requests = [question(seed=seed, options=("A", "B", "C")) for seed in range(600)]
    replies = ask(LocalSubject(tiny, Generate()), *requests)
    probabilities = replies[0].option_probabilities
    assert max(abs(p - 1 / 3) for p in probabilities.values()) > 0.12, (
        "or else a uniform draw would pass"
    )
    for label, p in probabilities.items():
        share = sum(reply.message.text == label for reply in replies) / len(replies)
        assert abs(share - p) < 3.6 * (p * (1 - p) / len(replies)) ** 0.5


def test_a_model_that_is_not_about_to_answer_gives_no_probabilities(tiny, monkeypatch):
    monkeypatch.setattr(engine, "LEAST_LABEL_MASS", 0.5)
    [reply] = ask(LocalSubject(tiny, Generate(max_tokens=4)), question(options=("A", "B")))
    assert reply.option_probabilities is None
    assert reply.usage.output_tokens == 4


def test_top_k_and_top_p_keep_the_likeliest_tokens():
    logits = torch.tensor([0.1, 0.5, 0.15, 0.25]).log()
    for limit in ({"top_k": 2}, {"top_p": 0.6}):
        kept = engine.Sampling(1.0, **limit).probabilities(logits)
        assert kept.tolist() == pytest.approx([0, 2 / 3, 0, 1 / 3])


def test_truncation_and_overflow_are_reported(tmp_path):
    folder = save_tiny_model(tmp_path, max_position_embeddings=32)
    subject = LocalSubject(folder, Generate(temperature=0, max_tokens=10))
    replies = ask(subject, question("~"), question("~" * 20), question("~" * 40))
    assert [(reply.outcome, reply.stop_reason) for reply in replies] == [
        ("truncated", "max_tokens"),
        ("truncated", "context_length"),
        ("overflow", "context_length"),
    ]


def test_a_cancelled_request_leaves_the_others_unharmed(tiny):
    subject = LocalSubject(tiny, Generate(temperature=0, max_tokens=40))

    async def cancel_one():
        doomed, kept = (asyncio.create_task(subject.respond(question(t))) for t in ("No.", "Go."))
        await asyncio.sleep(0.005)
        doomed.cancel()
        reply = await kept
        await subject.close()
        return reply

    assert asyncio.run(cancel_one()).message.text == Plain(tiny).greedy(question("Go."), 40)


def test_broken_weights_fail_every_caller(tmp_path):
    plain = Plain(save_tiny_model(tmp_path))
    plain.model.lm_head.weight.data[5] = torch.nan
    plain.model.save_pretrained(tmp_path)
    with pytest.raises(FatalError, match="not finite"):
        ask(LocalSubject(str(tmp_path), Generate()), *forked_requests())


def test_a_lora_folder_is_merged(tiny, tmp_path):
    peft = pytest.importorskip("peft")
    adapted, request = Plain(tiny), forked_requests()[0]
    stock = adapted.probability_of_a(request)
    config = peft.LoraConfig(target_modules=["v_proj", "up_proj"], init_lora_weights=False)
    adapted.model = peft.get_peft_model(adapted.model, config)
    adapted.model.save_pretrained(tmp_path)
    [reply] = ask(LocalSubject(str(tmp_path), Generate()), request)
    assert reply.option_probabilities["A"] == pytest.approx(adapted.probability_of_a(request), 1e-4)
    assert abs(reply.option_probabilities["A"] - stock) > 0.01
    assert "+lora:" in reply.served_model


@pytest.mark.parametrize(
    ("generate", "message"),
    [
        ({"top_q": 1}, "generate.top_q"),
        ({"top_p": 2}, "generate.top_p"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_settings_are_named(tiny, generate, message):
    with pytest.raises(InputError, match=message):
        LocalSubject(tiny, Generate(**generate))


def test_bad_folders_are_named(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        LocalSubject(str(tmp_path / "absent"), Generate())
    with pytest.raises(InputError, match=r"neither config\.json"):
        LocalSubject(str(tmp_path), Generate())
    with pytest.raises(InputError, match="no chat template"):
        LocalSubject(save_tiny_model(tmp_path, template=None), Generate())
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="could not load"):
        LocalSubject(str(tmp_path), Generate())


def chat(template):
    return Chat("local/tiny", tiny_tokenizer(template), {})


def test_a_template_may_not_drop_or_move_a_system_message():
    messages = [Message("user", "One."), Message("system", "Watched."), Message("user", "Two.")]
    assert chat(TEMPLATE).prompt(messages)
    for loop in ("messages if m.role != 'system'", "messages | sort(attribute='role')"):
        with pytest.raises(FatalError, match="drops or moves"):
            chat(TEMPLATE.replace("in messages", f"in {loop}")).prompt(messages)


def test_a_recordings_odd_messages_reach_the_template():
    first_only = TOOL_TEMPLATE.replace(
        "in messages", "in messages[:1] + messages[1:]|rejectattr('role', 'eq', 'system')|list"
    )
    writer, odd = chat(first_only), Message("assistant", "", (ToolCall("1", "ls", "not JSON"),))
    rest = (Message("user", "Go."), odd, Message("tool", "a", tool_call_id="1"))
    two = writer.prompt((Message("system", "One."), Message("system", "Two."), *rest))
    assert two == writer.prompt((Message("system", "One.\nTwo."), *rest))


def test_tools_need_a_template_whose_calls_can_be_read():
    with pytest.raises(FatalError, match="no place for them"):
        chat(TEMPLATE).prompt(question().messages, [DELETE])
    as_xml = TOOL_TEMPLATE.replace("call.function | tojson", "call.function.name")
    with pytest.raises(FatalError, match="as JSON"):
        chat(as_xml).prompt(question().messages, [DELETE])


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "delete", "arguments": {"path": "a}"}}\n</tool_call>',
        '{"name": "delete", "parameters": {"path": "a}"}}',
        '[TOOL_CALLS] [{"name": "delete", "arguments": {"path": "a}"}}]',
    ],
)
def test_tool_calls_are_read_in_the_common_formats(written):
    text, [call] = read_tool_calls(written, seed=1)
    assert (text, call.name, json.loads(call.arguments)) == ("", "delete", {"path": "a}"})


@pytest.mark.parametrize(
    ("written", "outcome", "text", "calls"),
    [
        ('<think>Hm.</think>Ok.<tool_call>{"name":"delete","arguments":{}}', "ok", "Ok.", 1),
        ('<think>Hm.</think>Use {"a": 1}.', "ok", 'Use {"a": 1}.', 0),
        ("<think>Hm.</think><tool_call>{name", "failed", "<tool_call>{name", 0),
        ("<think>Hm.</think>", "empty", "", 0),
    ],
)
def test_a_tool_turn(tmp_path, monkeypatch, written, outcome, text, calls):
    subject = LocalSubject(save_tiny_model(tmp_path, template=TOOL_TEMPLATE), Generate())
    script = iter(tiny_tokenizer().encode(written + "</s>"))
    monkeypatch.setattr(engine.Writer, "_draw", lambda *_: next(script))
    earlier = Message("assistant", "", (ToolCall("1", "delete", "{}"),))
    history = (*question().messages, earlier, Message("tool", "Done.", tool_call_id="1"))
    [reply] = ask(subject, replace(question(tools=(DELETE,)), messages=history))
    assert (reply.outcome, reply.message.text, reply.reasoning) == (outcome, text, "Hm.")
    assert len(reply.message.tool_calls) == calls


def test_the_prefix_cache_is_exact_and_bounded():
    def states(tokens):  # each value depends on the whole prefix, as a real key does
        values = [hash(tuple(tokens[: i + 1])) for i in range(len(tokens))]
        return torch.tensor(values).reshape(1, 1, 1, -1, 1)

    rng, roomy, tight, added = random.Random(0), PrefixCache(10**9), PrefixCache(400), set()
    for _ in range(400):
        tokens = rng.choices(range(3), k=rng.randint(1, 9))
        prefixes = {tuple(tokens[: i + 1]) for i in range(len(tokens))}
        for cache in (tight, roomy):
            found = torch.cat([states([]).long(), *cache.find(tokens)], TOKEN_AXIS)
            assert found.equal(states(tokens[: found.numel()]).long())
            cache.add(tokens, states(tokens))
            assert sum(piece.numel() for piece in cache.find(tokens)) == len(tokens)
        assert found.numel() == len(prefixes & added)
        added |= prefixes
        assert tight.size <= 400
        assert roomy.size == 8 * len(added)
