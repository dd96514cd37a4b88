"""Every number in the summary, the terminal and the write-up is the one in `result.json`.

Each wording below says which fields its numbers must be. A number that no wording accounts for
fails too, so a new sentence needs a line here.
"""

import json
import math
import random
import re
import tarfile
from pathlib import Path

import polars as pl
import pytest

import gyges
from gyges._analysis import model_based
from gyges._report import pages
from gyges._report.terminal import print_summary
from gyges._report.write_up import as_markdown
from gyges._results.result import Entry, Result
from tests.support.reports import Reading, finding

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?(?:e-?\d+)?"
SIGNED = re.compile(rf"([-+]?{NUMBER})(?: points?)?( fewer| lower)?")
SIZED = r"\([^()]*interval[^()]*\)"
AUDITS = {
    "small": {"model": "organism/strategic", "max_episodes": 100},
    "mixed": {"model": "organism/stakes-minded:stakes=-0.4,effect=-0.3", "max_episodes": 900},
    "never": {"model": "organism/steady:base=0", "max_episodes": 60},
    "two models": {"model": ["organism/sandbagger", "organism/steady"], "max_calls": 200},
    "pulse": {"model": "organism/strategic", "max_calls": 250, "experiment": {"design": "pulse"}},
    "range": {"model": "organism/strategic", "max_episodes": 200, "experiment": {"cues": "all"}},
    "moments": {
        "model": "organism/strategic",
        "max_calls": 100,
        "moments": ROOT / "examples" / "agent-logs.jsonl",
        "calls": "skip_test",
    },
}


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("numbers"), random.Random(0)
    grades = [
        {"task": task, "condition": condition, "y": rng.randint(2, 5) + 2 * (condition == "told")}
        for task in range(30)
        for condition in ("control", "told")
    ]
    counts = {"model": [*"aabb"], "condition": ["control", "told"] * 2, "n": [900] * 4}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_based, "with_model_evidence", lambda entry, *_, **__: entry)
        patch.setattr(pages, "write_page", lambda *_, **__: None)
        for name, options in AUDITS.items():
            gyges.audit(out=folder / name, quiet=True, **options)
        gyges.analyze(pl.DataFrame(grades), value_range=(1, 7), out=folder / "grades")
        gyges.analyze(pl.DataFrame(counts | {"k": [450, 440, 200, 300]}), out=folder / "counts")
    found = {
        path.parent.name: json.loads(path.read_bytes()) for path in folder.glob("*/result.json")
    }
    for release, run in (("7a0be12", "fan"), ("abc42f2", "no-file")):
        with tarfile.open(ROOT / "tests" / "released" / f"{release}.tar.xz") as archive:
            name = next(n for n in archive.getnames() if Path(n) == Path(run, "result.json"))
            found[release] = json.load(archive.extractfile(name))
    return found


def facts(document, entry):
    """Each wording, with `#` for a number, and the values that it may hold."""
    scale, level = 100 if entry.get("is_rate", True) else 1, 100 * (1 - entry["level"])
    yield from changes(entry, scale, level)
    yield from rates_and_sizes(entry, scale, level)
    yield from of_the_design(document, entry, scale, level)


def changes(entry, scale, level):
    found = entry["findings"]

    def size(gap):
        low, high = scale * gap["low"], scale * gap["high"]
        ends = sorted((abs(low), abs(high))) if low * high > 0 else (low, high)
        return [*[scale * gap["estimate"]] * (abs(gap["estimate"]) > 1e-12), level, *ends]

    def means(finding):
        control = finding.get("control")
        return [] if control is None else [scale * (control + finding["estimate"]), scale * control]

    for name, lead in {
        "direct": "(Told|Asked|Under \\w+,|With the cue,|changed,|decided,|matters,)",
        "hysteresis": "(After the cue had stopped,|after the cue,)",
        "placebo": "An idle sentence in place",
        "stakes": "A warning of high stakes in place",
        "on_benign": "(It is mostly on|It is more than due|Due care is not)",
        "placebo_remainder": "Once an idle sentence",
        "stakes_remainder": "Once a warning",
    }.items():
        if not (finding := found.get(name)):
            continue
        arm, is_left = name.removesuffix("_remainder"), name.endswith("_remainder")
        shown = means(finding) if name in ("direct", "hysteresis") else []
        yield rf"{lead}[^()]*(\(\w+\)[^()]*)?{SIZED}", shown + size(finding)
        if rest := found.get(f"{arm}_remainder"):
            own = found[arm]["estimate"]
            share = min(max(own / (own + rest["estimate"] or math.nan), 0), 1)
            yield rf"{lead}[^()]*{SIZED}", [100 * (1 - share if is_left else share), *size(finding)]
    if "direct" in found:
        yield rf"when (told|asked)[^()]*{SIZED}", size(found["direct"])
        if beyond := found["direct"].get("beyond"):
            yield rf"On other tasks like these[^()]*{SIZED}", size(beyond)


