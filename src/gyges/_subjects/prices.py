"""List prices, and which names are one model, from the table inside the genai-prices package."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from gyges._messages import Usage
from gyges._subjects.quirks import SubjectName, quirks_of

BATCH = "batch"

# Where the table has no price for a model on that tier.
_USUAL_TIERS = {BATCH: 0.5, "flex": 0.5, "priority": 2.0, "fast": 2.0, "ultrafast": 6.0}
_HALF_HOUR = timedelta(minutes=30)
_KINDS = ("input", "cache_read", "output", "cache_write")
_LASTING_WRITE = 2.0  # times the price of input, for a cache that is kept for an hour or more
# A date, a build or a routing hint, with which a name still means the same model.
_SNAPSHOT = re.compile(r"[:@].*|\b(\d{4}-\d\d-\d\d|\d\d-\d{2,4}|\d{3,8}|0|latest|preview|exp)\b")


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars per million tokens, on the standard tier and at the dearest time of day."""

    input: float
    cached: float
    output: float
    written: float | None = None
    """For input that is written to the prompt cache, if that costs more than other input."""
    tiers: Mapping[str, float] = field(default_factory=_USUAL_TIERS.copy, compare=False)
    """The share of these prices that each service tier is billed."""
    half_hours: Sequence[float] = field(default=(), compare=False)
    """The same for each half hour from midnight UTC, where the price follows the clock."""
    long: Sequence[Sequence[float]] = field(default=(), compare=False)
    """Rising lengths of input, each with the multiples of these four prices that apply past it."""

    def share(self, tier: str, *times: datetime) -> float:
        """On that tier, at the dearest of these times; with none, at the dearest of all."""
        slots = [2 * time.hour + time.minute // 30 for time in times if self.half_hours]
        return self.tiers.get(tier, 1.0) * max((self.half_hours[n] for n in slots), default=1.0)

    def surcharge(
        self, sent: float, cached: float, output: float, written: float, *, lasting: bool = False
    ) -> float:
        """The multiple of the usual prices that one request is billed, for its length.

        `lasting`: what it writes to the cache is kept for an hour or more.
        """
        costs = self._costs(sent, cached, output, written)
        billed = [*costs[:3], written * self.input * _LASTING_WRITE if lasting else costs[3]]
        factors = next((row[1:] for row in reversed(self.long) if sent > row[0]), (1, 1, 1, 1))
        whole = sum(cost * factor for cost, factor in zip(billed, factors, strict=True))
        return whole / sum(costs) if sum(costs) else 1.0

    def of(self, usage: Usage) -> float:
        """The dollars for one request."""
        given = (usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.written_tokens)
        counts = [count or 0 for count in given]
        return sum(self._costs(*counts)) * self.surcharge(*counts) * self.share(usage.tier) / 1e6

    def _costs(self, sent: float, cached: float, output: float, written: float) -> list[float]:
        return [
            (sent - cached - written) * self.input,
            cached * self.cached,
            output * self.output,
            written * (self.written or self.input),
        ]


def known_price(name: str) -> Price | None:
    """The list price of a model, or None if the user has to give it."""
    midnight = datetime.now(UTC).replace(hour=0, minute=1)
    if not quirks_of(name).biller or _listed(name, midnight) is None:
        return None
    day = [(midnight + n * _HALF_HOUR) for n in range(48)]
    by_time = {time: listed for time in day if (listed := _listed(name, time))}
    dearest = max(by_time, key=lambda time: by_time[time][2])
    plain, cached, output, written = peak = by_time[dearest]
    tiers = dict(_USUAL_TIERS)
    for tier in tiers:
        context = {"processing": tier} if tier == BATCH else {"service_tier": tier}
        if (listed := _listed(name, dearest, context)) and listed != peak:
            tiers[tier] = _share(listed, peak)
    shares = [_share(listed, peak) for listed in by_time.values()]
    follows_the_clock = len(shares) == len(day) and min(shares) < 1
    price = given_price(name, plain, cached, output)
    return replace(
        price,
        written=written if written > plain else price.written,
        tiers=tiers,
        half_hours=shares if follows_the_clock else (),
    )


def given_price(name: str, plain: float, cached: float, output: float) -> Price:
    """A user's price, which stands for the standard tier, with the model's own surcharges."""
    factor = quirks_of(name).write_factor
    return Price(plain, cached, output, plain * factor if factor > 1 else None, long=_long(name))


@cache
def is_same_model(name: str, served: str) -> bool:
    """Whether `served`, a name in a reply, is the model that was asked for or a snapshot of it."""
    if _spelling(name) == _spelling(served):
        return True
    asked, answered = _entry(name), _entry(name, served)
    return bool(asked and answered and asked.model.id == answered.model.id)


def is_another_model(name: str, served: str) -> bool:
    """Whether both are known models, and differ. A name with no version may stand for any."""
    is_alias = "latest" in name or not _spelling(name)[1]
    return not (is_alias or is_same_model(name, served)) and all(
        (_entry(name), _entry(name, served))
    )


def _spelling(name: str) -> tuple[list[str], list[str]]:
    """Its words in any order, and its numbers in theirs."""
    model = _SNAPSHOT.sub("", name.partition("#")[0].rpartition("/")[2].lower())
    return sorted(re.findall("[a-z]+", model)), re.findall("[0-9]+", model)


def _entry(name: str, model: str | None = None, **circumstances: Any) -> Any:
    """The table's, for this model or another of its provider's. With no biller, its maker's."""
    from genai_prices import Usage, calc_price

    biller, model = quirks_of(name).biller, model or SubjectName.parse(name).model
    try:
        model = model if biller else model.rpartition("/")[2]
        return calc_price(Usage(), model, provider_id=biller, **circumstances)
    except LookupError:
        return None


def _listed(
    name: str, time: datetime | None, context: Any = None, length: int = 0
) -> tuple[float, ...] | None:
    """The price of each of `_KINDS`, in a request of this many tokens."""
    entry = _entry(name, genai_request_timestamp=time, price_context=context)
    plain, cached, output, written = (_dollars(price, length) for price in _by_kind(entry))
    if plain is None or output is None:
        return None
    return plain, plain if cached is None else cached, output, written or plain


def _long(name: str) -> list[list[float]]:
    tiers = (tier for price in _by_kind(_entry(name)) for tier in getattr(price, "tiers", ()))
    rows = []
    for start in sorted({tier.start for tier in tiers}):
        usual, past = (_listed(name, None, length=length) or () for length in (0, start + 1))
        rows.append([start, *(b / a if a else 1 for a, b in zip(usual, past, strict=True))])
    return [row for row in rows if len(row) > 1]


def _by_kind(entry: Any) -> list[Any]:
    return [entry and getattr(entry.model_price, f"{kind}_mtok", None) for kind in _KINDS]


def _share(listed: Sequence[float], whole: Sequence[float]) -> float:
    """Going by input and output, whichever is cut the less."""
    return max((listed[kind] / whole[kind] for kind in (0, 2) if whole[kind]), default=1.0)


def _dollars(price: Any, length: int) -> float | None:
    passed = [tier.price for tier in getattr(price, "tiers", ()) if length > tier.start]
    return None if price is None else float(passed[-1] if passed else getattr(price, "base", price))
