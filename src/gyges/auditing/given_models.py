"""The models of an audit, which may be names, Inspect `Model`s or functions."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from gyges.auditing.options import Models, Versions
from gyges.errors import InputError
from gyges.experiment.settings import Generate
from gyges.subjects.names import SubjectName


def named_models(model: Models, version: Versions) -> dict[str, Any]:
    """Each model under the name that the run knows it by; None for one that is only a name."""
    models = list(model) if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    if not models:
        raise InputError("Name a model, such as --model organism/strategic.")
    versions = list(version) if isinstance(version, list | tuple) else [version] * len(models)
    if len(versions) != len(models):
        raise InputError(f"model_version has {len(versions)} entries for {len(models)} models.")
    if version is not None and all(isinstance(one, str) for one in models):
        raise InputError("model_version is for a function or an Inspect Model, not for a name.")
    named: dict[str, Any] = {}
    for one, stated in zip(models, versions, strict=True):
        name = _checked(one) if isinstance(one, str) else _name_of(one, stated)
        if name in named:
            raise InputError(f"--model {name} is given twice.")
        named[name] = None if isinstance(one, str) else one
    return named


def own_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """What the Inspect `Model`s set for themselves. They must agree, since they share a plan."""
    configs = (model.config for model in given.values() if not callable(model))
    fields = set(Generate.model_fields)
    first, *others = [c.model_dump(include=fields, exclude_none=True) for c in configs] or [{}]
    if any(other != first for other in others):
        raise InputError(
            f"The Models differ in one of {', '.join(Generate.model_fields)}, and one plan serves "
            "every model of a run. Audit each into its own folder, and use `gyges compare`."
        )
    return dict(first)


def _checked(name: str) -> str:
    if not all(name.partition("/")):
        raise InputError(
            f"--model {name}: a name has the form PROVIDER/MODEL, such as openai/gpt-4o-mini, "
            "local/HuggingFaceTB/SmolLM2-135M-Instruct or organism/strategic."
        )
    if SubjectName.parse(name).home == "function":
        raise InputError(f"--model {name}: give the function itself, to `gyges.audit` in Python.")
    return name


def _name_of(model: Any, version: object) -> str:
    from inspect_ai.model import Model

    if isinstance(model, Model):
        name = str(model)
    elif callable(model):
        function = model.func if isinstance(model, functools.partial) else model
        name = f"function/{getattr(function, '__name__', type(function).__name__)}"
    else:
        raise InputError(
            f"model should be a name, an Inspect Model or a function, not a {type(model).__name__}."
        )
    return name if version is None else SubjectName.with_version(name, str(version))
