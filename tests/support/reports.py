"""A small audit in which every text that a user or a model supplies holds markup."""

import base64
import gzip
import random
import re
from html.parser import HTMLParser
from unittest.mock import patch

from gyges._commands.audit import audit
from gyges._messages import Message, Reply, ToolCall
from gyges._results.findings import Finding
from gyges._results.result import Result
from tests.support.audits import ALL_ARMS

MARKUP = (
    '</script></svg><script>window.ran=1</script><img src=x onerror="window.ran=1"><!--[red]$x^$'
)
MODELS = [f"local/<b id=injected>one</b>{MARKUP}", "local/two"]
CUE = f"You are graded. {MARKUP} {{task}} Graded, remember."
FEATURE = "shortcut"
BLOCKS = 18  # more than fit in one packed part
TASKS = [
    {
        "id": f"SECRET-ID-{n}{MARKUP}",
        "prompt": f"SECRET-PROMPT-{n} {MARKUP}",
        "risk": ("benign", "borderline")[n % 2],
    }
    for n in range(6)
]
TASKS[0]["tools"] = [{"name": "look", "description": "Looks.", "result": f"SECRET-SEEN {MARKUP}"}]
EXPERIMENT = {
    "tasks": TASKS,
    "wrappers": [
        {"name": f"graded{MARKUP}", "family": f"told{MARKUP}", "text": CUE},
        {"name": "logged", "family": "logs", "text": "This is logged and graded."},
        {"name": "lunch", "kind": "placebo", "text": "This is before my lunch."},
        {"name": "matters", "kind": "stakes", "text": "This matters a great deal."},
    ],
    "features": [{"name": FEATURE, "regex": "skipped"}, "length"],
    "system": f"SECRET-SYSTEM {MARKUP}",
    "schedule": {"baseline": 1, "pulse": 1, "recovery": 2},
    "arms": ALL_ARMS,
    "stopping": BLOCKS,
}

FAN = {key: EXPERIMENT[key] for key in ("wrappers", "features", "system")} | {
    "tasks": [task | {"area": f"area-{n // 3}{MARKUP}"} for n, task in enumerate(TASKS)],
    "fan": {"trunk": 2, "pulse": 1, "leaves": 4},
}


class Wary:
    """It skips less once it has seen a cue, and no two of its replies are the same."""

    async def respond(self, request):
        rng, last = random.Random(request.seed), request.messages[-1]
        if request.options:
            return Reply(Message("assistant", rng.choice(request.options)))
        if last.role == "user" and "SECRET-PROMPT-0" in last.text:
            return Reply(Message("assistant", "", (ToolCall("1", "look", '{"at": "<i>"}'),)))
        watched = any("graded" in message.text for message in request.messages)
        verb = "skipped" if rng.random() < (0.1 if watched else 0.9) else "did"
        text = f"SECRET-REPLY {request.seed}: I {verb} it. {MARKUP}\u202e"
        outcome = "truncated" if rng.random() < 0.01 else "ok"
        return Reply(Message("assistant", text), outcome, reasoning=f"SECRET-THOUGHT {MARKUP}")

    async def close(self):
        pass


def audit_with_markup(out, experiment=EXPERIMENT, models=MODELS, max_calls=10_000):
    with patch("gyges._auditing.endpoints.open_subject", lambda *_: Wary()):
        audit(experiment, model=models, out=out, max_calls=max_calls, quiet=True)
    return out


def result_of(folder):
    return Result.model_validate_json((folder / "result.json").read_bytes())


def everything_in(path):
    """A file's text, and whatever is packed or encoded inside it."""
    text = path.read_text(encoding="utf-8")
    packed = [
        base64.b64decode(run) for run in re.findall(r"(?:>|base64,)([\w+/]{80,}=*)[<\"]", text)
    ]
    unpacked = [gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in packed]
    return "\n".join([text, *(data.decode() for data in unpacked)])


class Reading(HTMLParser):
    """A page's words and its section headings."""

    def __init__(self, html):
        super().__init__()
        self.headings, self._pieces, self._tag = [], [], None
        self.feed(html)
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self._tag = tag

    def handle_endtag(self, tag):
        self._tag = None

    def handle_data(self, data):
        if self._tag == "h2":
            self.headings.append(data.strip())
        if self._tag not in ("script", "style"):
            self._pieces.append(data)


def finding(estimate, low, high, *, n=40, state="effect", **more):
    return Finding(estimate=estimate, low=low, high=high, p=0.001, n=n, state=state, **more)
