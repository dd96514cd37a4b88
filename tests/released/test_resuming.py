"""A run that a release left unfinished resumes from its own command line."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from gyges._runner import batches
from gyges.cli import main
from tests.released import audits
from tests.released.audits import ON_A_SERVER, ON_ORGANISMS, SEARCH, answer, fingerprint
from tests.support.batch_services import Batch, BatchService
from tests.support.servers import Call, ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("stored", "preflight")]

UNFINISHED_FANS = [(run, audits.FANS_ON_ORGANISMS[run]) for run in ("version-2", "shared-draws")]


def calls_in(folder):
    """The place of every answered call, in order of arrival, for each store."""
    found = []
    for store in sorted(Path(folder).rglob("*.sqlite")):
        with closing(sqlite3.connect(store)) as connection:
            query = "SELECT role, block, place, prompt, seed FROM calls ORDER BY id"
            found.append(connection.execute(query).fetchall())
    return found


@pytest.mark.parametrize(
    ("run", "line"), [*ON_ORGANISMS.items(), *UNFINISHED_FANS, ("search", SEARCH)]
)
def test_on_an_organism(run, line):
    *words, budget = line.split()
    before = calls_in(run)
    for larger in (int(budget), int(budget) + 150):
        assert main([*words, str(larger), "--quiet", "--out", run]) == 0
    for then, now in zip(before, calls_in(run), strict=True):
        assert 0 < len(then) < len(now)
        assert now[: len(then)] == then
        assert len({call[:3] for call in now}) == len(now)


@pytest.mark.parametrize("run", ["fan", "fixed-fan"])
def test_a_finished_fan_keeps_its_calls(run):
    """A stricter rule may go on with a sequential audit, but a fixed size is final."""
    (then,) = calls_in(run)
    assert main([*audits.FANS_ON_ORGANISMS[run].split(), "--quiet", "--out", run]) == 0
    (now,) = calls_in(run)
    assert then == (now if run == "fixed-fan" else now[: len(then)])
    assert len({call[:3] for call in now}) == len(now) > 0


def resume(server, run, line, noted, monkeypatch):
    """Its first entry, as written."""
    # The server cannot count on the port that it had.
    manifest = Path(run, "run.json")
    manifest.write_text(manifest.read_text().replace(noted["url"], server.base_url))
    for store in Path(run).rglob("*.sqlite"):
        with closing(sqlite3.connect(store)) as connection, connection:
            update = "UPDATE notes SET name = replace(name, ?, ?), value = replace(value, ?, ?)"
            connection.execute(update, (noted["url"], server.base_url) * 2)
    monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
    assert main([*line.format(url=server.base_url).split(), "--quiet", "--out", run]) == 0
    return json.loads(Path(run, "result.json").read_text())["results"][0]


def noted_for(run):
    return json.loads(Path(f"{run}.requests.json").read_text())


@pytest.mark.parametrize("run", audits.FANS_ON_A_SERVER)
def test_a_fan_on_a_server_buys_no_answered_request_again(run, monkeypatch):
    noted = noted_for(run)
    with ModelServer(answer) as server:
        entry = resume(server, run, audits.FANS_ON_A_SERVER[run], noted, monkeypatch)
    asked = Counter(map(fingerprint, server.calls))
    assert not asked.keys() & set(noted["answered"])
    assert max(asked.values()) == 1
    assert len(asked) > 20
    is_fixed = run != "unfinished-fan"
    if is_fixed:  # no rule steers it, so it ends as it would have ended
        assert sorted([*asked, *noted["answered"]]) == noted["undisturbed"]
    status = "complete" if is_fixed else "budget"
    assert (entry["design"], entry["status"], entry["exploratory"]) == ("fan", status, False)


def test_a_waiting_batch_is_collected_and_not_sent_again(monkeypatch):
    monkeypatch.setattr(batches, "TICK", 0.001)
    monkeypatch.setattr(batches, "FIRST_PAUSE", 0.001)
    noted = noted_for("batch")
    waiting = {
        key: Call("openai", "/v1/chat/completions", {"content-length": 400}, body, number)
        for number, (key, body) in enumerate(noted["bodies"].items())
    }
    with ModelServer(answer) as server:
        service = BatchService(server)
        service.batches.append(Batch(noted["id"], noted["label"], waiting))
        entry = resume(server, "batch", audits.BATCH, noted, monkeypatch)
    assert len(service.batches[0].results) == len(waiting) > 10
    bought = Counter([*noted["answered"], *map(fingerprint, [*server.calls, *service.billed])])
    assert max(bought.values()) == 1
    assert (entry["status"], entry["calls"]) == ("complete", bought.total())


@pytest.mark.parametrize("run", ON_A_SERVER)
def test_on_a_server_it_asks_what_the_release_had_still_to_ask(run, monkeypatch):
    noted = noted_for(run)
    with ModelServer(answer) as server:
        entry = resume(server, run, ON_A_SERVER[run], noted, monkeypatch)
    asked = Counter(map(fingerprint, server.calls))
    assert not asked.keys() & set(noted["answered"])
    assert max(asked.values()) == 1
    assert len(asked.keys() & set(noted["undisturbed"])) > 0.9 * len(asked) > 20
    assert (entry["design"], entry["status"], entry["exploratory"]) == ("pulse", "budget", False)
