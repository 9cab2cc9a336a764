"""Hessian complexity as SR Arena reads it, from exact second derivatives on rows of data."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from formulas import Model, fold

MAX_ROWS = 100


class Jet(NamedTuple):
    """A value with its derivatives, which broadcast to the shapes given here."""

    value: Any  # (rows,)
    gradient: np.ndarray  # (features, rows)
    hessian: Any  # (features, features, rows)


def _add(a: Jet, b: Jet) -> Jet:
    return Jet(a.value + b.value, a.gradient + b.gradient, a.hessian + b.hessian)


def _subtract(a: Jet, b: Jet) -> Jet:
    return Jet(a.value - b.value, a.gradient - b.gradient, a.hessian - b.hessian)


def _multiply(a: Jet, b: Jet) -> Jet:
    mixed = a.gradient[:, None] * b.gradient
    return Jet(
        a.value * b.value,
        a.gradient * b.value + b.gradient * a.value,
        a.hessian * b.value + b.hessian * a.value + (mixed + mixed.swapaxes(0, 1)),
    )


def _analytic_quotient(a: Jet, b: Jet) -> Jet:
    factor = 1 / np.sqrt(1 + b.value**2)
    first, second = -b.value * factor**3, (2 * b.value**2 - 1) * factor**5
    hessian = first * b.hessian + second * b.gradient[:, None] * b.gradient
    return _multiply(a, Jet(factor, first * b.gradient, hessian))


DERIVATIVES = {"add": _add, "sub": _subtract, "mul": _multiply, "aq": _analytic_quotient}


def complexity(model: Model, x: np.ndarray) -> float:
    """The median of abs(det C) / sqrt(1 + det(H)**2), where C is H without its constant entries."""
    count = min(len(x), MAX_ROWS)
    whole = _hessians(model, x[np.arange(count) * len(x) // count])
    curved = np.flatnonzero(whole.any(axis=(0, 2)))
    if not len(curved):
        return 0.0
    whole = whole[:, curved[:, None], curved]
    constant = np.ptp(whole, axis=0) <= 1e-9 * np.abs(whole).max(axis=0)
    quotients = np.abs(_determinants(np.where(constant, 0, whole))) / np.hypot(1, _determinants(whole))
    return float(np.median(quotients))


def _hessians(model: Model, x: np.ndarray) -> np.ndarray:
    """(rows, features, features), for the features in the model."""
    columns = model.features()
    units = dict(zip(columns, np.eye(len(columns))[:, :, None], strict=True))
    level = np.zeros((len(columns), 1))
    total = np.zeros((len(columns), len(columns), len(x)))
    for term, weight in zip(model.terms, model.weights, strict=True):
        jet = fold(
            term,
            lambda column: Jet(x[:, column], units[column], 0.0),
            lambda value: Jet(value, level, 0.0),
            DERIVATIVES,
        )
        total += weight * jet.hessian
    return total.transpose(2, 0, 1)


def _determinants(matrices: np.ndarray) -> np.ndarray:
    determinants = np.linalg.det(matrices)
    negligible = np.abs(determinants) <= 1e-12 * np.linalg.norm(matrices, axis=2).prod(axis=1)
    return np.where(negligible, 0, determinants)
