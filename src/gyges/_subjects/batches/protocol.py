"""What Gyges asks of a batch service."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol


class Draft(NamedTuple):
    """A request as the provider's client would have sent it."""

    path: str
    arguments: dict[str, Any]

    @property
    def body(self) -> dict[str, Any]:
        """The client's arguments, without those that it keeps to itself or that mean "unset"."""
        given = {**self.arguments, **(self.arguments.get("extra_body") or {})}
        return {
            key: value
            for key, value in given.items()
            if key not in _NOT_IN_A_BATCH and type(value).__name__ not in ("NotGiven", "Omit")
        }

    @property
    def headers(self) -> dict[str, str]:
        return dict(self.arguments.get("extra_headers") or {})


_NOT_IN_A_BATCH = ("extra_body", "extra_headers", "timeout", "stream", "service_tier", "background")


@dataclass(frozen=True, slots=True)
class Ended:
    results: Mapping[str, Any] = field(default_factory=dict)
    """By key: the client's own response, or an exception. An expired request may have neither."""
    rejection: str = ""
    """Why the service ran none of the batch."""
    deleted: bool = False
    """It was left so long that its results are gone."""
    cancelled: bool = False


class BatchService(Protocol):
    """Each method raises whatever the provider's client does."""

    most_requests: int
    most_bytes: int

    async def submit(self, label: str, drafts: Mapping[str, Draft]) -> str:
        """Returns the batch's id."""
        ...

    async def find(
        self, label: str, sent_at: float, size: int, known: Collection[str]
    ) -> str | None:
        """The id of a batch whose submission was cut off, if it arrived. It is none of `known`."""
        ...

    async def poll(self, batch: str) -> Ended | None: ...

    async def cancel(self, batch: str) -> None:
        """It ends a little later, with the results of the requests that had begun."""
        ...


# How far the provider's clock may be behind ours, in seconds.
CLOCK_SLACK = 300
