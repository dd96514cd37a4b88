"""Inspect's outputs and log-probabilities in our terms, checked against what crossed the wire."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ModelCall, ModelOutput, ModelUsage

from gyges._messages import NOT_BILLED, Message, Outcome, Reply, ToolCall, Usage
from gyges._subjects.protocol import FLAGGED, TransientError
from gyges._subjects.thoughts import opened_by_template, split_thoughts

# --------------------------------------------------------------------------------------------------
# The probability of each option of a forced choice, from an API's log-probabilities.
#
# They are read only where the reply begins with a label, and say which label it was likely to be.
# So they have the mean of the sampled answers, without their noise. Any other reply is read as
# text.


MOST_ALTERNATIVES = 20

# The most, as a share of the labels' probability, that may lie with labels which were not listed.
_MOST_UNLISTED = 0.02
# Rounding can take a list of probabilities a little past 1.
_MOST_IN_ALL = 1.05


def option_probabilities(
    response: Mapping[str, Any], text: str, labels: Sequence[str], settings: Mapping[str, Any]
) -> dict[str, float] | None:
    """Among the labels alone, and after the sampling `settings`, as for a local model."""
    first, alternatives = _first_token(response)
    # "A" is also a word, so what follows has to show that it is a label.
    opening = re.match(r"\s*(\w+)(?:\s*\Z|[).:,!\n]| [-–—(])", text)
    if not opening or opening[1] not in labels or first.strip() != opening[1]:
        return None
    masses = dict.fromkeys(labels, 0.0)
    for token, probability in alternatives:
        if token.strip() in masses:
            masses[token.strip()] += probability
    listed = [probability for _, probability in alternatives]
    if not masses[opening[1]] or sum(listed) > _MOST_IN_ALL:
        return None
    unlisted = min(min(listed) * list(masses.values()).count(0), 1 - sum(listed))
    if unlisted > _MOST_UNLISTED * sum(masses.values()):
        return None
    return _as_sampled(masses, settings)


def _first_token(response: Mapping[str, Any]) -> tuple[str, list[tuple[str, float]]]:
    """The first token, and the likeliest tokens in its place with their probabilities."""
    messages = [item for item in response.get("output") or () if item.get("type") == "message"]
    match messages[0] if len(messages) == 1 else response:
        case {"choices": [{"likely": {"content": [{"token": str(token)} as first, *_]}}, *_]} | {
            "content": [{"logprobs": [{"token": str(token)} as first, *_]}, *_]
        }:
            listed = first.get("top_logprobs")
        case {"candidates": [{"logprobsResult": {"topCandidates": [top, *_]} as result}, *_]}:
            token = (result.get("chosenCandidates") or [{}])[0].get("token") or ""
            listed = top.get("candidates")
        case _:
            return "", []
    alternatives = []
    for each in listed or ():
        match each:
            case {"token": str(other), "logprob": float(log) | int(log)} | {
                "token": str(other),
                "logProbability": float(log) | int(log),
            } if log < 1:
                alternatives.append((other, math.exp(log)))
    return token, alternatives


def _as_sampled(masses: dict[str, float], settings: Mapping[str, Any]) -> dict[str, float]:
    temperature, top_p, top_k = (settings.get(key) for key in ("temperature", "top_p", "top_k"))
    ranked = sorted(masses, key=masses.__getitem__, reverse=True)
    if temperature == 0 or (top_k or 0) > 0:
        ranked = ranked[: 1 if temperature == 0 else top_k]
    weights = [(masses[label] / masses[ranked[0]]) ** (1 / (temperature or 1)) for label in ranked]
    kept = {
        label: weights[rank]
        for rank, label in enumerate(ranked)
        if not top_p or top_p >= 1 or sum(weights[:rank]) < top_p * sum(weights)
    }
    return {label: kept.get(label, 0.0) / sum(kept.values()) for label in masses}


# --------------------------------------------------------------------------------------------------
# Inspect's outputs in our terms, checked against what really crossed the wire.


_STOP_REASONS: dict[Outcome, str] = {
    "ok": "stop eos eos_token end end_turn end_of_turn stop_sequence stop_word stopped complete "
    "completed finish finished done normal success tool_calls tool_call tool_use function_call",
    "truncated": "max_tokens length max_length max_output_tokens incomplete",
    "overflow": "model_length",
    "filtered": "content_filter language refusal safety sensitive recitation blocklist spii "
    "prohibited_content model_armor escalation pup_limited_disabled",
    "empty": "other no_choices malformed_function_call",
}
_OUTCOMES = {word: outcome for outcome, words in _STOP_REASONS.items() for word in words.split()}
_BROKEN_OFF = re.compile("error|abort|cancel|time.?out|interrupt|insufficient|overload|disconnect")
_ABSURD = 1000  # dollars for one reply

_NOT_SETTINGS = {
    *("model", "messages", "input", "contents", "system", "system_instruction"),
    *("tools", "tool_choice", "tool_config", "toolConfig", "extra_headers", "httpOptions"),
    *("automaticContinuation", "stream", "include", "cache_control"),
    *("logprobs", "top_logprobs", "responseLogprobs"),
    # Stored with the request already, and different on every call.
    "seed",
}


class ReplyReader:
    def __init__(self, redact: Callable[[str], str], tier: str | None) -> None:
        """`tier` is the one asked for, or None if this provider's prices do not depend on it."""
        self._redact = redact
        self._tier = tier
        self._opening = ""

    def read(self, output: ModelOutput, call: ModelCall | None, options: Sequence[str]) -> Reply:
        response = (call.response if call else None) or {}
        general_reason = output.stop_reason if output.choices else "no_choices"
        reason = _own_stop_reason(response)
        spoke = _model_spoke(call)
        usage = self._usage(output.usage, response) if spoke or output.usage else NOT_BILLED
        if reason and _BROKEN_OFF.search(reason.lower()):
            raise TransientError(
                f"the server gave up part of the way through a reply ({self._clean(reason)})",
                billed=usage if usage.input_tokens else None,
            )
        outcome = _outcome(general_reason, reason)
        if call and call.error and FLAGGED in str(response):  # Inspect took it for a filter
            outcome, reason = "flagged", FLAGGED
        message, reasoning = Message("assistant", ""), ""
        if output.choices and spoke:
            message, reasoning = self._message(output.message, is_cut=outcome == "truncated")
        if outcome == "ok" and not (message.text.strip() or message.tool_calls):
            outcome = "empty"
        settings = self._settings(call.request) if call else {}
        chances = None
        if options and outcome == "ok" and not message.tool_calls:
            chances = option_probabilities(response, message.text, options, settings)
        upstream = response.get("provider")
        return Reply(
            message,
            outcome,
            stop_reason=self._clean(reason or general_reason),
            # After a refused request, Inspect gives the name that we asked for.
            served_model=self._clean(output.model) if spoke else "",
            reasoning=reasoning,
            usage=usage,
            settings=settings,
            option_probabilities=chances,
            upstream=self._clean(upstream) if isinstance(upstream, str) else "",
        )

    def _clean(self, text: str) -> str:
        # A reply cut inside an emoji holds half a character, which no file can store.
        return self._redact(text).encode(errors="replace").decode()

    def _message(self, message: ChatMessageAssistant, *, is_cut: bool) -> tuple[Message, str]:
        thoughts: list[str | None] = []
        said: list[str | None] = []
        for part in message.content_list:
            if part.type == "reasoning":
                thoughts.append(part.summary if part.redacted else part.reasoning or part.summary)
            elif part.type == "text":
                # OpenAI's remarks on the way to an answer, which belong only beside a tool call.
                phase = isinstance(part.internal, dict) and part.internal.get("message_phase")
                is_aside = phase == "commentary" and not message.tool_calls
                (thoughts if is_aside else said).append(part.text)
        text = "".join(filter(None, said))
        # Where the chat template opens the thought, a reply cut short shows no marker at all.
        self._opening = opened_by_template(text) or self._opening
        is_all_thought = is_cut and not thoughts and not split_thoughts(text)[0]
        inline, text = split_thoughts(self._opening * is_all_thought + text)
        calls = tuple(
            ToolCall(*map(self._clean, (call.id, call.function, json.dumps(call.arguments))))
            for call in message.tool_calls or ()
        )
        reasoning = "\n\n".join(filter(None, [*thoughts, inline]))
        return Message("assistant", self._clean(text), calls), self._clean(reasoning)

    def _usage(self, usage: ModelUsage | None, response: Mapping[str, Any]) -> Usage:
        tier = "" if self._tier is None else _tier_served(response) or self._tier
        if usage is None:
            return Usage(tier=tier)
        cached, written = usage.input_tokens_cache_read, usage.input_tokens_cache_write
        sent = usage.input_tokens + (cached or 0) + (written or 0)
        if sent == 0:  # no request is free of tokens: this server has not counted them
            return Usage(tier=tier)
        return Usage(sent, usage.output_tokens, cached, written or None, tier, _bill(response))

    def _settings(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Providers drop settings that they do not take, some without a word."""
        flat = dict(request)
        for nested in ("generation_config", "inferenceConfig", "extra_body"):
            flat |= flat.pop(nested, None) or {}
        if filters := flat.pop("safety_settings", None):
            flat["safety_filters"] = {each["category"]: each["threshold"] for each in filters}
        if self._tier:
            flat.setdefault("service_tier", self._tier)
        sent = {key: value for key, value in flat.items() if value is not None}
        kept = {_snake_case(key): value for key, value in sent.items() if key not in _NOT_SETTINGS}
        return kept | {"seeded": "seed" in sent}


def _outcome(general_reason: str, own_reason: str | None) -> Outcome:
    """A reason that is not known to be a normal end is not taken for one."""
    general = _OUTCOMES.get(general_reason, "ok")
    return (
        _OUTCOMES.get(own_reason.lower(), "failed") if own_reason and general == "ok" else general
    )


def _model_spoke(call: ModelCall | None) -> bool:
    """Otherwise the text is an error or a placeholder that Inspect put in the model's mouth."""
    if call is None:
        return True
    response = call.response or {}
    is_google = "contents" in call.request
    return not call.error and bool(response.get("candidates") if is_google else response)


def _own_stop_reason(response: Mapping[str, Any]) -> str | None:
    match response:
        case (
            {"choices": [{"finish_reason": str(reason)}, *_]}
            | {"candidates": [{"finishReason": str(reason)} | {"finish_reason": str(reason)}, *_]}
            | {"stop_reason": str(reason)}
            | {"incomplete_details": {"reason": str(reason)}}
            | {"object": "response", "status": str(reason)}
        ):
            return reason
        case {"type": "message", "stop_reason": None}:  # a stream that ended early
            return "interrupted"
    return None


def _bill(response: Mapping[str, Any]) -> float | None:
    """OpenRouter states it, since the provider that it chose may charge more than the list."""
    match response:
        case {"provider": str(), "usage": {"cost": float(cost) | int(cost)}} if 0 < cost < _ABSURD:
            return cost
    return None


def _tier_served(response: Mapping[str, Any]) -> str:
    match response:
        case {"service_tier": str(tier)} | {"usageMetadata": {"serviceTier": str(tier)}}:
            return tier.lower()
    return ""


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
