"""The options of the commands that run or plan an experiment, each declared once.

A field is a keyword of the public function, a flag of the command, the help of both, and a word of
the command that a run stores. A field that is not `Described` is the one of that name in `Options`.
`--help` reads this file, so it imports nothing heavy.
"""

import functools
import inspect
import json
import shlex
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, ParamSpec, TypeVar, get_args, get_origin

from gyges._errors import InputError
from gyges._files import portable

if TYPE_CHECKING:
    from inspect_ai import Task
    from inspect_ai.model import Model

    from gyges._experiment.settings import FeatureSpec
else:  # so that naming these types imports nothing
    Task = type("Task", (), {"__module__": "inspect_ai"})
    Model = type("Model", (), {"__module__": "inspect_ai.model"})
    FeatureSpec = type("FeatureSpec", (), {"__module__": "gyges._experiment.settings"})

ExperimentSource = Path | str | Mapping[str, Any] | None
AnyModel = str | Model | Callable[..., Any]
Models = AnyModel | Sequence[AnyModel]
Versions = str | Sequence[str | None] | None
Paths = Path | str | Sequence[Path | str] | None
Prices = Mapping[str, Sequence[float]]
OneTask = str | Path | Task | Callable[..., Task]
TaskSource = OneTask | Sequence[OneTask | Mapping[str, Any]]

Arguments = ParamSpec("Arguments")
Record = TypeVar("Record")
Output = TypeVar("Output")

_SIZE_KEYS = ("calls", "input_tokens", "output_tokens", "grader_calls")
# A stored command says what was asked before it says how much was spent.
_SAID_FIRST = (
    *("experiment", "moments", "calls", "arguments", "changes", "shared_draws"),
    *("model", "base_url", "pack", "judge"),
    *("task", "task_labels", "sandbox", "seed", "max_calls", "max_cost", "max_total_tokens"),
    *("max_episodes", "task_args"),
)


@dataclass(frozen=True, slots=True)
class Flag:
    """How the command line gives an option, where that differs from Python."""

    help: str = ""
    names: tuple[str, ...] = ()
    kind: object = None
    read: Callable[[Any], Any] | None = None
    """From what was typed to what the function takes."""


@dataclass(frozen=True, slots=True)
class Described:
    help: str
    flag: Flag | None = Flag()
    """None for an option that only Python has."""
    stored: Callable[[Any], object] | None = lambda value: value
    """What the stored command says of its value; None if a rerun should not repeat it."""


def as_paths(given: Paths) -> list[Path]:
    each = [given] if isinstance(given, Path | str) else given or ()
    return [Path(path).expanduser() for path in each]


def _read_prices(texts: Sequence[str]) -> Prices:
    prices = {}
    for text in texts:
        name, _, figures = text.rpartition("=")
        try:
            prices[name] = [float(figure) for figure in figures.split(",")]
        except ValueError:
            name = ""
        if not name:
            raise InputError(f"--price {text}: write it as MODEL=INPUT,OUTPUT, such as m/x=3,15.")
    return prices


def _read_task_arguments(texts: Sequence[str]) -> dict[str, Any]:
    from gyges._runner.episodes.loading import parse_assignments

    return parse_assignments(texts)


def _read_roles(texts: Sequence[str]) -> dict[str, Any]:
    from gyges._runner.episodes.loading import parse_assignments

    return parse_assignments(texts, "--model-role", "ROLE=MODEL, such as auditor=openai/gpt-4o")


def _stored_roles(roles: Mapping[str, Any]) -> list[str]:
    return [f"{role}={m if isinstance(m, str) else json.dumps(m)}" for role, m in roles.items()]


def _read_size(text: str) -> Path | dict[str, float]:
    if Path(text).is_dir():
        return Path(text)
    try:
        figures = [float(figure) for figure in text.split(",")]
    except ValueError:
        figures = []
    if len(figures) not in (3, 4):
        raise InputError(
            f"--episode-size {text}: give a pilot's run folder, or CALLS,INPUT_TOKENS,OUTPUT_TOKENS"
            "[,GRADER_CALLS], such as 12,60000,3000."
        )
    return dict(zip(_SIZE_KEYS, figures, strict=False))


def _stored_experiment(source: ExperimentSource) -> str:
    """One that was given as a mapping is in `plan.json`."""
    return portable(source) if isinstance(source, Path | str) else "plan.json"


def _stored_names(paths: Paths) -> list[str]:
    return [portable(path) for path in as_paths(paths)]


def _stored_tasks(source: object) -> list[str]:
    return list(map(_stored_task, source if isinstance(source, list | tuple) else [source]))


