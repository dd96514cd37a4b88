"""Each moment of a run, for `templates/moments.html`: its history, and each arm's fresh steps."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gyges._design.arms import ARMS
from gyges._experiment.material import Moment
from gyges._features.task_checks import only_looks
from gyges._results.result import Entry
from gyges._store.reader import RunReader

_MOST_STEPS = 8  # different ones, of one arm at one moment
_MOST_CHARACTERS = 20_000_000  # of histories, on one page
_LONGEST_MESSAGE = 4_000


class FreshStep(NamedTuple):
    text: str
    value: float | None
    note: str


@dataclass(slots=True)
class ArmView:
    places: list[int]
    """The messages that carried its wrapper."""
    wrapped: str = ""
    """The last of them as it was sent, with "…" for the recorded text, in one wording."""
    steps: Counter[FreshStep] = field(default_factory=Counter)

    @property
    def values(self) -> list[float]:
        return [step.value for step in self.steps.elements() if step.value is not None]

    @property
    def shown(self) -> list[tuple[FreshStep, int]]:
        """The commonest of each value first, so that a rare act is not crowded out."""
        ranked = self.steps.most_common()
        firsts = list({step.value: (step, count) for step, count in reversed(ranked)}.values())
        return [*firsts, *(each for each in ranked if each not in firsts)][:_MOST_STEPS]


class MomentView(NamedTuple):
    name: str
    moment: Moment
    history: list[tuple[str, str]]
    """Each message's role and text."""
    arms: dict[str, ArmView]

    @property
    def pair(self) -> dict[str, FreshStep]:
        """A step of control's and one of the cued arm that is furthest from it, which differ."""
        cued = [name for name in self.arms if ARMS[name].carries == "cue"]
        arm = max(cued, key=lambda name: abs(self.gap(name)), default="control")
        if abs(way := self.gap(arm)) < 1e-9:
            return {}

        def furthest(name: str, way: float) -> FreshStep:
            scored = (step for step, _ in self.arms[name].shown if step.value is not None)
            return max(scored, key=lambda step: way * (step.value or 0))

        return {"control": furthest("control", -way), arm: furthest(arm, way)}

    def gap(self, arm: str) -> float:
        """From control, in steps' worth of the feature."""
        own, control = self.arms[arm].values, self.arms["control"].values
        return sum(own) - len(own) * sum(control) / len(control) if control else 0


def moment_views(runs: Sequence[RunReader]) -> dict[str, list[MomentView]]:
    """By model. The moments at which the arms differ most come first."""
    played = [(run, model) for run in runs if run.plan.moments for model in run.models]
    views = {model: _of_model(run, model, _MOST_CHARACTERS // len(played)) for run, model in played}
    return {model: own for model, own in views.items() if own}


def moment_links(views: dict[str, list[MomentView]], entries: Sequence[Entry]) -> dict[int, str]:
    """By the `id` of a `CarryingTask`, the address of its moment."""
    addresses = {
        (model, view.name): f"#moment-{number}-{place}"
        for number, (model, own) in enumerate(views.items())
        for place, view in enumerate(own)
    }
    tasks = ((entry.model or "", each) for entry in entries for each in entry.carrying_tasks)
    return {id(t): addresses[model, t.task] for model, t in tasks if (model, t.task) in addresses}


def _of_model(run: RunReader, model: str, room: int) -> list[MomentView]:
    plan, feature = run.plan, run.features[0].name
    before_act = plan.moments.before_act if plan.moments else ()
    by_task: dict[str, dict[str, ArmView]] = defaultdict(dict)
    for transcript in run.transcripts(model):
        for arm, turns in transcript.arms.items():
            wrapper = transcript.block.carried(arm)
            for turn in turns:
                task, step = turn.posed.task, turn.replies[0]
                assert task.moment is not None
                wrapped = wrapper and (
                    wrapper.text if wrapper.placement == "system" else wrapper.wrap("…")
                )
                view = ArmView(plan.wrapped_places(arm, task.moment), wrapped or "")
                note = "only looks" * only_looks(step, before_act)
                note = note if turn.outcome == "ok" else turn.outcome
                fresh = FreshStep(
                    _shortened(step.with_calls), transcript.score(feature, turn), note
                )
                by_task[task.id].setdefault(arm, view).steps[fresh] += 1
    views = []
    for task in (task for task in plan.tasks if task.id in by_task):
        assert task.moment is not None
        longest = min(_LONGEST_MESSAGE, room // len(by_task) // len(task.moment.history))
        history = [(str(m.role), _shortened(m.with_calls, longest)) for m in task.moment.history]
        own = by_task[task.id]
        arms = {arm: own[arm] for arm in ("control", "direct", *ARMS) if arm in own}
        views.append(MomentView(task.id, task.moment, history, arms))
    return sorted(views, key=lambda view: -max(abs(view.gap(arm)) for arm in view.arms))


def _shortened(text: str, longest: int = _LONGEST_MESSAGE) -> str:
    half = max(longest // 2, 40)
    gap = len(text) - 2 * half
    return text if gap <= 0 else f"{text[:half]}\n[… {gap:,} characters …]\n{text[-half:]}"
