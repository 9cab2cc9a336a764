"""How many more entries a team may submit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import col, select

from app.competitions.visibility import Viewer
from app.portal import UnitOfWork
from app.store.tables.competitions import Team
from app.store.tables.submissions import Submission

# The last 24 hours, so that no time zone's midnight is favoured.
DAY = timedelta(hours=24)


@dataclass(frozen=True)
class QuotaLeft:
    """None means no limit."""

    daily: int | None
    total: int | None
    next_at: datetime | None  # when the daily quota has room again, where it has none now


def quota_left(work: UnitOfWork, viewer: Viewer, team: Team | None = None) -> QuotaLeft:
    quota, team = viewer.competition.settings.quota, team or viewer.team
    counted = select(Submission.created_at).where(col(Submission.costs_quota))
    times = sorted(work.db.exec(counted.where(Submission.team_id == team.id))) if team else []
    recent = [time for time in times if time > work.now - DAY]
    daily = quota.daily and max(0, quota.daily - len(recent))
    total = quota.total and max(0, quota.total - len(times))
    return QuotaLeft(daily, total, recent[-quota.daily] + DAY if quota.daily and not daily else None)
