import subprocess
import tempfile

import numpy as np
from sklearn.base import BaseEstimator


class Slope(BaseEstimator):
    def fit(self, X, y):
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(f"{folder}/rows", np.column_stack([X[:, 0], y]))
            subprocess.run(["slope", f"{folder}/rows", "result"], check=True)
        self.slope_ = float(np.loadtxt("result"))

    def predict(self, X):
        return self.slope_ * X[:, 0]


est = Slope()
eval_kwargs = {"DataFrame": False}


def model(est):
    return f"{est.slope_}*x1"
