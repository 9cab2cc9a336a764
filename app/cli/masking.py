"""Keeps the settings' secrets out of what is printed, whichever library quoted them."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from pydantic import SecretStr
from pydantic_settings import BaseSettings

# An address's password or lone token, a password in its query, and a conda channel's token.
_IN_ADDRESS = re.compile(r"://(?:[^:/@]*:)?(.+)@|password=([^&]+)|/t/([^/]+)")


def masked(text: str, settings: BaseSettings) -> str:
    for secret in sorted(set(_secrets(settings)) - {""}, key=len, reverse=True):
        # A short one is masked only as a whole word, or no message would stay readable.
        edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
        text = re.sub(edge + re.escape(secret) + edge, "***", text, flags=re.IGNORECASE)
    return text


def _secrets(settings: BaseSettings) -> Iterator[str]:
    for _, value in settings:
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, SecretStr):
                yield item.get_secret_value()
            elif isinstance(item, str):
                for secret in ("".join(groups) for groups in _IN_ADDRESS.findall(item)):
                    # A password that was not escaped is cut up, and its pieces are taken for a host or port.
                    pieces = (piece for piece in re.split(r"[@/:?#]", secret) if len(piece) > 2)
                    yield from (secret, unquote(secret), *pieces)
