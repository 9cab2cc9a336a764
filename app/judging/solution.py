"""The solution test: whether a formula is the true one, up to one added or one multiplied constant."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.faults import Refusal
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.parser import parse
from app.judging.formulas.program import Program
from app.judging.formulas.tree import features_of
from app.judging.metrics import local_scale, r_squared
from app.judging.outcomes import InvalidFormula
from app.judging.problem import Box, Floats, Problem
from app.judging.rule_sets import RuleSet
from app.judging.sizing.sample import Sample, points_in
from app.judging.sizing.smallest import smallest_expression

POINTS = 1_000  # near ones, and about as many far ones
SEED = 2022
# A far point has each cell times 2**u, with u up to this on each side of 0. So no sign changes.
OCTAVES = 2
TOLERANCE = 0.001
NEAR_SHARE, FAR_SHARE = 0.99, 0.9


@dataclass(frozen=True)
class SolutionTest:
    features: Sequence[str]
    needed: set[str]  # the features that the true formula uses
    points: Floats  # the near ones first
    true: Floats
    near: int
    truth: Program = field(default_factory=list)

    def verdict(self, program: Program, rules: RuleSet, r2: float, simplified: bool = True) -> bool:
        """By the rules' own test. `simplified` is False where counting its nodes ran out of time."""
        if rules.solution == "numeric":
            return self.is_passed_by(program)
        from app.judging.symbolic_solution import is_symbolic_solution  # loads SymPy

        return simplified and is_symbolic_solution(program, self.truth, r2)

    def r_squared_of(self, program: Program) -> float:
        """On the near points, for a formula that has no test rows."""
        found = evaluate(program, self.features, self.points[: self.near])
        with np.errstate(all="ignore"):
            return r_squared(self.true[: self.near], found) if np.isfinite(found).all() else -np.inf

    def is_passed_by(self, program: Program) -> bool:
        found = evaluate(program, self.features, self.points)
        return is_solution(found, self.true, self.near) and self.needed <= _features_used(
            program, self.features, self.points[: self.near]
        )


def solution_test(
    truth: Program, features: Sequence[str], box: Box | None, tables: Sequence[Floats] = ()
) -> SolutionTest:
    """The near points are drawn in the box, or without one from the complete rows of the tables."""
    random = np.random.RandomState(SEED)
    near = _own_rows(tables, random) if box is None else points_in(box, len(features), POINTS, random)
    far = np.repeat(near, POINTS // max(len(near), 1), axis=0)
    with np.errstate(over="ignore"):
        points = np.vstack([near, far * 2 ** random.uniform(-OCTAVES, OCTAVES, far.shape)])
    true = evaluate(truth, features, points)
    finite = np.isfinite(true)
    if (count := int(finite[: len(near)].sum())) < 2:
        where = "on two complete rows" if box is None else "in its box"
        raise Refusal(f"The true formula is not finite {where}.", field="true_formula")
    needed = _features_used(truth, features, near)
    return SolutionTest(features, needed, points[finite], true[finite], count, truth)


def solution_test_of(problem: Problem) -> SolutionTest:
    if problem.true_formula is None:
        raise Refusal("The solution task needs a true_formula.", field="true_formula")
    truth = read_organizers(problem.true_formula, problem.features, "true_formula")
    return solution_test(truth, problem.features, problem.box, (problem.x_train, problem.x_test))


def read_organizers(text: str, features: Sequence[str], field: str) -> Program:
    """A fault in an organizer's formula is a plain Refusal, so that it is never laid at an entry's door."""
    try:
        return parse(text, features)
    except InvalidFormula as fault:
        raise Refusal(f"{field}: {fault}", field=field) from None


def is_solution(found: Floats, true: Floats, near: int = POINTS) -> bool:
    """From both formulas' values, of which the first `near` are those on the near points."""
    if not np.isfinite(found[:near]).all():
        return False
    with np.errstate(all="ignore"):
        allowed = TOLERANCE * local_scale(true, true[:near])
        candidates = [found - np.median((found - true)[:near])]
        if len(ratios := (found / true)[:near][true[:near] != 0]):
            candidates.append(found / np.median(ratios))
        matches = [np.abs(candidate - true) <= allowed for candidate in candidates]
    return any(_mostly(match[:near], NEAR_SHARE) and _mostly(match[near:], FAR_SHARE) for match in matches)


def _mostly(matches: np.ndarray, share: float) -> bool:
    return bool(matches.sum() >= share * len(matches))


def _own_rows(tables: Sequence[Floats], random: np.random.RandomState) -> Floats:
    rows = np.vstack(tables)
    return rows[random.permutation(np.flatnonzero(~np.isnan(rows).any(axis=1)))[:POINTS]]


def _features_used(program: Program, features: Sequence[str], points: Floats) -> set[str]:
    """After simplifying but without rounding, which would take every feature from `6.674e-11*m1*m2`."""
    sample = Sample(features, [points], [evaluate(program, features, points)])
    return set(features_of(smallest_expression(program, sample).tree))
