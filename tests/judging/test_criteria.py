"""What each further criterion measures."""

import numpy as np

from app.judging.answer import Answer
from app.judging.judged_run import Usage
from app.judging.problem import Problem, split
from app.judging.rule_sets import STANDARD
from app.judging.scoring import score_answer

X = np.random.default_rng(0).uniform(1, 2, (40, 2))
PROBLEM = Problem(["x", "y"], *split(X, X[:, 0], seed=0))
USAGE = Usage(seconds=12.5, cpu_seconds=40, memory_mb=300)


def scores(formula="x", usage=USAGE):
    return score_answer(Answer(formula), PROBLEM, STANDARD, usage=usage).scores


def test_time_is_the_seconds_of_the_fit():
    assert (scores()["time"], scores(usage=None)["time"]) == (12.5, None)


def test_memory_is_the_peak_of_the_fit():
    assert (scores()["memory"], scores(usage=None)["memory"]) == (300, None)


def test_nodes_tell_apart_what_simplicity_rounds_together():
    smaller, larger = scores("sin(x)*y + 2*cos(x) + 0*y"), scores("sin(x)*y + 2*cos(x) + 1")
    assert (smaller["nodes"], larger["nodes"], smaller["simplicity"]) == (9, 10, larger["simplicity"])
