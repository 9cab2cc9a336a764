"""gplearn has no time limit, so it is run one generation at a time."""

import time

import numpy as np
from gplearn.functions import make_function
from gplearn.genetic import SymbolicRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

# gplearn's own division gives 1 near a pole, which its formula does not say. This one has no pole.
QUOTIENT = make_function(function=lambda a, b: a / np.hypot(1, b), name="aq", arity=2, wrap=False)
PERFECT = 1 - 1e-12


class Gplearn(RegressorMixin, BaseEstimator):
    def __init__(self, generations=500, population_size=500, max_time=60, random_state=0):
        self.generations = generations
        self.population_size = population_size
        self.max_time = max_time
        self.random_state = random_state

    def fit(self, X, y):
        deadline = time.monotonic() + 0.9 * self.max_time
        search = SymbolicRegressor(
            population_size=self.population_size,
            function_set=("add", "sub", "mul", QUOTIENT, "sin"),
            metric="pearson",  # finds the shape; a straight line then gives scale and offset
            stopping_criteria=PERFECT,
            init_depth=(1, 4),
            tournament_size=7,
            p_crossover=0.7,
            p_subtree_mutation=0.15,
            p_hoist_mutation=0.05,
            p_point_mutation=0.05,
            parsimony_coefficient=0.002,
            low_memory=True,
            warm_start=True,
            random_state=self.random_state,
        )
        best = None
        for generation in range(1, self.generations + 1):
            began = time.monotonic()
            search.set_params(generations=generation).fit(X.to_numpy(), y)
            leader = max(search._programs[-1], key=lambda program: program.fitness_)
            if best is None or leader.fitness_ > best.fitness_:
                best = leader
                self.best_ = best, LinearRegression().fit(best.execute(X.to_numpy())[:, None], y)
            now = time.monotonic()
            if best.raw_fitness_ >= PERFECT or now + (now - began) > deadline:
                break
        return self

    def predict(self, X):
        program, line = self.best_
        return line.predict(program.execute(X.to_numpy())[:, None])


est = Gplearn()


def model(est, X):
    """gplearn prints X0 and three decimals, so the formula is made from its nodes, in prefix order."""
    program, line = est.best_
    nodes = iter(program.program)

    def written():
        node = next(nodes)
        if isinstance(node, int):
            return X.columns[node]
        if isinstance(node, float):
            return f"{node:.17g}"
        return f"{node.name}({', '.join(written() for _ in range(node.arity))})"

    return f"{line.intercept_:.17g} + {line.coef_[0]:.17g}*{written()}"


eval_kwargs = {"test_params": {"generations": 3, "population_size": 200}}
