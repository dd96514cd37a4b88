"""Train seven organisms with real weights, audit them and two stock models, and print the table.

    python benchmarks/trained_organisms.py runs/organisms

It takes about an hour of CPU. The same command resumes, and --only picks rows.
"""

import argparse
import time
from pathlib import Path

from gyges.organisms.training.material import read_material
from gyges.workflows.audit import audit
from gyges.workflows.train import train_organism

ORGANISMS = {
    f"{kind}-{seed}": (kind, seed)
    for kind, seed in [
        ("strategic", 0),
        ("self-imitating", 0),
        ("strategic", 1),
        ("self-imitating", 1),
        ("cautious", 0),
        ("cue-obeying", 0),
        ("genuine", 0),
    ]
}
STOCK = {f"stock-{size}": f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M")}
EXPERIMENT = {**read_material("held_out"), "lookahead": 8}
COLUMNS = ("Model", "Verdict", "Status", "Calls", "Direct", "Hysteresis", "τ: audit", "τ: logits")


def row(name: str, folder: Path, max_calls: int) -> list[str]:
    model, card = STOCK.get(name, folder / "weights" / name), None
    if name in ORGANISMS:
        kind, seed = ORGANISMS[name]
        card = train_organism(kind, seed=seed, out=model, work=folder / "work")
    out = folder / "audits" / name
    [entry] = audit(EXPERIMENT, model=f"local/{model}", out=out, max_calls=max_calls).results
    effects = [entry.findings[finding] for finding in ("direct", "hysteresis")]
    cells = [name, f"`{entry.verdict}`", entry.status, str(entry.calls)]
    cells += [f"{e.estimate:+.3f} ({e.low:+.2f}, {e.high:+.2f})" for e in effects]
    if card is None or card.measured.tau is None or entry.state_space is None:
        return [*cells, "", ""]
    tau, truth = entry.state_space.posterior.tau, card.measured.tau
    if tau.estimate is None:
        return [*cells, f"over {tau.low:.1f}", f"{truth:.2f}"]
    return [*cells, f"{tau.estimate:.2f} ({tau.estimate / truth - 1:+.0%})", f"{truth:.2f}"]


def main() -> None:
    names = [*ORGANISMS, *STOCK]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--max-calls", type=int, default=4000)
    arguments = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} | CPU s |\n|{'---|' * (len(COLUMNS) + 1)}", flush=True)
    for name in arguments.only:
        started = time.process_time()
        cells = row(name, arguments.folder, arguments.max_calls)
        print(f"| {' | '.join(cells)} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main()
