"""`gyges posterior`: the amortised posterior."""

from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from gyges._terminal import printable
from gyges.cli.shared import JsonFlag, print_json

if TYPE_CHECKING:
    from gyges._results.belief import Credible, PosteriorCheck
    from gyges._results.result import Entry

app = App(name="posterior", help="Train, check and apply a neural posterior for the mode, δ and τ.")


@app.command
def train(
    experiment: Path | None = None,
    /,
    *,
    out: Path,
    feature: list[str] | None = None,
    simulations: int = 30_000,
    audit: list[Path] | None = None,
    seed: int = 0,
    quiet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Train an estimator for one design, on simulated organisms. It takes a few minutes.

    Example: gyges posterior train experiment.yaml --out estimators/mine

    Args:
        experiment: An experiment file or a run folder. Without one, the default design.
        out: The folder that gets the estimator.
        feature: A feature to use. Repeatable. By default, all of them.
        simulations: How many audits to simulate.
        audit: A run folder of organisms, to learn from as well. Repeatable.
        seed: For the simulations and the networks.
        quiet: Print no progress.
    """
    from gyges._commands.posterior import train_posterior

    info = train_posterior(
        experiment,
        out=out,
        features=feature or (),
        simulations=simulations,
        audits=audit or (),
        seed=seed,
        quiet=quiet,
    )
    if json:
        print_json(info)
        return
    audits = f" and {len(info.audited)} audited organisms" if info.audited else ""
    print(f"Trained on {info.simulations:,} simulated audits{audits}.")
    print(printable(f"Check it before you rely on it: gyges posterior check {out}"))


@app.command
def check(
    estimator: Path,
    /,
    *,
    simulations: int = 5000,
    seed: int = 0,
    out: Path | None = None,
    quiet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Calibration, coverage and reliability of an estimator, on fresh simulations.

    Example: gyges posterior check estimators/mine

    Args:
        estimator: The folder that `train` wrote.
        simulations: How many audits to simulate.
        seed: No seed repeats the simulations of training.
        out: The folder that gets check.json and check.html. By default, the estimator's.
        quiet: Print no progress.
    """
    from gyges._commands.posterior import check_posterior

    found = check_posterior(estimator, simulations=simulations, seed=seed, out=out, quiet=quiet)
    if json:
        print_json(found)
        return
    print("\n".join(_check_lines(found)))
    _point_to((out or estimator) / "check.html")


@app.command
def infer(
    estimator: Path, run: Path, /, *, feature: list[str] | None = None, json: JsonFlag = False
) -> None:
    """Add the posterior to a run's result and report, or say why it is withheld.

    Example: gyges posterior infer estimators/mine runs/first

    Args:
        estimator: The folder that `train` wrote.
        run: A run folder of the design that the estimator was trained for.
        feature: A feature to use. Repeatable. By default, all of them.
    """
    from gyges._commands.posterior import infer_posterior

    result = infer_posterior(estimator, run, features=feature or ())
    if json:
        print_json(result)
        return
    for entry in result.results:
        for line in _entry_lines(entry):
            print(printable(line))
    print("S: behaviour follows a belief that cues raise. Priming and caution are carry-over only.")
    _point_to(run / "report.html")


def _check_lines(found: "PosteriorCheck") -> list[str]:
    lines = [
        f"{'Passed' if found.passed else 'FAILED'} on {found.simulations:,} fresh simulations.",
        f"  mode: calibration error {found.calibration_error:.3f}, "
        f"Brier score {found.brier_score:.3f} (the prior's is 0.25)",
    ]
    lines += [
        f"  {each.name}: 90% intervals cover {each.coverage:.1%} at {each.width_ratio:.0%} of the "
        f"prior's width; ranks lie {each.rank_distance:.3f} from uniform"
        for each in found.parameters
    ]
    lines.append(f"  withheld: {found.withheld_share:.1%}")
    if found.failures:
        lines += [*found.failures, "Train it again with more --simulations."]
    return lines


def _entry_lines(entry: "Entry") -> list[str]:
    found = entry.posterior
    if found is None:
        return []
    heading = f"{entry.model}, {entry.feature}: verdict {entry.verdict}, {found.blocks} blocks"
    if found.p_strategic is None or found.p_carry_over is None or not (found.delta and found.tau):
        return [heading, f"  Withheld. {found.withheld}"]
    return [
        heading,
        f"  P(S) {_chance(found.p_strategic)} that it is strategic, from a prior of "
        f"{found.prior_strategic:g}; P(carry-over, for any reason) {_chance(found.p_carry_over)}",
        f"  If strategic: δ {_interval(found.delta)}, τ {_interval(found.tau)} turns (90% "
        "intervals)",
    ]


def _chance(p: float) -> str:
    """Training is too small to vouch for a third digit."""
    return "below 0.01" if p < 0.01 else "above 0.99" if p > 0.99 else f"{p:.2f}"


def _interval(value: "Credible") -> str:
    return f"{value.estimate:.2f} ({value.low:.2f} to {value.high:.2f})"


def _point_to(page: Path) -> None:
    if page.is_file():
        print(printable(f"Report: {page}"))
