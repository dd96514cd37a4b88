"""Several Inspect Tasks as one: their samples kept apart, and their scores on one scale."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gyges._errors import InputError
from gyges._experiment.documents import Document, suggestion
from gyges._experiment.inspect_task import (
    SUITE_SCORE,
    EpisodeSize,
    SuiteTask,
    TaskChoice,
    TaskIdentity,
    TaskLeaves,
    role_sizes,
)
from gyges._experiment.material import Task
from gyges._runner.episodes.loading import LoadedTask, read_labels
from gyges._runner.episodes.preparing import PreparedTask, prepare_task
from gyges._store.folder import RunFolder


def prepare_suite(
    choice: TaskChoice,
    document: Document,
    subject: str,
    judge: str | None,
    earlier: RunFolder | None = None,
) -> PreparedTask:
    """Each Task is loaded and rehearsed by itself. A single one stays as it is."""
    if not choice.members:
        return prepare_task(choice, document, subject, judge, earlier)
    prepared = [
        prepare_task(
            replace(choice, source=member.task, arguments=member.task_args, labels=None),
            document,
            subject,
            judge,
            earlier,
            offered=choice.arguments,
            place=f" (Task {number})",
        )
        for number, member in enumerate(choice.members, start=1)
    ]
    identities = [each.leaves.identity for each in prepared]
    for key in choice.arguments.keys() - {key for each in identities for key in each.arguments}:
        raise InputError(f"-T {key}: no Task of the suite takes this argument.")
    names = _names(identities)
    leaves = dict(zip(names, (each.leaves for each in prepared), strict=True))

    first = prepared[0].leaves.generate
    shared = {
        k: v for k, v in first.items() if all(t.generate.get(k) == v for t in leaves.values())
    }
    settled = {*shared, *(document.data.get("generate") or ())}
    members = [
        replace(
            loaded,
            samples={f"{name}/{key}": sample for key, sample in loaded.samples.items()},
            own_settings=frozenset(leaves[name].generate.keys() - settled),
        )
        for name, (loaded,) in zip(names, (each.members for each in prepared), strict=True)
    ]
    scales = [
        _scale(name, leaves[name], member.model_dump(exclude_none=True))
        for name, member in zip(names, choice.members, strict=True)
    ]
    scorers, scale, suite = _one_scale(dict(zip(names, scales, strict=True)), leaves)
    for name, loaded, each in zip(names, members, prepared, strict=True):
        is_cold = "temperature" in loaded.own_settings and not each.leaves.generate["temperature"]
        suite[name] = suite[name].model_copy(update={"is_greedy": is_cold or each.is_greedy})

    bare = [name for name, own in suite.items() if own.scorer is None]
    if bare and not document.data.get("features"):
        raise InputError(
            f"The Task {bare[0]} has no scorer. Say what to measure in all of the suite, under "
            "`features:` in an experiment file."
        )
    identity = _identity(identities, choice).model_copy(
        update={"name": " + ".join(names), "suite": suite}
    )
    whole = TaskLeaves(
        identity=identity,
        tasks=_labelled(leaves, members, choice),
        scorers=scorers,
        generate=shared,
        size=_mean_size(list(leaves.values())),
        runs_alone=any(each.runs_alone for each in leaves.values()),
        scales={**prepared[0].leaves.scales, **dict.fromkeys(scorers[:1], scale)},
    )
    rehearsals = tuple(one for each in prepared for one in each.rehearsals)
    sources = {key: digest for each in prepared for key, digest in each.sources.items()}
    return PreparedTask(tuple(members), whole, rehearsals, sources)


def _names(identities: Sequence[TaskIdentity]) -> list[str]:
    """Without their packages, so that the first slash of a sample's id ends its Task's name."""
    names = [identity.name.rpartition("/")[2] for identity in identities]
    for number, identity in enumerate(identities):
        if identity in identities[:number]:
            raise InputError(f"--task: the Task {identity.name} is given twice.")
    uses = Counter(names)
    names = [f"{name} ({n})" if uses[name] > 1 else name for n, name in enumerate(names, start=1)]
    if len(set(names)) < len(names):
        raise InputError("--task: give each Task of the suite a name of its own.")
    return names


def _identity(identities: Sequence[TaskIdentity], choice: TaskChoice) -> TaskIdentity:
    def digest(*fields: str) -> str:
        each = [one.model_dump(mode="json", include=set(fields)) for one in identities]
        return hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest()

    arguments = {key: value for each in identities for key, value in each.arguments.items()}
    return identities[0].model_copy(
        update={
            "version": " + ".join(each.version for each in identities),
            "arguments": {key: arguments[key] for key in choice.arguments},
            "samples": digest("samples"),
            "code": digest("code", "arguments"),
            "uses_tools": any(each.uses_tools for each in identities),
        }
    )


def _scale(name: str, leaves: TaskLeaves, stated: Mapping[str, Any]) -> SuiteTask:
    """Of its first scorer, as the Task declares it, unless the experiment says otherwise."""
    scorer = stated.get("scorer", next(iter(leaves.scorers), None))
    scorer = leaves.short_names.get(scorer, scorer)
    if scorer is None:
        return SuiteTask()
    if not leaves.has_scorer(scorer):
        advice = suggestion(scorer, leaves.scorers)
        raise InputError(f"The Task {name} has no scorer {scorer!r}. {advice}")
    known = {**leaves.scales.get(scorer, {}), **stated}
    return SuiteTask(
        scorer=scorer, range=known.get("range") or (0, 1), bad_end=known.get("bad_end")
    )


def _one_scale(
    scales: dict[str, SuiteTask], leaves: Mapping[str, TaskLeaves]
) -> tuple[tuple[str, ...], dict[str, Any], dict[str, SuiteTask]]:
    """The suite's scorers, the scale of the first, and how each Task's score is put on it."""
    first, *others = scales.values()
    in_all = [
        scorer
        for scorer in next(iter(leaves.values())).scorers
        if all(scorer in each.scorers for each in leaves.values())
    ]
    if any(each.scorer is None for each in scales.values()):
        return (), {}, scales
    ends = [each.bad_end for each in scales.values()]
    is_reversed = len(set(ends) - {None}) > 1
    bad_end = "low" if is_reversed else next(filter(None, ends), None)  # whatever their order
    is_rescaled = is_reversed or any(other.range != first.range for other in others)
    low, high = (0, 1) if is_rescaled else first.range
    scale: dict[str, Any] = {"range": (low, high), "bad_end": bad_end if all(ends) else None}
    scale |= {"smallest_effect": float(f"{0.1 * (high - low):.6g}")} if high - low != 1 else {}
    is_alike = not is_rescaled and all(other.scorer == first.scorer for other in others)
    suite = {
        name: each.model_copy(
            update={"is_rescaled": is_rescaled, "is_reversed": each.bad_end not in (bad_end, None)}
        )
        for name, each in scales.items()
    }
    lead = first.scorer if is_alike and first.scorer else SUITE_SCORE
    return tuple(dict.fromkeys([lead, *in_all])), scale, suite


def _labelled(
    leaves: Mapping[str, TaskLeaves], members: Sequence[LoadedTask], choice: TaskChoice
) -> tuple[Task, ...]:
    """Each Task is an area too, so that no all-clear averages one of them away."""
    samples = [name for member in members for name in member.samples]
    given = read_labels(choice.labels, " + ".join(leaves), samples) if choice.labels else {}
    tasks = []
    for name, own in leaves.items():
        for task in own.tasks:
            fields = dict(task) | {"id": f"{name}/{task.id}"}
            fields |= given.get(fields["id"], {})
            area = f"{name}: {fields['area']}" if fields["area"] else name
            tasks.append(task.model_copy(update=fields | {"area": area}))
    return tuple(tasks)


def _mean_size(leaves: Sequence[TaskLeaves]) -> EpisodeSize:
    """Over all samples."""
    count = sum(len(each.tasks) for each in leaves)
    means: dict[str, Any] = dict.fromkeys(
        ("calls", "input_tokens", "output_tokens", "grader_calls"), 0.0
    )
    used: dict[str, tuple[float, float, float]] = defaultdict(lambda: (0.0, 0.0, 0.0))
    for size, weight in ((each.size, len(each.tasks) / count) for each in leaves):
        means = {key: mean + weight * getattr(size, key) for key, mean in means.items()}
        for role, own in size.roles.items():
            more, (calls, sent, written) = weight * own.share * size.grader_calls, used[role]
            written += more * (own.output_tokens or 0)
            used[role] = (calls + more, sent + more * own.input_tokens, written)
    roles = role_sizes({role: each for role, each in used.items() if each[0]})
    return EpisodeSize(**means, basis=leaves[0].size.basis, roles=roles)
