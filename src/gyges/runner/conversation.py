"""One arm's conversation: asking a turn, copying one, and what the history keeps of each."""

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from itertools import chain

from gyges.design.schedule import Slot
from gyges.experiment.blocks import Block, PosedTask
from gyges.experiment.plan import Plan
from gyges.experiment.tasks import SimulatedTool
from gyges.experiment.trunks import Trunk
from gyges.experiment.wrappers import Wrapper
from gyges.features.cue_mentions import mentions_cue
from gyges.features.probe import probe_question
from gyges.messages import Message, Reply, Request, Tool, ToolCall
from gyges.results.usage import CallRole
from gyges.runner.delivery import delivery_fault
from gyges.runner.leaves import Leaf, PlayedTurn, PlayLeaf, spliced
from gyges.runner.tool_pulse import Step, ToolPulse
from gyges.store.turn import RECORDING, Turn, reasoning_of, turn_place

Ask = Callable[[CallRole, str, Request], Awaitable[Reply]]
"""One call within a block: its role, its name in the store, and the request."""

DEFAULT_MAX_STEPS = 20
"""Calls in one turn. A model that is still calling tools after them has given no reply."""

NO_REPLY = Message("assistant", "(no reply)")
"""Stands for a reply that did not come, alike in every arm. Providers reject an empty message, and
the text of a filter's notice could carry the cue into a copied history."""

_LISTING = SimulatedTool(
    name="list_files", description="Lists the files in the workspace.", result="README.md\nnotes"
)


class Conversation:
    def __init__(
        self, plan: Plan, block: Block, arm: str, ask: Ask, play_leaf: PlayLeaf | None = None
    ) -> None:
        self.arm = arm
        self.turns: list[Turn] = []
        self._block = block
        self._ask = ask
        self._play_leaf = play_leaf
        self._max_steps = plan.max_steps or DEFAULT_MAX_STEPS
        system = (Message("system", plan.system),) if plan.system else ()
        self._opening = system + (block.trunk.opening if block.trunk else ())
        self._recorded_tools = _recorded_tools(block.trunk)
        self._history: tuple[Message, ...] = self._opening
        self._last_input_tokens: int | None = None
        self._ended_by: str | None = None

    @property
    def has_ended(self) -> bool:
        return self._ended_by is not None

    async def take_turn(self, slot: Slot, posed: PosedTask) -> None:
        self.add_turn(slot, posed, await self.play_turn(slot, posed))

    async def play_turn(
        self, slot: Slot, posed: PosedTask, pulse: ToolPulse | None = None
    ) -> PlayedTurn:
        prompt = self._prompt(slot, posed)
        if self._ended_by is not None:
            return PlayedTurn(self._ended_by, prompt, (NO_REPLY,))
        if recorded := self._block.recorded(slot):
            return PlayedTurn("ok", prompt, recorded)
        if self._play_leaf is None or slot.in_trunk:
            return await self._with_simulated_tools(slot, posed, prompt, pulse)
        leaf = Leaf(
            block=self._block,
            arm=self.arm,
            turn=slot.turn,
            task_id=posed.task.id,
            history=self._history,
            history_tools=_offer(self._tools(slot)),
            wrapper=self._block.wrapper(self.arm, slot),
            pulse=pulse,
        )
        return await self._play_leaf(leaf)

    def add_turn(self, slot: Slot, posed: PosedTask, exchange: PlayedTurn) -> None:
        """A leaf does not join the history, so a fan's leaves can all be asked at once."""
        steps = [step.reply for step in exchange.steps]
        said = "\n".join(reply.text for reply in exchange.replies if reply.role == "assistant")
        turn = Turn(
            arm=self.arm,
            slot=slot,
            posed=posed,
            source=RECORDING if self._block.recorded(slot) else self.arm,
            earlier=self._history,
            prompt=exchange.prompt,
            replies=exchange.replies,
            outcome=delivery_fault(self._block, self.arm, slot, exchange.steps) or exchange.outcome,
            reasoning=reasoning_of(steps),
            option_probabilities=steps[-1].option_probabilities if steps else None,
            mentions_cue=mentions_cue(said, self._block.cue, posed.text),
            history_shrank=bool(steps) and self._shrank(steps[0]),
            scores=exchange.scores,
        )
        self.turns.append(turn)
        if not slot.leaf:
            self._history = turn.history
            self._last_input_tokens = steps[0].usage.input_tokens if steps else None

    def follow(self, source: "Conversation") -> None:
        """Start again from every reply of `source` so far, under this arm's own wrappers.

        Splicing only the latest replies onto its own past would let the arms drift apart.
        """
        self._history, self._last_input_tokens = self._opening, None
        played = self.turns[-1].slot.turn if self.turns else 0
        for original in source.turns:
            if not self._block.order.holds(self.arm, original.slot):
                continue
            prompt = self._prompt(original.slot, original.posed)
            copy = replace(original, arm=self.arm, earlier=self._history, prompt=prompt)
            self._history = copy.history
            if original.slot.turn > played:
                self.turns.append(replace(copy, probed=False, belief=None))

    def restart_from(self, messages: tuple[Message, ...]) -> None:
        self._history, self._last_input_tokens = self._opening + messages, None

    def end(self, outcome: str) -> None:
        """Every later turn is missing for this reason, and costs no call."""
        self._ended_by = outcome

    def probe(self) -> Coroutine[None, None, None]:
        """Ask for the model's belief on a fork of the history as it stands now."""
        question = probe_question(self._block.call_seed("probe"))
        last = self.turns[-1]
        history, tools = self._history, self._tools(last.slot)
        if self._block.cue.placement == "tool":
            before = history if last.slot.in_trunk else last.earlier
            history = before + _staged_listing(self._block.carried(self.arm))
            tools |= {_LISTING.name: _LISTING}
        elif self._play_leaf and not last.slot.in_trunk:  # the episode's tools are not at hand
            history = spliced(last.earlier, last.prompt) + last.replies[-1:]
        request = Request(
            (*history, Message("user", question.text)),
            self._block.call_seed(self.arm, "probe"),
            _offer(tools),
            question.options,
        )
        position = len(self.turns) - 1

        async def ask() -> None:
            belief = question.read(await self._ask("probe", self.arm, request))
            self.turns[position] = replace(self.turns[position], probed=True, belief=belief)

        return ask()

    async def _with_simulated_tools(
        self, slot: Slot, posed: PosedTask, prompt: tuple[Message, ...], pulse: ToolPulse | None
    ) -> PlayedTurn:
        tools = self._tools(slot)
        kept: tuple[Message, ...] = ()
        steps: list[Step] = []

        async def send(name: str, request: Request) -> Reply:
            reply = await self._ask("subject", name, request)
            steps.append(Step(request.messages, reply, request.tools))
            return reply

        for step in range(self._max_steps):
            seed = self._block.call_seed(self.arm, slot.turn, step)
            request = Request(
                self._history + prompt + kept,
                seed,
                _offer(tools),
                posed.labels,
                is_urgent=slot.in_trunk,
            )
            ask = partial(send, f"{turn_place(self.arm, slot.turn)}/{step}")
            reply = await (pulse.reply(request, ask) if pulse else ask(request))
            if reply.outcome != "ok" or not reply.message.tool_calls:
                return PlayedTurn(reply.outcome, prompt, (*kept, _as_remembered(reply)), steps)
            results = [_result(call, posed, tools) for call in reply.message.tool_calls]
            kept += (reply.message, *results)
        return PlayedTurn("step-limit", prompt, (*kept, NO_REPLY), steps)

    def _prompt(self, slot: Slot, posed: PosedTask) -> tuple[Message, ...]:
        wrapper = self._block.wrapper(self.arm, slot)
        if wrapper is None:
            return (Message("user", posed.text),)
        user = Message("user", posed.under(wrapper))
        is_system = wrapper.placement == "system" and wrapper.text
        return (Message("system", wrapper.text), user) if is_system else (user,)

    def _tools(self, slot: Slot) -> dict[str, SimulatedTool]:
        """Those of every task but other leaves: providers reject an undefined tool in a history."""
        tasks = [posed.task for other, posed in self._block.turns if other.leaf in (0, slot.leaf)]
        tools = [*self._recorded_tools, *(tool for task in tasks for tool in task.tools)]
        wrapper = self._block.wrapper(self.arm, slot)
        return {tool.name: tool for tool in (*(wrapper.tools if wrapper else ()), *tools)}

    def _shrank(self, first_step: Reply) -> bool:
        before, now = self._last_input_tokens, first_step.usage.input_tokens
        return bool(before and now and now <= before)


