"""deploy/slurm-worker.sh on a real Slurm, as the only worker of a cluster."""

import os
import shlex
import subprocess
import sys
import time

import pytest

from app.jobs import workers
from tests.cluster.contest import Contest, People
from tests.cluster.deployment import ROOT, Deployment
from tests.fixtures.live import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.deploy]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, cache_dir):
    with Deployment(tmp_path_factory.mktemp("cluster"), cache_dir) as cluster:
        yield cluster.start()


class BatchJob:
    def __init__(self, cluster, slurm, home):
        self.cluster, self.home, self.node_disk = cluster, home, home / "node"
        settings = {name: value for name, value in cluster.web.environment.items() if name != "PATH"}
        settings["SRARENA_CACHE_DIR"] = str(cluster.cache_dir)
        (home / "srarena.env").write_text("".join(f"{k}={shlex.quote(v)}\n" for k, v in settings.items()))
        (home / "srarena").symlink_to(sys.prefix)
        self.node_disk.mkdir()
        self.environment = os.environ | slurm | {"HOME": str(home), "TMPDIR": str(self.node_disk)}

    def call(self, *command):
        ended = subprocess.run(command, env=self.environment, cwd=self.home, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    def start(self):
        script = ROOT / "deploy/slurm-worker.sh"
        self.id = self.call("sbatch", "--parsable", "--cpus-per-task=2", "--mem=4G", "--output=log", script)
        wait_for(
            lambda: (self.home / "log").exists() and "has the cores" in self.log, 120, "the worker's start"
        )

    def end(self, *how):
        """Gives Slurm's record of the job."""
        self.call("scancel", *how, self.id)
        wait_for(lambda: self.id not in self.call("squeue", "-h", "-o", "%i").split(), 120, "the job's end")
        return self.call("scontrol", "show", "job", self.id)

    @property
    def log(self):
        return (self.home / "log").read_text()

    def family(self):
        return []  # its entries wait at no gate


@pytest.fixture
def job(cluster, slurm, tmp_path):
    return BatchJob(cluster, slurm, tmp_path)


def test_it_ranks_an_entry_drains_and_leaves_no_dataset_on_the_node(cluster, job):
    job.start()
    contest = Contest(cluster, People(cluster.portal), [job])
    contest.enter("Sharp", wait="pass")
    _, standings = contest.finish()
    assert [row[:2] for row in standings] == [["Sharp", 1]]
    with cluster.portal.work() as work:
        assert workers.named(work, f"slurm-{job.id}").memory_mb == 4096 * 9 // 10
    assert list(job.node_disk.glob("*/private/blob-copies/*/*"))
    assert "JobState=COMPLETED" in job.end("--batch", "--signal=USR1")
    assert not list(job.node_disk.iterdir())


def test_a_cancelled_job_erases_its_folder_and_that_of_a_killed_one(job):
    (left := job.node_disk / "srarena-slurm-0-killed").mkdir()
    os.utime(left, (time.time() - 3600,) * 2)
    job.start()
    assert [path.name.split("-")[2] for path in job.node_disk.glob("srarena-*")] == [job.id]
    job.end()
    assert not list(job.node_disk.iterdir())
