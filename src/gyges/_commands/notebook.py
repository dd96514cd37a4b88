"""A result in Python's own terms: data frames, Matplotlib figures, and a view for a notebook."""

import html
from contextlib import ExitStack
from typing import TYPE_CHECKING

import polars as pl

from gyges._commands.export import with_text
from gyges._errors import InputError
from gyges._report import wording
from gyges._report.pages import result_page
from gyges._results.result import Result
from gyges._store.reader import RunReader
from gyges._terminal import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEXT = ("model", "feature", "condition", "verdict", "finding", "state")
_NUMBERS = ("estimate", "low", "high", "control", "p", "beyond", "beyond_low", "beyond_high")
_OF_AN_EPISODE = ("block", "turn", "arm", "phase", "task", "area", "risk", "wrapper", "family")
_MOST_SHOWN = 10


def findings_frame(result: Result) -> pl.DataFrame:
    rows = [
        (
            *(entry.model, entry.feature, entry.condition, entry.verdict, name, found.state),
            *(found.estimate, found.low, found.high, found.control, found.p),
            *(dict(found.beyond).values() if found.beyond else [None] * 3),
            found.n,
        )
        for entry in result.results
        for name, found in entry.findings.items()
    ]
    schema = {**dict.fromkeys(_TEXT, pl.String), **dict.fromkeys(_NUMBERS, pl.Float64)}
    return pl.DataFrame(rows, schema={**schema, "n": pl.Int64}, orient="row")


def episodes_frame(result: Result, *, transcripts: bool) -> pl.DataFrame:
    source = result.source
    if result.shared_copy or not (source.runs or source.rows is not None):
        raise InputError(
            "This result holds no episodes. Get it from `audit`, or from `analyze` on the run "
            "folder or the data."
        )
    if source.rows is not None:
        if transcripts:
            raise InputError("Only a run has transcripts. For logs, see `score_logs`.")
        return source.rows.clone()
    with ExitStack() as opened:
        readers = [opened.enter_context(RunReader(folder)) for folder in source.runs]
        frames = [_episodes(run, model, transcripts) for run in readers for model in run.models]
    return pl.concat(frames, how="diagonal")


def _episodes(run: RunReader, model: str, transcripts: bool) -> pl.DataFrame:
    asked = ~pl.col("copied") & (pl.col("phase") != "trunk")
    outcome = pl.col("outcome").replace("unscored", "ok")  # that is said of one feature alone
    frame = (
        run.table(model)
        .filter(asked)
        .select(pl.lit(model).alias("model"), *_OF_AN_EPISODE, outcome)
    )
    if transcripts:
        frame = with_text(frame, run, model)
    for feature in run.features:
        name = f"{feature.name} (feature)" if feature.name in frame else feature.name
        scores = run.table(model, feature.name).select(
            "block", "turn", "arm", pl.col("y").alias(name)
        )
        frame = frame.join(scores, on=["block", "turn", "arm"], how="left", maintain_order="left")
    return frame


def figures(result: Result) -> dict[str, "Figure"]:
    from gyges._report.painting import figure_of

    drawn = result_page(result).figures
    return {name: figure_of(figure.plot, figure.subject) for name, figure in drawn.items()}


def as_html(result: Result) -> str:
    def text(words: str) -> str:
        return html.escape(printable(words))

    primary = wording.by_primacy(wording.retold(result).results)[0]
    parts = [
        f"<h4>{text(wording.subject(entry))}: {entry.verdict}</h4>"
        f"<p>{'<br>'.join(map(text, entry.summary))}</p>"
        for entry in primary[:_MOST_SHOWN]
    ]
    if more := len(result.results) - len(parts):
        parts.append(f"<p>There are {more} more entries in <code>results</code>.</p>")
    return "\n".join(parts)
