import pytest

from app.competitions.lifecycle import set_state
from app.faults import Refusal
from app.store.tables.competitions import State
from app.submissions.amendments import append_track
from tests.fixtures.portal import TRACK

# Finite on the draw that taking a dataset in looks at (seed 1), but not on seed 3.
ROOT = {"formula": "sqrt(x1)", "features": 1, "train": {"rows": 3, "uniform": [-1, 9]}, "test": {"rows": 2}}
RISKY = TRACK | {"slug": "risky", "seeds": [1, 3], "datasets": [{"name": "root", "generate": ROOT}]}


def test_a_generator_that_fails_on_one_trial_is_refused_before_an_entry_can_meet_it(make, hands):
    organizer = make.user(is_host=True)
    make.competition(organizer, state="draft", tracks=[RISKY])
    with pytest.raises(Refusal, match=r"root of 'Main', trial 2: .* not finite"):
        hands.as_user(organizer, lambda work, viewer: set_state(work, viewer, State.OPEN))
    make.competition(organizer, slug="open")
    with pytest.raises(Refusal, match="trial 2"):
        hands.as_user(organizer, lambda work, viewer: append_track(work, viewer, RISKY), slug="open")
