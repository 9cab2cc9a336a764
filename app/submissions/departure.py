"""Deleting an account. Results stay, since every other team's rank rests on them."""

from sqlmodel import col, delete, select

from app.accounts.administration import require_another_admin
from app.accounts.links import revoke_links
from app.faults import Refusal
from app.jobs.queue import drop_jobs
from app.pipeline.advance import halt
from app.portal import UnitOfWork
from app.store.tables.accounts import Link, Purpose, User
from app.store.tables.competitions import Competition, Role, Staff, State, Team, TeamMember
from app.store.tables.jobs import Job, JobKind
from app.store.tables.submissions import UNDER_WAY, Status, Submission
from app.teams import membership


def delete_account(work: UnitOfWork, user: User) -> None:
    require_another_admin(work, user)
    _require_other_organizers(work, user)
    for team in work.db.exec(select(Team).join(TeamMember).where(TeamMember.user_id == user.id)).all():
        work.lock(team.competition)
        if len(membership.members_of(work, team)) == 1:
            _abandon(work, team)
        membership.drop_member(work, team, user)
    revoke_links(work, Purpose.RESET, user_id=user.id)
    work.db.exec(delete(Link).where(col(Link.created_by_id) == user.id))
    drop_jobs(work, col(Job.kind) == JobKind.MAIL, col(Job.subject_id) == user.id)
    work.db.exec(delete(User).where(col(User.id) == user.id))


def _abandon(work: UnitOfWork, team: Team) -> None:
    """Stops what is under way, and drops the team's name, which is often the person's own."""
    under_way = select(Submission).where(Submission.team_id == team.id, col(Submission.status).in_(UNDER_WAY))
    for submission in work.db.exec(under_way).all():
        if work.lock(submission).status in UNDER_WAY:
            halt(work, submission, Status.CANCELLED, "Cancelled, as the team's last account was deleted.")
    team.name = membership.free_name(work, team.competition, "Former team")
    membership.show_change(work, team)


def _require_other_organizers(work: UnitOfWork, user: User) -> None:
    organized = select(Staff.competition_id).where(Staff.role == Role.ORGANIZER)
    alone = select(Competition).where(
        col(Competition.id).in_(organized.where(Staff.user_id == user.id)),
        col(Competition.id).not_in(organized.where(Staff.user_id != user.id)),
        Competition.state != State.REVEALED,
    )
    if competition := work.db.exec(alone).first():
        raise Refusal(f"You are the only organizer of {competition.settings.title}. Add another one first.")
