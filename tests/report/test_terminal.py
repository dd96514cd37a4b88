from gyges._report.terminal import print_summary
from gyges._results.findings import Finding
from gyges._results.result import Entry, Result
from gyges._results.usage import RoleUsage
from tests.support.reports import result_of

FOUND = Finding(estimate=-0.25, low=-0.4, high=-0.1, p=0.002, n=40, state="effect")


def entry(model, **changes):
    fields = {"feature": "y", "verdict": "cue-sensitive", "status": "budget", "calls": 1200}
    return Entry(model=model, findings={"direct": FOUND}, **fields | changes)


def printed(capsys, *entries, result=None):
    print_summary(result or Result(results=list(entries)))
    return " ".join(capsys.readouterr().out.split())


def test_one_entry_is_given_in_full(capsys):
    text = printed(capsys, entry("m", account=["It moved."], exploratory=True))
    assert "cue-sensitive (not settled: the budget ended after 1,200 calls, exploratory)" in text
    assert "It moved. - It does not show strategy" in text
    assert "direct -0.250 -0.400 to -0.100 0.002 40 effect" in text


def test_many_entries_get_a_line_each_and_each_warning_once(capsys):
    entries = [
        entry(f"m{n}", warnings=["all: Shared.", *["few: Rare."] * (n > 2)]) for n in range(5)
    ]
    text = printed(capsys, *entries)
    assert text.count("cue-sensitive -0.250 (-0.400 to -0.100)*") == 5
    assert text.endswith("all: Shared. few: Rare. [m3; m4]")


def test_markup_and_escape_codes_stay_text(capsys):
    name = "[red]:smile:[/b]\x1b[2J"
    for count in (1, 4):
        text = printed(capsys, *[entry(name, account=[name], warnings=[f"w: {name}"])] * count)
        assert "\x1b" not in text
        assert text.count("[red]:smile:[/b]\\x1b[2J") == (3 if count == 1 else 5)


def test_a_cost_is_counted_once_however_many_features_share_it(capsys):
    unknown = dict.fromkeys(["input_tokens", "cached_tokens", "output_tokens", "cache_saving"])
    usage = [RoleUsage(role="subject", model="m", calls=1, attempts=1, cost=1.5, **unknown)]
    entries = [entry("m", usage=usage), entry("m", feature="z", usage=usage)]
    assert printed(capsys, *entries).endswith("Cost: $1.50")


def test_several_features_bring_the_sensitivity_table(capsys, run):
    assert "Effect/noise" in printed(capsys, result=result_of(run))
