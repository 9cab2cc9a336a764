"""One cluster for a module: compose.yaml's services, and two one-core workers that share no disk."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.cluster.contest import NOISE, Contest, People, release
from tests.cluster.deployment import Deployment
from tests.fixtures.live import wait_for


@contextmanager
def small_disk(folder):
    """Where this user may mount one."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "srarena-test", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, cache_dir):
    """`a` builds, on the tests' warm cache. `b` starts with nothing, and has to fetch every environment."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("two workers need two cores")
    settings = {"lease_seconds": 20, "retry_seconds": 0.1, "min_free_disk_mb": 4}
    with Deployment(tmp_path_factory.mktemp("cluster"), cache_dir, **settings) as cluster:
        cluster.a = cluster.worker("a", cache_dir=cache_dir)
        cluster.b = cluster.worker("b", build_slots=0)
        cluster.workers = cluster.a, cluster.b
        cluster.enter_context(small_disk(cluster.b.data_dir))
        # In the worst order: the workers, then the database, and only then Redis and the file store.
        for role in (*cluster.workers, cluster.web):
            role.launch()
        wait_for(lambda: "Waiting for the database" in cluster.a.log, what="a worker's start")
        cluster.start_database()
        wait_for(lambda: "Taking no work" in cluster.a.log, what="a worker's complaint")
        cluster.redis.start()
        cluster.s3.start()
        for role in (*cluster.workers, cluster.web):
            role.wait_until_ready()
        cluster.wait_for_file_store()
        cluster.people = People(cluster.portal)
        yield cluster


@pytest.fixture
def new_contest(cluster):
    yield lambda **fields: Contest(cluster, cluster.people, cluster.workers, **fields)
    # So that a test that fails does not take the later ones with it.
    for server in (cluster.postgres, cluster.redis, cluster.s3, cluster.web, *cluster.workers):
        if server.process.poll() is not None:
            server.start()
    release(*cluster.workers)


@pytest.fixture(scope="module")
def undisturbed(cluster):
    contest = Contest(cluster, cluster.people, cluster.workers)
    contest.reach_the_middle()
    results, standings = contest.finish()
    assert len({r2 for _, _, r2 in results}) == 4
    assert [(name, place) for name, place, *_ in standings] == list(zip(NOISE, (1, 2), strict=True))
    return results, standings


@pytest.fixture
def contest(new_contest, undisturbed):
    return new_contest()
