"""Accuracy, agreement, and the task scores that come from the formula."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from app.faults import Refusal
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.program import Program
from app.judging.problem import Box, Floats
from app.judging.summaries import LARGEST

AGREEMENT = 0.01
SOLUTION_POINTS = 1_000
SOLUTION_TOLERANCE = 0.001
SOLUTION_SEED = 2022


def r_squared(true: Floats, predicted: Floats) -> float:
    """As scikit-learn's `r2_score`, but never below -1e100, so that it stays a number in JSON and in sums."""
    error, spread = rms(predicted - true), rms(true - true.mean())
    if spread == 0:
        return float(error == 0)
    return 1 - min(error / spread, math.sqrt(LARGEST)) ** 2


def rms(values: Floats) -> float:
    largest = float(np.abs(values).max())
    if not 0 < largest < math.inf:
        return largest
    return largest * math.sqrt(np.mean((values / largest) ** 2))


def agrees(values: Floats, predictions: Floats, target: Floats) -> bool:
    with np.errstate(all="ignore"):
        return rms(values - predictions) <= AGREEMENT * float(target.std())


def absence(used: Collection[str], irrelevant: Collection[str]) -> float:
    return len(set(irrelevant) - set(used)) / len(set(irrelevant)) if irrelevant else 1.0


def solution_points(truth: Program, features: Sequence[str], box: Box) -> tuple[Floats, Floats]:
    """Fixed points in the box doubled about its centre, where the true formula is finite, and its values."""
    try:
        low, high = np.broadcast_to(np.asarray(box, float), (len(features), 2)).T
    except (ValueError, TypeError):
        raise Refusal("The box is [low, high], or one such pair for each feature.", field="box") from None
    if not (np.isfinite([low, high]).all() and (low <= high).all()):
        raise Refusal("The box needs finite ends, with the low one first.", field="box")
    offsets = np.random.RandomState(SOLUTION_SEED).uniform(-1, 1, (SOLUTION_POINTS, len(features)))
    points = (low + high) / 2 + offsets * (high - low)
    values = evaluate(truth, features, points)
    finite = np.isfinite(values)
    if finite.sum() < 2:
        raise Refusal("The true formula is not finite in its box.", field="true_formula")
    return points[finite], values[finite]


def is_solution(found: Floats, true: Floats) -> bool:
    """Whether `found` is `true` up to one added or one multiplied constant."""
    if not np.isfinite(found).all():
        return False
    with np.errstate(all="ignore"):
        shifted = found - true - (found - true).mean()
        unit = found / rms(found)
        scaled = unit * np.mean(unit * true) - true
        tolerance = SOLUTION_TOLERANCE * rms(true - true.mean())
        return rms(shifted) <= tolerance or rms(scaled) <= tolerance
