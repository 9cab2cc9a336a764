"""srarena rank: standings from a table of runs, from SRBench's results, or from a results archive."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from rich.cells import cell_len, set_cell_size

from app.datasets.table_header import find_grid
from app.datasets.table_rows import open_sheet
from app.datasets.tables import about
from app.exports.text import one_line
from app.faults import Refusal
from app.formats.competitions.spec import TrackSettings
from app.formats.results.archive import is_archive, open_archive
from app.formats.results.collected import of_study
from app.formats.results.published import (
    criteria_of,
    holds_result_files,
    is_published_table,
    read_published,
    require_rankable,
)
from app.formats.results.runs_table import read_runs
from app.formats.results.study import find_study
from app.formats.validation import validated
from app.judging.criteria import CRITERIA
from app.judging.metrics import known
from app.judging.problem import Floats
from app.judging.ranking.by_criterion import criterion_standings, leading_criterion
from app.judging.ranking.run_records import RunRecord, rank_runs
from app.judging.ranking.standings import with_implied_task_score
from app.judging.ranking.summaries import COLUMNS
from app.judging.rule_sets import RULE_SETS, STANDARD, RuleSet, rule_set


class _Row(NamedTuple):
    place: int
    entry: str
    score: float | None
    runs: int
    failed: int
    criteria: dict[str, float | None]
    ranked: bool = True


class _Ranking(NamedTuple):
    rows: list[_Row]
    rules: RuleSet
    datasets: int
    ranked_on: list[str]
    tasks: Sequence[str | None]


def rank(
    runs: Annotated[
        Path, typer.Argument(help="A table of runs, SRBench's table or result files, or a results archive.")
    ],
    rules: Annotated[
        str | None,
        typer.Option(
            help=f"One of {', '.join(RULE_SETS)}. By default standard, or srbench-2021 for SRBench's tables."
        ),
    ] = None,
    criteria: Annotated[
        str | None,
        typer.Option(help=f"Any of {', '.join(CRITERIA)}. By default, those that the rules usually take."),
    ] = None,
    aggregate: Annotated[
        str | None,
        typer.Option(help="Over the datasets: mean or harmonic. By default mean, but for srbench-2023."),
    ] = None,
    track: Annotated[str | None, typer.Option(help="Which track of a results archive.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON only.")] = False,
) -> None:
    """Rank entries as the portal does.

    The table's columns are entry, dataset, trial, task, r2, simplicity and task_score,
    and one named after each further criterion that you rank on.
    SRBench's own tables, as CSV or Feather, are read as they are.
    A results archive is ranked by its own settings, except for those that you give.
    """
    given = {
        name: value for name, value in (("criteria", criteria), ("aggregate", aggregate)) if value is not None
    }
    settings = validated(TrackSettings, {"title": "Runs", **given})
    chosen = None if rules is None else rule_set(rules)
    if chosen and chosen.usual_criteria and not is_archive(runs):
        usual = {"criteria": chosen.usual_criteria, "aggregate": chosen.usual_aggregate}
        settings = validated(TrackSettings, {"title": "Runs", **usual, **given})
    with about(runs.name or str(runs)):
        if is_archive(runs):
            ranking = _of_archive(runs, track, chosen, {name: getattr(settings, name) for name in given})
        elif track:
            raise Refusal("--track is for a results archive, and this is none.")
        else:
            ranking = _of_runs(runs, chosen, settings, "criteria" in settings.model_fields_set)
    if as_json:
        fields = "entry", "place", "score", "criteria"
        print(json.dumps([{name: getattr(row, name) for name in fields} for row in ranking.rows]))
    else:
        _print_table(ranking)


def _print_table(ranking: _Ranking) -> None:
    by_itself, tasks = ranking.rules.each_criterion_by_itself, ranking.tasks
    shown = ranking.ranked_on if by_itself else []
    heads = [f"{CRITERIA[key].label_for(tasks):>8}" for key in shown] or [f"{'Score':>8}"]
    width = max(map(cell_len, ["Entry", *(row.entry for row in ranking.rows)]))
    print(f"{'Place':>5}  {'Entry':<{width}}  {'  '.join(heads)}  {'Runs':>6}  {'Failed':>6}")
    for row in ranking.rows:
        place, name = row.place if row.ranked else f"({row.place})", set_cell_size(row.entry, width)
        values = [row.criteria.get(key) for key in shown] or [row.score]
        cells = (f"{_shown(value):>{len(head)}}" for value, head in zip(values, heads, strict=True))
        print(f"{place:>5}  {name}  {'  '.join(cells)}  {row.runs:>6}  {row.failed:>6}")
    leading = CRITERIA[leading_criterion(ranking.ranked_on, tasks)].label_for(tasks)
    order = f"Places go by {leading}." if by_itself else "A higher score is better."
    print(f"\nRules: {ranking.rules.name}. Datasets: {ranking.datasets}. {order}")


def _shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if abs(value) < 1000 else f"{value:.0f}"


def _of_runs(path: Path, rules: RuleSet | None, settings: TrackSettings, has_criteria: bool) -> _Ranking:
    records: Sequence[RunRecord]
    are_files, criteria = holds_result_files(path), list(settings.criteria)
    if path.is_dir() and (study := find_study(path)):
        results = of_study(study)
        records, rules = results.runs, rules or rule_set(results.rules)
        criteria = criteria if has_criteria else list(results.track.criteria)
    elif are_files or is_published_table(find_grid(open_sheet(path))):
        records, rules = read_published(path), rules or (STANDARD if are_files else rule_set("srbench-2021"))
        require_rankable(records, rules)
        criteria = criteria if has_criteria else criteria_of(records, rules)
    else:
        records, rules = read_runs(path, criteria), rules or STANDARD
    scores = [with_implied_task_score(record.scores, record.task) for record in records]
    measured = {key for each in scores for key, value in each.items() if value is not None}
    if lacking := sorted(set(criteria) - set(COLUMNS) - measured):
        raise Refusal(f"No run has a score for {lacking[0]}.")
    ranked = rank_runs(records, rules, criteria, settings.aggregate)
    whole = rank_runs(records, rules, [*criteria, *measured], settings.aggregate)
    summaries = dict(
        zip(ranked.entries, _summaries(whole.summaries, ranked.tasks, [*criteria, *measured]), strict=True)
    )
    made = Counter(record.entry for record in records)
    failed = Counter(record.entry for record in records if not record.scores)
    rows = [
        _Row(**row, runs=made[row["entry"]], failed=failed[row["entry"]], criteria=summaries[row["entry"]])
        for row in ranked.table()
    ]
    return _Ranking(rows, rules, len(ranked.datasets), criteria, ranked.tasks)


def _summaries(
    values: Floats, tasks: Sequence[str | None], criteria: Sequence[str]
) -> list[dict[str, float | None]]:
    """For each entry, its value over the datasets of every criterion that some entry has one of."""
    found = criterion_standings(values, tasks, criteria)
    kept = [(at, key) for at, key in enumerate(found.columns) if found.datasets[:, at].any()]
    return [{key: known(row[at]) for at, key in kept} for row in found.values]


def _of_archive(path: Path, slug: str | None, rules: RuleSet | None, changes: dict[str, Any]) -> _Ranking:
    from app.exports.recomputing import recompute

    def refuse(file: str, message: str) -> None:
        raise Refusal(message if file in message else f"{file}: {message}")

    with open_archive(path) as archive:
        slugs = list(archive.tracks)
        if (slug := slug or (slugs[0] if len(slugs) == 1 else None)) not in archive.tracks:
            raise Refusal(f"Choose one of its tracks with --track: {', '.join(slugs)}.")
        track, rules = (
            archive.tracks[slug][0].model_copy(update=changes),
            rules or rule_set(archive.spec.rules),
        )
        found = recompute(archive, track, rules, refuse)
    tasks = [dataset.task for dataset in track.datasets]
    columns = found.places.tolist(), map(known, found.scores), found.counts.sum(axis=1).tolist()
    summaries = _summaries(found.values, tasks, track.criteria)
    rows = [
        _Row(place, one_line(entry.label), score, runs, runs - finished, own, entry.role == "ranked")
        for entry, own, place, score, (finished, runs) in zip(found.entries, summaries, *columns, strict=True)
    ]
    return _Ranking(sorted(rows, key=lambda row: row[:2]), rules, len(tasks), list(track.criteria), tasks)
