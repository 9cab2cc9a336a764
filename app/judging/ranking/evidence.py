"""What a bootstrap lets a board claim. It only redraws what was seen, so few datasets make it too sure."""

import math
from dataclasses import dataclass

import numpy as np

from app.judging.problem import Floats, Mask
from app.judging.ranking.ranks import Counts
from app.judging.ranking.summaries import comparable
from app.judging.ranking.uncertainty import ALPHA, Bootstrap

# Of two equal entries, one wins all of n datasets with a chance of 2 / 2**n. No exact test of their
# differences gives a smaller p-value, so with fewer datasets than this, none reaches ALPHA.
FEWEST_DATASETS = math.ceil(math.log2(2 / ALPHA))
CLEAR_SHARE = 1 - ALPHA / 2


@dataclass(frozen=True, eq=False)
class Claims:
    """They agree with each other: no interval or chance is surer than `clearly_ahead`."""

    clearly_ahead: Mask  # (entries, entries): the row of the column
    best_places: Counts
    worst_places: Counts
    chance_of_first: Floats  # all NaN where one would single out an entry that is not clearly ahead


def datasets_that_count(dataset_scores: Floats) -> int:
    return int((~np.isnan(dataset_scores)).any(axis=0).sum())


def datasets_that_differ(own: Floats, others: Floats) -> Counts:
    """From comparable scores. A tie is no evidence, nor is a dataset that either entry's score leaves out."""
    return np.asarray((np.abs(own - others) > 0).sum(axis=-1), np.int64)


def claims_of(drawn: Bootstrap, dataset_scores: Floats, places: Counts) -> Claims:
    """For the ranked entries, with their scores of shape (entries, datasets)."""
    scores, entries = paired_scores(dataset_scores), len(places)
    differ = np.array([datasets_that_differ(own, scores) for own in scores]).reshape(entries, entries)
    # A tie counts half for each, as it does in the chance of being first.
    share = np.round((1 + drawn.ahead - drawn.ahead.T) / 2, 9)
    clear = (share >= CLEAR_SHARE) & (differ >= FEWEST_DATASETS) & (places[:, None] < places)
    overstated = (np.round(drawn.chance_of_first, 3) >= CLEAR_SHARE) & (clear.sum(axis=1) < entries - 1)
    return Claims(
        clearly_ahead=clear,
        best_places=np.minimum(drawn.best_places, 1 + clear.sum(axis=0)),
        worst_places=np.maximum(drawn.worst_places, entries - clear.sum(axis=1)),
        chance_of_first=np.where(overstated.any(), np.nan, drawn.chance_of_first),
    )


def paired_scores(dataset_scores: Floats) -> Floats:
    """To compare entries dataset by dataset. An entry with no score at all has 0, as on the board."""
    return comparable(np.where(np.isnan(dataset_scores).all(axis=1, keepdims=True), 0, dataset_scores))


def shared_scores(dataset_scores: Floats) -> Floats:
    """For Friedman's test, which needs every entry on every dataset: the others are left out."""
    scores = paired_scores(dataset_scores)
    return scores[:, ~np.isnan(scores).any(axis=0)]
