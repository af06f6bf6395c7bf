"""Drawing an idea, and having the panel look at the picture."""

from collections.abc import Sequence
from typing import Annotated, Literal

from panelist import Item, Session, Turn, action

DRAW = """\
A clear concept sketch of the idea below, as it would look in use. One scene, with little or no lettering.
The idea: {idea}
What it is for: {topic}"""
CHANGE = (
    "Change this picture as asked, and keep all else as it is.\nThe change: {wish}\nIt is a sketch of: {idea}"
)
LOOK = (
    "The picture is a sketch of: {idea}\n{wish}Look at it, and name one thing in it that serves the idea, and the one "
    "change that would do most. Speak only of what you can see."
)
UNSEEN = "No panelist has commented: that takes a model that can see pictures."

_WORDS = 40
_LATEST_REMARKS = 5
_LONGEST_REMARK = 1_000


@action(name="sketch", button="Sketch an idea", menu=True)
async def sketch_idea(
    session: Session,
    idea: Annotated[Item, "Which idea?"],
    afresh: Annotated[Literal["afresh"] | None, "Start again, if it has a picture?"] = None,
    wish: Annotated[Turn | None, "How should it look, or what should change?"] = None,
) -> str:
    """Draw an idea, or change its last picture."""
    last = await _last(session, idea) if wish and not afresh else None
    return await _sketch(session, idea.ref, wish, last, idea)


@action(name="sketch")
async def sketch_words(
    session: Session, afresh: Literal["afresh"] | None = None, words: Turn | None = None
) -> str:
    """Draw what you describe, or change the last picture."""
    if last := await _last(session, None) if words and not afresh else None:
        return await _sketch(session, session.topic.ref, words, last)
    said = [words] if words else _own_words(await session.find("said", "remark"))
    return await _sketch(session, " / ".join(turn.ref for turn in said or [session.topic]), shown=said)


def _own_words(remarks: Sequence[Turn]) -> list[Turn]:
    short = [turn for turn in remarks if turn.author.is_person and len(turn.text) <= _LONGEST_REMARK]
    return short[-_LATEST_REMARKS:]


async def _last(session: Session, idea: Turn | None) -> Turn | None:
    drawn = reversed(await session.find("drawn", "sketch"))
    return next((turn for turn in drawn if turn.about == (idea.number if idea else None)), None)


async def _sketch(
    session: Session,
    idea: str,
    wish: Turn | None = None,
    last: Turn | None = None,
    about: Turn | None = None,
    shown: Sequence[Turn] = (),
) -> str:
    wished = f"It was asked to be: {wish.ref}\n" if wish else ""
    if last and wish:
        prompt, caption = CHANGE.format(wish=wish.ref, idea=idea), f"The sketch, changed: {wish.gist}"
    else:
        lines = [
            DRAW.format(idea=idea, topic=session.topic.ref),
            f"How it should look: {wish.ref}" if wish else "",
        ]
        lines += [f"It must keep to: {rule.ref}" for rule in await session.constraints("constraints")]
        subject = about or next(reversed(shown), session.topic)
        prompt = "\n".join(filter(None, lines))
        caption = f"A sketch: {subject.gist}{f' ({wish.gist})' if wish else ''}"
    if not (picture := await session.draw("draw", prompt, caption, about=about, changing=last)):
        return ""
    views = await session.ask_all(
        "look",
        session.panel,
        LOOK.format(idea=idea, wish=wished),
        pictures=[picture],
        about=picture,
        words=_WORDS,
        kind="critique",
        tools=False,
    )
    # Each sketch would say it again.
    return UNSEEN if not views and len(await session.find("all", "sketch")) == 1 else ""
