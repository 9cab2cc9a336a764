"""What comes before taking part: an organizer's invitation, and the terms."""

from datetime import datetime

from pydantic import BaseModel, Field

from app.competitions import terms
from app.teams import invitees
from app.web.api.team import AcceptedInvitation
from app.web.dependencies import SignedInViewerDep, UserDep, ViewerDep, WorkDep
from app.web.requests.routing import api_router

router = api_router("Invitations and terms")


class PresentTerms(BaseModel):
    markdown: str
    version: str = Field(description="It changes with the text.")
    accepted_at: datetime | None = Field(description="When you accepted this version.")


class ReadTerms(BaseModel):
    version: str = Field(description="Of the text that you have read.")


@router.get("/competitions/{slug}/terms")
def get_terms(work: WorkDep, viewer: ViewerDep) -> PresentTerms:
    """Not found where the competition has none."""
    version = terms.require_version(viewer.competition)
    accepted = terms.own_acceptances(work, viewer).get(version)
    return PresentTerms(
        markdown=viewer.competition.settings.terms,
        version=version,
        accepted_at=accepted.accepted_at if accepted else None,
    )


@router.post("/competitions/{slug}/terms/accept", responses={409: {"description": "The terms have changed."}})
def accept_terms(work: WorkDep, viewer: SignedInViewerDep, read: ReadTerms) -> PresentTerms:
    """Each person does this before their first upload, and again after the terms have changed."""
    terms.accept_terms(work, viewer, read.version)
    return get_terms(work, viewer)


@router.post("/join-competition", status_code=204)
def accept_an_invitation_to_take_part(work: WorkDep, user: UserDep, invitation: AcceptedInvitation) -> None:
    """After this you may form or join a team in a competition that is not open to everybody."""
    invitees.accept_invitation(work, user, invitation.link.strip().rpartition("/")[2])
