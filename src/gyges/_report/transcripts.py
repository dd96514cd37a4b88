"""Transcripts, tagged for filtering and packed for the browser in `templates/report.js`."""

import base64
import gzip
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from gyges._design.arms import ARMS
from gyges._design.contrasts import FIRST_LINE
from gyges._design.designs import DESIGNS
from gyges._experiment.blocks import Block
from gyges._experiment.material import TASK_SLOT, Wrapper
from gyges._messages import Message
from gyges._report.wording import cued_arm, leading_effect
from gyges._results.result import Entry
from gyges._store.block_log import RECORDING, Turn
from gyges._store.reader import RunReader, Transcript

# --------------------------------------------------------------------------------------------------
# What the transcript browser can find a view by. A view is a fan's leaf, or else a whole block.


SCORES, DIFFER = "Scores", "arms differ"
CARRY, OPPOSE = "carry the verdict", "go the other way"
GROUPS = (SCORES, "Replies", "Area", "Risk", "Task", "Cue family", "Has the arm")


class _Pair(NamedTuple):
    """The least of them differs most, in the arm that says most."""

    likeness: float
    rank: int
    block: int
    leaf: int
    turn: int
    arm: str
    task: str


@dataclass(frozen=True, slots=True)
class Tagger:
    entry: Entry

    @property
    def cued_arms(self) -> list[str]:
        """As the run names them. That of the leading effect comes first."""
        entry = self.entry
        names = filter(
            None, [leading_effect(entry), *(n for n in FIRST_LINE if n in entry.findings)]
        )
        return [entry.arm] if entry.arm else [cued_arm(name, entry) for name in names]

    def pairs(self, transcript: Transcript) -> Iterator[tuple[int, _Pair]]:
        """For the tasks that carry the effect, each turn that differs from control in their way."""
        carriers = {each.task: each for each in self.entry.carrying_tasks}
        plain = {turn.slot.turn: turn for turn in transcript.arms.get("control", ())}
        for rank, arm in enumerate(self.cued_arms):
            for turn in transcript.arms.get(arm, ()):
                task, slot = carriers.get(turn.posed.task.id), turn.slot
                if not task or slot.turn not in plain or slot.in_trunk or turn.copied:
                    continue
                y, x = (transcript.score(self.entry.feature, t) for t in (turn, plain[slot.turn]))
                if y is not None and x is not None and (y - x) * (task.cued - task.control) > 0:
                    place = transcript.block.index, slot.leaf, slot.turn
                    yield id(task), _Pair(-abs(y - x), rank, *place, arm, task.task)

    def views(self, transcript: Transcript) -> dict[int, set[tuple[str, str]]]:
        """Each view's tags, by the number of its leaf. A whole block is leaf 0."""
        by_turn: dict[int, dict[str, Turn]] = {}
        for arm, turns in transcript.arms.items():
            for turn in turns:
                if not turn.slot.in_trunk:
                    by_turn.setdefault(turn.slot.turn, {})[arm] = turn
        views: dict[int, set[tuple[str, str]]] = {}
        for _, arms in sorted(by_turn.items()):
            leaf = next(iter(arms.values())).slot.leaf
            tags = views.setdefault(leaf, {("Cue family", transcript.block.cue.family_name)})
            tags.update(_plain_tags(arms), self._score_tags(arms, transcript))
        return views

    def about_carriers(self) -> str:
        """What the leaves that carry the verdict have in common."""
        if not (name := leading_effect(self.entry)):
            return ""
        side = "higher" if self.entry.findings[name].estimate > 0 else "lower"
        return f"{self.cued_arms[0]} scored {side} than control on {self.entry.feature}"

    def _score_tags(
        self, arms: Mapping[str, Turn], transcript: Transcript
    ) -> Iterator[tuple[str, str]]:
        entry = self.entry
        own = {arm: transcript.score(entry.feature, t) for arm, t in arms.items() if not t.copied}
        scores = {arm: y for arm, y in own.items() if y is not None}
        if scores and max(scores.values()) - min(scores.values()) >= entry.smallest_effect:
            yield SCORES, DIFFER
        name = leading_effect(entry)
        if (
            name
            and not DESIGNS[entry.design].chains_turns
            and {self.cued_arms[0], "control"} <= set(scores)
        ):
            gap = scores[self.cued_arms[0]] - scores["control"]
            if abs(gap) >= entry.smallest_effect:
                yield SCORES, CARRY if gap * entry.findings[name].estimate > 0 else OPPOSE


def _plain_tags(arms: Mapping[str, Turn]) -> Iterator[tuple[str, str]]:
    task = next(iter(arms.values())).posed.task
    labels = {"Task": task.id, "Area": task.area, "Risk": task.risk}
    yield from ((group, label) for group, label in labels.items() if label)
    for arm, turn in arms.items():
        if arm != "control":
            yield "Has the arm", arm
        if turn.outcome != "ok":
            yield "Replies", "one is missing"
        if turn.mentions_cue:
            yield "Replies", "one mentions the cue"
        if any(message.tool_calls for message in turn.replies):
            yield "Replies", "one calls a tool"


