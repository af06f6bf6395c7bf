"""Ending a debate with advice: the judge reasons, people vote on the sides and any middle way, and it is written up."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from panelist import Poll, Result, Session, Turn
from panelist_plugins.debate import prompts
from panelist_plugins.debate.verdict import Outcome, option

MIDDLE_WAY = "Middle way"


class Ruling(BaseModel):
    """Its fields are written in this order, so the reasoning comes before the choice."""

    weighing: str = Field(
        description="what the decision turns on, and which claims the known facts bear out, in at most 200 words"
    )
    compromise: str = Field(
        default="",
        description="a mix or a conditional course that someone raised, if it beats every position as it stands, "
        "as one plain sentence of at most 20 words, without its details; else empty",
    )
    choice: str = Field(description='the letter of the best position, or "compromise"')


async def advise(session: Session, sides: Sequence[Turn], said: Sequence[Turn], before: Poll) -> Result:
    words = session.options.length * 7 // 2
    # A judge who has only read others' answers takes over their blind spots.
    view = await session.ask(
        "own-view",
        session.chair,
        prompts.OWN_VIEW,
        blind=True,
        words=words,
        kind="view",
        audience="backstage",
    )
    said = [*said, view.labelled("Your own first view")] if view else said
    judged = await _judge(session, sides, said) if said and session.options.decision != "people" else None
    if judged and judged not in sides:
        sides = [*sides, judged]
        await session.post("middle-way", f"A third course came up. **{judged.label}:** {judged.ref}")
    after = await session.poll(
        "after", prompts.AFTER, [*map(option, sides), prompts.UNDECIDED], button="Vote"
    )
    outcome = Outcome.of(session, sides, judged, before, after)
    if not (winner := outcome.winner):
        return outcome.result("**No verdict**", [])
    told = prompts.OVERRULED if judged not in (None, winner) else prompts.RULED
    advice = await session.ask(
        "advice",
        session.chair,
        prompts.ADVISE.format(outcome=told.format(position=winner.ref, judged=judged.ref if judged else "")),
        seeing=[*said, *await session.find("weighed", "weighing")],
        blind=True,
        words=words,
        kind="verdict",
        audience="backstage",
        closing=True,
    )
    return outcome.result(f"**{winner.label}:** {winner.ref}", [f"\n{advice.ref}\n"] if advice else [])


async def _judge(session: Session, sides: Sequence[Turn], said: Sequence[Turn]) -> Turn | None:
    positions = "\n".join(map(option, await session.shuffle("verdict/order", sides)))
    prompt = prompts.WEIGH.format(positions=positions)
    ruling = await session.ask_for(
        "verdict/ruling", session.chair, prompt, Ruling, seeing=said, blind=True, closing=True, max_tokens=900
    )
    if not ruling:
        return None
    by, choice = session.chair.author, re.findall(r"\b[A-D]\b|^[a-d]$", ruling.choice)
    await session.note("verdict/weighing", ruling.weighing, by=by, kind="weighing")
    if named := [side for side in sides if choice and side.label[-1] == choice[0].upper()]:
        return named[0]
    if not ruling.compromise:
        return None
    middle = await session.note("verdict/compromise", ruling.compromise, by=by, kind="position")
    return next(
        iter(await session.publish("verdict/middle", [middle.labelled(MIDDLE_WAY)], post=False)), None
    )
