import subprocess


class Regressor:
    def fit(self, X, y):
        subprocess.Popen(["sleep", "654.321"], start_new_session=True)

    def predict(self, X):
        return X.iloc[:, 0]


est = Regressor()


def model(est, X):
    return X.columns[0]
