"""A writer's private question about their own piece and the feedback on it."""

import re
from itertools import chain
from typing import Annotated

from panelist import Persona, Session, Turn, action
from panelist_plugins.workshop import prompts


@action(name="feedback", button="Ask about my feedback", private=True)
async def ask_back(
    session: Session, question: Annotated[Turn, "Your question, to the panel or one of it"]
) -> str:
    """Ask about your own piece or the feedback on it, and get the answer in private."""
    written = await session.written_by("drafts", session.asker, "draft")
    drafts = [turn for turn in written if turn.about is None]
    if not drafts:
        return prompts.ANSWERED
    notes = await session.sent_to("sent", session.asker)
    notes += [turn for turn in await session.find("open", "review") if turn.about == drafts[0].number]
    persona = _addressed(session, question.text.casefold())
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
    said = f"**{persona.name}**\n{answer.ref}" if answer else "There is no answer this time."
    await session.send("send", {drafts[0]: f"**You asked:** {question.ref}\n\n{said}"})
    return prompts.ANSWERED


def _addressed(session: Session, question: str) -> Persona:
    """By a whole name, or else by its last word, as "poet" is for the Performing poet."""
    words = re.findall(r"\w+", question)
    whole = (one for one in session.panel if one.name.casefold() in question)
    in_part = (one for one in session.panel if one.name.casefold().split()[-1] in words)
    return next(chain(whole, in_part), session.chair)
