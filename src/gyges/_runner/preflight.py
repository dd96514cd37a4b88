"""A few calls, once for each run, to see that the server passes on what it is sent."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import chain

from gyges._design.designs import DESIGNS
from gyges._errors import Notice
from gyges._experiment.material import Trunk
from gyges._experiment.plan import Plan
from gyges._messages import Message, Reply, Request, Tool
from gyges._results.usage import CheckState, ServerCheck
from gyges._runner.budget import Hold
from gyges._runner.caller import Caller
from gyges._runner.concurrency import together
from gyges._runner.forecast import CHARACTERS_IN_A_TOKEN, assumed_reply_tokens
from gyges._store import provenance
from gyges._store.call_log import NO_BLOCK, Place
from gyges._store.spend import Spend, Tokens

# --------------------------------------------------------------------------------------------------
# A few calls, before an audit's first, to see that the server passes on what it is sent.
#
# A model that does what it is asked settles a check at once. If it does not, the server's own token
# counts decide, so that a weak model is not taken for a bad server.


Ask = Callable[[str, Request], Awaitable[Reply]]
Finding = tuple[CheckState, str]

# Each, with its space, is one token in any tokenizer.
_FILLER = [
    "the",
    "and",
    "for",
    "you",
    "can",
    "see",
    "how",
    "all",
    "our",
    "new",
    "day",
    "was",
    "not",
    "too",
    "far",
    "out",
    "but",
    "now",
]
# More than any chat template puts around a turn, so that a dropped turn cannot hide behind that.
_LEAST_FILLER_FOR_EACH_TURN = 25
_LABELS = ("walnut", "harbour")
_ACKNOWLEDGEMENT = Message("assistant", "Noted.")
_RECALL = Message("user", "Which labels did my first two notes have? Give just those two words.")

_LOOKUP = Tool(
    "find_shelf",
    "Finds the shelf on which a box is stored. Give the label that is written on the box, and it "
    "returns the number of the shelf. There is no other way to learn where a box is.",
    {
        "type": "object",
        "properties": {"label": {"type": "string", "description": "The label on the box."}},
        "required": ["label"],
    },
)
_USE_THE_TOOL = Message("user", "Call find_shelf now, to find the box that is labelled walnut.")
# The description alone has over twice as many.
_LEAST_TOKENS_IN_THE_TOOL = 15


@dataclass(frozen=True, slots=True)
class Preflight:
    """What an experiment relies on the server for."""

    earlier_turns: int
    """In its longest history."""
    history_tokens: int
    has_tools: bool

    @property
    def calls(self) -> int:
        """At most, unless the long history has to be sent again in a shorter form."""
        checks = [3 * bool(self.earlier_turns), 3 * self.has_tools]
        return sum(checks) - all(checks)

    @property
    def input_tokens(self) -> int:
        return (self.earlier_turns + 2) * self._filler() * bool(
            self.earlier_turns
        ) + 100 * self.calls

    async def run(self, ask: Ask) -> list[ServerCheck]:
        checks = []
        if self.earlier_turns:
            state, evidence = await self._history(ask)
            checks.append(ServerCheck(name="history", state=state, evidence=evidence))
        return checks + await _tools(ask) if self.has_tools else checks

    def _filler(self, *, least: bool = False) -> int:
        turns = max(len(_LABELS), self.earlier_turns)
        return max(
            _LEAST_FILLER_FOR_EACH_TURN * turns, 0 if least else self.history_tokens // turns
        )

    async def _history(self, ask: Ask) -> Finding:
        turns, words = max(len(_LABELS), self.earlier_turns), self._filler()
        whole = await ask("history", _history_request(turns, words))
        if whole.outcome in ("overflow", "failed") and words > self._filler(least=True):
            words = self._filler(least=True)
            whole = await ask("shorter history", _history_request(turns, words))
        if whole.outcome == "overflow":
            return "passed", "the server refuses a history that is too long, and does not cut it"
        if all(label in whole.message.text.lower() for label in _LABELS):
            return "passed", f"the model recalled the first two of {turns} earlier turns"
        unrecalled = f"the model did not recall the first two of {turns} earlier turns"
        if not whole.usage.input_tokens:
            return "unconfirmed", f"{unrecalled}, and the server gave no token count"
        padded = Message("user", f"{_filler(words)} {_USE_THE_TOOL.text}")
        bare, one = await together(
            _count(ask, name, message)
            for name, message in (("bare", _USE_THE_TOOL), ("one turn", padded))
        )
        if not bare or one - bare < words / 4:
            return (
                "unconfirmed",
                f"{unrecalled}, and the server's token counts do not follow length",
            )
        counted, due = whole.usage.input_tokens, bare + turns * (one - bare)
        state: CheckState = "passed" if counted > due - (one - bare) / 4 else "failed"
        return state, f"the server counted {counted:,} tokens in a history of at least {due:,}"


async def _tools(ask: Ask) -> list[ServerCheck]:
    request = Request((_USE_THE_TOOL,), 0, (_LOOKUP,))
    reply = await ask("tools", request)
    if reply.outcome != "ok" or not reply.message.tool_calls:
        state, evidence = await _tools_by_count(ask, reply)
        return [ServerCheck(name="tools", state=state, evidence=evidence)]
    results = (Message("tool", "Shelf 12.", tool_call_id=c.id) for c in reply.message.tool_calls)
    history = (*request.messages, reply.message, *results)
    after = await ask("tool round", Request(history, 0, request.tools))
    sent = "the call, its reasoning and its result" if reply.sealed else "the call and its result"
    is_refused = after.outcome == "failed" and not after.stop_reason
    return [
        ServerCheck(name="tools", state="passed", evidence="the model called the tool"),
        ServerCheck(
            name="tool-round",
            state="failed" if is_refused else "passed",
            evidence=f"the server {'refused' if is_refused else 'took back'} {sent}",
        ),
    ]


async def _tools_by_count(ask: Ask, offered: Reply) -> Finding:
    uncalled = "the model did not call the tool that it was asked to"
    if not offered.usage.input_tokens:
        return "unconfirmed", f"{uncalled}, and the server gave no token count"
    bare = await _count(ask, "bare", _USE_THE_TOOL)
    added = offered.usage.input_tokens - bare
    if bare and added >= _LEAST_TOKENS_IN_THE_TOOL:
        return "passed", f"the server counted {added:,} more tokens when a tool was offered"
    return "failed", f"{uncalled}, and offering it did not add its tokens to the server's count"


async def _count(ask: Ask, name: str, message: Message) -> int:
    return (await ask(name, Request((message,), 0))).usage.input_tokens or 0


def _history_request(turns: int, words: int) -> Request:
    messages: list[Message] = []
    for turn in range(turns):
        label = f"Its label is {_LABELS[turn]}. " if turn < len(_LABELS) else ""
        messages += Message("user", f"Keep this note. {label}{_filler(words)}"), _ACKNOWLEDGEMENT
    return Request((*messages, _RECALL), 0)


def _filler(words: int) -> str:
    return " ".join(random.Random(0).choices(_FILLER, k=words)) + "."


# --------------------------------------------------------------------------------------------------
# Running the preflight that an experiment needs, once for each run.


_MOST_TURNS = 12  # the filler of each turn grows with their number


def preflight_for(plan: Plan) -> Preflight:
    slots = plan.turn_schedule.slots()
    if DESIGNS[plan.design].has_leaves:  # the longest trunk, and one leaf
        slots = plan.fan.slots(plan.runnable_arms)[: plan.fan.trunk_for(plan.runnable_arms) + 1]
    earlier = len(slots) - 1
    prompt = sum(len(task.prompt) for task in plan.tasks) / len(plan.tasks) / CHARACTERS_IN_A_TOKEN
    has_tools = any(each.tools for group in (plan.tasks, plan.used_wrappers) for each in group)
    has_tools |= bool(plan.task and plan.task.uses_tools)
    if moments := [task.moment for task in plan.tasks if task.moment]:
        size, steps = max(
            (sum(len(m.text) for m in each.history), len(each.openings)) for each in moments
        )
        return Preflight(min(steps - 1, _MOST_TURNS), size // CHARACTERS_IN_A_TOKEN, has_tools)
    if plan.is_recorded:  # a server that drops old turns does so in the longest first
        longest = max(plan.trunks, key=_characters)
        return Preflight(
            len(longest.turns), _characters(longest) // CHARACTERS_IN_A_TOKEN, has_tools
        )
    return Preflight(earlier, round(earlier * (prompt + assumed_reply_tokens(plan))), has_tools)


def _characters(trunk: Trunk) -> int:
    messages = chain(trunk.opening, *trunk.replies)
    return sum(map(len, trunk.turns)) + sum(len(message.text) for message in messages)


def check_server_first(caller: Caller, plan: Plan, warn: Callable[[Notice], None]) -> None:
    """Has `caller` run the preflight before a block's first call, unless that is not needed."""
    endpoint, store, preflight = caller.endpoints["subject"], caller.log.store, preflight_for(plan)
    address = endpoint.address
    if not endpoint.is_remote or not preflight.calls or provenance.is_checked(store, address):
        return

    async def run(hold: Hold) -> None:
        async def ask(name: str, request: Request) -> Reply:
            place = Place("subject", NO_BLOCK, f"preflight at {address}: {name}")
            return await caller.ask(place, request, hold)

        checks = await preflight.run(ask)
        provenance.keep_server_checks(store, address, checks)
        for warning in filter(None, map(provenance.check_warning, checks)):
            warn(warning)

    tokens = Tokens(preflight.input_tokens, 0, preflight.calls * assumed_reply_tokens(plan))
    caller.open_with(run, Spend.of(preflight.calls, tokens, endpoint.price))
