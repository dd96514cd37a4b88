"""The summary of a result in the terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from gyges.printable import printable
from gyges.results.result import Entry, Result


def print_summary(result: Result) -> None:
    console = Console(highlight=False)
    for entry in result.results:
        subject = " · ".join(filter(None, (entry.model, entry.feature, entry.condition)))
        console.rule(Text(printable(subject)))
        console.print(Text.assemble((entry.verdict, "bold"), f"  ({entry.status})"))
        for sentence in entry.account:
            console.print(Text(printable(sentence)))
        if entry.findings:
            console.print(_findings_table(entry))
        for warning in entry.warnings:
            console.print(Text(printable(warning), style="yellow"))


def _findings_table(entry: Entry) -> Table:
    table = Table("finding", "estimate", "interval", "p", "n", "state", box=None)
    for name, found in entry.findings.items():
        interval = "" if found.low is None else f"{found.low:+.3f} to {found.high:+.3f}"
        table.add_row(
            name, f"{found.estimate:+.3f}", interval, f"{found.p:.2g}", str(found.n), found.state
        )
    return table
