"""The report's tables with a row for each problem."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.formats.results.collected import Results
from app.formats.results.srbench_2022 import ImportedRun
from app.judging.metrics import known
from app.judging.outcomes import Task
from app.judging.problem import Floats
from app.judging.ranking.summaries import ACCURACY, TASK
from app.leaderboard.board import Board
from app.studies.report.cells import cells_of, name_of
from app.studies.report.parts import Cell, Table
from app.studies.report.quartiles import Quartiles
from app.web.filters import number

_NAMES = {"accuracy": "accuracy", "nodes": "size", "task": "solutions"}


def by_problem(board: Board, quartiles: Quartiles) -> Iterator[Table]:
    values = board.table.values
    summary = "mean" if board.rules.summary == "mean_of_finished" else "median"
    solved = np.where([task == Task.SOLUTION for task in board.tasks], values[..., TASK], np.nan)
    for key, own, spread, caption in (
        (
            "accuracy",
            values[..., ACCURACY],
            quartiles.accuracy_range,
            f"The {summary} test R² over the seeds.",
        ),
        ("nodes", quartiles.nodes, quartiles.nodes_range, "The median number of nodes over the seeds."),
        ("task", solved, solved * np.nan, "The share of the seeds on which the true formula was found."),
    ):
        if not np.isnan(own).all():
            yield _by_problem(board, key, own, spread, caption)


def formulas(board: Board, results: Results) -> Table:
    best: dict[tuple[str, str], ImportedRun] = {}
    for run in sorted((run for run in results.runs if run.formula and run.r2 is not None), key=_merit):
        best[run.dataset, run.entry] = run
    records: list[dict[str, Any]] = []
    rows = []
    for spec in results.track.datasets:
        found = [
            _record(best[key]) for entry in board.table.entries if (key := (spec.name, entry.name)) in best
        ]
        if found and spec.true_formula:
            truth = {"problem": spec.name, "entry": "True formula", "formula": spec.true_formula}
            found.insert(0, dict.fromkeys(found[0]) | truth)
        records += found
        rows += [_row(record, is_first=record is found[0]) for record in found]
    caption = (
        "Each entry's formula with the highest test R² over the seeds, which flatters it. Numbers are "
        "shortened to 4 digits, and formulas.csv has them whole."
    )
    head = ["Problem", "Entry", "R²", "Nodes", "Formula"]
    return Table(
        "formulas", "Best formulas", caption, head, rows, records, labels=2, has_prose=True, has_groups=True
    )


def _by_problem(board: Board, key: str, values: Floats, spreads: Floats, caption: str) -> Table:
    """Both arrays are (entries, datasets)."""
    having = np.flatnonzero(~np.isnan(values).all(axis=1)).tolist()
    names, rows, records = [name_of(board, row) for row in having], [], []
    for at, dataset in enumerate(board.datasets):
        if key == "task" and dataset.task != Task.SOLUTION:
            continue
        own, widths = list(map(known, values[having, at])), list(map(known, spreads[having, at]))
        rows.append([Cell(dataset.label), *cells_of(own, key, widths)])
        records += [
            {"problem": dataset.label, "entry": name, key: value, "interquartile_range": width}
            for name, value, width in zip(names, own, widths, strict=True)
        ]
    if not np.isnan(spreads).all():
        caption += " The interquartile range of the finished runs is in brackets."
    caption += " The best of each row is in bold."
    name = _NAMES[key]
    return Table(name, f"{name.capitalize()} by problem", caption, ["Problem", *names], rows, records)


def _merit(run: ImportedRun) -> tuple[float, float]:
    """Of two that fit alike, the smaller is better."""
    return round(run.r2 or 0, 9), -(run.scores.get("nodes") or 0)


def _record(run: ImportedRun) -> dict[str, Any]:
    facts = {"problem": run.dataset, "entry": run.entry, "seed": run.seed, "r2": run.r2}
    formula = str(run.columns.get("scored_formula") or run.formula)
    return facts | {"nodes": run.scores.get("nodes"), "formula": formula}


def _row(record: dict[str, Any], is_first: bool) -> list[Cell]:
    return [
        Cell(record["problem"] if is_first else ""),
        Cell(record["entry"]),
        Cell("" if record["r2"] is None else number(record["r2"], 4)),
        Cell(f"{record['nodes']:g}" if record["nodes"] else ""),
        Cell(record["formula"], is_formula=True),
    ]
