"""A track's standings from an archive's result files and ratings alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from app.faults import Refusal
from app.formats.competitions.spec import TrackSpec
from app.formats.results.archive import RATINGS, Archive, ArchivedEntry, Ratings, results_folder
from app.formats.results.srbench_2022 import ImportedRun, read_result
from app.judging.outcomes import Outcome, Task
from app.judging.problem import Floats
from app.judging.ranking.qualification import qualify
from app.judging.ranking.ranks import Counts, rank
from app.judging.ranking.summaries import ACCURACY, COLUMNS, summarise
from app.judging.rules import RuleSet
from app.leaderboard.standings.summaries import formula_key

Report = Callable[[str, str], None]  # a path, and what is wrong with that file
Values = tuple[float | None, ...]


@dataclass(frozen=True, eq=False)
class Recomputed:
    entries: list[ArchivedEntry]  # without the baseline
    places: Counts
    scores: Floats
    dataset_scores: Floats
    values: Floats
    ranks: Floats
    counts: Counts  # (entries, datasets, 2): runs finished, and runs in all
    rules_versions: Counter[int]  # how many runs each version of the rules scored


def recompute(archive: Archive, track: TrackSpec, rules: RuleSet, report: Report) -> Recomputed:
    """A file that cannot be read is reported, and left out."""
    everyone = [archive.entries[key] for key in archive.tracks[track.slug][1].entries]
    tasks = [dataset.task for dataset in track.datasets]
    reader = _Reader(archive, track, report)
    values = np.full((len(everyone), len(tasks), len(COLUMNS)), np.nan)
    counts = np.zeros((len(everyone), len(tasks), 2), np.int64)
    for row, entry in enumerate(everyone):
        for column, trials in enumerate(reader.trials_of(entry)):
            runs = np.array([trials[trial] for trial in sorted(trials)], float).reshape(-1, len(COLUMNS))
            values[row, column] = summarise(runs, tasks[column], rules)
            counts[row, column] = (~np.isnan(runs[:, ACCURACY])).sum(), len(runs)

    shown = np.array([entry.role != "baseline" for entry in everyone], bool)
    entries = [entry for entry in everyone if entry.role != "baseline"]
    baselines, values, counts = values[~shown, :, ACCURACY], values[shown], counts[shown]
    ranked = [entry.role == "ranked" for entry in entries]
    versions = reader.rules_versions
    if not entries or not tasks:
        places = counts[:0, :0].ravel()
        return Recomputed([], places, np.zeros(0), values[..., 0], values, values, counts, versions)
    if track.kind == "ranked":
        found = rank(values, tasks, rules, track.criteria, track.aggregate, ranked)
        return Recomputed(
            entries, found.places, found.scores, found.dataset_scores, values, found.ranks, counts, versions
        )
    if len(baselines) != 1:
        raise Refusal(f"The qualification {track.slug} needs one baseline, and has {len(baselines)}.")
    passed, unranked = qualify(values[..., ACCURACY], baselines[0], ranked), np.full(values.shape, np.nan)
    scores, results = passed.scores.astype(float), passed.results.astype(float)
    return Recomputed(entries, passed.places, scores, results, values, unranked, counts, versions)


class _Reader:
    def __init__(self, archive: Archive, track: TrackSpec, report: Report) -> None:
        self.archive, self.track, self.report = archive, track, report
        self.columns = {each.label: at for at, each in enumerate(archive.tracks[track.slug][1].datasets)}
        self.rules_versions: Counter[int] = Counter()
        self.trust = {
            (rated.dataset, formula_key(rated.formula)): fmean(rated.ratings)
            for rated in archive.parsed(RATINGS, Ratings).formulas
            if rated.track == track.slug
        }

    def trials_of(self, entry: ArchivedEntry) -> Sequence[dict[int, Values]]:
        """For each dataset, the criteria by trial."""
        found: list[dict[int, Values]] = [{} for _ in self.track.datasets]
        for path in self.archive.results.get(results_folder(self.track.slug, entry.id), []):
            try:
                run, fields = read_result(self.archive.read(path), path)
            except Refusal as refusal:
                self.report(path, str(refusal))
                continue
            column = self.columns.get(run.dataset)
            if column is None or run.entry != entry.label:
                self.report(path, f"It is no run of {entry.label} on a dataset of this track.")
            elif run.trial in found[column]:
                self.report(path, f"Another file also holds trial {run.trial + 1} on {run.dataset}.")
            else:
                if (run.r2 is not None) != (fields.get("outcome") == Outcome.FINISHED):
                    self.report(path, "Its outcome and its r2_test disagree on whether it finished.")
                if (version := self.archive.rules_version(fields)) is not None:
                    self.rules_versions[version] += 1
                elif run.r2 is not None and not self.archive.manifest.imported:
                    self.report(path, "It does not say which version of the rules scored it.")
                task_score = self._task_score(run, self.track.datasets[column].task, path)
                found[column][run.trial] = run.r2, run.simplicity, task_score, run.hessian
        return found

    def _task_score(self, run: ImportedRun, task: Task | None, path: str) -> float | None:
        if task == Task.ACCURACY and run.task_score is None:
            return run.r2
        if task != Task.TRUST or run.r2 is None or self.archive.manifest.imported:
            return run.task_score
        rating = self.trust.get((run.dataset, formula_key(run.formula or "")))
        if rating != run.task_score:
            self.report(path, f"Its task_score is {run.task_score}, but {RATINGS} gives {rating}.")
        return rating
