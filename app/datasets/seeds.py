"""Seeds for splits, draws and gaps, which say nothing about each other."""

import hmac
import json


def derive_seed(secret: str, *labels: object) -> int:
    """A seed from 1 to 2**31 - 1: every library takes these, and some read 0 as "use the clock"."""
    message = json.dumps([str(label) for label in labels])
    digest = hmac.digest(secret.encode(), message.encode(), "sha256")
    return int.from_bytes(digest[:8]) % (2**31 - 1) + 1
