"""One value for each criterion over all of an entry's datasets, to show beside its score."""

from collections.abc import Sequence

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.problem import Floats, Mask
from app.judging.ranking.summaries import ACCURACY, directions


def medians_over_datasets(
    summaries: Floats,
    counted: Mask,
    tasks: Sequence[str | None],
    columns: Sequence[str],
    missing_is_worst: bool,
) -> Floats:
    """(entries, datasets, columns) to (entries, columns), over the (datasets, columns) that are `counted`.

    As in the ranking, no value is worse than any, so the median is NaN where half or more have none.
    A dataset without a summary is left out unless `missing_is_worst`.
    """
    if not len(tasks):
        return np.full((len(summaries), len(columns)), np.nan)
    takes_part = counted & (missing_is_worst | ~np.isnan(summaries[..., [ACCURACY]]))
    count, worse = takes_part.sum(axis=1, keepdims=True), -directions(columns)
    ordered = np.sort(np.where(takes_part, summaries * worse, np.nan), axis=1)  # NaN sorts last
    low, high = (np.take_along_axis(ordered, middle, axis=1) for middle in ((count - 1) // 2, count // 2))
    medians = (low + high)[:, 0] / 2 * worse + 0.0
    return np.where([CRITERIA[key].has_one_scale(tasks) for key in columns], medians, np.nan)
