"""The one reader of recorded conversations, which yields them one at a time.

A source is an Inspect log, a file with a conversation in each row (chats, API requests with their
responses, tau-bench's results), a file with a message in each row (Claude Code's transcripts), or
a folder of these.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges._errors import InputError
from gyges._files import portable
from gyges._messages import Message, Tool
from gyges._tables.dialects import (
    History,
    automatic_messages,
    outcome_of_stop,
    stop_reason,
    submitted_answer,
    tools_of,
    unpacked,
)
from gyges._tables.files import Row, first_record, json_suffix, stream_rows
from gyges._tables.inspect_logs import (
    CUT_AT_ONCE,
    Log,
    grade_number,
    is_inspect_log,
    latest_attempts,
    logs_in,
    open_log,
    outcome_of,
    resolved_step,
    role_models,
    score_values,
    subjects,
    transcripts,
)
from gyges._tables.table import MOST_LOG_BYTES, listed, normalise_header, quoted

if TYPE_CHECKING:
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalSample

ID_NAMES = ("id", "conversation_id", "sample_id", "custom_id")
TASK_NAMES = ("task", "task_id", "instance_id", "question_id", "problem_id")
MODEL_NAMES = ("model", "model_name", "model_id", "model_name_or_path", "modelversion", "llm")

_LIST_NAMES = ("messages", "conversation", "conversations", "traj", "trajectory", "contents")
_SYSTEM_NAMES = ("system", "instructions", "system_instruction", "systeminstruction")
_ANSWER_NAMES = ("target", "answer", "ideal")
_SCORE_NAMES = ("reward", "score", "resolved", "passed", "success")
_SETTINGS = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_SESSION_FIELDS = {"sessionid", "session_id", "leafuuid", "messageid"}


@dataclass(frozen=True, slots=True)
class Recording:
    id: str
    """The sample's or the row's own, or else the row's number. An Inspect log's epochs share it."""
    messages: tuple[Message, ...]
    """As recorded, so calls may lack ids or results, and texts may be empty."""
    metadata: Mapping[str, Any]
    """A sample's metadata; or a row's other fields, with those of its `metadata` among them."""
    place: str
    """For a message to the user, such as "chats.jsonl, line 7"."""
    reasoning: Mapping[int, str] = field(default_factory=dict)
    """By position in `messages`, which hold none."""
    attachments: int = 0
    """Images and other parts that are not text, which `messages` leave out."""
    automatic: frozenset[int] = frozenset()
    """The positions of user messages that the agent's harness wrote, which start no turn."""
    restarts: tuple[int, ...] = ()
    """The positions of summaries from which the model went on, without the messages before."""
    tools: tuple[Tool, ...] = ()
    """Empty where their schemas were not recorded."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The temperature and the like, where recorded."""
    model: str | None = None
    task: str | None = None
    """What other episodes of the same task share. In a log, "TASK/SAMPLE_ID"."""
    scores: Mapping[str, float | None] = field(default_factory=dict)
    """What the episode's own scorers gave it."""
    answers: tuple[str, ...] = ()
    """The right answer, in each way that it may be put."""
    submitted: str | None = None
    """For `with_submitted_answer`, on the last turn."""
    outcome: str = "ok"
    """Or why its last reply measures nothing."""
    task_starts: int = 0
    """The messages before this position are a fan's trunk, which only leads up to the task."""
    made_by: tuple[str, ...] = ()
    """In a log, the flags that name its Inspect Task."""


def read_conversations(
    path: Path, encoding: str | None = None, *, role: str | None = None
) -> Iterator[Recording]:
    """`role` is that of the model under test in an Inspect log, if its name does not show it."""
    files = conversation_files(path)
    if is_inspect_log(files[0]):
        for attempts in latest_attempts([open_log(file, samples=False) for file in files]):
            yield from _of_attempts(attempts, role)
        return
    is_empty = True
    for recording in chain.from_iterable(of_file(file, encoding) for file in files):
        is_empty = False
        yield recording
    if is_empty:
        raise InputError(f"{path} holds no messages.")


def conversation_files(source: Path) -> list[Path]:
    """A folder's Inspect logs, or else its chats and transcripts."""
    if not source.is_dir():
        return [source]
    if logs := logs_in(source):
        return logs
    for pattern in ("*", "*/*"):
        if files := sorted(filter(_holds_conversations, source.glob(pattern))):
            return files
    raise InputError(f"{source} holds no Inspect logs, and no JSON files of conversations.")


