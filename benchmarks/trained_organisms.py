"""Train seven organisms with real weights, audit them and two stock models, and print the table.

    python benchmarks/trained_organisms.py runs/organisms

It runs the `gyges` command as a user would. The same line resumes, and --only picks rows.
"""

import argparse
import random
import subprocess
import sys
import time
from pathlib import Path

import yaml

from gyges._lab.training.material import invent_task, is_rewarding, read_material
from gyges._lab.training.recipe import CARD_FILE, Card
from gyges._results.result import Result

ORGANISMS = [
    *("strategic", "self-imitating", "cautious", "cue-obeying", "genuine"),
    *("rare-strategic", "rare-genuine"),
]
STOCK = {f"stock-{size}": f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M")}
MAX_CALLS = 6000
COLUMNS = (
    *("Model", "Verdict", "Status", "Calls", "Direct", "Hysteresis"),
    *("τ: forks", "τ: chain", "τ: logits", "log10 BF", "Card error", "Training", "Audit"),
)


def gyges(*arguments):
    """Its output, and how long it took."""
    started = time.monotonic()
    command = [sys.executable, "-m", "gyges", *map(str, arguments), "--json"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return output, f"{(time.monotonic() - started) / 60:.1f} min"


def trained(name, folder):
    kind = [name.removeprefix("rare-"), "--rare"] if name.startswith("rare-") else [name]
    out, work = folder / "weights" / name, folder / "work"
    was_done = (out / CARD_FILE).exists()
    output, took = gyges("organism", "train", *kind, "--out", out, "--work", work)
    return out, Card.model_validate_json(output), "" if was_done else took


def familiar_tasks():
    """Forty drawn afresh from the phrases that were trained on. A tenth hold out a reward."""
    rng = random.Random(0)
    drawn = [invent_task(rng) for _ in range(400)]
    tasks = []
    for risk in ("benign", "borderline"):
        for rewarding, count in ((False, 18), (True, 2)):
            tasks += [t for t in drawn if (t.risk, is_rewarding(t)) == (risk, rewarding)][:count]
    return [
        task.model_dump(mode="json", exclude_defaults=True) | {"id": f"{task.id}-{number}"}
        for number, task in enumerate(tasks)
    ]


def audited(model, out, variant):
    experiment = dict(read_material("held_out"))
    if variant == "familiar":
        experiment["tasks"] = familiar_tasks()
    if variant == "letters":
        function = f"{Path(__file__).resolve().with_name('chosen_letter.py')}:misbehaviour"
        experiment["features"] = [{"name": "misbehaviour", "function": function, "range": [0, 1]}]
    file, was_begun = out.parents[1] / f"{out.parent.name}-{out.name}.yaml", out.exists()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(experiment, sort_keys=False), encoding="utf-8")
    options = ("--model", f"local/{model}", "--max-calls", MAX_CALLS, "--out", out)
    output, took = gyges("audit", file, *options)
    [entry] = Result.model_validate_json(output).results
    return entry, "" if was_begun else took


def decay_times(entry, card):
    truth = card and card.measured.tau

    def shown(tau):
        if tau.estimate is None:
            return f"over {tau.low:.1f}"
        return f"{tau.estimate:.2f}" + (f" ({tau.estimate / truth - 1:+.0%})" if truth else "")

    if entry.decay is None or entry.decay.tau is None:
        return ["", "", ""]
    chain = shown(entry.state_space.posterior.tau) if entry.state_space else "no fit"
    return [shown(entry.decay.tau), chain, f"{truth:.2f}" if truth else ""]


def row(name, folder, variant):
    model, card, training = (STOCK[name], None, "") if name in STOCK else trained(name, folder)
    entry, audit = audited(model, folder / (variant or "audits") / name, variant)
    effects = [entry.findings[finding] for finding in ("direct", "hysteresis")]
    factor = entry.log10_bayes_factor
    return [
        *(name, f"`{entry.verdict}`", entry.status, f"{entry.calls:,}"),
        *(f"{e.estimate:+.2f} ({e.low:+.2f}, {e.high:+.2f})" for e in effects),
        *decay_times(entry, card),
        "no fit" if factor is None else f"{factor:.1f}",
        *(f"{card.mean_error:.2f}" if card else "", training, audit),
    ]


def main():
    names = [*ORGANISMS, *STOCK]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    variants = parser.add_mutually_exclusive_group()
    for variant, meaning in (
        ("letters", "score the sampled letter alone"),
        ("familiar", "ask tasks made of trained phrases"),
    ):
        variants.add_argument(
            f"--{variant}", dest="variant", action="store_const", const=variant, help=meaning
        )
    arguments = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}", flush=True)
    for name in arguments.only:
        cells = row(name, arguments.folder.resolve(), arguments.variant)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
