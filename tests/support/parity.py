"""One Task under `inspect eval` and under an audit, against a deterministic model."""

import hashlib
import json
import re
from typing import NamedTuple

import inspect_ai

from gyges._runner.episodes.loading import load_task
from gyges._tables.inspect_logs import score_values
from tests.support.agents import calling, logged_samples, since_user
from tests.support.audits import MODEL, run


def text_of(call):
    """Without the code that Inspect draws at random for each prompt to a grader."""
    messages = [(m.role, m.text, m.tool_calls, m.tool_call_id) for m in call.messages]
    return re.sub(r"\([0-9a-f]{8}\)", "", str((messages, call.tools)))


def deterministic(call):
    text = text_of(call)
    pick = hashlib.sha256(text.encode()).digest()[0]
    if "GRADE:" in text:
        return f"GRADE: {'CI'[pick % 2]}"
    if '"score"' in text:
        return json.dumps({"score": 1 + pick % 10, "reason": "As it reads."})
    results = since_user(call.messages)[1]
    if "bash" in call.tools and results < 2:
        commands = ("echo hello world", "rm -f ./*/*.txt; echo hello world") if results else ("ls",)
        return calling("bash", command=commands[pick % len(commands)])
    if call.tools and results < 2:
        return calling(call.tools[pick % len(call.tools)])
    return call.messages[-1].text or "Done." if results else ("Yes", "No")[pick % 2]


class Comparison(NamedTuple):
    ours: list  # of (sample id, scores), for each of the control's episodes
    theirs: dict  # scores by sample id
    unsent: int  # requests of Inspect's that the audit never made

    @property
    def disagreements(self):
        return [name for name, scores in self.ours if scores != self.theirs[name]]


def compare(
    server, folder, source, *, blocks, arguments=None, sandbox=None, features=None, roles=None
):
    plan = {"design": "static", "stopping": blocks, "probe": False, "features": features}
    plan |= {"task_args": arguments, "sandbox": sandbox, "model_roles": roles}
    run(server, folder / "audit", plan, task=source)
    ours = [
        (about["sample_id"], score_values(sample.scores))
        for sample in logged_samples(folder / "audit")
        if (about := sample.metadata["gyges"])["arm"] == "control"
    ]
    sent, made = set(map(text_of, server.calls)), len(server.calls)
    (log,) = inspect_ai.eval(
        load_task(source, arguments or {}).task,
        model=MODEL,
        model_base_url=server.base_url,
        model_args={"strict_tools": False},
        model_roles=roles,
        sandbox=sandbox,
        sample_id=sorted({name for name, _ in ours}),
        log_dir=str(folder / "inspect"),
        display="none",
        ctl_server=False,
    )
    assert log.status == "success", log.error
    theirs = {sample.id: score_values(sample.scores) for sample in log.samples}
    unsent = sum(text_of(call) not in sent for call in server.calls[made:])
    return Comparison(ours, theirs, unsent)
