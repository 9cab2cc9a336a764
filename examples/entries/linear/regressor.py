"""An entry to start from. The portal calls `est.fit(X, y)`, then `model(est, X)`, and scores that formula.

srarena check .                              the portal's own build and public check
srarena run . table.csv --time-limit 30      one judged run on a table of yours
"""

import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression


class Regressor(RegressorMixin, BaseEstimator):
    def __init__(self, max_time=60, random_state=0):
        # The portal sets both before `fit`: the seconds that it may take, and the trial's seed.
        self.max_time = max_time
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y):
        # When the budget ends, an exception interrupts `fit`, and `model` is still called.
        # So a search should keep its best result so far on `self`.
        self.line_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X: pd.DataFrame):
        # It should give the same values as the formula. The leaderboard shows whether it does.
        return self.line_.predict(X)


est = Regressor()


def model(est: Regressor, X: pd.DataFrame) -> str:
    """The formula, as text or a SymPy expression, in the dataset's own feature names. Round nothing."""
    terms = [f"{weight:.17g}*{name}" for weight, name in zip(est.line_.coef_, X.columns, strict=True)]
    return " + ".join([*terms, f"{est.line_.intercept_:.17g}"])


# Optional. These are the defaults.
eval_kwargs = {
    "test_params": {},  # given to `est.set_params` in the public check only, to keep it short
    "scale_x": False,  # standardise the features; the portal puts the scaling back into the formula
    "scale_y": False,
    "use_dataframe": True,  # False gives `fit` and `predict` a NumPy array, without the feature names
}
