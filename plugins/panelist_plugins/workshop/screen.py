"""Screening what people write to each other."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from panelist import Session, Turn
from panelist_plugins.workshop import prompts


class _Flag(BaseModel):
    id: int
    why: str = Field(description="abuse or spam")


class _Verdict(BaseModel):
    held: list[_Flag]


async def held_back(session: Session, key: str, written: Sequence[Turn]) -> set[int]:
    """The numbers of those that must not be passed on unasked."""
    if not (written and session.options.screen):
        return set()
    parts = [part for turn in written for part in session.parts(turn)]
    found = (_screen(session, f"{key}/{n}", batch) for n, batch in enumerate(session.batches(parts)))
    return set().union(*await session.together(*found))


async def _screen(session: Session, key: str, batch: Sequence[Turn]) -> set[int]:
    """A model may refuse to read what is vile, so what gets no verdict is tried alone, and then held."""
    verdict = await session.ask_for(
        key,
        session.chair,
        prompts.SCREEN,
        _Verdict,
        quoting=[turn.labelled(str(n)) for n, turn in enumerate(batch, 1)],
        blind=True,
        closing=True,
        audience="sealed",
        max_tokens=200 + 25 * len(batch),
    )
    if verdict:
        flagged = {one.id for one in verdict.held if "abus" in one.why.lower() or "spam" in one.why.lower()}
        return {turn.number for n, turn in enumerate(batch, 1) if n in flagged}
    if not batch[1:]:
        return {batch[0].number}
    alone = (_screen(session, f"{key}/{n}", [turn]) for n, turn in enumerate(batch))
    return set().union(*await session.together(*alone))
