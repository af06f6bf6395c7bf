"""Noticing that a conversation has stopped saying anything new, in whatever language it is held."""

import math
from collections.abc import Sequence

from panelist import Option, Session, Turn

EARLY = Option("early", True, "End early once nothing new is said")

_SAME = {"semantic": 0.88, "lexical": 0.75}
"""The cosine above which a turn only repeats another."""
_BYTES_A_WORD = 6
_SLIGHT = 0.2
"""A turn under this share of the length asked for is a nod, not a contribution."""
_MEMORY = 24


async def nothing_new(session: Session, key: str, latest: Sequence[Turn], before: Sequence[Turn]) -> bool:
    """Whether most of the latest turns are nods, or repeat a turn that came before them."""
    if not latest:
        return True
    if not session.options.early:
        return False
    before = before[-_MEMORY:]
    embedded = await session.embed(key, [*before, *latest])
    vectors, least = embedded.vectors, session.options.length * _BYTES_A_WORD * _SLIGHT

    def repeats(index: int) -> bool:
        cosines = (math.fsum(a * b for a, b in zip(vectors[index], v, strict=True)) for v in vectors[:index])
        return any(cosine >= _SAME[embedded.kind] for cosine in cosines)

    empty = [len(t.text.encode()) < least or repeats(i) for i, t in enumerate(latest, len(before))]
    return sum(empty) * 2 > len(empty)
