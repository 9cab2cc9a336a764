"""A program's values on rows of data, in real arithmetic: what is undefined there is NaN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from app.judging.formulas.functions import FUNCTIONS, Kind
from app.judging.formulas.program import NUMBER, Program, interpret, stack_height
from app.judging.problem import Floats

# The values held at once. A long sum is evaluated on few rows at a time.
CELLS_AT_ONCE = 4_000_000
ONLY_OF_REALS = {"floor", "ceil", "heaviside", "atan2", "cbrt", "erf", "erfc", "min", "max"}


def evaluate(program: Program, features: Sequence[str], x: Floats) -> Floats:
    return _evaluate(program, features, x, np.float64, lambda name, values: FUNCTIONS[name].numeric(*values))


def evaluate_rewritten(program: Program, source: Program, features: Sequence[str], x: Floats) -> Floats:
    """The values of SymPy's rewriting of `source`.

    It may pass through complex or huge numbers where the source does not, as `Abs(sqrt(x*y))` does for
    `sqrt(Abs(x)*Abs(y))`. Those rows are computed again in wider numbers. They never take the source's own
    values, or a formula could hide a model in what simplifying drops.
    """
    values = evaluate(program, features, x)
    if program is not source and len(lost := np.flatnonzero(~np.isfinite(values))):
        lost = lost[np.isfinite(evaluate(source, features, x[lost]))]
        values[lost] = _evaluate(program, features, x[lost], np.clongdouble, _apply_widely)
    return values


def _evaluate(
    program: Program, features: Sequence[str], x: Floats, numbers: Any, apply: Callable[[str, list[Any]], Any]
) -> Floats:
    columns = {name: column for column, name in enumerate(features)}

    def on_rows(rows: Floats) -> Any:
        def leaf(kind: str, text: str) -> Any:
            return numbers(float(text) if kind == NUMBER else rows[:, columns[text]])

        return _real(interpret(program, leaf, apply))

    at_once = max(CELLS_AT_ONCE // stack_height(program), 1)
    values = np.empty(len(x))
    with np.errstate(all="ignore"):
        for start in range(0, len(x), at_once):
            values[start : start + at_once] = on_rows(x[start : start + at_once])
    return values


def _apply_widely(name: str, arguments: list[Any]) -> Any:
    function = FUNCTIONS[name]
    if name in ONLY_OF_REALS or (function.takes, function.gives) == (Kind.NUMBER, Kind.CONDITION):
        arguments = [_real(argument) for argument in arguments]
    result = function.numeric(*arguments)
    if function.gives != Kind.NUMBER:
        return result
    # An imaginary part that is only rounding error, or -0.0, would pick the wrong side of a branch cut.
    result = np.asarray(result, np.clongdouble)
    return np.where(abs(result.imag) <= 1e-12 * abs(result.real), result.real, result)


def _real(values: Any) -> Any:
    return np.where(values.imag == 0, values.real, np.nan) if np.iscomplexobj(values) else values


def has_finite_constants(program: Program) -> bool:
    """Whether every largest part that holds no feature, such as `exp(1000)`, is a finite real number."""
    constants = []

    def apply(name: str, arguments: list[Any]) -> Any:
        function = FUNCTIONS[name]
        if function.gives == Kind.NUMBER and all(argument is not None for argument in arguments):
            return function.numeric(*arguments)
        constants.extend(arguments)
        return None

    with np.errstate(all="ignore"):
        whole = interpret(program, lambda kind, text: np.float64(text) if kind == NUMBER else None, apply)
    return bool(np.isfinite([value for value in (*constants, whole) if value is not None]).all())