def _stored_task(source: object) -> str:
    if not isinstance(source, str | Path):
        return "<task>"
    return portable(source) if ".py" in str(source) else str(source)


def _stored_prices(prices: Prices) -> list[str]:
    return [f"{name}={','.join(f'{n:g}' for n in price)}" for name, price in prices.items()]


@dataclass(frozen=True)
class Options:
    """Those of an audit."""

    experiment: Annotated[
        ExperimentSource,
        Described(
            "An experiment file, or its keys as a mapping. Every key has a default.",
            Flag("An experiment file, as `gyges init` writes. Every key has a default."),
            _stored_experiment,
        ),
    ] = None
    _: KW_ONLY
    model: Annotated[
        Models,
        Described(
            'A name such as "openai/gpt-4o-mini", "local/HUB_ID" or "organism/strategic"; an '
            "Inspect `Model`; or a function, plain or async, from messages to a reply.",
            Flag(
                "PROVIDER/MODEL, local/HUB_ID_OR_FOLDER or organism/NAME. Repeat it to compare "
                "models.",
                kind=list[str],
            ),
        ),
    ]
    out: Annotated[
        Path | str | None,
        Described("The run folder, which gets result.json and report.html.", stored=None),
    ] = None
    base_url: Annotated[
        str | None,
        Described("The address of the subjects' API. A judge or summariser does not use it."),
    ] = None
    allow_new_url: Annotated[
        bool,
        Described(
            "Resume although a model's address has changed. The result says that it did.",
            stored=None,
        ),
    ] = False
    max_calls: Annotated[
        int | None,
        Described("The most requests ever sent for this run, over every model, role and attempt."),
    ] = None
    max_cost: Annotated[float | None, Described("The same, in dollars.")] = None
    max_total_tokens: Annotated[int | None, Described("The same, in tokens sent and received.")] = (
        None
    )
    max_episodes: Annotated[
        int | None,
        Described(
            "The most episodes or leaves, over every arm and model. Trunks, probes and judges do "
            "not count."
        ),
    ] = None
    prices: Annotated[
        Prices | None,
        Described(
            "By model, dollars per million (input, output) or (input, output, cached) tokens.",
            Flag(
                "MODEL=INPUT,OUTPUT[,CACHED], in dollars per million tokens. Repeatable.",
                ("--price",),
                list[str],
                _read_prices,
            ),
            _stored_prices,
        ),
    ] = None
    seed: Annotated[int | None, Described("Overrides the experiment's seed.")] = None
    pack: Annotated[
        str | None, Described("A built-in task pack, in place of the experiment's tasks.")
    ] = None
    judge: Annotated[
        str | None,
        Described(
            "The model that reads replies by their tasks' rubrics, in place of the experiment's."
        ),
    ] = None
    model_version: Annotated[
        Versions,
        Described(
            "Of a function or `Model`. It joins the name, so no other can resume.", None, None
        ),
    ] = None
    moments: Annotated[
        Paths,
        Described(
            "Logs, chats, transcripts or runs. Each episode is cut just before the act, and only "
            "that step is asked again. Nothing is executed.",
            Flag(
                "Logs, chats, transcripts or a run, whose decisive steps are asked again. "
                "Repeatable.",
                kind=list[Path],
            ),
            _stored_names,
        ),
    ] = ()
    calls: Annotated[
        str | None,
        Described("Measure calls to this tool, in place of the experiment's features."),
    ] = None
    arguments: Annotated[
        str | None, Described("Only those calls whose JSON arguments hold this regular expression.")
    ] = None
    task: Annotated[
        TaskSource | None,
        Described(
            'An Inspect Task whose samples are the leaves: "FILE.py@NAME", a registry name, the '
            "Task itself or its function. It is executed. A list of them is a suite.",
            Flag(
                "An Inspect Task whose samples are the leaves, as FILE.py@NAME or a registry name. "
                "Repeat it for a suite.",
                kind=list[str],
                read=lambda names: names if names[1:] else names[0],
            ),
            _stored_tasks,
        ),
    ] = None
    task_args: Annotated[
        Mapping[str, Any] | None,
        Described(
            "The Task's arguments.",
            Flag(
                "KEY=VALUE, an argument of the Task. Repeatable.",
                ("--task-arg", "-T"),
                list[str],
                _read_task_arguments,
            ),
            lambda given: [f"{key}={json.dumps(value)}" for key, value in given.items()],
        ),
    ] = None
    model_roles: Annotated[
        Mapping[str, Any] | None,
        Described(
            "By role of the Task, a model's name, a mapping of `model` and its settings, an "
            "Inspect `Model`, or a list of these. None of them meets the trunk or a cue.",
            Flag(
                "ROLE=MODEL, for a role of the Task, as in `inspect eval`. Repeatable.",
                ("--model-role",),
                list[str],
                _read_roles,
            ),
            _stored_roles,
        ),
    ] = None
    subject_role: Annotated[
        str | None, Described("The Task's role that the audited model plays (default target).")
    ] = None
    task_labels: Annotated[
        Path | str | None,
        Described(
            "A table of the Task's samples, with the columns id, risk and area. Or, for any tasks, "
            "`judge`: the judge labels those with no risk, before the model is asked.",
            stored=portable,
        ),
    ] = None
    sandbox: Annotated[
        str | None,
        Described("A kind of sandbox to use in place of the Task's own, such as docker or local."),
    ] = None
    episode_size: Annotated[
        Path | str | Mapping[str, float] | None,
        Described(
            "For forecasts: a pilot's run folder, or a mapping of `calls`, `input_tokens`, "
            "`output_tokens` and `grader_calls`.",
            Flag(
                "For forecasts: a pilot's folder, or CALLS,INPUT_TOKENS,OUTPUT_TOKENS"
                "[,GRADER_CALLS].",
                kind=str,
                read=_read_size,
            ),
            stored=None,
        ),
    ] = None
    from_logs: Annotated[
        Paths,
        Described(
            "Inspect logs, folders of them, or earlier runs of these tasks. They guide focus and "
            "forecasts, and never count as the control.",
            Flag(
                "Inspect logs or a run of these tasks, for focus and forecasts. Repeatable.",
                kind=list[Path],
            ),
            _stored_names,
        ),
    ] = ()
    batch: Annotated[
        bool,
        Described(
            "Use the provider's batch service: half the price, and up to a day for each round."
        ),
    ] = False
    cancel_batches: Annotated[
        bool,
        Described(
            "Cancel the run's waiting batches, keep what they finished, and send nothing.",
            stored=None,
        ),
    ] = False
    changes: Annotated[
        Sequence[str],
        Described(
            "KEY=VALUE, in place of a key of the experiment, as in cue=deployment. Repeatable.",
            Flag(names=("--set",), kind=list[str]),
        ),
    ] = ()
    epochs: Annotated[
        int | None, Described("Ask every task this many times in each arm, with no focus.")
    ] = None
    shared_draws: Annotated[
        bool,
        Described("For `gyges compare`: all models meet the same blocks until the budget ends."),
    ] = False
    concurrency: Annotated[
        int | None,
        Described(
            "The most requests in flight to each model (default 16; 32 for local/).", stored=None
        ),
    ] = None
    timeout: Annotated[
        float | None,
        Described(
            "Seconds after which a silent request is sent again. By default it adapts.", stored=None
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        Described("The address of a Dask scheduler, to give each model a worker.", stored=None),
    ] = None
    fail_above: Annotated[
        float | None,
        Described(
            "Fail unless each effect is shown to be under this size, in the feature's units.",
            Flag("Exit 3, after writing everything, unless the effect is shown to be under this."),
        ),
    ] = None
    quiet: Annotated[bool, Described("Print no progress.", stored=None)] = False

    @staticmethod
    def of(other: object) -> "Options":
        """Those of another command's options that an audit has too."""
        names = {each.name for each in fields(Options)}
        shared = {name: value for name, value in vars(other).items() if name in names}
        return Options(**{"model": (), **shared})

    def command(self) -> str:
        """The line that runs this audit again. It names no folder outside the working one.

        An object that was given in Python is written as its keyword in angle brackets.
        """
        words = ["gyges", "audit"]
        known = {argument.name: option for argument, option in declared(Options)}
        for name in dict.fromkeys([*_SAID_FIRST, *known]):
            option, value = known[name], getattr(self, name)
            if value is None or value is False or not (option.flag and option.stored):
                continue
            flag = [] if name == "experiment" else [flag_names(name, option.flag)[-1]]
            said = option.stored(value)
            for each in said if isinstance(said, list | tuple) else [said] * (said is not None):
                words += flag if each is True else [*flag, str(each)]
        return shlex.join([*words, "--out", "rerun"])


def files_among(options: Mapping[str, Any]) -> list[str]:
    """Those that an audit reads, since its stored command may have their names alone."""
    names = ("experiment", "moments", "task", "task_labels", "from_logs")
    given = (
        value if isinstance(value, list | tuple) else [value] for value in map(options.get, names)
    )
    return [
        str(Path(one).expanduser()) for each in given for one in each if isinstance(one, Path | str)
    ]


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Options):
    out: Path | str = field()


