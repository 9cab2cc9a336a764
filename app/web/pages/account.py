"""One's own account: name, address, password, tokens, notices, and deleting it."""

from fastapi import Request, Response

from app.accounts import credentials, notices, tokens
from app.accounts.deletion import delete_account
from app.accounts.names import clean_name
from app.portal import UnitOfWork
from app.store.tables.accounts import User
from app.web.dependencies import BrowserUserDep, FormText, UserDep, WorkDep
from app.web.pages.signing_in import signed_in, signed_out
from app.web.rendering import redirect, render
from app.web.requests.routing import page_router
from app.web.requests.throttling import guessing
from app.web.urls import url_for

router = page_router()


@router.get("/account")
def account_page(request: Request, work: WorkDep, user: BrowserUserDep) -> Response:
    return _account(request, work, user)


def _account(request: Request, work: UnitOfWork, user: User, new_token: str | None = None) -> Response:
    return render(
        request,
        "account/account.html",
        at=url_for("account.account_page"),
        tokens=tokens.tokens_of(work, user),
        new_token=new_token,
    )


@router.post("/account/name")
def rename(request: Request, work: WorkDep, user: BrowserUserDep, name: FormText = "") -> Response:
    user.name = clean_name(name)
    return redirect(request, url_for("account.account_page"), "Your name is changed.")


@router.post("/account/email")
def change_email(
    request: Request, work: WorkDep, user: BrowserUserDep, email: FormText = "", current: FormText = ""
) -> Response:
    with guessing(request, user.email):
        credentials.change_email(work, user, current, email)
    return redirect(request, url_for("account.account_page"), "Your email address is changed.")


@router.post("/account/password")
def change_password(
    request: Request, work: WorkDep, user: BrowserUserDep, current: FormText = "", password: FormText = ""
) -> Response:
    with guessing(request, user.email):
        credentials.change_password(work, user, current, password)
    return signed_in(
        request,
        work,
        user,
        url_for("account.account_page"),
        "Your password is changed. Other browsers are signed out.",
    )


@router.post("/account/tokens")
def create_token(request: Request, work: WorkDep, user: BrowserUserDep, name: FormText = "") -> Response:
    return _account(request, work, user, tokens.issue_token(work, user, name))


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(request: Request, work: WorkDep, user: BrowserUserDep, token_id: int) -> Response:
    tokens.revoke_token(work, user, token_id)
    return redirect(request, url_for("account.account_page"), "The token is revoked.")


@router.post("/account/delete")
def delete(request: Request, work: WorkDep, user: BrowserUserDep, current: FormText = "") -> Response:
    with guessing(request, user.email):
        credentials.confirm_password(user, current)
    delete_account(work, user)
    return signed_out(request, "Your account is deleted.")


@router.get("/notices")
def notices_page(request: Request, work: WorkDep, user: UserDep) -> Response:
    return render(request, "account/notices.html", notices=notices.notices_of(work, user))


@router.post("/notices/read")
def mark_read(request: Request, work: WorkDep, user: UserDep) -> Response:
    notices.mark_read(work, user)
    return redirect(request, url_for("account.notices_page"))


@router.post("/notices/{notice_id}/open")
def open_notice(request: Request, work: WorkDep, user: UserDep, notice_id: int) -> Response:
    return redirect(request, notices.read_notice(work, user, notice_id).path)
