from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store.tables.accounts import Notice
from app.store.tables.jobs import Job
from tests.fixtures.portal import TRACK


def waiting_runs(make, competition):
    submission = make.submission(competition)
    make.work_off(lanes=["build"])
    return submission


def test_a_worker_takes_as_many_runs_as_its_cores_hold_each_on_its_own(make, hands):
    waiting_runs(make, make.competition(tracks=[TRACK | {"cores": 2}]))
    hands.worker(cpus=[0, 1, 4, 5, 6])
    assert [job and job.cpus for job in (hands.claim(), hands.claim(), hands.claim())] == [
        [0, 1],
        [4, 5],
        None,
    ]


def test_memory_bounds_the_runs_too(make, hands):
    waiting_runs(make, make.competition(tracks=[TRACK | {"memory_mb": 3000}]))
    hands.worker(cpus=range(8), memory_mb=7000)
    assert [bool(hands.claim()) for _ in range(3)] == [True, True, False]


def test_a_newcomer_does_not_wait_behind_500_runs(make, hands):
    competition = make.competition(tracks=[TRACK | {"trials": 250}])
    early = waiting_runs(make, competition)
    hands.worker()
    first, _ = hands.claim(), hands.claim()
    newcomer = make.submission(competition)
    build = hands.claim(lane="build")  # though every core is taken
    assert build.submission_id == newcomer.id
    for job in build, first:
        with make.portal.work(hands.at(1)) as work:
            make.do(work, job)
    assert (first.submission_id, hands.claim(at=2).submission_id) == (early.id, newcomer.id)


def test_teams_take_turns_on_one_core(make, hands):
    competition = make.competition()
    ids = [waiting_runs(make, competition).id for _ in range(3)]
    hands.worker(cpus=[0])
    served = []
    for second in range(6):
        served.append((job := hands.claim(at=second)).submission_id)
        with make.portal.work(hands.at(second)) as work:
            make.do(work, job)
    assert served == ids * 2


def test_small_runs_do_not_starve_a_large_one(make, hands):
    waiting_runs(make, make.competition())
    hands.worker()
    hands.claim()
    waiting_runs(make, make.competition(slug="large", tracks=[TRACK | {"cores": 2}]))
    assert hands.claim() is None


def test_simultaneous_claims_share_no_job_and_no_core(make, hands):
    waiting_runs(make, make.competition(tracks=[TRACK | {"trials": 10}]))
    for name in "ab":
        hands.worker(name, cpus=range(4))
    with ThreadPoolExecutor(12) as pool:
        jobs = [job for job in pool.map(hands.claim, "ab" * 6) if job]
    assert len({job.id for job in jobs}) == len(jobs) == 8
    assert sorted((job.worker, *job.cpus) for job in jobs) == [(w, cpu) for w in "ab" for cpu in range(4)]


def test_a_draining_or_unwell_worker_takes_nothing(make, hands):
    waiting_runs(make, make.competition())
    hands.worker("a", draining=True)
    hands.worker("b", ailment="Its disk is nearly full.")
    assert (hands.claim("a"), hands.claim("b")) == (None, None)


def test_a_run_that_fits_no_worker_goes_before_the_organizer_until_one_does(make, hands):
    organizer = make.user(is_host=True)
    waiting_runs(make, make.competition(organizer, tracks=[TRACK | {"cores": 8}]))
    hands.worker()
    hands.sweep()
    hands.sweep()
    assert {job.state for job in hands.rows(Job)} == {"unfit"}
    [notice] = hands.rows(Notice, Notice.user_id == organizer.id)
    assert "more cores or memory" in notice.message
    hands.worker("large", cpus=range(8))
    hands.sweep()
    assert hands.claim("large").cpus == list(range(8))


@pytest.mark.parametrize("builder", [{"draining": True}, {"at": -3600}], ids=["drained", "gone"])
def test_a_build_without_a_builder_goes_before_the_organizer_until_there_is_one(make, hands, builder):
    organizer = make.user(is_host=True)
    make.submission(make.competition(organizer))
    hands.worker("runner", build_slots=0)
    hands.worker("builder", **builder)
    hands.sweep()
    assert [(job.state, job.fault) for job in hands.rows(Job, Job.kind == "build")] == [
        ("unfit", "No worker has a build slot.")
    ]
    assert "build slot" in hands.rows(Notice, Notice.user_id == organizer.id)[-1].message
    hands.worker("builder", draining=False)
    hands.sweep()
    assert hands.claim("builder", "build")
