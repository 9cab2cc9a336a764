"""srarena rank: standings from a table of runs or from 2022 result files."""

import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tarfile import is_tarfile
from typing import Annotated

import typer
from rich.cells import cell_len, set_cell_size

from app.formats.competition import TrackSettings
from app.formats.results_2022 import read_results
from app.formats.runs_table import read_runs
from app.formats.tables import about
from app.formats.validation import validated
from app.judging.rules import rule_set
from app.judging.run_records import RunRecord, rank_runs


def rank(
    runs: Annotated[
        Path, typer.Argument(help="A table of runs, or a folder or archive of 2022 result files.")
    ],
    rules: Annotated[str, typer.Option(help="standard or srbench-2022.")] = "standard",
    criteria: Annotated[
        str, typer.Option(help="Any of accuracy, simplicity, task and hessian.")
    ] = "accuracy,simplicity,task",
    aggregate: Annotated[str, typer.Option(help="Over the datasets: mean or harmonic.")] = "mean",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON only.")] = False,
) -> None:
    """Rank entries as the portal does.

    The table's columns are entry, dataset, trial, task, r2, simplicity and task_score.
    """
    chosen = rule_set(rules)
    track = validated(TrackSettings, {"title": "Runs", "criteria": criteria, "aggregate": aggregate})
    with about(runs.name or str(runs)):
        records: Sequence[RunRecord] = read_results(runs) if _holds_result_files(runs) else read_runs(runs)
        ranked = rank_runs(records, chosen, track.criteria, track.aggregate)
    if as_json:
        print(json.dumps(ranked.table()))
        return
    made = Counter(record.entry for record in records)
    failed = Counter(record.entry for record in records if record.r2 is None)
    width = max(map(cell_len, ["Entry", *ranked.entries]))
    print(f"{'Place':>5}  {'Entry':<{width}}  {'Score':>8}  {'Runs':>6}  {'Failed':>6}")
    for row in ranked.table():
        entry, name = row["entry"], set_cell_size(row["entry"], width)
        print(f"{row['place']:>5}  {name}  {row['score']:>8.3f}  {made[entry]:>6}  {failed[entry]:>6}")
    print(f"\nRules: {chosen.name}. Datasets: {len(ranked.datasets)}. A higher score is better.")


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
