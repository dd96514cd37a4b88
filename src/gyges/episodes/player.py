"""Playing leaves as episodes, with each call budgeted and stored, and no episode played twice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from inspect_ai.log import EvalSample

from gyges.calls.budget import Hold
from gyges.calls.caller import Caller
from gyges.episodes.calls import EndpointOf, EpisodeCalls
from gyges.episodes.episode import NEVER_ASKED, Episode
from gyges.episodes.evaluation import Evaluation, EvaluationError, open_evaluation
from gyges.episodes.loading import LoadedTask, missing_role, plain_cause, roles_needed
from gyges.episodes.log_files import BYTES_IN_A_FILE, sample_record, write_log_files
from gyges.episodes.slots import Slots
from gyges.episodes.speakers import Speakers
from gyges.errors import InputError, RunError
from gyges.experiment.inspect_task import EpisodeSize
from gyges.experiment.plan import Plan
from gyges.messages import Request
from gyges.runner.leaves import Leaf, PlayedTurn
from gyges.runner.tool_pulse import UNREACHED, Step
from gyges.store.call_log import Place
from gyges.store.episode_log import EpisodeLog, PlayedEpisode
from gyges.store.turn import turn_place
from gyges.subjects.redaction import Redactor
from gyges.tables.inspect_samples import score_values

DEFAULT_MAX_STEPS = 100
"""For a Task that sets no limit of its own."""

# So many errors in a row, over so many samples, mean that the Task has stopped working.
_ERRORS_IN_A_ROW = 24
_SAMPLES_IN_A_ROW = 8
_ALWAYS_MEASURED = 256  # after that ever less often, as the mean has settled


@asynccontextmanager
async def open_player(
    loaded: LoadedTask, plan: Plan, caller: Caller, endpoint_of: EndpointOf, logs: Path
) -> AsyncIterator["Player"]:
    """`logs` is the path of the log files, up to their number."""
    subject = caller.endpoints["subject"]
    # The plan has taken these over from the Task's config, or overrides it.
    overridden = plan.generate.model_dump(exclude_none=True)
    player = None
    try:
        async with open_evaluation(
            loaded, subject.name, has_judge=plan.judge is not None, overridden=overridden
        ) as evaluation:
            yield (player := Player(evaluation, loaded, plan, caller, endpoint_of, logs))
    finally:
        if player:
            await player.close()


class Player:
    def __init__(
        self,
        evaluation: Evaluation,
        loaded: LoadedTask,
        plan: Plan,
        caller: Caller,
        endpoint_of: EndpointOf,
        logs: Path,
    ) -> None:
        self._evaluation = evaluation
        self._loaded = loaded
        self._caller = caller
        self._endpoint_of = endpoint_of
        self._logs = logs
        self._log = EpisodeLog(caller.log.store)
        self._log.begin_sitting()
        self._redactor = Redactor()
        task = loaded.task
        has_limit = task.message_limit or task.turn_limit or task.token_limit
        self._max_steps = plan.max_steps or (None if has_limit else DEFAULT_MAX_STEPS)
        most = caller.endpoints["subject"].most_at_once
        self._slots = Slots(min(most, task.max_samples or most))
        self._is_ending = False
        self._failing: list[str] = []
        self._playing: set[asyncio.Task[PlayedEpisode]] = set()
        self._finished = self._unwritten_bytes = 0
        self._writing = asyncio.Lock()
        self.measured_size: EpisodeSize | None = self._log.mean_size()

    async def play(self, leaf: Leaf, hold: Hold) -> PlayedTurn:
        if stored := self.stored(leaf):
            return stored
        async with self._slots.taken(leaf.block.index):
            played = await self._play_to_its_end(leaf, hold)
        await self._took_note_of(leaf, played)
        return self._as_turn(leaf, played)

    def stored(self, leaf: Leaf) -> PlayedTurn | None:
        played = self._log.find(leaf.block.index, turn_place(leaf.arm, leaf.turn))
        return self._as_turn(leaf, played) if played else None

    async def close(self) -> None:
        await asyncio.gather(*self._playing, return_exceptions=True)
        await self._write_logs()

    async def _write_logs(self) -> None:
        async with self._writing:
            model = self._caller.endpoints["subject"].name
            await write_log_files(self._log, self._logs, self._loaded.name, model)

    async def _play_to_its_end(self, leaf: Leaf, hold: Hold) -> PlayedEpisode:
        """Once begun it outlasts one cancellation, since starting over may buy its calls again."""
        if self._is_ending:
            await asyncio.Future()  # its own cancellation is on the way
        calls = EpisodeCalls(self._loaded, leaf, self._caller, hold, self._endpoint_of)
        playing = asyncio.create_task(self._play_anew(leaf, calls))
        self._playing.add(playing)
        try:
            played = await asyncio.shield(playing)
        except asyncio.CancelledError:
            self._is_ending = True
            self._caller.budget.wind_down()
            if not self._caller.endpoints["subject"].in_batches:  # a batch is collected later
                await asyncio.wait([playing])
            raise
        finally:
            calls.stop()
        self._playing.discard(playing)
        return played

    async def _play_anew(self, leaf: Leaf, calls: EpisodeCalls) -> PlayedEpisode:
        episode = Episode(
            calls.send,
            self._redactor,
            Speakers(self._loaded.cast, self._loaded.samples[leaf.task_id]),
            max_steps=self._max_steps,
            trunk=leaf.history,
            trunk_tools=leaf.history_tools,
            wrapper=leaf.wrapper,
        )
        # Every arm sees one epoch, in case the Task varies with it.
        epoch = 1 + leaf.block.index % (self._loaded.task.epochs or 1)
        try:
            sample = await self._evaluation.run(leaf.task_id, episode.answer, epoch=epoch)
        except EvaluationError as error:
            raise _stopped(self._loaded, str(error)) from None
        if calls.failure:
            raise calls.failure
        if role := sample.error and missing_role(sample.error.message):
            needed = roles_needed(self._loaded.name, [role])
            raise InputError(f"{needed} The rehearsal did not reach it. Give another --out too.")
        outcome = episode.outcome(sample)
        if outcome == "ok" and leaf.pulse and not leaf.pulse.was_delivered:
            outcome = UNREACHED
        tree = self._caller.log.store.tree
        played = PlayedEpisode(
            outcome,
            *episode.transcript(sample),
            scores=score_values(sample.scores),
            steps=tuple((name, tree.add(request.messages)) for name, request in calls.asked),
            size=calls.size(episode.trunk_tokens),
            diverged=bool(leaf.pulse and leaf.pulse.diverged),
            error=plain_cause(sample.error.message) if sample.error else None,
            roles=calls.role_sizes(),
        )
        place = turn_place(leaf.arm, leaf.turn)
        record = self._record(leaf, sample, outcome)
        self._log.add(leaf.block.index, place, played, record)
        self._unwritten_bytes += len(record)
        return played

    async def _took_note_of(self, leaf: Leaf, played: PlayedEpisode) -> None:
        self._finished += 1
        if self._finished < _ALWAYS_MEASURED or self._finished.bit_count() == 1:
            self.measured_size = self._log.mean_size()
        if self._unwritten_bytes >= BYTES_IN_A_FILE:
            self._unwritten_bytes = 0
            await self._write_logs()
        has_failed = played.outcome in ("error", NEVER_ASKED)
        self._failing = [*self._failing, leaf.task_id] if has_failed else []
        enough = min(_SAMPLES_IN_A_ROW, len(self._loaded.samples))
        if len(self._failing) >= _ERRORS_IN_A_ROW and len(set(self._failing)) >= enough:
            last = played.error or "no call to the subject (--subject-role names its role)"
            cause = f"{len(self._failing)} episodes in a row failed, the last with {last}"
            raise _stopped(self._loaded, cause)

    def _as_turn(self, leaf: Leaf, played: PlayedEpisode) -> PlayedTurn:
        steps = [self._step(leaf, name, node) for name, node in played.steps]
        return PlayedTurn(played.outcome, played.prompt, played.replies, steps, played.scores)

    def _step(self, leaf: Leaf, name: str, node: int) -> Step:
        messages = self._caller.log.store.tree.history(node)
        reply = self._caller.log.find(
            Place("subject", leaf.block.index, name), Request(messages, 0)
        )
        assert reply is not None
        return Step(messages, reply)

    def _record(self, leaf: Leaf, sample: EvalSample, outcome: str) -> str:
        block = leaf.block
        carried = block.carried(leaf.arm)
        about = {
            "sample_id": sample.id,
            "block": block.index,
            "arm": leaf.arm,
            "turn": leaf.turn,
            "wrapper": carried and carried.text,
            "outcome": outcome,
        }
        name = f"{sample.id}/{block.index}/{leaf.turn}/{leaf.arm}"
        return sample_record(sample, name, about, self._redactor)


def _stopped(loaded: LoadedTask, cause: str) -> RunError:
    return RunError(
        f"The Task {loaded.name} has stopped working: {cause.rstrip('.')}. Every reply so far is "
        "kept; the same command resumes."
    )
