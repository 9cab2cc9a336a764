"""A board as a LaTeX table that pdflatex sets within the margins of an article. It needs only booktabs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.competitions.visibility import BoardView, Viewer
from app.exports.text import one_line, pdflatex_text
from app.judging.criteria import CRITERIA
from app.leaderboard.board import Board

_LINES_ON_A_PAGE = 40
# In points: an article's line, a character at \small, the space around a column, and the least for names.
_LINE, _CHARACTER, _AROUND, _FOR_NAMES = 345, 5, 6, 110
_LONG_WORD = re.compile(r"\S{10,}")
_COMMANDS = re.compile(r"\\[a-z]+|[${}^ ]")


class _Column(NamedTuple):
    head: str
    cells: list[str]

    @property
    def width(self) -> int:
        shown = [*self.head.split(), *(_COMMANDS.sub("", cell) + "-" * ("$" in cell) for cell in self.cells)]
        return _CHARACTER * max(map(len, shown)) + _AROUND

    @property
    def heading(self) -> str:
        first, *rest = map(pdflatex_text, self.head.split())
        stacked = "\\\\".join([first, *rest])
        return f"\\shortstack[r]{{{stacked}}}" if rest else first


def standings_as_latex(viewer: Viewer, board: Board) -> Iterator[str]:
    """Columns that do not fit beside the names go into a further table."""
    entries = board.entries
    places = _Column("Place", [f"({each.place})" if each.unranked else str(each.place) for each in entries])
    names = [
        _Column("Entry", [one_line(each.name) for each in entries]),
        _Column(
            "Team",
            [one_line(each.reference.capitalize() if each.reference else each.team) for each in entries],
        ),
    ]
    for_names = min(sum(column.width for column in names), _FOR_NAMES)
    groups: list[list[_Column]] = [[]]
    for column in _figures(board):
        if groups[-1] and _room([places, *groups[-1], column]) < for_names:
            groups.append([])
        groups[-1].append(column)
    title = pdflatex_text(f"{viewer.competition.settings.title}: {board.track.settings.title}")
    tables = [
        _table(f"{title}, continued." if number else f"{title}. {_caption(board)}", places, names, figures)
        for number, figures in enumerate(groups)
    ]
    packages = "booktabs,longtable" if any(is_long for is_long, _ in tables) else "booktabs"
    yield f"% Needs \\usepackage{{{packages}}}\n"
    yield from (table for _, table in tables)


def _room(columns: Sequence[_Column]) -> int:
    return _LINE - sum(column.width for column in columns)


def _table(caption: str, places: _Column, names: list[_Column], figures: list[_Column]) -> tuple[bool, str]:
    room, wanted = _room([places, *figures]), [column.width for column in names]
    if sum(wanted) <= room:
        layout, lines = "ll", len(places.cells)
        shown = [[pdflatex_text(name) for name in column.cells] for column in names]
    else:
        first = min(max(room - wanted[1], room // 2), wanted[0])
        widths = first - _AROUND, room - first - _AROUND
        layout = "".join(f"p{{{width / _LINE:.3f}\\linewidth}}" for width in widths)
        shown = [[_wrapping(name) for name in column.cells] for column in names]
        lines = sum(  # at most, with the widest letters
            max(1 + len(name) * 2 * _CHARACTER // width for name, width in zip(row, widths, strict=True))
            for row in zip(*(column.cells for column in names), strict=True)
        )
    layout = f"r{layout}{'r' * len(figures)}"
    head = " & ".join(column.heading for column in [places, *names, *figures])
    heading = f"\\toprule\n{head} \\\\\n\\midrule\n"
    cells = zip(places.cells, *shown, *(column.cells for column in figures), strict=True)
    rows = "".join(f"{' & '.join(row)} \\\\\n" for row in cells)
    size = f"\\small\\setlength{{\\tabcolsep}}{{{_AROUND // 2}pt}}"
    if lines <= _LINES_ON_A_PAGE:
        return False, (
            f"\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\\smallskip\n{size}\n"
            f"\\begin{{tabular}}{{{layout}}}\n{heading}{rows}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
        )
    return True, (
        f"{{{size}\n\\begin{{longtable}}{{{layout}}}\n\\caption{{{caption}}} \\\\\n"
        f"{heading}\\endfirsthead\n{heading}\\endhead\n{rows}\\bottomrule\n\\end{{longtable}}}}\n"
    )


def _wrapping(name: str) -> str:
    """A name can be one long word, which TeX would not break."""
    parts = _LONG_WORD.sub(lambda word: "\0".join(re.findall(".{1,4}", word[0])), name).split("\0")
    # The escaping drops spaces at the ends of a text, and no part has any there.
    return "\\raggedright\\hspace{0pt}" + "\\penalty100{}".join(map(pdflatex_text, parts))


def _figures(board: Board) -> Iterator[_Column]:
    entries = board.entries
    if not board.leading:
        yield _Column("Score", [_number(each.score, 0 if board.is_qualification else 3) for each in entries])
    if board.is_qualification:
        yield _Column("Wins", [str(each.wins) for each in entries])
        yield _Column("Losses", [str(each.losses) for each in entries])
    if board.current_uncertainty:
        ends = [sorted(set(each.interval or ())) for each in entries]
        yield _Column("Likely place", ["--".join(map(str, own)) or "--" for own in ends])
    for key in board.criteria:
        label, marks = CRITERIA[key].label_for(board.tasks), [each.criteria[key] for each in entries]
        if board.has_median(key):
            yield _Column(label, [_number(mark.value, CRITERIA[key].decimals) for mark in marks])
        else:
            yield _Column(f"{label} (mean rank)", [_number(mark.rank, 2) for mark in marks])


def _caption(board: Board) -> str:
    said = [_how_ranked(board)]
    if board.current_uncertainty:
        said.append("The likely place is a 95\\% bootstrap interval.")
    if any(entry.datasets_failed for entry in board.entries):
        counts = "is left out" if board.leaves_failures_out else "counts as worse than any value"
        said.append(f"A dataset on which an entry failed {counts}.")
    if any(entry.unranked for entry in board.entries):
        said.append("A place in brackets is where an entry outside the ranking would stand.")
    if any(entry.reference == "published" for entry in board.entries):
        said.append("Published results were not run here, and had their own budgets and machines.")
    if board.view == BoardView.FROZEN:
        said.append("The standings are those at the freeze.")
    if board.table.awaits_rescore:
        said.append("The standings await a rescore, which may change them.")
    if board.ratings_missing:
        said.append("Some ratings are missing, so the standings are provisional.")
    return " ".join(said)


def _how_ranked(board: Board) -> str:
    if not board.leading:
        return "A higher score is better. Each criterion is its median over the datasets."
    keys = [board.leading, *board.criteria]
    names = {key: pdflatex_text(CRITERIA[key].label_for(board.tasks)) for key in keys}
    ways = ", ".join(f"the {board.combined_by(key)} of {names[key]}" for key in board.criteria)
    return f"Places go by {names[board.leading]}. Over the datasets, the table gives {ways}."


def _number(value: float | None, decimals: int | None) -> str:
    if value is None:
        return "--"
    if abs(value) < 1e6:
        return f"${value:z.{3 if decimals is None else decimals}f}$"
    digits, power = f"{value:.2e}".split("e")
    return f"${digits} \\times 10^{{{int(power)}}}$"