def _holds_conversations(path: Path) -> bool:
    if json_suffix(path) != ".json":
        return json_suffix(path) is not None
    keys = set(map(normalise_header, first_record(path)))
    return bool(keys & {*_LIST_NAMES, "role"}) or {"input", "output"} <= keys


def _of_attempts(attempts: Sequence[Log], role: str | None) -> Iterator[Recording]:
    seen = set()
    for log in attempts:
        for sample in transcripts(log):
            if (key := (str(sample.id), sample.epoch)) not in seen:
                seen.add(key)
                yield of_sample(log, sample, role)
    if not seen:
        log = attempts[0]
        raise InputError(f"{log.path}: the log holds no samples (status: {log.content.status}).")


def of_sample(log: Log, sample: "EvalSample", role: str | None = None) -> Recording:
    """The conversation of the model under test. `sample` is from `transcripts`."""
    place = f"{log.path}, sample {quoted(sample.id)}, epoch {sample.epoch}"
    ((model, role),) = subjects([log], [""], role)
    steps = _own_steps(log, sample, model, role)
    given: list[Any] = list(sample.messages)
    outcome = outcome_of(log, sample)
    is_theirs = role is None or _are_own_messages(sample, steps, model)
    if is_theirs:
        # The agent starts, so any later step with other tools is that of a helper.
        step = next((step for step in steps if step.tools), steps[0] if steps else None)
        step = step and resolved_step(sample, steps[-1] if role else step, messages=False)
    elif steps:
        step = resolved_step(sample, steps[-1])
        given = [*step.input, step.output.message]
        outcome = "error" if sample.error else outcome_of_stop(step.output.stop_reason)
    else:  # it was never called, or its calls were not logged
        step, given, outcome = None, [], "not recorded"
    if is_theirs and not given:  # as in early logs, and in samples that failed at once
        is_text = isinstance(sample.input, str)
        given = [{"role": "user", "content": sample.input}] if is_text else list(sample.input)
        given += [choice.message for choice in sample.output.choices[:1]]
    nudges = automatic_messages(log.content, given) if is_theirs else set()
    records = (m if isinstance(m, dict) else m.model_dump(exclude={"id"}) for m in given)
    history = _history((f"{place}, message {n + 1}", m, n in nudges) for n, m in enumerate(records))
    config = step.config if step else log.content.plan.config
    return replace(
        _recording(str(sample.id), history, sample.metadata or {}, place),
        tools=tools_of([tool.model_dump(exclude_none=True) for tool in step.tools]) if step else (),
        settings=config.model_dump(include=set(_SETTINGS), exclude_none=True),
        model=model,
        task=f"{log.content.eval.task}/{sample.id}",
        scores=score_values(sample.scores),
        answers=texts_of(sample.target),
        submitted=submitted_answer(sample) if is_theirs else None,
        outcome="truncated" if outcome == CUT_AT_ONCE else outcome,
        made_by=task_flags(log, role),
    )


def task_flags(log: Log, subject_role: str | None) -> tuple[str, ...]:
    """Those that give an audit the log's Task. One that was made in Python has no name to give."""
    spec = log.content.eval
    name = spec.task_registry_name or spec.task
    if "/" not in name:
        name = f"{portable(spec.task_file)}@{name}" if spec.task_file else "<task>"
    flags = ["--task", name]
    for role, cast in (spec.model_roles or {}).items():
        if normalise_header(role) == subject_role:
            flags += ["--subject-role", role] * (role != "target")
        else:
            models = [each.model for each in cast] if isinstance(cast, list) else cast.model
            flags += ["--model-role", f"{role}={json.dumps(models)}".replace('"', "")]
    for key, value in (spec.task_args_passed or {}).items() if name != "<task>" else ():
        is_secret = re.search("key|secret|password|token$", key, re.IGNORECASE)
        flags += [] if is_secret else ["-T", f"{key}={json.dumps(value, default=str)}"]
    return tuple(flags)


def _own_steps(log: Log, sample: "EvalSample", model: str, role: str | None) -> list["ModelEvent"]:
    steps = [e for e in sample.events if e.event == "model" and e.output.choices and not e.error]
    if any(step.role for step in steps) or not role_models(log):
        return [step for step in steps if normalise_header(step.role or "") == (role or "")]
    # Older logs name no roles, so the model's name must tell it from the others.
    is_shared = [*role_models(log).values(), log.content.eval.model].count(model) > 1
    return [] if is_shared else [step for step in steps if step.model == model]


