import multiprocessing
import sys
from pathlib import Path

import numpy as np
import sklearn
from quickdot.inner import dot


def slope_of(rows):
    return dot(rows[:, 0], rows[:, 1]) / dot(rows[:, 0], rows[:, 0])


class Slope:
    def fit(self, X, y):
        print(f"Python {sys.version}, scikit-learn {sklearn.__version__}")
        with multiprocessing.Pool(8) as pool:
            slopes = pool.map(slope_of, np.array_split(np.column_stack([X["x1"], y]), 8))
        (Path.home() / "slope").write_text(str(np.mean(slopes)))

    def predict(self, X):
        return float((Path.home() / "slope").read_text()) * X["x1"]


est = Slope()


def model(est):
    return (Path.home() / "slope").read_text() + "*x1"