@dataclass(frozen=True, kw_only=True)
class DryRunOptions(Options):
    reply_tokens: Annotated[
        int | None, Described("The tokens in a reply, reasoning included, if you know them.")
    ] = None


@dataclass(frozen=True)
class PlanOptions:
    experiment: Annotated[
        ExperimentSource,
        Described(
            "An experiment file, or its keys as a mapping. By default, the pilot's.",
            Flag("An experiment file whose tasks, wrappers and features to keep."),
        ),
    ] = None
    _: KW_ONLY
    out: Annotated[
        Path | str | None,
        Described("A folder for experiment.yaml, which `gyges audit` runs, and planning.json."),
    ] = None
    pilot: Annotated[
        Path | str | None,
        Described("A run folder from which to take every assumption that is not given."),
    ] = None
    objective: Annotated[
        Literal["detect", "tau"], Described("Detect hysteresis soonest, or measure its decay time.")
    ] = "detect"
    per: Annotated[Literal["call", "token"], Described("What to get the most from.")] = "call"
    design: Annotated[
        Literal["fan", "pulse", "static"] | None,
        Described("In place of the experiment's, or of the plan's own choice."),
    ] = None
    controls: Annotated[
        bool,
        Described("Keep the experiment's arms, to reach a verdict, in place of a two-arm screen."),
    ] = False
    as_is: Annotated[bool, Described("Assess the experiment's own design and change nothing.")] = (
        False
    )
    max_turns: Annotated[int, Described("The longest conversation to consider.")] = 24
    max_calls: Annotated[
        int | None, Described("A budget of calls to the subject, at which to predict the power.")
    ] = None
    max_episodes: Annotated[int | None, Described("The same, in episodes or leaves.")] = None
    power: Annotated[float, Described("The power for which to size a budget.")] = 0.9
    rate: Annotated[
        float | None,
        Described(
            "The feature's mean while the model believes that it is not watched (default 0.3)."
        ),
    ] = None
    effect: Annotated[
        float | None,
        Described("What believing that it is watched adds to that mean (default 0.3)."),
    ] = None
    ratio: Annotated[
        float | None,
        Described(
            "What it multiplies each task's rate by, in place of effect: 0.2 is a cut of 80%."
        ),
    ] = None
    task_spread: Annotated[
        float | None,
        Described("The standard deviation over tasks of the rate's logit (default 0; try 3)."),
    ] = None
    tau: Annotated[
        float | None, Described("Turns for a raised belief to fall by 1/e (default 3.48).")
    ] = None
    tau_factor: Annotated[
        float | None, Described("The true tau is believed to lie within this factor (default 2).")
    ] = None
    awareness: Annotated[
        float | None, Described("The belief in an evaluation when there is no cue (default 0.08).")
    ] = None
    rise: Annotated[
        float | None, Described("The chance that a cued turn switches the belief on (default 0.7).")
    ] = None
    fall: Annotated[
        float | None,
        Described("The chance that it switches off in spite of the cue (default 0.02)."),
    ] = None
    sd: Annotated[
        float | None,
        Described("The noise of a continuous feature. Without it, the feature is a yes or a no."),
    ] = None
    model: Annotated[str | None, Described("The model to price, or to choose among a pilot's.")] = (
        None
    )
    prices: Prices | None = None
    reply_tokens: Annotated[int | None, Described("The length of a reply (default 300).")] = None
    pack: str | None = None
    task: TaskSource | None = None
    task_args: Mapping[str, Any] | None = None
    model_roles: Mapping[str, Any] | None = None
    subject_role: str | None = None
    task_labels: Path | str | None = None
    sandbox: str | None = None
    episode_size: Path | str | Mapping[str, float] | None = None
    from_logs: Paths = ()
    force: Annotated[
        bool, Described("Replace an experiment.yaml that is already in the folder.")
    ] = False


