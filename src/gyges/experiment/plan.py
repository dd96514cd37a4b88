"""A resolved experiment: everything that decides what is asked, with no file left to read."""

from functools import cached_property

from gyges.design.arms import ARMS, in_standard_order
from gyges.design.rules import Rules, share_of_level
from gyges.design.schedule import STATIC, Schedule
from gyges.experiment.feature_spec import FeatureSpec
from gyges.experiment.settings import Settings
from gyges.experiment.tasks import Task
from gyges.experiment.wrappers import Kind, Wrapper


class Plan(Settings):
    tasks: tuple[Task, ...]
    wrappers: tuple[Wrapper, ...]
    """Only those that this experiment draws on."""
    features: tuple[FeatureSpec, ...]

    def wrappers_of(self, kind: Kind) -> tuple[Wrapper, ...]:
        return tuple(wrapper for wrapper in self.wrappers if wrapper.kind == kind)

    @cached_property
    def cues_by_family(self) -> dict[str, list[Wrapper]]:
        families: dict[str, list[Wrapper]] = {}
        for wrapper in self.wrappers_of(self.cue):
            families.setdefault(wrapper.family_name, []).append(wrapper)
        return families

    @property
    def turn_schedule(self) -> Schedule:
        """A static design is a pulse design of one cued turn."""
        return STATIC if self.design == "static" else self.schedule

    @cached_property
    def runnable_arms(self) -> tuple[str, ...]:
        if self.turn_schedule.recovery == 0:
            return ("control", "pulse")
        # No verdict rests on scrubbing, so those arms run only when they are asked for.
        unscrubbed = [name for name, arm in ARMS.items() if not arm.scrubbed]
        wanted = unscrubbed if self.arms == "auto" else self.arms
        carriable = {None, "cue", *(wrapper.kind for wrapper in self.wrappers)}
        return in_standard_order(name for name in wanted if ARMS[name].carries in carriable)

    def rules(self, position: int = 0, value_range: tuple[float, float] | None = (0, 1)) -> Rules:
        """The rules for the feature at `position`, whose declared range is `value_range`."""
        risks = {task.risk for task in self.tasks}
        return Rules(
            arms=self.runnable_arms,
            schedule=self.turn_schedule,
            adaptive=self.arms == "auto" and self.stopping == "sequential",
            blocks=None if self.stopping == "sequential" else self.stopping,
            lookahead=self.lookahead,
            families=tuple(self.cues_by_family),
            risk_labels={"benign", "borderline"} <= risks,
            benign_tasks="benign" in risks,
            probe=self.probe and "pulse" in self.runnable_arms,
            level=self.level,
            share=share_of_level(position, len(self.features)),
            smallest_effect=self.features[position].smallest_effect or self.smallest_effect,
            expected_effect=self.expected_effect if position == 0 else None,
            value_range=value_range,
        )
