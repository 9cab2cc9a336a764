"""Email. A request only queues it, and a worker sends it."""

import logging
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, parseaddr
from textwrap import shorten

from sqlmodel import col, update

from app.accounts.digests import digest_of, new_secret
from app.accounts.links import link_at, path_of, store_link
from app.accounts.names import clean_email
from app.accounts.registration import find_user
from app.faults import PortalFault
from app.jobs.queue import enqueue
from app.portal import UnitOfWork
from app.settings import Settings
from app.store.tables.accounts import Link, Purpose, User
from app.store.tables.jobs import Job, JobKind

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 20
_RESET_SUBJECT = "Reset your SR Arena password"
_RESET_TEXT = (
    "Somebody asked to reset your SR Arena password. If it was not you, ignore this message.\n"
    "The link works once, for a day."
)


def can_mail_links(settings: Settings) -> bool:
    """A link in a mail is built from the operator's setting alone, never from a request's Host header."""
    return bool(settings.smtp_host and settings.public_url)


def send_invitation(work: UnitOfWork, sender: User, email: str, message: str, path: str) -> bool:
    """False where mail is not set up, and the sender has to hand the link over."""
    if not can_mail_links(work.settings):
        return False
    payload = {"to": clean_email(email), "message": message, "link": link_at(work, path).id}
    enqueue(work, JobKind.MAIL, sender.id, payload=payload)
    return True


def send_warning(work: UnitOfWork, user: User, message: str) -> None:
    """To the address that the account has now, whichever it has when the mail goes out."""
    if work.settings.smtp_host:
        message += " If that was not you, tell the portal's operator at once."
        enqueue(work, JobKind.MAIL, user.id, payload={"to": user.email, "message": message, "path": "/"})


def send_reset(work: UnitOfWork, email: str) -> None:
    """Does not tell whether the address has an account."""
    user = find_user(work, clean_email(email))
    if user and can_mail_links(work.settings):
        enqueue(work, JobKind.MAIL, user.id, payload={"reset": user.email})


def deliver(work: UnitOfWork, job: Job) -> None:
    """The worker's step. It writes nothing until the server has answered, so it holds no lock meanwhile."""
    user = work.db.get(User, job.subject_id)
    if user is None or not work.settings.smtp_host:
        return
    if "link" in job.payload:
        _deliver_invitation(work, job.payload["link"], job.payload["to"], job.payload["message"])
    elif "reset" not in job.payload:
        message, to = job.payload["message"], job.payload.get("to", user.email)
        _send(work, to, _subject_of(message), message, job.payload["path"])
    elif job.payload["reset"] == user.email:
        secret = new_secret()  # made here, so that it never lies in the queue
        _send(work, user.email, _RESET_SUBJECT, _RESET_TEXT, path_of(Purpose.RESET, secret))
        store_link(work, Purpose.RESET, secret, {"user_id": user.id})


def _deliver_invitation(work: UnitOfWork, link_id: int, to: str, message: str) -> None:
    """With a second secret for the same link, so that none ever lies in the queue."""
    link = work.db.get(Link, link_id)
    if link is None:  # used or revoked meanwhile
        return
    secret = new_secret()
    _send(work, to, _subject_of(message), message, path_of(link.purpose, secret))
    work.db.exec(update(Link).where(col(Link.id) == link_id).values(mailed_digest=digest_of(secret)))


def _subject_of(message: str) -> str:
    return shorten(message, 120, placeholder="…")


def _send(work: UnitOfWork, to: str, subject: str, text: str, path: str) -> None:
    settings = work.settings
    mail = EmailMessage()
    mail["From"], mail["To"] = settings.mail_from, to
    # The header's parser would decode "=?", which can bring a line break back in.
    mail["Subject"] = subject.replace("=?", "= ?").encode(errors="replace").decode()
    mail["Date"] = format_datetime(work.now)
    mail["Message-ID"] = make_msgid(domain=parseaddr(settings.mail_from)[1].rpartition("@")[2])
    mail["Auto-Submitted"] = "auto-generated"
    link = f"\n\n{settings.public_url.rstrip('/')}{path}" if settings.public_url else ""
    mail.set_content(f"{text}{link}\n".encode(errors="replace").decode(), cte="quoted-printable")
    try:
        with mail_server(settings) as server:
            server.send_message(mail, to_addrs=[to])
    except smtplib.SMTPRecipientsRefused as error:
        code, _ = error.recipients[to]
        if code < 500:
            raise PortalFault(f"The mail server put a message off, with code {code}.") from None
        log.warning("The mail server refused a recipient for good, with code %s", code)
    except OSError as error:
        raise PortalFault(f"Mail could not be sent through {settings.smtp_host}: {error}") from error


@contextmanager
def mail_server(settings: Settings) -> Iterator[smtplib.SMTP]:
    with _connect(settings) as server:
        if settings.smtp_security == "starttls":
            server.starttls(context=ssl.create_default_context())
        if settings.smtp_user and settings.smtp_password:
            server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
        yield server


def _connect(settings: Settings) -> smtplib.SMTP:
    host, port = str(settings.smtp_host), settings.smtp_port
    if settings.smtp_security == "tls":
        return smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
