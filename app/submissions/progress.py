"""How far the judging has come, in terms that give nothing hidden away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, func, select

from app.competitions.visibility import Viewer
from app.jobs import workers
from app.judging.outcomes import Outcome
from app.pipeline.advance import tracks_for
from app.pipeline.run import current_evaluations, runs_of
from app.portal import UnitOfWork
from app.store.tables.competitions import Team, TeamKind, Track
from app.store.tables.jobs import Job, JobKind, JobState
from app.store.tables.results import Evaluation, EvaluationState, Run
from app.store.tables.submissions import UNDER_WAY, Status, Submission


@dataclass(frozen=True)
class Progress:
    runs_done: int
    runs_total: int  # with those of the tracks that it may yet qualify for
    queue_place: int | None  # 1 is next; None where it is not waiting for a worker
    seconds_left: int | None  # an upper estimate from the budgets, since real timings can carry hidden rows
    held_up: str | None  # why it is not moving, where the cause is on our side


@dataclass(frozen=True)
class RunOutcome:
    run_id: int | None  # only where the viewer may open the run
    trial: int
    outcome: Outcome | None


@dataclass(frozen=True)
class TrackOutcomes:
    track: Track
    datasets: list[tuple[str, list[RunOutcome]]]  # under the label that the viewer may see


@dataclass(frozen=True)
class Activity:
    """A competition's judging at a glance. The runs are those of the entries now running."""

    preparing: int
    awaiting_approval: int
    running: int
    complete: int
    runs_done: int
    runs_total: int

    @property
    def busy(self) -> bool:
        return bool(self.preparing or self.running)


def progress_of(work: UnitOfWork, submission: Submission) -> Progress:
    evaluations = current_evaluations(work, submission)
    done, total = _count_runs(work, Evaluation.submission_id == submission.id)
    if submission.status not in UNDER_WAY:
        return Progress(done, total, None, None, None)
    to_come = [track for track in tracks_for(submission) if track.id not in evaluations]
    total += sum(len(track.datasets) * track.settings.trials for track in to_come)
    jobs = work.db.exec(select(Job).where(Job.submission_id == submission.id).order_by("id")).all()
    cores = sum(len(worker.cpus) for worker in workers.online(work) if not worker.draining)
    held_up = _held_up(jobs or _jobs_of_baseline(work, submission), cores)
    running = submission.status == Status.RUNNING and cores and not held_up
    seconds_left = _seconds_left(work, jobs, to_come, cores) if running else None
    return Progress(done, total, _queue_place(work, jobs), seconds_left, held_up)


def outcomes_of(work: UnitOfWork, viewer: Viewer, submission: Submission) -> list[TrackOutcomes]:
    evaluations = current_evaluations(work, submission) if viewer.sees_submission(submission) else {}
    found = []
    for track in submission.competition.tracks:
        if track.id not in evaluations:
            continue
        by_dataset: dict[int, list[RunOutcome]] = {dataset.id: [] for dataset in track.datasets}
        for run in runs_of(work, evaluations[track.id]):
            run_id = run.id if viewer.sees_secrets(track) and run.outcome else None
            by_dataset[run.dataset_id].append(RunOutcome(run_id, run.trial, run.outcome))
        labelled = [(viewer.dataset_label(dataset), by_dataset[dataset.id]) for dataset in track.datasets]
        found.append(TrackOutcomes(track, labelled))
    return found


def activity_of(work: UnitOfWork, viewer: Viewer) -> Activity:
    here = (Submission.competition_id == viewer.competition.id, col(Submission.archive).is_not(None))
    by_status = select(Submission.status, func.count()).where(*here).group_by(Submission.status)
    counts = Counter(dict(work.db.exec(by_status).all()))
    running = select(Submission.id).where(*here, Submission.status == Status.RUNNING)
    return Activity(
        counts[Status.QUEUED] + counts[Status.BUILDING] + counts[Status.CHECKING],
        counts[Status.AWAITING_APPROVAL],
        counts[Status.RUNNING],
        counts[Status.COMPLETE],
        *_count_runs(work, col(Evaluation.submission_id).in_(running)),
    )


def _count_runs(work: UnitOfWork, of_evaluations: Any) -> tuple[int, int]:
    counts = select(func.count(col(Run.outcome)), func.count()).join_from(Run, Evaluation)
    done, total = work.db.exec(
        counts.where(Evaluation.standing == EvaluationState.CURRENT, of_evaluations)
    ).one()
    return done, total


def _jobs_of_baseline(work: UnitOfWork, submission: Submission) -> Sequence[Job]:
    """What a running entry without a job of its own waits for."""
    if submission.status != Status.RUNNING:
        return []
    of_baseline = select(Job).join(Team, col(Team.id) == Job.team_id).where(Team.kind == TeamKind.BASELINE)
    return work.db.exec(of_baseline.where(Job.competition_id == submission.competition_id)).all()


def _held_up(jobs: Sequence[Job], cores: int) -> str | None:
    states = {job.state for job in jobs}
    if states & {JobState.STUCK, JobState.UNFIT}:
        return "Part of it is held up by a fault on our side. The organizers have been told."
    if states == {JobState.QUEUED} and not cores:
        return "No worker is online just now. It goes on by itself when one is."
    return None


def _queue_place(work: UnitOfWork, jobs: Sequence[Job]) -> int | None:
    """Teams take turns, so what counts is how many wait, and not how many jobs they have."""
    if not jobs or any(job.state != JobState.QUEUED for job in jobs):
        return None
    first = jobs[0]
    ahead = select(func.count(col(Job.submission_id).distinct())).where(
        Job.state == JobState.QUEUED, Job.kind == first.kind, Job.id < first.id
    )
    return work.db.exec(ahead).one() + 1


def _seconds_left(work: UnitOfWork, jobs: Sequence[Job], to_come: Sequence[Track], cores: int) -> int:
    budgets = [(job.budget_seconds, job.cores) for job in jobs]
    for track in to_come:
        settings = track.settings
        once = [(settings.seconds_for(dataset.train_rows), settings.cores) for dataset in track.datasets]
        budgets += once * settings.trials
    teams = select(func.count(col(Job.team_id).distinct())).where(
        col(Job.state).in_((JobState.QUEUED, JobState.LEASED)), Job.kind == JobKind.RUN
    )
    share = cores / max(1, work.db.exec(teams).one())
    longest = max((seconds for seconds, _ in budgets), default=0)
    return round(max(longest, sum(seconds * needed for seconds, needed in budgets) / share))
