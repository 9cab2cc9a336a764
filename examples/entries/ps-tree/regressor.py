"""PS-Tree has no time limit, and its own formula hides constants, so this entry supplies both."""

import collections.abc
import re
import time

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeRegressor

collections.Callable = collections.abc.Callable  # PS-Tree imports it from where Python 3.9 had it

from pstree.cluster_gp_sklearn import GPRegressor, PSTreeRegressor, selTournamentDCD  # noqa: E402

SPELLINGS = {"add_2": "add", "sub_2": "sub", "analytical_quotient": "aq"}


class OutOfTime(Exception):
    pass


class TimedSearch(GPRegressor):
    def evaluate(self, individuals, final_model=None):
        if self.best_pop and not final_model and time.monotonic() > self.params["deadline"]:
            raise OutOfTime
        return super().evaluate(individuals, final_model)

    def fit_function(self):
        try:
            super().fit_function()
        except OutOfTime:
            self.evaluate(self.best_pop, final_model=self.final_prune)  # as after the last generation


class PSTree(RegressorMixin, BaseEstimator):
    def __init__(self, generations=500, max_time=60, random_state=0):
        self.generations = generations
        self.max_time = max_time
        self.random_state = random_state

    def fit(self, X, y):
        self.search_ = PSTreeRegressor(
            regr_class=TimedSearch,
            tree_class=DecisionTreeRegressor,
            n_pop=20,
            n_gen=self.generations,
            height_limit=4,
            max_leaf_nodes=4,
            min_samples_leaf=max(10, len(y) // 10),
            select=selTournamentDCD,
            normalize=False,
            random_seed=self.random_state,
            random_state=self.random_state,
            deadline=time.monotonic() + 0.75 * self.max_time,
        )
        self.search_.fit(X.to_numpy(), y)
        return self

    def predict(self, X):
        return self.search_.predict(X.to_numpy())


est = PSTree()


def model(est, X):
    search, tree = est.search_.regr, est.search_.tree.tree_
    words = SPELLINGS | {f"X{column}": name for column, name in enumerate(X.columns)}
    # One pass over whole names: replacing X1 first would damage X10.
    genes = [
        re.sub(r"\w+", lambda found: words.get(found[0], found[0]), str(gene)) for gene in search.best_pop
    ]
    # Each local model is linear in the genes: its value at zero is its intercept.
    probes = np.vstack([np.zeros(len(genes)), np.eye(len(genes))])
    values = np.array([pipeline.predict(probes) for pipeline in search.pipelines])

    def written(node):
        if tree.children_left[node] >= 0:
            test = f"{[*X.columns, *genes][tree.feature[node]]} <= {tree.threshold[node]:.17g}"
            left, right = written(tree.children_left[node]), written(tree.children_right[node])
            return f"Piecewise(({left}, {test}), ({right}, True))"
        shares = tree.value[node][0] / tree.value[node][0].sum()  # a leaf mixes the local models
        intercept, *at_one = shares @ values[: len(shares)]
        weights = zip(np.array(at_one) - intercept, genes, strict=True)
        return " + ".join(
            [f"{intercept:.17g}", *(f"{w:.17g}*{gene}" for w, gene in weights if abs(w) > 1e-12)]
        )

    return written(0)


# The portal standardises the data, and puts the scaling back into the formula.
eval_kwargs = {"scale_x": True, "scale_y": True, "test_params": {"generations": 3}}
