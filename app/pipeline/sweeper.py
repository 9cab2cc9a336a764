"""The sweeper. Every worker runs it every few seconds, and it needs nothing but the database."""

import logging
from datetime import datetime

from sqlmodel import col, select

from app.competitions.lifecycle import close_due
from app.jobs.workers import sort_out_unfit
from app.pipeline.advance import advance
from app.pipeline.failed_jobs import note_fault
from app.pipeline.final_rerun import run_finals
from app.pipeline.timeline import tell_organizers
from app.portal import Portal, UnitOfWork
from app.store.tables.competitions import Competition
from app.store.tables.jobs import Job, JobState
from app.store.tables.submissions import UNDER_WAY, Status, Submission

log = logging.getLogger(__name__)


def sweep(portal: Portal, now: datetime | None = None) -> None:
    for chore in (_end_lapsed_leases, _report_unfit, _advance_idle, close_due, run_finals):
        try:
            with portal.work(now) as work:
                chore(work)
        except Exception:  # one chore's trouble must not keep the others from being done
            log.exception("The sweeper could not do %s", chore.__name__)


def _end_lapsed_leases(work: UnitOfWork) -> None:
    lapsed = select(Job).where(Job.state == JobState.LEASED, col(Job.lease_ends_at) <= work.now)
    for job in work.db.exec(lapsed.order_by("submission_id")).all():
        note_fault(work, job, f"The worker {job.worker} stopped answering.")


def _report_unfit(work: UnitOfWork) -> None:
    for competition_id in sort_out_unfit(work):
        message = "Jobs are waiting that need a build slot, or more cores or memory than any worker has."
        tell_organizers(work, work.get(Competition, competition_id), message, "operations")


def _advance_idle(work: UnitOfWork) -> None:
    """Such as an entry whose qualification ended before the baseline's did."""
    has_job = select(Job.id).where(Job.submission_id == Submission.id).exists()
    moving = col(Submission.status).in_(UNDER_WAY - {Status.AWAITING_APPROVAL})
    for submission in work.db.exec(select(Submission).where(moving, ~has_job).order_by("id")).all():
        advance(work, work.lock(submission))
