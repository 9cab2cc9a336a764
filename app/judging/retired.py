"""Names that a release offered and the judging no longer uses. `app/aliases.py` leads to them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from app.judging.formulas.functions import FUNCTIONS, Kind
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.program import NUMBER, Program, interpret
from app.judging.formulas.tree import Tree, fold
from app.judging.formulas.written import written_tree
from app.judging.problem import Box, Floats, Problem
from app.judging.ranking.summaries import COLUMNS, directions
from app.judging.solution import solution_test, solution_test_of

EVALUATE_SECONDS = 300
HESSIAN_SECONDS = 10
DIRECTION = directions(COLUMNS)
ONLY_OF_REALS = {"floor", "ceil", "heaviside", "atan2", "cbrt", "erf", "erfc", "min", "max", "mod"}
Values = Callable[[Floats], Floats]


def solution_points(truth: Program, features: Sequence[str], box: Box) -> tuple[Floats, Floats]:
    """The near points and then the far ones, with the true values, as `is_solution` takes them."""
    test = solution_test(truth, features, box)
    return test.points, test.true


def true_points(problem: Problem) -> tuple[Floats, Floats]:
    test = solution_test_of(problem)
    return test.points, test.true


def has_finite_constants(program: Program) -> bool:
    """Whether every largest part that holds no feature, such as `exp(1000)`, is a finite real number."""

    def visit(node: Tree, finite: list[bool]) -> bool:
        return all(finite) if node.constant is None else bool(np.isfinite(node.constant).all())

    return fold(written_tree(program), visit)


def evaluate_rewritten(program: Program, source: Program, features: Sequence[str], x: Floats) -> Floats:
    """The values of SymPy's rewriting of `source`, which may pass through complex or huge numbers."""
    values = evaluate(program, features, x)
    lost = ~np.isfinite(values) & np.isfinite(evaluate(source, features, x))

    def leaf(kind: str, text: str) -> Any:
        return np.clongdouble(float(text) if kind == NUMBER else x[lost, features.index(text)])

    if lost.any():
        with np.errstate(all="ignore"):
            values[lost] = _real(interpret(program, leaf, _apply_widely))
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
