"""What is left of a summary before the reveal. An entry chooses its own digits, so few of them get out."""

from collections.abc import Sequence

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.problem import Floats


def public_values(values: Floats, columns: Sequence[str]) -> Floats:
    """(..., columns): rounded, and NaN for a secret criterion."""
    return np.stack([CRITERIA[key].public_values(values[..., at]) for at, key in enumerate(columns)], axis=-1)
