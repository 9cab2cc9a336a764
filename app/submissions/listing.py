"""A competition's submissions and re-evaluations, as its organizers look them up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import joinedload
from sqlmodel import col, func, select

from app.competitions.visibility import Viewer
from app.faults import NotFound
from app.judging.outcomes import Outcome
from app.pipeline.reevaluate import stage
from app.pipeline.run import current_evaluations, runs_of
from app.portal import UnitOfWork
from app.store.tables.competitions import Track
from app.store.tables.results import Evaluation, EvaluationState, Reevaluation, ReevaluationKind, Run
from app.store.tables.submissions import BuildRecord, Status, Submission


@dataclass(frozen=True)
class RunCounts:
    ended: int = 0
    failed: int = 0
    total: int = 0


@dataclass(frozen=True)
class Listed:
    submission: Submission
    runs: RunCounts
    check: Mapping[str, Any] | None  # the public check's result


def list_submissions(
    work: UnitOfWork,
    viewer: Viewer,
    status: Status | None = None,
    team_id: int | None = None,
    offset: int = 0,
    limit: int = 100,
) -> list[Listed]:
    """Newest first; but of those that await approval, the one that has waited longest."""
    viewer.require_organizer()
    found = (
        select(Submission, BuildRecord.check)
        .outerjoin(BuildRecord)
        .options(joinedload(Submission.team))  # type: ignore[arg-type]
        .where(Submission.competition_id == viewer.competition.id)
    )
    if status:
        found = found.where(Submission.status == status)
    if team_id:
        found = found.where(Submission.team_id == team_id)
    order = col(Submission.id) if status == Status.AWAITING_APPROVAL else col(Submission.id).desc()
    rows = work.db.exec(found.order_by(order).offset(offset).limit(limit)).all()
    counts = run_counts(work, [submission.id for submission, _ in rows])
    return [Listed(submission, counts.get(submission.id, RunCounts()), check) for submission, check in rows]


def run_counts(work: UnitOfWork, submission_ids: Sequence[int]) -> dict[int, RunCounts]:
    failed = func.count().filter(col(Run.outcome) != Outcome.FINISHED)
    counts = (
        select(Evaluation.submission_id, func.count(col(Run.outcome)), failed, func.count())
        .join_from(Run, Evaluation)
        .where(
            Evaluation.standing == EvaluationState.CURRENT, col(Evaluation.submission_id).in_(submission_ids)
        )
        .group_by(col(Evaluation.submission_id))
    )
    return {submission_id: RunCounts(*row) for submission_id, *row in work.db.exec(counts)}


def submission_in(work: UnitOfWork, viewer: Viewer, submission_id: int) -> Submission:
    viewer.require_organizer()
    submission = work.get(Submission, submission_id)
    if submission.competition_id != viewer.competition.id:
        raise NotFound
    return submission


def current_runs(work: UnitOfWork, submission: Submission) -> list[tuple[Track, Evaluation, list[Run]]]:
    """Each track's runs, by dataset and then by trial."""
    evaluations, found = current_evaluations(work, submission), []
    for track in submission.competition.tracks:
        if evaluation := evaluations.get(track.id):
            by_dataset = defaultdict(list)
            for run in sorted(runs_of(work, evaluation), key=lambda run: run.trial):
                by_dataset[run.dataset_id].append(run)
            found.append((track, evaluation, [run for each in track.datasets for run in by_dataset[each.id]]))
    return found


def reevaluations_of(work: UnitOfWork, viewer: Viewer, limit: int = 200) -> Sequence[Reevaluation]:
    """Newest first."""
    viewer.require_organizer()
    found = select(Reevaluation).join(Track).where(Track.competition_id == viewer.competition.id)
    return work.db.exec(found.order_by(col(Reevaluation.id).desc()).limit(limit)).all()


def reevaluation_in(work: UnitOfWork, viewer: Viewer, reevaluation_id: int) -> Reevaluation:
    viewer.require_organizer()
    reevaluation = work.get(Reevaluation, reevaluation_id)
    if reevaluation.track.competition_id != viewer.competition.id:
        raise NotFound
    return reevaluation


def stage_by_ids(
    work: UnitOfWork,
    viewer: Viewer,
    track_slug: str,
    kind: ReevaluationKind,
    submission_id: int | None,
    run_id: int | None,
) -> Reevaluation:
    viewer.require_organizer()
    track = viewer.track(track_slug)
    submission = None if submission_id is None else submission_in(work, viewer, submission_id)
    run = None if run_id is None else work.get(Run, run_id)
    if run and run.evaluation.track.competition_id != viewer.competition.id:
        raise NotFound
    if run and submission and run.evaluation.submission_id != submission.id:
        raise NotFound("That run belongs to another submission.")
    return stage(work, viewer, track, kind, submission, run)
