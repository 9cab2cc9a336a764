class Regressor:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return "2*X0 + 1"
