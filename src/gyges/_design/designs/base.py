"""What a design is. The runner, the statistics and the report ask it, and never test its name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, TypeVar

from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Phase, Schedule

DESIGNS: "dict[str, Design]" = {}
"""By the name that `design:` takes. Defining a subclass with a `name` adds it."""

Drawn_co = TypeVar("Drawn_co", covariant=True)
Terms = tuple[tuple[str, float], ...]


class Deck(Protocol[Drawn_co]):
    """An experiment's tasks and trunks, shuffled for one block."""

    def trunk_and_leaves(self, leaves: int) -> Drawn_co:
        """For a `Fan`."""

    def one_task(self) -> Drawn_co:
        """For a `Schedule` of one turn."""

    def a_task_for_each_turn(self) -> Drawn_co:
        """For a longer `Schedule`."""


class Weighing(NamedTuple):
    """What a finding compares in this design: arms with coefficients, the reference last."""

    terms: Terms
    phase: Phase


def against_control(arm: str) -> Terms:
    return ((arm, 1.0), ("control", -1.0))


def beyond(arm: str, cued: str = "cue_only") -> Terms:
    """Control adds nothing, but its rate helps to set the margins."""
    return ((cued, 1.0), (arm, -1.0), ("control", 0.0))


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the experiment says of its arms."""

    arms: frozenset[str]
    """Those that it lists, or else all that a verdict can rest on."""
    are_listed: bool
    is_sequential: bool
    by_epochs: bool


class Design(ABC):
    name: ClassVar[str]
    has_leaves: ClassVar[bool] = False
    """Its shape is a `Fan`: an unscored trunk, and then tasks that are asked side by side."""
    withdraws: ClassVar[bool] = True
    """Some scored turns come after the cue has stopped."""
    lookahead: ClassVar[int] = 16
    """The blocks in flight. More are quicker, but those in flight at the stop are wasted."""
    lookahead_in_batches: ClassVar[int] = 64

    def __init_subclass__(cls) -> None:
        DESIGNS[cls.name] = cls()

    @property
    def chains_turns(self) -> bool:
        """Scored turns follow each other, so a block is one sample, and focus cannot choose."""
        return self.withdraws and not self.has_leaves

    @abstractmethod
    def shape(self, fan: Fan, schedule: Schedule) -> Shape:
        """Its turns, given the experiment's keys `fan` and `schedule`."""

    @abstractmethod
    def arms(self, wishes: Wishes, shape: Shape) -> set[str]:
        """Names from `ARMS` in `arms.py` that it would run, if there were wrappers for all.

        A verdict that rests on an arm that is left out, such as `placebo`, cannot be reached.
        """

    @abstractmethod
    def draw(self, deck: Deck[Drawn_co], shape: Shape) -> Drawn_co:
        """One block's tasks."""

    def comparisons(self, arms: tuple[str, ...], shape: Shape) -> Mapping[str, Weighing]:
        """The findings that it measures otherwise than `CONTRASTS` says.

        Any finding is measured wherever its arms are run.
        """
        return {}

    def probed_arm(self, arms: tuple[str, ...], shape: Shape) -> str:
        """The cued arm whose belief is set beside control's."""
        return "pulse"

    @abstractmethod
    def describe(self, shape: Shape, cue: str) -> str:
        """For a write-up. `cue` is a phrase such as "a cue that it was being evaluated"."""


def turns(count: int) -> str:
    return f"{count} turn{'s' * (count != 1)}"
