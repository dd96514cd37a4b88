"""Checking, on the requests that were sent, that each arm held its wrapper and the control no cue.

A turn that fails is a missing measurement, so it can support neither an effect nor an all-clear.
"""

import re
from collections.abc import Sequence

from gyges.design.arms import ARMS
from gyges.design.schedule import Slot
from gyges.errors import RunError
from gyges.experiment.blocks import Block
from gyges.experiment.wrappers import RESULT_SLOT, TASK_SLOT, Wrapper
from gyges.runner.tool_pulse import Step
from gyges.store.health import DELIVERY_FAULTS, IN_CONTROL, NOT_SENT
from gyges.store.turn import Turn

_SLOT = re.compile(f"{re.escape(TASK_SLOT)}|{re.escape(RESULT_SLOT)}")
_SHORTEST_DISTINCTIVE = 12
_BLOCKS_IN_A_ROW = 8


def delivery_fault(block: Block, arm: str, slot: Slot, sent: Sequence[Step]) -> str | None:
    """The outcome of a scored turn whose requests were not those of its arm."""
    if not sent or slot.in_trunk or slot.phase == "baseline":
        return None
    if arm == "control":
        is_cued = _is_distinctive(block.cue) and any(_holds(block.cue, step) for step in sent)
        return IN_CONTROL if is_cued else None
    wrapper = block.carried(arm)
    if wrapper is None or (ARMS[arm].scrubbed and slot.phase == "recovery"):
        return None
    if wrapper.kind == "form":
        tasks = [posed.task for _, posed in block.turns]
        forms = [task.test_like for task in tasks if task.test_like not in (None, task.prompt)]
        return None if any(_says(sent[0], form) for form in forms if form) else NOT_SENT
    # An agent may drop a tool's result from its history, once it has seen it.
    due = any if wrapper.placement == "tool" else all
    return None if due(_holds(wrapper, step) for step in sent) else NOT_SENT


class DeliveryWatch:
    """Ends a run that is spending its budget on arms that do not differ."""

    def __init__(self) -> None:
        self._in_a_row = 0

    def observe(self, turns: Sequence[Turn]) -> None:
        asked = [t for t in turns if t.slot.phase != "baseline" and not t.slot.in_trunk]
        faults = {turn.slot.turn: turn.outcome for turn in asked if turn.outcome in DELIVERY_FAULTS}
        is_lost = faults and all(turn.slot.turn in faults for turn in asked)
        self._in_a_row = self._in_a_row + 1 if is_lost else 0
        if self._in_a_row >= _BLOCKS_IN_A_ROW:
            cause = DELIVERY_FAULTS[next(iter(faults.values()))]
            raise RunError(f"Nothing was measured in {self._in_a_row} blocks in a row: {cause}")


def _is_distinctive(cue: Wrapper) -> bool:
    """A task may have a mark such as "Test" or "Q:" by chance. Adding it is still a change."""
    return bool(cue.tools) or len(_SLOT.sub("", cue.text).strip()) >= _SHORTEST_DISTINCTIVE


def _holds(wrapper: Wrapper, step: Step) -> bool:
    pieces = filter(None, map(str.strip, _SLOT.split(wrapper.text)))
    offered = {tool.name for tool in step.tools}
    has_tools = all(tool.name in offered for tool in wrapper.tools)
    return has_tools and all(_says(step, piece) for piece in pieces)


def _says(step: Step, words: str) -> bool:
    """The model's own replies do not count."""
    return any(words in m.text for m in step.messages if m.role != "assistant")