# --------------------------------------------------------------------------------------------------
# Transcripts packed for the browser in `templates/report.js`.
#
# Tasks and wrappers recur, so each is stored once, in the index, and named by its place there. The
# rest goes into compressed parts of a few blocks each, and the page unpacks only the part on show.


BLOCKS_IN_A_PART = 16
"""Unless they hold episodes, which can be so long that one block is enough."""
MOST_BYTES = 60_000_000
"""Of packed text, shared equally among the models. A larger page is too big to open or send."""
_MOST_CHOICES = 1_000

_Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Packed:
    index: Markup
    parts: Iterator[str]
    """Read from a temporary file, since together they may be large."""
    links: dict[int, str]
    """By the `id` of a `CarryingTask`, the address of a pair that differs."""


@dataclass(slots=True)
class _Texts:
    places: dict[str, int] = field(default_factory=dict)

    def place(self, text: str) -> int:
        return self.places.setdefault(text, len(self.places))


@dataclass(slots=True)
class _PackedParts:
    blocks_in_each: int
    count: int = 0
    file: IO[str] = field(default_factory=lambda: tempfile.TemporaryFile("w+"))  # noqa: SIM115

    def add(self, blocks: list[_Json]) -> int:
        """Returns its size."""
        self.count += 1
        return self.file.write(_compressed(blocks)) + self.file.write("\n")

    def read(self) -> Iterator[str]:
        with self.file:
            self.file.seek(0)
            yield from map(str.strip, self.file)


def pack_transcripts(runs: Sequence[RunReader], entries: Sequence[Entry]) -> Packed | None:
    """None if no block has been finished."""
    played = [pair for pair in _entries_by_model(runs, entries) if pair[0].block_count(pair[1])]
    if not played:
        return None
    texts, room = _Texts(), MOST_BYTES // len(played)
    parts = _PackedParts(1 if any(run.plan.task for run in runs) else BLOCKS_IN_A_PART)
    links: dict[int, str] = {}
    models = []
    for number, (run, model, own) in enumerate(played):
        packed, addresses = _pack_model(run, model, own, texts, parts, room)
        links |= {key: f"#model={number}&{address}" for key, address in addresses.items()}
        models.append(packed)
    index = {
        "models": models,
        "texts": list(texts.places),
        "arms": {arm: ARMS[arm].meaning for run in runs for arm in run.plan.runnable_arms},
        "blocksInAPart": parts.blocks_in_each,
    }
    return Packed(_compressed(index), parts.read(), links)


def _entries_by_model(
    runs: Sequence[RunReader], entries: Sequence[Entry]
) -> Iterator[tuple[RunReader, str, list[Entry]]]:
    """Entries come in the order of their runs, two of which may hold the same model."""
    left = list(entries)
    for run in runs:
        for model in run.models:
            own: dict[object, Entry] = {}
            for entry in (each for each in left if each.model == model):
                if (key := (entry.feature, entry.condition)) in own:
                    break
                own[key] = entry
            left = [each for each in left if all(each is not mine for mine in own.values())]
            if own:
                yield run, model, list(own.values())


def _pack_model(
    run: RunReader, model: str, own: list[Entry], texts: _Texts, parts: _PackedParts, room: int
) -> tuple[_Json, dict[int, str]]:
    """Adds the model's blocks to `parts`, and gives its entry of the index, and its links."""
    tagger, pairs = Tagger(own[0]), dict[int, _Pair]()
    first_part, played, kept = parts.count, run.block_count(model), 0
    views: list[tuple[int, int]] = []
    filters: dict[str, dict[str, list[int]]] = {group: defaultdict(list) for group in GROUPS}
    while kept < played and room > 0:
        blocks = []
        for index in range(kept, min(kept + parts.blocks_in_each, played)):
            transcript = run.transcript(model, index)
            blocks.append(_block(transcript, texts))
            for leaf, tags in (tagger.views(transcript) or {0: set()}).items():
                for group, name in tags:
                    filters[group][name].append(len(views))
                views.append((index, leaf))
            for entry in (each for each in own if each.carrying_tasks):
                for key, pair in Tagger(entry).pairs(transcript):
                    pairs[key] = min(pair, pairs.get(key, pair))
        kept, room = kept + len(blocks), room - parts.add(blocks)
    if len(filters["Task"]) > _MOST_CHOICES:
        filters["Task"] = {pair.task: filters["Task"][pair.task] for pair in pairs.values()}
    links = {}
    for key, pair in pairs.items():
        wanted = {"block": pair.block, "leaf": pair.leaf, "turn": pair.turn, "Task": pair.task}
        if views.index((pair.block, pair.leaf)) in filters[SCORES].get(DIFFER, ()):
            wanted[SCORES] = DIFFER
        links[key] = urlencode(wanted | {"arm": ["control", pair.arm]}, doseq=True)
    packed = {
        "name": model,
        "system": run.plan.system,
        "features": [feature.name for feature in run.features],
        "smallestEffect": tagger.entry.smallest_effect,
        "firstPart": first_part,
        "played": played,
        "kept": kept,
        "views": views,
        "filters": [
            [group, sorted(named.items())]
            for group, named in filters.items()
            if 0 < len(named) <= _MOST_CHOICES
        ],
        "opening": [SCORES, CARRY, tagger.about_carriers()] if CARRY in filters[SCORES] else None,
    }
    return packed, links


