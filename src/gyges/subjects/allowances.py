"""What an experiment's settings mean for the length and the price of a reply."""

import re
from collections.abc import Mapping

from gyges.experiment.settings import Generate
from gyges.subjects.quirks import quirks_of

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
