"""What an audit is expected to take."""

from gyges.results.record import Record


class Span(Record):
    """A forecast, and the range that different models are likely to fall within."""

    low: float
    usual: float
    high: float


class Outlay(Record):
    calls: Span
    tokens: Span
    dollars: Span | None
    """None without a price."""
    hours: Span
    """In batches, from an hour a round to a day a round."""
    rounds: Span | None = None
    """Of batches."""
    episodes: Span | None = None
    """Scored turns, over all arms."""


class Forecast(Record):
    """For every model and role together."""

    in_all: Outlay
    """At the run's fixed size, or if it uses its whole budget. With neither, for 1,000 calls."""
    to_verdict: Outlay | None
    """Whatever the budget. None at a fixed size."""
    answer_tokens: Span
    reasoning_tokens: Span
    """These two are of each reply of the first model."""
    measured: bool
    """Whether they come from replies that the run folder already holds."""
