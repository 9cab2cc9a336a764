"""The task of leaving out the irrelevant features."""

from app.faults import Refusal
from app.judging.judged_run import JudgedRun
from app.judging.metrics import absence
from app.judging.problem import Problem
from app.judging.tasks.base import BaseTask


class Absence(BaseTask):
    key = "absence"
    label = "Absence"
    goal = "Absence: leave out the irrelevant features"
    description = "The share of the irrelevant features that the formula leaves out."
    needs = (("irrelevant", "the irrelevant features"),)

    def check(self, problem: Problem) -> None:
        if not problem.irrelevant:
            raise Refusal("The task absence needs at least one irrelevant feature.", field="irrelevant")

    def score(self, run: JudgedRun) -> float:
        return absence(run.sized.scored.features, run.problem.irrelevant)
