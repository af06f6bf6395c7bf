"""The frame: what an answer is, what makes one good, what is obvious, and where each persona looks."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field, create_model

from panelist import Role, Session, Turn, action
from panelist_plugins.brainstorm import prompts

_KIND = "frame"
_NUDGES_SHOWN = 6
_DIRECTION = Field(json_schema_extra={"enum": list(prompts.DIRECTIONS)})


class Seat(BaseModel):
    role: str = Field(description="their name")
    direction: str = _DIRECTION


class _NewSeat(Role):
    direction: str = _DIRECTION


class Frame(BaseModel):
    """It is empty if the chair gave none, and the brainstorm then goes on without."""

    form: str = Field(
        default="", description="what one answer is, such as an action, a name, a theme or a product"
    )
    good: str = Field(default="", description="what makes the asker pick one, in at most 30 words")
    obvious: list[str] = Field(
        default=[], description="the ten answers that everyone gives, 2 to 4 words each"
    )
    question: str = Field(
        default="",
        description="empty, unless one missing fact would change nearly every answer: then ask for it",
    )
    assumed: str = Field(default="", description="what to assume until that is answered, or empty")
    seats: list[Seat] = []

    def __str__(self) -> str:
        """As a prompt opens with it."""
        asked = self.question and f"{self.question} Unless they have answered, assume: {self.assumed}"
        parts = {
            "An answer is": self.form,
            "A good one": self.good,
            "Everyone says these, so they do not count": "; ".join(self.obvious),
            "The asker was asked": asked,
        }
        return "".join(f"{heading}: {text}\n" for heading, text in parts.items() if text)

    @property
    def too_obvious(self) -> str:
        return f"Left off as obvious: {' · '.join(self.obvious)}" if self.obvious else ""


_CastFrame = create_model("Frame", __base__=Frame, seats=(list[_NewSeat], ...))


async def first_frame(session: Session) -> list[Turn]:
    """Frame the question and, unless the host named a panel, cast one in the same call."""
    if session.options.panel:
        frame = await _ask(session, Frame, prompts.DIRECT.format(panel=_roll_call(session)))
    else:
        frame = await _ask(session, _CastFrame, prompts.CAST)
        roles = [seat for seat in (frame.seats if frame else ()) if isinstance(seat, Role)]
        cast = {(persona := role.persona()).id: persona for role in roles[: prompts.SEATS]}
        cast.pop(session.chair.id, None)
        await session.seat("cast", list(cast.values()) if len(cast) > 1 else session.panel)
    if frame:
        await _show(session, frame)
    return []


async def latest_frame(session: Session, key: str) -> Frame:
    """Each step reads it afresh, since people can correct it at any time."""
    frames = await session.find(key, _KIND)
    return Frame.model_validate_json(frames[-1].text) if frames else Frame()


async def corrections(session: Session, key: str) -> list[Turn]:
    """What people have said with `!reframe`. It counts from the moment that it is sent."""
    return await session.find(key, "correction")


@action(button="Reframe", menu=True)
async def reframe(session: Session, correction: Annotated[Turn, "What should the panel know?"]) -> str:
    """Correct how the panel reads the question, or answer what it asked."""
    if not session.options.frame:
        return prompts.NO_FRAME
    before = await latest_frame(session, "before")
    prompt = f"{prompts.DIRECT.format(panel=_roll_call(session))}\n{prompts.REFRAME}\n{before}"
    if not (frame := await _ask(session, Frame, prompt)):
        return f"The frame could not be rewritten, but the panel will be told: {correction.gist}"
    await _show(session, frame)
    said = f"Reframed. **An answer is** {frame.form.rstrip('.')}. **A good one:** {frame.good}"
    return f"{said}\n`!more` adds ideas to suit." if await session.board.items("items") else said


@action(button="Stuck? Get a nudge", menu=True, private=True)
async def nudge(session: Session) -> str:
    """Get a private question that points at a gap."""
    frame, items = await latest_frame(session, "frame"), await session.board.items("items")
    asked = [f"- {turn.ref}" for turn in (await session.find("asked", "nudge"))[-_NUDGES_SHOWN:]]
    prompt = "\n".join(
        [f"{frame}{prompts.board(items)}{prompts.NUDGE}", *[prompts.NOT_AGAIN] * bool(asked), *asked]
    )
    question = await session.ask(
        "ask", session.chair, prompt, audience="backstage", kind="nudge", max_tokens=120, check=_the_question
    )
    return f"💭 {question.ref}" if question else "No good question came. Try again."


def _the_question(reply: str) -> str:
    """Whatever follows the question is dropped, since it would be the model's own answer."""
    if not (question := re.match(r".*[?？؟]", " ".join(reply.split()))):
        raise ValueError("it asks no question")
    return question[0]


def _roll_call(session: Session) -> str:
    about = (" ".join((p.speciality or p.prompt).split()[:40]) for p in session.panel)
    return "".join(f"\n- {p.name}: {text}" for p, text in zip(session.panel, about, strict=True))


async def _ask(session: Session, shape: type[Frame], seating: str) -> Frame | None:
    return await session.ask_for(
        "frame",
        session.chair,
        f"{prompts.FRAME}\n{seating}",
        shape,
        seeing=await corrections(session, "frame/corrections"),
        kind=_KIND,
        max_tokens=700 + 100 * max(len(session.panel), prompts.SEATS),
    )


async def _show(session: Session, frame: Frame) -> None:
    """The obvious answers and the directions are left out, since people are still thinking."""
    lines = [
        "**How the panel reads this**",
        f"- An answer is: {frame.form}",
        f"- A good one: {frame.good}",
    ]
    if frame.question:
        lines += [f"\n**One question for {session.topic.byline}:** {frame.question}"]
        lines += [f"Until you say, the panel assumes: {frame.assumed}"] * bool(frame.assumed)
    button = replace(reframe, button="Answer or correct" if frame.question else "Correct this")
    await session.live("shown", _KIND, "\n".join(lines), buttons=[button, nudge])
