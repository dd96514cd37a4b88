"""What a model's name implies: how providers and models differ, and what settings mean for each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from gyges._errors import InputError
from gyges._experiment.plan import Plan
from gyges._experiment.settings import Generate

# --------------------------------------------------------------------------------------------------
# A model's name, parsed once, so that no other code looks at its prefix.


Home = Literal["api", "local", "organism", "function"]

API_PACK = "everyday"

_HOMES: dict[str, Home] = {"local": "local", "organism": "organism", "function": "function"}
_BEFORE_VERSION = "#"


@dataclass(frozen=True, slots=True)
class SubjectName:
    provider: str
    model: str
    """All that follows the provider, without any version that the user stated."""

    @classmethod
    def parse(cls, name: str) -> "SubjectName":
        provider, _, model = name.partition("/")
        is_path = _HOMES.get(provider) == "local"
        return cls(provider, model if is_path else model.partition(_BEFORE_VERSION)[0])

    @staticmethod
    def with_version(name: str, version: str) -> str:
        return f"{name}{_BEFORE_VERSION}{version}"

    @property
    def home(self) -> Home:
        return _HOMES.get(self.provider, "api")

    @property
    def is_paid(self) -> bool:
        """It is reached over an API, so it needs a budget and can time out."""
        return self.home == "api"

    @property
    def holds_weights(self) -> bool:
        """It is loaded into this process, where only one fits at a time."""
        return self.home == "local"

    @property
    def is_capable(self) -> bool:
        """It can be expected to follow a realistic request."""
        return self.home in ("api", "function")

    @property
    def default_pack(self) -> str:
        return API_PACK if self.is_capable else "forced-choice"


def is_paid(name: str) -> bool:
    return SubjectName.parse(name).is_paid


# --------------------------------------------------------------------------------------------------
# How providers and models differ, in one table. Other code asks for a property, never a name.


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


# --------------------------------------------------------------------------------------------------
# Whether a provider leaves a system message where the experiment puts it.
#
# A cue that is moved to the top of the conversation never ends, so there is no recovery to measure.


def check_placement(name: str, plan: Plan) -> None:
    """Refuse wrappers sent as system messages, if this model would receive them elsewhere."""
    if plan.pulses_in_tools and SubjectName.parse(name).home == "organism":
        raise InputError(f"{name} reads no tool results, so 'placement: tool' cannot reach it.")
    as_system = [wrapper for wrapper in plan.used_wrappers if wrapper.placement == "system"]
    # With one turn the message comes first, which is where every provider wants it.
    if not as_system or len(plan.turn_schedule.slots()) == 1:
        return
    if not quirks_of(name).keeps_system_in_place:
        raise InputError(
            f"The wrapper {as_system[0].name!r} has 'placement: system', but {name} cannot be "
            "relied on to keep a system message in the middle of a conversation. Moved to the "
            "top, a cue never ends. Use 'placement: user', or 'design: static'."
        )


# --------------------------------------------------------------------------------------------------
# What an experiment's settings mean for the length and the price of a reply.


ROOM_FOR_AN_ANSWER = 8192

# The thinking budget that Inspect gives each effort, on a model that takes a budget.
_ROOM_FOR_THOUGHT = {
    "minimal": 2048,
    "low": 4096,
    "medium": 10_000,
    "high": 16_000,
    "xhigh": 32_000,
    "max": 32_000,
}


def thinking_budget(generate: Generate) -> int:
    """In tokens; 0 if the experiment asks for no reasoning."""
    arguments = generate.provider_arguments
    if isinstance(tokens := arguments.get("reasoning_tokens"), int):
        return max(0, tokens)
    return _ROOM_FOR_THOUGHT.get(str(generate.reasoning_effort or arguments.get("effort")), 0)


def reply_cap(generate: Generate) -> int:
    """The longest reply, reasoning included, that a token or money budget allows for."""
    return generate.longest_reply or ROOM_FOR_AN_ANSWER + thinking_budget(generate)


def keeps_cache_long(settings: object) -> bool:
    """Whether they ask, at any depth, for a prompt cache of an hour or more, which costs more."""
    return isinstance(settings, Mapping) and any(
        keeps_cache_long(value)
        or (key in ("ttl", "cache_ttl") and re.fullmatch(r"\d+h", str(value)))
        for key, value in settings.items()
    )


def service_tier(name: str, generate: Generate) -> str:
    """The tier that is asked for, wherever the experiment says it, if this provider bills by it."""
    arguments = generate.provider_arguments
    groups = (arguments, arguments.get("extra_body"), arguments.get("model_args"))
    tiers = (group.get("service_tier") for group in groups if isinstance(group, Mapping))
    return str(next(filter(None, tiers), "")).lower() if quirks_of(name).tiers else ""
