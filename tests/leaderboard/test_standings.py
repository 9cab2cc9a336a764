from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import func, select

from app.judging.ranking.run_records import RunRecord, rank_runs
from app.judging.rules import rule_set
from app.leaderboard.standings import snapshots
from app.leaderboard.standings.counted_entries import counted_submissions
from app.leaderboard.standings.history import MOST_STEPS, History
from app.leaderboard.standings.summaries import qualifies
from app.store.tables.boards import Snapshot
from app.store.tables.competitions import Dataset, Team
from app.store.tables.jobs import Job
from app.store.tables.results import Evaluation, Staging

GOOD, FAIR, POOR = (0.9, -1.0, 1.0), (0.6, -1.5, 0.0), (0.3, -2.0, 0.0)
FREEZE = datetime.now(UTC) - timedelta(days=1)
HOUR = timedelta(hours=1)


def count(portal, table, *conditions):
    with portal.work() as work:
        return work.db.exec(select(func.count()).select_from(table).where(*conditions)).one()


def meanwhile(monkeypatch, step, happening):
    """Lets something happen in another transaction, just after the first call of a step of `snapshots`."""
    real = getattr(snapshots, step)

    def interrupted(*arguments):
        monkeypatch.setattr(snapshots, step, real)
        result = real(*arguments)
        happening()
        return result

    monkeypatch.setattr(snapshots, step, interrupted)


@pytest.mark.parametrize(
    ("rules", "scores"), [("standard", [1.636, 2, 1.636]), ("srbench-2022", [0, 1.2, 0])]
)
def test_the_worked_example(arena_of, rules, scores):
    arena = arena_of(datasets=1, rules=rules)
    for name, run in zip("ABC", [(0.99, -2, 0), (0.9, -1.5, 0), (0.5, -1, 0)], strict=True):
        arena.enter(name, run)
    assert {entry.name: round(entry.score, 3) for entry in arena.board().entries} == dict(
        zip("ABC", scores, strict=True)
    )
    assert arena.places() == {"B": 1, "A": 2, "C": 2}


@pytest.mark.parametrize("rules", ["standard", "srbench-2022"])
def test_stored_summaries_rank_as_the_runs_do(arena_of, rules):
    criteria = ["accuracy", "simplicity", "task", "hessian"]
    arena = arena_of(datasets=3, trials=4, rules=rules, track={"criteria": criteria})
    random, records = np.random.default_rng(1), []
    for name in "ABCDE":
        values = random.random((3, 4, 4)).round(2).tolist()
        runs = [[tuple(run) if run[3] > 0.3 else None for run in trials] for trials in values]
        arena.enter(name, lambda dataset, trial, runs=runs: runs[dataset][trial])
        records += [
            RunRecord(name, str(dataset), trial, "solution", *(runs[dataset][trial] or ()))
            for dataset in range(3)
            for trial in range(4)
        ]
    expected = rank_runs(records, rule_set(rules), criteria).table()
    assert [(entry.name, entry.place, pytest.approx(entry.score)) for entry in arena.board().entries] == [
        tuple(row.values()) for row in expected
    ]


def test_one_entry_of_a_team_counts(arena, portal):
    def counted():
        arena.refresh()
        with portal.work() as work:
            assert len(counted_submissions(work, arena.competition)) == 1
        return list(arena.places())

    first = arena.enter("first", GOOD, team="T", status="running")
    assert counted() == ["first"]
    second = arena.enter("second", POOR, team="T")
    arena.enter("third", FAIR, team="T", status="running")
    assert counted() == ["second"]
    arena.change(Team(id=first.team_id), chosen_number=1)
    assert counted() == ["first"]
    arena.change(first, status="disqualified")
    arena.change(second, status="withdrawn")
    assert counted() == ["third"]


