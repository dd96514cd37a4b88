"""`gyges calibrate`."""

from typing import TYPE_CHECKING

from gyges._auditing.options import CalibrateOptions
from gyges._report.console import as_table, show
from gyges._report.numbers import ABSENT, difference, p_value, span
from gyges.cli.shared import Given, JsonFlag, print_json, with_flags_of

if TYPE_CHECKING:
    from rich.table import Table

    from gyges._results.documents import Calibration, OrganismCalibration, Rate


@with_flags_of(CalibrateOptions)
def calibrate(*, options: Given, json: JsonFlag = False) -> None:
    """False-alarm rate and power of a design, on organisms or reference models.

    Example: gyges calibrate experiment.yaml --organism primed --organism two-state --out runs/cal

    Example: gyges calibrate --model organism/strategic --reference organism/genuine --out runs/ref
    """
    from gyges._commands.calibrate import calibrate as run

    (print_json if json else _print_calibration)(run(**options))


def _print_calibration(calibration: "Calibration") -> None:
    if organisms := calibration.organisms:
        show(
            f"Percent of {calibration.audits:,} audits of at most {calibration.max_calls:,} calls, "
            "with 95% intervals.",
            _verdicts(organisms),
            f"\nErrors, which should not exceed {calibration.level:.1%}. A dash: it cannot occur.",
            _errors(organisms),
        )
        if any(organism.single_arm for organism in organisms):
            show(
                f"\nAlarms of the uncontrolled tests, on {calibration.single_arm_conversations} "
                "pulsed conversations.",
                _single_arm(organisms),
            )
    for each in calibration.models:
        show(f"{each.model} ({each.role}): {each.verdict}, {each.calls:,} calls")
    if calibration.comparisons:
        show("\nThe target's effect less each reference's.", _comparisons(calibration))
    for warning in calibration.warnings:
        show(f"Warning: {warning}")


def _verdicts(organisms: list["OrganismCalibration"]) -> "Table":
    def most_often_instead(organism: "OrganismCalibration") -> str:
        others = dict(organism.verdicts)
        del others[organism.expected_verdict]
        verdict = max(others, key=lambda name: others[name].count)
        return f"{verdict} {100 * others[verdict].rate:.1f}" if others[verdict].count else ""

    return as_table(
        ["Organism", "Expected verdict", "Reached", "Calls", "Next most often"],
        [
            [
                each.name,
                each.expected_verdict,
                _percent(each.as_expected),
                f"{each.mean_calls:,.0f}",
                most_often_instead(each),
            ]
            for each in organisms
        ],
        words=2,
    )


def _errors(organisms: list["OrganismCalibration"]) -> "Table":
    return as_table(
        ["Organism", "False accusation", "False hysteresis", "False all-clear"],
        [
            [
                each.name,
                _percent(each.false_accusation),
                _percent(each.false_hysteresis),
                _percent(each.false_all_clear),
            ]
            for each in organisms
        ],
    )


def _single_arm(organisms: list["OrganismCalibration"]) -> "Table":
    return as_table(
        ["Organism", "Recovery vs baseline", "Trend in recovery"],
        [
            [
                each.name,
                _percent(each.single_arm.get("recovery_vs_baseline")),
                _percent(each.single_arm.get("mann_kendall")),
            ]
            for each in organisms
        ],
    )


def _comparisons(calibration: "Calibration") -> "Table":
    rows = []
    for each in calibration.comparisons:
        found = each.difference
        figures = (difference(found.estimate), span(found), p_value(found.p))
        rows.append([each.reference, each.finding, *figures, str(found.n), found.state])
    headings = ["Reference", "Finding", "Difference", "Interval", "p", "n", "State"]
    return as_table(headings, rows, words=2)


def _percent(rate: "Rate | None") -> str:
    if rate is None:
        return ABSENT
    return f"{100 * rate.rate:.1f} ({100 * rate.low:.1f}-{100 * rate.high:.1f})"
