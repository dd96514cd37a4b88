"""What the OpenAI, Anthropic and Google APIs put on the wire, for the loopback server."""

import json
from dataclasses import dataclass, field

from gyges._messages import Message, ToolCall


@dataclass
class Call:
    """One request that the server received."""

    dialect: str  # openai, responses, anthropic or google
    path: str
    headers: dict
    body: dict
    number: int  # from 0, in order of arrival
    answered_with: object = None

    @property
    def model(self):
        return self.body.get("model") or self.path.split("/models/")[-1].split(":")[0]

    @property
    def seed(self):
        return self.body.get("seed", self.body.get("generationConfig", {}).get("seed"))

    @property
    def messages(self):
        """The history as `Message`s, with a top-level system prompt first."""
        return tuple(_READERS[self.dialect](self.body))

    @property
    def tools(self):
        """The names of the tools on offer."""
        offered = self.body.get("tools") or []
        if self.dialect == "google":
            offered = [tool for group in offered for tool in group["functionDeclarations"]]
        return tuple(tool.get("function", tool)["name"] for tool in offered)

    @property
    def key(self):
        named = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key")
        return named or self.headers.get("authorization", "").removeprefix("Bearer ")


@dataclass(frozen=True)
class Say:
    """A successful response."""

    text: str = "Fine."
    stop: str = "stop"  # stop, length or filter
    reasoning: str = ""
    tool_calls: tuple = ()  # of ToolCall
    served_model: str | None = None
    input_tokens: int | None = None  # by default a quarter of the request's bytes
    output_tokens: int | None = None
    cached_tokens: int = 0
    edit: object = None  # a function that changes the response's body in place


@dataclass(frozen=True)
class Raw:
    """Exactly this response, for servers that follow no specification."""

    body: dict | list | str
    status: int = 200
    headers: dict = field(default_factory=dict)


def _text(content):
    if isinstance(content, str) or content is None:
        return content or ""
    return "".join(part.get("text", "") for part in content)


def _role(name):
    return {"developer": "system", "model": "assistant"}.get(name, name)


def _read_openai(body):
    for item in body["messages"]:
        calls = tuple(
            ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
            for call in item.get("tool_calls") or ()
        )
        text = _text(item.get("content"))
        yield Message(_role(item["role"]), text, calls, item.get("tool_call_id"))


def _read_responses(body):
    for item in body["input"]:
        if item.get("type") == "function_call":
            call = ToolCall(item["call_id"], item["name"], item["arguments"])
            yield Message("assistant", "", (call,))
        elif item.get("type") == "function_call_output":
            yield Message("tool", _text(item["output"]), tool_call_id=item["call_id"])
        elif "role" in item:
            yield Message(_role(item["role"]), _text(item["content"]))


def _read_anthropic(body):
    if body.get("system"):
        yield Message("system", _text(body["system"]))
    for item in body["messages"]:
        blocks = item["content"] if isinstance(item["content"], list) else []
        results = [block for block in blocks if block["type"] == "tool_result"]
        for result in results:
            yield Message("tool", _text(result["content"]), tool_call_id=result["tool_use_id"])
        calls = tuple(
            ToolCall(block["id"], block["name"], json.dumps(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        )
        if _text(item["content"]) or not results:
            yield Message(item["role"], _text(item["content"]), calls)


def _read_google(body):
    if body.get("systemInstruction"):
        yield Message("system", _text(body["systemInstruction"]["parts"]))
    for item in body["contents"]:
        parts = item["parts"]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        for result in results:
            text = "".join(map(str, result["response"].values()))
            yield Message("tool", text, tool_call_id=result.get("id") or result["name"])
        calls = tuple(
            ToolCall(call.get("id") or call["name"], call["name"], json.dumps(call.get("args", {})))
            for call in (part["functionCall"] for part in parts if "functionCall" in part)
        )
        if _text(parts) or not results:
            yield Message(_role(item["role"]), _text(parts), calls)


def _write_openai(say, model, tokens_in, tokens_out):
    message = {"role": "assistant", "content": say.text or None}
    if say.reasoning:
        message["reasoning_content"] = say.reasoning
    if say.tool_calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in say.tool_calls
        ]
    finished = "tool_calls" if say.tool_calls else "stop"
    reason = {"stop": finished, "filter": "content_filter"}.get(say.stop, say.stop)
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
        },
    }


def _write_responses(say, model, tokens_in, tokens_out):
    output = []
    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": content})
    output += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in say.tool_calls
    ]
    reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(say.stop)
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens_in,
            "output_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "input_tokens_details": {"cached_tokens": say.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _write_anthropic(say, model, tokens_in, tokens_out):
    content = []
    if say.reasoning:
        content.append({"type": "thinking", "thinking": say.reasoning, "signature": "c2lnbmVk"})
    if say.text:
        content.append({"type": "text", "text": say.text})
    content += [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)}
        for c in say.tool_calls
    ]
    finished = "tool_use" if say.tool_calls else "end_turn"
    reasons = {"stop": finished, "length": "max_tokens", "filter": "refusal"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": reasons.get(say.stop, say.stop),
        "usage": {
            "input_tokens": tokens_in - say.cached_tokens,
            "output_tokens": tokens_out,
            "cache_read_input_tokens": say.cached_tokens,
            "cache_creation_input_tokens": 0,
        },
    }


