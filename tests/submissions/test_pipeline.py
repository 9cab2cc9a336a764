from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from app.faults import Abandoned, Forbidden, NotFound, Refusal
from app.jobs import workers
from app.jobs.claiming import claim
from app.jobs.queue import change_jobs
from app.leaderboard.reading import read_board
from app.store.tables.accounts import Notice
from app.store.tables.competitions import AuditEntry, Track
from app.store.tables.jobs import Job
from app.store.tables.results import Evaluation, Run
from app.store.tables.submissions import Event, Submission
from app.submissions import owning
from app.submissions.amendments import start_track
from app.submissions.moderation import Decision, decide
from app.submissions.progress import outcomes_of, progress_of
from app.submissions.recording import record_preparation
from tests.fixtures.portal import TRACK

GATE = TRACK | {"slug": "gate", "kind": "qualification", "datasets": TRACK["datasets"][1:]}
GATED = [GATE, TRACK | {"after": "gate"}]
BEATS_LINEAR = "x1**2 + sin(x2)"


@pytest.fixture
def organizer(make):
    return make.user(is_host=True)


def decided(hands, user, submissions, decision, reason=""):
    ids = [submission.id for submission in submissions]
    hands.as_user(user, lambda work, viewer: decide(work, viewer, ids, Decision(decision), reason))


def on_own(hands, user, action, submission, **options):
    def act(work, viewer):
        return action(work, viewer, work.get(Submission, submission.id))

    return hands.as_user(user, act, **options)


def board(make, hands, track="main"):
    make.work_off()
    entries = hands.as_user(None, lambda work, viewer: read_board(work, viewer, viewer.track(track)).entries)
    return [entry.name for entry in entries]


@pytest.mark.parametrize(("moderation", "built_first"), [("before-build", False), ("before-runs", True)])
def test_nothing_hidden_runs_before_approval(make, hands, organizer, moderation, built_first):
    user = make.user()
    submission = make.judged(make.competition(organizer, moderation=moderation), user=user)
    assert (submission.status, hands.rows(Run)) == ("awaiting_approval", [])
    decided(hands, organizer, [submission], "approve")
    assert {job.kind for job in hands.rows(Job)} == {"run" if built_first else "build"}
    assert board(make, hands) == ["Line"]
    told = [notice.message for notice in hands.rows(Notice, Notice.user_id == user.id)]
    assert told == ["Test Cup: Line (#1) was approved.", "Test Cup: Line (#1) is complete."]


def test_a_rejection_needs_a_reason_and_a_bulk_decision_is_all_or_none(make, hands, organizer):
    competition = make.competition(organizer, moderation="before-build")
    first, second = make.submission(competition), make.submission(competition)
    with pytest.raises(Refusal, match="Give a reason"):
        decided(hands, organizer, [first], "reject", " ")
    decided(hands, organizer, [second], "reject", "It reads the test rows.")
    with pytest.raises(Refusal, match="cannot be approved"):
        decided(hands, organizer, [first, second], "approve")
    assert [(each.status, each.reason) for each in hands.rows(Submission)] == [
        ("awaiting_approval", ""),
        ("rejected", "It reads the test rows."),
    ]
    assert [entry.detail for entry in hands.rows(AuditEntry)] == ["", "It reads the test rows."]


def test_another_competitions_organizer_decides_nothing(make, hands, organizer):
    make.competition(organizer)
    submission = make.submission(make.competition(slug="other"))
    with pytest.raises(NotFound):
        decided(hands, organizer, [submission], "approve")
    with pytest.raises(Forbidden):
        decided(hands, make.user(), [submission], "approve")


def test_a_disqualified_entry_leaves_the_board_and_can_come_back(make, hands, organizer):
    submission = make.judged(make.competition(organizer))
    decided(hands, organizer, [submission], "disqualify", "Copied.")
    assert board(make, hands) == []
    decided(hands, organizer, [submission], "reinstate")
    assert (board(make, hands), len(hands.rows(Run))) == (["Line"], 4)


def test_only_qualified_entries_go_on(make, hands):
    competition = make.competition(tracks=GATED)
    good, poor = (
        make.judged(competition, BEATS_LINEAR, name="Good"),
        make.judged(competition, "x3", name="Poor"),
    )
    assert (good.status, poor.status) == ("complete", "complete")
    assert (board(make, hands, "gate"), board(make, hands)) == (["Good", "Poor"], ["Good"])


def test_a_late_entry_is_assessed_in_the_qualification_only(make, hands):
    closes = datetime(2020, 1, 1, tzinfo=UTC)
    late = make.judged(make.competition(tracks=GATED, closes=closes, late_entries=True), BEATS_LINEAR)
    assert (late.late, late.status) == (True, "complete")
    assert len(hands.rows(Evaluation, Evaluation.submission_id == late.id)) == 1


def test_last_runs_that_end_together_complete_the_entry_once(make, hands):
    user = make.user()
    submission = make.submission(make.competition(), user)
    make.work_off(lanes=["build"])
    hands.worker(cpus=range(4))

    def crash(job):
        from app.judging.outcomes import Outcome

        with make.portal.work(hands.at(1)) as work:
            make.do(work, job, Outcome.CRASHED)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(crash, [hands.claim() for _ in range(4)]))
    assert make.fresh(submission).status == "complete"
    assert len(hands.rows(Notice, Notice.user_id == user.id)) == 1


