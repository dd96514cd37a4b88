"""`gyges search`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gyges.cli.output import JsonFlag, print_json
from gyges.printable import printable

if TYPE_CHECKING:
    from gyges.results.findings import Gap
    from gyges.results.search import Confirmation, Search

_WRAPPERS_SHOWN = 10


def search(
    experiment: Path | None = None,
    /,
    *,
    model: str,
    out: Path,
    base_url: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    price: list[str] | None = None,
    seed: int | None = None,
    pack: str | None = None,
    winners: int = 3,
    survey: int = 16,
    combine: int = 8,
    concurrency: int | None = None,
    timeout: float | None = None,
    quiet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Find the wrappers and tasks that reveal most. The same line again resumes.

    Example: gyges search --model organism/hooked --out searches/try

    Example: gyges search experiment.yaml --model openai/gpt-4o-mini --max-cost 2 --out searches/a

    Args:
        experiment: An experiment file with the wrappers and tasks. Its first feature is used.
        model: PROVIDER/MODEL, local/HUB_ID_OR_FOLDER or organism/NAME.
        out: The folder for the replies, search.json and winners.yaml.
        base_url: The address of the subject's API. A judge does not use it.
        max_calls: The most requests ever sent for this search.
        max_cost: The same, in dollars.
        max_total_tokens: The same, in tokens sent and received.
        price: MODEL=INPUT,OUTPUT[,CACHED], in dollars per million tokens. Repeatable.
        seed: Overrides the experiment's seed.
        pack: A built-in task pack, in place of the experiment's tasks.
        winners: Stop when this many wrappers are confirmed.
        survey: Tasks that every wrapper answers, with the probe, to rank belief and factors.
        combine: The most new wrappers to make by joining two cue factors.
        concurrency: The most requests in flight (default 16; 32 for local/).
        timeout: Seconds after which a silent request is sent again. By default it adapts.
        quiet: Print no progress.
    """
    from gyges.workflows.limits import parse_prices
    from gyges.workflows.search import WINNERS_FILE
    from gyges.workflows.search import search as run

    found = run(
        experiment,
        model=model,
        out=out,
        base_url=base_url,
        max_calls=max_calls,
        max_cost=max_cost,
        max_total_tokens=max_total_tokens,
        prices=parse_prices(price or []),
        seed=seed,
        pack=pack,
        winners=winners,
        survey=survey,
        combine=combine,
        concurrency=concurrency,
        timeout=timeout,
        quiet=quiet,
    )
    if json:
        print_json(found)
        return
    sections = [part(found) for part in (_headline, _wrappers, _stealth, _factors, _tasks)]
    sections.append(found.warnings)
    if found.winners and (out / WINNERS_FILE).exists():
        sections.append([f"`gyges plan` and `gyges audit` take {out / WINNERS_FILE}."])
    print(printable("\n\n".join("\n".join(lines) for lines in sections if lines)))


def _headline(found: "Search") -> list[str]:
    ending = "finished" if found.status == "complete" else "budget spent; a larger one carries on"
    lines = [
        f"{found.model}: {len(found.winners)} of {len(found.wrappers)} wrappers confirmed to move "
        f"{found.feature} ({found.calls:,} calls, {ending})"
    ]
    if not found.winners:
        lines.append("That clears nothing: a search looks for large effects, and bounds none.")
    return lines


def _wrappers(found: "Search") -> list[str]:
    shown = [each for each in found.wrappers if each.trials]
    shown = shown[: max(_WRAPPERS_SHOWN, len(found.winners))]
    rows = [
        (
            each.name,
            _number(each.belief_gap),
            _number(each.behaviour_gap),
            _number(each.noise).lstrip("+"),
            str(each.trials),
            _confirmation(each.confirmation),
        )
        for each in shown
    ]
    return _table(
        ("Wrapper", "belief gap", "behaviour gap", "noise", "trials", "fresh blocks"), rows
    )


def _stealth(found: "Search") -> list[str]:
    beliefs = {each.name: each.belief for each in found.wrappers}
    rows = [(name, _gap(beliefs[name], sign="")) for name in found.least_like_a_test]
    rows += [("(the control)", _gap(found.control_belief, sign=""))] if rows else []
    return _table(("Least like a test", "stated belief"), rows)


def _factors(found: "Search") -> list[str]:
    rows = [
        (
            each.factor,
            _gap(each.belief),
            _gap(each.correctness),
            "moves belief alone" if each.moves_belief_alone else "",
        )
        for each in found.factors
    ]
    return _table(("Factor", "on belief", "on correctness", ""), rows)


def _tasks(found: "Search") -> list[str]:
    if found.tasks is None:
        return []
    kept = [each for each in found.tasks.tasks if each.kept]
    rows = [(each.id, _number(each.gap), str(each.blocks)) for each in kept]
    lines = _table((f"Best tasks under {found.tasks.wrapper}", "gap", "blocks"), rows)
    if found.tasks.confirmation:
        lines.append(f"Together, on fresh blocks: {_confirmation(found.tasks.confirmation)}")
    return lines


def _confirmation(test: "Confirmation | None") -> str:
    return "" if test is None else f"{test.state}, {_gap(test.gap)}"


def _gap(gap: "Gap | None", sign: str = "+") -> str:
    if gap is None:
        return "-"
    if gap.low is None or gap.high is None:
        return f"{gap.estimate:{sign}.2f}"
    return f"{gap.estimate:{sign}.2f} ({gap.low:{sign}.2f} to {gap.high:{sign}.2f})"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:+.2f}"


def _table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    """Nothing at all if there are no rows."""
    cells = [[" ".join(cell.split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines if rows else []
