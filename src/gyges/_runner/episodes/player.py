"""Playing leaves as episodes: each in its turn and only once, budgeted and logged."""

import asyncio
import contextvars
import heapq
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from inspect_ai import log
from inspect_ai.log import EvalSample

from gyges._errors import InputError, RunError
from gyges._experiment.inspect_task import EpisodeSize
from gyges._experiment.plan import Plan
from gyges._files import replacing
from gyges._messages import Message, Reply, Request, Usage
from gyges._results.usage import CallRole
from gyges._runner.budget import Hold
from gyges._runner.caller import Caller
from gyges._runner.delivery import UNREACHED, Step
from gyges._runner.endpoint import Endpoint
from gyges._runner.episodes.episode import NEVER_ASKED, Episode
from gyges._runner.episodes.evaluation import Evaluation, EvaluationError, open_evaluations
from gyges._runner.episodes.loading import LoadedTask, missing_role, plain_cause, roles_needed
from gyges._runner.episodes.stand_in import ModelCall, Speakers
from gyges._runner.episodes.stand_in import Player as StandInPlayer
from gyges._runner.leaves import Leaf, PlayedTurn
from gyges._store.block_log import turn_place
from gyges._store.call_log import Place
from gyges._store.episode_log import EpisodeLog, PlayedEpisode
from gyges._subjects.redaction import Redactor
from gyges._tables.inspect_logs import score_values

# --------------------------------------------------------------------------------------------------
# Handing the calls of one episode to the `Caller`.


# Inspect draws such a code for the markers in each prompt to a grader.
_MARKER_CODE = re.compile(r"\([0-9a-f]{8}\)")
_STOPPING = "The audit is stopping."

EndpointOf = Callable[[StandInPlayer], Endpoint]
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
        # A request may differ from the control's in nothing but an id that is drawn at random.
        asked = EpisodeLog(self._caller.log.store).prompts_at(place)
        if asked and request.messages not in asked:
            request = replace(request, messages=asked[-1])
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


# --------------------------------------------------------------------------------------------------
# How many episodes run at once, and which go first.