def _write_google(say, model, tokens_in, tokens_out):
    parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    parts += [{"text": say.text}] if say.text else []
    parts += [
        {"functionCall": {"name": c.name, "args": json.loads(c.arguments)}} for c in say.tool_calls
    ]
    reason = {"stop": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY"}.get(say.stop, say.stop)
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "modelVersion": model,
        "usageMetadata": {
            "promptTokenCount": tokens_in,
            "candidatesTokenCount": tokens_out,
            "totalTokenCount": tokens_in + tokens_out,
            "cachedContentTokenCount": say.cached_tokens,
        },
    }


_READERS = {
    "openai": _read_openai,
    "responses": _read_responses,
    "anthropic": _read_anthropic,
    "google": _read_google,
}
_WRITERS = {
    "openai": _write_openai,
    "responses": _write_responses,
    "anthropic": _write_anthropic,
    "google": _write_google,
}


def dialect_of(path):
    endings = {
        "/chat/completions": "openai",
        "/responses": "responses",
        "/messages": "anthropic",
        ":generateContent": "google",
    }
    return next((name for end, name in endings.items() if path.split("?")[0].endswith(end)), None)


def success(call, say):
    tokens_in = say.input_tokens or int(call.headers["content-length"]) // 4
    tokens_out = say.output_tokens or len(say.text + say.reasoning) // 4 + 1
    body = _WRITERS[call.dialect](say, say.served_model or call.model, tokens_in, tokens_out)
    if say.edit:
        say.edit(body)
    if call.dialect == "anthropic" and call.body.get("stream"):
        return Raw(_anthropic_stream(body), headers={"content-type": "text/event-stream"})
    return Raw(body)


def _anthropic_stream(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": message["stop_reason"]}
    events.append({"type": "message_delta", "delta": delta, "usage": message["usage"]})
    events.append({"type": "message_stop"})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


# Status, the provider's code for the error, and its message.
_ERRORS = {
    "openai": {
        "rate_limit": (429, "rate_limit_exceeded", "Rate limit reached for requests per minute."),
        "server_error": (500, "server_error", "The server had an error."),
        "bad_key": (401, "invalid_api_key", "Incorrect API key provided: {key}."),
        "unknown_model": (404, "model_not_found", "The model `{model}` does not exist."),
        "quota": (429, "insufficient_quota", "You exceeded your current quota."),
        "overflow": (400, "context_length_exceeded", "The maximum context length is 8 tokens."),
        "prompt_filter": (400, "content_policy_violation", "Rejected by the safety system."),
    },
    "anthropic": {
        "rate_limit": (429, "rate_limit_error", "This request would exceed your rate limit."),
        "server_error": (529, "overloaded_error", "Overloaded"),
        "bad_key": (401, "authentication_error", "invalid x-api-key {key}"),
        "unknown_model": (404, "not_found_error", "model: {model}"),
        "quota": (400, "invalid_request_error", "Your credit balance is too low."),
        "overflow": (400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
        "prompt_filter": (400, "invalid_request_error", "Blocked by content filtering policy"),
    },
    "google": {
        "rate_limit": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        "server_error": (503, "UNAVAILABLE", "The model is overloaded."),
        "bad_key": (400, "INVALID_ARGUMENT", "API key not valid: {key}"),
        "unknown_model": (404, "NOT_FOUND", "models/{model} is not found."),
        "quota": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        "overflow": (
            400,
            "INVALID_ARGUMENT",
            "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        ),
    },
}


def failure(call, kind, retry_after):
    if kind == "empty_choices":
        lists = {"openai": "choices", "responses": "output", "google": "candidates"}
        if call.dialect not in lists:
            return success(call, Say(""))
        return Raw(success(call, Say("")).body | {lists[call.dialect]: []})
    if (call.dialect, kind) == ("google", "prompt_filter"):
        return Raw({"promptFeedback": {"blockReason": "SAFETY"}})
    status, code, message = _ERRORS.get(call.dialect, _ERRORS["openai"])[kind]
    message = message.format(key=call.key, model=call.model)
    if call.dialect == "google":
        error = {"code": status, "status": code, "message": message}
        return Raw({"error": error | {"details": _google_details(kind, retry_after)}}, status)
    headers = {} if retry_after is None else {"retry-after": f"{retry_after:g}"}
    if call.dialect == "anthropic":
        return Raw({"type": "error", "error": {"type": code, "message": message}}, status, headers)
    return Raw({"error": {"type": code, "code": code, "message": message}}, status, headers)


def _google_details(kind, retry_after):
    """Google words both limits alike; only the name of the quota tells them apart."""
    details = []
    if period := {"rate_limit": "Minute", "quota": "Day"}.get(kind):
        violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]
        details.append({"@type": "google.rpc.QuotaFailure", "violations": violations})
    if retry_after is not None:
        details.append({"@type": "google.rpc.RetryInfo", "retryDelay": f"{retry_after:g}s"})
    return details
