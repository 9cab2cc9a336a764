"""What a formula track needs of its data: enough test rows, and no rows that are hidden elsewhere."""

from collections.abc import Iterable

import numpy as np

from app.competitions.datasets import one_per_problem, problem_of
from app.faults import Refusal
from app.judging.protocol import FEWEST_IN_A_SHARE
from app.portal import Portal
from app.store.tables.competitions import Dataset, Track

Placed = tuple[Track, Dataset]


def require_sound_data(portal: Portal, track: Track, datasets: Iterable[Dataset]) -> None:
    """Holds a track's new or changed datasets against each other, and against all the others."""
    tracks = [track, *(other for other in track.competition.tracks if other is not track)]
    if not any(each.settings.takes_formulas for each in tracks):
        return
    new = one_per_problem(list(datasets))
    skipped = {id(dataset) for dataset in new}
    others = [
        (each, dataset)
        for each in tracks
        for dataset in one_per_problem([dataset for dataset in each.datasets if id(dataset) not in skipped])
    ]
    for dataset in new:
        if track.settings.takes_formulas and dataset.test_rows < 2 * FEWEST_IN_A_SHARE:
            raise Refusal(
                f"{dataset.spec.name} has {dataset.test_rows} test rows, and the live and the final board "
                f"need {FEWEST_IN_A_SHARE} each."
            )
        for other in others:
            _require_apart(portal, (track, dataset), other)
        others.append((track, dataset))


def _require_apart(portal: Portal, one: Placed, other: Placed) -> None:
    public = [placed for placed in (one, other) if placed[0].settings.takes_formulas]
    if not public or any(dataset.spec.shared for _, dataset in public):
        return
    if common := _in_common(portal, one[1], other[1]):
        (track, dataset), (its_track, namesake) = (one, other) if public[0] is one else (other, one)
        raise Refusal(
            f"The training rows of {dataset.spec.problem} in '{track.settings.title}' are public, and "
            f"{namesake.spec.problem} in '{its_track.settings.title}' has {common}, so its hidden rows would "
            f"be given away. Use other data, or mark {dataset.spec.problem} as `shared` if you mean it.",
            field="shared",
        )


def _in_common(portal: Portal, one: Dataset, other: Dataset) -> str | None:
    if one.spec.generate and other.spec.generate:
        formulas = {"".join(each.formula.split()) for each in (one.spec.generate, other.spec.generate)}
        return "the same formula" if len(formulas) == 1 else None
    if set(one.files.values()) & set(other.files.values()):
        return "the same table"
    if one.files and other.files and len(one.features) == len(other.features):
        fewer, more = sorted((_rows_of(portal, one), _rows_of(portal, other)), key=len)
        if 2 * len(fewer & more) > len(fewer):
            return "mostly the same rows"
    return None


def _rows_of(portal: Portal, dataset: Dataset) -> set[bytes]:
    """Alike for a table that was saved again: with other names, in another order, or at fewer digits."""
    problem = problem_of(portal, dataset, 1)
    x, y = np.vstack([problem.x_train, problem.x_test]), np.concatenate([problem.y_train, problem.y_test])
    with np.errstate(over="ignore"):
        rows = np.sort(np.column_stack([x, y]), axis=1).astype(np.float32)
    return {row.tobytes() for row in rows}
