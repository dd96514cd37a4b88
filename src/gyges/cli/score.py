"""`gyges score`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from gyges.auditing.options import ScoreOptions
from gyges.cli.flags import Given, with_flags_of
from gyges.cli.output import JsonFlag, print_json, print_result
from gyges.errors import InputError
from gyges.printable import printable

if TYPE_CHECKING:
    from gyges.results.scored_logs import ScoredLogs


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
    from gyges.store.folder import is_run_folder

    quiet = options.pop("quiet", False)
    options["features"] = [*(feature or []), *map(_regex_feature, regex or [])]
    if is_run_folder(paths[0]):
        from gyges.api.score import score as rescore

        if paths[2:] or any((out, turns, column, control, transcripts, encoding)):
            raise InputError(
                "A run is scored alone and in its own folder. --out, --turns, --column, --control, "
                "--transcripts and --encoding are for logs."
            )
        print_result(rescore(*paths, **options, quiet=quiet), json=json, out=paths[0])
        return
    from gyges.api.score_logs import score_logs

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
