"""Plotly figures as plain data, from what a board shows.

A colour such as "@accent" names a CSS variable, which board.js looks up for the reader's theme.
"""

import html
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.judging.ranking.summaries import ACCURACY, SIMPLICITY
from app.leaderboard.board import Board, LeaderboardRow, known
from app.leaderboard.uncertainty_text import Friedman

Figure = dict[str, Any]

# One wild R² would squash all the others into a line, so lower ones are drawn here.
LOWEST_R2 = -1
MOST_LINES = 8
MOST_PLACES = 20
_MOST_LABELLED = 10
_LONGEST_LABEL = 22
_ROW_PIXELS = 30


@dataclass(frozen=True)
class Point:
    row: int
    name: str
    size: float
    r2: float
    on_front: bool


def pareto_points(board: Board) -> list[Point]:
    """Median accuracy and size over the datasets, smallest first. Only ranked entries bound the front."""
    medians = np.round(board.medians(range(len(board))), 3)
    rows = np.flatnonzero(~np.isnan(medians[:, [ACCURACY, SIMPLICITY]]).any(axis=1)).tolist()
    pairs = sorted(
        (5 ** -float(medians[row, SIMPLICITY]), -float(medians[row, ACCURACY]), row) for row in rows
    )
    points, corner = [], (0.0, -math.inf)
    for size, minus_r2, row in pairs:
        entry, r2 = board.table.entries[row], -minus_r2
        on_front = not entry.unranked and (r2 > corner[1] or (size, r2) == corner)
        corner = (size, r2) if on_front else corner
        points.append(Point(row, entry.name, round(size, 1), r2, on_front))
    return points


def not_drawn(board: Board, points: Sequence[Point]) -> list[str]:
    """The names of the entries that failed too often to have a point."""
    drawn = {point.row for point in points}
    return [entry.name for row, entry in enumerate(board.table.entries) if row not in drawn]


def pareto(points: Sequence[Point]) -> Figure:
    def trace(name: str, colour: str, chosen: list[Point], labelled: bool) -> Figure:
        # Entries that share a point share its label, or their names would be printed over each other.
        names_at = defaultdict(list)
        for point in chosen:
            names_at[point.size, max(point.r2, LOWEST_R2)].append(_label(point.name))
        labels = [", ".join(names_at.pop((each.size, max(each.r2, LOWEST_R2)), [])) for each in chosen]
        return {
            "name": name,
            "mode": "markers+text" if labelled else "markers",
            "x": [point.size for point in chosen],
            "y": [max(point.r2, LOWEST_R2) for point in chosen],
            "text": labels if labelled else "",
            "textposition": "bottom center",
            "cliponaxis": False,
            "hovertext": [f"{_text(each.name)}<br>R² {each.r2:g}, {each.size:.0f} nodes" for each in chosen],
            "marker": {"color": colour, "size": 10 if len(points) < 100 else 6},
        }

    front, rest = ([point for point in points if point.on_front == wanted] for wanted in (True, False))
    best = trace("Pareto front", "@accent", front, len(front) <= _MOST_LABELLED)
    best |= {"mode": f"lines+{best['mode']}", "line": {"shape": "hv", "color": "@accent", "width": 1.5}}
    others = trace("Others", "@line-strong", rest, len(points) <= _MOST_LABELLED)
    sizes = [math.log10(max(point.size, 1)) for point in points] or [0]
    ticks = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    size_axis = {"type": "log", "tickvals": ticks, "range": [min(sizes) - 0.25, max(sizes) + 0.25]}
    return _figure(
        [others | {"meta": "minor"}, best | {"textposition": "top center"}],
        380,
        xaxis=_axis("Size in nodes", **size_axis),
        yaxis=_axis("Accuracy (test R²)"),
        showlegend=True,
    )


