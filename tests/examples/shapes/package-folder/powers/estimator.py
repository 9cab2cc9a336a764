import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Power(RegressorMixin, BaseEstimator):
    def __init__(self, degree=1):
        self.degree = degree

    def fit(self, X, y):
        print(f"Fitted in process {os.getpid()}", flush=True)
        column, together = np.asarray(X)[:, 0] ** self.degree, Barrier(13)

        def slope(_):
            together.wait()
            return column @ y / (column @ column)

        with ThreadPoolExecutor(13) as threads:
            self.slope_ = np.mean(list(threads.map(slope, range(13))))
        return self

    def predict(self, X):
        return (self.slope_ * np.asarray(X)[:, :1] ** self.degree).astype(np.float32)
