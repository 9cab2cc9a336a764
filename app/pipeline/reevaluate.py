"""Step 7: reruns and rescores. They change no standing until they are applied."""

from collections.abc import Sequence

from sqlmodel import col, func, select

from app.competitions.audit import record_action
from app.competitions.visibility import Viewer
from app.faults import NotFound, Refusal
from app.jobs.queue import enqueue
from app.judging.judged_run import Usage
from app.leaderboard.standings.snapshots import request_standings
from app.pipeline.advance import advance
from app.pipeline.run import discard, end_if_done, new_evaluation, queue_run, runs_of
from app.pipeline.timeline import record, title_of
from app.portal import UnitOfWork
from app.store.tables.competitions import TeamKind, Track
from app.store.tables.jobs import JobKind
from app.store.tables.results import (
    Evaluation,
    EvaluationState,
    Reevaluation,
    ReevaluationKind,
    Run,
    RunDetail,
)
from app.store.tables.submissions import IN_PLAY, Submission

_IDENTITY = {"dataset_id", "trial", "data_seed", "entry_seed"}


def stage(
    work: UnitOfWork,
    viewer: Viewer,
    track: Track,
    kind: ReevaluationKind,
    submission: Submission | None = None,
    run: Run | None = None,
) -> Reevaluation:
    """Redoes one run, one submission's runs on the track, or with neither, the whole track."""
    viewer.require_organizer()
    if run and (run.evaluation.track_id, run.evaluation.standing) != (track.id, EvaluationState.CURRENT):
        raise NotFound("That run is not among this track's current ones.")
    submission = run.evaluation.submission if run else submission
    if {track.competition_id, (submission or track).competition_id} != {viewer.competition.id}:
        raise NotFound
    if kind == ReevaluationKind.FINAL or viewer.competition.imported:
        raise Refusal("That cannot be staged here.")
    scope = f"{title_of(submission)} of {submission.team.name}" if submission else "the whole track"
    scope += f" on {run.dataset.spec.name}, trial {run.trial + 1}" if run else ""
    description = f"{kind.capitalize()} of {scope}"
    record_action(work, viewer, f"Staged on {track.settings.title}", description)
    if staged_reevaluation(work, work.lock(track)):
        raise Refusal("This track already has a staged change. Apply or discard that one first.")
    sources = ended_evaluations(work, track, submission)
    if not sources:
        raise Refusal("There is nothing to redo: an entry's runs on the track must all have ended first.")
    reevaluation = work.add(
        Reevaluation(track_id=track.id, kind=kind, description=description, created_at=work.now)
    )
    for source in sources:
        _stage_evaluation(work, reevaluation, source, run)
    return reevaluation


def apply_reevaluation(work: UnitOfWork, viewer: Viewer, reevaluation: Reevaluation) -> None:
    _begin_decision(work, viewer, reevaluation, "Applied")
    if not is_ready(work, reevaluation):
        raise Refusal("Its runs have not all ended yet.")
    put_in_force(work, reevaluation)


def discard_reevaluation(work: UnitOfWork, viewer: Viewer, reevaluation: Reevaluation) -> None:
    _begin_decision(work, viewer, reevaluation, "Discarded")
    for evaluation in _staged(work, reevaluation):
        work.lock(evaluation.submission)
        discard(work, evaluation)
    reevaluation.standing = EvaluationState.DISCARDED


def staged_reevaluation(work: UnitOfWork, track: Track) -> Reevaluation | None:
    found = select(Reevaluation).where(
        Reevaluation.track_id == track.id, Reevaluation.standing == EvaluationState.STAGED
    )
    return work.db.exec(found).first()


def runs_left(work: UnitOfWork, reevaluation: Reevaluation) -> int:
    left = select(func.count()).select_from(Run).join(Evaluation).where(col(Run.outcome).is_(None))
    staged = (Evaluation.staging_id == reevaluation.id, Evaluation.standing == EvaluationState.STAGED)
    return work.db.exec(left.where(*staged)).one()