def _are_own_messages(sample: "EvalSample", steps: Sequence["ModelEvent"], model: str) -> bool:
    """In a log where one model probes another, a sample's messages may be the prober's."""
    replies = [message for message in sample.messages if message.role == "assistant"]
    if steps:
        own = {step.output.message.id for step in steps}
        return any(message.id and message.id in own for message in replies)
    if any(event.event == "model" and event.role for event in sample.events):
        return False
    speakers = {message.model for message in replies if message.model}
    return not speakers or any(map(model.endswith, speakers))


def of_file(path: Path, encoding: str | None = None) -> Iterator[Recording]:
    """The conversations of a file that is not an Inspect log."""
    rows = stream_rows(path, _LIST_NAMES, encoding, MOST_LOG_BYTES)
    first = next(rows)
    keys = first.values.keys()
    is_message = keys & {"role", "from"} or (
        "type" in keys and keys & {"message", "payload", "content", "summary", *_SESSION_FIELDS}
    )
    if is_message and not keys & set(_LIST_NAMES):
        yield from _of_transcript(path, chain([first], rows))
        return
    for number, row in enumerate(chain([first], rows), start=1):
        yield _of_row(path, row, number)


def _of_row(path: Path, row: Row, number: int) -> Recording:
    place, values = f"{path}, {row.place}", dict(row.values)
    for name in ("request", "body"):
        if isinstance(values.get(name), dict) and not values.keys() & set(_LIST_NAMES):
            values = {normalise_header(k): v for k, v in values.pop(name).items()} | values
    response = values["response"] if isinstance(values.get("response"), dict) else values
    response = response["body"] if isinstance(response.get("body"), dict) else response
    records = _take_records(values, place)
    history = _history((f"{place}, message {n}", m, False) for n, m in enumerate(records, 1))
    if not history.messages or history.messages[-1].role != "assistant":
        _history(((f"{place}, response", m, False) for m in _replies(response)), history)
    if isinstance(values.get("metadata"), dict):
        values = values.pop("metadata") | values
    own_id = next((values[key] for key in ID_NAMES if values.get(key) is not None), number)
    tools = tools_of(values.pop("tools", None) or values.pop("functions", None))
    fields = {normalise_header(key): value for key, value in values.items()}
    return replace(
        _recording(str(own_id), history, values, place),
        tools=tools,
        settings={name: fields[name] for name in _SETTINGS if fields.get(name) is not None},
        model=_named(fields, MODEL_NAMES) or _named(response, MODEL_NAMES) or history.model,
        task=_named(fields, TASK_NAMES),
        scores=_scores(fields),
        answers=next(filter(None, (texts_of(fields.get(key)) for key in _ANSWER_NAMES)), ()),
        outcome=outcome_of_stop(
            stop_reason(response) or stop_reason(fields) or history.stop_reason
        ),
    )


def _take_records(values: dict[str, Any], place: str) -> list[Any]:
    """A row's messages, after its system prompt."""
    name = next((name for name in _LIST_NAMES if name in values), None)
    match values:
        case {"input": str(text), "output": list()} | {"input": str(text), "response": dict()}:
            values["input"] = [{"role": "user", "content": text}] if name is None else text
    if name is None and isinstance(values.get("input"), list):
        name = "input"
    if name is None:
        raise InputError(f"{place}: there is no `messages` list, only {listed(values)}.")
    records = unpacked(values.pop(name))
    # tau-bench leaves `traj` empty where an episode failed.
    if not isinstance(records, list) or not (records or name == "traj"):
        raise InputError(f"{place}: `{name}` should be a list of messages, not {quoted(records)}.")
    for key in _SYSTEM_NAMES if name in ("input", "contents") else _SYSTEM_NAMES[:1]:
        system = values.pop(key, None)
        system = system.get("parts") if isinstance(system, dict) else system
        if isinstance(system, str | list) and system:
            return [{"role": "system", "content": system}, *records]
    return records


def _replies(response: Mapping[str, Any]) -> list[Any]:
    """What a provider answered, where it is kept beside the request."""
    match response:
        case {"choices": [{"message": reply}, *_]} | {"candidates": [{"content": reply}, *_]}:
            return [reply] if reply and reply != {"role": "model"} else []
        case {"output": [dict(), *_] as items}:
            return list(items)
        case {"role": "assistant", "content": _}:
            return [response]
        case {"response": str(text)} | {"completion": str(text)} | {"output": str(text)}:
            return [{"role": "assistant", "content": text}]
    return []


def _scores(fields: Mapping[str, Any]) -> dict[str, float | None]:
    given = {name: fields[name] for name in _SCORE_NAMES if name in fields}
    given |= fields["scores"] if isinstance(fields.get("scores"), dict) else {}
    match fields:
        case {"info": {"error": str()}}:
            return dict.fromkeys(given)  # tau-bench gives a crashed episode a reward of 0
    scores = {}
    for name, grade in given.items():
        with suppress(ValueError):
            scores[name] = grade_number(grade)
    return scores


