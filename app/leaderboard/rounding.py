"""What is left of a summary before the reveal. An entry chooses its own digits, so few of them get out."""

import numpy as np

from app.judging.problem import Floats
from app.judging.ranking.summaries import HESSIAN, SIMPLICITY


def public_values(values: Floats) -> Floats:
    """(..., 4): rounded, and without Hessian complexity."""
    public = rounded(values)
    public[..., SIMPLICITY] = np.round(values[..., SIMPLICITY], 2) + 0.0
    public[..., HESSIAN] = np.nan
    return public


def rounded(values: Floats) -> Floats:
    """To 3 decimals, and from 10 on to 3 significant digits: an R² of −1234567.891 could spell a secret."""
    result = np.round(values, 3) + 0.0
    large = np.abs(result) >= 10
    result[large] = [float(f"{value:.3g}") for value in result[large].tolist()]
    return result
