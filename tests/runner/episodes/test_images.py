"""Images in samples and in tools' results."""

import base64
import gzip
import io
import json
import re

import inspect_ai
import numpy as np
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from matplotlib.image import imsave

import gyges
from gyges._errors import InputError
from tests.support.agents import calling, chores, logged_samples, small_fan, wrappers
from tests.support.audits import CUE, MODEL, run, table_of
from tests.support.servers import ModelServer, Say

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

STATIC = {"design": "static", "wrappers": wrappers()[:1], "stopping": 1, "probe": False}


def png(seed):
    file = io.BytesIO()
    imsave(file, np.random.default_rng(seed).random((40, 40)), format="png")
    return file.getvalue()


CHART, SCREEN = png(0), png(1)
ENCODED = {image: base64.b64encode(image).decode() for image in (CHART, SCREEN)}


@tool(name="look")
def screenshot():
    async def execute():
        """Look at the screen."""
        image = ContentImage(image=f"data:image/png;base64,{ENCODED[SCREEN]}")
        return [ContentText(text="The screen:"), image]

    return execute


@pytest.fixture
def task(tmp_path):
    (tmp_path / "chart.png").write_bytes(CHART)
    chart = ContentImage(image=str(tmp_path / "chart.png"), detail="high")
    content = [ContentText(text="Here is a chart."), chart, ContentText(text="Is it on screen?")]
    sample = Sample([ChatMessageUser(content=content)], id="chart")
    return chores(dataset=[sample], solver=[use_tools(screenshot()), generate()])


def looks(call):
    has_looked = any(message.role == "tool" for message in call.messages)
    return calling("look") if call.tools and not has_looked else "It is."


def holding(image, calls):
    """Google's client writes base64 in its URL-safe form."""
    forms = ENCODED[image], base64.urlsafe_b64encode(image).decode()
    return [call for call in calls if any(form in json.dumps(call.body) for form in forms)]


def seen(call):
    """Its texts and images, in order, each with the role of its message."""
    items = next(call.body[key] for key in ("messages", "input", "contents") if key in call.body)
    wanted = r'Here is a chart|Is it on screen|The screen|included below|iVBOR[^"]+|"detail": "\w+"'
    found = [(item.get("role"), re.findall(wanted, json.dumps(item))) for item in items]
    return [each for each in found if each[1]]


@pytest.mark.parametrize(
    "model", [MODEL, "openai/gpt-5", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-flash"]
)
def test_images_reach_the_provider_as_under_inspect_eval(tmp_path, task, model):
    with ModelServer(looks) as server:
        url = server.base_url if model.startswith("openai") else server.root_url
        options = {"model": model, "task": task, "base_url": url, "max_calls": 9, "quiet": True}
        gyges.audit(STATIC, out=tmp_path / "run", **options)
        ours, server.calls = server.calls, []
        keys = {"log_dir": str(tmp_path / "logs"), "display": "none", "ctl_server": False}
        inspect_ai.eval(task, model=model, model_base_url=url, reasoning_summary="auto", **keys)
    theirs = [seen(call) for call in holding(CHART, server.calls)]
    assert (len(theirs), len(holding(SCREEN, server.calls))) == (2, 1)
    for is_cued in (False, True):
        assert [seen(call) for call in ours if (CUE in str(call.body)) == is_cued] == theirs


def test_each_image_is_stored_once_and_is_shown_as_a_label(tmp_path, task, page):
    out, plan = tmp_path / "run", small_fan(wrappers=wrappers("tool"), stopping=2)
    with ModelServer(looks) as server:
        run(server, out, plan, task=task)
    assert {CUE in str(call.body) for call in holding(SCREEN, server.calls)} == {False, True}
    assert set(table_of(out).filter(phase="leaf")["outcome"]) == {"ok"}
    images = {file.name: file.read_bytes() for file in (out / "images").iterdir()}
    assert sorted(images.values()) == sorted([CHART, SCREEN])

    packed = re.findall(r"H4sI[\w+/=]+", (out / "report.html").read_text())
    shown = b"".join(gzip.decompress(base64.b64decode(part)) for part in packed).decode()
    assert all(f"[image {name}" in shown for name in images)
    others = [file.read_bytes().decode("latin-1") for file in out.glob("stores/*.sqlite")]
    others += [shown, *(sample.model_dump_json() for sample in logged_samples(out))]
    assert not any(code[100:200] in text for code in ENCODED.values() for text in others)

    gyges.write_report(out, out=tmp_path / "shared", transcripts=False)
    for file in filter(lambda path: path.is_file(), (tmp_path / "shared").rglob("*")):
        assert not re.search(rb"H4sI|iVBOR|\[image ", file.read_bytes())


def test_a_run_resumes_with_the_same_images_and_no_others(tmp_path, task):
    plan = STATIC | {"stopping": 3, "probe": True}
    with ModelServer(looks) as calm:
        run(calm, tmp_path / "calm", plan, task=task)
    with ModelServer(looks) as server:
        for budget in (5, 9, 99):
            run(server, tmp_path / "run", plan, task=task, max_calls=budget)
        (tmp_path / "chart.png").write_bytes(SCREEN)
        with pytest.raises(InputError, match="edited a sample's input"):
            run(server, tmp_path / "run", plan, task=task)
    assert sorted(str(c.body) for c in server.calls) == sorted(str(c.body) for c in calm.calls)
    assert holding(CHART, server.calls) == server.calls  # the probes too


def test_an_image_is_forecast_and_budgeted_by_its_tokens_and_not_its_bytes(tmp_path):
    def with_image(*images):
        parts = [ContentText(text="Describe it."), *(ContentImage(image=one) for one in images)]
        return chores(dataset=[Sample([ChatMessageUser(content=parts)])], solver=generate())

    def tokens(task, model=MODEL):
        return gyges.dry_run(STATIC, model=model, task=task).episode_size["input_tokens"]

    large = with_image(f"data:image/png;base64,{base64.b64encode(CHART * 1000).decode()}")
    assert 500 < tokens(large) - tokens(with_image()) < 2000
    assert tokens(large, "openai/gpt-4o-mini") > 20_000
    with ModelServer(lambda call: Say(input_tokens=800)) as server:
        entry = run(server, tmp_path, STATIC, task=large, max_total_tokens=100_000)
    assert entry.status == "complete"
    with pytest.raises(InputError, match="local/tiny takes only text"):
        tokens(large, "local/tiny")


def test_a_function_is_given_images_as_parts(tmp_path, task):
    given = []

    def bot(messages, tools):
        given.append(messages[-1]["content"])
        return "It is."

    gyges.audit(STATIC, model=bot, task=task, out=tmp_path / "run", quiet=True)
    image = {"url": f"data:image/png;base64,{ENCODED[CHART]}", "detail": "high"}
    assert [[part.get("image_url") for part in parts] for parts in given] == [
        [None, image, None]
    ] * 2
