est = None


def model(est, X)
    return X.columns[0]
