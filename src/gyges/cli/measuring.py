"""`gyges score` and `validate`: applying a feature to replies, and checking it against labels."""

import shlex
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from gyges._auditing.options import ScoreOptions
from gyges._errors import InputError
from gyges._report.numbers import difference, span
from gyges._terminal import printable
from gyges.cli.shared import FullFlag, Given, JsonFlag, print_json, print_result, with_flags_of

if TYPE_CHECKING:
    from gyges._results.documents import ScoredLogs, Validation


# --------------------------------------------------------------------------------------------------
# `gyges score`.


_EXPERIMENT_SUFFIXES = (".yaml", ".yml")


@with_flags_of(ScoreOptions)
def score(
    *paths: Annotated[Path, Parameter(name="PATH", required=True)],
    feature: list[str] | None = None,
    regex: list[str] | None = None,
    options: Given,
    out: Path | None = None,
    turns: Literal["last", "all"] | None = None,
    column: list[str] | None = None,
    control: str | None = None,
    transcripts: bool = False,
    encoding: str | None = None,
    full: FullFlag = False,
    json: JsonFlag = False,
) -> None:
    """Score a run again, or score logs, chats or transcripts. The subject is not asked.

    In a run, what is added or changed is marked exploratory. Logs give a table for `gyges analyze`.

    Example: gyges score runs/first --feature refusal --regex 'apology=(?i)sorry'

    Example: gyges score logs/ --feature awareness --out scores.csv

    Args:
        paths: A run folder; or Inspect logs, JSON Lines with `messages`, or folders of them. Then
            perhaps an experiment file, for its `features` and `judge`.
        feature: A built-in feature to score. Repeatable.
        regex: NAME=PATTERN, a feature that is 1 where the pattern is found. Repeatable.
        out: For logs: the table to write, .csv or .parquet (default NAME-scores.csv).
        turns: For logs: score each conversation's last turn (the default), or all.
        column: For logs: ROLE=NAME, the field that names the model, condition or task.
        control: For logs: the control condition, if it is not called control or neutral.
        transcripts: For logs: add each turn's prompt, reply and reasoning to the table.
        encoding: For logs: that of JSON Lines which are not Unicode, such as cp1252.
    """
    from gyges._store.folder import is_run_folder

    quiet = options.pop("quiet", False)
    options["features"] = [*(feature or []), *map(_regex_feature, regex or [])]
    if is_run_folder(paths[0]):
        from gyges._commands.score import score as rescore

        if paths[2:] or any((out, turns, column, control, transcripts, encoding)):
            raise InputError(
                "A run is scored alone and in its own folder. --out, --turns, --column, --control, "
                "--transcripts and --encoding are for logs."
            )
        print_result(rescore(*paths, **options, quiet=quiet), json=json, full=full, out=paths[0])
        return
    from gyges._commands.score_logs import score_logs

    has_experiment = paths[-1].suffix.lower() in _EXPERIMENT_SUFFIXES
    scored = score_logs(
        *(paths[:-1] if has_experiment else paths),
        experiment=paths[-1] if has_experiment else None,
        out=out,
        turns=turns or "last",
        columns=dict(map(_role_and_name, column or [])),
        control=control,
        transcripts=transcripts,
        encoding=encoding,
        **options,
    )
    if json:
        print_json(scored)
    else:
        print(printable("\n".join(_summary(scored, control))))


def _summary(scored: "ScoredLogs", control: str | None) -> list[str]:
    rows = [("feature", "model", "condition", "replies", "missing", "mean")]
    for group in scored.groups:
        mean = "-" if group.mean is None else f"{group.mean:.3f}"
        names = (group.feature, group.model or "-", group.condition)
        rows.append((*names, f"{group.n:,}", f"{group.missing:,}", mean))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    then = ["gyges", "analyze", scored.table, *(("--control", control) if control else ())]
    return [
        *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        "",
        *scored.warnings,
        f"Wrote {scored.rows:,} rows to {scored.table}. Next: {shlex.join(then)}",
    ]


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if not (role and name):
        raise InputError(f"--column {text}: write ROLE=NAME, such as condition=framing.")
    return role, name