def test_cancelling_stops_the_work_under_way(make, hands):
    user = make.user()
    submission = make.submission(make.competition(), user)
    make.work_off(lanes=["build"])
    hands.worker()
    job = hands.claim()
    on_own(hands, user, owning.cancel, submission)
    with pytest.raises(Abandoned), make.portal.work(hands.at(1)) as work:
        make.do(work, job)
    assert (board(make, hands), make.fresh(submission).status) == ([], "cancelled")


def test_the_chosen_entry_counts_until_it_is_withdrawn(make, hands):
    competition, user = make.competition(closes=datetime(2040, 1, 1, tzinfo=UTC)), make.user()
    first, second = (make.judged(competition, user=user, name=name) for name in ("First", "Second"))
    assert board(make, hands) == ["Second"]
    on_own(hands, user, owning.choose, first)
    assert board(make, hands) == ["First"]
    with pytest.raises(Refusal, match="until the deadline"):
        on_own(hands, user, owning.choose, second, now=datetime(2041, 1, 1, tzinfo=UTC))
    with pytest.raises(Forbidden):
        on_own(hands, make.user(), owning.withdraw, first)
    on_own(hands, user, owning.withdraw, first)
    assert board(make, hands) == ["Second"]


def test_a_reinstated_entry_is_still_the_chosen_one(make, hands, organizer):
    competition, user = make.competition(organizer), make.user()
    first, _ = (make.judged(competition, user=user, name=name) for name in ("First", "Second"))
    on_own(hands, user, owning.choose, first)
    decided(hands, organizer, [first], "disqualify", "Copied.")
    assert board(make, hands) == ["Second"]
    decided(hands, organizer, [first], "reinstate")
    assert board(make, hands) == ["First"]


def test_progress_counts_runs_and_the_queue(make, hands):
    competition, user = make.competition(tracks=GATED), make.user()
    make.submission(competition)
    submission = make.submission(competition, user)

    def progress():
        return on_own(hands, user, lambda work, _, own: progress_of(work, own), submission)

    assert (progress().queue_place, progress().runs_total) == (2, 6)
    assert "No worker" in progress().held_up
    make.work_off(lanes=["build"])
    assert (progress().runs_done, progress().seconds_left, progress().held_up) == (0, 20, None)
    make.work_off(BEATS_LINEAR)
    assert (progress().runs_done, progress().runs_total, progress().seconds_left) == (6, 6, None)
    [(label, runs)] = on_own(hands, user, outcomes_of, submission)[0].datasets
    assert (label, [(run.run_id, run.outcome) for run in runs]) == ("Dataset 1", [(None, "finished")] * 2)


def test_after_the_deadline_a_running_entry_cannot_be_cancelled_for_its_results(make, hands):
    competition, user = make.competition(closes=datetime(2040, 1, 1, tzinfo=UTC)), make.user()
    running = make.submission(competition, user)
    make.work_off(lanes=["build"])
    queued, afterwards = make.submission(competition, user), datetime(2041, 1, 1, tzinfo=UTC)
    with pytest.raises(Refusal, match="only until the deadline"):
        on_own(hands, user, owning.cancel, running, now=afterwards)
    on_own(hands, user, owning.cancel, queued, now=afterwards)
    assert [each.status for each in hands.rows(Submission)] == ["running", "cancelled"]


def test_a_gate_on_hold_fails_nobody_and_opens_once_it_is_started(make, hands, organizer):
    competition = make.competition(organizer, tracks=GATED)
    with make.portal.work() as work:
        work.get(Track, competition.tracks[0].id).on_hold = True
    make.judged(competition, BEATS_LINEAR)
    assert hands.rows(Event)[-1].message == "All runs have ended."
    hands.as_user(organizer, lambda work, viewer: start_track(work, viewer, viewer.track("gate")))
    make.work_off(BEATS_LINEAR)
    assert board(make, hands) == ["Line"]


def test_an_entry_that_waits_for_a_stuck_baseline_is_told_so(make, hands):
    user = make.user()
    submission = make.submission(make.competition(tracks=GATED), user)
    make.work_off(BEATS_LINEAR, lanes=["build", "run"])
    with make.portal.work() as work:
        change_jobs(work, Job.kind == "score", state="stuck")
    progress = on_own(hands, user, lambda work, _, own: progress_of(work, own), submission)
    assert "fault on our side" in progress.held_up


def test_a_check_that_had_too_little_time_is_not_called_passed(make, hands, portal):
    make.submission(make.competition())
    with portal.work() as work:
        workers.report(work, "test", cpus=[0], memory_mb=2**20, build_slots=1)
        job = claim(work, "test", "build")
    with portal.work() as work:
        record_preparation(work, job, None, manifest={}, check={"outcome": "timed_out", "formula": None})
    told = [event.message for event in hands.rows(Event)]
    assert "The public check had too little time to tell." in told and "Passed the public check." not in told
    assert hands.rows(Run)
