"""Arrays as bytes for the database. Nothing is pickled."""

import hashlib
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(**arrays: Any) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def unpack(packed: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(packed)) as arrays:
        return dict(arrays)


def digest(*parts: bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:32]
