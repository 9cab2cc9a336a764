"""A board as CSV, JSON or LaTeX. Each comes piece by piece, and holds only what the board does."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from app.competitions.visibility import BoardView, Viewer
from app.exports.text import latex_text, spreadsheet_text
from app.faults import Forbidden
from app.judging.criteria import CRITERIA
from app.judging.metrics import known
from app.leaderboard.board import Board, LeaderboardRow, UncertaintyState

_ROWS_ON_A_PAGE = 40


class TableFormat(StrEnum):
    CSV = "csv"
    JSON = "json"
    TEX = "tex"


class Download(NamedTuple):
    name: str
    media_type: str
    pieces: Iterator[bytes]


def table_download(viewer: Viewer, board: Board, kind: TableFormat) -> Download:
    """The pieces need no database, so they can be sent after the transaction has ended."""
    if board.view == BoardView.HIDDEN:
        raise Forbidden(f"This board is hidden until {viewer.hidden_until(board.track)}.")
    write, media_type = _WRITERS[kind]
    name = f"{viewer.competition.slug}-{board.track.slug}.{kind}"
    return Download(name, media_type, (piece.encode(errors="replace") for piece in write(viewer, board)))


def _as_csv(viewer: Viewer, board: Board) -> Iterator[str]:
    head = ["place", "entry", "team", "submission_id", "unranked", "score"]
    if board.is_qualification:
        head += ["qualified", "wins", "ties", "losses", "accuracy"]
    else:
        endings = ("", "_place", "_datasets") if board.leading else ("", "_rank")
        head += [f"{criterion}{ending}" for criterion in board.criteria for ending in endings]
        head += ["best_place", "worst_place", "chance_of_first", "ratings_missing"]
    head += ["runs_finished", "runs", "datasets_failed", "tied", "uncertainty", "awaits_rescore", "reference"]

    text = io.StringIO()
    writer = csv.DictWriter(text, head, extrasaction="ignore")
    writer.writeheader()
    for entry in board.entries:
        row = vars(entry) | {"entry": spreadsheet_text(entry.name), "team": spreadsheet_text(entry.team)}
        row["best_place"], row["worst_place"] = entry.interval or (None, None)
        row["uncertainty"] = UncertaintyState.NONE if entry.unranked else board.uncertainty_state
        row["awaits_rescore"] = bool(board.table.awaits_rescore)
        for criterion, mark in entry.criteria.items():
            row[criterion], row[f"{criterion}_rank"] = mark
        row |= {f"{key}_place": place for key, place in (entry.criterion_places or {}).items()}
        row |= {f"{key}_datasets": count for key, count in (entry.criterion_datasets or {}).items()}
        writer.writerow(row)
    yield f"\ufeff{text.getvalue()}"  # without the mark, Excel misreads UTF-8


def _as_json(viewer: Viewer, board: Board) -> Iterator[str]:
    competition = viewer.competition
    head = {
        "competition": competition.slug,
        "track": board.track.slug,
        "kind": board.track.settings.kind,
        "rules": competition.settings.rules,
        "ordered_by": board.leading,
        "imported": competition.imported,
        "view": board.view,
        "updated_at": board.updated_at and board.updated_at.isoformat(),
        "uncertainty": board.uncertainty_state,
        "awaits_rescore": board.table.awaits_rescore,
        "datasets": [
            {name: value for name, value in vars(dataset).items() if name != "id"}
            | ({"baseline": known(bar)} if board.is_qualification else {})
            for dataset, bar in zip(board.datasets, board.table.baseline.tolist(), strict=True)
        ],
    }
    yield f'{json.dumps(head).removesuffix("}")}, "entries": ['
    for entry in board.entries:
        yield f"{',' if entry.index else ''}\n{json.dumps(_described(board, entry))}"
    yield "\n]}\n"


def _described(board: Board, entry: LeaderboardRow) -> dict[str, Any]:
    table, columns = board.table, [(each, board.table.columns.index(each)) for each in board.shown_criteria]
    arrays = table.dataset_scores, table.values, table.ranks, table.counts
    own = {name: value for name, value in vars(entry).items() if name not in ("index", "evaluation_id")}
    return own | {
        "criteria": {criterion: mark._asdict() for criterion, mark in entry.criteria.items()},
        "datasets": [
            {
                "score": known(round(score, 9)),
                "values": {criterion: known(values[column]) for criterion, column in columns},
                "ranks": {criterion: known(ranks[column]) for criterion, column in columns},
                "runs_finished": finished,
                "runs": runs,
            }
            for score, values, ranks, (finished, runs) in zip(
                *(array[entry.index].tolist() for array in arrays), strict=True
            )
        ],
    }


def _as_latex(viewer: Viewer, board: Board) -> Iterator[str]:
    head = ["Place", "Entry", "Team", *([] if board.leading else ["Score"])]
    head += ["Wins", "Losses"] if board.is_qualification else []
    head += [
        latex_text(CRITERIA[criterion].label_for(board.tasks))
        + ("" if board.has_median(criterion) else " (mean rank)")
        for criterion in board.criteria
    ]
    caption = latex_text(f"{viewer.competition.settings.title}: {board.track.settings.title}.")
    caption += f" {_how_ranked(board)}"
    if any(entry.datasets_failed for entry in board.entries):
        counts = "is left out" if board.leaves_failures_out else "counts as worse than any value"
        caption += f" A dataset on which an entry failed {counts}."
    if any(entry.unranked for entry in board.entries):
        caption += " A place in brackets is where an entry outside the ranking would stand."
    if any(entry.reference == "published" for entry in board.entries):
        caption += " Published results were not run here, and had their own budgets and machines."
    if board.view == BoardView.FROZEN:
        caption += " The standings are those at the freeze."
    if board.table.awaits_rescore:
        caption += " The standings await a rescore, which may change them."
    if board.ratings_missing:
        caption += " Some ratings are missing, so the standings are provisional."
    layout, heading = "rll" + "r" * (len(head) - 3), f"\\toprule\n{' & '.join(head)} \\\\\n\\midrule\n"
    rows = "".join(f"{' & '.join(_latex_cells(board, entry))} \\\\\n" for entry in board.entries)
    if len(board) <= _ROWS_ON_A_PAGE:
        yield f"% Needs \\usepackage{{booktabs}}\n\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n"
        yield f"\\begin{{tabular}}{{{layout}}}\n{heading}{rows}"
        yield "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
    else:
        yield f"% Needs \\usepackage{{booktabs,longtable}}\n\\begin{{longtable}}{{{layout}}}\n"
        yield f"\\caption{{{caption}}} \\\\\n{heading}\\endfirsthead\n{heading}\\endhead\n"
        yield f"{rows}\\bottomrule\n\\end{{longtable}}\n"


def _how_ranked(board: Board) -> str:
    if not board.leading:
        return "A higher score is better. Each criterion is its median over the datasets."
    names = {
        key: latex_text(CRITERIA[key].label_for(board.tasks)) for key in [board.leading, *board.criteria]
    }
    ways = ", ".join(f"the {board.combined_by(key)} of {names[key]}" for key in board.criteria)
    return f"Places go by {names[board.leading]}. Over the datasets, the table gives {ways}."


def _latex_cells(board: Board, entry: LeaderboardRow) -> list[str]:
    place = f"({entry.place})" if entry.unranked else str(entry.place)
    team = entry.reference.capitalize() if entry.reference else entry.team
    cells = [place, latex_text(entry.name), latex_text(team)]
    if board.is_qualification:
        cells += [_latex_number(entry.score, 0), str(entry.wins), str(entry.losses)]
    elif not board.leading:
        cells += [_latex_number(entry.score, 3)]
    return cells + [
        _latex_number(mark.value, CRITERIA[criterion].decimals)
        if board.has_median(criterion)
        else _latex_number(mark.rank, 2)
        for criterion, mark in entry.criteria.items()
    ]


def _latex_number(value: float | None, decimals: int | None) -> str:
    if value is None:
        return "--"
    if abs(value) < 1e6:
        return f"${value:z.{3 if decimals is None else decimals}f}$"
    digits, power = f"{value:.2e}".split("e")
    return f"${digits} \\times 10^{{{int(power)}}}$"


_WRITERS: dict[TableFormat, tuple[Callable[[Viewer, Board], Iterator[str]], str]] = {
    TableFormat.CSV: (_as_csv, "text/csv; charset=utf-8"),
    TableFormat.JSON: (_as_json, "application/json"),
    TableFormat.TEX: (_as_latex, "text/x-tex; charset=utf-8"),
}
