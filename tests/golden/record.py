"""Record the golden results and requests again, after a change that is meant to alter them:

    python -m tests.golden.record [CASE ...]

Each line of a recorded file is a path and a JSON value, so `git diff` shows what has changed.
"""

import contextlib
import hashlib
import json
import sys
import tempfile
from pathlib import Path

import pytest

from tests.golden.cases import CASES, answer
from tests.support.providers import set_keys
from tests.support.servers import ModelServer

FOLDER = Path(__file__).resolve().with_name("recorded")

_OF_THE_SITTING = {"command", "versions", "first_date", "last_date"}
_WIDEST_LINE = 400


def observed(name):
    """By path, the parts of the case's result, and the requests that it sent."""
    with (
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        ModelServer(answer) as server,
    ):
        set_keys(patch)
        # The Bayes factor and the page take seconds, and have tests of their own.
        patch.setattr("gyges._analysis.model_based.with_model_evidence", lambda e, *_, **__: e)
        patch.setattr("gyges._report.pages.write_page", lambda *_, **__: None)
        result = CASES[name](server)
    return dict(_parts("result", _steady(result.model_dump(mode="json")))) | _requests(server.calls)


def recorded(name):
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {path: json.loads(value) for path, value in (line.split("\t") for line in lines)}


def _steady(value):
    """Without what differs from one sitting to the next, and without empty fields."""
    if isinstance(value, dict):
        kept = (key for key in sorted(value) if key not in _OF_THE_SITTING)
        return {key: _steady(value[key]) for key in kept if value[key] not in (None, [], {})}
    if isinstance(value, list):
        return list(map(_steady, value))
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _parts(path, value):
    if isinstance(value, dict | list) and len(_as_json(value)) > _WIDEST_LINE:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(f"{path}.{key}", inner)
    else:
        yield path, value


def _requests(calls):
    """A fingerprint of each, under the end of its last message; and the settings that they had."""
    found = {"requests.count": len(calls)}
    settings = set()
    for call in calls:
        history = [
            (each.role, each.text, [(tool.name, tool.arguments) for tool in each.tool_calls])
            for each in call.messages
        ]
        own = {k: v for k, v in call.body.items() if k not in ("messages", "seed", "tools")}
        settings.add(_as_json(dict(sorted(own.items())) | {"tools": call.tools}))
        asked = _as_json([call.model, call.seed, call.tools, history])
        ending = " ".join(call.messages[-1].text.split())[-40:]
        fingerprint = hashlib.sha256(asked.encode()).hexdigest()[:6]
        found.setdefault(f"requests ending {ending}", []).append(fingerprint)
    found["requests.settings"] = list(map(json.loads, sorted(settings)))
    return {
        path: " ".join(sorted(value)) if path.startswith("requests ending") else value
        for path, value in sorted(found.items())
    }


def _as_json(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in sys.argv[1:] or CASES:
        lines = (f"{path}\t{_as_json(value)}\n" for path, value in observed(name).items())
        (FOLDER / f"{name}.txt").write_text("".join(lines), encoding="utf-8")
