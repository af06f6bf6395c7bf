"""Bringing turns out from backstage or from under a seal, without giving an author away."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from random import Random

from panelist.sessions.ledger import Ledger
from panelist.turns import Turn
from panelist_storage.rows import TurnRow


def arrange(
    ledger: Ledger, turns: Iterable[Turn], shuffler: Random | None, label: Callable[[int], str] | None
) -> list[Turn]:
    """The turns that still stand, in their final order and under their final labels."""
    order = [turn for turn in turns if turn and not _withdrawn(ledger, turn)]
    if shuffler:
        rows = (ledger.turns[turn.number] for turn in order)
        if any(row.position is not None and not row.anonymous for row in rows):
            raise ValueError("A turn cannot be published as anonymous unless it was sealed.")
        # A host may know the seed, so the order must not follow from it and the order of arrival.
        shuffler.shuffle(order)
        salt = shuffler.random()
        order.sort(key=lambda turn: Random(f"{salt}/{turn.text}").random())
        if not label:
            order.sort(key=lambda turn: (len(turn.label), turn.label))
    return [turn.labelled(label(index)) for index, turn in enumerate(order)] if label else order


def place(ledger: Ledger, turns: Sequence[Turn], *, anonymous: bool, post: bool) -> None:
    for turn in turns:
        row, earlier = ledger.turns[turn.number], _draft_before(ledger, turn)
        ledger.change_turn(
            turn.number,
            place=True,
            audience="room" if post else "backstage",
            anonymous=anonymous or row.anonymous,
            label=turn.label,
            merged=list(turn.merged),
            # Linked here, and so for people and personas alike, lest the link show which is which.
            parents=row.parents or ([earlier.number] if earlier else []),
            phase=ledger.row.phase,
        )
        if row.position is not None:
            _follow_in_votes(ledger, row.position, ledger.turns[turn.number].position)
    if post:
        for _, run in groupby(turns, lambda turn: _voice(ledger.turns[turn.number])):
            ledger.add_post([turn.number for turn in run])


def _voice(row: TurnRow) -> object:
    """Turns in a row share a post if this is the same: a persona's, or people's, which the bot posts."""
    if row.anonymous:
        return row.number
    return "people" if row.author_kind == "person" else (row.author_kind, row.author_id)


def _follow_in_votes(ledger: Ledger, old: int, new: int | None) -> None:
    """A count names its entries by their places in the transcript."""
    for row in list(ledger.turns.values()):
        if row.kind == "tally" and row.data and any(entry["id"] == old for entry in row.data["entries"]):
            entries = [entry | {"id": new} if entry["id"] == old else entry for entry in row.data["entries"]]
            ledger.change_turn(row.number, data=row.data | {"entries": entries})


def _withdrawn(ledger: Ledger, turn: Turn) -> bool:
    earlier = _draft_before(ledger, turn)
    return ledger.turns[turn.number].removed or bool(earlier and earlier.removed)


def _draft_before(ledger: Ledger, turn: Turn) -> TurnRow | None:
    if not turn.label or turn.about is not None:
        return None
    same = (row for row in ledger.turns.values() if (row.label, row.kind) == (turn.label, turn.kind))
    placed = (row for row in same if row.position is not None and row.number != turn.number)
    return max(placed, key=lambda row: row.position or 0, default=None)
