"""A fan's report, in headless Chromium."""

import pytest

from gyges._analysis.phrases import percent
from gyges._commands.report import write_report
from gyges._report import numbers
from gyges._report.privacy import shareable
from gyges._store.reader import RunReader
from tests.support.browser import visit
from tests.support.reports import FEATURE, MARKUP, MODELS, everything_in, result_of

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, fan_run):
    with visit(browser, fan_run / "report.html", bypass_csp=True) as (opened, incidents):
        opened.locator("#block table").wait_for()
        yield opened
        assert opened.evaluate("window.ran") is None
    assert incidents == []


@pytest.fixture(scope="module")
def leaves(fan_run):
    """Each leaf's block, and its turn in each arm."""
    with RunReader(fan_run) as reader:
        blocks = list(reader.transcripts(MODELS[0]))
    return [
        (block, {arm: t for arm, turns in block.arms.items() for t in turns if t.slot == slot})
        for block in blocks
        for slot, _ in block.block.turns
        if slot.leaf
    ]


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def final_reply(turn):
    return turn.replies[-1].text.replace("\u202e", "\\u202e")


def test_the_first_screen_has_the_answer_its_picture_and_the_next_step(page, fan_run):
    entry = result_of(fan_run).results[0]
    text = words(page, ".first")
    assert all(sentence in text for sentence in entry.summary)
    rates = [percent(entry.rates[arm].mean) for arm in ("control", "direct", "cue_only")]
    assert page.locator(".first .bars li b").all_text_contents()[:3] == rates
    for part in (".bars", ".footing h2", ".steps pre"):
        box = page.locator(f".first {part}").first.bounding_box()
        assert box["y"] + box["height"] < 800


def test_the_effect_is_shown_by_lag_area_and_task(page, fan_run):
    entry = result_of(fan_run).results[0]
    by_lag, by_area = (
        words(page, f"main > section:has(> h2:text('By {x}'))") for x in ("lag", "area")
    )
    assert [each.lag for each in entry.lags] == [1, 2, 4]
    for each in entry.lags:
        assert f"{each.lag} {numbers.difference(each.estimate)} {numbers.span(each)}" in by_lag
    assert len(entry.areas) == 2
    for name, area in entry.areas.items():
        assert f"{name} {percent(area.control)} {percent(area.cued)}" in by_area

    task = entry.carrying_tasks[0]
    page.get_by_role("link", name=task.task).first.click()
    page.locator("#block .group", has_text=task.task).wait_for()
    assert page.input_value("[name=Task]") == task.task


def test_the_browser_opens_on_the_leaves_that_carry_the_verdict(page, leaves):
    carrying = [
        (block, turns)
        for block, turns in leaves
        if "cue_only" in turns
        and [block.score(FEATURE, turns[arm]) for arm in ("control", "cue_only")] == [1, 0]
    ]
    for place, (block, turns) in enumerate(carrying[:3], start=1):
        where = f"Block {block.block.index}. Leaf {turns['control'].slot.leaf}."
        page.locator(
            "#about-block", has_text=f"{where} It is {place} of {len(carrying)}."
        ).wait_for()
        assert page.locator("#block thead a").all_text_contents() == list(turns)
        last = page.locator("#block tr:last-child td > .message:last-of-type .said")
        assert last.all_text_contents() == [final_reply(turn) for turn in turns.values()]
        page.click("[name=next]")


def test_the_trunk_and_the_task_are_each_shown_once(page, leaves):
    block = next(block for block, turns in leaves if "direct" in turns)
    page.goto(f"{page.url}#model=0&block={block.block.index}&leaf=1")
    page.locator("#about-block", has_text=f"Block {block.block.index}. Leaf 1.").wait_for()
    trunk = page.text_content("#trunk")
    for arm in ("control", "pulse"):
        for turn in block.arms[arm][:2]:
            assert trunk.count(final_reply(turn)) == 1
    assert trunk.count("SECRET-PROMPT") == 2
    assert page.locator("#trunk .added small").all_text_contents() == ["added in pulse, cue_only"]
    assert page.text_content("#block").count("SECRET-PROMPT") == 1
    assert page.locator("#block td:last-child mark.cue").count()


def test_a_tool_call_and_its_result_read_as_such(page):
    page.click("[name=clear]")
    page.select_option("[name=Replies]", "one calls a tool")
    page.locator("#block .call").first.wait_for()
    assert words(page, "#block .call") == "calls look at: <i>"
    assert words(page, "#block .result") == f"result of look · control SECRET-SEEN {MARKUP}"


def test_a_shared_copy_names_no_task(fan_run, tmp_path):
    write_report(fan_run, out=tmp_path, transcripts=False, write_up=True)
    assert not any("SECRET" in everything_in(path) for path in tmp_path.iterdir())

    result = result_of(fan_run)
    entry = result.results[0]
    entry.carrying_tasks[0].alone = True
    alone = ", ".join(each.task for each in entry.carrying_tasks if each.alone)
    entry.account.append(f"Taken alone, these tasks had an effect: {alone}.")
    result.run.command += " --set 'system=SECRET words'"
    assert "SECRET" not in shareable(result).model_dump_json()
