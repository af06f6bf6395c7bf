"""A writer's private question about their own piece and the feedback on it."""

from typing import Annotated

from panelist import Session, Turn, action
from panelist_plugins.workshop import prompts


@action(name="feedback", button="Ask about my feedback", private=True)
async def ask_back(
    session: Session, question: Annotated[Turn, "Your question, to the panel or one of it"]
) -> str:
    """Ask about your own piece or the feedback on it, and get the answer in private."""
    drafts = [turn for turn in await session.find("drafts", "draft") if turn.author.id == session.asker.id]
    if not drafts:
        return prompts.NO_PIECE
    notes = await session.sent_to("sent", session.asker)
    notes += [turn for turn in await session.find("open", "review") if turn.about == drafts[0].number]
    named = (one for one in session.panel if one.name.casefold() in question.text.casefold())
    persona = next(named, session.chair)
    answer = await session.ask(
        "answer",
        persona,
        prompts.ASKED_BACK,
        quoting=[
            *(draft.labelled("the new draft" if n else "the piece") for n, draft in enumerate(drafts)),
            *(note.labelled("feedback") for note in notes),
            question.labelled("the writer's question"),
        ],
        blind=True,
        kind="answer",
        audience="sealed",
        elastic=True,
    )
    if not answer:
        return "There is no answer this time."
    await session.send(
        "send", {drafts[0]: f"**You asked:** {question.ref}\n\n**{persona.name}**\n{answer.ref}"}
    )
    return prompts.ANSWERED
