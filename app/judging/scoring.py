"""From what an entry gave back to its score."""

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from app.faults import PortalFault, Refusal
from app.judging import criteria
from app.judging.answer import Answer
from app.judging.child import Exhausted, giving_up_after, in_child
from app.judging.formulas.mathml import to_mathml
from app.judging.formulas.numeric import evaluate_rewritten
from app.judging.formulas.parser import parse
from app.judging.formulas.program import Program
from app.judging.formulas.symbolic import to_sympy
from app.judging.hessian import hessian_complexity
from app.judging.imputation import filled_table, imputation_score, mean_filled
from app.judging.outcomes import InvalidFormula, InvalidPredictions, NotFinite, Task
from app.judging.problem import Floats, Problem
from app.judging.rules import RuleSet
from app.judging.scaling import in_own_units
from app.judging.score import Score, SizeCache
from app.judging.size import Sized, simplicity, size_of
from app.judging.truth import true_points

__all__ = ["InvalidFormula", "Score", "SizeCache", "score_answer", "warm_up"]

EVALUATE_SECONDS = 300
HESSIAN_SECONDS = 10  # a backstop: its work is bounded by counting, to a fraction of this
PLOTTED_POINTS = 200

Values = Callable[[Floats], Floats]  # the formula on rows of features


def score_answer(answer: Answer, problem: Problem, rules: RuleSet, sizes: SizeCache | None = None) -> Score:
    """Raises InvalidFormula where the answer cannot be scored."""
    program = parse(answer.formula, problem.features)
    filled = filled_table(problem, answer.imputed)
    source = in_own_units(program, answer, problem.features)
    sized = size_of(source if rules.scaling_counts_in_size else program, rules, sizes)
    try:
        measured = _measured(sized, source, answer, problem, filled, rules)
    except InvalidFormula:
        if sized.scored is sized.written or not rules.accuracy_from_formula:
            raise
        # The simplified form can overflow where the written one does not. That is no fault of the entry.
        sized = replace(sized, scored=sized.written, program=sized.written.program, simplified=False)
        measured = _measured(sized, source, answer, problem, filled, rules)
    measured["details"] |= {
        "formula": sized.scored.text or answer.formula,
        "mathml": sized.written.mathml,
        "mathml_scored": sized.scored.mathml,
        "nodes_before": sized.written.nodes,
        "features_used": sized.scored.features,
    }
    nodes = sized.scored.nodes
    return Score(nodes=nodes, simplicity=simplicity(nodes), simplified=sized.simplified, **measured)


@functools.cache
def warm_up() -> None:
    """Does SymPy's lazy imports once in this process. Otherwise every child repeats them."""
    for text in "0.5*x - 1.5*y + 2.5", "sin(x)/exp(y) + log(abs(x))", "max(x, 0)*sqrt(y)":
        tree = to_sympy(parse(text, ["x", "y"]), real=True)
        to_mathml(sympy.simplify(tree))
        sympy.sstr(tree)
    np.median(np.random.RandomState(0).uniform(size=2))


def bounded_hessian(program: Program, features: Sequence[str], x: Floats) -> float | None:
    """In a child: the Hessian complexity, or None where it cannot be had. It never fails a run."""
    with giving_up_after(HESSIAN_SECONDS), suppress(Exception):
        return hessian_complexity(program, features, x)
    return None


def _measured(
    sized: Sized, source: Program, answer: Answer, problem: Problem, filled: Floats, rules: RuleSet
) -> dict[str, Any]:
    def scaled(program: Program) -> Program:
        return program if rules.scaling_counts_in_size else in_own_units(program, answer, problem.features)

    def measure() -> dict[str, Any]:
        values = functools.partial(evaluate_rewritten, scaled(sized.program), source, problem.features)
        with np.errstate(all="ignore"):
            found = _accuracy(values, answer, problem, filled, rules)
            found["task_score"] = _task_score(values, sized.scored.features, found["r2"], problem, filled)
        rows = mean_filled(problem.x_train)
        return found | {"hessian": bounded_hessian(scaled(sized.written.program), problem.features, rows)}

    try:
        return in_child(measure, EVALUATE_SECONDS)
    except Exhausted:
        raise InvalidFormula("The formula takes too much time or memory to evaluate.") from None


def _accuracy(
    values: Values, answer: Answer, problem: Problem, filled: Floats, rules: RuleSet
) -> dict[str, Any]:
    rows = _rows_used(answer, len(filled))
    y_train, y_test = problem.y_train[rows], problem.y_test
    formula_train, formula_test = values(filled[rows]), values(problem.x_test)
    own_train, own_test = _column(answer.train_predictions, y_train), _column(answer.test_predictions, y_test)

    agrees = None
    if answer.train_predictions is not None:
        agrees = own_train is not None and criteria.agrees(formula_train, own_train, y_train)
    train: Floats | None = formula_train
    test, source = formula_test, "The formula"
    if not rules.accuracy_from_formula:
        if own_test is None:
            raise InvalidPredictions("predict did not give one number for each test row.")
        agrees = criteria.agrees(formula_test, own_test, y_test)
        train, test, source = own_train, own_test, "predict"
    if undefined := np.count_nonzero(~np.isfinite(test)):
        raise (NotFinite if rules.accuracy_from_formula else InvalidPredictions)(
            f"{source} is not finite on {undefined:,} of {len(test):,} test rows. Look for a division "
            "by zero, an overflow, or the root or logarithm of a negative number."
        )

    shown = np.arange(count := min(len(test), PLOTTED_POINTS)) * len(test) // count
    details = {"points": np.column_stack([y_test[shown], test[shown]]).tolist()}
    details |= _errors(y_train, train, "train") | _errors(y_test, test, "test")
    return {"r2": criteria.r_squared(y_test, test), "agrees": agrees, "details": details}


def _rows_used(answer: Answer, count: int) -> Any:
    if answer.train_rows is None:
        return slice(None)
    rows = np.asarray(answer.train_rows)
    if not (
        rows.ndim == 1
        and rows.dtype.kind in "iu"
        and 0 < len(rows) <= count
        and 0 <= rows.min() <= rows.max() < count
    ):
        raise InvalidFormula("The training rows that came back with the formula do not fit the dataset.")
    return rows


def _column(predictions: Floats | None, target: Floats) -> Floats | None:
    if predictions is None or np.size(predictions) != len(target):
        return None
    return np.ravel(predictions).astype(float)


def _errors(true: Floats, predicted: Floats | None, part: str) -> dict[str, Any]:
    values = [math.nan] * 3
    if predicted is not None and np.isfinite(predicted).all():
        errors = predicted - true
        values = [
            float(np.mean(errors**2)),
            float(np.mean(np.abs(errors))),
            criteria.r_squared(true, predicted),
        ]
    named = zip(("mse", "mae", "r2"), values, strict=True)
    return {f"{name}_{part}": value if math.isfinite(value) else None for name, value in named}


def _task_score(values: Values, used: list[str], r2: float, problem: Problem, filled: Floats) -> float | None:
    match problem.task:
        case Task.SOLUTION:
            try:
                points, true = true_points(problem)
            except Refusal as fault:
                raise PortalFault(f"The dataset's solution task cannot be scored. {fault}") from None
            return float(criteria.is_solution(values(points), true))
        case Task.ABSENCE:
            return criteria.absence(used, problem.irrelevant)
        case Task.ACCURACY:
            return r2
        case Task.IMPUTATION:
            return imputation_score(problem, filled)
    return None
