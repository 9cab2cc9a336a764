"""Step 5: queues a submission's runs on a track, and ends the evaluation that they make up."""

from collections.abc import Sequence

from sqlmodel import col, select

from app.competitions.datasets import seeds_of
from app.jobs.queue import drop_jobs, enqueue
from app.leaderboard.standings.snapshots import request_standings
from app.leaderboard.standings.summaries import summarise
from app.portal import UnitOfWork
from app.store.tables.competitions import TeamKind, Track
from app.store.tables.jobs import Job, JobKind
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
    submission, settings = evaluation.submission, evaluation.track.settings
    if submission.team.kind == TeamKind.BASELINE:
        enqueue(work, JobKind.SCORE, run.id, submission)
        return
    seconds = settings.seconds_for(run.dataset.train_rows)
    needs = {"cores": settings.cores, "memory_mb": settings.memory_mb, "budget_seconds": seconds}
    enqueue(work, JobKind.RUN, run.id, submission, **needs)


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
