import time


class Regressor:
    def fit(self, X, y):
        self.kept = []
        for _ in range(120):
            self.kept.append(b"x" * 50 * 2**20)
            time.sleep(0.01)
        time.sleep(600)

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return X.columns[0]
