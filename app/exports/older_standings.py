"""Late and guest entries as archives before format 3 state them: each ranked as if it alone had joined."""

from dataclasses import replace

import numpy as np

from app.exports.recomputing import Recomputed
from app.formats.competitions.spec import TrackSpec
from app.formats.results.archive import Archive
from app.judging.ranking.ranks import rank
from app.judging.ranking.summaries import TASK
from app.judging.rule_sets import RuleSet


def joins_outsiders(archive: Archive, track: TrackSpec, found: Recomputed) -> bool:
    outsiders = any(entry.role != "ranked" for entry in found.entries)
    return archive.manifest.format < 3 and track.kind == "ranked" and outsiders


def with_outsiders_joined(track: TrackSpec, rules: RuleSet, found: Recomputed) -> Recomputed:
    tasks = [dataset.task for dataset in track.datasets]
    ranked = np.array([entry.role == "ranked" for entry in found.entries], bool)
    # An outsider's rating did not make trust count on a dataset.
    values = found.values.copy()
    values[np.isnan(found.ranks[..., TASK]), TASK] = np.nan
    arrays = {name: getattr(found, name).copy() for name in ("places", "scores", "dataset_scores", "ranks")}
    for row in np.flatnonzero(~ranked):
        joined = rank(values[[*np.flatnonzero(ranked), row]], tasks, rules, track.criteria, track.aggregate)
        for name, array in arrays.items():
            array[row] = getattr(joined, name)[-1]
    return replace(found, **arrays)
