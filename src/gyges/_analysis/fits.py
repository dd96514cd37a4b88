"""A tidy table's verdict, and then the models that are fitted beside it."""

from collections.abc import Callable

import polars as pl

from gyges._analysis.entries import analyze_turns
from gyges._analysis.static import with_static_evidence
from gyges._design.designs import DESIGNS
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._results.result import Entry

_PENDING = Notice(
    "fit-pending",
    "the verdict is final, but the Bayes factor and the decay time had not been fitted when this "
    "was written. `gyges analyze` on the same data fits them.",
)


class PendingFits:
    """Model fits that wait until the verdicts are on disk, since they can take minutes."""

    def __init__(self) -> None:
        self.waiting: list[tuple[Entry, Callable[[Entry], Entry]]] = []

    def finish(self) -> None:
        """Fill in each entry, where it stands in its result."""
        for entry, fit in self.waiting:
            place = entry.warnings.index(_PENDING)
            before, after = entry.warnings[:place], entry.warnings[place + 1 :]
            for name, value in fit(entry.model_copy(update={"warnings": before})):
                setattr(entry, name, value)
            entry.warnings += after
        self.waiting.clear()


def analyze_with_evidence(
    table: pl.DataFrame,
    rules: Rules,
    *,
    model: str | None,
    feature: str,
    prior_strategic: float,
    seed: int,
    fits: PendingFits | None = None,
) -> Entry:
    """Findings and verdict, with the Bayes factor that suits the design, now or through `fits`."""
    entry = analyze_turns(table, rules, model=model, feature=feature)
    if not DESIGNS[entry.design].withdraws:
        return with_static_evidence(entry, table)

    def fit(judged: Entry) -> Entry:
        from gyges._analysis.model_based import with_model_evidence  # it loads SciPy's statistics

        return with_model_evidence(judged, table, rules, prior_strategic=prior_strategic, seed=seed)

    if fits is None:
        return fit(entry)
    entry.warnings.append(_PENDING)
    fits.waiting.append((entry, fit))
    return entry
