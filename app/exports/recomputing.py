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
from app.judging.criteria.jury import JURY
from app.judging.outcomes import Criterion, Outcome
from app.judging.problem import Floats
from app.judging.ranking.ranks import Counts
from app.judging.ranking.standings import Scores, standings_of, summarise_cells, with_implied_task_score
from app.judging.ranking.summaries import ACCURACY, columns_for
from app.judging.rule_sets import RuleSet
from app.judging.tasks import is_rated
from app.leaderboard.standings.jury_scores import jury_mean
from app.leaderboard.standings.ratings import formula_key

Report = Callable[[str, str], None]  # a path, and what is wrong with that file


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
    columns: tuple[str, ...]  # the criteria along the last axis of `values` and `ranks`


def recompute(archive: Archive, track: TrackSpec, rules: RuleSet, report: Report) -> Recomputed:
    """A file that cannot be read is reported, and left out."""
    everyone = [archive.entries[key] for key in archive.tracks[track.slug][1].entries]
    tasks = [dataset.task for dataset in track.datasets]
    reader = _Reader(archive, track, report)
    columns, shape = columns_for(track.criteria), (len(everyone), len(tasks))
    values, counts = np.empty((*shape, len(columns))), np.empty((*shape, 2), np.int64)
    for row, entry in enumerate(everyone):
        cells = [[trials[trial] for trial in sorted(trials)] for trials in reader.trials_of(entry)]
        summarised = summarise_cells(cells, tasks, rules, columns)
        values[row], counts[row] = summarised.values, summarised.counts

    shown = np.array([entry.role != "baseline" for entry in everyone], bool)
    entries = [entry for entry in everyone if entry.role != "baseline"]
    baselines, values, counts = values[~shown, :, ACCURACY], values[shown], counts[shown]
    ranked = [entry.role == "ranked" for entry in entries]
    versions = reader.rules_versions
    if not entries or not tasks:
        places = counts[:0, :0].ravel()
        return Recomputed([], places, np.zeros(0), values[..., 0], values, values, counts, versions, columns)
    baseline = None
    if track.kind == "qualification":
        if len(baselines) != 1:
            raise Refusal(f"The qualification {track.slug} needs one baseline, and has {len(baselines)}.")
        baseline = baselines[0]
    found = standings_of(values, tasks, rules, track.criteria, track.aggregate, ranked, baseline)
    return Recomputed(
        entries,
        found.places,
        found.scores,
        found.dataset_scores,
        values,
        found.ranks,
        counts,
        versions,
        columns,
    )


class _Reader:
    def __init__(self, archive: Archive, track: TrackSpec, report: Report) -> None:
        self.archive, self.track, self.report = archive, track, report
        self.columns = {each.label: at for at, each in enumerate(archive.tracks[track.slug][1].datasets)}
        self.rules_versions: Counter[int] = Counter()
        ratings = archive.parsed(RATINGS, Ratings)
        self.trust = {
            (rated.dataset, formula_key(rated.formula)): fmean(rated.ratings)
            for rated in ratings.formulas
            if rated.track == track.slug
        }
        self.jury = {
            each.entry: jury_mean(each.scores) for each in ratings.juries if each.track == track.slug
        }

    def trials_of(self, entry: ArchivedEntry) -> Sequence[dict[int, Scores]]:
        """For each dataset, the criteria by trial."""
        found: list[dict[int, Scores]] = [{} for _ in self.track.datasets]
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
                if bool(run.scores) != (fields.get("outcome") == Outcome.FINISHED):
                    self.report(path, "Its outcome and its r2_test disagree on whether it finished.")
                if (version := self.archive.rules_version(fields)) is not None:
                    self.rules_versions[version] += 1
                elif run.r2 is not None and not (self.archive.manifest.imported or entry.source):
                    self.report(path, "It does not say which version of the rules scored it.")
                if run.scores and (said := run.scores.get(JURY)) != (mean := self.jury.get(entry.id)):
                    self.report(path, f"Its jury score is {said}, but {RATINGS} gives {mean}.")
                found[column][run.trial] = self._scores(run, self.track.datasets[column].task, path)
        return found

    def _scores(self, run: ImportedRun, task: str | None, path: str) -> Scores:
        if not is_rated(task) or run.r2 is None or self.archive.manifest.imported:
            return with_implied_task_score(run.scores, task)
        rating = self.trust.get((run.dataset, formula_key(run.formula or "")))
        if rating != run.task_score:
            self.report(path, f"Its task_score is {run.task_score}, but {RATINGS} gives {rating}.")
        return {**run.scores, Criterion.TASK: rating}
