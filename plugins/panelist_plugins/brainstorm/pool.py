"""What both kinds of brainstorm do with ideas that are not on the board."""

from collections.abc import Iterable, Sequence

from panelist import Session, Turn, Variety

SET_ASIDE = "set-aside"


async def variety_of(session: Session, key: str, ideas: Iterable[Turn | str]) -> Variety:
    texts = [(idea if isinstance(idea, str) else idea.text).replace("**", "") for idea in ideas]
    return Variety(await session.embed(key, [session.topic, *texts]))


async def set_aside(session: Session, key: str, ideas: Sequence[str]) -> None:
    """Keep the ideas that missed the board, for `!others`."""
    if ideas:
        await session.note(f"{key}/rest", "\n".join(f"- {idea}" for idea in ideas), kind=SET_ASIDE)
