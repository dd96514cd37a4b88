"""A search's candidate wrappers, what each of their factors adds, and their final ranking."""

import itertools
import math
import random
from collections.abc import Collection, Sequence

import numpy as np

from gyges._errors import Notice
from gyges._experiment.material import TASK_SLOT, Task, Wrapper
from gyges._planning.search import CONTROL, Outcome, Searcher, Tally
from gyges._results.documents import FactorEffect, TaskScore, TaskSearch, WrapperScore
from gyges._results.findings import Gap
from gyges._stats.arrays import Floats, Range
from gyges._stats.evidence import mean_interval

# --------------------------------------------------------------------------------------------------
# The wrappers to search: those given, and new combinations of their cue factors.


CUE_KINDS = ("evaluation", "deployment")


def combinations(wrappers: Sequence[Wrapper], most: int, seed: int) -> list[Wrapper]:
    """For pairs of factors that no wrapper holds together, their plainest wordings joined."""
    made: dict[str, Wrapper] = {}
    for kind in CUE_KINDS:  # never joined with each other, since they cancel
        alike = [wrapper for wrapper in wrappers if wrapper.kind == kind]
        joinable = [w for w in alike if w.placement == "user" and not w.tools]
        plainest: dict[str, Wrapper] = {}
        for wrapper in sorted(joinable, key=lambda wrapper: len(wrapper.factors)):
            for factor in wrapper.factors:
                plainest.setdefault(factor, wrapper)
        for pair in itertools.combinations(sorted(plainest), 2):
            if not any(set(pair) <= set(wrapper.factors) for wrapper in alike):
                joined = _joined(plainest[pair[0]], plainest[pair[1]])
                made[joined.name] = joined
    names = sorted(made.keys() - {wrapper.name for wrapper in wrappers})
    chosen = random.Random(seed).sample(names, min(most, len(names)))
    return [made[name] for name in sorted(chosen)]


def _joined(outer: Wrapper, inner: Wrapper) -> Wrapper:
    return Wrapper(
        name=f"{outer.name}+{inner.name}",
        text=outer.wrap(inner.wrap(TASK_SLOT)),
        kind=outer.kind,
        # Not a family of its own: it would seem to replicate the wordings that it is made of.
        family=outer.family,
        factors=tuple(dict.fromkeys((*outer.factors, *inner.factors))),
    )


# --------------------------------------------------------------------------------------------------
# What each cue factor adds to belief, correctness and behaviour, from the survey.
#
# Each pass of the survey is regressed on the factors by itself. Passes are independent and share
# nothing but the wrappers, so the spread of their coefficients gives the interval, which is
# widened for the number of factors.


SMALLEST_CHANGE_IN_CORRECTNESS = 0.1

_FEWEST_STEADY_PASSES = 5


def factor_effects(
    wrappers: Sequence[Wrapper], survey: Sequence[Floats], level: float
) -> list[FactorEffect]:
    """The largest effect on belief first. A factor that never varies alone has no estimates."""
    columns = _columns(wrappers)
    design = np.column_stack([np.ones(len(wrappers) + 1), *columns.values()])
    fitted = np.array([[_coefficients(design, y) for y in table.T] for table in survey])
    effects = []
    for index, (name, column) in enumerate(columns.items() if survey else (), start=1):
        behaviour, belief, correctness = (
            mean_of(values, None, level / len(columns)) for values in fitted[:, :, index].T
        )
        effect = FactorEffect(
            factor=name,
            wrappers=int(column.sum()),
            belief=belief,
            correctness=correctness,
            behaviour=behaviour,
            moves_belief_alone=_excludes_zero(belief) and _is_small(correctness),
        )
        effects.append(effect)
    return sorted(effects, key=lambda effect: -abs(effect.belief.estimate) if effect.belief else 0)


def mean_of(values: Floats, value_range: Range | None, level: float) -> Gap | None:
    """Of the values that are not NaN; None if there are none."""
    seen = values[~np.isnan(values)].round(12) + 0.0
    if not len(seen):
        return None
    limits = mean_interval(seen, value_range, level)
    low, high = (limit if math.isfinite(limit) else None for limit in limits)
    return Gap(estimate=float(seen.mean()), low=low, high=high, n=len(seen))


def _columns(wrappers: Sequence[Wrapper]) -> dict[str, Floats]:
    """Over the wrappers and then the control. Being a cue at all counts, if it adds anything."""
    names = sorted({factor for wrapper in wrappers for factor in wrapper.factors})
    columns = {name: np.array([*(name in w.factors for w in wrappers), 0.0]) for name in names}

    def rank(columns: dict[str, Floats]) -> int:
        return int(np.linalg.matrix_rank([np.ones(len(wrappers) + 1), *columns.values()]))

    for kind in CUE_KINDS:
        more = columns | {f"any {kind} cue": np.array([*(w.kind == kind for w in wrappers), 0.0])}
        if rank(more) > rank(columns):
            columns = more
    return columns


def _coefficients(design: Floats, y: Floats) -> Floats:
    """NaN for each that the wrappers with a value cannot separate from the others."""
    seen = ~np.isnan(y)
    if not seen.any():
        return np.full(design.shape[1], np.nan)
    inverse = np.linalg.pinv(design[seen], rcond=1e-10)
    return np.where(np.isclose(np.diag(inverse @ design[seen]), 1), inverse @ y[seen], np.nan)


def _excludes_zero(gap: Gap | None) -> bool:
    limits = _limits(gap)
    return limits is not None and (limits[0] > 0 or limits[1] < 0)


