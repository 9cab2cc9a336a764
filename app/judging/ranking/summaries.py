"""From an entry's trials on one dataset to one value per criterion.

The last axis of every array here is COLUMNS. A failed run has NaN for its accuracy; in a summary, NaN
means that there is none.
"""

import numpy as np
from numpy.typing import NDArray

from app.judging.outcomes import Criterion, Task
from app.judging.problem import Floats
from app.judging.rules import RuleSet

COLUMNS = (Criterion.ACCURACY, Criterion.SIMPLICITY, Criterion.TASK, Criterion.HESSIAN)
ACCURACY, SIMPLICITY, TASK, HESSIAN = range(len(COLUMNS))
# Times this, higher is better in every column.
DIRECTION = np.array([1.0, 1.0, 1.0, -1.0])
# Beyond this, sums and rounding would overflow.
LARGEST = 1e100


def comparable(values: Floats) -> Floats:
    """At 9 decimals, so that float noise breaks no tie."""
    return np.asarray(np.round(np.clip(values, -LARGEST, LARGEST), 9) + 0.0, float)


def summarise(runs: Floats, task: Task | None, rules: RuleSet) -> Floats:
    """(..., trials, 4) to (..., 4). For trust, the task column holds the mean rating of the run, or NaN."""
    runs = np.clip(np.asarray(runs, float), -LARGEST, LARGEST)
    if runs.shape[-2] == 0:
        return np.full((*runs.shape[:-2], len(COLUMNS)), np.nan)
    failed = np.isnan(runs[..., ACCURACY])
    runs = np.where(failed[..., None], np.nan, runs)
    if task == Task.TRUST:
        chosen = representative(runs[..., ACCURACY])
        summary = np.take_along_axis(runs, chosen[..., None, None], axis=-2)[..., 0, :]
    elif rules.summary == "median":
        summary = _median_with_failures_worst(runs)
        if task == Task.SOLUTION:
            summary[..., TASK] = np.nan_to_num(runs[..., TASK]).mean(axis=-1)
        summary[2 * failed.sum(axis=-1) >= failed.shape[-1]] = np.nan
    else:
        summary = mean_of_known(runs, axis=-2)

    summary = comparable(summary)
    summary[..., ACCURACY] = np.round(summary[..., ACCURACY], 3) + 0.0
    if task is None:
        summary[..., TASK] = np.nan
    elif task == Task.ACCURACY and rules.rounds_accuracy_task:
        summary[..., TASK] = np.round(summary[..., TASK], 3) + 0.0
    return summary


def representative(r2: Floats) -> NDArray[np.intp]:
    """The trial of the lower-median run along the last axis: failures (NaN) worst, ties in trial order.

    Where half or more failed, that run is a failed one, and there is nothing to rate.
    """
    r2 = np.asarray(r2, float)
    order = np.argsort(np.where(np.isnan(r2), -np.inf, comparable(r2)), axis=-1, kind="stable")
    return order[..., (r2.shape[-1] - 1) // 2]


def mean_of_known(values: Floats, axis: int) -> Floats:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(axis=axis) / known.sum(axis=axis)


def _median_with_failures_worst(runs: Floats) -> Floats:
    # NaN sorts last, so best comes first.
    ordered = np.sort(runs * -DIRECTION, axis=-2)
    trials = runs.shape[-2]
    return (ordered[..., (trials - 1) // 2, :] + ordered[..., trials // 2, :]) / 2 * -DIRECTION
