"""What a change to a competition, a track or a team means for the entries under way."""

from collections.abc import Iterable

from sqlmodel import col, select

from app.events import SettingsChanged, TeamAbandoned, TrackChanged, TrackStarted, handles
from app.pipeline.advance import advance, halt
from app.pipeline.run import resize_waiting_runs
from app.portal import UnitOfWork
from app.store.tables.submissions import IN_PLAY, UNDER_WAY, Status, Submission


@handles(SettingsChanged)
def release_entries_that_need_no_approval(work: UnitOfWork, change: SettingsChanged) -> None:
    if "moderation" in change.fields:
        _advance_all(work, change.competition.id, [Status.AWAITING_APPROVAL])


@handles(TrackStarted)
def run_entries_on_the_track(work: UnitOfWork, change: TrackStarted) -> None:
    _advance_all(work, change.track.competition_id, IN_PLAY)


@handles(TrackChanged)
def update_waiting_runs(work: UnitOfWork, change: TrackChanged) -> None:
    if change.fields & {"budget", "cores", "memory_mb"}:
        resize_waiting_runs(work, change.track)
    if change.fields & {"kind", "after"}:
        _advance_all(work, change.track.competition_id, IN_PLAY)


@handles(TeamAbandoned)
def cancel_entries_under_way(work: UnitOfWork, change: TeamAbandoned) -> None:
    of_team = select(Submission).where(Submission.team_id == change.team.id)
    for submission in work.db.exec(of_team.where(col(Submission.status).in_(UNDER_WAY))).all():
        if work.lock(submission).status in UNDER_WAY:
            halt(work, submission, Status.CANCELLED, "Cancelled, as the team's last account was deleted.")


def _advance_all(work: UnitOfWork, competition_id: int, statuses: Iterable[Status]) -> None:
    waiting = select(Submission).where(
        Submission.competition_id == competition_id, col(Submission.status).in_(statuses)
    )
    for submission in work.db.exec(waiting.order_by("id")).all():
        advance(work, work.lock(submission))
