from datetime import UTC, datetime, timedelta

import pytest

from app.competitions.lifecycle import set_state
from app.competitions.readiness import readiness_of
from app.faults import Refusal
from app.leaderboard.reading import read_board
from app.leaderboard.standings.snapshots import preview
from app.store.tables.competitions import Dataset, State
from app.store.tables.results import Evaluation, Redo, Run, Staging
from app.store.tables.submissions import Submission
from app.submissions.staging import apply_staging, discard_staging, stage
from tests.fixtures.portal import TRACK

PLANE_ONLY = TRACK | {"datasets": TRACK["datasets"][:1]}
SQUARE = {"name": "square", "generate": TRACK["datasets"][0]["generate"] | {"formula": "x1**2"}}
GATE = TRACK | {"slug": "gate", "kind": "qualification", "datasets": [SQUARE]}


@pytest.fixture
def organizer(make):
    return make.user(is_host=True)


def staged(hands, organizer, kind, track="main", submission=None, run=None):
    def action(work, viewer):
        scope = submission and work.get(Submission, submission.id), run and work.get(Run, run.id)
        return stage(work, viewer, viewer.track(track), Redo(kind), *scope)

    return hands.as_user(organizer, action)


def settle(hands, organizer, how, staging):
    hands.as_user(organizer, lambda work, viewer: how(work, viewer, work.get(Staging, staging.id)))


def board(make, hands):
    make.work_off()
    entries = hands.as_user(None, lambda work, viewer: read_board(work, viewer, viewer.track("main")).entries)
    return [entry.name for entry in entries]


@pytest.mark.parametrize(("how", "order"), [(apply_staging, ["B", "A"]), (discard_staging, ["A", "B"])])
def test_a_rerun_changes_nothing_until_it_is_applied(make, hands, organizer, how, order):
    competition = make.competition(organizer, tracks=[PLANE_ONLY])
    make.judged(competition, "2*x1", name="A")
    poor = make.judged(competition, "sin(x3) + cos(x1)", name="B")
    before = hands.rows(Run)
    staging = staged(hands, organizer, "rerun", submission=poor)
    with pytest.raises(Refusal, match="not all ended"):
        settle(hands, organizer, apply_staging, staging)
    with pytest.raises(Refusal, match="already has a staged change"):
        staged(hands, organizer, "rescore")
    assert board(make, hands) == ["A", "B"]
    settle(hands, organizer, how, staging)
    assert board(make, hands) == order
    assert [run.model_dump() for run in hands.rows(Run)[:4]] == [run.model_dump() for run in before]


def test_one_run_is_redone_on_its_seeds_and_the_others_are_carried_over(make, hands, organizer):
    make.judged(make.competition(organizer, tracks=[PLANE_ONLY]), "x3")
    first, second = hands.rows(Run)
    staged(hands, organizer, "rerun", run=second)
    make.work_off()
    carried, redone = hands.rows(Run)[2:]
    assert (carried.r2, redone.r2, redone.data_seed) == (first.r2, 1, second.data_seed)


def test_a_rescore_uses_the_stored_answers_and_the_corrected_facts(make, hands, organizer):
    make.judged(make.competition(organizer, tracks=[PLANE_ONLY]), "x1")
    with make.portal.work() as work:
        dataset = work.get(Dataset, 1)
        dataset.spec = type(dataset.spec).model_validate(dataset.spec.model_dump() | {"task": "absence"})
    staged(hands, organizer, "rescore")
    make.work_off(lanes=["score"])
    assert [(run.task_score, run.seconds) for run in hands.rows(Run)] == [(0, 1)] * 2 + [(1, 1)] * 2


@pytest.mark.parametrize(("first", "then", "after"), [("x3", "x1**2", ["Line"]), ("x1**2", "x3", [])])
def test_a_rerun_of_the_qualification_opens_or_shuts_the_gate(make, hands, organizer, first, then, after):
    make.judged(make.competition(organizer, tracks=[GATE, PLANE_ONLY | {"after": "gate"}]), first)
    staging = staged(hands, organizer, "rerun", track="gate")
    make.work_off(then)
    settle(hands, organizer, apply_staging, staging)
    assert board(make, hands) == after


def test_at_the_close_the_counted_entries_run_again_on_fresh_seeds(make, hands, organizer):
    track = PLANE_ONLY | {"rerun_at_close": True, "seeds": [1, 2]}
    competition, user = make.competition(organizer, tracks=[track]), make.user()
    superseded, counted = (make.judged(competition, user=user, name=name) for name in ("Old", "New"))
    hands.as_user(organizer, lambda work, viewer: set_state(work, viewer, State.CLOSED))
    assert board(make, hands) == ["New"]
    assert [(each.submission_id, each.round, each.standing) for each in hands.rows(Evaluation)] == [
        (superseded.id, 0, "current"),
        (counted.id, 0, "replaced"),
        (counted.id, 1, "current"),
    ]
    seeds = [(run.data_seed, run.entry_seed) for run in hands.rows(Run)]
    assert seeds[:4] == [(1, 1), (2, 2)] * 2
    assert len({1, 2, *seeds[4], *seeds[5]}) == 6


def test_a_late_entry_gets_the_fresh_seeds_with_the_baseline(make, hands, organizer):
    gate = PLANE_ONLY | {"kind": "qualification", "rerun_at_close": True, "trials": 1}
    closes = datetime.now(UTC) + timedelta(days=1)
    competition = make.competition(organizer, tracks=[gate], closes=closes, late_entries=True)
    assert make.judged(competition, now=closes + timedelta(seconds=1)).late
    make.work_off(now=closes + timedelta(hours=1))
    assert [each.round for each in hands.rows(Evaluation, Evaluation.standing == "current")] == [1, 1]


def test_the_organizer_is_warned_of_a_staged_change_that_holds_up_the_final_rerun(make, hands, organizer):
    make.judged(make.competition(organizer, tracks=[PLANE_ONLY | {"rerun_at_close": True, "trials": 1}]))
    staging = staged(hands, organizer, "rerun")
    assert "apply or discard" in hands.as_user(organizer, readiness_of)[0].warnings[-1]
    settle(hands, organizer, discard_staging, staging)
    assert hands.as_user(organizer, readiness_of)[0].warnings == []


def test_an_entry_that_loses_its_qualification_leaves_the_next_tracks_staged_change(make, hands, organizer):
    make.judged(make.competition(organizer, tracks=[GATE, PLANE_ONLY | {"after": "gate"}]), "x1**2")
    of_gate, of_main = (staged(hands, organizer, "rerun", track=track) for track in ("gate", "main"))
    make.work_off("x3")
    settle(hands, organizer, apply_staging, of_gate)
    assert hands.as_user(organizer, lambda work, _: preview(work, work.get(Staging, of_main.id))) == []
