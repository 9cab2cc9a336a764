"""Posting announcements, and answering questions."""

from pydantic import BaseModel, Field

from app.competitions import announcements
from app.store.tables.participants import Question
from app.teams import questions
from app.web.api.messages import AskedQuestion, PostedAnnouncement, asked_question
from app.web.api.organize.shapes import PREFIX
from app.web.dependencies import OrganizerDep, WorkDep
from app.web.requests.routing import api_router

router = api_router("Organizing: announcements and questions", PREFIX)


class NewAnnouncement(BaseModel):
    title: str = Field(max_length=announcements.LONGEST_TITLE)
    markdown: str


class AnnouncementChange(BaseModel):
    title: str | None = None
    question: str | None = None
    markdown: str | None = None


class AnswerForEverybody(BaseModel):
    title: str = Field(max_length=announcements.LONGEST_TITLE)
    question: str = Field(
        "", description="The question as everybody may read it. The asker's words are not used."
    )


class NewAnswer(BaseModel):
    markdown: str = ""
    everybody: AnswerForEverybody | None = Field(None, description="Also posts it as an announcement.")


class TeamQuestion(AskedQuestion):
    team: str | None


@router.post("/announcements", status_code=201)
def post_an_announcement(work: WorkDep, viewer: OrganizerDep, new: NewAnnouncement) -> PostedAnnouncement:
    """Every team's members, the invited and the staff get a notice, and a mail where that is set up."""
    posted = announcements.post_announcement(work, viewer, new.title, new.markdown)
    return PostedAnnouncement.model_validate(posted)


@router.patch("/announcements/{announcement_id}")
def edit_an_announcement(
    work: WorkDep, viewer: OrganizerDep, announcement_id: int, change: AnnouncementChange
) -> PostedAnnouncement:
    """What is left out stays as it is. Nobody is told again."""
    edited = announcements.edit_announcement(
        work, viewer, announcement_id, **change.model_dump(exclude_none=True)
    )
    return PostedAnnouncement.model_validate(edited)


@router.delete("/announcements/{announcement_id}", status_code=204)
def remove_an_announcement(work: WorkDep, viewer: OrganizerDep, announcement_id: int) -> None:
    """Notices and mails that have gone out stay."""
    announcements.remove_announcement(work, viewer, announcement_id)


@router.get("/questions")
def list_all_questions(work: WorkDep, viewer: OrganizerDep) -> list[TeamQuestion]:
    """Those that wait for an answer come first."""
    return [_question(each) for each in questions.all_questions(work, viewer)]


@router.post("/questions/{question_id}/answer")
def answer_a_question(
    work: WorkDep, viewer: OrganizerDep, question_id: int, answer: NewAnswer
) -> TeamQuestion:
    """For the asker and their team alone, unless `everybody` is given."""
    if public := answer.everybody:
        return _question(
            questions.answer_everybody(
                work, viewer, question_id, answer.markdown, public.title, public.question
            )
        )
    return _question(questions.answer_asker(work, viewer, question_id, answer.markdown))


def _question(question: Question) -> TeamQuestion:
    return TeamQuestion(**dict(asked_question(question)), team=question.team.name if question.team else None)
