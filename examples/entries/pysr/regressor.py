"""PySR starts and compiles Julia at import, which takes a minute or more and comes before the budget."""

import re
import signal

import numpy as np
from pysr import PySRRegressor
from sklearn.base import BaseEstimator, RegressorMixin


class PySR(RegressorMixin, BaseEstimator):
    def __init__(self, iterations=1_000_000, max_time=60, random_state=0):
        self.iterations = iterations
        self.max_time = max_time
        self.random_state = random_state

    def fit(self, X, y):
        # It stops by its own clock. An alarm while it collects its results would lose them all.
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        self.search_ = PySRRegressor(
            niterations=self.iterations,
            timeout_in_seconds=0.8 * self.max_time,
            binary_operators=["+", "-", "*", "/"],
            unary_operators=["sin"],
            maxsize=30,
            ncyclesperiteration=100,  # it looks at the clock between iterations
            precision=64,
            print_precision=17,
            # It honours a seed only in a serial search.
            random_state=self.random_state,
            deterministic=True,
            procs=0,
            multithreading=False,
            update=False,  # the conda package carries its Julia packages, and a run has no network
            temp_equation_file=True,
            progress=False,
            verbosity=0,
        )
        # As an array, since PySR refuses names that SymPy or Julia uses, such as `gamma`.
        self.search_.fit(np.asarray(X), y)
        return self

    def predict(self, X):
        return self.search_.predict(np.asarray(X))


# Julia compiles a search when it first runs one.
rows = np.linspace(1, 2, 20).reshape(10, 2)
PySR(iterations=2, max_time=600).fit(rows, rows.prod(axis=1))

est = PySR()


def model(est, X):
    # One pass over whole names: replacing x1 first would damage x10.
    return re.sub(r"\bx(\d+)\b", lambda found: X.columns[int(found[1])], est.search_.get_best().equation)


eval_kwargs = {"test_params": {"iterations": 2}}
