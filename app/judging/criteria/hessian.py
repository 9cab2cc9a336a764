"""Hessian complexity as a criterion. `app/judging/hessian.py` computes it."""

from app.judging.criteria.base import BaseCriterion
from app.judging.hessian import bounded_hessian
from app.judging.imputation import mean_filled
from app.judging.judged_run import JudgedRun


class Hessian(BaseCriterion):
    key = "hessian"
    label = "Hessian complexity"
    description = (
        "How much the formula's curvature varies over the training rows. Lower is tamer, and anything up to "
        "a quadratic gets 0."
    )
    higher_is_better = False
    decimals = None

    def measure(self, run: JudgedRun) -> float | None:
        return bounded_hessian(run.smallest, run.problem.features, mean_filled(run.problem.x_train))
