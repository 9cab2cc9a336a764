from powers.estimator import Power
from sklearn.model_selection import GridSearchCV

est = GridSearchCV(Power(), {"degree": [2, 1, 3]}, cv=2, n_jobs=4, error_score="raise")


def model(est, X):
    best = est.best_estimator_
    return f"{best.slope_}*{X.columns[0]}^{best.degree}"
