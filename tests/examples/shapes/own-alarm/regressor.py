import signal
import time


class Enough(Exception):
    pass


def ring(number, frame):
    raise Enough


class Slope:
    def fit(self, X, y):
        self.slope_ = X["x1"] @ y / (X["x1"] @ X["x1"])
        signal.signal(signal.SIGALRM, ring)
        try:
            signal.alarm(1)
            time.sleep(3600)
        except Enough:
            print("Stopped by its own alarm")

    def predict(self, X):
        return self.slope_ * X["x1"]


est = Slope()


def model(est, X):
    return f"Mul({est.slope_}, x1)"
