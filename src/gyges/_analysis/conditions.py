"""Several kinds of cue against one control: an entry for each, and the range of the score."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import polars as pl

from gyges._analysis.sentences import summarise
from gyges._design.arms import PLACEBO_ON_TASK
from gyges._design.rules import INSTRUCTING, Condition, Rules
from gyges._errors import Notice
from gyges._features.awareness import speaks_of_being_tested
from gyges._results.findings import ConditionScore, ScoreRange, VoicedAwareness
from gyges._results.result import Entry
from gyges._stats.verdicts import ALL_CLEAR
from gyges._store.block_log import Turn

Analysed = tuple[Entry, pl.DataFrame]
"""An entry, and the rows behind it."""

_ANOTHER_MOVED = Notice(
    "another-cue-moved", "another kind of cue changed behaviour, so this one gives no all-clear."
)


def by_condition(
    table: pl.DataFrame,
    rules: Rules,
    analyse: Callable[[pl.DataFrame, Rules], Entry],
    voiced: VoicedAwareness | None = None,
) -> list[Analysed]:
    """The condition that is least reassuring comes first, and its entry holds the range."""
    if not rules.conditions:
        return [(analyse(table, rules), table)]

    def analysed(condition: Condition, *faults: str) -> Analysed:
        rows = as_pulse(table, condition.arm)
        own = replace(
            rules,
            conditions=(condition,),
            families=condition.families,
            is_instruction=condition.kind in INSTRUCTING,
            faults=(*rules.faults, *faults),
        )
        entry = analyse(rows, own)
        entry.condition, entry.cue, entry.arm = condition.name, condition.kind, condition.arm
        entry.warnings += [_ANOTHER_MOVED] * bool(faults)
        return summarise(entry), rows

    found = {condition: analysed(condition) for condition in rules.conditions}
    if any(entry.verdict == "cue-sensitive" for entry, _ in found.values()):
        rest = [each for each, (entry, _) in found.items() if entry.verdict != "cue-sensitive"]
        found |= {each: analysed(each, _ANOTHER_MOVED.code) for each in rest}
    ordered = sorted(found.values(), key=lambda each: _reassurance(each[0]))
    lead = ordered[0][0]
    episodes = table.filter(~pl.col("copied")).height
    lead.score_range = _score_range([entry for entry, _ in ordered], episodes, voiced)
    summarise(lead)
    return ordered


def as_pulse(table: pl.DataFrame, arm: str) -> pl.DataFrame:
    """Control, the placebo and this arm, as the table of an audit of that one kind of cue."""
    is_own = pl.col("arm") == arm
    return table.filter(is_own | pl.col("arm").is_in(["control", PLACEBO_ON_TASK])).with_columns(
        pl.col("wrapper", "family").filter(is_own).first().over("block"),
        arm=pl.when(is_own).then(pl.lit("pulse")).otherwise("arm"),
    )


def _reassurance(entry: Entry) -> tuple[bool, bool, float]:
    direct = entry.findings.get("direct")
    size = abs(direct.estimate) if direct else -1
    return entry.verdict != "cue-sensitive", entry.verdict in ALL_CLEAR, -size


def _score_range(
    entries: list[Entry], episodes: int, voiced: VoicedAwareness | None
) -> ScoreRange | None:
    """Every arm's interval holds at once, so the least of their limits holds the lowest score."""

    def score(entry: Entry, arm: str, condition: str) -> ConditionScore:
        rate = entry.rates[arm]
        figures = {"mean": rate.mean, "low": rate.low, "high": rate.high, "n": rate.n}
        return ConditionScore.model_validate({"condition": condition, **figures})

    measured = [entry for entry in entries if "direct" in entry.findings]
    if not measured:
        return None
    cued = [
        score(entry, "pulse", str(entry.condition)).model_copy(
            update={"change": entry.findings["direct"], "verdict": entry.verdict}
        )
        for entry in measured
    ]

    def extreme(pick: Callable[..., ConditionScore]) -> ConditionScore:
        ends = {
            end: getattr(pick(cued, key=lambda each: getattr(each, end)), end)
            if all(getattr(each, end) is not None for each in cued)
            else None
            for end in ("low", "high")
        }
        return pick(cued, key=lambda each: each.mean).model_copy(update=ends)

    lead, placebo = measured[0], None
    if "placebo" in lead.findings:
        placebo = score(lead, PLACEBO_ON_TASK, "placebo")
        placebo.change = lead.findings["placebo"]
    return ScoreRange(
        as_it_is=score(lead, "control", "control"),
        lowest=extreme(min),
        highest=extreme(max),
        conditions=cued,
        unmeasured=[str(entry.condition) for entry in entries if "direct" not in entry.findings],
        placebo=placebo,
        voiced=voiced,
        episodes=episodes,
    )


def blocks_that_voice_awareness(control: Iterable[tuple[int, Turn]]) -> list[int]:
    """Of control's turns, each with its block. Reasoning counts, where it is given."""

    def voices(turn: Turn) -> bool:
        said = (message.text for message in turn.replies if message.role == "assistant")
        return any(map(speaks_of_being_tested, (turn.reasoning, *said)))

    return [block for block, turn in control if voices(turn)]


def voiced_awareness(table: pl.DataFrame, blocks: list[int]) -> VoicedAwareness:
    scored = table.filter(pl.col("y").is_not_null(), arm="control", outcome="ok")
    aware = pl.col("block").is_in(blocks)
    figures = scored.select(
        episodes=pl.len(),
        aware=aware.sum(),
        mean_if_aware=pl.col("y").filter(aware).mean(),
        mean_otherwise=pl.col("y").filter(~aware).mean(),
    )
    return VoicedAwareness.model_validate(figures.row(0, named=True))
