"""Simplicity: the size of the formula, on a coarse logarithmic scale."""

import math

from app.judging.criteria.base import BaseCriterion
from app.judging.judged_run import JudgedRun


class Simplicity(BaseCriterion):
    key = "simplicity"
    label = "Simplicity"
    description = "Minus the logarithm to base 5 of the formula's nodes: −1 is 5 nodes, −2 is 25."
    secret = False
    needs_formula = False
    decimals = public_decimals = 2

    def measure(self, run: JudgedRun) -> float:
        return simplicity(run.sized.scored.nodes)


def simplicity(nodes: float) -> float:
    return round(-math.log(nodes, 5), 1) + 0.0
