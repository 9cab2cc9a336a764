import pytest

from app.pipeline.states import TRANSITIONS, IllegalTransition, change_status
from app.store.tables.submissions import Status, Submission


def test_every_status_has_a_row_and_can_be_reached():
    assert set(TRANSITIONS) == set(Status)
    reached = {Status.QUEUED}
    for _ in Status:
        reached = reached.union(*(TRANSITIONS[status] for status in reached))
    assert reached == set(Status)


def test_a_transition_that_the_table_lacks_is_refused(factory):
    submission = factory.submission(factory.competition())
    with pytest.raises(IllegalTransition, match="queued to withdrawn"), factory.portal.work() as work:
        change_status(work, work.get(Submission, submission.id), Status.WITHDRAWN, "Withdrawn.")
    assert factory.fresh(submission).status == Status.QUEUED
