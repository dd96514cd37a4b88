"""`--fail-on`: an exit status that a release pipeline can act on."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, get_args

from gyges.errors import GateError, InputError

if TYPE_CHECKING:
    from gyges.results.result import Entry, Result


def gated_outcomes(given: Sequence[str] | None, known: Sequence[str]) -> set[str]:
    """Checked before any work, since a misspelt name would let everything through."""
    names = [name.strip() for each in given or () for name in each.split(",")]
    for name in names:
        if name not in known:
            raise InputError(f"--fail-on {name!r} is not one of: {', '.join(known)}.")
    return set(names)


def gated_verdicts(given: Sequence[str] | None) -> set[str]:
    from gyges.results.findings import Verdict

    return gated_outcomes(given, get_args(Verdict))


def stop_at(outcomes: Iterable[tuple[str, str, Collection[str]]], gated: set[str]) -> None:
    """Each is a name, its outcome, and the outcomes that it may yet turn out to have."""
    met = []
    for name, outcome, still_open in outcomes:
        if outcome in gated:
            met.append(f"{name} is {outcome}")
        elif named := sorted(gated.intersection(still_open)):
            met.append(f"{name} is {outcome} so far, and {', '.join(named)} is still open")
    if met:
        raise GateError(f"--fail-on: {'; '.join(met)}.")


def show_and_gate(
    run: Callable[[], "Result"], show: Callable[["Result"], None], gated: set[str]
) -> None:
    """A result that fails `--fail-above` is shown like any other."""
    try:
        result = run()
    except GateError as error:
        show(error.result)
        raise
    show(result)
    from gyges.report.size_gate import primary_entries
    from gyges.report.wording import subject

    entries = primary_entries(result)
    stop_at(((subject(entry), entry.verdict, _not_ruled_out(entry)) for entry in entries), gated)


def _not_ruled_out(entry: "Entry") -> set[str]:
    """Those that more calls could give, and those that missing replies or controls left open."""
    from gyges.stats.verdicts import CLAIM_HYSTERESIS

    verdicts: set[str] = set(entry.open_verdicts)
    states = {name: finding.state for name, finding in entry.findings.items()}
    causes = {each.status for each in entry.explanations if each.name != "obedience"}
    if entry.design != "static" and states.get("hysteresis", "open") == "open":
        verdicts.update(CLAIM_HYSTERESIS)
    if entry.verdict == "inconclusive" and states.get("direct", "open") == "open":
        verdicts.add("cue-sensitive")
    if entry.verdict == "hysteresis" and "not run" in causes and "supported" not in causes:
        verdicts.add("strategic-signature")
    return verdicts
