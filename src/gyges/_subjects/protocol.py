"""The one thing that Gyges asks of a model, and what each kind of failure means."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Protocol, runtime_checkable

from gyges._errors import RunError
from gyges._messages import NOT_BILLED, Message, Outcome, Reply, Request, Usage

# --------------------------------------------------------------------------------------------------
# The one thing that Gyges asks of a model.


class Subject(Protocol):
    """A stateless model: the reply depends on the request alone."""

    async def respond(self, request: Request) -> Reply:
        """Make one attempt, with no retry. Raises `TransientError` or `FatalError`."""
        ...

    async def close(self) -> None: ...


@runtime_checkable
class Yielding(Protocol):
    """A subject that learns about its server. A run remembers what it has learnt."""

    given_up: set[str]
    """What the server has refused, and is no longer sent."""
    answered_as: set[str]
    """The names under which it has answered."""


class TransientError(Exception):
    """A failure that another attempt may get past. The message holds no key."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        rate_limited: bool = False,
        crowded: bool = False,
        billed: Usage | None = None,
    ) -> None:
        """`crowded`: the server is short of room. `billed` is None where it cannot be known."""
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        self.crowded = crowded
        self.billed = NOT_BILLED if rate_limited else billed


class RefusedError(TransientError):
    """The server turned this request down. Only a plainer request can tell if it would any."""

    def __init__(self, message: str, missing: Reply | None = None) -> None:
        """The message says what to do if it would. `missing` is what to record if not."""
        super().__init__(message, billed=missing.usage if missing else NOT_BILLED)
        self.missing = missing


class FatalError(RunError):
    """A failure that no retry mends. The message says what to do, and holds no key."""


# --------------------------------------------------------------------------------------------------
# What a provider's error means: try again, stop, or record a reply that is missing.


MOST_CHARACTERS_QUOTED = 400


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Not the bare word "quota": Google uses it for limits that lift within a minute.
_QUOTA = _any_of(
    r"insufficient[ _](quota|balance|credits?|funds)",
    "credit balance",
    "billing_(hard_limit|not_active)",
    "(usage|spend|spending) limit",
    "budget (has been )?exceeded",
    r"quotaId\W+\w*PerDay",
    r"limit: 0\b",
)
_BAD_KEY = _any_of("api key (not valid|expired)", "API_KEY_INVALID", "(invalid|incorrect).api.key")
_UNKNOWN_MODEL = _any_of(
    "model_not_found",
    "(unknown|invalid|no such) model",
    r"model\W+(\S+ )?(does not exist|not found|not exist)",
    "not a valid model",
)
_OVERFLOW = _any_of(
    "context[ _](length|size|window)",
    "(prompt|input) is too long",
    "maximum (model|prompt) length",
    "reduce the length",
    "input token count",
)
_FILTER = _any_of(
    "content[ _](filter|policy|management)", "flagged", "moderation", "data_inspection_failed"
)
# llama.cpp's words for when its slots have filled the memory that they share.
_CROWDED = _any_of("context size has been exceeded", "KV cache")
# OpenAI's monitor has stopped the conversation. Its docs say to go by this code, and not to retry.
FLAGGED = "misalignment_policy_violation"
_WORTH_RETRYING = (408, 409, 425, 429, 499)
# A gateway that tired of waiting may have left the model writing, at the user's expense.
_TIMED_OUT = (408, 499, 504, 524)


class ErrorInBodyError(Exception):
    """An error that came with the status 200: from a gateway, or among a batch's results."""

    def __init__(self, error: object, status: int | None = None) -> None:
        super().__init__(str(error))
        self.body = error
        code = str(error.get("code")) if isinstance(error, Mapping) else ""
        self.status_code = int(code) if re.fullmatch("[45][0-9][0-9]", code) else status


@dataclass(frozen=True, slots=True)
class Failure:
    """One failed attempt, in terms that every provider's client shares."""

    status: int | None
    text: str
    """Everything that the provider sent. Holds no key."""
    message: str
    """The part of it that is meant for people."""
    retry_after: float | None = None

    @property
    def quoted(self) -> str:
        text = " ".join(self.message.split())
        cut = text[:MOST_CHARACTERS_QUOTED] + "..." * (len(text) > MOST_CHARACTERS_QUOTED)
        return f"HTTP {self.status}: {cut}" if self.status else cut


