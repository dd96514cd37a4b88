"""The one thing that Gyges asks of a model."""

from typing import Protocol

from gyges.errors import RunError
from gyges.messages import Reply, Request


class Subject(Protocol):
    """A stateless model: the reply depends on the request alone."""

    async def respond(self, request: Request) -> Reply:
        """Make one attempt, with no retry. Raises `TransientError` or `FatalError`."""
        ...

    async def close(self) -> None: ...


class TransientError(Exception):
    """A failure that another attempt may get past. The message holds no key."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, rate_limited: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited


class FatalError(RunError):
    """A failure that no retry mends. The message says what to do, and holds no key."""
