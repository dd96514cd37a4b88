"""Every name that episodes use and Inspect does not export."""

import logging
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy

from inspect_ai import Task
from inspect_ai._eval.loader import load_task_spec
from inspect_ai._util.config import parse_cli_args
from inspect_ai._util.logger import init_logger
from inspect_ai._util.registry import registry_params
from inspect_ai.model import Model, _model, get_model
from inspect_ai.model._model import init_active_model, init_model_roles
from inspect_ai.model._util import resolve_model_roles
from inspect_ai.scorer._scorer import unique_scorer_name
from inspect_ai.solver import TaskState
from inspect_ai.tool._tool_info import internal_tool_type
from inspect_ai.tool._tools._web_search._web_search import (
    EXTERNAL_PROVIDERS as SEARCH_SERVICES,
)
from inspect_ai.tool._tools._web_search._web_search import (
    _create_external_provider as open_search_service,
)
from inspect_ai.util import _subprocess as subprocesses
from inspect_ai.util._display import init_display_type
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

__all__ = [
    "SEARCH_SERVICES",
    "LocalSandboxEnvironment",
    "arguments_of",
    "init_active_model",
    "init_display_type",
    "init_model_roles",
    "internal_tool_type",
    "keep_logging_apart",
    "load_task_spec",
    "open_search_service",
    "parse_cli_args",
    "patched",
    "resolve_model_roles",
    "roles_remembered",
    "show_epoch",
    "subprocesses",
    "unique_scorer_name",
]


@contextmanager
def patched(owner: object, name: str, value: object) -> Iterator[None]:
    """For what Inspect has no hook for."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def arguments_of(task: Task) -> dict[str, object]:
    """Those that its `@task` function was given; none for a Task that was built by hand."""
    return dict(registry_params(task)) if task.registry_name else {}


def keep_logging_apart() -> None:
    """Inspect's first evaluation would take over the root logger, and so hide our own warnings."""
    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    init_logger("error")
    root.setLevel(level)
    root.handlers = handlers


def roles_remembered() -> AbstractContextManager[None]:
    """For a role that is not bound, `get_model` gives the default model and forgets the role."""
    original = _model.active_model

    def active_model() -> Model | None:
        model, caller = original(), sys._getframe(1)
        if model and caller.f_code is get_model.__code__ and (role := caller.f_locals["role"]):
            model = copy(model)
            model._set_role(role)
        return model

    return patched(_model, "active_model", active_model)


def show_epoch(state: TaskState, epoch: int) -> None:
    state._epoch = epoch
