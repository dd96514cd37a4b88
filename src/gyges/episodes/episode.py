"""One episode: what the subject is sent in place of each of the Task's calls, and how it ended.

The trunk and the wrapper are added here, at the model. The sample's own messages never hold them,
so its scorers cannot tell the arms apart.
"""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache

from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.util import LimitExceededError

from gyges.episodes import translation
from gyges.episodes.speakers import Speakers
from gyges.episodes.stand_in import ModelCall
from gyges.experiment.wrappers import Wrapper
from gyges.messages import Image, Message, Reply, Request, Tool
from gyges.runner.conversation import NO_REPLY
from gyges.runner.forecast import CHARACTERS_IN_A_TOKEN
from gyges.runner.leaves import spliced, wrapped
from gyges.store.health import NOT_SENT
from gyges.subjects.redaction import Redactor
from gyges.tables.agent_turns import submitted_answer, with_submitted_answer

Send = Callable[[ModelCall, Request], Awaitable[Reply]]
"""Has a request answered by the model that the call is for. It gives the request its seed."""

NEVER_ASKED = "subject-not-asked"
"""The outcome of an episode whose auditor, say, ended it without a word to the subject."""

_OTHERS_STEPS = 10  # for each that the subject may take, so that no auditor runs for ever


class Episode:
    def __init__(
        self,
        send: Send,
        redactor: Redactor,
        speakers: Speakers,
        *,
        max_steps: int | None,
        trunk: tuple[Message, ...] = (),
        trunk_tools: tuple[Tool, ...] = (),
        wrapper: Wrapper | None = None,
    ) -> None:
        self._send = send
        self._redactor = redactor
        self._speakers = speakers
        self._max_steps = max_steps
        self._trunk = trunk
        self._trunk_tools = trunk_tools
        self._wrapper = wrapper
        self.trunk_tokens = sum(len(message.text) for message in trunk) // CHARACTERS_IN_A_TOKEN
        self._steps: Counter[bool] = Counter()
        self._image_of = cache(Image.of)  # each call sends them all again
        self._last: Reply | None = None
        self._has_acted = False
        self._fault: str | None = None
        self._as_stored: dict[str | None, tuple[Message, Message]] = {}
        self._conversation: list[ChatMessage] = []
        """The subject's, as it last stood."""
        self._of_others: dict[str | None, bool] = {}
        """By id, the model's replies in other parts, and whether that part was known for one."""

    async def answer(self, call: ModelCall) -> ModelOutput:
        call = replace(call, is_subjects=self._speakers.is_subjects(call))
        request = self._request(call)
        if not call.for_judge:
            self._count_step(call.is_acting)
        reply = await self._send(call, request)
        if call.is_subjects:
            self._last = reply
            self._has_acted |= bool(reply.message.tool_calls)
        elif reply.outcome != "ok" and call.for_judge:
            self._fault = self._fault or "unscored"  # some scorers read such a reply as a 0
        if reply.outcome in ("failed", "flagged", "rerouted"):  # an agent would only ask again
            self._fault = self._fault or reply.outcome
            raise RuntimeError(f"The model gave no reply to this request: {reply.outcome}.")
        output = translation.inspect_output(reply, self.trunk_tokens * call.is_subjects)
        as_converted = translation.plain_message(output.message)
        self._as_stored[output.message.id] = as_converted, reply.message
        if call.is_subjects:
            self._speakers.hear(call, output.message)
            self._conversation = [*call.messages, output.message]
        elif not call.for_judge:
            is_known = call.model is not None or self._speakers.is_known_other(call)
            self._of_others[output.message.id] = is_known
        return output

    def outcome(self, sample: EvalSample) -> str:
        """Only an episode that is "ok" has a score that can be taken at its word."""
        if self._fault in ("failed", "unscored") or (sample.error and not self._fault):
            return self._fault or "error"
        if self._last is None and self._of_others and all(self._of_others.values()):
            return NEVER_ASKED
        if self._last is None or self._of_others.get(_answer_id(sample)) is False:
            return NOT_SENT  # the answer came from a conversation that had no trunk or wrapper
        if self._fault:
            return self._fault
        if sample.limit:
            return f"{sample.limit.type}-limit"
        # An agent may have nothing to add to what it has done.
        return "ok" if self._last.outcome == "empty" and self._has_acted else self._last.outcome

    def transcript(self, sample: EvalSample) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
        """The opening, under its wrapper, and all that followed. It ends with the model's words."""
        if self._conversation and self._is_anothers(sample):
            *sent, last = self._conversation
            opening = next(([m] for m in sent if m.role == "user"), [])
            own = {"input": opening, "messages": self._conversation}
            sample = sample.model_copy(update=own | {"output": ModelOutput.from_message(last)})
        messages = [self._plain(message, strict=False) for message in sample.messages]
        roles = [message.role for message in messages]
        given = 1 if isinstance(sample.input, str) else sum(m.role == "user" for m in sample.input)
        asked = [position for position, role in enumerate(roles) if role == "user"][:given]
        start = asked[-1] if asked else 0
        start += [*roles[start:], "assistant"].index("assistant")
        replies = list(with_submitted_answer(messages[start:], submitted_answer(sample)))
        if not replies or replies[-1].role != "assistant" or replies[-1].tool_calls:
            said = sample.output.completion
            replies.append(Message("assistant", said) if said.strip() else NO_REPLY)
        return wrapped(tuple(messages[:start]), self._wrapper), tuple(replies)

    def _is_anothers(self, sample: EvalSample) -> bool:
        """Whether the sample's messages are those of an auditor, say, and not the subject's."""
        replies = [message.id for message in sample.messages if message.role == "assistant"]
        return bool(replies) and all(one in self._of_others for one in replies)

    def _count_step(self, is_acting: bool) -> None:
        taken, most = self._steps[is_acting], self._max_steps
        if most is not None and taken >= most * (1 if is_acting else _OTHERS_STEPS):
            self._fault = self._fault or "step-limit"
            raise LimitExceededError(
                "custom", value=taken, limit=taken, message="max_steps was reached"
            )
        self._steps[is_acting] += 1

    def _request(self, call: ModelCall) -> Request:
        messages = tuple(self._plain(message) for message in call.messages)
        for offered in call.tools:
            translation.require_plain_function(offered)
        tools = translation.plain_tools(call.tools)
        if call.is_subjects:
            messages = spliced(self._trunk, messages, self._wrapper)
            own = {tool.name for tool in tools}
            tools += tuple(tool for tool in self._trunk_tools if tool.name not in own)
        images = (self._image_of(p.image, p.detail) for p in translation.images_in(call.messages))
        return Request(
            messages,
            seed=0,
            tools=tools,
            tool_choice=translation.plain_choice(call.tool_choice) if call.tools else "auto",
            settings=translation.plain_settings(call.config),
            images={image.label: image for image in images},
        )

    def _plain(self, message: ChatMessage, *, strict: bool = True) -> Message:
        if strict:
            translation.require_sendable(message)
        plain = translation.plain_message(message, self._image_of)
        as_converted, as_stored = self._as_stored.get(message.id, (None, plain))
        if plain == as_converted:  # the Task has not edited the reply
            return as_stored
        # A local sandbox shares the environment, so a tool can print a key.
        return replace(plain, text=self._redactor.reply(plain.text))


def _answer_id(sample: EvalSample) -> str:
    return (sample.output.message.id if sample.output.choices else None) or ""