def test_late_and_guest_entries_move_nobody(arena):
    arena.enter("A", FAIR)
    arena.enter("B", POOR)
    before = [(entry.name, entry.place, entry.score) for entry in arena.board().entries]
    arena.enter("B late", GOOD, team="B", late=True)
    arena.enter("Guest", (0.5, -1.7, 0.0), kind="guest")
    entries = arena.board().entries
    assert [(entry.name, entry.place, entry.score) for entry in entries if not entry.unranked] == before
    assert [(entry.name, entry.place, entry.unranked) for entry in entries if entry.unranked] == [
        ("B late", 1, "late"),
        ("Guest", 2, "guest"),
    ]


def test_qualification_waits_for_the_baseline(arena_of, portal):
    arena = arena_of(datasets=3, task=None, track={"kind": "qualification"})
    arena.enter("Better", lambda dataset, _: [(0.7, -1), (0.5004, -1), (0.6, -1)][dataset])
    arena.enter("Even", lambda dataset, _: [(0.7, -1), (0.5, -1), None][dataset])

    def verdicts():
        with portal.work() as work:
            return [qualifies(work, work.get(Evaluation, number)) for number in (1, 2)]

    assert (verdicts(), arena.places()) == ([None, None], {})
    arena.enter("LinearRegression", (0.5, -2), kind="baseline")
    assert verdicts() == [True, False]
    assert [(e.name, e.score, e.wins, e.ties, e.losses, e.qualified) for e in arena.board().entries] == [
        ("Better", 2, 2, 1, 0, True),
        ("Even", 0, 1, 1, 1, False),
    ]


def test_a_preview_stores_nothing(arena, portal):
    arena.enter("A", FAIR)
    other = arena.enter("B", POOR)
    with portal.work() as work:
        staging = Staging(track_id=arena.track_id, kind="rerun", description="B", created_at=work.now)
        arena.evaluate(work, other, GOOD, staging_id=work.add(staging).id, standing="staged")
        changes = snapshots.preview(work, staging)
    assert [(change.name, change.place, change.new_place) for change in changes] == [("B", 2, 1), ("A", 1, 2)]
    arena.refresh()
    assert arena.places() == {"A": 1, "B": 2}


def test_summaries_outlast_a_removed_dataset(arena, portal):
    arena.enter("A", lambda dataset, _: [GOOD, POOR][dataset])
    arena.enter("B", FAIR)
    with portal.work() as work:
        work.db.delete(work.get(Dataset, 1))
    assert [dataset.label for dataset in arena.board().datasets] == ["A removed dataset", "Dataset 2"]
    arena.refresh()
    arena.bootstrap()
    assert arena.places() == {"B": 1, "A": 2}


def test_unchanged_results_leave_the_snapshot_alone(arena, portal):
    arena.enter("A", GOOD, now=FREEZE)
    arena.enter("B", POOR, now=FREEZE + HOUR)
    arena.refresh()
    assert arena.board().updated_at == FREEZE + HOUR
    assert count(portal, Snapshot) == 1


def test_a_slow_worker_does_not_overwrite_newer_standings(arena, monkeypatch):
    arena.enter("A", FAIR, refresh=False)
    meanwhile(monkeypatch, "compute_table", lambda: arena.enter("B", GOOD))
    arena.refresh()
    assert arena.places() == {"B": 1, "A": 2}


def test_an_overtaken_bootstrap_is_marked_and_followed_by_another(arena, monkeypatch):
    arena.enter("A", FAIR)
    arena.enter("B", POOR)
    meanwhile(monkeypatch, "compute_sureness", lambda: arena.enter("C", GOOD))
    arena.bootstrap()
    assert not arena.board().sureness_is_current
    assert [entry.interval for entry in arena.board().entries] == [None, (1, 1), (2, 2)]
    arena.bootstrap()
    assert arena.board().sureness_is_current
    assert [entry.interval for entry in arena.board().entries] == [(1, 1), (2, 2), (3, 3)]


def test_a_slow_bootstrap_does_not_overwrite_a_newer_one(arena, monkeypatch):
    arena.enter("A", FAIR)
    arena.enter("B", POOR)
    meanwhile(monkeypatch, "compute_sureness", lambda: (arena.enter("C", GOOD), arena.bootstrap()))
    arena.bootstrap()
    assert arena.board().sureness_is_current


