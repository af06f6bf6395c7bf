"""What both kinds of brainstorm do with ideas on their way to the board."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Literal

from panelist import Author, Session, Turn, Variety

FEW = 4
"""How many ideas `!more #4` adds, and `!more` where the panel was to bring none."""
SET_ASIDE = "set-aside"
_THEME_WORDS = 6


async def variety_of(session: Session, key: str, ideas: Iterable[Turn | str]) -> Variety:
    texts = [(idea if isinstance(idea, str) else idea.text).replace("**", "") for idea in ideas]
    return await asyncio.to_thread(Variety, await session.embed(key, [session.topic, *texts]))


async def set_aside(session: Session, key: str, ideas: Sequence[str]) -> None:
    """Keep the ideas that missed the board, for `!others`."""
    if ideas:
        await session.note(f"{key}/rest", "\n".join(f"- {idea}" for idea in ideas), kind=SET_ASIDE)


async def is_blind(session: Session, key: str) -> bool:
    """Whether what joins the board now has no name on it."""
    return bool(session.options.authors == "hidden" and not await session.find(key, "result"))


def heading(name: str) -> str:
    """A theme's name, however long a model made it."""
    return " ".join(name.split()[:_THEME_WORDS])


async def note_idea(
    session: Session, key: str, text: str, by: Author, parents: Sequence[Turn], *, blind: bool
) -> Turn:
    audience: Literal["sealed", "backstage"] = "sealed" if blind else "backstage"
    return await session.note(key, text, by=by, kind="idea", audience=audience, parents=parents)