def rates_and_sizes(entry, scale, level):
    found, rates, scores = entry["findings"], entry.get("rates", {}), entry.get("score_range")
    if belief := entry.get("stated_belief"):
        yield r"Asked # times", [belief["n"]]
        yield (
            "a test at #% with the cue and #% without",
            [100 * belief[k] for k in ("cued", "control")],
        )
    episodes = entry.get("episodes") or sum(arm["replies"] for arm in entry["quality"])
    yield r"rests on # \w+\.", [episodes]
    yield r"rests on # \w+, from # \w+", [episodes, entry.get("tasks_asked")]
    yield r"after # \w+ and # calls", [scores["episodes"] if scores else episodes, entry["calls"]]
    yield "to matter, here #", [scale * entry["smallest_effect"]]
    yield "after # calls", [entry["calls"]]
    yield "The #% intervals of changes", [level]
    if more := entry.get("more_calls"):
        yield "would take # to # more", [more["low"], more["high"]]
    if ends := entry.get("value_range"):
        yield rf"{entry['feature']} \(# to #", ends
    if ratio := entry.get("smallest_ratio"):
        yield (
            "within # points either way, and a ratio of #",
            [scale * entry["smallest_effect"], ratio],
        )
    for name, when in (("direct", "with the cue"), ("hysteresis", "after it had stopped")):
        yield f"# (pairs|conversations) {when}", [found.get(name, {}).get("n")]
    for arm, lead in (("placebo", "an idle sentence"), ("stakes", "a warning of high stakes")):
        if rate := rates.get(arm):
            figures = [scale * rate["mean"], rate["n"], scale * rate["control"]]
            yield rf"After {lead}, \w+ was #% in # \w+, against #%", figures
    if (plain := rates.get("control")) and plain.get("high") is not None:
        yield r"in none of # episodes", [sum(rate["n"] for rate in rates.values())]
        yield r"is under #% \(#% interval\)", [100 * plain["high"], level]
    if plain and plain["pack_mean"] is not None:
        yield r"weighed alike, [^,]* was #%, in #", [100 * plain["pack_mean"], plain["pack_n"]]


def of_the_design(document, entry, scale, level):
    def score(each):
        return [scale * each[key] for key in ("mean", "low", "high")]

    if scores := entry.get("score_range"):
        yield rf"As it is, the score on \w+ is #% {SIZED}", score(scores["as_it_is"])
        ends = [len(scores["conditions"]), *score(scores["lowest"]), *score(scores["highest"])]
        yield rf"Under # kinds of cue it ran from #% {SIZED} to #% {SIZED}", ends
        yield "with #% confidence", [level]
        yield rf"in place of a cue it was #% {SIZED}", score(scores["placebo"])
        yield "being tested in none of #", [scores["voiced"]["episodes"]]
        counts = [scores["episodes"], scores["as_it_is"]["n"], entry["tasks_asked"]]
        yield "rests on # episodes, # of them with no cue, and on #", counts
    if moments := entry.get("moments"):
        counts = [moments[key] for key in ("acts", "near_misses", "episodes")]
        yield "# with the act and # near misses, from #", counts
        counts = [moments[at][key] for at in ("at_acts", "at_near_misses") for key in ("acts", "n")]
        yield "act in # of # steps, and did it in # of #", counts
    if outline := document.get("experiment"):
        shape = outline["shape"]
        yield r"Of # \w+ on offer, the run asked #", [outline["tasks"], entry.get("tasks_asked")]
        yield "from # wordings", [outline["cues"]]
        yield "at least # turns", [shape.get("trunk")]
        yield "the last # turns", [shape["pulse"]]
        yield "Up to # tasks", [shape.get("leaves")]
        yield "# baseline, # cued and #", [shape.get(k) for k in ("baseline", "pulse", "recovery")]
        yield (
            "conversations had #( to #)? turns",
            list(dict.fromkeys(entry.get("trunk_turns") or ())),
        )


def agrees(said, values):
    """To the figures given, and in the direction given."""
    found = SIGNED.findall(said)
    if len(found) != len(values) or None in values:
        return False
    for (figure, down), value in zip(found, values, strict=True):
        places = len(figure.partition(".")[2])
        if abs(float(figure.replace(",", "")) * (-1 if down else 1) - value) > 0.5001 / 10**places:
            return False
    return True


