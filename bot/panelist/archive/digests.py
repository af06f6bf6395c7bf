"""What becomes of the chair's notes on a long conversation when words that they rest on change."""

from collections.abc import Iterable

from panelist.state import Kind
from panelist_storage.rows import TurnRow


def condensed_from(turns: Iterable[TurnRow], changed: Iterable[int]) -> set[int]:
    """The notes that go with these turns, since a paraphrase cannot be blacked out. `turns` are in order."""
    going, found = set(changed), set[int]()
    for turn in turns:
        if turn.kind == Kind.DIGEST and going.intersection(turn.parents):
            going.add(turn.number)
            found |= set() if turn.removed else {turn.number}
    return found