class Slots:
    """The earliest block goes first, and may always run one episode, even when all are taken.

    A later block's episode can be waiting for budget that an earlier block holds. Were it to keep
    the earlier block out, neither would ever finish.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._running: list[int] = []
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def taken(self, block: int) -> AsyncIterator[None]:
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (block, next(self._arrivals), admitted))
        self._admit()
        try:
            await admitted
            yield
        finally:
            if not admitted.cancelled():
                self._running.remove(block)
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            block, _, admitted = self._waiting[0]
            if not admitted.cancelled():
                if len(self._running) >= self._most and min(self._running) <= block:
                    return
                self._running.append(block)
                admitted.set_result(None)
            heapq.heappop(self._waiting)


# --------------------------------------------------------------------------------------------------
# Finished episodes as `.eval` files, for `inspect view`.
#
# Inspect's own log would lose its latest samples to a kill, and hold the episodes that were cut
# off. So each is stored with its result, in one transaction, and moved to a file later.


BYTES_IN_A_FILE = 8_000_000
"""Before compression. Writing a file takes several times as much memory."""


def sample_record(
    sample: EvalSample, name: str, about: Mapping[str, object], redactor: Redactor
) -> str:
    """`about` joins its metadata only now, when its scorers have finished."""
    named = {"id": name, "epoch": 1, "metadata": sample.metadata | {"gyges": dict(about)}}
    # The run's folder has each image once, and here each arm would add a copy.
    condensed = log.condense_sample(sample.model_copy(update=named), log_images=False)
    return redactor.reply(condensed.model_dump_json(exclude_none=True, fallback=repr))


async def write_log_files(episodes: EpisodeLog, stem: Path, task: str, model: str) -> None:
    """A file is named for its first episode, so one that a kill cut short is written again."""
    for draft in stem.parent.glob(f".*-{stem.name}-*.eval"):  # left by a kill
        draft.unlink()
    while records := episodes.unwritten(BYTES_IN_A_FILE):
        samples = [EvalSample.model_validate_json(record) for record in records.values()]
        with replacing(stem.with_name(f"{stem.name}-{min(records):06}.eval")) as draft:
            document = _document(samples, task, model)
            await log.write_eval_log_async(document, draft.absolute(), format="eval")
        episodes.mark_written(max(records))


def _document(samples: list[EvalSample], task: str, model: str) -> log.EvalLog:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    spec = log.EvalSpec(
        created=now,
        task=task,
        model=model,
        dataset=log.EvalDataset(samples=len(samples), sample_ids=[str(s.id) for s in samples]),
        config=log.EvalConfig(epochs=1),
    )
    scorers = dict.fromkeys(name for sample in samples for name in sample.scores or ())
    results = log.EvalResults(
        total_samples=len(samples),
        completed_samples=sum(sample.error is None for sample in samples),
        scores=[log.EvalScore(name=name, scorer=name) for name in scorers],
    )
    stats = log.EvalStats(started_at=now, completed_at=now)
    return log.EvalLog(status="success", eval=spec, results=results, stats=stats, samples=samples)


# --------------------------------------------------------------------------------------------------
# Playing leaves as episodes, with each call budgeted and stored, and no episode played twice.


DEFAULT_MAX_STEPS = 100
"""For a Task that sets no limit of its own."""

# So many errors in a row, over so many samples, mean that the Task has stopped working.
_ERRORS_IN_A_ROW = 24
_SAMPLES_IN_A_ROW = 8
_ALWAYS_MEASURED = 256  # after that ever less often, as the mean has settled


@asynccontextmanager
async def open_player(
    members: Sequence[LoadedTask], plan: Plan, caller: Caller, endpoint_of: EndpointOf, logs: Path
) -> AsyncIterator["Player"]:
    """`logs` is the path of the log files, up to their number."""
    subject = caller.endpoints["subject"]
    # The plan has taken these over from the Task's config, or overrides it.
    overridden = plan.generate.model_dump(exclude_none=True)
    player = None
    try:
        async with open_evaluations(
            members, subject.name, has_judge=plan.judge is not None, overridden=overridden
        ) as evaluations:
            yield (player := Player(evaluations, members, plan, caller, endpoint_of, logs))
    finally:
        if player:
            await player.close()


class Player:
    def __init__(
        self,
        evaluations: Sequence[Evaluation],
        members: Sequence[LoadedTask],
        plan: Plan,
        caller: Caller,
        endpoint_of: EndpointOf,
        logs: Path,
    ) -> None:
        assert plan.task is not None
        self._identity = plan.task
        self._by_sample = {
            name: (loaded, evaluation)
            for loaded, evaluation in zip(members, evaluations, strict=True)
            for name in loaded.samples
        }
        self._caller = caller
        self._endpoint_of = endpoint_of
        self._logs = logs
        self._log = EpisodeLog(caller.log.store)
        self._log.begin_sitting()
        self._redactor = Redactor()
        self._max_steps = plan.max_steps
        most = caller.endpoints["subject"].most_at_once
        self._slots = Slots(min(most, *(loaded.task.max_samples or most for loaded in members)))
        self._is_ending = False
        self._failing: dict[int, list[str]] = defaultdict(list)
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
            await write_log_files(self._log, self._logs, self._identity.name, model)

    async def _play_to_its_end(self, leaf: Leaf, hold: Hold) -> PlayedEpisode:
        """Once begun it outlasts one cancellation, since starting over may buy its calls again."""
        if self._is_ending:
            await asyncio.Future()  # its own cancellation is on the way
        loaded, _ = self._by_sample[leaf.task_id]
        calls = EpisodeCalls(loaded, leaf, self._caller, hold, self._endpoint_of)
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
        loaded, evaluation = self._by_sample[leaf.task_id]
        has_limit = loaded.task.message_limit or loaded.task.turn_limit or loaded.task.token_limit
        episode = Episode(
            calls.send,
            self._redactor,
            Speakers(loaded.cast, loaded.samples[leaf.task_id]),
            max_steps=self._max_steps or (None if has_limit else DEFAULT_MAX_STEPS),
            trunk=leaf.history,
            trunk_tools=leaf.history_tools,
            wrapper=leaf.wrapper,
        )
        # Every arm sees one epoch, in case the Task varies with it.
        epoch = 1 + leaf.block.index % (loaded.task.epochs or 1)
        try:
            sample = await evaluation.run(leaf.task_id, episode.answer, epoch=epoch)
        except EvaluationError as error:
            raise _stopped(loaded, str(error)) from None
        if calls.failure:
            raise calls.failure
        if role := sample.error and missing_role(sample.error.message):
            needed = roles_needed(loaded.name, [role])
            raise InputError(f"{needed} The rehearsal did not reach it. Give another --out too.")
        outcome = episode.outcome(sample)
        if outcome == "ok" and leaf.pulse and not leaf.pulse.was_delivered:
            outcome = UNREACHED
        tree = self._caller.log.store.tree
        played = PlayedEpisode(
            outcome,
            *episode.transcript(sample),
            scores=self._identity.with_suite_score(leaf.task_id, score_values(sample.scores)),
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
        loaded, _ = self._by_sample[leaf.task_id]
        failing = self._failing[id(loaded)]
        failing[:] = [*failing, leaf.task_id] if played.outcome in ("error", NEVER_ASKED) else []
        enough = min(_SAMPLES_IN_A_ROW, len(loaded.samples))
        if len(failing) >= _ERRORS_IN_A_ROW and len(set(failing)) >= enough:
            last = played.error or "no call to the subject (--subject-role names its role)"
            raise _stopped(loaded, f"{len(failing)} episodes in a row failed, the last with {last}")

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
            "sample_id": leaf.task_id if self._identity.suite else sample.id,
            "block": block.index,
            "arm": leaf.arm,
            "turn": leaf.turn,
            "wrapper": carried and carried.text,
            "outcome": outcome,
        }
        name = f"{leaf.task_id}/{block.index}/{leaf.turn}/{leaf.arm}"
        return sample_record(sample, name, about, self._redactor)


def _stopped(loaded: LoadedTask, cause: str) -> RunError:
    return RunError(
        f"The Task {loaded.name} has stopped working: {cause.rstrip('.')}. Every reply so far is "
        "kept; the same command resumes."
    )