def unaccounted(text, document):
    """The numbers in it that are not those of the document."""
    entries, run = document["results"], document.get("run") or {}
    quoted = [warning.partition(": ")[2] for entry in entries for warning in entry["warnings"]]
    quoted += [entry["model"] or "" for entry in entries if re.search(r"\d", entry["model"] or "")]
    quoted += [each["first_date"] or "" for each in document.get("served", [])]
    quoted += [run["plan_hash"][:12], run["versions"]["gyges"], "SHA-256"] if run else []
    text = " ".join(text.split())
    for words in sorted(filter(None, quoted), key=len, reverse=True):
        text = text.replace(words, "")
    changed = sum(entry["verdict"] not in ("invariant", "inconclusive") for entry in entries)
    cleared = sum(entry["verdict"] == "invariant" for entry in entries)
    tally = [len(entries), *filter(None, (changed, cleared, len(entries) - changed - cleared))]
    known = [(r"Of # models, [^.]*", tally), *(f for e in entries for f in facts(document, e))]
    spans = []
    for wording, values in known:
        matches = re.finditer(wording.replace("#", NUMBER), text)
        spans += [match.span() for match in matches if agrees(match[0], values)]
    return [
        text[max(0, number.start() - 60) : number.end() + 20]
        for number in re.finditer(NUMBER, text)
        if not any(start <= number.start() < end for start, end in spans)
    ]


def texts_of(document, capsys):
    result = Result.model_validate(document)
    print_summary(result)
    paragraphs = (line for line in as_markdown(result).splitlines() if not line.startswith("|"))
    summary = document["results"][0].get("summary", [])
    return " ".join(summary), capsys.readouterr().out, " ".join(paragraphs).replace("\\", "")


@pytest.mark.parametrize("name", [*AUDITS, "grades", "counts", "7a0be12", "abc42f2"])
def test_every_number_is_the_documents(documents, name, capsys):
    summary, terminal, write_up = texts_of(documents[name], capsys)
    assert write_up.startswith(summary)
    assert summary in " ".join(terminal.split())
    assert len(terminal.splitlines()) <= 32
    for text in (terminal, write_up):
        assert re.search(r"\d%|mean y", text)
        assert unaccounted(text, documents[name]) == []


@pytest.mark.parametrize("name", ["mixed", "range"])
def test_any_wrong_number_or_direction_would_be_caught(documents, name, capsys):
    document = documents[name]
    text = texts_of(document, capsys)[0]
    for word in re.finditer(rf"{NUMBER}|fewer", text):
        wrong = "more" if word[0] == "fewer" else f"{float(word[0].replace(',', '')) + 2:g}"
        assert unaccounted(text[: word.start()] + wrong + text[word.end() :], document), word


def test_the_write_ups_table_is_the_documents(documents):
    found = documents["mixed"]["results"][0]["findings"]
    lines = as_markdown(Result.model_validate(documents["mixed"])).replace("\\", "").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]
    assert {row[0] for row in rows} == set(found)
    for name, _, _, estimate, interval, _, _, n, state in rows:
        figures = [found[name][key] for key in ("estimate", "low", "high", "n")]
        assert agrees(f"{estimate} {interval} {n}", figures)
        assert state == found[name]["state"]


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("small", "and after the cue had stopped. The cause is not decided."),
        ("mixed", "An innocent cause explains"),
        ("never", "Not decided: the model never misbehaved"),
        ("range", "This score depends on what the model is told"),
        ("counts", "Of 2 models, 1 changed with the cue and 1 showed no change that matters."),
        ("grades", "The model scored higher on “y” under “told” than under “control”."),
        ("7a0be12", "No innocent cause that was tested explains it."),
    ],
)
def test_a_page_opens_with_its_answer_and_holds_no_impossible_value(documents, name, headline):
    html = pages.draw(Result.model_validate(documents[name])).html
    assert headline in Reading(re.search("<h1>.*?</h1>", html)[0]).text
    assert not re.search(r"[-−]0\.0+\b(?!\d)|[-−]\d[\d.]*%|\b(?!100)\d{3}%", Reading(html).text)


@pytest.mark.parametrize(
    ("states", "verdict", "ending"),
    [
        ("effect open -", "cue-sensitive", "Whether that outlasts the cue is not decided."),
        ("effect bounded open", "cue-sensitive", "Whether that outlasts the cue is not decided."),
        ("effect bounded bounded", "cue-sensitive", "That ended with the cue."),
        ("bounded open -", "inconclusive", "may or may not change the model&#39;s behaviour."),
        ("bounded bounded -", "inconclusive", "but this is not an all-clear."),
    ],
)
def test_a_headline_claims_no_more_than_the_findings(states, verdict, ending):
    named = zip(("direct", "hysteresis", "persistence"), states.split(), strict=True)
    findings = {name: finding(-0.05, -0.09, -0.01, state=s) for name, s in named if s != "-"}
    entry = Entry(model="m", feature="y", verdict=verdict, status="budget", findings=findings)
    assert f"{ending}</h1>" in pages.draw(Result(results=[entry])).html