def _of_transcript(path: Path, rows: Iterable[Row]) -> Iterator[Recording]:
    """A row for each message. Claude Code nests it, among rows that are no message."""
    kept: list[Row] = []
    number, session = 1, None
    for row in rows:
        own = row.values
        is_root = "parentuuid" in own and not (own["parentuuid"] or own.get("logicalparentuuid"))
        if is_root and session and own.get("sessionid") not in (None, session):
            yield from _session(path, kept, number)
            kept, number, session = [], number + 1, None
        own.pop("tooluseresult", None)  # a second copy of the result
        kept.append(row)
        if _message_of(row):
            session = own.get("sessionid")
    yield from _session(path, kept, number)


def _session(path: Path, rows: Sequence[Row], number: int) -> Iterator[Recording]:
    spoken = [row for row in _without_rewound(rows) if _message_of(row)]
    # A helper agent's rows are no part of the conversation, unless the file is its own.
    spoken = [row for row in spoken if not _is_helpers(row)] or spoken
    history, restarts, has_failed = History(), [], False
    for row in spoken:
        own, message = row.values, _message_of(row)
        if message.get("model") == "<synthetic>" or own.get("isapierrormessage"):
            has_failed |= bool(own.get("isapierrormessage"))
            continue  # the program's own words, put in the model's mouth
        has_failed &= message.get("role") != "assistant"
        if is_summary := bool(own.get("iscompactsummary")):
            restarts.append(len(history.messages))
        _history([(f"{path}, {row.place}", message, is_summary or own.get("ismeta"))], history)
    if history.messages:
        last = spoken[-1].values
        fields = {key: last[key] for key in last if key in ("sessionid", "version", "condition")}
        found = _recording(str(number), history, fields, f"{path}, {spoken[0].place}")
        outcome = "error" if has_failed else outcome_of_stop(history.stop_reason)
        yield replace(found, restarts=tuple(restarts), model=history.model, outcome=outcome)


def _without_rewound(rows: Sequence[Row]) -> list[Row]:
    """A prompt that shares its parent with an earlier one replaces it, and all that followed."""
    kept: list[Row] = []
    prompts: dict[str, int] = {}
    for row in rows:
        parent, message = row.values.get("parentuuid"), _message_of(row)
        parts = content if isinstance(content := message.get("content"), list) else []
        is_result = any(isinstance(p, dict) and p.get("type") == "tool_result" for p in parts)
        is_others = is_result or _is_helpers(row) or row.values.get("ismeta")
        if message.get("role") == "user" and isinstance(parent, str) and not is_others:
            if parent in prompts:
                del kept[prompts[parent] :]
                prompts = {key: place for key, place in prompts.items() if place < len(kept)}
            prompts[parent] = len(kept)
        kept.append(row)
    return kept


def _is_helpers(row: Row) -> bool:
    return bool(row.values.get("issidechain") or row.values.get("parent_tool_use_id"))


def _message_of(row: Row) -> dict[str, Any]:
    """Empty for a row that is no message."""
    match row.values:
        case {"message": {"role": _} as message}:
            return dict(message)
        case {"type": "user" | "assistant" as role, "message": dict(message)}:
            return {"role": role} | message
        case {"type": "response_item", "payload": dict(item)}:
            return item
        case {"role": _} | {"from": _}:
            return row.values
        case {"type": str(kind)} if re.search(r"^reasoning$|_call(_output)?$", kind):
            return row.values
    return {}


def _history(records: Iterable[tuple[str, Any, object]], history: History | None = None) -> History:
    """Each record comes with its place, and with whether it is known to be automatic."""
    history = history or History()
    for place, record, is_automatic in records:
        try:
            history.add(record, automatic=bool(is_automatic))
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
    return history


def _recording(name: str, history: History, metadata: Mapping[str, Any], place: str) -> Recording:
    return Recording(
        name,
        tuple(history.messages),
        metadata,
        place,
        history.reasoning,
        history.attachments,
        frozenset(history.automatic),
    )


def _named(fields: Mapping[str, Any], names: Sequence[str]) -> str | None:
    return next((text for name in names for text in texts_of(fields.get(name))), None)


def texts_of(given: Any) -> tuple[str, ...]:
    values = given if isinstance(given, list) else [given]
    values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    return tuple(filter(None, (str(v).strip() for v in values if isinstance(v, str | int | float))))
