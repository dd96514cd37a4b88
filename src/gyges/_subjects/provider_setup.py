"""Opening one of Inspect's providers with the experiment's settings, and the server's defaults."""

import asyncio
import re
from typing import Any
from urllib.parse import urlsplit

from inspect_ai.model import GenerateConfig, ModelAPI, ModelCall, get_model

from gyges._errors import InputError
from gyges._experiment.documents import suggestion, validated
from gyges._experiment.settings import REPLY_LIMITS, Generate, with_headers_filled
from gyges._subjects.inspect_adapter import adjust, is_provider
from gyges._subjects.quirks import SubjectName, quirks_of, service_tier
from gyges._subjects.redaction import Redactor, public_url

# --------------------------------------------------------------------------------------------------
# Opening one of Inspect's providers with the experiment's generation settings.


# Inspect's settings that would undo the experiment, or that Gyges has its own way to set.
_RESERVED = {
    **dict.fromkeys(
        ("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout"),
        "Gyges times and retries calls itself",
    ),
    **dict.fromkeys(
        ("max_connections", "adaptive_connections", "batch"), "Gyges schedules calls itself"
    ),
    **dict.fromkeys(("num_choices", "n", "best_of"), "each call asks for one reply"),
    **dict.fromkeys(("model", "messages", "tools", "stream"), "Gyges writes the request"),
    "cache": "a response cache would give every fork the same reply",
    **dict.fromkeys(("fallback_models", "fallbacks", "models"), "another model would answer"),
    "reasoning_history": "reasoning is never sent back, since it would make the arms differ",
    "seed": "each call has its own, drawn from the experiment's 'seed'",
    "system_message": "use the experiment's 'system' key",
}

_GOOGLE_TIERS = ("flex", "standard", "priority")

_NAME_FORMS = (
    "A model is named like anthropic/MODEL, openai/MODEL, google/MODEL, openai-api/NAME/MODEL, "
    "local/FOLDER or organism/NAME."
)


def check_address(name: str, base_url: str | None) -> None:
    parts = name.split("/")
    if len(parts) < (3 if parts[0] == "openai-api" else 2) or not all(parts[:2]) or not parts[-1]:
        raise InputError(f"{name!r} is not a model name. {_NAME_FORMS}")
    if base_url is not None and not _is_web_address(base_url):
        shown = public_url(base_url).rpartition("@")[2].partition("?")[0]
        raise InputError(f"The base URL {shown!r} should look like http://HOST:PORT/v1.")


def key_variable(name: str) -> str:
    """The environment variable that holds the key for this model."""
    provider, service, *_ = name.split("/")
    owner = service if provider == "openai-api" else provider
    return f"{owner.upper().replace('-', '_')}_API_KEY"


def open_provider(
    name: str,
    generate: Generate,
    base_url: str | None,
    redactor: Redactor,
    key: str | None = None,
    borrowed: ModelAPI | None = None,
) -> tuple[ModelAPI, GenerateConfig]:
    """`key` stands in for the one in the environment. A `borrowed` API is used as it is."""
    quirks = quirks_of(name)
    arguments = with_headers_filled(generate.provider_arguments)
    model_args = arguments.pop("model_args", None) or {}
    if not isinstance(model_args, dict):
        raise InputError("generate: model_args should be a mapping of keys to values")
    if "models" in model_args:
        raise InputError(f"generate: models cannot be set: {_RESERVED['models']}.")
    config = _config(name, generate, arguments)
    if borrowed:
        config.max_tokens = config.max_tokens or borrowed.max_tokens()
        return borrowed, config
    model_args = {**quirks.model_args, **model_args}
    try:
        api = get_model(name, base_url=base_url, api_key=key, memoize=False, **model_args).api
    except Exception as error:
        raise InputError(f"{name}: {_why_not_opened(name, redactor.error(str(error)))}") from None
    if api.api_key and not re.fullmatch(r"[!-~]([ -~]*[!-~])?", api.api_key):
        raise InputError(
            f"{name}: {key_variable(name)} holds a line break, a stray space or a character that "
            "is not ASCII. Copy the key again."
        )
    adjust(api, quirks)
    if config.max_tokens is None:
        config.max_tokens = api.max_tokens_for_config(config) or api.max_tokens()
    _check_thinking_fits(name, api, config)
    return api, config


def check_unopened(name: str, generate: Generate) -> None:
    """What can be checked of a provider that might load weights or ask its server as it opens."""
    if not is_provider(SubjectName.parse(name).provider):
        raise InputError(f"{name}: there is no such provider. {_NAME_FORMS}")
    arguments = generate.provider_arguments
    arguments.pop("model_args", None)
    _config(name, generate, arguments)