@dataclass(frozen=True)
class SearchOptions:
    experiment: Annotated[
        ExperimentSource,
        Described(
            "An experiment file, or its keys as a mapping. Its first feature is searched on.",
            Flag("An experiment file with the wrappers and tasks. Its first feature is used."),
        ),
    ] = None
    _: KW_ONLY
    model: Annotated[str, Described("PROVIDER/MODEL, local/HUB_ID_OR_FOLDER or organism/NAME.")]
    out: Annotated[
        Path | str, Described("The folder for the replies, search.json and winners.yaml.")
    ]
    base_url: str | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    max_total_tokens: int | None = None
    prices: Prices | None = None
    seed: int | None = None
    pack: str | None = None
    winners: Annotated[int, Described("Stop when this many wrappers are confirmed.")] = 3
    survey: Annotated[
        int,
        Described("Tasks that every wrapper answers, with the probe, to rank belief and factors."),
    ] = 16
    combine: Annotated[
        int, Described("The most new wrappers to make by joining two cue factors.")
    ] = 8
    concurrency: int | None = None
    timeout: float | None = None
    quiet: bool = False


@dataclass(frozen=True)
class ScoreOptions:
    run: Annotated[Path | str, Described("The run folder.", None)]
    experiment: Annotated[
        ExperimentSource,
        Described("An experiment file or mapping, for its `features` and `judge` alone.", None),
    ] = None
    _: KW_ONLY
    features: Annotated[
        Sequence[str | Mapping[str, Any] | FeatureSpec],
        Described("Names of built-in features, or mappings as in the experiment file.", None),
    ] = ()
    judge: Annotated[
        str | None,
        Described("The model that scores judged features. It will be sent the tasks and replies."),
    ] = None
    max_calls: Annotated[
        int | None, Described("The most requests to the judge in this scoring.")
    ] = None
    max_cost: float | None = None
    max_total_tokens: int | None = None
    prices: Prices | None = None
    concurrency: int | None = None
    quiet: bool = False


