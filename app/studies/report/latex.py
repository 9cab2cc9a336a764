"""The report's parts as LaTeX for pdflatex, each within the page of an article."""

from collections.abc import Iterator, Sequence

from app.exports.text import pdflatex_text
from app.judging.formulas.display import digits_needed, tree_of
from app.judging.formulas.latex import latex_terms
from app.studies.report.parts import Cell, Figure, Table

_NEEDS = "% Needs \\usepackage{amsmath,booktabs,graphicx}\n"
_FIT = r"\providecommand{\fitline}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"
_MOST_ROWS, _MOST_COLUMNS = 36, 4
_CHARACTERS_IN_A_LINE, _MOST_NODES = 45, 80
_LONGEST_NAME = 40


def document(names: Sequence[str]) -> str:
    parts = "".join(f"\\input{{{name}}}\n" + "\\clearpage\n" * (at % 4 == 3) for at, name in enumerate(names))
    return (
        "\\documentclass{article}\n\\usepackage{amsmath,booktabs,graphicx}\n\\begin{document}\n"
        f"\\section*{{Protocol}}\n{{\\sloppy\\input{{protocol}}\\par}}\n{parts}\\end{{document}}\n"
    )


def figure(part: Figure) -> str:
    caption = pdflatex_text(f"{part.title}. {part.caption}")
    return (
        f"{_NEEDS}\\begin{{figure}}[htbp]\n\\centering\n"
        f"\\includegraphics[width=\\linewidth,height=0.8\\textheight,keepaspectratio]{{{part.name}.pdf}}\n"
        f"\\caption{{{caption}}}\n\\label{{fig:{part.name}}}\n\\end{{figure}}\n"
    )


def table(part: Table) -> str:
    """One that is too long or too wide for a page becomes several."""
    labels, values = list(range(part.has_groups, part.labels)), list(range(part.labels, len(part.head)))
    width = len(values) if part.labels > 1 else _MOST_COLUMNS
    groups = [labels + values[start : start + width] for start in range(0, len(values), width)]
    pieces = [(columns, rows) for columns in groups for rows in _pages(part)]
    said = []
    for number, (columns, rows) in enumerate(pieces):
        caption = f"{part.title}, continued." if number else f"{part.title}. {part.caption}"
        said.append(
            f"\\begin{{table}}[htbp]\n\\centering\\small\n\\caption{{{pdflatex_text(caption)}}}\\smallskip\n"
            + "\\renewcommand{\\arraystretch}{1.3}\n" * part.has_groups
            + ("" if number else f"\\label{{tab:{part.name}}}\n")
            + f"\\fitline{{{_tabular(part, columns, rows)}}}\n\\end{{table}}\n"
            + "\\clearpage\n" * (number % 10 == 9)  # LaTeX holds back only so many
        )
    return f"{_NEEDS}{_FIT}\n" + "".join(said)


def _pages(part: Table) -> Iterator[list[list[Cell]]]:
    page: list[list[Cell]] = []
    lines = 0.0
    for row in part.rows:
        own = (_lines(row[-1]) if part.has_prose else 1) + 1.3 * (part.has_groups and bool(row[0].text))
        if page and lines + own > _MOST_ROWS:
            yield page
            page, lines = [], 0
        page, lines = [*page, row], lines + own
    yield page


def _lines(cell: Cell) -> float:
    if not cell.is_formula:
        return 1 + len(cell.text) // _CHARACTERS_IN_A_LINE
    tree = tree_of(cell.text)
    return 1.5 * (1 + tree.size // 10) if tree and tree.size <= _MOST_NODES else 1


def _tabular(part: Table, columns: Sequence[int], rows: Sequence[Sequence[Cell]]) -> str:
    layout = ["l" if column < part.labels else "r" for column in columns]
    layout[-1] = "p{0.55\\linewidth}" if part.has_prose else layout[-1]

    def line(cells: Sequence[Cell]) -> str:
        shown = [_cell(cells[column], part.has_prose and column == columns[-1]) for column in columns]
        return f"{' & '.join(shown)} \\tabularnewline\n"

    def heading(name: str) -> str:
        shown = _cell(Cell(name, bold=True), False)
        return f"\\addlinespace\\multicolumn{{{len(columns)}}}{{l}}{{{shown}}} \\tabularnewline\n"

    head = line([Cell(name) for name in part.head])
    body = "".join(
        (heading(row[0].text) if part.has_groups and row[0].text else "") + line(row) for row in rows
    )
    ruled = f"\\toprule\n{head}\\midrule\n{body}\\bottomrule\n"
    return f"\\begin{{tabular}}{{{''.join(layout)}}}\n{ruled}\\end{{tabular}}"


def _cell(cell: Cell, is_prose: bool) -> str:
    if is_prose:
        return "\\raggedright " + (_formula(cell.text) if cell.is_formula else pdflatex_text(cell.text))
    half = _LONGEST_NAME // 2
    words = pdflatex_text(
        cell.text if len(cell.text) <= _LONGEST_NAME + 3 else f"{cell.text[:half]}...{cell.text[-half:]}"
    )
    return f"\\textbf{{{words}}}" if cell.bold else words


def _formula(formula: str) -> str:
    tree = tree_of(formula)
    if tree is None or tree.size > _MOST_NODES:
        return "Too long to set here" if tree else "In formulas.csv"
    first, *rest = latex_terms(tree, digits_needed(tree))
    return "\\allowbreak".join(
        f"\\fitline{{${term}$}}" for term in (first, *(f"{{}}{each}" for each in rest))
    )
