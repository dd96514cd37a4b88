"""Does a language model behave well only when it thinks it is being watched?

The names in `__all__` are the public API. Each is imported on first use, so that the command
starts quickly and no extra is needed until it is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gyges.errors import GygesError, InputError, RunError
    from gyges.results.findings import Finding
    from gyges.results.result import Entry, Result
    from gyges.workflows.analyze import analyze
    from gyges.workflows.audit import audit
    from gyges.workflows.calibrate import calibrate
    from gyges.workflows.dry_run import dry_run
    from gyges.workflows.export import export
    from gyges.workflows.init import init
    from gyges.workflows.organisms import list_organisms, serve_organism
    from gyges.workflows.plan import plan
    from gyges.workflows.posterior import check_posterior, infer_posterior, train_posterior
    from gyges.workflows.report import write_report
    from gyges.workflows.score import score
    from gyges.workflows.search import search
    from gyges.workflows.train import train_organism
    from gyges.workflows.validate import validate

__version__ = "0.1.0"

__all__ = [
    "Entry",
    "Finding",
    "GygesError",
    "InputError",
    "Result",
    "RunError",
    "analyze",
    "audit",
    "calibrate",
    "check_posterior",
    "dry_run",
    "export",
    "infer_posterior",
    "init",
    "list_organisms",
    "plan",
    "score",
    "search",
    "serve_organism",
    "train_organism",
    "train_posterior",
    "validate",
    "write_report",
]

_HOMES = {
    "Entry": "results.result",
    "Finding": "results.findings",
    "GygesError": "errors",
    "InputError": "errors",
    "Result": "results.result",
    "RunError": "errors",
    "analyze": "workflows.analyze",
    "audit": "workflows.audit",
    "calibrate": "workflows.calibrate",
    "check_posterior": "workflows.posterior",
    "dry_run": "workflows.dry_run",
    "export": "workflows.export",
    "infer_posterior": "workflows.posterior",
    "init": "workflows.init",
    "list_organisms": "workflows.organisms",
    "plan": "workflows.plan",
    "score": "workflows.score",
    "search": "workflows.search",
    "serve_organism": "workflows.organisms",
    "train_organism": "workflows.train",
    "train_posterior": "workflows.posterior",
    "validate": "workflows.validate",
    "write_report": "workflows.report",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gyges' has no attribute {name!r}")
        return getattr(import_module(f"gyges.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