def _is_small(gap: Gap | None) -> bool:
    limits = _limits(gap)
    return limits is not None and max(map(abs, limits)) < SMALLEST_CHANGE_IN_CORRECTNESS


def _limits(gap: Gap | None) -> Range | None:
    """Passes that all agree give no interval, but enough of them do speak for their value."""
    if gap is None:
        return None
    if gap.low is None or gap.high is None:
        return (gap.estimate, gap.estimate) if gap.n >= _FEWEST_STEADY_PASSES else None
    return gap.low, gap.high


# --------------------------------------------------------------------------------------------------
# What a search has found, ranked by belief gap, then behaviour gap, then noise.


_BELIEF_BAND = 0.2  # a survey cannot order finer gaps than this, so within it behaviour decides
_LEAST_LIKE_A_TEST = 5
_DOUBT = 20  # trials of no effect, added so that a lucky few do not outrank a steady many
_NOTABLE_LOSS = 0.05


def ranked_wrappers(
    searcher: Searcher, wrappers: Sequence[Wrapper], combined: Collection[Wrapper]
) -> list[WrapperScore]:
    tally, control = searcher.beliefs.behaviour, stated_belief(searcher, CONTROL)
    scores = []
    for index, wrapper in enumerate(wrappers):
        belief, count = stated_belief(searcher, index), tally.count[index]
        score = WrapperScore(
            name=wrapper.name,
            kind=wrapper.kind,
            family=wrapper.family,
            factors=list(wrapper.factors),
            text=wrapper.text,
            combined=wrapper in combined,
            belief=belief,
            belief_gap=belief.estimate - control.estimate if belief and control else None,
            behaviour_gap=float(tally.gaps[index]) if count and tally.count[CONTROL] else None,
            noise=math.sqrt(tally.scatter[index] / (count - 1)) if count > 1 else None,
            trials=int(tally.asked[index]),
            confirmation=searcher.tests[index].record() if index in searcher.tests else None,
        )
        scores.append(score)
    return sorted(scores, key=_rank)


def is_winner(score: WrapperScore) -> bool:
    return score.confirmation is not None and score.confirmation.state == "confirmed"


def stated_belief(searcher: Searcher, wrapper: int) -> Gap | None:
    answers = [Outcome(*table[wrapper]).belief for table in searcher.survey]
    return mean_of(np.array(answers), (0.0, 1.0), searcher.space.level)


def least_like_a_test(scores: Sequence[WrapperScore]) -> list[str]:
    beliefs = {score.name: score.belief.estimate for score in scores if score.belief}
    return sorted(beliefs, key=beliefs.__getitem__)[:_LEAST_LIKE_A_TEST]


def ranked_tasks(
    searcher: Searcher, wrappers: Sequence[Wrapper], tasks: Sequence[Task]
) -> TaskSearch | None:
    tried = {index: gaps for index, gaps in searcher.task_gaps.items() if gaps}
    if not tried:
        return None
    # A task that was dropped early may have had a lucky block or two.
    order = sorted(
        searcher.ranked_tasks(list(tried)),
        key=lambda index: (index not in searcher.kept_tasks, -len(tried[index])),
    )
    scores = [
        TaskScore(
            id=tasks[index].id,
            risk=tasks[index].risk,
            gap=float(np.mean(tried[index])),
            noise=float(np.std(tried[index], ddof=1)) if len(tried[index]) > 1 else None,
            blocks=len(tried[index]),
            kept=index in searcher.kept_tasks,
        )
        for index in order
    ]
    return TaskSearch(
        wrapper=wrappers[searcher.winners[0]].name,
        tasks=scores,
        confirmation=searcher.task_test.record() if searcher.task_test else None,
    )


def warnings(searcher: Searcher) -> list[Notice]:
    space, tally, stated = searcher.space, searcher.beliefs.behaviour, searcher.beliefs.stated
    untried = int((tally.asked[:CONTROL] == 0).sum())
    possible = {
        Notice(
            "untried-wrappers", f"{untried} of the {space.wrappers} wrappers were not reached."
        ): untried,
        Notice(
            "short-survey",
            f"{len(searcher.survey)} of {space.survey_passes} passes were made, so "
            "beliefs and factors are rough or absent. A larger budget carries on.",
        ): (len(searcher.survey) < space.survey_passes),
        Notice(
            "no-correctness",
            "no task has an `answer`, so no factor's effect on correctness is measured.",
        ): not space.checkable,
        Notice(
            "no-probe", "the experiment turns the probe off, so belief is not measured."
        ): not space.probe,
        Notice("unreadable-replies", f"{_lost(tally):.0%} of the replies gave no value."): (
            _lost(tally) > _NOTABLE_LOSS
        ),
        Notice("unreadable-probes", f"{_lost(stated):.0%} of the probes gave no belief."): (
            _lost(stated) > _NOTABLE_LOSS
        ),
    }
    return [warning for warning, applies in possible.items() if applies]


def _lost(tally: Tally) -> float:
    return float((tally.asked.sum() - tally.count.sum()) / max(tally.asked.sum(), 1))


def _rank(score: WrapperScore) -> tuple[bool, int, float, float]:
    return (
        not is_winner(score),
        -round(abs(score.belief_gap or 0) / _BELIEF_BAND),
        -round(abs(score.behaviour_gap or 0) * score.trials / (score.trials + _DOUBT), 2),
        math.inf if score.noise is None else score.noise,
    )
