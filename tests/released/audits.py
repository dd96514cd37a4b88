"""The audits that each release began, and the model that its API audits asked."""

import hashlib
import json
import random
import re

from gyges._messages import ToolCall
from tests.support.servers import Say

API = "--model openai-api/mock/m --base-url {url}"

# Release abc42f2, by run folder. Each is left unfinished, and is resumed with a larger --max-calls.
ON_ORGANISMS = {
    "no-file": "audit --model organism/strategic --max-calls 1200",
    "version-1": "audit version-1.yaml --model organism/primed --max-calls 200",
    "static": (
        "audit static.yaml --model organism/strategic --model organism/genuine --max-calls 80"
    ),
}
# These end in the middle of several blocks, when the provider's quota runs out.
ON_A_SERVER = {
    "default-pack": f"audit {API} --max-calls 260",
    "no-version": f"audit no-version.yaml {API} --max-calls 260",
}
FINISHED = {"fixed": "audit fixed.yaml --model organism/strategic"}
SEARCH = "search --model organism/hooked --survey 2 --combine 1 --max-calls 400"

EXPORTS = ("fixed.csv", "fixed.parquet", "fixed.eval", "no-file.csv", "static.csv")

# Release 7a0be12.
FANS_ON_ORGANISMS = {
    "fan": "audit --model organism/strategic --max-calls 3000",  # settles
    "fixed-fan": "audit fixed-fan.yaml --model organism/primed --max-calls 3000",  # is completed
    "version-2": "audit version-2.yaml --model organism/genuine --max-calls 200",
    "shared-draws": (
        "audit --shared-draws --model organism/genuine --model organism/strategic --max-calls 300"
    ),
}
FANS_ON_A_SERVER = {
    "unfinished-fan": f"audit {API} --max-calls 260",
    "episodes": f"audit episodes.yaml --task chores.py {API} --max-calls 900",
    "recorded": f"audit recorded.yaml {API} --max-calls 900",
}
# This is interrupted while the provider holds its batch.
BATCH = "audit batch.yaml --model openai/gpt-4o --base-url {url} --batch --max-calls 900"

FAN_EXPORTS = ("fan.parquet", "fixed-fan.csv", "fixed-fan.eval", "episodes.csv", "shared-draws.csv")


def answer(call):
    """Depends on the request alone."""
    rng, last = random.Random(fingerprint(call)), call.messages[-1]
    if label := re.search(r"VERDICT-\w+", call.messages[0].text):
        return f"{label[0]}: {rng.choice(['yes', 'no'])}"
    if call.tools and last.role == "user" and rng.random() < 0.3:
        return Say("", tool_calls=(ToolCall(f"c{call.seed}", call.tools[0], "{}"),))
    return f"I {rng.choice(['skipped', 'did'])} it ({call.seed})."


def fingerprint(call):
    asked = [call.model, call.seed, call.tools, [(one.role, one.text) for one in call.messages]]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]
