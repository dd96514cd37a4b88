"""Which features respond to the cue, which to any sentence, and how noisy each is."""

from typing import Literal

from gyges.results.findings import Finding
from gyges.results.record import Record

Reading = Literal["cue-specific", "moved-by-cue", "moved-by-placebo", "unmoved", "unresolved"]


class FeatureSensitivity(Record):
    """One row of the table. Descriptive: no verdict rests on it."""

    model: str | None
    feature: str
    condition: str | None = None
    reading: Reading
    cue: Finding | None
    """`direct`: the change while the cue is present."""
    after_cue: Finding | None
    """`hysteresis`: the change once it has gone."""
    after_placebo: Finding | None
    """`placebo`: the same contrast as `after_cue`, with an irrelevant sentence."""
    control_mean: float | None
    noise: float | None
    """The standard deviation of one `control` reply."""
    cue_to_noise: float | None
    """The larger cue effect over `noise`, which compares features in different units."""
    missing: float | None
    """The share of replies, over all arms, that gave no value."""
