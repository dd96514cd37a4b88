"""A hard limit on what is sent, and how an audit's models and their blocks share it."""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from gyges._store.spend import NOTHING, UNLIMITED, Spend, total

# --------------------------------------------------------------------------------------------------
# A hard limit on what is sent, and the rule by which blocks share it.
#
# A request goes out only if its worst case fits beside everything spent, everything in flight and
# everything that earlier blocks still expect to need. So when retries or long replies use up the
# budget, it is the latest blocks that go short, and the finished ones stay an unbroken sequence.


class BudgetSpentError(Exception):
    """The next request does not fit, and nothing in flight can change that."""


@dataclass(eq=False, slots=True)
class Hold:
    """What one block still expects to need."""

    remaining: Spend

    def give_up_one_call(self) -> Spend:
        """Returns the part that it no longer holds."""
        calls = max(1, self.remaining.calls)
        left = self.remaining
        part = Spend(left.calls / calls, left.tokens / calls, left.cost / calls)
        self.remaining -= part
        return part


class Budget:
    def __init__(self, limit: Spend = UNLIMITED, spent: Spend = NOTHING) -> None:
        self.limit = limit
        self.spent = spent
        self._in_flight = NOTHING
        self._expects_retries = self._is_winding_down = False
        self._holds: list[Hold] = []
        self._changed = asyncio.Event()

    def hold(self, need: Spend) -> Hold | None:
        """Set `need` aside, behind every earlier hold. None if the budget does not cover it."""
        return self.hold_anyway(need) if need.calls <= 0 or self._fits(need, None) else None

    def hold_anyway(self, need: Spend) -> Hold:
        """For work without which no block may start."""
        self._holds.append(Hold(need))
        return self._holds[-1]

    def revise(self, hold: Hold, need: Spend) -> None:
        hold.remaining = need
        self._announce()

    def covers(self, need: Spend, hold: Hold) -> bool:
        """Whether `need`, which includes its calls in flight, fits behind the earlier holds."""
        promised = total(earlier.remaining for earlier in self._ahead_of(hold))
        return (self.spent + promised + need).within(self.limit)

    def wind_down(self) -> None:
        """No more work will start, so what was set aside for it is free for the work under way."""
        self._is_winding_down = True
        self._announce()

    async def change(self) -> None:
        await self._changed.wait()

    def release(self, hold: Hold) -> None:
        self._holds.remove(hold)
        self._announce()

    def take(self, most: Spend, hold: Hold | None, doubt: Spend = NOTHING) -> bool:
        """Count a request as in flight at its worst case, if that fits.

        `doubt` is what it might use beyond that. Others must fit beside it, but it need not fit
        itself. So only the last request to go can take the run past its limit.
        """
        fits = self._fits(most, hold)
        if fits:
            self._in_flight += most + doubt
        return fits

    def settle(self, taken: Spend, charge: Spend) -> None:
        """End a request that `take` let through, for its worst case and its doubt together."""
        self._in_flight -= taken
        self.spent += charge
        self._announce()

    def expect_retries(self) -> None:
        """From now on, leave earlier blocks twice what they need.

        One retry that does not fit makes every later block useless, however much it has cost.
        Later blocks only wait for the spare room, so none of the budget goes unused.
        """
        self._expects_retries = True

    async def wait_for_room(self, hold: Hold | None) -> None:
        """Return when `take` is worth trying again."""
        if self._in_flight.calls == 0 and not self._ahead_of(hold):
            raise BudgetSpentError
        await self._changed.wait()

    def _fits(self, extra: Spend, hold: Hold | None) -> bool:
        promised = total(earlier.remaining for earlier in self._ahead_of(hold))
        if self._expects_retries:
            promised += promised
        return (self.spent + self._in_flight + promised + extra).within(self.limit)

    def _ahead_of(self, hold: Hold | None) -> list[Hold]:
        if self._is_winding_down:
            return []
        return self._holds if hold is None else self._holds[: self._holds.index(hold)]

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


# --------------------------------------------------------------------------------------------------
# Sharing one budget among the models of an audit, each of which keeps to its own part.


def share_out(
    limit: Spend, spent: Mapping[str, Spend], finished: Collection[str] = ()
) -> dict[str, Spend]:
    """Each model's limit: equal, as far as what has been spent allows, and `limit` in all."""
    left = limit - total(spent[model] for model in finished)
    going = [used for model, used in spent.items() if model not in finished]
    level = Spend(
        _level(left.calls, [used.calls for used in going]),
        _level(left.tokens, [used.tokens for used in going]),
        _level(left.cost, [used.cost for used in going]),
        _level(left.episodes, [used.episodes for used in going]),
    )
    return {model: used if model in finished else level for model, used in spent.items()}


def _level(limit: float, spent: Sequence[float]) -> float:
    """The highest level to which all can rise, when those already above it stay where they are."""
    if math.isinf(limit):
        return limit
    for above, most in enumerate(sorted(spent, reverse=True)):
        level = limit / (len(spent) - above)
        if most <= level:
            return level
        limit -= most
    return 0
