"""Names and numbers as a report's tables show them."""

from collections.abc import Sequence

from app.judging.criteria import CRITERIA
from app.leaderboard.board import Board
from app.studies.report.parts import Cell
from app.web.filters import number


def name_of(board: Board, row: int) -> str:
    entry = board.table.entries[row]
    return f"{entry.name} (published)" if entry.reference == "published" else entry.name


def cells_of(
    values: Sequence[float | None],
    key: str | None,
    spreads: Sequence[float | None] = (),
    as_percent: bool = False,
) -> list[Cell]:
    """Bold goes by what is shown, so that equal-looking values look alike."""

    def shown(value: float | None) -> str:
        if value is not None and as_percent:
            return f"{value:.1%}"
        if value is not None and key and CRITERIA[key].decimals in (None, 0):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return number(value)

    given = [value for value in values if value is not None]
    best = shown((max if key is None or CRITERIA[key].higher_is_better else min)(given, default=None))
    stands_out = len(given) > 1 and not (key in ("task", "exact") and not any(given))
    return [
        Cell(
            shown(value) + ("" if width is None or value is None else f" ({shown(width)})"),
            stands_out and shown(value) == best,
        )
        for value, width in zip(values, spreads or [None] * len(values), strict=True)
    ]