def test_entries_in_quick_succession_share_one_bootstrap(arena, portal):
    for name in "ABC":
        arena.enter(name, GOOD, now=FREEZE)
    assert count(portal, Job, Job.kind == "uncertainty", Job.not_before > FREEZE) == count(portal, Job) == 1


def test_a_frozen_board_stays_as_it_stood(arena_of, portal):
    arena = arena_of(board="frozen", freezes=FREEZE)
    early = arena.enter("A", FAIR, now=FREEZE - 2 * HOUR)
    arena.enter("B", POOR, now=FREEZE - HOUR)
    arena.enter("C", GOOD, now=FREEZE + HOUR)
    arena.enter("B again", GOOD, team="B", now=FREEZE + 2 * HOUR)
    arena.change(early, status="withdrawn")
    arena.refresh()
    arena.bootstrap()
    frozen = arena.board()
    assert [(entry.name, entry.interval) for entry in frozen.entries] == [("A", (1, 1)), ("B", (2, 2))]
    assert frozen.history.instants[-1] == frozen.updated_at == FREEZE - HOUR
    assert arena.places(arena.organizer) == {"B again": 1, "C": 1}
    assert count(portal, Snapshot) == 2
    arena.change(arena.competition, state="closed")
    assert arena.places() == {"B again": 1, "C": 1}


def test_a_frozen_board_follows_names_disqualifications_and_their_reversal(arena_of):
    arena = arena_of(board="frozen", freezes=FREEZE)
    first = arena.enter("A", FAIR, now=FREEZE - 2 * HOUR)
    arena.enter("B", POOR, now=FREEZE - HOUR)

    def after(row, **values):
        arena.change(row, **values)
        arena.refresh()
        return [entry.team for entry in arena.board().entries]

    assert after(Team(id=first.team_id), name="Former team") == ["Former team", "B"]
    assert after(first, status="disqualified") == ["B"]
    assert after(first, status="complete", approved_at=FREEZE + HOUR) == ["Former team", "B"]


def test_a_freeze_that_is_set_in_the_past_is_rebuilt(arena, portal):
    arena.enter("A", POOR, now=FREEZE - HOUR)
    arena.enter("B", FAIR, now=FREEZE + HOUR)
    arena.enter("A again", GOOD, team="A", now=FREEZE + 3 * HOUR)
    arena.configure(board="frozen", freezes=FREEZE)
    assert arena.places() == {}  # until a worker has come round
    arena.refresh()
    assert arena.places() == {"A": 1}
    arena.configure(freezes=FREEZE + 2 * HOUR)
    arena.refresh()
    assert arena.places() == {"B": 1, "A": 2}
    assert arena.board().history.of_team(arena.board().entries[1].team_id) == [1, 2]
    arena.configure(board="live", freezes=None)
    arena.refresh()
    assert count(portal, Snapshot) == 1


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.integers(1, 10_000), min_size=1, max_size=3 * MOST_STEPS))
def test_history_is_bounded_and_keeps_its_ends(gaps):
    history, at = History().then(FREEZE, {1: 1}), FREEZE
    for step, gap in enumerate(gaps):
        at += timedelta(seconds=gap)
        history = history.then(at, {1: 2 - step % 2, 2: 1 + step % 2})
    assert len(history.times) == min(len(gaps) + 1, MOST_STEPS)
    assert (history.instants[0], history.instants[-1]) == (FREEZE, at)
    assert history.of_team(2)[0] is None
    assert history.of_team(2)[-1] == 2 - len(gaps) % 2


def test_a_long_history_is_thinned_evenly():
    history = History()
    for step in range(20 * MOST_STEPS):
        history = history.then(FREEZE + step * HOUR, {1: 1 + step % 2})
    assert np.diff(history.times).max() <= 2.5 * 20 * HOUR.total_seconds()
    assert history.then(FREEZE + 10_000 * HOUR, {1: 2}) is history
