"""The task of finding the true formula. `app/judging/solution.py` has the test."""

import numpy as np

from app.faults import PortalFault, Refusal
from app.judging.judged_run import JudgedRun
from app.judging.problem import Floats, Problem
from app.judging.rule_sets import RuleSet
from app.judging.solution import solution_test_of
from app.judging.tasks.base import BaseTask


class Solution(BaseTask):
    key = "solution"
    label = "Solution"
    goal = "Solution: find the true formula"
    description = "The share of trials that found the true formula, up to one added or multiplied constant."
    needs = (("true_formula", "the true formula"),)
    verdicts = "Found", "Not found"

    def check(self, problem: Problem) -> None:
        solution_test_of(problem)

    def score(self, run: JudgedRun) -> float:
        try:
            test = solution_test_of(run.problem)
        except Refusal as fault:
            raise PortalFault(f"The dataset's solution task cannot be scored. {fault}") from None
        return float(test.is_passed_by(run.formula))

    def summarise(self, trials: Floats, usual: Floats, rules: RuleSet) -> Floats:
        """A median of ones and zeros says little, so it is the share solved, with a failed run unsolved."""
        return np.nan_to_num(trials).mean(axis=-1) if rules.summary == "median" else usual
