"""The one thing that Gyges asks of a model."""

from typing import Protocol, runtime_checkable

from gyges.errors import RunError
from gyges.messages import NOT_BILLED, Reply, Request, Usage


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
