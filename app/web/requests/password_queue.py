"""Requests that hash a password take turns, and wait without holding a thread or a connection."""

from collections.abc import Callable
from typing import Any, TypeVar

from anyio import Semaphore
from anyio.lowlevel import RunVar

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# A hash takes 64 MB and runs on four threads of its own, so more at once would only starve other pages.
AT_ONCE = 2
_turns: RunVar[Semaphore] = RunVar("password_turns")


def hashes_password(endpoint: Endpoint) -> Endpoint:
    """Marks a route that makes or checks a password's hash."""
    vars(endpoint)["hashes_password"] = True
    return endpoint


def password_turn() -> Semaphore:
    """One for each event loop, as a semaphore belongs to its loop."""
    try:
        return _turns.get()
    except LookupError:
        _turns.set(Semaphore(AT_ONCE))
        return _turns.get()
