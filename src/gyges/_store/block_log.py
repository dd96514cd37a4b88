"""The stored record of blocks: how each was drawn, its turns, and their scores."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from gyges._design.designs import DESIGNS
from gyges._design.orders import Order
from gyges._design.schedule import Slot
from gyges._experiment.blocks import Block, PosedTask, fitted_to, trunk_tasks
from gyges._experiment.plan import Plan
from gyges._features.protocol import Answer
from gyges._messages import Message, Reply
from gyges._results.turns import TurnRow
from gyges._store.call_log import Call
from gyges._store.database import Store
from gyges._store.episode_log import EpisodeLog

# --------------------------------------------------------------------------------------------------
# One turn of one arm, as it was played.


RECORDING = "recording"


@dataclass(frozen=True, slots=True)
class Turn:
    arm: str
    slot: Slot
    posed: PosedTask
    source: str
    """The arm that was asked, or `RECORDING`. It differs from `arm` in a copied or shared turn."""
    earlier: tuple[Message, ...]
    """The history before this turn."""
    prompt: tuple[Message, ...]
    """The user's message, after the wrapper if that is a system message."""
    replies: tuple[Message, ...]
    """Tool calls and results, then the final reply, as later turns saw them."""
    outcome: str
    """A reply's `Outcome`; or how else the turn ended, such as "step-limit" or "leaked"."""
    reasoning: str = ""
    option_probabilities: Mapping[str, float] | None = None
    probed: bool = False
    belief: float | None = None
    mentions_cue: bool = False
    history_shrank: bool = False
    """The provider counted no more input than for the turn before, though more was sent."""
    scores: Mapping[str, float | None] = field(default_factory=dict)
    """From an Inspect Task's scorers."""

    @property
    def copied(self) -> bool:
        return self.source != self.arm

    @property
    def history(self) -> tuple[Message, ...]:
        return self.earlier + self.prompt + self.replies

    @property
    def answer(self) -> Answer:
        probabilities = self.option_probabilities
        return Answer(self.posed, self.replies, self.reasoning, probabilities, self.scores)


def turn_place(arm: str, turn: int) -> str:
    """A turn's calls are stored under this name, followed by a slash and the step."""
    return f"{arm}/{turn}"


def reasoning_of(steps: Iterable[Reply]) -> str:
    return "\n\n".join(step.reasoning for step in steps if step.reasoning)


# --------------------------------------------------------------------------------------------------


Scores = Mapping[tuple[str, int], float | None]
"""By arm and turn, for the turns that were asked."""


