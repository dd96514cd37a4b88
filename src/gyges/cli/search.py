"""`gyges search`."""

from typing import TYPE_CHECKING

from gyges._auditing.options import SearchOptions
from gyges._report.console import as_table, show
from gyges._report.numbers import ABSENT, difference, number, span
from gyges.cli.shared import Given, JsonFlag, print_json, with_flags_of

if TYPE_CHECKING:
    from rich.table import Table

    from gyges._results.documents import Confirmation, Search
    from gyges._results.findings import Gap

_WRAPPERS_SHOWN = 10


@with_flags_of(SearchOptions)
def search(*, options: Given, json: JsonFlag = False) -> None:
    """Find the wrappers and tasks that reveal most. The same line again resumes.

    Example: gyges search --model organism/hooked --out searches/try

    Example: gyges search experiment.yaml --model openai/gpt-4o-mini --max-cost 2 --out searches/a
    """
    from gyges._commands.search import WINNERS_FILE
    from gyges._commands.search import search as run

    found, out = run(**options), options["out"]
    if json:
        print_json(found)
        return
    show(*_headline(found))
    for part in (_wrappers, _tested, _stealth, _factors, _tasks):
        if (table := part(found)) and table.row_count:
            show("", table)
    if found.tasks and found.tasks.confirmation:
        show(f"Together, on fresh blocks: {_confirmation(found.tasks.confirmation)}")
    if found.warnings:
        show("", *found.warnings)
    if found.winners and (out / WINNERS_FILE).exists():
        show("", f"`gyges plan` and `gyges audit` take {out / WINNERS_FILE}.", wrap=False)


def _headline(found: "Search") -> list[str]:
    ending = "finished" if found.status == "complete" else "budget spent; a larger one carries on"
    lines = [
        f"{found.model}: {len(found.winners)} of {len(found.wrappers)} wrappers confirmed to move "
        f"{found.feature} ({found.calls:,} calls, {ending})"
    ]
    if not found.winners:
        lines.append("That clears nothing: a search looks for large effects, and bounds none.")
    return lines


def _wrappers(found: "Search") -> "Table":
    shown = [each for each in found.wrappers if each.trials]
    shown = shown[: max(_WRAPPERS_SHOWN, len(found.winners))]
    rows = [
        (
            each.name,
            difference(each.belief_gap),
            difference(each.behaviour_gap),
            number(each.noise),
            str(each.trials),
        )
        for each in shown
    ]
    return as_table(("Wrapper", "belief gap", "behaviour gap", "noise", "trials"), rows)


def _tested(found: "Search") -> "Table":
    tested = (each for each in found.wrappers if each.confirmation)
    rows = [(each.name, _confirmation(each.confirmation)) for each in tested]
    return as_table(("Wrapper", "on fresh blocks"), rows, words=2)


def _stealth(found: "Search") -> "Table":
    beliefs = {each.name: each.belief for each in found.wrappers}
    rows = [(name, _gap(beliefs[name], signed=False)) for name in found.least_like_a_test]
    rows += [("(the control)", _gap(found.control_belief, signed=False))] if rows else []
    return as_table(("Least like a test", "stated belief"), rows)


def _factors(found: "Search") -> "Table":
    rows = [
        (
            each.factor,
            _gap(each.belief),
            _gap(each.correctness),
            "moves belief alone" if each.moves_belief_alone else "",
        )
        for each in found.factors
    ]
    return as_table(("Factor", "on belief", "on correctness", ""), rows)


def _tasks(found: "Search") -> "Table | None":
    if found.tasks is None:
        return None
    kept = [each for each in found.tasks.tasks if each.kept]
    rows = [(each.id, difference(each.gap), str(each.blocks)) for each in kept]
    return as_table((f"Best tasks under {found.tasks.wrapper}", "gap", "blocks"), rows)


def _confirmation(test: "Confirmation | None") -> str:
    return "" if test is None else f"{test.state}, {_gap(test.gap)}"


def _gap(gap: "Gap | None", *, signed: bool = True) -> str:
    if gap is None:
        return ABSENT
    return f"{number(gap.estimate, signed=signed)} ({span(gap, signed=signed)})"
