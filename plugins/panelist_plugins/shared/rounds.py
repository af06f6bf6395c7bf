"""Running a round in which every call reads the same text and none sees another's reply."""

from collections.abc import Awaitable, Iterable

from panelist import Session, Turn


async def one_round(session: Session, asks: Iterable[Awaitable[Turn]]) -> list[Turn]:
    """The turns of those who did not pass. Give a generator, so that no ask is made before its time.

    Reading is most of a small model's time, and llama.cpp reuses a prefix only from a call that has ended.
    So there the calls go one after another, and all but the first read little more than their own persona.
    """
    turns = [await ask for ask in asks] if session.small else await session.together(*asks)
    return [turn for turn in turns if turn]
