"""The report's tables with a row for each entry."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.judging.criteria import CRITERIA
from app.judging.metrics import known, mean_of_known
from app.judging.outcomes import Criterion
from app.judging.ranking.summaries import TASK
from app.leaderboard import uncertainty_text
from app.leaderboard.analysis.pairwise import Metric, findings
from app.leaderboard.analysis.rates import Rates
from app.leaderboard.board import Board
from app.studies.report.cells import cells_of, name_of
from app.studies.report.parts import Cell, Table
from app.studies.report.quartiles import Quartiles
from app.wording import counted, listed


def standings(board: Board, quartiles: Quartiles) -> Table:
    keys = [key for key in board.criteria if board.has_median(key) and key != Criterion.SIMPLICITY]
    shown = keys if "nodes" in keys else [*keys[:1], "nodes", *keys[1:]]
    extra = {"nodes": quartiles.overall_nodes}
    if Criterion.TASK in keys and not board.leading:  # the board has its median, which for a rate says little
        scores = board.table.values[:, [task is not None for task in board.tasks], TASK]
        is_rate = CRITERIA[Criterion.TASK].over_datasets_for(board.tasks) == "mean"
        counted_scores = scores if board.leaves_failures_out else np.nan_to_num(scores)
        extra |= {Criterion.TASK: mean_of_known(counted_scores, axis=1)} if is_rate else {}
    records: list[dict[str, Any]] = [
        {"place": entry.place, "entry": name_of(board, entry.index), "score": entry.score}
        | dict(zip(("best_place", "worst_place"), entry.interval or (None, None), strict=True))
        | {"chance_of_first": entry.chance_of_first}
        | {key: mark.value for key, mark in entry.criteria.items()}
        | {str(key): known(values[entry.index]) for key, values in extra.items()}
        | {"runs_finished": entry.runs_finished, "runs": entry.runs}
        for entry in board.entries
    ]
    columns = [cells_of([each[key] for each in records], key) for key in shown]
    head = [CRITERIA[key].label_for(board.tasks) for key in shown]
    if not board.leading:
        columns, head = [cells_of([each["score"] for each in records], None), *columns], ["Score", *head]
    if board.current_uncertainty:
        spans = [dict.fromkeys(map(str, entry.interval or "–")) for entry in board.entries]
        columns, head = [[Cell("–".join(span)) for span in spans], *columns], ["Likely place", *head]
    rows = [
        [
            Cell(f"({entry.place})" if entry.unranked else str(entry.place)),
            Cell(name_of(board, entry.index)),
            *cells,
            Cell(f"{entry.runs_finished}/{entry.runs}"),
        ]
        for entry, *cells in zip(board.entries, *columns, strict=True)
    ]
    return Table(
        "standings", "Standings", _how_ranked(board), ["Place", "Entry", *head, "Finished"], rows, records, 2
    )


def rates(board: Board, rows: Sequence[int], found: Rates) -> Table:
    names = [name_of(board, row) for row in rows]
    columns = [cells_of(list(map(known, own)), "exact", as_percent=True) for own in found.rates.T]
    records = [
        {"entry": name, "noise": level, "rate": known(rate)}
        for name, own in zip(names, found.rates, strict=True)
        for level, rate in zip(found.levels, own, strict=True)
    ]
    return Table(
        f"{found.key}-rates",
        found.label,
        f"{found.description} It is the mean over the problems, at each level of noise.",
        ["Entry", *(f"Noise {level:g}" if level else "No noise" for level in found.levels)],
        [[Cell(name), *cells] for name, *cells in zip(names, *columns, strict=True)],
        records,
    )


def pairwise(board: Board, rows: list[int], metrics: list[Metric]) -> Table:
    said, records = [], []
    for row, own in findings(metrics, rows).items():
        for words, others in own.items():
            name, names = name_of(board, row), [name_of(board, other) for other in others]
            text = (
                f"is {words} than {listed(names)}."
                if words
                else f"is not shown to differ from {listed(names)}."
            )
            said.append([Cell(name), Cell(text)])
            records += [{"entry": name, "is": words, "than": other} for other in names]
    caption = (
        "Wilcoxon's signed-rank test over the problems, for each pair on "
        f"{listed([each.label.lower() for each in metrics])}, "
        "at 5% divided by the number of pairs. A missing result counts as the worst value."
    )
    if weak := [metric for metric in metrics if metric.has_too_few_datasets]:
        needed, had = weak[0].datasets_needed, weak[0].datasets
        caption += f" Among these entries it takes {needed} problems to show a difference, and not {had}."
    if len({dataset.noise for dataset in board.datasets}) > 1:
        caption += " A problem counts once for each level of noise, which makes the tests too sure."
    return Table("pairwise", "Pairwise tests", caption, ["Entry", "Finding"], said, records, has_prose=True)


def _how_ranked(board: Board) -> str:
    if board.leading:
        leading = CRITERIA[board.leading].label_for(board.tasks).lower()
        how = f"Places go by {leading}. Over the problems, rates are means and other values are medians."
    else:
        ranked_on = listed([CRITERIA[key].label_for(board.tasks).lower() for key in board.criteria])
        how = (
            f"Entries are ranked on {ranked_on} for each of {counted(len(board.datasets), 'dataset')}. "
            f"The score, from {board.rank_range[0]} to {board.rank_range[1]}, combines those ranks, and "
            "higher is better. Over the datasets, rates are means and other values are medians."
        )
    likely = "The likely place is a 95% bootstrap interval." if board.current_uncertainty else ""
    return " ".join(filter(None, (how, likely, uncertainty_text.verdict(board))))
