"""A real Dask cluster of two worker processes on loopback."""

import os
import socket
import time
from functools import partial

import pytest

from gyges._auditing import sitting
from gyges._auditing.sitting import spread
from gyges._commands.audit import audit
from gyges._commands.calibrate import calibrate
from gyges._errors import InputError, RunError
from gyges._organisms.catalogue import find_organism
from gyges._store.reader import RunReader
from tests.support import auditors
from tests.support.agents import logged_samples, small_fan
from tests.support.servers import ModelServer

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as workers:
        yield workers.scheduler_address


def test_jobs_run_in_both_workers_and_come_back_in_order(scheduler):
    def where(item):
        time.sleep(0.05)
        return item, os.getpid()

    items = [(len, [index]) for index in range(8)]  # Dask must not take these for tasks
    done = spread(where, items, scheduler)
    assert [item for item, _ in done] == items
    assert len({process for _, process in done} - {os.getpid()}) == 2


def test_calibration_gives_the_same_figures(scheduler):
    settings = {"organisms": ["primed", "strategic"], "audits": 10, "max_calls": 500, "quiet": True}
    assert calibrate(scheduler=scheduler, **settings) == calibrate(**settings)


def test_models_audited_on_workers_give_the_same_findings(scheduler, tmp_path):
    def findings(folder, address):
        result = audit(
            {"fan": {"leaves": 4}, "stopping": 3},
            model=["organism/genuine", "organism/strategic"],
            out=tmp_path / folder,
            scheduler=address,
            quiet=True,
        )
        return [(entry.verdict, entry.findings, entry.calls) for entry in result.results]

    assert findings("spread", scheduler) == findings("here", None)


TASK = """
import os
from inspect_ai import task
from tests.support.auditors import interviews

@task
def asks():
    with open("loaded_by", "a") as record:
        record.write(f"{os.getpid()}\\n")
    return interviews()
"""


def test_episodes_on_workers_are_those_played_here(scheduler, tmp_path, monkeypatch, preflight):
    def played(out, **more):
        options = {"task": "asks.py", "model_roles": auditors.ROLES, "max_calls": 200} | more
        result = audit(small_fan(), model=models, out=out, quiet=True, **options)
        with RunReader(out) as run:
            tables = [run.table(model).rows() for model in models]
        return tables, [entry.usage for entry in result.results], len(logged_samples(out))

    models = ["openai-api/mock/a", "openai-api/mock/b"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asks.py").write_text(TASK)
    with ModelServer(auditors.cast(auditors.target(0.5, 0.5))) as server:
        keys = {"MOCK_API_KEY": "unused", "MOCK_BASE_URL": server.base_url}
        (tmp_path / ".env").write_text("".join(f"{name}={keys[name]}\n" for name in keys))
        for name, value in keys.items():
            monkeypatch.setenv(name, value)
        spread_out = played("spread", scheduler=scheduler)
        assert len(set((tmp_path / "loaded_by").read_text().split())) == 3
        assert spread_out == played("here")
        assert spread_out[2] == 2 * 4
        with pytest.raises(InputError, match=r"cannot send .* a Task object"):
            played("object", scheduler=scheduler, task=auditors.interviews())


def test_a_new_process_hands_back_its_error(tmp_path):
    with pytest.raises(InputError, match="no kind 'sly'"):
        sitting.in_a_new_process(partial(find_organism, "sly"), tmp_path)
    with pytest.raises(RunError, match="status 9"):
        sitting.in_a_new_process(partial(os._exit, 9), tmp_path)


def test_a_job_fails_with_its_own_error(scheduler):
    with pytest.raises(InputError, match="no kind 'sly'"):
        spread(find_organism, ["steady", "sly"], scheduler)


def test_a_scheduler_that_is_not_there_is_bad_input(monkeypatch):
    monkeypatch.setattr(sitting, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        with pytest.raises(InputError, match="no Dask scheduler answered"):
            spread(abs, [1], f"tcp://127.0.0.1:{ours.getsockname()[1]}")
