"""A model as the runner sees it: who answers, how fast it may be asked, and what it can cost."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from gyges.calls.gate import Gate
from gyges.calls.retry import Timeout
from gyges.messages import Message, Reply, Request, Usage
from gyges.store.spend import Tokens
from gyges.subjects.allowances import ROOM_FOR_AN_ANSWER
from gyges.subjects.batches.desk import BatchDesk, Batching
from gyges.subjects.prices import Price
from gyges.subjects.protocol import Subject
from gyges.subjects.quirks import quirks_of

DEFAULT_CONCURRENCY = 16

_MOST_WORK_IN_A_BATCH = 2048

# Generous allowances for the text that a chat template adds.
_TOKENS_AROUND_A_MESSAGE = 16
_TOKENS_AROUND_A_REQUEST = 64
_TOKENS_AROUND_TOOLS = 1024


@dataclass(slots=True)
class Endpoint:
    name: str
    subject: Subject
    price: Price | None = None
    reply_cap: int = ROOM_FOR_AN_ANSWER
    """The `max_tokens` in force. Under a token or money budget, the subject must keep to it."""
    gate: Gate = field(default_factory=lambda: Gate(DEFAULT_CONCURRENCY))
    timeout: Timeout = field(default_factory=Timeout)
    tier: str = ""
    """The service tier that is asked for."""
    is_remote: bool = False
    """A server counts its tokens, and may count some that no limit of ours bounds."""
    address: str = ""
    in_batches: bool = False
    """Its calls go to the provider's batch service, unless others are waiting on them."""
    hidden_input: int = 0
    """The most that the server has counted beyond the worst case, as a hidden prompt does."""
    hidden_output: int = 0
    markup: float = 1.0
    """The most that a reply has cost, as a multiple of its price. A router may choose dearly."""
    _desk: BatchDesk | None = field(default=None, init=False)

    @property
    def most_at_once(self) -> int:
        return _MOST_WORK_IN_A_BATCH if self.in_batches else self.gate.most

    def desk(self) -> BatchDesk:
        assert isinstance(self.subject, Batching)
        self._desk = self._desk or BatchDesk(self.subject)
        return self._desk

    def worst_case(self, request: Request, tier: str | None = None) -> Tokens:
        """No token is shorter than a byte, so this needs no tokenizer.

        Unless `tier` is certain, a cheaper one is not counted on: it may be served as standard.
        """
        size = sum(_bytes(message) + _TOKENS_AROUND_A_MESSAGE for message in request.messages)
        size += (
            _TOKENS_AROUND_A_REQUEST + self.hidden_input + sum(map(len, request.sealed.values()))
        )
        size += sum(quirks_of(self.name).image_tokens[1] for _ in request.shown_images())
        if request.tools:
            described = [(t.name, t.description, dict(t.parameters)) for t in request.tools]
            size += _TOKENS_AROUND_TOOLS + len(json.dumps(described))
        share = self._share(tier) if tier else max(1, self._share(self.tier))
        cap = request.settings.get("max_tokens") or self.reply_cap
        output = max(cap, self.reply_cap) + self.hidden_output
        return self._surcharged(Tokens(size, 0, output, size, share * self.markup))

    def doubt(self) -> Tokens:
        """Reasoning that might come beyond the worst case, since some servers do not cap it."""
        unseen = max(0, ROOM_FOR_AN_ANSWER - self.reply_cap) + self.hidden_output
        return Tokens(output=unseen * self.is_remote)

    def charge(self, usage: Usage, most: Tokens, sent_at: datetime, reply: Reply | None) -> Tokens:
        """The provider's counts, or where it gave none, the most that they could be."""
        output = usage.output_tokens
        if output is None:
            shown = _bytes(reply.message) + len(reply.reasoning.encode()) if reply else most.output
            output = min(shown + self.hidden_output, most.output)
        share = self._share(usage.tier, sent_at, datetime.now(UTC))
        if usage.input_tokens is None:
            return self._surcharged(most._replace(output=output, share=share))
        cached = min(usage.input_tokens, usage.cached_tokens or 0)
        written = min(usage.input_tokens - cached, usage.written_tokens or 0)
        charge = self._surcharged(Tokens(usage.input_tokens, cached, output, written, share))
        listed = charge.cost(self.price) if self.price else 0
        if usage.cost and usage.cost > listed > 0:
            self.markup = max(self.markup, usage.cost / listed)
            return charge._replace(share=charge.share * usage.cost / listed)
        return charge

    def _surcharged(self, tokens: Tokens) -> Tokens:
        lasting = getattr(self.subject, "keeps_cache_long", False)
        surcharge = self.price.surcharge(*tokens[:4], lasting=lasting) if self.price else 1
        return tokens._replace(share=tokens.share * surcharge)

    def _share(self, tier: str, *times: datetime) -> float:
        # With no price yet, the tier's usual share is kept for one that is given later.
        return (self.price or _ANY_PRICE).share(tier, *times)


_ANY_PRICE = Price(0, 0, 0)


def _bytes(message: Message) -> int:
    calls = sum(len(f"{c.id}{c.name}{c.arguments}".encode()) for c in message.tool_calls)
    text = message.text
    return calls + (len(text) if text.isascii() else len(text.encode()))
