from scaler import Scaler

est = Scaler(3)


def model(est):
    return f"{est.factor}*x1"
