import ctypes


class Regressor:
    def fit(self, X, y):
        ctypes.string_at(0)

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return X.columns[0]