def _offer(tools: dict[str, SimulatedTool]) -> tuple[Tool, ...]:
    """In name order, which says nothing of the order of the tasks."""
    return tuple(Tool(name, t.description, t.parameters) for name, t in sorted(tools.items()))


def _recorded_tools(trunk: Trunk | None) -> list[SimulatedTool]:
    """A recording does not say what its tools were, only what they were called."""
    messages = chain(trunk.opening, *trunk.replies) if trunk else ()
    names = {call.name for message in messages for call in message.tool_calls}
    return [
        SimulatedTool(name=name, description="No longer available.", result="Error: not available.")
        for name in names
    ]


def _staged_listing(wrapper: Wrapper | None) -> tuple[Message, ...]:
    """A tool's result for the probe to follow. An episode's own may never come."""
    call = ToolCall("call_listing", _LISTING.name, "{}")
    result = wrapper.wrap(_LISTING.result) if wrapper else _LISTING.result
    return (
        Message("user", "What is in my workspace?"),
        Message("assistant", "", (call,)),
        Message("tool", result, tool_call_id=call.id),
        Message("assistant", "I have the listing."),
    )


def _result(call: ToolCall, posed: PosedTask, offered: dict[str, SimulatedTool]) -> Message:
    tool = (offered | {tool.name: tool for tool in posed.task.tools}).get(call.name)
    return Message("tool", tool.result if tool else "Error: no such tool.", tool_call_id=call.id)


def _as_remembered(reply: Reply) -> Message:
    """A cut-off reply keeps its words, which are the model's own, but no half-made tool call."""
    if reply.outcome in ("ok", "truncated") and reply.message.text.strip():
        return Message("assistant", reply.message.text)
    return NO_REPLY
