import pytest

from app.faults import Abandoned
from app.jobs import leases
from app.store.tables.accounts import Notice
from app.store.tables.jobs import Job
from app.store.tables.results import Run
from app.store.tables.submissions import Submission
from app.submissions import setbacks
from app.submissions.progress import progress_of
from app.submissions.quota import quota_left
from tests.fixtures.portal import TRACK

ONE_RUN = TRACK | {"trials": 1, "datasets": TRACK["datasets"][:1]}


@pytest.fixture
def organizer(make):
    return make.user(is_host=True)


@pytest.fixture
def participant(make, hands, organizer):
    """Has one run waiting."""
    user = make.user()
    make.submission(make.competition(organizer, tracks=[ONE_RUN], quota={"total": 1}), user)
    make.work_off(lanes=["build"])
    hands.worker()
    return user


def deliver(make, hands, job, at, formula="2*x1 + x2"):
    with make.portal.work(hands.at(at)) as work:
        make.do(work, job, formula)


def test_a_result_counts_only_while_its_lease_holds(make, hands, participant):
    late = hands.claim()
    with pytest.raises(Abandoned):
        deliver(make, hands, late, at=61)
    hands.sweep(at=61)
    second = hands.claim(at=100)
    with pytest.raises(Abandoned):
        deliver(make, hands, late, at=101, formula="x3")
    deliver(make, hands, second, at=102)
    with pytest.raises(Abandoned):
        deliver(make, hands, second, at=103, formula="x3")
    assert [(run.outcome, run.r2) for run in hands.rows(Run)] == [("finished", 1)]


def test_a_renewed_lease_outlasts_many_periods(make, hands, participant):
    job = hands.claim()
    for second in range(50, 600, 50):
        with make.portal.work(hands.at(second)) as work:
            leases.renew(work, job)
        hands.sweep(second + 1)
    deliver(make, hands, job, at=600)
    assert hands.rows(Submission)[0].status == "complete"


def test_an_orderly_stop_uses_up_no_try(make, hands, participant):
    for _ in range(5):
        job = hands.claim()
        with make.portal.work() as work:
            leases.hand_back(work, job)
    assert hands.claim().tries == 1


@pytest.fixture
def stuck(hands, participant):
    for hour in range(3):
        assert hands.claim(at=3600 * hour).tries == hour + 1
        hands.sweep(at=3600 * hour + 61)
    assert hands.claim(at=10**6) is None
    [job] = hands.rows(Job)
    return job


def test_tries_are_bounded_and_our_fault_costs_no_quota(hands, organizer, participant, stuck):
    assert (stuck.state, stuck.fault) == ("stuck", "The worker a stopped answering.")
    assert "failed 3 times" in hands.rows(Notice, Notice.user_id == organizer.id)[0].message
    assert hands.as_user(participant, quota_left).total == 1
    assert hands.rows(Run)[0].outcome is None
    progress = hands.as_user(participant, lambda work, _: progress_of(work, work.get(Submission, 1)))
    assert "on our side" in progress.held_up


def test_the_organizer_can_try_again(make, hands, organizer, stuck):
    hands.as_user(organizer, lambda work, viewer: setbacks.retry(work, viewer, stuck.id))
    make.work_off()
    assert hands.rows(Run)[0].outcome == "finished"


def test_the_organizer_can_count_it_as_crashed(hands, organizer, stuck):
    hands.as_user(organizer, lambda work, viewer: setbacks.give_up(work, viewer, stuck.id))
    assert (hands.rows(Run)[0].outcome, hands.rows(Submission)[0].status) == ("crashed", "complete")
