"""Who may take part: the operator can ask for a verified address."""

from app.accounts.verification import require_verified
from app.competitions.visibility import Viewer
from app.portal import UnitOfWork


def require_eligible(work: UnitOfWork, viewer: Viewer) -> None:
    if viewer.user and not viewer.roles:
        require_verified(work, viewer.user)
