"""What the deletion of an account means for its teams."""

from sqlmodel import select

from app.events import AccountDeleted, TeamAbandoned, announce, handles
from app.portal import UnitOfWork
from app.store.tables.competitions import Team, TeamMember
from app.teams import membership


@handles(AccountDeleted)
def leave_teams(work: UnitOfWork, change: AccountDeleted) -> None:
    """A team that is left empty loses its name, which is often the person's own."""
    user = change.user
    for team in work.db.exec(select(Team).join(TeamMember).where(TeamMember.user_id == user.id)).all():
        work.lock(team.competition)
        if len(membership.members_of(work, team)) == 1:
            announce(work, TeamAbandoned(team))
            team.name = membership.free_name(work, team.competition, "Former team")
            membership.show_change(work, team)
        membership.drop_member(work, team, user)
