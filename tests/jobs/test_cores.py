import os
from contextlib import ExitStack

import pytest

from app.faults import Refusal
from tasks.cores import claim_cores
from tasks.worker_settings import WorkerSettings


def test_workers_of_one_host_divide_its_cores_and_memory(tmp_path, monkeypatch):
    pinned = []
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, cpus: pinned.append(cpus))
    host = WorkerSettings(core_claims_dir=tmp_path, worker_cpus=[0, 1, 2, 3, 4], worker_cores=2)
    with ExitStack() as running:
        with claim_cores(host) as first:
            running.enter_context(claim_cores(host))
            with pytest.raises(Refusal, match="needs 2 cores, and 1 are free"):
                running.enter_context(claim_cores(host))
        sized = running.enter_context(claim_cores(host.model_copy(update={"worker_memory_mb": 123})))
    assert pinned == [[0, 1], [2, 3], [0, 1]]
    assert (first.worker_memory_mb, sized.worker_memory_mb) == (host.worker_memory_mb * 2 // 5, 123)


def test_public_checks_keep_off_the_cores_that_runs_take_first(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    assert WorkerSettings(worker_cpus="2-7").check_cpus == (0, 1)
    assert WorkerSettings().check_cpus == (4, 5, 6, 7)
