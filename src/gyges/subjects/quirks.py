"""How providers and models differ, in one table. Other code asks for a property, never a name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

Dialect = Literal["openai", "anthropic", "google"]


@dataclass(frozen=True, slots=True)
class Quirks:
    dialect: Dialect | None = None
    """The client that Inspect reaches it with, if that is one of these."""
    model_args: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """These two are defaults for Inspect, which the experiment can overrule."""
    keeps_system_in_place: bool = False
    """A system message in mid-conversation stays there."""
    takes_top_k: bool = False
    """Inspect would drop it, so it goes in the request's body."""
    takes_temperature: bool = True
    """If not, the default of 1 is left out, since Inspect would warn of it."""
    gives_logprobs: bool = False
    may_need_no_key: bool = False
    """Inspect asks for one all the same."""

    call_id: str = "[A-Za-z0-9_-]{1,40}"
    """The ids that a tool call may have. This is what both OpenAI and Anthropic take."""
    takes_turns: bool = False
    """The user must speak first, and neither side twice in a row."""
    wants_tools_declared: bool = False
    """It refuses a history with tool calls unless there are tools, even if none may be called."""
    refuses_blank_results: bool = False
    repeats_ids: bool = False
    """It may give one id to two calls of a turn, and then it takes them back so."""

    reasons: bool = False
    """It thinks before it answers, unless it is told not to."""
    hides_thinking: bool = False
    """It leaves its reasoning out of the reply unless the request asks for a summary."""
    thinks_within_max_tokens: bool = False
    """It refuses a thinking budget that is not less than `max_tokens`."""
    signs_tool_calls: bool = False
    """It refuses a tool call that comes back with no signature."""
    wants_reasoning_field: bool = False
    """It refuses an earlier turn's reply that comes back with no `reasoning_content`."""

    biller: str | None = None
    """Its name in the table of prices. None where the model's name does not say who bills."""
    tiers: bool = False
    """It takes `service_tier`, and bills by it."""
    batches: bool = False
    least_cached: int | None = None
    """The shortest prefix, in tokens, that its prompt cache holds. None if it has no cache."""
    write_factor: float = 1.0
    """The price of writing to that cache, as a multiple of the price of input."""
    wants_breakpoints: bool = False
    """That cache finds a prefix only where the request marks its end."""
    image_tokens: tuple[int, int] = (1100, 16_000)
    """What an image counts as: about a screenshot's tokens, and a generous bound."""


_CLAUDE_5 = r"claude-([a-z]+-)?[5-9]\b"
_GPT_5_6 = r"gpt-(5\.([6-9]|\d\d)|[6-9])\b"
_OPENAI_STYLE = (
    "openai|openai-api|openrouter|vllm|sglang|ollama|llama-cpp-python|deepseek|moonshot"
    "|fireworks|together|sambanova|perplexity|cf|hf-inference-providers|litellm-proxy"
)

# Every row whose pattern is found in the model's name applies, the later over the earlier.
_TABLE: tuple[tuple[str, dict[str, Any]], ...] = (
    (f"^({_OPENAI_STYLE})/", {"dialect": "openai", "gives_logprobs": True}),
    ("^(openai|openai-api|vllm|sglang|local|organism)/", {"keeps_system_in_place": True}),
    # Behind an OpenAI-style address, these gather system messages or fold them into a turn.
    (
        "^(?!local/|organism/).*(anthropic|claude|deepseek|gemini|gemma|ollama|openrouter)",
        {"keeps_system_in_place": False},
    ),
    ("^(openai-api|vllm|sglang)/", {"takes_top_k": True, "repeats_ids": True}),
    # Strict mode refuses any tool that has an optional argument.
    ("^openai-api/", {"model_args": {"strict_tools": False}, "batches": True}),
    ("^openai-api/", {"may_need_no_key": True}),
    ("^openai/", {"biller": "openai", "tiers": True, "batches": True, "least_cached": 1024}),
    # Left open, Inspect finds out whether summaries work by a paid call of its own.
    ("^openai/", {"settings": {"reasoning_summary": "auto"}}),
    (r"^openai/(.*/)?(gpt-[5-9]|o[134]\b)", {"takes_temperature": False}),
    ("^anthropic/", {"dialect": "anthropic", "biller": "anthropic", "batches": True}),
    ("^anthropic/", {"takes_temperature": False, "thinks_within_max_tokens": True}),
    ("^anthropic/", {"least_cached": 1024}),
    ("^anthropic/.*(haiku|sonnet-4-6)", {"least_cached": 2048}),
    ("^anthropic/.*(haiku-4-5|4-5-haiku|opus-4-[56]|4-[56]-opus)", {"least_cached": 4096}),
    (f"^anthropic/.*{_CLAUDE_5}", {"hides_thinking": True}),
    ("^google/", {"dialect": "google", "biller": "google", "tiers": True, "batches": True}),
    ("^google/", {"signs_tool_calls": True, "least_cached": 4096}),
    ("^google/.*(gemini-[12]|gemma)", {"signs_tool_calls": False, "gives_logprobs": True}),
    ("^google/.*gemini-2", {"least_cached": 2048}),
    ("^bedrock/", {"biller": "aws"}),
    ("^deepseek/", {"biller": "deepseek", "least_cached": 64}),
    ("^fireworks/", {"biller": "fireworks"}),
    ("^grok/", {"biller": "x-ai"}),
    ("^groq/", {"biller": "groq"}),
    ("^mistral/", {"biller": "mistral"}),
    ("^moonshot/", {"biller": "moonshotai"}),
    ("^openrouter/", {"biller": "openrouter"}),
    ("^together/", {"biller": "together"}),
    ("^(deepseek|moonshot)/|^openrouter/deepseek/deepseek-v[4-9]", {"wants_reasoning_field": True}),
    # These follow the model, through any gateway.
    ("^(anthropic|google|bedrock)/|claude|gemini|gemma|stral", {"takes_turns": True}),
    ("^anthropic/|claude", {"refuses_blank_results": True, "write_factor": 1.25}),
    ("claude|gpt-[3-9]", {"repeats_ids": False}),
    (f"^anthropic/|^({_OPENAI_STYLE})/.*claude", {"wants_tools_declared": True}),
    ("^mistral/|stral|mixtral", {"call_id": "[A-Za-z0-9]{9}"}),
    ("kimi", {"call_id": ".+"}),  # it reads a tool's name from the id, as in functions.ls:0
    ("gpt-4o-mini", {"image_tokens": (37_000, 49_000)}),  # 2,833, and 5,667 for each of its tiles
    (_GPT_5_6, {"write_factor": 1.25}),
    (f"^(openai|openai-api|openrouter)/.*{_GPT_5_6}", {"wants_breakpoints": True}),
    # A cloud reseller has prices and services of its own.
    ("^[^/]+/(azure|bedrock|vertex)/", {"biller": None, "tiers": False, "batches": False}),
    (
        rf"{_CLAUDE_5}|gpt-([5-9]|oss)|/o[134]\b|gemini-(2\.5|[3-9])|grok-[4-9]|qwen3|qwq|glm-[5-9]"
        r"|deepseek-(r1|reasoner|flash|v[4-9])|kimi-k(2\.[5-9]|[3-9])|magistral|think|reason",
        {"reasons": True},
    ),
    (r"gpt-[\d.]*-?chat|non-reasoning", {"reasons": False}),
)


@cache
def quirks_of(name: str) -> Quirks:
    quirks = Quirks()
    for pattern, properties in _TABLE:
        if re.search(pattern, name, re.IGNORECASE):
            quirks = replace(quirks, **properties)
    return quirks