def heat_map(board: Board, rows: Sequence[int]) -> Figure:
    scores = [
        [known(round(score, 2)) for score in row] for row in board.table.dataset_scores[list(rows)].tolist()
    ]
    names = [board.table.entries[row].name for row in rows]
    trace = {
        "type": "heatmap",
        "z": scores,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverongaps": False,
        "customdata": [[f"cell-{row}-{dataset.number}" for dataset in board.datasets] for row in rows],
        "hovertext": [
            [
                f"{_text(name)}<br>{_text(dataset.label)}: {_outcome(board, score)}"
                for dataset, score in zip(board.datasets, row, strict=True)
            ]
            for name, row in zip(names, scores, strict=True)
        ],
    }
    if board.is_qualification:
        trace |= {"zmin": -1, "zmax": 1, "colorscale": [[0, "@loss-soft"], [0.5, "@line"], [1, "@accent"]]}
    else:
        lowest, top = board.rank_range
        trace |= {"zmin": lowest, "zmax": max(top, lowest + 1)}
        trace |= {"colorscale": [[0, "@accent-soft"], [1, "@accent"]]}
    numbers = [str(dataset.number) for dataset in board.datasets]
    return _figure(
        [trace],
        90 + len(rows) * (_ROW_PIXELS if len(rows) < MOST_PLACES else 18),
        xaxis=_listing(numbers, every=math.ceil(len(numbers) / 20))
        | {"title": {"text": "Dataset"}, "side": "top"},
        yaxis=_listing(names) | {"autorange": "reversed"},
    )


def spread(labels: Sequence[str], r2: Sequence[Sequence[float]]) -> Figure:
    """A box of the trials' R² for each label."""
    box = {
        "type": "box",
        "orientation": "h",
        "x": [max(round(value, 5), LOWEST_R2) for values in r2 for value in values],
        "y": [row for row, values in enumerate(r2) for _ in values],
        "hovertext": [f"R² {value:.5g}" for values in r2 for value in values],
        "hoveron": "points",
        "boxpoints": "all",
        "pointpos": 0,
        "jitter": 0.4,
        "width": 0.6,
        "fillcolor": "@accent-soft",
        "line": {"color": "@accent", "width": 1},
        "marker": {"size": 6},
    }
    return _rows([box], labels, _axis("Test R²"))


def intervals(entries: Sequence[LeaderboardRow]) -> Figure:
    ends = [entry.interval or (entry.place, entry.place) for entry in entries]
    bars = {
        "mode": "lines",
        "x": [end for low, high in ends for end in (low - 0.06, high + 0.06, None)],
        "y": [row for row in range(len(entries)) for _ in range(3)],
        "line": {"color": "@interval", "width": 10},
        "hoverinfo": "skip",
    }
    places = {
        "mode": "markers",
        "x": [entry.place for entry in entries],
        "marker": {"color": "@accent", "size": 11},
        "y": list(range(len(entries))),
        "hovertext": [
            f"{_text(entry.name)}<br>place {entry.place}, likely {low} to {high}"
            for entry, (low, high) in zip(entries, ends, strict=True)
        ],
    }
    last = max(high for _, high in ends)
    return _rows([bars, places], [entry.name for entry in entries], _place_axis("Place", last))


def critical_difference(board: Board, test: Friedman) -> Figure:
    """Each entry hangs from its mean place, and a bar joins those that do not differ."""
    shown = test.mean_places[:MOST_PLACES]
    names, means = [board.table.entries[row].name for row, _ in shown], [mean for _, mean in shown]
    # Cut off at the last entry shown, later groups would only repeat the first that reaches it.
    reaching = next((index for index, (_, high) in enumerate(test.groups) if high >= means[-1]), MOST_PLACES)
    groups = [(low, min(high, means[-1])) for low, high in test.groups[: reaching + 1] if low <= means[-1]]
    top, pad = -1.4 - 0.4 * len(groups), max(means[-1] - means[0], 1) * 0.012
    lines = {"mode": "lines", "hoverinfo": "skip"}
    hangers = lines | {
        "x": [x for mean in means for x in (mean, mean, None)],
        "y": [y for row in range(len(means)) for y in (top, row, None)],
        "line": {"color": "@line-strong", "width": 1},
    }
    bars = lines | {
        "x": [x for low, high in groups for x in (low - pad, high + pad, None)],
        "y": [-0.9 - 0.4 * level for level in range(len(groups)) for _ in range(3)],
        "line": {"color": "@text", "width": 5},
    }
    ruler = lines | {
        "mode": "lines+markers",
        "x": [means[0], means[0] + test.difference],
        "y": [len(means)] * 2,
        "line": {"color": "@loss", "width": 2},
        "marker": {"symbol": "line-ns-open", "size": 10, "line": {"width": 2}},
    }
    dots = {
        "mode": "markers",
        "x": means,
        "y": list(range(len(means))),
        "marker": {"color": "@accent", "size": 10},
        "hovertext": [
            f"{_text(name)}<br>mean place {mean:.2f}" for name, mean in zip(names, means, strict=True)
        ],
    }
    axis = _axis("Mean place", side="top", showgrid=False, ticks="outside", showline=True)
    figure = _rows([hangers, bars, ruler, dots], [*names, "Critical difference"], axis)
    figure["layout"]["yaxis"] |= {"range": [len(means) + 0.5, top], "showgrid": True}
    figure["layout"]["height"] -= round(top * _ROW_PIXELS)
    return figure


