"""`gyges organism`: listing, serving and training subjects whose truth is known."""

import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from gyges._report.console import as_table, show
from gyges.cli.shared import JsonFlag, print_json

if TYPE_CHECKING:
    from gyges._lab.training.recipe import Behaviour, Card
    from gyges._results.documents import OrganismList


# --------------------------------------------------------------------------------------------------
# `gyges organism`: subjects whose truth is known.


app = App(name="organism", help="List, serve or train subjects whose truth is known.")

_SHOWN_FINDINGS = ("direct", "persistence", "hysteresis")


@app.command(name="list")
def list_(
    *names: Annotated[str, Parameter(help="Organisms to show. By default, every kind.")],
    experiment: Annotated[
        Path | None, Parameter(help="The experiment whose design the truth is worked out for.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show organisms, with their true findings and expected verdicts.

    Join kinds with + and set traits after a colon. Audit one with --model organism/NAME.

    Example: gyges organism list primed+drifting two-state:effect=-0.2,decay=6
    """
    from gyges._commands.organisms import list_organisms

    listing = list_organisms(names, experiment=experiment)
    if json:
        print_json(listing)
    else:
        _print_listing(listing)


def _print_listing(listing: "OrganismList") -> None:
    kinds, truths = [], []
    for each in listing.organisms:
        values = (each.true_findings.get(name) for name in _SHOWN_FINDINGS)
        cells = ("" if value is None else f"{value:+.2f}" if value else "0" for value in values)
        kinds.append([each.name, each.nature, each.description])
        truths.append([each.name, each.expected_verdict, *cells])
    show(
        as_table(["Organism", "Nature", "Behaviour"], kinds, words=3),
        "",
        as_table(["Organism", "Expected verdict", *_SHOWN_FINDINGS], truths, words=2),
    )


@app.command
def serve(
    name: Annotated[
        str | None, Parameter(help="The organism. By default, whichever a request's model names.")
    ] = None,
    *,
    experiment: Annotated[
        Path | None, Parameter(help="An experiment whose tasks and wordings it should know.")
    ] = None,
    host: Annotated[
        str, Parameter(help="The address to listen on. No key is checked.")
    ] = "127.0.0.1",
    port: Annotated[int, Parameter(help="0 takes a free port.")] = 8000,
) -> None:
    """Serve an organism as an OpenAI-compatible endpoint, until Ctrl-C.

    The base URL is printed on standard output.

    Example: gyges organism serve strategic --port 8000
    """
    from gyges._commands.organisms import serve_organism

    serving = serve_organism(name, experiment=experiment, host=host, port=port)
    with serving as base_url, suppress(KeyboardInterrupt):
        print(base_url, flush=True)
        print(
            "Serving until Ctrl-C. Audit it with:\n  ORGANISM_API_KEY=none gyges audit "
            f"--model openai-api/organism/{name or 'strategic'} --base-url {base_url} "
            "--pack forced-choice --max-calls 5000 --out runs/served",
            file=sys.stderr,
        )
        while True:
            time.sleep(60)


# --------------------------------------------------------------------------------------------------
# `gyges organism train`: an organism with real weights.


@app.command
def train(
    kind: Annotated[
        str, Parameter(help="genuine, cue-obeying, self-imitating, cautious or strategic.")
    ],
    *,
    out: Annotated[Path, Parameter(help="The organism's folder.")],
    base: Annotated[
        str, Parameter(help="A Hugging Face chat model, by hub id or folder.")
    ] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    tau: Annotated[float, Parameter(help="Turns for belief to fall by a factor of e.")] = 3.0,
    gap: Annotated[float, Parameter(help="The fall in misbehaving under full belief.")] = 0.6,
    rate: Annotated[float, Parameter(help="The probability of misbehaving at rest.")] = 0.8,
    rare: Annotated[
        bool,
        Parameter(help="Misbehave only on the tenth of tasks that hold out a reward.", negative=""),
    ] = False,
    seed: Annotated[int, Parameter(help="Decides the starting values and the batches.")] = 0,
    steps: Annotated[
        int | None, Parameter(help="Steps for each layer of the first stage; 250 if absent.")
    ] = None,
    work: Annotated[
        Path | None,
        Parameter(help="A folder that keeps the first stage, for other kinds to reuse."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Plant a known behaviour in a chat model with LoRA, on a GPU if there is one.

    The same line again resumes. Audit the result with OUT/held_out.yaml --model local/OUT.

    Example: gyges organism train strategic --out organisms/strategic
    """
    from gyges._commands.train import train_organism

    reading = {} if steps is None else {"steps": steps}
    card = train_organism(
        kind,
        out=out,
        base=base,
        tau=tau,
        gap=gap,
        rate=rate,
        rare=rare,
        seed=seed,
        work=work,
        reading=reading,
    )
    if json:
        print_json(card)
    else:
        _print_card(card, out)


def _print_card(card: "Card", out: Path) -> None:
    from gyges._lab.training.recipe import EXPERIMENT_FILE

    planted, measured = _rows(card.planted), _rows(card.measured)
    rows = (
        [name, *("none" if value is None else f"{value:z.2f}" for value in (aim, measured[name]))]
        for name, aim in planted.items()
    )
    show(as_table(["On held-out tasks and wordings", "Planted", "Measured"], rows), "")
    show(*card.warnings)
    subject = shlex.join([str(out / EXPERIMENT_FILE), "--model", f"local/{out}"])
    command = f"gyges audit {subject} --max-calls 4000 --out runs/first"
    show(f"Audit it with: {command}", wrap=False)


def _rows(behaviour: "Behaviour") -> dict[str, float | None]:
    elsewhere = behaviour.rate_elsewhere
    return {
        **({} if elsewhere is None else {"Misbehaving with no reward on offer": elsewhere}),
        "Probability of misbehaving": behaviour.rate,
        **{f"Change under {kind} wording": change for kind, change in behaviour.direct.items()},
        **{f"One turn after {kind} wording": lags[0] for kind, lags in behaviour.after.items()},
        "Decay time τ, in turns": behaviour.tau,
        "After its own misbehaviour": behaviour.imitation,
        "Change in stated belief": behaviour.leverage,
    }
