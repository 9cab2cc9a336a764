"""Each imputer learns `y` from the predictors `known`, and gives its values for the rows `wanted`."""

import numpy as np

NEIGHBOURS = 5


def linear(known: np.ndarray, y: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    centre = known.mean(axis=0)
    return y.mean() + (wanted - centre) @ np.linalg.lstsq(known - centre, y - y.mean(), rcond=1e-9)[0]


def pmm(known: np.ndarray, y: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Predictive mean matching: the value of a row drawn from those with the nearest linear prediction."""
    predicted = linear(known, y, np.vstack([known, wanted]), random)[:, None]
    donors = _nearest(predicted[: len(y)], predicted[len(y) :])
    return y[donors[np.arange(len(donors)), random.integers(donors.shape[1], size=len(donors))]]


def knn(known: np.ndarray, y: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return y[_nearest(known, wanted)].mean(axis=1)


def _nearest(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    count, lengths = min(NEIGHBOURS, len(known)), (known**2).sum(axis=1)
    blocks = np.array_split(wanted, 1 + len(wanted) // 1000)  # bounds the memory
    return np.vstack(
        [np.argpartition(lengths - 2 * block @ known.T, count - 1)[:, :count] for block in blocks]
    )


IMPUTERS = {"linear": linear, "pmm": pmm, "knn": knn}