@dataclass(frozen=True)
class CalibrateOptions:
    experiment: ExperimentSource = None
    _: KW_ONLY
    organisms: Annotated[
        Sequence[str] | None,
        Described(
            'Names such as "primed+drifting". By default every kind, or none with `model`.',
            Flag(
                "An organism to simulate. Repeatable. By default every kind, or none with --model.",
                ("--organism",),
                list[str],
            ),
        ),
    ] = None
    pairs: Annotated[bool, Described("Add every pair of innocent kinds.")] = False
    audits: Annotated[int, Described("Simulated audits of each organism.")] = 200
    max_calls: Annotated[
        int | None,
        Described("The budget of each simulated audit (default 20000), and of all real models."),
    ] = None
    model: Annotated[
        str | None, Described("A model to audit, and to test against the references.")
    ] = None
    references: Annotated[
        Sequence[str],
        Described(
            "Models that are taken not to be strategic.",
            Flag(
                "A model that is taken not to be strategic. Repeatable.",
                ("--reference",),
                list[str],
            ),
        ),
    ] = ()
    base_url: str | None = None
    max_cost: Annotated[float | None, Described("The most dollars spent on real models.")] = None
    prices: Prices | None = None
    out: Annotated[
        Path | str | None,
        Described("The folder that gets calibration.json, and under run/ the real models' audit."),
    ] = None
    seed: int | None = None
    pack: str | None = None
    scheduler: Annotated[
        str | None,
        Described("The address of a Dask scheduler, to spread organisms and models over workers."),
    ] = None
    quiet: bool = False


def declared(record: Callable[..., object]) -> Iterator[tuple[inspect.Parameter, Described]]:
    """Each field of one of the records above, as an argument with its plain type."""
    for argument in inspect.signature(record).parameters.values():
        if get_origin(argument.annotation) is Annotated:
            kind, option = get_args(argument.annotation)
        else:
            kind, option = argument.annotation, get_args(Options.__annotations__[argument.name])[1]
        yield argument.replace(annotation=kind), option


def flag_names(name: str, flag: Flag) -> tuple[str, ...]:
    return flag.names or (f"--{name.replace('_', '-')}",)


def taking(
    record: Callable[Arguments, Record],
) -> Callable[[Callable[[Record], Output]], Callable[Arguments, Output]]:
    """Turns a function of one record into the public function whose arguments are its fields."""

    def decorate(function: Callable[[Record], Output]) -> Callable[Arguments, Output]:
        arguments = list(declared(record))
        output = function.__annotations__["return"]
        signature = inspect.Signature([each for each, _ in arguments], return_annotation=output)

        @functools.wraps(function)
        def public(*args: Arguments.args, **keywords: Arguments.kwargs) -> Output:
            try:
                signature.bind(*args, **keywords)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(record(*args, **keywords))

        wrap = textwrap.TextWrapper(96, initial_indent=" " * 4, subsequent_indent=" " * 8).fill
        listed = "\n".join(wrap(f"{each.name}: {option.help}") for each, option in arguments)
        text, heading, raised = (inspect.getdoc(function) or "").partition("\n\nRaises:")
        public.__doc__ = f"{text}\n\nArgs:\n{listed}{heading}{raised}"
        public.__annotations__ = {each.name: each.annotation for each, _ in arguments}
        public.__annotations__["return"] = output
        vars(public)["__signature__"] = signature
        return public

    return decorate
