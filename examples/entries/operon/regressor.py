"""Operon is a scikit-learn regressor already, so this entry mends little and sets it up."""

import os

import numpy as np
from pyoperon.sklearn import SymbolicRegressor


class Operon(SymbolicRegressor):
    def predict(self, X):
        return super().predict(np.array(X))  # a copy: it rejects the read-only arrays that pandas gives


est = Operon(
    allowed_symbols="add,sub,mul,div,sin,constant,variable",
    objectives=["r2", "length"],
    model_selection_criterion="bayesian_information_criterion",
    optimizer_iterations=5,
    population_size=500,
    max_length=40,
    generations=10**6,
    max_evaluations=10**12,
    n_threads=len(os.sched_getaffinity(0)),
)


def leave_time_to_finish(est, X, y):
    """Here `max_time` is still the whole budget. Operon wants whole seconds."""
    est.max_time = max(1, int(0.9 * (est.max_time or 60)) - 1)


def model(est, X):
    # Without these arguments it prints three decimals, and X1 for the first feature.
    return est.get_model_string(est.model_, precision=30, names=list(X.columns))


eval_kwargs = {"pre_train": leave_time_to_finish, "test_params": {"generations": 10}}
