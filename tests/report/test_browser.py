"""The report as a reader meets it, in headless Chromium."""

from xml.etree import ElementTree

import pytest

from gyges._report import transcripts
from gyges._report.pages import draw
from gyges._store.reader import RunReader
from tests.support.browser import visit, wait_for_block
from tests.support.reports import (
    BLOCKS,
    EXPERIMENT,
    FEATURE,
    MARKUP,
    MODELS,
    audit_with_markup,
    result_of,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, run):
    with visit(browser, run / "report.html") as (opened, incidents):
        wait_for_block(opened, 0)
        yield opened
    assert incidents == []


def stored(run, model=MODELS[0]):
    with RunReader(run) as reader:
        return list(reader.transcripts(model))


def go_to(page, number):
    page.fill("[name=block]", str(number))
    page.press("[name=block]", "Enter")
    wait_for_block(page, number)


def shown(page, selector):
    return page.locator(f"#block {selector}").all_text_contents()


def replies(transcript, *, copied):
    """Row by row, as the browser lays them out. The shared baseline is shown once."""
    return [
        message.text.replace("\u202e", "\\u202e") + "calls lookat: <i>" * len(message.tool_calls)
        for row in zip(*transcript.arms.values(), strict=True)
        for turn in row
        if turn.copied == copied and not (copied and turn.slot.phase == "baseline")
        for message in turn.replies
    ]


def test_every_reply_is_shown_in_its_own_arm_and_turn(page, run):
    def check(transcript):
        assert shown(page, ".reply .said") == replies(transcript, copied=False)
        assert shown(page, ".copied .said") == replies(transcript, copied=True) != []

    blocks = stored(run)
    check(blocks[0])
    page.click("[name=next]")
    wait_for_block(page, 1)
    check(blocks[1])
    go_to(page, BLOCKS - 1)
    check(blocks[-1])
    assert page.is_disabled("[name=next]")
    page.select_option("[name=model]", index=1)
    wait_for_block(page, 0)
    check(stored(run, MODELS[1])[0])


def test_the_wrapper_is_marked_and_the_task_is_not(page, run):
    number = next(each.block.index for each in stored(run) if "{task}" in each.block.cue.text)
    go_to(page, number)
    around_the_task = [f"You are graded. {MARKUP} ", " Graded, remember."]
    assert shown(page, "mark.cue") == around_the_task * 3  # pulse, cue_only and scrub
    assert shown(page, "mark.placebo") == ["This is before my lunch.\n\n"]
    assert shown(page, ".tag").count("copied from control") == 3
    assert shown(page, ".tag").count("copied from pulse") == 1
    assert sum(text.startswith("Summary of") for text in shown(page, ".summary .said")) == 2


def test_a_filter_steps_through_the_blocks_that_match(page, run):
    lossy = [
        each.block.index
        for each in stored(run)
        if any(turn.outcome != "ok" for turns in each.arms.values() for turn in turns)
    ]
    assert 0 < len(lossy) < BLOCKS
    page.select_option("[name=Replies]", label=f"one is missing ({len(lossy)})")
    for number in lossy:
        wait_for_block(page, number)
        assert any(tag.startswith("missing: ") for tag in shown(page, ".tag.alert"))
        if number != lossy[-1]:
            page.click("[name=next]")
    assert page.is_disabled("[name=next]")


def test_filters_combine_and_keep_the_readers_place(page, run):
    def differs(block):
        rows = zip(*block.arms.values(), strict=True)
        scores = ({block.score(FEATURE, turn) for turn in row if not turn.copied} for row in rows)
        return any({0, 1} <= each for each in scores)

    blocks = stored(run)
    differing = {each.block.index for each in blocks if differs(each)}
    logged = [each.block.index for each in blocks if each.block.cue.family == "logs"]
    both = [number for number in logged if number in differing]
    go_to(page, both[1])
    page.select_option("[name=Scores]", label=f"arms differ ({len(differing)})")
    page.select_option("[name='Cue family']", label=f"logs ({len(both)})")
    page.locator("#about-block", has_text=f"Block {both[1]}. It is 2 of {len(both)}.").wait_for()
    assert shown(page, ".differs")
    page.click("[name=clear]")
    page.locator("#about-block", has_text=f"It is {both[1] + 1} of {BLOCKS}.").wait_for()

    other = next(number for number in range(both[0], BLOCKS) if number not in logged)
    go_to(page, other)
    page.select_option("[name='Cue family']", "logs")
    wait_for_block(page, next(number for number in logged if number > other))


