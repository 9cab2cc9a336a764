"""Showing that an account's address is its owner's, by a link that is mailed to it."""

from app.accounts.links import GONE, find_link, issue_link, revoke_links
from app.accounts.mail import can_mail_links, send_invitation
from app.faults import Forbidden, NotFound, Refusal
from app.portal import UnitOfWork
from app.store.tables.accounts import Link, Purpose, User

_MESSAGE = (
    "Verify your address for SR Arena. The link works for three days, in the account that asked for it."
)


class Unverified(Forbidden):
    remedy = "address"


def send_verification(work: UnitOfWork, user: User) -> None:
    if user.email_verified:
        raise Refusal("Your address is verified already.")
    if not can_mail_links(work.settings):
        raise Refusal("This portal sends no email. Ask its admin to mark your address as verified.")
    path = issue_link(work, Purpose.VERIFY, {"user_id": user.id, "email": user.email}, user)
    send_invitation(work, user, user.email, _MESSAGE, path)


def verification_link(work: UnitOfWork, user: User, secret: str) -> Link:
    """Only for the account that asked. Otherwise a stranger's click would verify a squatter's account."""
    link = find_link(work, Purpose.VERIFY, secret)
    if link.grants["user_id"] != user.id:
        raise Forbidden("This link was sent for another account than the one that you are signed in to.")
    if link.grants["email"] != user.email:
        raise NotFound(GONE)
    return link


def verify(work: UnitOfWork, user: User, secret: str) -> None:
    verification_link(work, work.lock(user), secret)
    user.email_verified = True
    revoke_links(work, Purpose.VERIFY, user_id=user.id)


def require_verified(work: UnitOfWork, user: User) -> None:
    """Where the operator asks for it."""
    if work.settings.require_verified_email and not user.email_verified:
        raise Unverified("This portal asks for a verified email address. Verify yours on your account page.")
