"""A cluster of the release c62a3db, with work in every state, is upgraded as docs/operating.md says."""

import json
import signal
import subprocess

import pytest
import yaml
from sqlalchemy import text

from tests.cluster.contest import COUNT_RESULTS, line_entry, release, waiting
from tests.cluster.deployment import ROOT, Deployment
from tests.fixtures.live import wait_for
from tests.fixtures.portal import PLANE

pytestmark = [pytest.mark.slow, pytest.mark.deploy]

RELEASE = "c62a3db"
TRACK = {"slug": "main", "title": "Main", "trials": 4, "budget": 3000, "memory_mb": 1024}
TRACK |= {"criteria": ["accuracy", "simplicity"], "datasets": [{"name": "plane", "generate": PLANE}]}
CUP = {"slug": "cup", "title": "Cup", "moderation": "none", "tracks": [TRACK]}


@pytest.fixture
def cluster(tmp_path, cache_dir):
    """Its processes run the release's code, and make their own caches with it."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    (code := tmp_path / RELEASE).mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    with Deployment(tmp_path, cache_dir, retry_seconds=0.1) as cluster:
        cluster.workers = cluster.worker("a"), cluster.worker("b", build_slots=0)
        for role in (cluster.web, *cluster.workers):
            role.environment["PYTHONPATH"] = str(code)
        yield cluster.start()


def upgrade(role):
    del role.environment["PYTHONPATH"]
    return role.start()


def test_every_run_ends_with_one_result(cluster, tmp_path):
    web, (a, b) = cluster.web, cluster.workers

    def sql(statement):
        with cluster.portal.engine.begin() as connection:
            return [tuple(row) for row in connection.execute(text(statement))]

    def srarena(*words, **variables):
        ended = web.srarena(*words, variables=variables, stdout=subprocess.PIPE, text=True)
        printed = ended.communicate()[0]
        assert ended.returncode == 0
        return printed.strip()

    def token_of(name, *rights):
        srarena("account", "create", f"{name}@example.org", name, *rights)
        return srarena("account", "token", f"{name}@example.org")

    def enter(name):
        files = [("file", file) for file in line_entry(name).items()]
        headers = {"authorization": f"Bearer {token_of(name)}"}
        answer = cluster.http.post("/api/v1/competitions/cup/submissions", files=files, headers=headers)
        assert answer.status_code == 201, answer.text

    def until(condition, what):
        try:
            return wait_for(condition, 900, what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{a.log[-4000:]}\n{b.log[-4000:]}") from None

    assert sql("SELECT * FROM alembic_version") == [("0001",)]
    with cluster.portal.engine.begin() as connection:
        connection.exec_driver_sql(COUNT_RESULTS)
    (tmp_path / "competition.yml").write_text(yaml.safe_dump(CUP))
    organizer = {"SRARENA_URL": cluster.url, "SRARENA_TOKEN": token_of("organizer", "--admin")}
    srarena("competition", "create", tmp_path / "competition.yml", **organizer)
    srarena("competition", "state", "cup", "open", **organizer)
    a.start(), b.start()
    enter("Sharp")
    until(lambda: waiting(a) and waiting(b), "two runs")
    release(a)
    ended = "SELECT id, ended_at FROM run WHERE outcome IS NOT NULL"
    [first] = until(lambda: sql(ended), "a result")
    until(lambda: waiting(a), "the next run")

    srarena("backup", tmp_path / "before.tar.zst")
    assert a.stop(signal.SIGTERM) == 0
    enter("Blunt")
    web.stop(signal.SIGTERM)
    states = "SELECT state, count(*) FROM job WHERE kind = 'run' GROUP BY 1 ORDER BY 1"
    assert sql(states) == [("leased", 1), ("queued", 2)]
    assert sql("SELECT status FROM submission WHERE name = 'Blunt'") == [("queued",)]

    # The operator has forgotten `b`, which is in the middle of its run.
    upgrade(web)
    until(lambda: "too_old_so_upgrade_it" in b.log and not waiting(b), "the old worker's end of work")
    assert sql(states) == [("queued", 3)]
    b.stop(signal.SIGTERM)
    assert b.launch().process.wait(300) == 1 and "newer SR Arena" in b.log

    upgrade(a), upgrade(b)
    left = "SELECT id FROM job WHERE kind <> 'uncertainty'"
    left += " UNION SELECT id FROM submission WHERE status <> 'complete'"
    until(lambda: release(a, b) or not sql(left), "the end of the competition")
    written = "SELECT outcome, count(run_id) FROM run LEFT JOIN result_written ON run_id = id GROUP BY id"
    assert sql(written) == [("finished", 1)] * 8 and first in sql(ended)
    board = cluster.http.get("/api/v1/competitions/cup/tracks/main/leaderboard").json()
    assert [(entry["name"], entry["place"]) for entry in board["entries"]] == [("Sharp", 1), ("Blunt", 2)]
    assert json.loads(srarena("doctor", "--json", "--skip=tools,sandbox"))["ok"]
