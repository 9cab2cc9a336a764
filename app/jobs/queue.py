"""Adding work to the queue, and taking it back."""

from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import col, delete, update

from app.portal import UnitOfWork
from app.store.tables.jobs import Job, JobKind, JobState
from app.store.tables.submissions import Submission

# Each lane has its own room on a worker, so short work never waits behind long work.
LANES: dict[str, tuple[JobKind, ...]] = {
    "standings": (JobKind.STANDINGS,),
    "mail": (JobKind.MAIL,),
    "build": (JobKind.BUILD,),
    "score": (JobKind.SCORE, JobKind.UNCERTAINTY),
    "run": (JobKind.RUN,),
    "export": (JobKind.EXPORT,),
}
LANE_OF = {kind: lane for lane, kinds in LANES.items() for kind in kinds}


def enqueue(
    work: UnitOfWork, kind: JobKind, subject_id: int, submission: Submission | None = None, **fields: Any
) -> None:
    if submission:
        fields |= {
            "submission_id": submission.id,
            "team_id": submission.team_id,
            "competition_id": submission.competition_id,
        }
    work.db.add(Job(kind=kind, subject_id=subject_id, **{"not_before": work.now, **fields}))
    wake(work, kind)


def enqueue_once(
    work: UnitOfWork, kind: JobKind, subject_id: int, competition_id: int, delay: float = 0
) -> None:
    """For work that reads the latest state, where one waiting job serves every request."""
    # The update holds the waiting job until our commit, so it cannot start early and miss our change.
    held = change_jobs(
        work,
        col(Job.kind) == kind,
        col(Job.subject_id) == subject_id,
        col(Job.state) == JobState.QUEUED,
        tries=0,
    )
    if not held:
        not_before = work.now + timedelta(seconds=delay)
        enqueue(work, kind, subject_id, competition_id=competition_id, not_before=not_before)


def wake(work: UnitOfWork, kind: JobKind) -> None:
    work.tasks.add(LANE_OF[kind])


def retry(work: UnitOfWork, job: Job) -> None:
    """Gives a stuck job its full number of tries again."""
    change_jobs(
        work,
        col(Job.id) == job.id,
        col(Job.state) == JobState.STUCK,
        state=JobState.QUEUED,
        tries=0,
        not_before=work.now,
    )
    wake(work, job.kind)


def change_jobs(work: UnitOfWork, *conditions: ColumnElement[bool], **values: Any) -> int:
    work.db.flush()
    return work.db.connection().execute(update(Job).where(*conditions).values(**values)).rowcount


def drop_jobs(work: UnitOfWork, *conditions: ColumnElement[bool]) -> int:
    """A worker that holds one of them notices when it next renews its lease, and stops."""
    work.db.flush()
    return work.db.connection().execute(delete(Job).where(*conditions)).rowcount
