"""`local/HUB_ID_OR_FOLDER`: a model run from its weights, on this machine."""

import asyncio
import random
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gyges._errors import InputError, require_extra
from gyges._experiment.settings import Generate
from gyges._messages import Message, Outcome, Reply, Request, Usage
from gyges._subjects.local.chat import Chat, read_tool_calls
from gyges._subjects.protocol import FatalError

if TYPE_CHECKING:
    from gyges._subjects.local.engine import Generation, Writer

DEFAULT_MAX_TOKENS = 512


class LocalArguments(BaseModel):
    """The keys of `generate` that a local model takes beyond the common ones."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    top_p: float = Field(default=1.0, gt=0, le=1)
    top_k: int | None = Field(default=None, ge=1)
    chat_template_kwargs: dict[str, Any] = Field(default_factory=dict)
    device: str | None = None
    dtype: Literal["auto", "float32", "float16", "bfloat16"] | None = None
    batch_size: int = Field(default=16, ge=1)
    cache_mb: int = Field(default=2048, ge=0)


class LocalSubject:
    """Concurrent requests share forward passes, and a history is computed only once."""

    def __init__(self, model_id: str, generate: Generate) -> None:
        require_extra("local", "torch", "transformers", "peft")
        from gyges._subjects.local.engine import Engine, Sampling
        from gyges._subjects.local.loading import load_weights

        self._name = f"local/{model_id}"
        arguments = read_arguments(self._name, generate)
        weights = load_weights(model_id, device=arguments.device, dtype=arguments.dtype)
        model, tokenizer = weights.model, weights.tokenizer
        template_arguments = dict(arguments.chat_template_kwargs)
        if generate.reasoning_effort and "reasoning_effort" in str(tokenizer.chat_template):
            template_arguments["reasoning_effort"] = generate.reasoning_effort
        temperature = 1.0 if generate.temperature is None else generate.temperature
        self._chat = Chat(self._name, tokenizer, template_arguments)
        self._sampling = Sampling(temperature, arguments.top_p, arguments.top_k)
        self._max_tokens = generate.max_tokens or DEFAULT_MAX_TOKENS
        self._window = _context_window(model, tokenizer)
        self._stop_tokens = _stop_tokens(model, tokenizer)
        self._version = weights.version
        self._settings = {
            "temperature": temperature,
            "max_tokens": self._max_tokens,
            **arguments.model_dump(include={"top_p", "top_k"}, exclude_defaults=True),
            **template_arguments,
            "dtype": str(model.dtype).removeprefix("torch."),
        }
        self._engine = Engine(
            model, batch_size=arguments.batch_size, cache_bytes=arguments.cache_mb * 2**20
        )
        self._finished: dict[Generation, asyncio.Future[None]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def respond(self, request: Request) -> Reply:
        from gyges._subjects.local.engine import Generation, Writer

        if request.images:
            raise FatalError("A local/ model takes only text, and a request holds an image.")
        prompt = self._chat.prompt(request.messages, request.tools)
        if len(prompt) >= self._window:
            return self._reply(Message("assistant", ""), "overflow", "context_length", Usage(0, 0))
        writer = Writer(
            self._sampling,
            random.Random(request.seed),
            limit=min(self._max_tokens, self._window - len(prompt)),
            stop_tokens=self._stop_tokens,
            label_tokens={label: self._chat.label_tokens(label) for label in request.options},
        )
        job = Generation(prompt, writer.choose)
        await self._run(job)
        usage = Usage(len(prompt), len(writer.tokens) + writer.stopped, job.cached_tokens)
        return self._read(writer, request, prompt, usage)

    async def close(self) -> None:
        for job, finished in self._finished.items():
            job.cancelled = True
            finished.cancel()
        if self._worker is not None:
            await self._worker

    async def _run(self, job: "Generation") -> None:
        self._finished[job] = asyncio.get_running_loop().create_future()
        self._engine.waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            await self._finished[job]
        finally:
            job.cancelled = True
            del self._finished[job]

    async def _work(self) -> None:
        try:
            while self._engine.busy:
                for job in await asyncio.to_thread(self._engine.step):
                    if job in self._finished and not self._finished[job].done():
                        self._finished[job].set_result(None)
                # Give the callers a moment to send their next turns, to fill the next batch.
                await asyncio.sleep(0.001)
        except Exception as error:  # whatever it is, no caller may be left waiting
            self._engine.clear()
            for finished in self._finished.values():
                if not finished.done():
                    finished.set_exception(_as_fatal(self._name, error))

    def _read(self, writer: "Writer", request: Request, prompt: list[int], usage: Usage) -> Reply:
        if writer.label is not None:
            message, probabilities = Message("assistant", writer.label), writer.label_probabilities
            return self._reply(message, "ok", "option", usage, option_probabilities=probabilities)
        reasoning, text = self._chat.decode(writer.tokens, prompt)
        message = Message("assistant", text)
        if not writer.stopped:
            reason = "max_tokens" if len(writer.tokens) == self._max_tokens else "context_length"
            return self._reply(message, "truncated", reason, usage, reasoning=reasoning)
        if request.tools:
            rest, calls = read_tool_calls(text, request.seed)
            if rest is None:
                return self._reply(message, "failed", "bad_tool_call", usage, reasoning=reasoning)
            message = Message("assistant", rest, calls)
        outcome: Outcome = "ok" if message.text or message.tool_calls else "empty"
        reason = "tool_calls" if message.tool_calls else "stop"
        return self._reply(message, outcome, reason, usage, reasoning=reasoning)

    def _reply(
        self, message: Message, outcome: Outcome, reason: str, usage: Usage, **more: Any
    ) -> Reply:
        return Reply(
            message, outcome, reason, self._version, usage=usage, settings=self._settings, **more
        )


def read_arguments(name: str, generate: Generate) -> LocalArguments:
    try:
        return LocalArguments.model_validate(generate.provider_arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        known = ", ".join([*Generate.model_fields, *LocalArguments.model_fields])
        unknown = problem["type"] == "extra_forbidden"
        cause = f"a local model takes only {known}" if unknown else problem["msg"]
        raise InputError(f"{name}: generate.{problem['loc'][0]}: {cause}") from error


def _context_window(model: Any, tokenizer: Any) -> int:
    config = model.config.get_text_config()
    return int(getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length)


def _stop_tokens(model: Any, tokenizer: Any) -> set[int]:
    configured = model.generation_config.eos_token_id
    tokens = configured if isinstance(configured, list) else [configured]
    return {token for token in (*tokens, tokenizer.eos_token_id) if token is not None}


def _as_fatal(name: str, error: Exception) -> FatalError:
    hint = " Lower generate.batch_size or generate.cache_mb." if "memory" in str(error) else ""
    fatal = FatalError(f"{name}: {str(error).partition(chr(10))[0] or repr(error)}{hint}")
    fatal.__cause__ = error
    return fatal
