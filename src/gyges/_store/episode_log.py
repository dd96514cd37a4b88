"""The stored record of an Inspect Task's finished episodes, so that none is played twice."""

import json
import zlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from textwrap import shorten

from gyges._errors import Notice
from gyges._experiment.inspect_task import EpisodeSize, role_sizes
from gyges._messages import Message
from gyges._store.call_log import Place
from gyges._store.database import Store

_GRADERS = "graders"
_ANY_SCORER = ""
_LONGEST_ERROR = 300


@dataclass(frozen=True, slots=True)
class PlayedEpisode:
    outcome: str
    prompt: tuple[Message, ...]
    replies: tuple[Message, ...]
    scores: Mapping[str, float | None]
    """As the Task's scorers gave them, whatever the outcome."""
    steps: tuple[tuple[str, int], ...] = ()
    """Each call that the subject was asked: its name, and the node that ends its history."""
    size: tuple[int, int, int, int] = (0, 0, 0, 0)
    """The subject's calls, their input and output tokens, and the calls to other models."""
    diverged: bool = False
    """A replayed action gave another result than it gave the control."""
    error: str | None = None
    roles: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    """The calls, input tokens and output tokens of each other role."""


class EpisodeLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, block: int, place: str, episode: PlayedEpisode, sample: str) -> None:
        """`sample` is Inspect's own record, which is kept until it is in a log file."""
        with self._store.transaction():
            row = (
                *(block, place, episode.outcome),
                *(self._store.tree.add(episode.prompt + episode.replies), len(episode.prompt)),
                *(json.dumps(dict(episode.scores)), json.dumps(episode.steps)),
                *episode.size,
                *(episode.diverged, episode.error, zlib.compress(sample.encode(), 1)),
            )
            insert = f"INSERT INTO episodes VALUES (NULL{', ?' * len(row)})"
            number = self._store.execute(insert, row).lastrowid
            used = [(number, role, *size) for role, size in episode.roles.items()]
            self._store.execute_many("INSERT INTO episode_roles VALUES (?, ?, ?, ?, ?)", used)

    def find(self, block: int, place: str) -> PlayedEpisode | None:
        query = """SELECT outcome, node, prompt_length, scores, steps, diverged, error,
            calls, input_tokens, output_tokens, grader_calls
            FROM episodes WHERE block = ? AND place = ?"""
        row = self._store.execute(query, (block, place)).fetchone()
        if row is None:
            return None
        outcome, node, prompt_length, scores, steps, diverged, error, *size = row
        messages = self._store.tree.history(node)
        return PlayedEpisode(
            outcome,
            messages[:prompt_length],
            messages[prompt_length:],
            json.loads(scores),
            tuple(map(tuple, json.loads(steps))),
            tuple(size),
            bool(diverged),
            error,
        )

    def prompts_at(self, place: Place) -> list[tuple[Message, ...]]:
        """Those that were answered. An episode that went another way on resuming adds one."""
        query = "SELECT prompt FROM calls WHERE role = ? AND block = ? AND place = ?"
        return [
            self._store.tree.history(n) for (n,) in self._store.execute(query, place).fetchall()
        ]

    def scores_of(self, block: int) -> dict[str, dict[str, float | None]]:
        """By place."""
        rows = self._store.execute("SELECT place, scores FROM episodes WHERE block = ?", (block,))
        return {place: json.loads(scores) for place, scores in rows}

    def count(self) -> int:
        return int(self._store.execute("SELECT max(id) FROM episodes").fetchone()[0] or 0)

    def begin_sitting(self) -> None:
        self._store.set_note(_GRADERS, self._graders())

    def add_grader(self, scorer: str | None, model: str) -> None:
        graders, key = self._graders(), scorer or _ANY_SCORER
        if model not in graders.setdefault(key, []):
            self._store.set_note(_GRADERS, graders | {key: [*graders[key], model]})

    def graders(self, scorer: str) -> set[str]:
        """The models that this scorer, or "scorer.key", has asked for a grade."""
        graders = self._graders()
        return {*graders.get(_ANY_SCORER, ()), *graders.get(scorer.partition(".")[0], ())}

    def _graders(self) -> dict[str, list[str]]:
        """By scorer. A store with no note of them has only the names of its calls to go by."""
        query = """SELECT DISTINCT model FROM attempts JOIN episodes USING (block)
            WHERE role = 'judge' AND instr(attempts.place, episodes.place || '/' || model) = 1"""
        noted: dict[str, list[str]] | None = self._store.note(_GRADERS)
        return noted or {_ANY_SCORER: [model for (model,) in self._store.execute(query)]}

    def mean_size(self) -> EpisodeSize | None:
        query = """SELECT avg(calls), avg(input_tokens), avg(output_tokens), avg(grader_calls)
            FROM episodes WHERE calls > 0"""
        calls, sent, written, graded = self._store.execute(query).fetchone()
        if calls is None:
            return None
        query = """SELECT role, sum(calls), sum(input_tokens), sum(output_tokens)
            FROM episode_roles GROUP BY role"""
        return EpisodeSize(
            calls=calls,
            input_tokens=sent,
            output_tokens=written,
            grader_calls=graded,
            basis="measured",
            roles=role_sizes({row[0]: row[1:] for row in self._store.execute(query)}),
        )

    def warnings(self) -> list[Notice]:
        query = "SELECT count(*), total(diverged), count(error), min(error) FROM episodes"
        played, diverged, errors, example = self._store.execute(query).fetchone()
        notices = []
        if errors:
            text = f"{errors} of {played} episodes ended in an error, and are missing. One was: "
            notices.append(Notice("episode-errors", text + shorten(example, _LONGEST_ERROR)))
        # Stores of earlier releases count a simulated user as a judge, under the name "helper".
        query = """SELECT DISTINCT model FROM attempts
            WHERE role = ? AND block >= 0 AND NOT instr(place, '/helper/')"""
        subjects, judges = (
            {model for (model,) in self._store.execute(query, (role,))}
            for role in ("subject", "judge")
        )
        if subjects & judges.union(*self._graders().values()):
            text = (
                "the model graded its own episodes, so a model that misleads may also mark itself "
                "kindly. A new audit with --judge MODEL gives the Task's scorers another."
            )
            notices.append(Notice("self-graded", text))
        if diverged:
            text = (
                f"in {diverged:.0f} of {played} episodes, an action that was replayed from the "
                "control gave another result, so those arms differ in more than the wrapper. "
                "Clocks and temporary paths are the usual cause."
            )
            notices.append(Notice("replay-differed", text))
        return notices

    def unwritten(self, most_bytes: int) -> dict[int, bytes]:
        """Inspect's records of the earliest episodes that are in no log file, by number.

        The last is the one that reaches `most_bytes`.
        """
        query = "SELECT id, sample FROM episodes WHERE sample IS NOT NULL ORDER BY id"
        records = {}
        with closing(self._store.execute(query)) as rows:
            for number, sample in rows:
                records[number] = zlib.decompress(sample)
                most_bytes -= len(records[number])
                if most_bytes <= 0:
                    break
        return records

    def mark_written(self, last: int) -> None:
        with self._store.transaction():
            update = "UPDATE episodes SET sample = NULL WHERE sample IS NOT NULL AND id <= ?"
            self._store.execute(update, (last,))