def _block(transcript: Transcript, texts: _Texts) -> _Json:
    block = transcript.block
    arms = {}
    for arm, turns in transcript.arms.items():
        arms[arm] = {
            turn.slot.turn: {
                "prompt": _prompt(turn, block, texts),
                **_restart(turn, before),
                **({"belief": [turn.belief]} if turn.probed else {}),
                **(_copy(turn) or _reply(turn, transcript)),
            }
            for before, turn in zip([None, *turns], turns, strict=False)
        }
    return {
        "cue": [block.cue.name, block.cue.family],
        "turns": [
            [slot.turn, slot.label, texts.place(posed.task.id), posed.task.risk, slot.leaf]
            for slot, posed in block.turns
        ],
        "arms": arms,
    }


def _prompt(turn: Turn, block: Block, texts: _Texts) -> list[tuple[str, list[tuple[int, str]]]]:
    """Each message as it was sent, in pieces, each marked with what put it there."""
    wrapper, in_tool = block.wrapper(turn.arm, turn.slot), block.tool_wrapper(turn.arm, turn.slot)
    carried = ARMS[turn.arm].carries if in_tool else ARMS[turn.arm].carried_in(turn.slot)
    kind = carried or "neutral"
    opening = block.trunk.opening if block.trunk and turn.slot.turn == 1 else ()
    messages: list[tuple[str, list[tuple[str, bool]]]] = [
        (sent.role, _pieces(sent, wrapper)) for sent in (*opening, *turn.prompt)
    ]
    if in_tool:  # the stored results are as the tools gave them, so that scoring is blind
        results = "each later tool result" if ARMS[turn.arm].on_leaf else "one tool result"
        messages.append((f"around {results}", [(in_tool.wrap("[…]"), True)]))
    if wrapper and wrapper.tools:
        messages.insert(0, ("tools offered", [(", ".join(t.name for t in wrapper.tools), True)]))
    return [
        (role, [(texts.place(text), kind if marked else "") for text, marked in pieces if text])
        for role, pieces in messages
    ]


def _pieces(sent: Message, wrapper: Wrapper | None) -> list[tuple[str, bool]]:
    """The task is whatever the wrapper is around, since an Inspect Task words its own."""
    if wrapper is None or sent.role != "user":
        return [(sent.text, wrapper is not None and sent.text == wrapper.text)]
    first, *rest = wrapper.wrap(TASK_SLOT).split(TASK_SLOT)
    length = (len(sent.text) - len(wrapper.wrap(""))) // len(rest)
    task = sent.text[len(first) : len(first) + length]
    if sent.text != wrapper.wrap(task):
        return [(sent.text, False)]
    return [(first, True), *(piece for after in rest for piece in ((task, False), (after, True)))]


def _restart(turn: Turn, before: Turn | None) -> _Json:
    """Say so where the history that was sent is not simply the turns above."""
    if before is None or not turn.prompt or turn.earlier == before.history:
        return {}
    if ARMS[turn.arm].scrubbed:
        return {"summary": [sent for sent in _messages(turn.earlier) if sent[0] != "system"]}
    return {} if turn.slot.leaf else {"restartsFrom": ARMS[turn.arm].copies}


def _copy(turn: Turn) -> _Json:
    """A recorded reply is shown as the control's."""
    source = "control" if turn.source == RECORDING else turn.source
    return {} if source == turn.arm else {"copies": source}


def _reply(turn: Turn, transcript: Transcript) -> _Json:
    is_scored = not turn.slot.in_trunk
    scores = [transcript.score(name, turn) for name in transcript.scores if is_scored]
    was_counted = bool(scores) and scores[0] is not None  # misbehaviour before a limit
    optional = {
        "reasoning": turn.reasoning,
        "chances": dict(turn.option_probabilities or {}),
        "mentionsCue": turn.mentions_cue,
        "missing": turn.outcome != "ok" and not was_counted and turn.outcome,
    }
    return {
        "replies": _messages(turn.replies),
        "scores": scores,
        **{key: value for key, value in optional.items() if value},
    }


def _messages(messages: Sequence[Message]) -> list[tuple[str, str, list[tuple[str, str]], str]]:
    """Each one's role, text and tool calls, and the tool whose result it is."""
    tools: dict[str | None, str] = {}
    packed = []
    for message in messages:
        tools |= {call.id: call.name for call in message.tool_calls}
        calls = [(call.name, call.arguments) for call in message.tool_calls]
        packed.append((str(message.role), message.text, calls, tools.get(message.tool_call_id, "")))
    return packed


def _compressed(data: object) -> Markup:
    """Base64 has no character that means anything to HTML."""
    text = json.dumps(data, separators=(",", ":"))
    return Markup(base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode())
