class Regressor:
    def fit(self, X, y):
        while True:
            print("generation " * 1000)

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return X.columns[0]
