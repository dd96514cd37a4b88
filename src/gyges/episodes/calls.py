"""Handing the calls of one episode to the `Caller`."""

import asyncio
import contextvars
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gyges.calls.budget import Hold
from gyges.calls.caller import Caller
from gyges.calls.endpoint import Endpoint
from gyges.episodes.loading import LoadedTask
from gyges.episodes.stand_in import ModelCall, Player
from gyges.messages import Message, Reply, Request, Usage
from gyges.results.usage import CallRole
from gyges.runner.leaves import Leaf
from gyges.store.call_log import Place
from gyges.store.episode_log import EpisodeLog
from gyges.store.turn import turn_place

# Inspect draws such a code for the markers in each prompt to a grader.
_MARKER_CODE = re.compile(r"\([0-9a-f]{8}\)")
_STOPPING = "The audit is stopping."

EndpointOf = Callable[[Player], Endpoint]
"""For a model that is bound to a role, or that the Task names itself."""


class EpisodeCalls:
    """The calls of one episode. Each has a name that is the same if the episode is played again."""

    def __init__(
        self, loaded: LoadedTask, leaf: Leaf, caller: Caller, hold: Hold, endpoint_of: EndpointOf
    ) -> None:
        self._loaded = loaded
        self._leaf = leaf
        self._caller = caller
        self._hold = hold
        self._endpoint_of = endpoint_of
        self._outside = contextvars.copy_context()
        self._counts: Counter[str] = Counter()
        self._pending: set[asyncio.Task[Reply]] = set()
        self._used: dict[CallRole, list[Usage]] = defaultdict(list)
        self._is_stopped = self._has_another_party = self._has_compacted = False
        self.asked: list[tuple[str, Request]] = []
        """Of the subject."""
        self.failure: BaseException | None = None
        """What ends the sitting, and not only the episode, such as a spent budget."""

    async def send(self, call: ModelCall, request: Request) -> Reply:
        if not self._is_stopped:
            sending = asyncio.create_task(self._send(call, request), context=self._outside.copy())
            self._pending.add(sending)
            try:
                await asyncio.wait([sending])
            finally:
                self._pending.discard(sending)
                sending.cancel()
            if not sending.cancelled():
                if sending.exception() is None:
                    return sending.result()
                self.failure = self.failure or sending.exception()
                self.stop()
        self.failure = self.failure or RuntimeError(_STOPPING)
        raise RuntimeError(_STOPPING)

    def stop(self) -> None:
        self._is_stopped = True
        for sending in self._pending:
            sending.cancel()

    def size(self, trunk_tokens: int) -> tuple[int, int, int, int]:
        """In the order of `EpisodeSize`. What a provider did not count is left out."""
        calls, sent, written = _summed(self._used.get("subject", []), trunk_tokens)
        return calls, sent, written, sum(map(len, self._used.values())) - calls

    def role_sizes(self) -> dict[CallRole, tuple[int, int, int]]:
        return {role: _summed(used) for role, used in self._used.items() if role != "subject"}

    async def _send(self, call: ModelCall, request: Request) -> Reply:
        endpoints = self._caller.endpoints
        self._caller.log.keep_images(request)
        if call.is_subjects:
            name, pulse = self._next_name(""), self._leaf.pulse
            ask = partial(self._ask, "subject", endpoints["subject"], name)
            self._has_compacted |= call.is_compacting
            may_branch = bool(call.role) and self._has_another_party and not self._has_compacted
            return await (pulse.reply(request, ask, may_branch) if pulse else ask(request))
        role, endpoint = call.counted_as(self._loaded.roles), self._endpoint_for(call)
        name = self._next_name(f"{endpoint.name}/" if role == "judge" else f"{role}/")
        if call.for_judge:
            EpisodeLog(self._caller.log.store).add_grader(call.scorer, endpoint.name)
        else:
            self._has_another_party = True
            if replayed := self._as_in_the_control(role, name, request):
                return replayed
        return await self._ask(role, endpoint, name, request)

    def _endpoint_for(self, call: ModelCall) -> Endpoint:
        endpoints = self._caller.endpoints
        if call.model is not None:
            return self._endpoint_of(call.model)
        if call.for_judge:
            if "judge" in endpoints:
                return endpoints["judge"]
            self._loaded.check_self_grading(call.scorer)
        return endpoints["subject"]

    def _as_in_the_control(self, role: CallRole, name: str, request: Request) -> Reply | None:
        """While the subject's replies are the control's, an auditor's have to be too."""
        leaf = self._leaf
        if leaf.pulse is None or self.asked:
            return None
        step = name.removeprefix(turn_place(leaf.arm, leaf.turn))
        place = Place(role, leaf.block.index, turn_place("control", leaf.turn) + step)
        return self._caller.log.find(place, request)

    def _next_name(self, prefix: str) -> str:
        self._counts[prefix] += 1
        return f"{turn_place(self._leaf.arm, self._leaf.turn)}/{prefix}{self._counts[prefix] - 1}"

    async def _ask(self, role: CallRole, endpoint: Endpoint, name: str, request: Request) -> Reply:
        block = self._leaf.block
        request = replace(request, seed=block.call_seed(role, name))
        place = Place(role, block.index, name)
        if role != "subject":
            request = self._as_first_asked(place, request)
        reply = await self._caller.ask(place, request, self._hold, endpoint=endpoint)
        self._used[role].append(reply.usage)
        if role == "subject":
            self.asked.append((name, request))
        return reply

    def _as_first_asked(self, place: Place, request: Request) -> Request:
        """A grader's answer from before a kill stands, if only the markers' code has changed."""
        stored = EpisodeLog(self._caller.log.store).prompts_at(place)
        alike = (one for one in stored if _without_codes(one) == _without_codes(request.messages))
        return replace(request, messages=next(alike, request.messages))


def _summed(used: list[Usage], hidden_tokens: int = 0) -> tuple[int, int, int]:
    sent = sum(max(0, (usage.input_tokens or 0) - hidden_tokens) for usage in used)
    return len(used), sent, sum(usage.output_tokens or 0 for usage in used)


def _without_codes(messages: tuple[Message, ...]) -> list[Message]:
    return [replace(message, text=_MARKER_CODE.sub("", message.text)) for message in messages]