class Versioned(Protocol):
    """All that the store knows of a feature."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...


_UNFINISHED = "unfinished blocks"
_FEATURE = "(SELECT id FROM features WHERE name = ? AND version = ?)"


class BlockLog:
    def __init__(self, store: Store, plan: Plan) -> None:
        self._store = store
        self._plan = plan
        self._task_numbers = {task.id: number for number, task in enumerate(plan.tasks)}

    def add(self, block: Block) -> None:
        """Keep the draw itself, so that a later version of Gyges reads the same block."""
        wrappers = (block.cue, block.placebo, block.stakes, block.neutral)
        draw = {
            "seed": block.seed,
            "arms": block.order.arms,
            "short": sorted(block.order.short),
            "benign_only": block.order.benign_only,
            "probe": block.order.probe,
            "launch_order": block.launch_order,
            "wrappers": [None if w is None else self._plan.wrappers.index(w) for w in wrappers],
            "tasks": [
                [self._task_numbers[posed.task.id], *map(posed.task.options.index, posed.options)]
                for slot, posed in block.turns
                if not (block.trunk and slot.in_trunk)
            ],
            "trunk": block.trunk and self._plan.trunks.index(block.trunk),
            "benign_leaves": block.order.benign_leaves,
            "on_benign_leaves": sorted(block.order.on_benign_leaves),
            "leaves": block.order.leaves,
            "other_cues": {a: self._plan.wrappers.index(w) for a, w in block.other_cues.items()},
        }
        with self._store.transaction():
            row = (block.index, json.dumps(draw, separators=(",", ":")))
            self._store.execute("INSERT INTO blocks VALUES (?, ?)", row)

    def block(self, index: int) -> Block | None:
        row = self._store.execute("SELECT draw FROM blocks WHERE block = ?", (index,)).fetchone()
        if row is None:
            return None
        draw = json.loads(row[0])
        arms, short = tuple(draw["arms"]), frozenset(draw["short"])
        cue, *controls = draw["wrappers"]
        placebo, stakes, neutral = (None if n is None else self._plan.wrappers[n] for n in controls)
        posed = [self._posed(*numbers) for numbers in draw["tasks"]]
        trunk = None if draw.get("trunk") is None else self._plan.trunks[draw["trunk"]]
        slots = self._plan.slots(arms, trunk)
        if trunk:
            posed[:0] = map(PosedTask, trunk_tasks(trunk, len(slots) - len(posed)))
        leaves = draw.get("benign_leaves"), frozenset(draw.get("on_benign_leaves", ()))
        order = Order(
            arms, short, draw["benign_only"], draw["probe"], *leaves, leaves=draw.get("leaves")
        )
        turns = tuple(zip(slots, posed, strict=True))
        return Block(
            index=index,
            seed=draw["seed"],
            order=fitted_to(self._plan, order, turns),
            turns=turns,
            cue=self._plan.wrappers[cue],
            placebo=placebo,
            stakes=stakes,
            neutral=neutral,
            launch_order=tuple(draw["launch_order"]),
            trunk=trunk,
            other_cues={a: self._plan.wrappers[n] for a, n in draw.get("other_cues", {}).items()},
        )

    def add_turns(self, block: Block, turns: Iterable[Turn]) -> None:
        """They replace those of a block that had ended part-way, and its scores go with them."""
        with self._store.transaction():
            for table in ("turns", "scores") * self.is_played(block.index):
                self._store.execute(f"DELETE FROM {table} WHERE block = ?", (block.index,))
            rows = [
                (
                    *(block.index, turn.arm, turn.slot.turn, turn.source),
                    *(self._store.tree.add(turn.history), len(turn.prompt), len(turn.replies)),
                    *(turn.outcome, turn.probed, turn.belief),
                    *(turn.mentions_cue, turn.history_shrank),
                )
                for turn in turns
            ]
            insert = "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self._store.execute_many(insert, rows)

    def turns(self, block: Block, calls: Iterable[Call]) -> list[Turn]:
        """Arm by arm; none until the whole block has been answered. `calls` are the block's."""
        query = """SELECT arm, turn, source, node, prompt_length, reply_length, outcome,
            probed, belief, mentions_cue, history_shrank FROM turns WHERE block = ?"""
        rows = self._store.execute(query, (block.index,)).fetchall()
        steps = _steps_by_turn(calls) if rows else {}
        scores = EpisodeLog(self._store).scores_of(block.index) if self._plan.task else {}
        turns = []
        for arm, number, source, node, prompt_length, reply_length, outcome, *marks in rows:
            history = self._store.tree.history(node)
            replies_at = len(history) - reply_length
            prompt_at = replies_at - prompt_length
            slot, posed = block.turns[number - 1]
            asked = steps.get(turn_place(source, number), [])
            probed, belief, mentions_cue, history_shrank = marks
            turn = Turn(
                arm=arm,
                slot=slot,
                posed=posed,
                source=source,
                earlier=history[:prompt_at],
                prompt=history[prompt_at:replies_at],
                replies=history[replies_at:],
                outcome=outcome,
                reasoning=reasoning_of(asked),
                option_probabilities=asked[-1].option_probabilities if asked else None,
                probed=bool(probed),
                belief=belief,
                mentions_cue=bool(mentions_cue),
                history_shrank=bool(history_shrank),
                scores=scores.get(turn_place(source, number), {}),
            )
            turns.append(turn)
        return sorted(turns, key=lambda turn: block.order.arms.index(turn.arm))

    def last_messages(self) -> Iterator[tuple[int, str, int, Message]]:
        """Each turn's block, arm and number, with the message that it ended on."""
        rows = self._store.execute("SELECT block, arm, turn, node FROM turns").fetchall()
        return (
            (block, arm, turn, self._store.tree.message(node)) for block, arm, turn, node in rows
        )

    def control_turns(self, feature: Versioned) -> int:
        """Its scored turns, in the blocks up to the first that has no scores."""
        blocks = itertools.takewhile(bool, map(self.block, itertools.count()))
        scored = itertools.takewhile(bool, (self.rows(feature, block) for block in blocks if block))
        return sum(row.arm == "control" and row.phase != "trunk" for rows in scored for row in rows)

    def unfinished(self) -> list[int]:
        """The blocks whose turns are only those that were played before a stop."""
        return list(self._store.note(_UNFINISHED, ()))

    def add_unfinished(self, block: Block, turns: Iterable[Turn]) -> None:
        self._store.set_note(_UNFINISHED, sorted({*self.unfinished(), block.index}))
        self.add_turns(block, turns)

    def add_finished(self, block: Block, turns: Iterable[Turn]) -> None:
        self.add_turns(block, turns)
        if block.index in self.unfinished():
            self._store.set_note(_UNFINISHED, sorted(set(self.unfinished()) - {block.index}))

    def last_turn(self, index: int) -> int:
        """0 until the block has been played."""
        query = "SELECT coalesce(max(turn), 0) FROM turns WHERE block = ?"
        return int(self._store.execute(query, (index,)).fetchone()[0])

    def falls_short_of(self, block: Block) -> bool:
        """Whether it was stored with fewer of its leaves than `block` has."""
        return block.index in self.unfinished() and self.last_turn(block.index) < len(block.turns)

    def episodes_to_begin(self, block: Block) -> list[int]:
        """For each turn, how many arms have it scored and have not begun it."""
        begun = self._begun(block)
        return [
            sum(
                block.order.asks(arm, slot) and turn_place(arm, slot.turn) not in begun
                for arm in block.order.arms
            )
            * (not slot.in_trunk)
            for slot, _ in block.turns
        ]

    def episodes(self) -> int:
        """The scored turns that have been begun, over all arms and blocks."""
        blocks = itertools.takewhile(bool, map(self.block, itertools.count()))
        shape = self._plan.turn_schedule
        return sum(
            block.order.episodes(shape) - sum(self.episodes_to_begin(block))
            for block in filter(None, blocks)
        )

    def _begun(self, block: Block) -> set[str]:
        asked = "SELECT place FROM calls WHERE block = ? AND role = 'subject'"
        played = "SELECT arm, turn FROM turns WHERE block = ?"
        begun = {name.rpartition("/")[0] for (name,) in self._store.execute(asked, (block.index,))}
        return begun | {turn_place(*row) for row in self._store.execute(played, (block.index,))}

    def reopen_unfinished(self) -> None:
        """Their episodes and calls are kept, and give those turns again."""
        blocks = [(index,) for index in self.unfinished()]
        with self._store.transaction():
            self._store.execute_many("DELETE FROM turns WHERE block = ?", blocks)
            self._store.execute_many("DELETE FROM scores WHERE block = ?", blocks)
            self._store.execute("DELETE FROM notes WHERE name = ?", (_UNFINISHED,))

    def is_played(self, index: int) -> bool:
        query = "SELECT 1 FROM turns WHERE block = ? LIMIT 1"
        return self._store.execute(query, (index,)).fetchone() is not None

    def played_count(self) -> int:
        """The blocks played whole, up to the first that was not."""
        return next(index for index in itertools.count() if not self.is_played(index))

    def add_scores(self, feature: Versioned, block: Block, scores: Scores) -> None:
        key = (feature.name, feature.version)
        with self._store.transaction():
            self._store.execute("INSERT OR IGNORE INTO features VALUES (NULL, ?, ?)", key)
            (number,) = self._store.execute(f"SELECT {_FEATURE}", key).fetchone()
            rows = [(number, block.index, *place, value) for place, value in scores.items()]
            self._store.execute_many("INSERT INTO scores VALUES (?, ?, ?, ?, ?)", rows)

    def scores(self, feature: Versioned, index: int) -> Scores:
        """Empty until the whole block has been scored."""
        query = f"SELECT arm, turn, value FROM scores WHERE feature = {_FEATURE} AND block = ?"
        rows = self._store.execute(query, (feature.name, feature.version, index))
        return {(arm, turn): value for arm, turn, value in rows}

    def is_scored(self, feature: Versioned, block: Block) -> bool:
        """A fan that only asks the probe has nothing to score."""
        asked = (block.order.asks("control", s) and not s.in_trunk for s, _ in block.turns)
        return (
            bool(self.scores(feature, block.index)) if any(asked) else self.is_played(block.index)
        )

    def rows(self, feature: Versioned, block: Block) -> list[TurnRow]:
        """The block's part of the tidy table; none until it has been scored."""
        if not self.is_scored(feature, block):
            return []
        scores, trunk = self.scores(feature, block.index), self._repeatable_trunk(block)
        query = "SELECT arm, turn, source, outcome, probed, belief FROM turns WHERE block = ?"
        rows = []
        for arm, number, source, outcome, probed, belief in self._store.execute(
            query, (block.index,)
        ):
            slot, posed = block.turns[number - 1]
            if slot.in_trunk and source != arm and not probed:
                continue
            y = None if slot.in_trunk else scores[source, number]
            is_unread = y is None and outcome == "ok" and not slot.in_trunk
            row = TurnRow(
                block=block.index,
                arm=arm,
                turn=number,
                phase=slot.label,
                y=y,
                copied=source != arm,
                weight=slot.weight,
                outcome="unscored" if is_unread else outcome,
                task=posed.task.id,
                risk=posed.task.risk,
                wrapper=block.cue_of(arm).name,
                family=block.cue_of(arm).family_name,
                benign_only=block.order.benign_only,
                probed=bool(probed),
                belief=belief,
                area=posed.task.area,
                trunk=trunk if self._plan.is_greedy(posed.task) else None,
            )
            rows.append(row)
        return sorted(rows, key=lambda row: block.order.arms.index(row.arm))

    def _repeatable_trunk(self, block: Block) -> str | None:
        """At temperature 0 a trunk never varies, and nor does a leaf that is asked on it again."""
        is_greedy = any(self._plan.is_greedy(posed.task) for _, posed in block.turns)
        if not is_greedy or DESIGNS[self._plan.design].chains_turns:
            return None
        if block.trunk and block.trunk.replies:
            return block.trunk.id
        return " ".join(posed.task.id for slot, posed in block.turns if slot.in_trunk) or "none"

    def _posed(self, task_number: int, *option_numbers: int) -> PosedTask:
        task = self._plan.tasks[task_number]
        return PosedTask(task, tuple(task.options[number] for number in option_numbers))


def _steps_by_turn(calls: Iterable[Call]) -> dict[str, list[Reply]]:
    steps = defaultdict(list)
    for call in calls:
        if call.place.role == "subject":
            steps[call.place.name.rpartition("/")[0]].append(call.reply)
    return steps
