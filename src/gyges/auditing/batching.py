"""What `--batch` needs of the models, and what it changes in the plan."""

from collections.abc import Collection

from gyges.design.rules import Design
from gyges.errors import InputError
from gyges.experiment.plan import Plan
from gyges.store.folder import RunFolder
from gyges.subjects.names import is_paid
from gyges.subjects.quirks import quirks_of

# The blocks in one round. More would mean fewer rounds, but more blocks bought past the verdict.
_LOOKAHEAD: dict[Design, int] = {"fan": 16, "pulse": 64, "static": 256}
_MOST_LOOKAHEAD = 1024


def check_batches(models: Collection[str], plan: Plan) -> None:
    for name in filter(is_paid, models):
        if not quirks_of(name).batches:
            raise InputError(
                f"--batch: {name} has no batch service that Gyges can use. It works with openai/, "
                "anthropic/ and google/, and with an openai-api/ server that copies OpenAI's."
            )
    if plan.task and plan.task.uses_tools:
        raise InputError(
            "--batch: each step of this Task's episodes could take a day, with its sandbox open. "
            "For half the price at OpenAI or Google, set 'generate: {service_tier: flex}'."
        )
    if (plan.generate.provider_arguments.get("model_args") or {}).get("stream") is True:
        raise InputError("--batch: a batch cannot stream. Remove generate.model_args.stream.")


def with_lookahead(plan: Plan, earlier: RunFolder | None, *, batch: bool) -> Plan:
    """Where the experiment sets none. A run keeps the one it began with, in batches or live."""
    if earlier and earlier.plan.design == plan.design and earlier.models_with_replies():
        lookahead = earlier.plan.lookahead
    elif not batch:
        return plan
    elif plan.epochs:
        lookahead = _MOST_LOOKAHEAD
    elif plan.stopping == "sequential":
        lookahead = _LOOKAHEAD[plan.design]
    else:
        lookahead = min(plan.stopping, _MOST_LOOKAHEAD)
    return plan.model_copy(update={"lookahead": lookahead})
