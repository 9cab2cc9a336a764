"""Hessian complexity as a criterion. `app/judging/hessian.py` computes it."""

from app.judging.criteria.base import BaseCriterion
from app.judging.hessian import bounded_hessian
from app.judging.imputation import mean_filled
from app.judging.judged_run import JudgedRun


class Hessian(BaseCriterion):
    key = "hessian"
    label = "Hessian complexity"
    description = (
        "How much the formula's curvature varies over the training rows. Anything up to a quadratic "
        "gets 0, but so can a wild formula of several variables: the measure is a determinant, which is 0 "
        "wherever one direction is flat. Otherwise lower is tamer."
    )
    higher_is_better = False
    decimals = None

    def measure(self, run: JudgedRun) -> float | None:
        return bounded_hessian(run.smallest, run.problem.features, mean_filled(run.problem.x_train))
