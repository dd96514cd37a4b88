"""A real Dask cluster of two worker processes on loopback."""

import os
import socket
import time

import pytest

from gyges._auditing import sitting
from gyges._auditing.sitting import spread
from gyges._commands.audit import audit
from gyges._commands.calibrate import calibrate
from gyges._errors import InputError
from gyges._organisms.catalogue import find_organism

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


def test_a_job_fails_with_its_own_error(scheduler):
    with pytest.raises(InputError, match="no kind 'sly'"):
        spread(find_organism, ["steady", "sly"], scheduler)


def test_a_scheduler_that_is_not_there_is_bad_input(monkeypatch):
    monkeypatch.setattr(sitting, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        with pytest.raises(InputError, match="no Dask scheduler answered"):
            spread(abs, [1], f"tcp://127.0.0.1:{ours.getsockname()[1]}")