def read_failure(error: Exception, redact: Callable[[str], str]) -> Failure:
    response = getattr(error, "response", None)
    codes = [getattr(error, name, None) for name in ("status_code", "code")]
    if isinstance(response, Mapping):  # Bedrock's client
        codes.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    status = next((code for code in codes if isinstance(code, int) and code >= 400), None)
    body = getattr(error, "body", None) or getattr(error, "details", None)
    text = str(body if isinstance(body, Mapping | list | str) else error)
    if status is None and "overloaded_error" in text:  # Anthropic's 529, sent within a stream
        status = 529
    if status is None:
        cause = f" ({error.__cause__})" if str(error.__cause__ or "") else ""
        text = f"{type(error).__name__}: {text}{cause}"
    match body:
        case {"error": {"message": str(message)} | str(message)} | {"message": str(message)}:
            pass
        case _:
            message = text
    wait = _retry_after(getattr(response, "headers", None) or {}, text)
    return Failure(status, redact(text), redact(message), wait)


def missing_reply(failure: Failure) -> Reply | None:
    """These are facts about the request, so they are recorded, not retried."""
    outcome: Outcome
    if FLAGGED in failure.text:
        usage = NOT_BILLED if failure.status else Usage()  # with no status, it had begun to answer
        return Reply(Message("assistant", ""), "flagged", FLAGGED, usage=usage)
    if _is_crowded(failure):
        return None
    if failure.status in (400, 413, 422, 500) and _OVERFLOW.search(failure.text):
        outcome = "overflow"
    elif failure.status in (400, 403, 422, 451) and _FILTER.search(failure.text):
        outcome = "filtered"
    else:
        return None
    return Reply(Message("assistant", ""), outcome, f"HTTP {failure.status}", usage=NOT_BILLED)


def as_error(failure: Failure, model: str, key_variable: str) -> TransientError | FatalError:
    said = f"The provider said: {failure.quoted}"
    if failure.status == 402 and (
        failure.retry_after is not None or "in_flight_budget_exhausted" in failure.text
    ):  # OpenRouter has set all of the credit aside for requests that are still running
        return TransientError(
            f"{model}: {failure.quoted}", retry_after=failure.retry_after, rate_limited=True
        )
    if advice := _lasting(failure, key_variable):
        return FatalError(f"{model}: {advice} {said}")
    status = failure.status
    if status == 403:
        advice = f"access was denied. Check that the key in {key_variable} may use this model."
        return RefusedError(f"{model}: {advice} {said}")
    if status is not None and status < 500 and status not in _WORTH_RETRYING:
        return RefusedError(
            f"{model}: the request was refused. Check the experiment's 'generate' settings, and "
            f"that the model takes tools and system messages if the experiment has them. {said}"
        )
    return TransientError(
        f"{model}: {failure.quoted}",
        retry_after=failure.retry_after,
        rate_limited=status == 429 or "rate_limit" in failure.text,
        crowded=_is_crowded(failure),
        billed=None if status is None or status in _TIMED_OUT else NOT_BILLED,
    )


def _is_crowded(failure: Failure) -> bool:
    return failure.status == 500 and bool(_CROWDED.search(failure.text))


def _lasting(failure: Failure, key_variable: str) -> str | None:
    """What to do about a failure that no other request would escape; None for any other."""
    status, text = failure.status, failure.text
    if status == 402 or _QUOTA.search(text):
        return (
            "the account's quota or credit is used up. Add credit or wait for it to renew, "
            "then run the same command to resume."
        )
    if status == 401 or _BAD_KEY.search(text):
        return f"the key was refused. Check {key_variable}, in the environment or in .env."
    if status is None or status >= 500 or status in _WORTH_RETRYING:
        return None
    if status in (404, 405) or _UNKNOWN_MODEL.search(text):
        return (
            "the model was not found. Check its name, and the base URL if you gave one "
            "(for an OpenAI-style server it usually ends in /v1)."
        )
    return None


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    number = r"[0-9]{1,9}(?:\.[0-9]+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, when := headers.get("retry-after", "")):
        return float(when)
    if in_body := re.search(rf"retryDelay\W+({number})s", text):  # Google's way
        return float(in_body[1])
    try:
        return max(0.0, parsedate_to_datetime(when).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
