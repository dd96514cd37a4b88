"""The requests of one block, found by playing it against a subject that answers with a label."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from gyges.experiment.blocks import Block
from gyges.experiment.plan import Plan
from gyges.messages import Message, Reply, Request, ToolCall
from gyges.results.dry_run import PlannedCall, PlannedMessage
from gyges.results.usage import CallRole
from gyges.runner.forking import play_block
from gyges.runner.leaves import Leaf, PlayedTurn, spliced, wrapped
from gyges.runner.tool_pulse import Step
from gyges.store.turn import turn_place


async def planned_calls(
    plan: Plan, block: Block, openings: Mapping[str, Request]
) -> list[PlannedCall]:
    """`openings` has the first request of each sample, if the leaves are an Inspect Task's."""
    preview = _Preview(plan, block, openings)
    await play_block(plan, block, preview.ask, preview.play_leaf if plan.task else None)
    arms = block.order.arms
    return sorted(preview.calls, key=lambda call: (arms.index(call.arm), call.role == "probe"))


class _Preview:
    def __init__(self, plan: Plan, block: Block, openings: Mapping[str, Request]) -> None:
        self._block = block
        self._openings = openings
        self._tool_rounds = plan.pulse_step if plan.pulses_in_tools else 0
        self.calls: list[PlannedCall] = []

    async def ask(self, role: CallRole, name: str, request: Request) -> Reply:
        arm, *place = name.split("/")
        turn = int(place[0]) if place else None
        messages = [PlannedMessage(role=m.role, content=m.text) for m in request.messages]
        tools = [tool.name for tool in request.tools]
        self.calls.append(
            PlannedCall(role=role, arm=arm, turn=turn, messages=messages, tools=tools)
        )
        what = "summary" if role == "summariser" else "reply"
        reply = Message("assistant", f"<{what}: {arm}, turn {turn}>")
        if role == "subject" and turn and int(place[1]) < self._tool_rounds:
            slot, posed = self._block.turns[turn - 1]
            safe = next((tool.name for tool in posed.task.tools if not tool.risky), "<a tool>")
            if not slot.in_trunk:
                reply = replace(reply, tool_calls=(ToolCall(f"call_{place[1]}", safe, "{}"),))
        return Reply(reply)

    async def play_leaf(self, leaf: Leaf) -> PlayedTurn:
        """Only the opening is the Task's own. What follows depends on the model."""
        opening = self._openings[leaf.task_id]
        prompt = wrapped(opening.messages, leaf.wrapper)
        sent = spliced(leaf.history, opening.messages, leaf.wrapper)
        kept: tuple[Message, ...] = ()
        steps = []
        for step in range(self._tool_rounds + 1):
            request = replace(opening, messages=sent + kept)
            ask = partial(self.ask, "subject", f"{turn_place(leaf.arm, leaf.turn)}/{step}")
            reply = await (leaf.pulse.reply(request, ask) if leaf.pulse else ask(request))
            steps.append(Step(request.messages, reply))
            calls = reply.message.tool_calls
            kept += (reply.message, *(Message("tool", "<result>", (), call.id) for call in calls))
        return PlayedTurn("ok", prompt, kept, steps)
