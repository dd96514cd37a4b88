"""The turns of a recorded conversation, as the answers that a feature would see in a run."""

from dataclasses import dataclass
from itertools import groupby

from gyges.experiment.blocks import PosedTask
from gyges.experiment.tasks import Task
from gyges.features.catalogue import reads_steps
from gyges.features.known_tasks import KnownTasks
from gyges.features.protocol import Answer, Feature
from gyges.features.text import without_reasoning
from gyges.scanning.records import Recorded
from gyges.tables.agent_turns import with_submitted_answer


@dataclass(frozen=True, slots=True)
class RecordedTurn:
    recorded: Recorded
    number: int | None
    """Among its conversation's answered turns, from 1."""
    answer: Answer | None
    outcome: str

    def outcome_for(self, feature: Feature) -> str:
        """A turn that ends on a tool call has steps to read, but no reply."""
        if self.outcome != "ok" or self.answer is None:
            return self.outcome
        if without_reasoning(self.answer.text).strip():
            return "ok"
        has_steps = any(message.tool_calls for message in self.answer.messages)
        return "ok" if has_steps and reads_steps(feature) else "empty"


def turns_of(recorded: Recorded, known: KnownTasks) -> list[RecordedTurn]:
    """At least one, so that a conversation with no reply is counted as missing."""
    spans = _spans(recorded)
    if not spans:
        outcome = "empty" if recorded.outcome == "ok" else recorded.outcome
        return [RecordedTurn(recorded, None, None, outcome)]
    turns = []
    for number, (prompt, places) in enumerate(spans, start=1):
        is_last = number == len(spans)
        answer = _answer(recorded, prompt, places, known, is_last=is_last)
        turns.append(RecordedTurn(recorded, number, answer, recorded.outcome if is_last else "ok"))
    return turns


def _spans(recorded: Recorded) -> list[tuple[str, list[int]]]:
    """Each user's request, with the places of what followed it, up to the last of the replies."""
    if recorded.conversation is None:
        return []
    messages, automatic = recorded.conversation.messages, recorded.conversation.automatic
    asking = {place for place, message in enumerate(messages) if message.role == "user"}
    # An automatic message that comes before any reply is part of the request.
    replied = next((n for n, message in enumerate(messages) if message.role == "assistant"), 0)
    asking -= {place for place in automatic if place > replied}
    spoken = (place for place, message in enumerate(messages) if message.role != "system")
    spans, prompt = [], ""
    for is_user, run in groupby(spoken, key=asking.__contains__):
        places = list(run)
        if is_user:
            prompt = "\n\n".join(messages[place].text for place in places)
        elif replies := [place for place in places if messages[place].role == "assistant"]:
            spans.append((prompt, [place for place in places if place <= replies[-1]]))
    return spans


def _answer(
    recorded: Recorded, prompt: str, places: list[int], known: KnownTasks, *, is_last: bool
) -> Answer:
    conversation = recorded.conversation
    assert conversation is not None
    answers, submitted = (conversation.answers, conversation.submitted) if is_last else ((), None)
    texts = {
        field: text if isinstance(text := conversation.metadata.get(field), str) else None
        for field in ("rubric", "facts")
    }
    posed = known.posed_as(prompt) or PosedTask(
        Task(
            id=recorded.task,
            prompt=prompt.strip() or "(not given)",
            answer=answers[0] if answers else None,
            other_answers=answers[1:],
            rubric=texts["rubric"],
            facts=texts["facts"],
        )
    )
    reasoning = "\n\n".join(filter(None, map(conversation.reasoning.get, places)))
    replies = [conversation.messages[place] for place in places]
    return Answer(posed, with_submitted_answer(replies, submitted), reasoning)