def is_ready(work: UnitOfWork, reevaluation: Reevaluation) -> bool:
    return all(evaluation.ended_at for evaluation in _staged(work, reevaluation))


def put_in_force(work: UnitOfWork, reevaluation: Reevaluation) -> None:
    track = reevaluation.track
    staged = {evaluation.submission_id: evaluation for evaluation in _staged(work, reevaluation)}
    current = select(Evaluation).where(
        Evaluation.track_id == track.id, Evaluation.standing == EvaluationState.CURRENT
    )
    standing = work.db.exec(current.order_by("submission_id")).all()
    for old in standing:
        if new := staged.pop(old.submission_id, None):
            old.standing, new.standing = EvaluationState.REPLACED, EvaluationState.CURRENT
            what = (
                "the rerun on fresh seeds"
                if reevaluation.kind == ReevaluationKind.FINAL
                else f"a {reevaluation.kind}"
            )
            record(work, old.submission, f"Its results on {track.settings.title} are now those of {what}.")
    for orphan in staged.values():  # its submission has lost its place on the track meanwhile
        orphan.standing = EvaluationState.DISCARDED
    reevaluation.standing = EvaluationState.CURRENT
    if track.settings.kind == "qualification":
        for evaluation in standing:
            advance(work, work.lock(evaluation.submission))
    request_standings(work, track)


def ended_evaluations(
    work: UnitOfWork, track: Track, submission: Submission | None = None
) -> Sequence[Evaluation]:
    found = (
        select(Evaluation)
        .join(Submission)
        .where(Evaluation.track_id == track.id, Evaluation.standing == EvaluationState.CURRENT)
        .where(col(Evaluation.ended_at).is_not(None), col(Submission.status).in_(IN_PLAY))
    )
    return work.db.exec(found.where(Submission.id == submission.id) if submission else found).all()


def _staged(work: UnitOfWork, reevaluation: Reevaluation) -> Sequence[Evaluation]:
    found = select(Evaluation).where(
        Evaluation.staging_id == reevaluation.id, Evaluation.standing == EvaluationState.STAGED
    )
    return work.db.exec(found.order_by("submission_id")).all()


def _begin_decision(work: UnitOfWork, viewer: Viewer, reevaluation: Reevaluation, done: str) -> None:
    record_action(work, viewer, f"{done} on {reevaluation.track.settings.title}", reevaluation.description)
    if reevaluation.track.competition_id != viewer.competition.id:
        raise NotFound
    if work.lock(reevaluation).standing != EvaluationState.STAGED:
        raise Refusal("This change has been applied or discarded already.")
    if reevaluation.kind == ReevaluationKind.FINAL:
        raise Refusal("The final rerun is part of the rules, and applies itself when it ends.")


def _stage_evaluation(
    work: UnitOfWork, reevaluation: Reevaluation, source: Evaluation, only: Run | None
) -> None:
    submission = source.submission
    evaluation = new_evaluation(work, submission, reevaluation.track, source.round, reevaluation)
    of_source = select(RunDetail).join(Run).where(Run.evaluation_id == source.id)
    details = {detail.run_id: detail for detail in work.db.exec(of_source)}
    for old in runs_of(work, source):
        detail = details.get(old.id)
        chosen = only is None or only.id == old.id
        if chosen and (
            reevaluation.kind == ReevaluationKind.RERUN or submission.team.kind == TeamKind.BASELINE
        ):
            run = work.add(Run(evaluation_id=evaluation.id, **old.model_dump(include=_IDENTITY)))
            queue_run(work, evaluation, run)
            continue
        # A run that gave no answer has nothing to score again.
        rescored = chosen and detail is not None and detail.answer is not None
        kept = _IDENTITY | set(vars(Usage())) if rescored else set(Run.model_fields) - {"id", "evaluation_id"}
        run = work.add(Run(evaluation_id=evaluation.id, **old.model_dump(include=kept)))
        if detail:
            work.db.add(RunDetail(run_id=run.id, **detail.model_dump(exclude={"run_id"})))
        if rescored:
            enqueue(work, JobKind.SCORE, run.id, submission)
    end_if_done(work, evaluation)
