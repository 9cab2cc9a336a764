"""Formulas as nested tuples, such as ("mul", ("feature", 0), ("constant", 0.5)), and sums of them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Formula = tuple


def analytic_quotient(a: Any, b: Any) -> Any:
    """Division without poles."""
    return a / np.sqrt(1 + b * b)


OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "aq": analytic_quotient}
SPELLINGS = {
    "add": "({} + {})".format,
    "sub": "({} - {})".format,
    "mul": "({}*{})".format,
    "aq": "({}/sqrt(1 + {}**2))".format,
}


def fold(formula: Formula, feature: Callable, constant: Callable, operations: Mapping[str, Callable]) -> Any:
    """Works a formula out from its leaves: as numbers, as text or as derivatives."""

    def visit(node: Formula) -> Any:
        if node[0] == "feature":
            return feature(node[1])
        if node[0] == "constant":
            return constant(node[1])
        return operations[node[0]](visit(node[1]), visit(node[2]))

    return visit(formula)


def evaluate(formula: Formula, x: np.ndarray) -> np.ndarray:
    return fold(formula, lambda column: x[:, column], lambda value: np.full(len(x), value), OPERATIONS)


def features_in(formula: Formula) -> set[int]:
    return fold(formula, lambda column: {column}, lambda _: set(), dict.fromkeys(OPERATIONS, operator.or_))


def summands(formula: Formula) -> list[Formula]:
    return summands(formula[1]) + summands(formula[2]) if formula[0] in ("add", "sub") else [formula]


class Model(NamedTuple):
    """The intercept plus each term times its weight."""

    intercept: float
    terms: Sequence[Formula] = ()
    weights: Sequence[float] = ()

    def features(self) -> list[int]:
        return sorted(set().union(*map(features_in, self.terms)))

    def predict(self, x: np.ndarray) -> np.ndarray:
        parts = (weight * evaluate(term, x) for term, weight in zip(self.terms, self.weights, strict=True))
        return sum(parts, np.full(len(x), self.intercept))

    def text(self, names: Sequence[str]) -> str:
        parts = (
            f" + {weight}*{fold(term, names.__getitem__, '({})'.format, SPELLINGS)}"
            for term, weight in zip(self.terms, self.weights, strict=True)
        )
        return str(self.intercept) + "".join(parts)


def fitted(terms: Sequence[Formula], x: np.ndarray, y: np.ndarray) -> tuple[Model, float]:
    """The least-squares model of `y` on those terms that vary, and its RMSE in standard deviations of `y`."""
    values = np.array([evaluate(term, x) for term in terms])
    means = values.mean(axis=1)
    values -= means[:, None]
    varies = np.abs(values).max(axis=1) > 1e-9
    values, centred = values[varies], y - y.mean()
    weights = np.linalg.lstsq(values.T, centred, rcond=1e-9)[0]
    residuals = centred - weights @ values
    kept = [term for term, keep in zip(terms, varies, strict=True) if keep]
    model = Model(float(y.mean() - weights @ means[varies]), kept, weights.tolist())
    return model, float(np.sqrt(residuals @ residuals / (centred @ centred or 1)))