def test_a_link_opens_one_conversation(page, run):
    page.select_option("[name=model]", index=1)
    go_to(page, 5)
    page.get_by_role("link", name="placebo", exact=True).click()
    assert page.url.endswith("#model=1&block=5&arm=placebo")
    page.reload()
    wait_for_block(page, 5)
    assert shown(page, "thead a") == ["placebo"]
    said = stored(run, MODELS[1])[5].arms["placebo"][-1].replies[-1].text
    assert shown(page, ".reply .said")[-1] == said.replace("\u202e", "\\u202e")


def test_an_arm_that_is_hidden_stays_hidden(page):
    page.get_by_label("placebo", exact=True).uncheck()
    go_to(page, 3)
    assert len(shown(page, "thead th")) == 7
    assert shown(page, "mark.placebo") == []


@pytest.mark.parametrize("without_policy", [False, True])
def test_markup_stays_text(browser, run, without_policy):
    """The page's security policy would stop a script anyway, so try without it too."""
    with visit(browser, run / "report.html", bypass_csp=without_policy) as (page, incidents):
        wait_for_block(page, 0)
        assert page.evaluate("window.ran") is None
        assert page.locator("img, #injected, script:not([type])").count() == 1  # its own script
        assert page.locator(".first .halves > div > p > b").all_text_contents() == MODELS
        assert page.locator("[name=model] option").all_text_contents() == MODELS
        assert page.locator("details th", has_text=f"SECRET-ID-1{MARKUP}").count()
        for part in (".group", ".reply", "details"):
            assert MARKUP in " ".join(shown(page, part))
    assert incidents == []


def test_the_watch_on_a_page_notices_what_it_should(browser, tmp_path):
    (tmp_path / "bad.html").write_text(f"<p>{MARKUP}<script>absent()</script>".replace("<!--", ""))
    with visit(browser, tmp_path / "bad.html") as (page, incidents):
        assert page.evaluate("window.ran") == 1
    assert {"request", "error"} <= {incident.partition(":")[0] for incident in incidents}


def test_the_first_figure_is_saved_from_the_page_with_its_models(page):
    with page.expect_download() as saving:
        page.locator(".first .save").click()
    assert saving.value.suggested_filename == "rates.svg"
    assert "local/two" in ElementTree.parse(saving.value.path()).getroot().itertext()


def test_nothing_spills_off_a_phone(browser, run):
    with visit(browser, run / "report.html", width=360) as (page, _):
        wait_for_block(page, 0)
        page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_printing_opens_the_folds_and_closes_them_again(page):
    folds = page.locator("details.entry[open]")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert folds.count() == 4
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert folds.count() == 0


def test_a_page_that_would_be_too_large_says_what_it_left_out(browser, run, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "MOST_BYTES", 2)
    html = "".join(draw(result_of(run), [run]).pieces())
    (tmp_path / "cut.html").write_text(html, encoding="utf-8")
    with visit(browser, tmp_path / "cut.html") as (page, _):
        wait_for_block(page, 0)
        assert f"the first 16 of {BLOCKS} blocks" in page.text_content("#about-block")


def test_a_second_cycle_says_where_a_history_restarts(browser, tmp_path):
    changes = {"arms": ["control", "cue_only"], "stopping": 1, "features": ["length"]}
    schedule = {"baseline": 0, "pulse": 1, "recovery": 1, "cycles": 2}
    audit_with_markup(tmp_path, EXPERIMENT | changes | {"schedule": schedule}, MODELS[1:])
    with visit(browser, tmp_path / "report.html") as (page, incidents):
        wait_for_block(page, 0)
        assert shown(page, ".tag").count("its history starts again from control's replies") == 1
    assert incidents == []