def history(board: Board, entries: Sequence[LeaderboardRow]) -> Figure:
    times = [round(time * 1000) for time in board.history.times.tolist()]
    traces: list[Figure] = []
    for colour, entry in enumerate(entries):
        places = board.history.of_team(entry.team_id)
        traces.append(
            {
                "name": _label(entry.team),
                "mode": "lines+markers",
                "x": times,
                "y": places,
                "hovertext": [place and f"{_text(entry.team)}: place {place}" for place in places],
                "line": {"color": f"@series-{colour + 1}", "width": 2},
                "marker": {"symbol": colour, "size": 8},
            }
        )
    last = max((place or 1 for trace in traces for place in trace["y"]), default=1)
    place_axis = _place_axis("Place", last) | {"range": [last + 0.5, 0.5]}
    return _figure(traces, 420, xaxis={"type": "date"}, yaxis=place_axis, showlegend=True)


def predicted_against_true(points: Sequence[Sequence[float | None]]) -> Figure:
    pairs = [(true, predicted) for true, predicted in points if true is not None and predicted is not None]
    true, predicted = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    ends = [min(true, default=0), max(true, default=1)]
    perfect = {
        "mode": "lines",
        "x": ends,
        "y": ends,
        "hoverinfo": "skip",
        "line": {"color": "@line-strong", "width": 1.5, "dash": "dash"},
    }
    rows = {
        "mode": "markers",
        "x": true,
        "y": predicted,
        "hovertext": [f"true {one:.4g}<br>predicted {other:.4g}" for one, other in pairs],
        "marker": {"color": "@accent", "size": 7, "opacity": 0.7},
    }
    return _figure([perfect, rows], 380, xaxis=_axis("True"), yaxis=_axis("Predicted"))


def _figure(traces: list[Figure], height: int, **layout: Any) -> Figure:
    data = [{"type": "scatter", "hoverinfo": "text"} | trace for trace in traces]
    return {"data": data, "layout": {"height": height, "showlegend": False} | layout}


def _rows(traces: list[Figure], labels: Sequence[str], xaxis: Figure) -> Figure:
    yaxis = _listing(labels) | {"range": [len(labels) - 0.4, -0.6]}
    return _figure(traces, 80 + len(labels) * _ROW_PIXELS, xaxis=xaxis, yaxis=yaxis)


def _axis(title: str, **options: Any) -> Figure:
    return {"title": {"text": title}} | options


def _place_axis(title: str, last: int) -> Figure:
    step = next(
        step for power in range(9) for step in (10**power, 2 * 10**power, 5 * 10**power) if last <= 12 * step
    )
    return _axis(title, range=[0.5, last + 0.5], tickvals=sorted({1, *range(step, last + 1, step)}))


def _listing(labels: Sequence[str], every: int = 1) -> Figure:
    """An axis of positions, since two labels may be the same."""
    return {
        "tickvals": list(range(len(labels)))[::every],
        "ticktext": [_label(label) for label in labels][::every],
        "showgrid": False,
    }


def _outcome(board: Board, score: float | None) -> str:
    if score is None:
        return "left out"
    return ("loss", "tie", "win")[int(score) + 1] if board.is_qualification else f"{score:g}"


def _label(text: str) -> str:
    return _text(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…")


def _text(text: str) -> str:
    """Plotly reads tags, links among them, in any text."""
    return html.escape(text, quote=False)
