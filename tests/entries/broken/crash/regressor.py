class Regressor:
    def fit(self, X, y):
        raise RuntimeError("the population died out")

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return X.columns[0]
