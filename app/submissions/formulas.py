"""A team's formulas as it sees them: checked while it types, and as it has sent them."""

from dataclasses import dataclass

import numpy as np
from sqlmodel import col, select

from app.competitions.training_rows import training_rows
from app.competitions.visibility import Viewer
from app.formats.entries.formulas import packed_formulas, tidied
from app.judging.formulas.display import displayed
from app.judging.formulas.numeric import evaluate
from app.judging.formulas.parser import parse
from app.judging.imputation import mean_filled
from app.judging.metrics import known, r_squared
from app.judging.outcomes import InvalidFormula
from app.portal import UnitOfWork
from app.store.tables.competitions import Dataset, Track
from app.store.tables.submissions import Submission

# Steps of a formula times rows: a check takes a moment of the web server's time.
_MOST_WORK = 5_000_000


@dataclass(frozen=True)
class Checked:
    fault: str | None = None  # why a submission with it would be refused
    mathml: str | None = None  # safe in a page as it is; None where too long to typeset
    narrow_mathml: str | None = None  # for a phone, where that differs
    nodes: int | None = None  # as it is written
    rows: int = 0  # the training rows that it was tried on
    undefined: int = 0  # those on which it is not finite
    r2: float | None = None


@dataclass(frozen=True)
class Sent:
    dataset: Dataset
    formula: str | None


def check_formula(work: UnitOfWork, dataset: Dataset, formula: str) -> Checked:
    """On the training rows alone, so it tells a team nothing that it could not compute itself."""
    try:
        program = parse(tidied(formula), dataset.features)
    except InvalidFormula as fault:
        return Checked(str(fault))
    rows = training_rows(work.portal, dataset)
    count = min(len(rows.y), max(_MOST_WORK // len(program), 2))
    values = evaluate(program, rows.features, mean_filled(rows.x)[:count])
    undefined = int(np.count_nonzero(~np.isfinite(values)))
    with np.errstate(all="ignore"):
        r2 = None if undefined else known(r_squared(rows.y[:count], values))
    shown = displayed(tidied(formula), tuple(dataset.features))
    return Checked(None, shown.mathml, shown.narrow_mathml, shown.nodes, count, undefined, r2)


def formulas_of(work: UnitOfWork, submission: Submission) -> list[Sent]:
    """One for each of its track's datasets, and none for code. The caller knows that it may show them."""
    tracks = [track for track in submission.competition.tracks if track.id == submission.track_id]
    if not tracks or submission.archive is None:
        return []
    datasets = tracks[0].datasets
    found = packed_formulas(work.blobs.path(submission.archive), [each.spec.name for each in datasets])
    return [Sent(dataset, found.get(dataset.spec.name)) for dataset in datasets]


def latest_on(work: UnitOfWork, viewer: Viewer, track: Track) -> Submission | None:
    """The viewer's team's."""
    if viewer.team is None:
        return None
    own = select(Submission).filter_by(team_id=viewer.team.id, track_id=track.id)
    return work.db.exec(own.order_by(col(Submission.number).desc())).first()