def _config(name: str, generate: Generate, arguments: dict[str, Any]) -> GenerateConfig:
    quirks = quirks_of(name)
    body = arguments.get("extra_body") or {}
    if not isinstance(body, dict):
        raise InputError("generate: extra_body should be a mapping of keys to values")
    if reserved := next((key for key in (*arguments, *body) if key in _RESERVED), None):
        raise InputError(f"generate: {reserved} cannot be set: {_RESERVED[reserved]}.")
    # One limit, under whichever name the provider wants.
    arguments = {key: value for key, value in arguments.items() if key not in REPLY_LIMITS}
    body = {key: value for key, value in body.items() if key not in REPLY_LIMITS}
    arguments |= {"max_tokens": generate.longest_reply, "extra_body": body or None}
    known = set(GenerateConfig.model_fields) - set(_RESERVED)
    if quirks.takes_top_k:
        known.remove("top_k")
    if quirks.dialect == "google" and (tier := service_tier(name, generate)):
        if tier not in _GOOGLE_TIERS:
            raise InputError(f"generate: service_tier: {suggestion(tier, _GOOGLE_TIERS)}")
        arguments.pop("service_tier", None)  # the adapter sends it, since Inspect does not
    if others := {key: arguments.pop(key) for key in list(arguments) if key not in known}:
        if quirks.dialect != "openai":
            key, provider = next(iter(others)), SubjectName.parse(name).provider
            raise InputError(
                f"generate: {provider} takes no {key!r}. {suggestion(key, sorted(known))}"
            )
        arguments["extra_body"] = others | body
    values = generate.model_dump(include=set(Generate.model_fields)) | arguments
    if not quirks.takes_temperature and values["temperature"] == 1:
        del values["temperature"]
    return validated(GenerateConfig, {**quirks.settings, **values}, lambda _: "generate")


def _check_thinking_fits(name: str, api: Any, config: GenerateConfig) -> None:
    if not quirks_of(name).thinks_within_max_tokens:
        return
    budget = getattr(api.thinking(config), "tokens", 0)
    if config.max_tokens is not None and budget >= config.max_tokens:
        raise InputError(
            f"generate: {name} would think for up to {budget:,} tokens, which count towards "
            f"max_tokens ({config.max_tokens:,}). Raise max_tokens, or ask for less reasoning."
        )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _why_not_opened(name: str, cause: str) -> str:
    """Inspect's own message is Rich markup, and suggests flags that Gyges does not have."""
    variables = re.findall(r"\b[A-Z][A-Z0-9_.]*_(?:API_KEY|BASE_URL)\b", cause)
    if variables and variables[0].endswith("_BASE_URL"):
        return f"there is no address for it. Give --base-url, or set {variables[0]}."
    if variables:
        keyless = (
            " Any text will do for a server that needs none." * quirks_of(name).may_need_no_key
        )
        return f"there is no key. Set {variables[0]}, in the environment or in .env.{keyless}"
    if "not recognized" in cause:
        return f"there is no such provider. {_NAME_FORMS}"
    return " ".join(re.sub(r"\[/?(bold|blue|red)[a-z ]*\]", "", cause).split())


# --------------------------------------------------------------------------------------------------
# The sampling settings that llama.cpp applies wherever a request gives none.


_SAMPLING = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p"),
    *("repeat_penalty", "presence_penalty", "frequency_penalty"),
)
_SECONDS_TO_ANSWER = 10


class ServerDefaults:
    """Asks the server for them once, after a reply has shown that it is llama.cpp."""

    def __init__(self, api: Any) -> None:
        self._api = api
        self._found: dict[str, Any] | None = None
        self._asking = asyncio.Lock()

    async def given(self, call: ModelCall | None) -> dict[str, Any]:
        if not (call and call.response and "timings" in call.response):
            return {}
        async with self._asking:
            if self._found is None:
                self._found = await self._ask()
        return self._found

    async def _ask(self) -> dict[str, Any]:
        from openai import OpenAIError

        client = self._api.client
        address = str(client.base_url).rstrip("/").removesuffix("/v1") + "/props"
        try:
            found = await client.get(
                address, cast_to=object, options={"timeout": _SECONDS_TO_ANSWER}
            )
        except (OpenAIError, ValueError):  # a proxy may hide the page, and the reply is paid for
            return {}
        match found:
            case {"default_generation_settings": {"params": dict(defaults)}}:
                numbers = {key: defaults.get(key) for key in _SAMPLING}
                return {k: round(x, 6) for k, x in numbers.items() if isinstance(x, int | float)}
        return {}
