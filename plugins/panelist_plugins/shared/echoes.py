"""Noticing that a conversation has stopped saying anything new, in whatever language it is held."""

import math
from collections.abc import Callable, Sequence
from itertools import starmap
from operator import mul

from panelist import Option, Session, Turn

EARLY = Option("early", True, "End early once nothing new is said")

_SAME = {"semantic": 0.85, "lexical": 0.75}
"""The cosine above which a turn only repeats another."""
_ADRIFT = 0.3
"""Thanks and praise are about nothing: their semantic cosine with the topic and all earlier turns is below this."""
_BYTES_A_WORD = 6
_SLIGHT = 0.2
"""A turn under this share of the length asked for is a nod, not a contribution."""
_MEMORY = 24


async def nothing_new(session: Session, key: str, latest: Sequence[Turn], before: Sequence[Turn]) -> bool:
    """Whether most of the latest turns are nods or pleasantries, or repeat a turn that came before them."""
    if not latest:
        return True
    if not session.options.early:
        return False
    earlier = [session.topic, *before[-_MEMORY:]]
    embedded = await session.embed(key, [*earlier, *latest])
    vectors, least = embedded.vectors, session.options.length * _BYTES_A_WORD * _SLIGHT

    def is_empty(index: int, turn: Turn) -> bool:
        cosines = [math.fsum(map(mul, vectors[index], vector)) for vector in vectors[:index]]
        adrift = embedded.kind == "semantic" and max(cosines[: len(earlier)]) < _ADRIFT
        return len(turn.text.encode()) < least or adrift or max(cosines) >= _SAME[embedded.kind]

    return sum(starmap(is_empty, enumerate(latest, len(earlier)))) * 2 > len(latest)


def no_copy_of(shown: Sequence[Turn]) -> Callable[[str], str]:
    """A `check` for `Session.ask`. A small model that is at a loss hands back what it was shown."""

    def check(reply: str) -> str:
        if any(reply.strip('"“”') in turn.text for turn in shown):
            raise ValueError("it only copies what has already been said")
        return reply

    return check
