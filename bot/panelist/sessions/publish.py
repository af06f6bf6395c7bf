"""Bringing turns out from backstage or from under a seal, without giving an author away."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from random import Random

from panelist.errors import expect
from panelist.sessions.state import SessionState
from panelist.sessions.transcript import Transcript
from panelist.turns import Turn, reference
from panelist_storage.rows import TurnRow


def as_turns(entries: Iterable[Turn]) -> list[Turn]:
    if isinstance(entries, Turn):
        raise TypeError("Give a list of turns, even of one.")
    for entry in (turns := list(entries)):
        expect(entry, Turn, "An entry", "`session.note` makes one of a text.")
    return turns


def arrange(
    transcript: Transcript, turns: Iterable[Turn], shuffler: Random | None, label: Callable[[int], str] | None
) -> list[Turn]:
    """The turns that still stand, in their final order and under their final labels."""
    order = [turn for turn in as_turns(turns) if turn and not _withdrawn(transcript, turn)]
    if shuffler:
        rows = (transcript.rows[turn.number] for turn in order)
        if any(row.position is not None and not row.anonymous for row in rows):
            raise ValueError("A turn cannot be published as anonymous unless it was sealed.")
        # A host may know the seed, so the order must not follow from it and the order of arrival.
        shuffler.shuffle(order)
        salt = shuffler.random()
        order.sort(key=lambda turn: Random(f"{salt}/{turn.text}").random())
        if not label:
            order.sort(key=lambda turn: (len(turn.label), turn.label))
    return [turn.labelled(label(index)) for index, turn in enumerate(order)] if label else order


def post(state: SessionState, turns: Sequence[Turn]) -> None:
    for _, run in groupby(turns, lambda turn: _voice(state.transcript.rows[turn.number])):
        state.post([turn.number for turn in run])


def reveal(state: SessionState, *, reviews: bool = False) -> None:
    """Post who wrote each entry and, with `reviews`, each labelled turn about one. The board names its own."""
    blind = (t for t in state.transcript.rows.values() if t.anonymous and t.audience == "room" and t.label)
    standing = (t for t in blind if not (t.removed or t.item) and (reviews or t.about is None))
    by_label = {turn.label: turn.number for turn in sorted(standing, key=lambda turn: turn.position or 0)}
    state.reveal()
    if by_label:
        lines = (f"- **{label}** is by {reference('by', number)}" for label, number in by_label.items())
        state.announce("\n".join(lines))


def _voice(row: TurnRow) -> object:
    """Turns in a row share a post if this is the same: a persona's, or people's, which the bot posts."""
    if row.anonymous:
        return row.number
    return "people" if row.author_kind == "person" else (row.author_kind, row.author_id)


def _withdrawn(transcript: Transcript, turn: Turn) -> bool:
    earlier = transcript.draft_before(turn)
    return transcript.rows[turn.number].removed or bool(earlier and earlier.removed)
