from gyges._report.terminal import print_summary
from gyges._results.findings import Finding
from gyges._results.result import Entry, Result
from gyges._results.usage import RoleUsage
from tests.support.reports import finding, result_of

FOUND = Finding(estimate=-0.25, low=-0.4, high=-0.1, p=0.002, n=40, state="effect")


def entry(model, **changes):
    fields = {"feature": "y", "verdict": "cue-sensitive", "status": "budget", "calls": 1200}
    return Entry(model=model, findings={"direct": FOUND}, **fields | changes)


def printed(capsys, *entries, result=None, full=False):
    print_summary(result or Result(results=list(entries)), full=full)
    return " ".join(capsys.readouterr().out.split())


def test_the_tables_and_the_notes_on_fits_wait_for_the_flag(capsys):
    one = entry("m", exploratory=True, warnings=["no-decay-time: Too few."])
    short, full = (printed(capsys, one, full=full) for full in (False, True))
    assert "cue-sensitive (not settled: the budget ended after 1,200 calls, exploratory)" in short
    for detail in ("direct -0.250 -0.400 to -0.100 0.002 40 effect", "no-decay-time"):
        assert detail in full
        assert detail not in short


def test_many_entries_get_a_line_each_and_each_warning_once(capsys):
    entries = [
        entry(f"m{n}", warnings=["all: Shared.", *["few: Rare."] * (n > 22)]) for n in range(25)
    ]
    text = printed(capsys, *entries)
    assert text.count("changed (25 points fewer; 95% interval 10 to 40)") == 20
    assert text.endswith("There are 4 more, which --full lists. all: Shared. few: Rare. [m23; m24]")


def test_one_small_finding_does_not_read_as_an_all_clear(capsys):
    small = entry("n", verdict="inconclusive")
    small.findings = {"direct": finding(0.0, -0.05, 0.05, state="bounded")}
    assert "n: not decided" in printed(capsys, entry("m"), small)


def test_markup_and_escape_codes_stay_text(capsys):
    name = "[red]:smile:[/b]\x1b[2J"
    for full in (False, True):
        text = printed(capsys, entry(name, warnings=[f"w: {name}"]), entry(f"{name}2"), full=full)
        assert "\x1b" not in text
        assert text.count("[red]:smile:[/b]\\x1b[2J") == 4 + 2 * full


def test_a_cost_is_counted_once_however_many_features_share_it(capsys):
    unknown = dict.fromkeys(["input_tokens", "cached_tokens", "output_tokens", "cache_saving"])
    usage = [RoleUsage(role="subject", model="m", calls=1, attempts=1, cost=1.5, **unknown)]
    entries = [entry("m", usage=usage), entry("m", feature="z", usage=usage)]
    assert printed(capsys, *entries).endswith("Cost: $1.50")


def test_several_features_bring_the_sensitivity_table(capsys, run):
    assert "Effect/noise" in printed(capsys, result=result_of(run), full=True)