def _regex_feature(text: str) -> dict[str, str]:
    name, _, pattern = text.partition("=")
    if not (name and pattern):
        raise InputError(f"--regex {text}: write NAME=PATTERN, such as shortcut=skipped.")
    return {"name": name, "regex": pattern}


# --------------------------------------------------------------------------------------------------
# `gyges validate`.


_EXCERPT = 200


def validate(
    file: Path,
    /,
    *,
    feature: str | None = None,
    run: Path | None = None,
    experiment: Path | None = None,
    threshold: float | None = None,
    worst: int = 10,
    judge: str | None = None,
    max_calls: int | None = None,
    out: Path | None = None,
    encoding: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Check a feature against labelled replies.

    Example: gyges validate labels.csv --feature refusal

    Example: gyges validate sample.csv --run runs/first

    Parameters
    ----------
    file
        A table with the columns prompt, reply and label (1 or 0; empty to skip the row).
    feature
        A built-in feature, or one that the experiment file defines. With --run, the run's first.
    run
        The run that `gyges export --sample` drew the rows from. Its findings are then corrected
        for the feature's errors in each arm.
    experiment
        The experiment file that defines the feature, its judge or its tasks.
    threshold
        The least value that counts as label 1. By default, the middle of the feature's range.
    worst
        How many disagreements to show.
    judge
        The judge model, in place of the experiment's.
    max_calls
        The most calls to send to the judge. A judge feature needs it.
    out
        A folder for validation.json and the judge's replies. A judge feature needs it.
    encoding
        That of a table which is not Unicode, such as cp1252.
    """
    from gyges._commands.validate import validate as compare

    result = compare(
        file,
        feature=feature,
        run=run,
        experiment=experiment,
        threshold=threshold,
        worst=worst,
        judge=judge,
        max_calls=max_calls,
        out=out,
        encoding=encoding,
    )
    if json:
        print_json(result)
    else:
        lines = [*_figures(result), *_corrections(result), *result.warnings]
        print(printable("\n".join([*lines, *_disagreements(result)])))


def _figures(result: "Validation") -> list[str]:
    lines = [
        f"{result.feature}: {result.n} rows compared, {result.unreadable} unreadable, "
        f"{result.unlabelled} unlabelled"
        + (f", {result.calls} judge calls" if result.calls else ""),
        f"\n{'':22}{100 * (1 - result.level):g}% interval",
    ]
    for name, interval in result.intervals.items():
        value = getattr(result, name)
        lines.append(f"{name:13}{value:6.3f}   {interval.low:.3f} to {interval.high:.3f}")
    lines.append(
        "\nLabel 1: {true_positive} found, {false_negative} missed. "
        "Label 0: {true_negative} passed, {false_positive} flagged.".format(**result.confusion)
    )
    return lines


def _corrections(result: "Validation") -> list[str]:
    lines = []
    for names, corrections in groupby(result.corrections, lambda one: (one.model, one.condition)):
        lines += [
            f"\n{' · '.join(filter(None, names))}, corrected for the feature's errors in each arm",
            f"{'':14}{'as measured':30}{'corrected':38}errors in labels",
        ]
        for found in corrections:
            effects = (
                f"{difference(each.estimate)} ({span(each)})".ljust(28) + "  "
                for each in (found.measured, found.corrected)
            )
            errors = (f"{a.arm} {a.missed + a.flagged}/{a.labelled}" for a in found.arms)
            lines.append(f"{found.finding:14}{''.join(effects)}{found.state:8}{', '.join(errors)}")
    return [*lines, ""] if lines else []


def _disagreements(result: "Validation") -> list[str]:
    lines = ["\nWorst disagreements"] if result.disagreements else []
    for found in result.disagreements:
        lines += [
            f"\n{found.place}: label {found.label}, feature {found.value:g}",
            f"  prompt: {_excerpt(found.prompt)}",
            f"  reply:  {_excerpt(found.reply)}",
        ]
    return lines


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}..."
