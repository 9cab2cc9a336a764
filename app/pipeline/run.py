"""Step 5: queues a submission's runs on a track, and ends the evaluation that they make up."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlmodel import col, select

from app.competitions.datasets import seeds_of
from app.jobs.queue import change_jobs, drop_jobs, enqueue, wake
from app.jobs.resources import Resources
from app.leaderboard.standings.snapshots import request_standings
from app.leaderboard.standings.summaries import summarise
from app.portal import UnitOfWork
from app.store.tables.competitions import Dataset, TeamKind, Track
from app.store.tables.jobs import Job, JobKind, JobState
from app.store.tables.results import Evaluation, EvaluationState, Reevaluation, Run
from app.store.tables.submissions import Submission


def current_evaluations(work: UnitOfWork, submission: Submission) -> dict[int, Evaluation]:
    """By track id."""
    found = select(Evaluation).where(
        Evaluation.submission_id == submission.id, Evaluation.standing == EvaluationState.CURRENT
    )
    return {evaluation.track_id: evaluation for evaluation in work.db.exec(found)}


def staged_evaluations(work: UnitOfWork, submission: Submission, track: Track) -> Sequence[Evaluation]:
    found = select(Evaluation).where(
        Evaluation.submission_id == submission.id, Evaluation.track_id == track.id
    )
    return work.db.exec(found.where(Evaluation.standing == EvaluationState.STAGED)).all()


def runs_of(work: UnitOfWork, evaluation: Evaluation) -> Sequence[Run]:
    return work.db.exec(select(Run).where(Run.evaluation_id == evaluation.id).order_by("id")).all()


def new_evaluation(
    work: UnitOfWork,
    submission: Submission,
    track: Track,
    round_: int,
    reevaluation: Reevaluation | None = None,
) -> Evaluation:
    return work.add(
        Evaluation(
            submission_id=submission.id,
            track_id=track.id,
            round=round_,
            staging_id=reevaluation.id if reevaluation else None,
            standing=EvaluationState.STAGED if reevaluation else EvaluationState.CURRENT,
            created_at=work.now,
        )
    )


def start_evaluation(
    work: UnitOfWork, submission: Submission, track: Track, reevaluation: Reevaluation | None = None
) -> Evaluation:
    evaluation = new_evaluation(work, submission, track, track.round, reevaluation)
    runs = []
    for trial in range(track.settings.trials):
        for dataset in track.datasets:
            seeds = seeds_of(dataset, trial, track.round)
            runs.append(
                Run(
                    evaluation_id=evaluation.id,
                    dataset_id=dataset.id,
                    trial=trial,
                    data_seed=seeds.data,
                    entry_seed=seeds.entry,
                )
            )
    work.db.add_all(runs)
    work.db.flush()
    for run in runs:
        queue_run(work, evaluation, run)
    return evaluation


def queue_run(work: UnitOfWork, evaluation: Evaluation, run: Run) -> None:
    submission = evaluation.submission
    if submission.team.kind == TeamKind.BASELINE:
        enqueue(work, JobKind.SCORE, run.id, submission)
        return
    enqueue(work, JobKind.RUN, run.id, submission, **_job_fields(evaluation.track, run.dataset))


def resize_waiting_runs(work: UnitOfWork, track: Track) -> None:
    """Gives them the track's present limits, so that scaling it down frees runs that fit no worker."""
    for dataset in track.datasets:
        change_jobs(
            work,
            col(Job.kind) == JobKind.RUN,
            col(Job.state) != JobState.LEASED,
            col(Job.subject_id).in_(select(Run.id).where(Run.dataset_id == dataset.id)),
            **_job_fields(track, dataset),
        )
    wake(work, JobKind.RUN)


def end_if_done(work: UnitOfWork, evaluation: Evaluation) -> bool:
    """The caller holds the submission's lock, so of two last runs that end together, one sees both."""
    unended = select(Run.id).where(Run.evaluation_id == evaluation.id, col(Run.outcome).is_(None))
    if work.db.exec(unended.limit(1)).first():
        return False
    evaluation.ended_at = work.now
    summarise(work, evaluation)
    if evaluation.standing == EvaluationState.CURRENT:
        request_standings(work, evaluation.track)
    return True


def discard(work: UnitOfWork, evaluation: Evaluation) -> None:
    """Its runs stop; those that have ended are kept."""
    evaluation.standing = EvaluationState.DISCARDED
    runs = select(Run.id).where(Run.evaluation_id == evaluation.id)
    drop_jobs(work, col(Job.kind).in_((JobKind.RUN, JobKind.SCORE)), col(Job.subject_id).in_(runs))


def _job_fields(track: Track, dataset: Dataset) -> dict[str, Any]:
    seconds = track.settings.seconds_for(dataset.train_rows)
    return asdict(Resources.of_track(track)) | {"budget_seconds": seconds}
