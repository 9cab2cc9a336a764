"""A program's values on rows of data, in real arithmetic: what is undefined there is NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.judging.formulas.functions import FUNCTIONS, Kind
from app.judging.formulas.program import NUMBER, Program, interpret, stack_height
from app.judging.problem import Floats

# The values held at once. A long sum is evaluated on few rows at a time.
CELLS_AT_ONCE = 8_000_000


def evaluate(program: Program, features: Sequence[str], x: Floats) -> Floats:
    columns = {name: column for column, name in enumerate(features)}
    rows = max(CELLS_AT_ONCE // stack_height(program), 1)
    values = np.empty(len(x))
    with np.errstate(all="ignore"):
        for start in range(0, len(x), rows):
            values[start : start + rows] = _on_rows(
                program, columns, np.asarray(x[start : start + rows], float)
            )
    return values


def _on_rows(program: Program, columns: dict[str, int], x: Floats) -> Any:
    return interpret(
        program,
        lambda kind, text: np.float64(text) if kind == NUMBER else x[:, columns[text]],
        lambda name, arguments: FUNCTIONS[name].numeric(*arguments),
    )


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
