"""srarena rank: standings from a table of runs or from 2022 result files."""

import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tarfile import is_tarfile
from typing import Annotated, Any, NamedTuple

import typer
from rich.cells import cell_len, set_cell_size

from app.datasets.tables import about
from app.exports.text import one_line
from app.faults import Refusal
from app.formats.competitions.spec import TrackSettings
from app.formats.results.archive import is_archive, open_archive
from app.formats.results.runs_table import read_runs
from app.formats.results.srbench_2022 import read_results
from app.formats.validation import validated
from app.judging.criteria import CRITERIA
from app.judging.ranking.run_records import RunRecord, rank_runs
from app.judging.ranking.summaries import COLUMNS
from app.judging.rule_sets import RULE_SETS, STANDARD, RuleSet, rule_set


class _Row(NamedTuple):
    place: int
    entry: str
    score: float
    runs: int
    failed: int
    ranked: bool = True


class _Ranking(NamedTuple):
    rows: list[_Row]
    rules: RuleSet
    datasets: int


def rank(
    runs: Annotated[
        Path, typer.Argument(help="A table of runs, 2022 result files (folder or zip), or a results archive.")
    ],
    rules: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(RULE_SETS)}; by default the first.")
    ] = None,
    criteria: Annotated[
        str | None,
        typer.Option(help=f"Any of {', '.join(CRITERIA)}; by default the first three."),
    ] = None,
    aggregate: Annotated[
        str | None, typer.Option(help="Over the datasets: mean (the default) or harmonic.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Which track of a results archive.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON only.")] = False,
) -> None:
    """Rank entries as the portal does.

    The table's columns are entry, dataset, trial, task, r2, simplicity and task_score,
    and one named after each further criterion that you rank on.
    A results archive is ranked by its own settings, except for those that you give.
    """
    given = {
        name: value for name, value in (("criteria", criteria), ("aggregate", aggregate)) if value is not None
    }
    settings = validated(TrackSettings, {"title": "Runs", **given})
    chosen = None if rules is None else rule_set(rules)
    with about(runs.name or str(runs)):
        if is_archive(runs):
            ranking = _of_archive(runs, track, chosen, {name: getattr(settings, name) for name in given})
        elif track:
            raise Refusal("--track is for a results archive, and this is none.")
        else:
            ranking = _of_runs(runs, chosen or STANDARD, settings)
    if as_json:
        print(
            json.dumps([{"entry": row.entry, "place": row.place, "score": row.score} for row in ranking.rows])
        )
        return
    width = max(map(cell_len, ["Entry", *(row.entry for row in ranking.rows)]))
    print(f"{'Place':>5}  {'Entry':<{width}}  {'Score':>8}  {'Runs':>6}  {'Failed':>6}")
    for row in ranking.rows:
        place, name = row.place if row.ranked else f"({row.place})", set_cell_size(row.entry, width)
        print(f"{place:>5}  {name}  {row.score:>8.3f}  {row.runs:>6}  {row.failed:>6}")
    print(f"\nRules: {ranking.rules.name}. Datasets: {ranking.datasets}. A higher score is better.")


def _of_runs(path: Path, rules: RuleSet, settings: TrackSettings) -> _Ranking:
    records: Sequence[RunRecord] = (
        read_results(path) if _holds_result_files(path) else read_runs(path, settings.criteria)
    )
    for key in sorted(set(settings.criteria) - set(COLUMNS)):
        if not any(key in record.more_scores for record in records):
            raise Refusal(f"No run has a score for {key}.")
    ranked = rank_runs(records, rules, settings.criteria, settings.aggregate)
    made = Counter(record.entry for record in records)
    failed = Counter(record.entry for record in records if record.r2 is None)
    rows = [_Row(**row, runs=made[row["entry"]], failed=failed[row["entry"]]) for row in ranked.table()]
    return _Ranking(rows, rules, len(ranked.datasets))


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
    columns = found.places.tolist(), found.scores.tolist(), found.counts.sum(axis=1).tolist()
    rows = [
        _Row(place, one_line(entry.label), score, runs, runs - finished, entry.role == "ranked")
        for entry, place, score, (finished, runs) in zip(found.entries, *columns, strict=True)
    ]
    return _Ranking(sorted(rows), rules, len(track.datasets))


def _holds_result_files(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    try:
        if not zipfile.is_zipfile(path):
            return is_tarfile(path)
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" not in archive.namelist()
    except (zipfile.BadZipFile, EOFError):
        return False  # the table reader says what is wrong with it
